"""Flat `key=value` image settings, checked against what the model's image processor takes."""

from collections.abc import Mapping
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from PIL import Image

from ....pack.errors import InputError, unknown

# These choose how the pixels are handed over, which is the engine's business.
_NOT_SETTINGS = {"return_tensors", "return_row_col_info", "device", "data_format", "input_data_format"}


def processor_arguments(image_processor: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The image processor's arguments. `size.longest_edge=1024` changes one entry of its `size`."""
    names = sorted(set(image_processor.valid_kwargs.__annotations__) - _NOT_SETTINGS)
    current: dict[str, Any] = {name: getattr(image_processor, name, None) for name in names}
    # A table is a dict or a SizeDict, which is no Mapping.
    tables = {name: dict(value) for name, value in current.items() if hasattr(value, "get")}
    known = names + [f"{name}.{entry}" for name, table in tables.items() for entry in table]
    arguments: dict[str, Any] = {}
    for key, value in settings.items():
        if key not in known:
            raise unknown("model argument or image setting", key, known)
        name, _, entry = key.partition(".")
        arguments[name] = {**arguments.get(name, tables[name]), entry: value} if entry else value
    if arguments:
        try:
            image_processor(Image.new("RGB", (64, 48)), **arguments)
        except (StrictDataclassError, ArithmeticError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"The image processor refuses {dict(settings)}: {error}") from error
    return arguments

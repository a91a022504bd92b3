"""Load a checkpoint's network: all of its weights, and none that can change afterwards."""

from collections.abc import Collection
from importlib.util import find_spec
from itertools import chain
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForImageTextToText

from ....pack.errors import InputError, unknown
from ..hardware import find_device, is_native
from ..limits import is_out_of_memory
from .checkpoint import ADAPTER_CONFIG, Checkpoint

_DTYPES = ("auto", "float32", "bfloat16", "float16")
_FAULTS = (ImportError, OSError, RuntimeError, SafetensorError, ValueError)


def load_network(
    checkpoint: Checkpoint,
    *,
    dtype: str,
    device: str | None,
    device_map: str | dict[str, Any] | None,
    attn_implementation: str | None,
    trust_remote_code: bool,
) -> Any:
    place = find_device(device)
    if dtype not in _DTYPES:
        raise unknown("dtype", dtype, _DTYPES)
    # Without peft, transformers would load any base weights beside the adapter and pass over it.
    if checkpoint.find(ADAPTER_CONFIG) and not find_spec("peft"):
        raise InputError(f"{checkpoint.name} is an adapter, and loading one needs peft: pip install peft")
    source = checkpoint.base or checkpoint
    options: dict[str, Any] = {"revision": source.commit, "trust_remote_code": trust_remote_code}
    try:
        own = AutoConfig.from_pretrained(source.name, **options).dtype
        loaded: Any = AutoModelForImageTextToText.from_pretrained(
            source.name,
            dtype="float32" if dtype == "auto" and own and not is_native(own, place) else dtype,
            device_map=device_map or {"": place},
            output_loading_info=True,
            **({"attn_implementation": attn_implementation} if attn_implementation else {}),
            **options,
        )
        network, loading = loaded
        if dtype == "auto" and not is_native(network.dtype, network.device):
            network.float()  # its config did not say which precision the weights have
        _require_all(source, loading["missing_keys"])
        if checkpoint.base:
            _add_adapter(network, checkpoint)
    except InputError:
        raise
    except _FAULTS as error:
        cause = "it does not fit in memory" if is_out_of_memory(error) else error
        raise InputError(f"Cannot load {checkpoint.name} as an image-text-to-text model: {cause}") from error
    _leave_files(network)
    return network


def _add_adapter(network: Any, adapter: Checkpoint) -> None:
    """It is not merged: in half precision, a small change would be rounded out of the weights."""
    loading = network.load_adapter(adapter.name, adapter_kwargs={"revision": adapter.commit})
    _require_all(adapter, loading.missing_keys)
    if unused := sorted(loading.unexpected_keys):
        raise InputError(
            f"{len(unused)} weights of {adapter.name} have no place in its base model, such as {unused[0]}."
        )


def _require_all(checkpoint: Checkpoint, missing: Collection[str]) -> None:
    if missing:
        raise InputError(
            f"{checkpoint.name} lacks {len(missing)} weights, such as {min(missing)}: they would be random."
        )


@torch.no_grad()
def _leave_files(network: Any) -> None:
    """A CPU's tensors are views of the mapped files, so they would follow a `cp` over the checkpoint."""
    for tensor in chain(network.parameters(), network.buffers()):
        if tensor.is_meta:  # offloaded, and so read from the files again for each pass
            raise InputError(
                "`device_map` offloads a part of the model, which would be read again for every token. "
                "Use devices that hold all of it, or serve the model and give --base-url."
            )
        if tensor.is_cpu:
            tensor.data = tensor.clone()

"""The model of `evaluate` when it is given a network that is already in memory."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..pack.errors import InputError
from .arguments import optional_text, template_arguments, true_or_false
from .hf.borrowed_engine import BorrowedEngine, bare_network
from .hf.fingerprint import fingerprint
from .local_model import LocalModel, most_replies
from .scheduling.ranks import current_ranks

_OF_LOADING = ("attn_implementation", "device", "device_map", "dtype", "revision", "trust_remote_code")


class MemoryModel(LocalModel):
    """It stores no replies: no digest of a live network covers all that its code may do."""

    def __init__(
        self,
        model: Any,
        *,
        processor: Any = None,
        chat_template: str | Path | None = None,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
        batch_size: int | str = "auto",
        fast: bool = True,
        **image_settings: Any,
    ) -> None:
        self.network = bare_network(model)
        for name in image_settings.keys() & _OF_LOADING:
            raise InputError(f"A model in memory is used as it is, so `{name}` cannot be set.")
        if not (hasattr(processor, "image_processor") and hasattr(processor, "tokenizer")):
            given = "" if processor is None else f" A {type(processor).__name__} is not enough."
            raise InputError(
                "A model in memory needs `processor=`, as `AutoProcessor.from_pretrained` gives it, with "
                f"its image processor and tokenizer.{given}"
            )
        load = partial(
            BorrowedEngine,
            self.network,
            processor,
            chat_template=optional_text(chat_template),
            template_arguments=template_arguments(enable_thinking, chat_template_args),
            image_settings=image_settings,
            batch_size=most_replies(batch_size),
            fast=true_or_false("fast", fast),
            mark=current_ranks().from_first(lambda: fingerprint(self.network, processor)),
        )
        super().__init__(load)

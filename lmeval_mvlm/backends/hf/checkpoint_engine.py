"""The engine for a network that is loaded from a checkpoint."""

from collections.abc import Mapping
from typing import Any

from ...pack.errors import InputError
from .greedy_model import Model
from .loading.model_files import ModelFiles
from .loading.processor import load_prompter
from .loading.weights import load_network
from .network_engine import NetworkEngine


class TransformersEngine(NetworkEngine):
    def __init__(
        self,
        pretrained: str,
        *,
        revision: str | None = None,
        processor: str | None = None,
        chat_template: str | None = None,
        template_arguments: Mapping[str, Any] | None = None,
        dtype: str = "auto",
        device: str | None = None,
        device_map: str | dict[str, Any] | None = None,
        attn_implementation: str | None = None,
        batch_size: int | None = None,
        trust_remote_code: bool = False,
        image_settings: Mapping[str, Any] | None = None,
        fast: bool = True,
    ) -> None:
        files = ModelFiles(pretrained, revision, processor, chat_template)
        prompter = load_prompter(
            files.processor or files.checkpoint,
            template=files.template,
            template_arguments=template_arguments or {},
            image_settings=image_settings or {},
            trust_remote_code=trust_remote_code,
        )
        network = load_network(
            files.checkpoint,
            dtype=dtype,
            device=device,
            device_map=device_map,
            attn_implementation=attn_implementation,
            trust_remote_code=trust_remote_code,
        )
        origin = files.identity() | {"attn_implementation": attn_implementation}
        model = Model(network, prompter)
        if processor and not model.fits_processor():
            raise InputError(
                f"The processor of {processor} is not for {pretrained}: their image tokens differ."
            )
        super().__init__(model, origin, template_arguments or {}, batch_size, fast)

"""The engine for a network that is loaded from a checkpoint."""

from collections.abc import Mapping
from typing import Any

from ...pack.errors import InputError
from .greedy_model import Model
from .loading.checkpoint import Checkpoint
from .loading.processor import load_prompter, read_template
from .loading.weights import load_network
from .network_engine import NetworkEngine, template_digest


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
        checkpoint = Checkpoint(pretrained, revision)
        files = Checkpoint(processor, weights=False) if processor else checkpoint
        template = read_template(chat_template) if chat_template else None
        prompter = load_prompter(
            files,
            template=template,
            template_arguments=template_arguments or {},
            image_settings=image_settings or {},
            trust_remote_code=trust_remote_code,
        )
        network = load_network(
            checkpoint,
            dtype=dtype,
            device=device,
            device_map=device_map,
            attn_implementation=attn_implementation,
            trust_remote_code=trust_remote_code,
        )
        checkpoint.require_unchanged()
        files.require_unchanged()
        model = Model(network, prompter)
        if processor and not model.fits_processor():
            raise InputError(
                f"The processor of {processor} is not for {pretrained}: their image tokens differ."
            )
        origin = {
            "checkpoint": checkpoint.identity,
            "processor": processor and files.identity,
            "attn_implementation": attn_implementation,
        }
        super().__init__(model, origin, template, template_arguments or {}, batch_size, fast)


def has_files(
    identity: Mapping[str, Any],
    pretrained: str,
    revision: str | None,
    processor: str | None,
    chat_template: str | None,
) -> bool:
    """Whether an engine's identity is of these files as they are now. No weights are loaded."""
    now = {
        "checkpoint": Checkpoint(pretrained, revision).identity,
        "processor": processor and Checkpoint(processor, weights=False).identity,
        "chat_template": template_digest(chat_template and read_template(chat_template)),
    }
    return all(identity.get(name) == value for name, value in now.items())

"""The model of `mvlm run --engine vllm`: a checkpoint on a server that is started for it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..pack.errors import InputError
from .arguments import optional_text
from .scheduled_model import ScheduledModel
from .server import SETTING_NAMES, Settings
from .server.vllm import VllmEngine, as_flags, find_command, serving

if TYPE_CHECKING:
    from .hf.loading.checkpoint import Checkpoint


class VllmModel(ScheduledModel):
    def __init__(
        self, pretrained: str, *, store: Path, log: Path, vllm: str = "vllm", **arguments: Any
    ) -> None:
        """Any of `arguments` that `mvlm-api` does not take is vLLM's own."""
        super().__init__(self._start, store)
        if self.ranks.count > 1:
            raise InputError("Start one process. vLLM uses several GPUs with `tensor_parallel_size`.")
        self._settings = Settings(
            **{name: arguments.pop(name) for name in SETTING_NAMES if name in arguments}
        )
        self._pretrained, self._arguments, self._log = pretrained, arguments, log
        self._flags, self._command = as_flags(arguments), find_command(str(vllm))
        self._running = ExitStack()

    def generate_until(self, requests: Sequence[Any]) -> list[str]:
        with self._running:
            return super().generate_until(requests)

    def has_files_of(self, identity: Mapping[str, Any]) -> bool:
        checkpoint = None if self._names_files else self._checkpoint()
        return checkpoint is not None and checkpoint.identity() == identity.get("checkpoint")

    @property
    def _names_files(self) -> bool:
        """A file that an argument names, such as a template, can change under that name."""
        return any(map(os.path.exists, (it for it in self._arguments.values() if isinstance(it, str))))

    def _start(self) -> VllmEngine:
        checkpoint = self._checkpoint()
        # The last of two revisions prevails, and a branch may move while vLLM starts.
        flags = self._flags + (["--revision", checkpoint.commit] if checkpoint and checkpoint.commit else [])
        served = self._running.enter_context(serving(self._command, self._pretrained, flags, self._log))
        started = {
            "checkpoint": checkpoint.identity() if checkpoint else {"name": self._pretrained},
            "arguments": self._arguments,
        }
        known = bool(checkpoint) and not self._names_files
        return VllmEngine(served, self._settings, started, weights_known=known)

    def _checkpoint(self) -> "Checkpoint | None":
        """None without the `hf` extra, or for weights in a form that only vLLM reads.

        Stored replies are then checked against the server, as any other server's are.
        """
        folder = Path(self._pretrained)
        if folder.exists() and not any(folder.glob("*.safetensors")):
            return None
        with suppress(ImportError, InputError):
            from .hf.loading.checkpoint import Checkpoint

            return Checkpoint(self._pretrained, optional_text(self._arguments.get("revision")))
        return None

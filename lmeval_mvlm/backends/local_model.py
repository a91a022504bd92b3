"""The `mvlm-hf` model: its arguments, checked before anything slow is done."""

from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..pack.errors import InputError
from .arguments import optional_text, template_arguments, true_or_false, whole_number
from .scheduled_model import ScheduledModel
from .scheduling.ranks import Ranks, current_ranks

if TYPE_CHECKING:
    from .hf.loading.model_files import ModelFiles
    from .hf.network_engine import NetworkEngine

_HF_PACKAGES = ("accelerate", "torch", "torchvision", "transformers")
_AUTO = "auto"
# What lm-eval's command passes where `--device` is not given.
_DEFAULT_DEVICE_FLAG = "cuda:0"


class LocalModel(ScheduledModel):
    """One whose network is in this process."""

    def engine_report(self) -> dict[str, Any]:
        engine = cast("NetworkEngine", self.engine)
        return {"fast": engine.fast, "path": engine.path, "images_encoded": engine.images_encoded}


class HuggingFaceModel(LocalModel):
    def __init__(
        self,
        pretrained: str | Path | None = None,
        *,
        revision: str | None = None,
        processor: str | Path | None = None,
        chat_template: str | Path | None = None,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
        dtype: str = _AUTO,
        device: str = _AUTO,
        device_map: str | dict[str, Any] | None = None,
        attn_implementation: str | None = None,
        batch_size: int | str = _AUTO,
        trust_remote_code: bool = False,
        fast: bool = True,
        store: str | Path | None = None,
        **image_settings: Any,
    ) -> None:
        """The engine refuses any of `image_settings` that the model's image processor does not take."""
        if missing := [name for name in _HF_PACKAGES if not find_spec(name)]:
            raise InputError(
                f"Running a model in this process needs {', '.join(missing)}. "
                "Install the `hf` extra: pip install 'lmeval-mvlm[hf]'"
            )
        if not pretrained:
            raise InputError("mvlm-hf needs the model argument `pretrained`: a hub id or a folder.")
        if device_map and (device != _AUTO or current_ranks().count > 1):
            raise InputError("`device_map` places the model itself: give no `device`, and run one process.")
        self._files: dict[str, Any] = {
            "pretrained": str(pretrained),
            "revision": optional_text(revision),
            "processor": optional_text(processor),
            "chat_template": optional_text(chat_template),
        }
        options: dict[str, Any] = {
            "template_arguments": template_arguments(enable_thinking, chat_template_args),
            "dtype": dtype,
            "device_map": device_map,
            "attn_implementation": optional_text(attn_implementation),
            "batch_size": most_replies(batch_size),
            "trust_remote_code": true_or_false("trust_remote_code", trust_remote_code),
            "image_settings": image_settings,
            "fast": true_or_false("fast", fast),
        }
        super().__init__(partial(_load, str(device), current_ranks(), **self._files, **options), store)

    def require_files(self) -> None:
        self._find_files()

    def has_files_of(self, identity: Mapping[str, Any]) -> bool:
        return all(identity.get(name) == value for name, value in self._find_files().identity().items())

    def _find_files(self) -> "ModelFiles":
        from .hf.loading.model_files import ModelFiles

        return ModelFiles(**self._files)

    @staticmethod
    def arguments_from_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
        device, batch_size = flags.get("device"), flags.get("batch_size")
        # lm-eval's default is the number 1, whereas a typed `--batch_size 1` arrives as text.
        if batch_size in (None, 1) or str(batch_size).startswith(_AUTO):
            batch_size = flags.get("max_batch_size") or _AUTO
        return {
            "device": _AUTO if device in (None, _DEFAULT_DEVICE_FLAG) else device,
            "batch_size": batch_size,
        }


def most_replies(batch_size: object) -> int | None:
    return None if batch_size == _AUTO else whole_number("batch_size", batch_size)


def _load(device: str, ranks: Ranks, **arguments: Any) -> "NetworkEngine":
    """torch takes seconds to import, which a fault in the data need not wait for."""
    from .hf.checkpoint_engine import TransformersEngine

    return TransformersEngine(device=_own_device(device, ranks), **arguments)


def _own_device(device: str, ranks: Ranks) -> str | None:
    """This process's device, or None for the best there is."""
    import torch

    if ranks.count > 1 and device not in (_AUTO, "cuda", "cpu"):
        raise InputError(f"Each process takes a GPU of its own, so `device` cannot be {device!r}.")
    if ranks.count > 1 and device != "cpu" and torch.cuda.is_available():
        index = ranks.local_index % torch.cuda.device_count()
        torch.cuda.set_device(index)
        return f"cuda:{index}"
    return None if device == _AUTO else device

"""The model that the user gave, with the name, the step and the training that its run gets."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..backends.choose import choose_model
from ..backends.model import Model
from ..backends.store import digest
from .folder import IN_MEMORY, REPLIES, STEP, step_in_name
from .spec import Training

_VLLM_LOG = "vllm.log"


@dataclass(frozen=True)
class NamedModel:
    backend: str  # "mvlm-hf" or "mvlm-api"
    name: str  # that of its run
    arguments: dict[str, Any]
    model: Model
    step: int | None = None  # of training
    training: Training | None = None

    def at_step(self, step: int) -> "NamedModel":
        """Each step is a run of its own, and so has a name of its own."""
        name = self.name
        if step_in_name(name) != step:
            name += f"/step-{step}"
        return replace(self, step=step, name=name)

    @property
    def folder(self) -> Path | None:
        """The checkpoint's, even if it is missing. None for a model on the hub, on a server or in memory."""
        path = Path(self.arguments.get("pretrained", ""))
        may_be_a_hub_id = len(path.parts) < 2 or not (path.is_absolute() or path.parent.exists())
        return path if path.parts and (path.exists() or not may_be_a_hub_id) else None


def named_model(
    model: Any, options: Mapping[str, Any], further: Mapping[str, Any], out: Path, engine: str | None = None
) -> NamedModel:
    """`options` are model arguments that have a flag of their own, None where it was not given."""
    chosen = choose_model(model, options, further, engine, store=out / REPLIES, vllm_log=out / _VLLM_LOG)
    if chosen.in_memory:
        return NamedModel(chosen.backend, chosen.name + IN_MEMORY, chosen.arguments, chosen.model)
    named = NamedModel(chosen.backend, chosen.name, chosen.arguments, chosen.model, step_in_name(chosen.name))
    if named.folder and named.folder.is_dir():
        return _as_checkpoint(named, named.folder.resolve())
    return named


def _as_checkpoint(named: NamedModel, folder: Path) -> NamedModel:
    """The step's folder may lie above the model's, as in verl's `global_step_20/actor/huggingface`."""
    of_step = next((path for path in (folder, *folder.parents) if STEP.fullmatch(path.name)), folder)
    name = named.name
    if step_in_name(name) is None and of_step != folder:
        name = folder.relative_to(of_step.parent.parent).as_posix()
    step, state = step_in_name(name), {}
    with suppress(OSError, LookupError, TypeError, ValueError):
        state = dict(json.loads((folder / "trainer_state.json").read_bytes()))
        # A finished training's own folder has the last state, but may have the best step's weights.
        if step_in_name(folder.name) is not None or not state.get("best_model_checkpoint"):
            step = int(state["global_step"])
    # Such a folder holds the checkpoints itself.
    is_above_checkpoints = state and of_step == folder and step_in_name(folder.name) is None
    origin = digest(str(folder if is_above_checkpoints else of_step.parent))
    return replace(named, name=name, step=step, training=None if step is None else Training.of(origin, state))

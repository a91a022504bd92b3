"""The name and the step that a model's run gets."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..backends.choose import choose_model
from ..backends.model import Model
from .folder import IN_MEMORY, REPLIES, step_in_name

_VLLM_LOG = "vllm.log"


@dataclass(frozen=True)
class Backend:
    name: str
    model_name: str
    arguments: dict[str, Any]
    model: Model
    step: int | None = None  # of training

    def at_step(self, step: int) -> "Backend":
        """Each step is a run of its own, and so has a name of its own."""
        name = self.model_name
        if step_in_name(name) != step:
            name += f"/step-{step}"
        return replace(self, step=step, model_name=name)


def choose_backend(
    model: Any, options: Mapping[str, Any], further: Mapping[str, Any], out: Path, engine: str | None = None
) -> Backend:
    """`options` are model arguments that have a flag of their own, None where it was not given."""
    chosen = choose_model(model, options, further, engine, store=out / REPLIES, vllm_log=out / _VLLM_LOG)
    name = chosen.name
    if chosen.in_memory:
        name, step = name + IN_MEMORY, None
    elif "pretrained" in chosen.arguments:
        step = _step(Path(chosen.arguments["pretrained"]), name)
    else:
        step = step_in_name(name)
    return Backend(chosen.backend, name, chosen.arguments, chosen.model, step)


def _step(folder: Path, name: str) -> int | None:
    with suppress(OSError, LookupError, TypeError, ValueError):
        state = json.loads((folder / "trainer_state.json").read_bytes())
        # A finished training's own folder has the last state, but may have the best step's weights.
        if step_in_name(folder.resolve().name) is not None or not state.get("best_model_checkpoint"):
            return int(state["global_step"])
    return step_in_name(name)

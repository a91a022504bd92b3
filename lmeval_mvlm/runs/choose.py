"""From what the user gave as the model to a back end, and to the name and step that its run gets."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..backends.arguments import refuse_taken
from ..backends.local_model import HuggingFaceModel
from ..backends.scheduled_model import ScheduledModel
from ..backends.server_model import ServerModel
from ..pack.errors import InputError, unknown
from .folder import IN_MEMORY, REPLIES, step_in_name

_VLLM_LOG = "vllm.log"
# The flags that each way to run a model takes.
_OPTIONS = {
    "--engine hf": ("dtype", "device", "batch_size"),
    "--engine vllm": ("dtype", "concurrency"),
    "--base-url": ("base_url", "concurrency"),
}
FLAGS = {name for names in _OPTIONS.values() for name in names}


@dataclass(frozen=True)
class Backend:
    name: str
    model_name: str
    arguments: dict[str, Any]
    model: ScheduledModel
    step: int | None = None  # of training

    def at_step(self, step: int) -> "Backend":
        """Each step is a run of its own, and so has a name of its own."""
        name = self.model_name + f"/step-{step}" * (step_in_name(self.model_name) != step)
        return replace(self, step=step, model_name=name)


def choose_backend(
    model: Any, options: Mapping[str, Any], further: Mapping[str, Any], out: Path, engine: str | None = None
) -> Backend:
    """`options` are model arguments that have a flag of their own, None where it was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    if engine not in (None, "hf", "vllm"):
        raise unknown("engine", engine, ("hf", "vllm"))
    way = f"--engine {engine}" if engine else "--base-url" if "base_url" in given else "--engine hf"
    for name in given.keys() - _OPTIONS[way]:
        fault = "needs --base-url or --engine vllm" if name == "concurrency" else f"does not go with {way}"
        raise InputError(f"--{name.replace('_', '-')} {fault}.")
    refuse_taken(further, ["pretrained", "log", *given])
    given |= further
    if not isinstance(model, str | PathLike):
        if way != "--engine hf":
            raise InputError(f"A model in memory cannot be run with {way}. Give its name or its folder.")
        return _in_memory(model, given)
    if not isinstance(given.get("processor", ""), str | int | PathLike):
        raise InputError("With a hub id or a folder as the model, `processor` is a hub id or a folder too.")
    model, store = str(model), out / REPLIES
    if way == "--base-url":
        arguments = {"model": model, **given}
        return Backend(
            "mvlm-api", model, arguments, ServerModel(**arguments, store=store), step_in_name(model)
        )
    arguments = {"pretrained": str(Path(model).expanduser()) if model.startswith("~") else model, **given}
    name = name_of(arguments["pretrained"], given.get("revision"))
    step = _step(Path(arguments["pretrained"]), name)
    if engine == "vllm":
        from ..backends.vllm_model import VllmModel  # the `openai` client is slow to import

        return Backend(
            "mvlm-api", name, arguments, VllmModel(**arguments, store=store, log=out / _VLLM_LOG), step
        )
    return Backend("mvlm-hf", name, arguments, HuggingFaceModel(**arguments, store=store), step)


def _in_memory(network: Any, given: Mapping[str, Any]) -> Backend:
    from ..backends.memory_model import MemoryModel  # which imports torch

    model = MemoryModel(network, **given)
    name = name_of(model.network.name_or_path or type(model.network).__name__, None) + IN_MEMORY
    return Backend("mvlm-hf", name, {key: it for key, it in given.items() if key != "processor"}, model)


def name_of(pretrained: str, revision: object) -> str:
    if Path(pretrained).is_dir():
        # With its parent, because `checkpoint-500` or `final` alone says little.
        path = Path(pretrained).resolve()
        return Path(path.parent.name, path.name).as_posix()
    return f"{pretrained}@{revision}" if revision else pretrained


def _step(folder: Path, name: str) -> int | None:
    with suppress(OSError, LookupError, TypeError, ValueError):
        state = json.loads((folder / "trainer_state.json").read_bytes())
        # A finished training's own folder has the last state, but may have the best step's weights.
        if step_in_name(folder.resolve().name) is not None or not state.get("best_model_checkpoint"):
            return int(state["global_step"])
    return step_in_name(name)

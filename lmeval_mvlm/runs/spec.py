"""A run's settings. Joining, labelling and comparing all ask `RunSpec.diff` whether two are the same."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from ..pack.benchmarks import PAPER, Benchmark, shipped_benchmarks
from ..pack.metrics import metrics_of
from ..pack.readers import MULTILINGUAL
from ..pack.settings import GENERATE, LIKELIHOOD, setting_marks

CAP, THINKING_BUDGET = "max_gen_toks", "thinking_budget"
IN_MEMORY = "@memory"  # after the name of what a model was loaded from, and may have been trained beyond
STEP = re.compile(r"(?i)(?<![a-z])(?:checkpoint|ckpt|(?:global_?)?step|iter)[-_=]?(\d+)(?![a-z\d]|\.\d)")
# What reading a damaged results file or sample log raises.
MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)

ResultsFile = dict[str, Any]  # the content of lm-eval's results file
Differences = dict[str, tuple[Any, Any]]  # by setting, its value in each of two runs

_OWN_BACKENDS = ("mvlm-hf", "mvlm-api")  # they apply the chat template whatever lm-eval is told
_WHERE_IT_RAN = ("base_url", "device", "transformers", "batch_size", "num_concurrent")
_UNCHECKED = "the golds are unchecked"  # 0.2 recorded it only as this note


class Aspect(Enum):
    """The ways in which two runs can differ."""

    MODEL = auto()  # its name, its back end and its weights
    PLACE = auto()  # the server, device or library version that it ran on
    HANDLING = auto()  # what can move a score but is allowed to differ, such as the precision
    DEFINITION = auto()  # of a task: its version, kind and metrics
    ASKING = auto()  # the method, the prompt and the decoding
    MARKS = auto()  # the sample, a subset or no images
    ROWS = auto()  # where they came from, and how many were taken


# Runs that agree in these differ in nothing but their tasks.
SET_UP = (Aspect.MODEL, Aspect.PLACE, Aspect.ASKING, Aspect.MARKS)


@dataclass(frozen=True, eq=False)
class TaskSpec:
    benchmark: Benchmark
    language: str
    version: str
    data: str | None  # the setting
    source: Mapping[str, Any]  # where that led, and what loading found
    sample: bool
    prompt: str | None  # None for saved replies
    decoding: Mapping[str, Any]  # empty under likelihood, for saved replies and for a log without its results
    golds: str | None = None  # None in runs from before there was such a setting
    subset: float | None = None  # the share of the images that was asked. None for all of them
    blind: bool = False
    golds_unchecked: bool = False
    package_version: str | None = None  # None before 0.3
    method: str = GENERATE

    @property
    def metrics(self) -> list[str]:
        return metrics_of(self.benchmark, self.method, self.prompt)

    @property
    def marks(self) -> list[str]:
        return setting_marks(self.sample, self.subset, self.blind, self.method)

    @property
    def is_recorded(self) -> bool:
        """Whether its prompt and decoding are known. For saved replies they are not."""
        return bool(self.prompt and (self.decoding or self.method == LIKELIHOOD))


@dataclass(frozen=True)
class Training:
    """What tells the checkpoints of two trainings apart, where their folders have the same names."""

    origin: str | None  # a digest of the folder above the checkpoints, or an id from the callback
    max_steps: int | None
    losses: Mapping[str, float]  # that the trainer had logged, by step

    @classmethod
    def of(cls, origin: str | None, trainer_state: Mapping[str, Any]) -> "Training":
        logged = [entry for entry in trainer_state.get("log_history") or () if entry.get("loss") is not None]
        losses = {
            str(entry["step"]): entry["loss"] for entry in logged if math.isfinite(float(entry["loss"]))
        }
        return cls(origin, trainer_state.get("max_steps"), losses)

    def contradicts(self, other: "Training") -> bool:
        return any(other.losses.get(step, loss) != loss for step, loss in self.losses.items())

    def fits(self, other: "Training") -> bool:
        """Whether both may be one training. Equal losses show it even after it was moved or extended."""
        if self.losses.keys() & other.losses.keys():
            return not self.contradicts(other)
        pairs = (self.origin, other.origin), (self.max_steps, other.max_steps)
        return all(None in pair or pair[0] == pair[1] for pair in pairs)


class Weights(NamedTuple):
    """A server may be given other weights at any time, so the store keeps a series of replies for each."""

    pinned: bool = True  # whether the model's description says which they are
    series: str | None = None
    same_as: Sequence[str] = ()  # the earlier series that were proven to be of these weights
    not_same_as: Sequence[str] = ()  # and those that clearly were not


@dataclass(frozen=True, eq=False)
class RunSpec:
    model: str
    backend: str
    tasks: Mapping[str, TaskSpec]
    model_args: Any = None
    engine: Mapping[str, Any] | None = None  # what `mvlm-hf` and `mvlm-api` know the model by
    step: int | None = None  # of training, for a checkpoint
    training: Training | None = None
    weights: Weights = Weights()  # noqa: RUF009 (it is a tuple)
    limit: float | None = None
    system_instruction: str | None = None
    chat_template: bool = False  # whether --apply_chat_template was given
    thinking_budget: int | None = None  # the larger cap for reasoning that the default one cut
    lm_eval_version: str | None = None

    def diff(self, other: "RunSpec", *aspects: Aspect, task: str | None = None) -> Differences:
        """The settings that both runs record and that differ, in one task or else in all that each has."""
        sides = [[spec.tasks[task]] if task else list(spec.tasks.values()) for spec in (self, other)]
        found = {}
        for aspect in aspects:
            first, second = self._settings(aspect, sides[0]), other._settings(aspect, sides[1])
            # Where decoding is recorded, a key that one run lacks was left at its default.
            recorded = all(spec.is_recorded for side in sides for spec in side)
            complete = aspect is Aspect.ASKING and recorded and first.get("method") == second.get("method")
            for name in first | second:
                if first.get(name) != second.get(name) and (complete or (name in first and name in second)):
                    found[name] = first.get(name), second.get(name)
        return found

    @property
    def template_arguments(self) -> Mapping[str, Any]:
        """Those of the chat template, and a server's further request fields, such as `reasoning_effort`."""
        engine = self.engine or {}
        return {**(engine.get("chat_template_args") or {}), **(engine.get("extra_body") or {})}

    @property
    def logs_bare_prompts(self) -> bool:
        """Whether the sample logs have our text alone. Inside a chat template it differs by model."""
        return not self.chat_template or self.backend in _OWN_BACKENDS

    def _settings(self, aspect: Aspect, tasks: list[TaskSpec]) -> dict[str, Any]:
        """Where the tasks differ among themselves, a setting is the list of their values."""
        values: dict[str, list[Any]] = {}
        for task in tasks:
            for name, value in self._task_settings(aspect, task).items():
                if value not in values.setdefault(name, []):
                    values[name].append(value)
        return {name: found[0] if len(found) == 1 else found for name, found in values.items()}

    def _task_settings(self, aspect: Aspect, task: TaskSpec) -> dict[str, Any]:
        benchmark = task.benchmark
        match aspect:
            case Aspect.MODEL:
                return {"model": self.model, "backend": self.backend, "weights": self._identity(place=False)}
            case Aspect.PLACE:
                return {"place": self._identity(place=True)}
            case Aspect.HANDLING:
                return self._handling(task)
            case Aspect.DEFINITION:
                parts = {"splits": benchmark.splits, "subtasks": benchmark.subtasks}
                return {
                    "version": task.version,
                    "kind": benchmark.kind.name,
                    "pooled": benchmark.pooled,
                    "metrics": benchmark.metrics,
                } | parts
            case Aspect.ASKING:
                return self._asking(task)
            case Aspect.MARKS:
                return {"sample": task.sample, "subset": task.subset, "blind": task.blind}
            case Aspect.ROWS:
                return {"data": task.data, "limit": self.limit}

    def _identity(self, place: bool) -> Any:
        """The part of the model's description that says where it ran, or all the rest."""
        described = self.engine or self.model_args
        if not isinstance(described, Mapping):
            return described
        known = {name: value for name, value in described.items() if value is not None}
        return {name: value for name, value in known.items() if (name in _WHERE_IT_RAN) == place}

    def _handling(self, task: TaskSpec) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        if task.decoding or task.method == LIKELIHOOD:
            settings["back end"] = self.backend
        if self.engine:
            settings["precision"] = self.engine.get("dtype")
            settings["chat template arguments"] = self.template_arguments
            settings["image settings"] = self.engine.get("image_settings")
        if task.decoding:
            settings["repetition penalty"] = task.decoding.get("repetition_penalty", "the server's")
        return {name: value for name, value in settings.items() if value is not None}

    def _asking(self, task: TaskSpec) -> dict[str, Any]:
        if not task.is_recorded:
            return {"method": task.method} | ({"prompt": task.prompt} if task.prompt else {})
        asking = {
            "method": task.method,
            "prompt": task.prompt,
            "system_instruction": self.system_instruction or None,
            "apply_chat_template": self.chat_template or self.backend in _OWN_BACKENDS,
        }
        if task.method == LIKELIHOOD:
            return asking
        # lm-eval's API back ends send no penalty and leave it to the server.
        decoding = {"repetition_penalty": 1.0, **task.decoding}
        return {**asking, **dict(sorted(decoding.items())), THINKING_BUDGET: self.thinking_budget}


def spec_of(results: ResultsFile, file: Path) -> RunSpec:
    """Tasks of other packs are left out, so it may have none. Raises one of MALFORMED."""
    config, own = results["config"], results["config"].get("mvlm", {})
    model = str(results.get("model_name") or file.parent.name)
    ours = [
        name for name in results["configs"] if f"unread,{MULTILINGUAL}" in results["results"].get(name, {})
    ]
    return RunSpec(
        model=model,
        backend=str(config.get("model")),
        tasks={name: _task_spec(name, results) for name in ours},
        model_args=config.get("model_args"),
        engine=own.get("engine"),
        step=_step(config.get("step"), model, file.resolve().parent.parent.name),
        training=Training(**config["training"]) if config.get("training") else None,
        weights=_weights(config),
        limit=config.get("limit"),
        system_instruction=results.get("system_instruction"),
        chat_template=results.get("chat_template") is not None,
        thinking_budget=own.get("thinking_budget"),
        lm_eval_version=results.get("lm_eval_version"),
    )


def _weights(config: Mapping[str, Any]) -> Weights:
    own = config.get("mvlm", {})
    if "series" in own:
        return Weights(own["series"] is None, own["series"], own["same_as"], own["not_same_as"])
    # lm-eval's own back ends, and ours in 0.1 and 0.2, record no proof of what a server had.
    return Weights(pinned="base_url" not in (own.get("engine") or config.get("model_args") or ()))


def _task_spec(name: str, results: ResultsFile) -> TaskSpec:
    config = results["configs"][name]
    metadata = config["metadata"]
    source = metadata["source"]
    return TaskSpec(
        benchmark=stored_benchmark(name, config),
        language=name.rpartition("_")[2],
        version=str(results.get("versions", {}).get(name, metadata["version"])),
        data=metadata["data"],
        source=source,
        sample=metadata["sample"],
        prompt=metadata["prompt"],
        decoding=config.get("generation_kwargs") or {},
        package_version=metadata.get("lmeval_mvlm_version"),
        golds=metadata.get("golds"),
        subset=metadata.get("subset"),
        blind=bool(metadata.get("blind")),
        method=metadata.get("method", GENERATE),
        golds_unchecked=source.get("golds_unchecked")
        or any(_UNCHECKED in note for note in source.get("notes", ())),
    )


def stored_benchmark(name: str, config: Mapping[str, Any]) -> Benchmark:
    """A task's benchmark. Results hold its declaration, so they open without the user's file."""
    stem = name.rpartition("_")[0]
    if stem in PAPER:
        return shipped_benchmarks()[stem]
    return Benchmark.from_json(config["metadata"]["benchmark"])


def _step(declared: object, *names: str) -> int | None:
    """The step that the run states, or else the one in a name such as `checkpoint-500`."""
    if isinstance(declared, int):
        return declared
    return next((step for step in map(step_in_name, names) if step is not None), None)


def step_in_name(model: str) -> int | None:
    """The step of training in a name such as `checkpoint-500`."""
    return int(steps[-1]) if (steps := STEP.findall(model.rpartition(IN_MEMORY)[2])) else None


def run_supersedes(old: RunSpec, new: RunSpec) -> bool:
    """Whether a model's new run takes an earlier one's place. It does unless the two can be joined."""
    if _are_of_two_trainings(old, new) or "method" in old.diff(new, Aspect.ASKING):
        return False
    alike = not old.diff(new, *SET_UP, Aspect.ROWS) and old.weights.series not in new.weights.not_same_as
    return not (alike and old.tasks.keys().isdisjoint(new.tasks))


def _are_of_two_trainings(old: RunSpec, new: RunSpec) -> bool:
    """Whether they are two trainings' saved checkpoints, such as lr1/out/step-100 and lr2/out/step-100."""
    if not (old.training and new.training and "pretrained" in new.model_args):
        return False
    elsewhere = old.training.origin != new.training.origin
    return elsewhere and not old.training.fits(new.training) and "weights" in old.diff(new, Aspect.MODEL)


def scoring_supersedes(old: RunSpec, new: RunSpec) -> bool:
    """As `run_supersedes`, for saved replies. One model may have several set-ups of those side by side."""
    return not old.diff(new, *SET_UP) and not old.tasks.keys().isdisjoint(new.tasks)


def are_one_model(specs: Sequence[RunSpec]) -> bool:
    """Whether runs that describe their model alike, the oldest first, are proven to have had its weights."""
    *earlier, last = (spec.weights for spec in specs)
    proven = set(last.same_as)
    for weights in reversed(earlier):
        if not weights.pinned and weights.series not in proven:
            return False
        proven.update(weights.same_as)
    return True

"""The work of `mvlm run` and of `evaluate`: ask a model the tasks, and store its run.

tasks → requests → `Model.answer` → replies → sample logs and results. lm-eval's evaluator is not needed for
that, and would keep some thirty objects for each row.
"""

import errno
import gc
import json
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..backends.arguments import json_object, without_keys
from ..backends.choose import choose_model
from ..backends.distributed import Ranks
from ..backends.model import Model, describe_replies
from ..backends.store import digest
from ..pack.errors import ArgumentError, InputError
from ..pack.files import locked
from .folder import RECIPE, REPLIES, VLLM_LOG, Attempt, home_of, log_of, own_results, saving_to, variant_of
from .plan import Plan
from .spec import CAP, IN_MEMORY, MALFORMED, STEP, ResultsFile, Training, run_supersedes, step_in_name

_PLAN_DIGEST = "exam"  # its key in the results, by which a sweep knows a finished run


@dataclass(frozen=True)
class NamedModel:
    """The model that the user gave, with the name, the step and the training that its run gets."""

    backend: str  # "mvlm-hf" or "mvlm-api"
    name: str
    arguments: dict[str, Any]
    model: Model
    step: int | None = None  # of training
    training: Training | None = None

    def at_step(self, step: int) -> "NamedModel":
        """Each step is a run of its own, and so has a name of its own."""
        name = self.name if step_in_name(self.name) == step else f"{self.name}/step-{step}"
        return replace(self, step=step, name=name)

    @property
    def folder(self) -> Path | None:
        """The checkpoint's, even if it is missing. None for a model on the hub, on a server or in memory."""
        if "pretrained" not in self.arguments:
            return None
        path = Path(self.arguments["pretrained"])
        is_no_hub_id = path.is_absolute() or (len(path.parts) > 1 and path.parent.exists())
        return path if path.exists() or is_no_hub_id else None

    @property
    def is_missing(self) -> bool:
        return self.folder is not None and not self.folder.exists()

    def tell(self, line: str) -> None:
        if self.model.ranks.index == 0:
            print(line, file=sys.stderr, flush=True)


def named_model(
    model: Any, options: Mapping[str, Any], further: Mapping[str, Any], out: Path, engine: str | None = None
) -> NamedModel:
    """`options` are model arguments that have a flag of their own, None where it was not given."""
    chosen = choose_model(model, options, further, engine, store=out / REPLIES, vllm_log=out / VLLM_LOG)
    if chosen.in_memory:
        return NamedModel(chosen.backend, chosen.name + IN_MEMORY, chosen.arguments, chosen.model)
    named = NamedModel(chosen.backend, chosen.name, chosen.arguments, chosen.model, step_in_name(chosen.name))
    if named.folder and named.folder.is_dir():
        return _as_checkpoint(named, named.folder.resolve())
    return named


def _as_checkpoint(named: NamedModel, folder: Path) -> NamedModel:
    """The step's folder may lie above the model's, as in verl's `global_step_20/actor/huggingface`."""
    step_folder = next((path for path in (folder, *folder.parents) if STEP.fullmatch(path.name)), folder)
    name = named.name
    if step_in_name(name) is None and step_folder != folder:
        name = folder.relative_to(step_folder.parent.parent).as_posix()
    step, state = step_in_name(name), {}
    is_numbered = step_in_name(folder.name) is not None
    with suppress(OSError, *MALFORMED):
        state = dict(json.loads((folder / "trainer_state.json").read_bytes()))
        # A finished training's own folder has the last state, but may have the best step's weights.
        if is_numbered or not state.get("best_model_checkpoint"):
            step = int(state["global_step"])
    is_trainings_folder = state and step_folder == folder and not is_numbered
    origin = digest(str(folder if is_trainings_folder else step_folder.parent))
    return replace(named, name=name, step=step, training=None if step is None else Training.of(origin, state))


def run_model(
    named: NamedModel, plan: Plan, out: Path, skip_finished: bool = False, verbose: bool = False
) -> Path | None:
    """Ask one model, and add its run to `out`. Only the first process gets the results file."""
    ranks = named.model.ranks
    tell = named.tell if verbose else lambda line: None
    attempt = _attempt(named, plan, out)
    attempt.begin()
    plan.load_tasks()
    with _alone_in(out, ranks):
        attempt.begin()  # again, as the run that held the lock may have removed the mark
        if not named.folder:
            named.model.require_files()  # outside the `try`: a hub that is down makes a failed run
        if skip_finished and (file := ranks.from_first(partial(_finished, named, plan, attempt.home))):
            tell("Skipped: this folder already has its results for the same tasks and settings.")
        else:
            tell(f"{'Connecting to' if 'base_url' in named.arguments else 'Loading'} {named.name}")
            try:
                file = _ask_and_save(named, plan, out)
            except InputError as error:
                # A wrong name or argument leaves no trace. Bad weights or an expired key are a failure.
                if named.is_missing or isinstance(error, ArgumentError):
                    attempt.withdraw()
                raise
            tell(describe_replies(named.model.info()))
        attempt.finish()
    return file if ranks.index == 0 else None


def _attempt(named: NamedModel, plan: Plan, out: Path) -> Attempt:
    home = home_of(out, named.name, variant_of(plan.settings))
    return Attempt(home, named.name, plan.task_names, marks=named.model.ranks.index == 0)


@contextmanager
def _alone_in(out: Path, ranks: Ranks) -> Iterator[None]:
    """Wait for any other run in the folder, whose replies this one may then use."""
    (out / REPLIES).mkdir(parents=True, exist_ok=True)

    def on_wait() -> None:
        print(f"Another run is using {out}. Waiting for it to end.", file=sys.stderr, flush=True)

    with locked(out / REPLIES, on_wait) if ranks.index == 0 else nullcontext():
        ranks.exchange(None)
        yield


def _ask_and_save(named: NamedModel, plan: Plan, out: Path) -> Path | None:
    started, model, tasks = time.time(), named.model, plan.load_tasks()
    requests = [request for task in tasks for request in plan.requests(task)]
    rows = [(task.name, item.id) for task in tasks for item in plan.items(task)]
    answered = zip(requests, model.answer(requests, rows, finish=False), strict=True)
    if model.ranks.index > 0:
        return None
    about = _about(named, plan, started)
    scored = (plan.scored(task, answered) for task in tasks)  # only one task's lines are in memory at a time
    with saving_to(out) as writer:
        file = writer.add(named.name, about, scored, run_supersedes, variant_of(plan.settings))
    model.finish()
    return file


def _about(named: NamedModel, plan: Plan, started: float) -> ResultsFile:
    return {
        "lm_eval_version": version("lm_eval"),
        RECIPE: plan.recipe.record(named.backend, named.arguments),
        "config": {
            "model": named.backend,
            "model_args": _stored_arguments(named.arguments),
            "limit": plan.limit,
            "gen_kwargs": {CAP: plan.cap} if plan.cap else None,
            "step": named.step,
            "training": named.training and asdict(named.training),
            _PLAN_DIGEST: plan.digest(named.arguments),
            "mvlm": named.model.info(),
        },
        "date": started,
        "model_source": named.backend,
        "total_evaluation_time_seconds": str(time.time() - started),
    }


def _stored_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """A key may hide in the text of `extra_body`."""
    if "extra_body" in arguments:
        arguments = arguments | {"extra_body": json_object("extra_body", arguments["extra_body"])}
    return without_keys(arguments)


def _finished(named: NamedModel, plan: Plan, home: Path) -> Path | None:
    """The results of this very plan and checkpoint, if they are whole. Refused rows are asked again."""
    for file in own_results(home):
        with suppress(*MALFORMED):
            config = json.loads(file.read_bytes())["config"]
            has_logs = all(log_of(file, name).is_file() for name in plan.task_names)
            is_whole = has_logs and not config["mvlm"]["refused"]
            same_plan = config[_PLAN_DIGEST] == plan.digest(named.arguments)
            if is_whole and same_plan and named.model.has_files_of(config["mvlm"]["engine"]):
                return file
    return None


def run_sweep(waiting: list[NamedModel], plan: Plan, out: Path) -> tuple[list[Path], list[str]]:
    """Evaluate several models in turn. Give their results files, and the names of those that failed.

    This empties `waiting`, so that each model is freed before the next is loaded.
    """
    _check_sweep(waiting, out)
    if len({STEP.sub("", named.name) for named in waiting}) == 1:
        waiting.sort(key=lambda named: named.step or 0)  # a shell puts checkpoint-1000 before checkpoint-500
    files, failed, count = [], [], len(waiting)
    try:
        plan.load_tasks()
        while waiting:
            named = waiting.pop(0)
            named.tell(f"{named.name} ({count - len(waiting)} of {count})")
            try:
                if file := run_model(named, plan, out, skip_finished=True, verbose=True):
                    files.append(file)
            except Exception as error:
                if _ends_sweep(error, named.model.ranks):
                    raise
                named.tell(f"mvlm: {named.name} failed: {error}")
                failed.append(named.name)
            del named
            free_models()
    except Exception:
        for unreached in waiting:
            _attempt(unreached, plan, out).begin()
        raise
    return files, failed


def _check_sweep(models: list[NamedModel], out: Path) -> None:
    """Raise now, so that a typo in the last name is not found only after all the other models have run."""
    by_home: dict[Path, str] = {}
    for named in models:
        given = named.arguments.get("pretrained", named.name)
        home = home_of(out, named.name)
        if home in by_home:
            raise InputError(
                f"{by_home[home]} and {given} would both be saved under the name {named.name}. Rename one, "
                "or run them separately, each with its own --out."
            )
        by_home[home] = given
        if named.is_missing:
            named.model.require_files()


def _ends_sweep(error: Exception, ranks: Ranks) -> bool:
    """A full disk would fail the other models too, and processes cannot agree on going on after a crash."""
    disk_is_full = isinstance(error, OSError) and error.errno == errno.ENOSPC
    return disk_is_full or (ranks.count > 1 and not isinstance(error, InputError))


def free_models() -> None:
    """A network is full of cycles, so its memory would wait for a later collection."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()

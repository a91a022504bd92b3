"""Open the runs in the folders and files that a user names. A run is one model under one set of settings."""

import json
import math
import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ..pack.errors import InputError
from ..pack.metrics import get_metric
from ..pack.settings import CLOZE
from .folder import EARLIER, RECIPE, current, date_of, log_of, results_files, unfinished_marks
from .logs import LogReader
from .pairing import aligned_to, with_own_keys, with_questions
from .run import HEADLINE_READER, Questions, Run, TaskLog, TaskRun, benchmarks_of, in_order
from .spec import MALFORMED, SET_UP, are_one_model, spec_of

NO_LOG = "there is no sample log (lm_eval writes one with --log_samples)"

_ROOM_FOR_REPLIES = 100e6  # bytes
# Fields of `Run` that a results file has under `config.mvlm`.
_RECORDED_FIELDS = ("capped", "extended", "reasoned_anyway", "greedy", "same_model")


def load_runs(places: Iterable[Path], room: float = _ROOM_FOR_REPLIES, own_alone: bool = False) -> list[Run]:
    """The runs in some output folders, model folders or results files. A file named twice counts once.

    Replies beyond `room` bytes are read from their logs when they are wanted. With `own_alone`, output
    folders nested inside one that has results are left out.
    """
    runs: list[Run] = []
    seen: set[Path] = set()
    for place in places:
        files = _files_in(place, own_alone)
        fresh = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        found = [run for run in map(read_results, fresh) if run.tasks]
        if not found and fresh == files:
            raise InputError(f"{place} has no results of this pack's tasks, which `mvlm tasks` lists.")
        runs += found
    logs = LogReader(room)
    runs = _joined([_with_logs(run, logs) for run in runs])
    alignments: dict[object, Questions] = {}
    runs = [_aligned(run, alignments) for run in runs]
    return _with_distinct_labels(_with_training_numbers(runs))


def load_one(place: Path) -> Run:
    """A folder's only run. Of one model's runs, a sighted one is preferred, and then a generated one."""
    if place.is_dir() and (marks := unfinished_marks(place, inside=True)):
        mark, attempt = next(iter(marks.items()))
        raise InputError(
            f"{place} has the results of an earlier run, and a later one did not finish ({attempt}). "
            f"Finish it. To use the earlier results, name their file or delete {mark}."
        )
    runs = load_runs([place], math.inf, own_alone=True)
    candidates = runs
    if len({run.model for run in runs}) == 1:
        plainest = min((run.blind, run.by_likelihood) for run in runs)
        candidates = [run for run in runs if (run.blind, run.by_likelihood) == plainest]
    if len(candidates) > 1:
        files = "".join(f"\n  {file}  ({run.model})" for run in runs for file in run.files)
        raise InputError(f"{place} holds several models or repeated runs. Name one results file:{files}")
    return candidates[0]


def _files_in(place: Path, own_alone: bool) -> list[Path]:
    """A folder may also hold an output folder for each model or checkpoint."""
    deeper = [file for file in current(place.glob("[!.]*/*/results_*.json")) if file.parts[-3] != EARLIER]
    try:
        own = results_files(place)
    except InputError:
        if deeper:
            return deeper
        raise
    return own if own_alone else own + deeper


def read_results(file: Path) -> Run:
    """The run in a results file, without its logs. Tasks of other packs are left out, so it may have none."""
    try:
        content = json.loads(file.read_bytes())
        spec, counts = spec_of(content, file), content.get("n-samples")
        tasks = [
            TaskRun(task, content["results"][name], counts[name]["effective"], counts[name]["original"])
            for name, task in spec.tasks.items()
        ]
        recorded = {
            key: value for key, value in content["config"].get("mvlm", {}).items() if key in _RECORDED_FIELDS
        }
        if RECIPE in content:
            recorded["commands"] = (tuple(shlex.split(content[RECIPE]["command"])),)
    except MALFORMED as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{file} is not a whole lm-eval results file ({cause}).") from None
    unfinished = "; ".join(dict.fromkeys(unfinished_marks(file.parent).values()))
    day, _, time = date_of(file).partition("T")
    date = f"{day} {time[:8].replace('-', ':')}".strip()
    return Run(spec, spec.model, date, (file,), in_order(tasks), unfinished=unfinished, **recorded)


def _with_logs(run: Run, logs: LogReader) -> Run:
    tasks = {name: _with_log(task, log_of(run.files[0], name), logs) for name, task in run.tasks.items()}
    return replace(run, tasks=tasks)


def _with_log(task: TaskRun, file: Path, logs: LogReader) -> TaskRun:
    if not file.is_file():
        return replace(task, log_fault=NO_LOG)
    rows = min(task.rows, int(task.spec.source["rows"]))
    try:
        log = logs.read(file, task.spec, rows)
    except MALFORMED:
        return replace(task, log_fault="the sample log is cut short or damaged")
    if len(log) != rows or not _matches_stored_score(log, task):
        return replace(task, log_fault="the sample log lacks rows, or does not give the run's scores")
    return replace(task, log=log, rows=len(log))


def _matches_stored_score(log: TaskLog, task: TaskRun) -> bool:
    outcomes = log.outcomes(HEADLINE_READER)
    for name in task.benchmark.metrics:
        stored, recomputed = task.score(name), get_metric(task.benchmark, name).score(outcomes)
        if not (math.isnan(stored) and math.isnan(recomputed)):
            return math.isclose(stored, recomputed)  # the first score that there is rests on all the rows
    return True


def _joined(runs: list[Run]) -> list[Run]:
    """Join the runs in a model's folder that differ only in their tasks, unless a task was run twice."""
    not_superseded = set(current(run.files[0] for run in runs))

    def belong_together(one: Run, other: Run) -> bool:
        files = one.files[0], other.files[0]
        beside = files[0].parent == files[1].parent and not_superseded.issuperset(files)
        return beside and one.step == other.step and not one.spec.diff(other.spec, *SET_UP)

    families: list[list[Run]] = []
    for run in runs:
        family = next((family for family in families if belong_together(family[0], run)), None)
        if family is None:
            families.append([run])
        else:
            family.append(run)
    return [run for family in families for run in _as_one(family)]


def _as_one(parts: list[Run]) -> list[Run]:
    tasks = in_order(task for part in parts for task in part.tasks.values())
    if len(tasks) < sum(len(part.tasks) for part in parts):
        return parts
    capped = [part.capped for part in parts if part.capped is not None]
    whole = replace(
        parts[-1],
        spec=replace(parts[-1].spec, tasks={name: task.spec for name, task in tasks.items()}),
        files=tuple(file for part in parts for file in part.files),
        commands=tuple(command for part in parts for command in part.commands),
        tasks=tasks,
        capped=sum(capped) if capped else None,
        extended=sum(part.extended for part in parts),
        reasoned_anyway=sum(part.reasoned_anyway for part in parts),
        greedy=all(part.greedy for part in parts),
        same_model=all(part.same_model for part in parts) and are_one_model([part.spec for part in parts]),
    )
    return [whole]


def _aligned(run: Run, cache: dict[object, Questions]) -> Run:
    """With keys that pair each benchmark's languages, where the logs have none. Runs share the `cache`."""
    tasks = dict(run.tasks)
    for benchmark in benchmarks_of([run]):
        first = None  # the language that the others are aligned to, which is English if the run has it
        for task in run.of(benchmark).values():
            if not task.log:
                continue
            source = {key: value for key, value in task.spec.source.items() if key != "location"}
            inputs = task.questions, first.questions if first else None, json.dumps(source)
            if inputs not in cache:
                cache[inputs] = (aligned_to(task, first) if first else with_own_keys(task)).questions
            tasks[task.name] = with_questions(task, cache[inputs])
            first = first or tasks[task.name]
    return replace(run, tasks=tasks)


def _with_training_numbers(runs: list[Run]) -> list[Run]:
    """Where checkpoints of several trainings have the same name, number the trainings from the oldest."""
    trainings: dict[str, list[list[Run]]] = {}  # by that name, the latest first
    for run in sorted(runs, key=lambda run: date_of(run.files[-1]), reverse=True):
        if run.step is not None:
            namesakes = trainings.setdefault(run.series, [])
            own = next((training for training in namesakes if _belongs_to(training, run)), None)
            if own is None:
                namesakes.append([run])
            else:
                own.append(run)
    numbers: dict[Run, int] = {}
    for namesakes in trainings.values():
        if len(namesakes) > 1:
            numbers |= {run: number for number, each in enumerate(reversed(namesakes), 1) for run in each}
    return [
        replace(run, training=numbers[run], label=f"{run.model} (training {numbers[run]})")
        if run in numbers
        else run
        for run in runs
    ]


def _belongs_to(training: list[Run], run: Run) -> bool:
    """A run that records nothing of its training is known only by its name."""
    own, others = run.spec.training, [other.spec.training for other in training if other.spec.training]
    if own is None or not others:
        return True
    return not any(map(own.contradicts, others)) and any(map(own.fits, others))


def _with_distinct_labels(runs: list[Run]) -> list[Run]:
    """Runs with one name get the first detail that tells them all apart."""
    details: list[Callable[[Run], str]] = [
        lambda run: "" if run.step is None else f"step {run.step}",
        lambda run: run.files[-1].resolve().parent.parent.name,
        lambda run: run.date,
        lambda run: str(run.files[-1]),
    ]
    labelled = []
    for run in runs:
        namesakes = [other for other in runs if _title_parts(other) == _title_parts(run)]
        if len(namesakes) > 1:
            telling = (detail for detail in details if len({*map(detail, namesakes), ""}) > len(namesakes))
            run = replace(run, label=f"{run.label} ({next(telling)(run)})")
        labelled.append(run)
    return labelled


def _title_parts(run: Run) -> tuple[str, set[tuple[object, ...]]]:
    """What its title shows anyway. Only runs that agree in this need a further detail."""
    tasks = run.spec.tasks.values()
    return run.label, {(task.subset, task.blind, task.method, task.prompt == CLOZE) for task in tasks}

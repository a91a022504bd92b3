"""From what the user typed to runs, each of one model under one set of settings."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..pack.benchmarks import PAPER, Benchmark, shipped_benchmarks
from ..pack.errors import InputError
from ..pack.metrics import get_metric
from .collector import collecting_seldom
from .folder import EARLIER, date_of, log_of, results_files, step_in_name, unfinished_mark
from .logs import MALFORMED, LogReader
from .run import HEADLINE_READER, Log, Run, TaskRun, in_order
from .spec import setup_of

_ROOM_FOR_REPLIES = 100e6

NO_LOG = "there is no sample log (lm_eval writes one with --log_samples)"

_OF_THE_ASKING = ("greedy", "same_model", "thinking_budget", "extended")


@collecting_seldom()
def load_runs(
    places: Iterable[Path],
    room: float = _ROOM_FOR_REPLIES,
    reader: str = HEADLINE_READER,
    own_alone: bool = False,
) -> list[Run]:
    """The runs in some output folders, model folders or results files. A file named twice counts once.

    Replies beyond `room` bytes, and among many runs the readings of a reader other than `reader`, are read
    from their logs when they are wanted. With `own_alone`, a folder that has results gives only those.
    """
    logs = LogReader(room, headline_only=reader == HEADLINE_READER)
    runs: list[Run] = []
    seen: set[Path] = set()
    for place in places:
        files = _files_in(place, own_alone)
        fresh = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        found = [run for file in fresh if (run := read_run(file, logs)).tasks]
        if not found and fresh == files:
            raise InputError(f"{place} has no results of this pack's tasks, which `mvlm tasks` lists.")
        runs += _joined(found)
    return _labelled(runs)


def load_one(place: Path) -> Run:
    if place.is_dir() and (mark := unfinished_mark(place)):
        raise InputError(
            f"{place} holds the result of an earlier run, and a later one did not finish ({mark}). "
            "Finish that run, or name the results file that you mean."
        )
    runs = load_runs([place], math.inf, own_alone=True)
    sighted = [run for run in runs if not run.blind]
    first, *others = sighted if sighted and len({run.model for run in runs}) == 1 else runs
    if others:
        files = "".join(f"\n  {file}  ({run.model})" for run in runs for file in run.files)
        raise InputError(f"{place} holds several models or repeated runs. Name one results file:{files}")
    return first


def _files_in(place: Path, own_alone: bool) -> list[Path]:
    """A folder may also hold an output folder for each model or checkpoint."""
    deeper = sorted(filter(date_of, place.glob("[!.]*/*/results_*.json")))
    deeper = [file for file in deeper if file.parts[-3] != EARLIER]
    try:
        return results_files(place) + ([] if own_alone else deeper)
    except InputError:
        if deeper:
            return deeper
        raise


def _joined(runs: list[Run]) -> list[Run]:
    """Make one run of files that differ in nothing but their tasks, unless a task was run twice."""
    alike: dict[tuple[object, ...], list[Run]] = {}
    for run in runs:
        alike.setdefault((run.files[0].parent, setup_of(run), run.step), []).append(run)
    joined = []
    for parts in alike.values():
        tasks = [task for part in parts for task in part.tasks.values()]
        if len(in_order(tasks)) < len(tasks):
            joined += parts
        else:
            files = tuple(file for part in parts for file in part.files)
            counts = [part.capped for part in parts if part.capped is not None]
            whole = replace(
                parts[-1],
                files=files,
                tasks=in_order(tasks),
                capped=sum(counts) if counts else None,
                greedy=all(part.greedy for part in parts),
                same_model=all(part.same_model for part in parts),
                extended=sum(part.extended for part in parts),
            )
            joined.append(whole)
    return joined


def _marks(run: Run) -> set[tuple[float | None, bool]]:
    """What a run's title tells apart already."""
    return {(task.subset, task.blind) for task in run.tasks.values()}


def _labelled(runs: list[Run]) -> list[Run]:
    details: list[Callable[[Run], str]] = [
        lambda run: "" if run.step is None else f"step {run.step}",
        lambda run: run.files[-1].resolve().parent.parent.name,
        lambda run: run.date,
        lambda run: str(run.files[-1]),
    ]
    labelled = []
    for run in runs:
        namesakes = [other for other in runs if other.model == run.model and _marks(other) == _marks(run)]
        if len(namesakes) > 1:
            telling = (detail for detail in details if len({*map(detail, namesakes), ""}) > len(namesakes))
            run = replace(run, label=f"{run.model} ({next(telling)(run)})")
        labelled.append(run)
    return labelled


def read_run(file: Path, logs: LogReader | None = None) -> Run:
    """The run in a results file, with its logs. Tasks of other packs are left out, so it may have none."""
    run, logs = read_results(file), logs or LogReader(math.inf)
    return replace(
        run, tasks={name: _with_log(it, log_of(file, name), logs) for name, it in run.tasks.items()}
    )


def stored_benchmark(name: str, config: Mapping[str, Any]) -> Benchmark:
    """A task's benchmark. Results hold its declaration, so they open without the user's file."""
    stem = name.rpartition("_")[0]
    return (
        shipped_benchmarks()[stem] if stem in PAPER else Benchmark.from_json(config["metadata"]["benchmark"])
    )


def read_results(file: Path) -> Run:
    try:
        content = json.loads(file.read_bytes())
        config = content["config"]
        tasks = [_task(name, content) for name in content["configs"] if _is_ours(name, content)]
    except MALFORMED as error:
        raise InputError(
            f"{file} is not a whole lm-eval results file ({type(error).__name__}: {error})."
        ) from None
    day, _, time = date_of(file).partition("T")
    model = str(content.get("model_name") or file.parent.name)
    return Run(
        label=model,
        model=model,
        date=f"{day} {time[:8].replace('-', ':')}".strip(),
        files=(file,),
        backend=str(config.get("model")),
        model_args=config.get("model_args"),
        engine=config.get("mvlm", {}).get("engine"),
        capped=config.get("mvlm", {}).get("capped"),
        limit=config.get("limit"),
        system_instruction=content.get("system_instruction"),
        chat_template=content.get("chat_template") is not None,
        lm_eval_version=content.get("lm_eval_version"),
        tasks=in_order(tasks),
        step=_step(config.get("step"), model, file.resolve().parent.parent.name),
        **{key: it for key, it in config.get("mvlm", {}).items() if key in _OF_THE_ASKING},
    )


def _step(declared: object, *names: str) -> int | None:
    """The step that the run states, or else the one in a name such as `checkpoint-500`."""
    if isinstance(declared, int):
        return declared
    return next((step for step in map(step_in_name, names) if step is not None), None)


def _is_ours(name: str, content: Mapping[str, Any]) -> bool:
    return f"unread,{HEADLINE_READER}" in content["results"].get(name, {})


def _task(name: str, content: Mapping[str, Any]) -> TaskRun:
    config = content["configs"][name]
    metadata = config["metadata"]
    return TaskRun(
        benchmark=stored_benchmark(name, config),
        language=name.rpartition("_")[2],
        results=content["results"][name],
        version=str(content.get("versions", {}).get(name, metadata["version"])),
        data=metadata["data"],
        prompt=metadata["prompt"],
        sample=metadata["sample"],
        source=metadata["source"],
        decoding=config.get("generation_kwargs") or {},
        rows=content["n-samples"][name]["effective"],
        all_rows=content["n-samples"][name]["original"],
        log=None,
        golds=metadata.get("golds"),
        subset=metadata.get("subset"),
        blind=bool(metadata.get("blind")),
    )


def _with_log(task: TaskRun, file: Path, logs: LogReader) -> TaskRun:
    if not file.is_file():
        return replace(task, log_fault=NO_LOG)
    try:
        log = logs.read(file, task.name, task.benchmark, _asked(task))
    except MALFORMED:
        return replace(task, log_fault="the sample log is cut short or damaged")
    if not _gives_the_results(log, task):
        return replace(task, log_fault="the sample log lacks rows, or does not give the run's scores")
    return replace(task, log=log, rows=len(log.items))


def _asked(task: TaskRun) -> int:
    return min(task.rows, int(task.source["rows"]))


def _gives_the_results(log: Log, task: TaskRun) -> bool:
    if len(log.items) != _asked(task):
        return False
    for name in task.benchmark.metrics:
        metric, outcomes = get_metric(task.benchmark, name), log.outcomes[HEADLINE_READER]
        tallies = metric.tally(outcomes)
        log.tallies[name] = outcomes, tallies.astype("uint16")
        stored, recomputed = task.score(name), float(metric.formula(tallies.sum(axis=0)))
        if not (math.isclose(stored, recomputed) or (math.isnan(stored) and math.isnan(recomputed))):
            return False
        if not math.isnan(stored):
            break  # the first score that there is rests on all the rows
    return True

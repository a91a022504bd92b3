"""Read one results file and its sample logs."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...pack.benchmarks import PAPER, Benchmark, shipped_benchmarks
from ...pack.errors import InputError
from ...pack.metrics import get_metric
from ..folder import date_of, log_of, step_in_name
from ..records import HEADLINE_READER, Log, Run, TaskRun, in_order
from .sample_logs import MALFORMED, LogReader

NO_LOG = "there is no sample log (lm_eval writes one with --log_samples)"

_OF_THE_ASKING = ("greedy", "same_model", "thinking_budget", "extended")


def read_run(file: Path, logs: LogReader | None = None) -> Run:
    """The run in a results file, with its logs. Tasks of other packs are left out, so it may have none."""
    run, logs = read_results(file), logs or LogReader(math.inf)
    return replace(
        run, tasks={name: _with_log(it, log_of(file, name), logs) for name, it in run.tasks.items()}
    )


def stored_benchmark(name: str, config: Mapping[str, Any]) -> Benchmark:
    """A task's benchmark. Results hold its declaration, so they open without the user's file."""
    stem = name.rpartition("_")[0]
    return shipped_benchmarks()[stem] if stem in PAPER else Benchmark(**config["metadata"]["benchmark"])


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

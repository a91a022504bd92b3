"""A run's scores as the `model-index` of a Hugging Face model card."""

import math
import re

from huggingface_hub import EvalResult, ModelCardData

from ...pack.benchmarks import MULTILINGUAL, translations
from ...pack.errors import InputError
from ...runs.run import HEADLINE_READER
from ...stats.estimates import scale
from ...stats.notes import language_name, run_marks, upper
from ...stats.summary import Block, Line, Summary
from .captions import data_name
from .local_paths import path_hider
from .wording import metric_title


def model_card(summary: Summary) -> str:
    if len(summary.tabled) > 1:
        raise InputError(f"A model card is of one model, and here are {len(summary.tabled)} runs. Name one.")
    [block] = summary.tabled
    results = [
        _result(block, line, code)
        for line in block.lines
        for code, figure in line.scores.items()
        if not math.isnan(figure.value)
    ]
    if not results:
        raise InputError("This run has no score to put on a model card.")
    return (
        ModelCardData(model_name=path_hider([block.run])(block.run.model), eval_results=results).to_yaml()
        + "\n"
    )


def _result(block: Block, line: Line, code: str) -> EvalResult:
    benchmark, figure, marks = line.benchmark, line.scores[code], run_marks(block.run)
    tasks = [block.run.of(benchmark)[it] for it in (line.mean_of if code == MULTILINGUAL else [code])]
    language = f"mean of {upper(line.mean_of)}" if code == MULTILINGUAL else language_name(code)
    sources = {(it.source["kind"], it.source["location"], it.source.get("revision")) for it in tasks}
    kind, location, revision = sources.pop()
    # Leaderboards gather scores by the dataset's id, so only a score on that very dataset may have it.
    published = kind == "hub" and not sources and not marks
    chosen_mean = code == MULTILINGUAL and set(line.mean_of) != set(translations(benchmark))
    # The hub shows a metric's name, and not its arguments.
    read_by = f", {tasks[0].reader} reader" * (tasks[0].reader != HEADLINE_READER)
    factor, hide = scale(benchmark), path_hider([block.run])
    details = {"reader": tasks[0].reader, "prompt": tasks[0].prompt and hide(tasks[0].prompt)}
    ends = {"low": figure.low, "high": figure.high} if figure.has_interval else {}
    return EvalResult(
        task_type="image-text-to-text",
        dataset_type=location if published else re.sub(r"\W+", "-", " ".join([benchmark.name, *marks])),
        dataset_name=f"{benchmark.title} ({', '.join([language, *marks])})",
        dataset_config="-".join(["mean", *line.mean_of]) if chosen_mean else code,
        dataset_revision=revision if published else None,
        dataset_args={"data": hide(data_name(tasks[0])), "version": tasks[0].version, "rows": tasks[0].rows},
        metric_type=line.metric,
        metric_name=("score " if benchmark.subtasks else "") + metric_title(benchmark, line.metric) + read_by,
        metric_value=round(figure.value * factor, 2),
        metric_args=details
        | {name: round(end * factor, 2) for name, end in ends.items()}
        | {name: round(100 * share, 2) for name, share in figure.shares.items() if share > 0},
    )

"""Figures for programs: JSON and CSV, on lm-eval's scale and unrounded, and a model card's results."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from ..pack.benchmarks import MULTILINGUAL, translations
from ..pack.errors import InputError
from ..pack.files import inert_in_csv
from ..pack.items import CUT_OFF, REFUSED, UNREAD
from ..pack.languages import ENGLISH
from ..pack.likelihood import LikelihoodScores
from ..pack.settings import GENERATE, LIKELIHOOD, SAMPLE
from ..runs.run import HEADLINE_READER, PARTIAL, Run
from ..stats.blindness import Blindness
from ..stats.causes import Cause
from ..stats.compare import Comparison
from ..stats.estimates import Figure, scale
from ..stats.knowledge import Knowledge
from ..stats.lines import Line, Standing, language_name, mean_languages
from ..stats.ranking import Sweep
from ..stats.summary import Block, Summary
from .document import AT_CHANCE, BAD, Measure, one_line
from .gate import change_lines, checkpoint_sentence, english_verdicts, verdict_lines
from .local_paths import path_hider
from .sections import data_name, provenance
from .settings import chosen_settings

FORMAT_VERSION = 1

_MOST_RUNS_EXPLAINED = 5
_NO_FIGURE = Figure(math.nan)


def summary_json(summary: Summary) -> str:
    runs = []
    for block in summary.blocks:
        causes = block.causes if len(summary.blocks) <= _MOST_RUNS_EXPLAINED else {}
        lines = {
            line.benchmark.name: _line_record(line, causes.get(line.benchmark.name)) for line in block.lines
        }
        own = {
            "group": block.group,
            "provenance": provenance([block.run]),
            "benchmarks": lines,
            "notes": block.notes,
        }
        runs.append(_run_record(block.run) | own)
    places = {block.run: place for place, block in enumerate(summary.blocks)}
    sweeps = [_sweep_record(summary, sweep) for sweep in summary.sweeps]
    blind = [_blind_record(blindness, places) for blindness in summary.blindness]
    likelihood = [_knowledge_record(summary, found, places) for found in summary.knowledge]
    parts = {"runs": runs, "sweeps": sweeps, "blindness": blind, "likelihood": likelihood}
    return _dump({"reader": summary.reader} | parts)


def _line_record(line: Line, causes: Mapping[str, Sequence[Cause]] | None) -> dict[str, Any]:
    return {
        "metric": line.metric,
        "mean_of": line.mean_of,
        "pooled": line.benchmark.pooled,
        "parallel": line.benchmark.parallel,
        "scores": {
            code: _figure_record(score)
            | _shares_record(score.shares)
            | {"standing": _standing(line, code), "above_chance": line.above_chance(code)}
            for code, score in line.scores.items()
        },
        "gaps": {code: _figure_record(gap) for code, gap in line.gaps.items()},
        "causes": causes and {code: list(map(_cause_record, causes[code])) for code in causes},
    }


def _standing(line: Line, code: str) -> str | None:
    return line.standings[code].value if code in line.standings else None


def _cause_record(cause: Cause) -> dict[str, Any]:
    return {
        "kind": cause.kind,
        "size": _number(cause.size),
        "figures": cause.figures,
        "sentence": cause.sentence,
    }


def _sweep_record(summary: Summary, sweep: Sweep) -> dict[str, Any]:
    choices = {
        choice.language: {
            "benchmarks": [benchmark.name for benchmark in choice.benchmarks],
            "points": list(choice.points.values()),
            **{standing.value: choice.steps(standing) for standing in Standing},
            "sentence": checkpoint_sentence(sweep, choice),
        }
        for choice in sweep.rankings
    }
    return {
        "name": sweep.name,
        "steps": list(sweep.places),
        "runs": list(sweep.places.values()),
        "choices": choices,
        "english": [
            {"step": step, "worse": verdict.tone == BAD, "verdict": [verdict.words, *verdict.lines]}
            for step, verdict in english_verdicts(summary, sweep).items()
        ],
    }


def _blind_record(blindness: Blindness, places: Mapping[Run, int]) -> dict[str, Any]:
    tasks = {
        sight.benchmark.task(sight.language): {
            "metric": sight.metric,
            "sighted": _number(sight.sighted),
            "blind": _number(sight.blind),
            "gain": _figure_record(sight.gain),
            "against_english": sight.against_english and _figure_record(sight.against_english),
            "uses_picture_less": bool(sight.uses_picture_less),
        }
        for sight in blindness.gains
    }
    runs = {
        "blind_run": places[blindness.blind],
        "sighted_run": blindness.sighted and places[blindness.sighted],
    }
    return runs | {"tasks": tasks, "sentences": blindness.sentences}


def _knowledge_record(summary: Summary, found: Knowledge, places: Mapping[Run, int]) -> dict[str, Any]:
    block, tasks = summary.block_of(found.run), {}
    for line in block.lines:
        for code, task in found.run.of(line.benchmark).items():
            scores = {name: _number(value) for name, value in block.likelihood_scores(line, code).items()}
            auc = _figure_record(found.evidence[task.name].auc)
            tasks[task.name] = {"finding": _finding(summary, block, line, code), "auc": auc, **scores}
    runs = {"likelihood_run": places[found.run], "generated_run": found.generated and places[found.generated]}
    return runs | {"tasks": tasks, "sentences": found.sentences}


def _finding(summary: Summary, block: Block, line: Line, code: str) -> str | None:
    """What is known of a language, for a likelihood run or for the generated run beside it."""
    name = line.benchmark.task(code)
    for found in summary.knowledge:
        evidence = found.evidence.get(name)
        if evidence and evidence.finding and block.run in (found.run, evidence.generated and found.generated):
            return evidence.finding.name.lower()
    return None


def summary_csv(summary: Summary) -> str:
    rows = [_csv_row(summary, block, line) for block in summary.blocks for line in block.lines]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _csv_row(summary: Summary, block: Block, line: Line) -> dict[str, Any]:
    scores = {code: line.scores.get(code, _NO_FIGURE) for code in (*summary.languages, MULTILINGUAL)}
    gap = line.gaps.get(MULTILINGUAL, _NO_FIGURE)
    row: dict[str, Any] = {
        "model": _inert(block.run.label),
        "benchmark": line.benchmark.name,
        "metric": line.metric,
    }
    for name, figure in (scores | {"gap": gap}).items():
        row |= {
            name: _number(figure.value),
            f"{name}_low": _number(figure.low),
            f"{name}_high": _number(figure.high),
        }
    row |= {"gap_items": gap.items, "gap_paired_by": gap.paired_by}
    row |= _marks(block.run) | {"notes": _inert(" ".join(block.notes))}
    for code, score in scores.items():
        row |= {f"{code}_{name}": share for name, share in _shares_record(score.shares).items()}
    row |= _settings(block.run)
    row |= {"reader": summary.reader, "mean_of": _inert(" ".join(line.mean_of)), "group": block.group}
    row |= {f"{code}_standing": _standing(line, code) for code in scores}
    row["marks"] = _inert("; ".join(block.run.marks))
    row |= {f"{code}_above_chance": line.above_chance(code) for code in scores}
    row["method"] = _method(block.run)
    if summary.knowledge:
        for code in scores:
            known = block.likelihood_scores(line, code)
            row |= {f"{code}_{name}": _number(known.get(name, math.nan)) for name in LikelihoodScores._fields}
            row[f"{code}_finding"] = _finding(summary, block, line, code)
    return row


def comparison_json(comparison: Comparison) -> str:
    tasks = {
        change.task: {
            "metric": change.metric,
            "base": _number(change.base),
            "new": _number(change.new),
            "change": _figure_record(change.figure),
            "new_at_chance": change.at_chance,
            **({"mean_of": change.mean_of} if change.mean_of else {}),
            **dict(zip(("base_shares", "new_shares"), map(_shares_record, change.shares), strict=False)),
        }
        for change in comparison.changes
    }
    guarded: dict[str, dict[str, Any]] = {}
    for verdict in comparison.verdicts:
        own = [other for other in comparison.verdicts if other.task == verdict.task]
        guarded[verdict.task] = {
            "worse": any(test in comparison.worse for test in own),
            "undecided": any(test in comparison.undecided for test in own),
            "largest_loss_not_ruled_out": _number(max(test.largest_loss * test.marks / 100 for test in own)),
        }
    english = {test.task: guarded[test.task] for test in comparison.verdicts if test.language == ENGLISH}
    return _dump(
        {
            "worse": bool(comparison.worse),
            "english_worse": any(task["worse"] for task in english.values()) if english else None,
            "undecided": bool(comparison.undecided and not comparison.worse),
            "max_loss": comparison.max_loss,
            "tolerance": comparison.tolerance,
            "base": _run_record(comparison.base),
            "new": _run_record(comparison.new),
            "languages": comparison.languages,
            "guarded": guarded,
            "english": english,
            "verdict": verdict_lines(comparison),
            "changes": change_lines(comparison),
            "tasks": tasks,
            "notes": comparison.notes,
        }
    )


def _dump(content: dict[str, Any]) -> str:
    return json.dumps({"format_version": FORMAT_VERSION} | content, indent=2, allow_nan=False) + "\n"


def _run_record(run: Run) -> dict[str, Any]:
    return {
        "label": run.label,
        "model": run.model,
        "files": list(map(str, run.files)),
        "greedy": run.greedy,
        "same_model": run.same_model,
        "marks": list(run.marks),
        **_marks(run),
        **_settings(run),
        "method": _method(run),
    }


def _figure_record(figure: Figure) -> dict[str, Any]:
    record: dict[str, Any] = {end: _number(getattr(figure, end)) for end in ("value", "low", "high")}
    if figure.left_out is not None:
        record |= {"left_out": figure.left_out, "english": _number(figure.baseline)}
    record["items"] = figure.items
    if figure.paired_by:
        record["paired_by"] = figure.paired_by
    return record


def _shares_record(shares: Mapping[str, float]) -> dict[str, float | None]:
    return {key: _number(shares.get(key, math.nan)) for key in (UNREAD, CUT_OFF, REFUSED)}


def _marks(run: Run) -> dict[str, bool]:
    return {mark: mark in run.marks for mark in (SAMPLE, PARTIAL)}


def _settings(run: Run) -> dict[str, Any]:
    tasks = run.tasks.values()
    subset = min((task.spec.subset for task in tasks if task.spec.subset), default=None)
    return {"subset": subset, "blind": run.blind, "step": run.step}


def _method(run: Run) -> str:
    return LIKELIHOOD if run.by_likelihood else GENERATE


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _inert(text: str) -> str:
    return inert_in_csv(one_line(text))


def model_card(summary: Summary) -> str:
    if len(summary.tabled) > 1:
        raise InputError(f"A model card is of one model, and here are {len(summary.tabled)} runs. Name one.")
    [block] = summary.tabled
    scored = [
        (line, code)
        for line in block.lines
        for code, score in line.scores.items()
        if not math.isnan(score.value)
    ]
    results = [_card_result(summary, line, code, own_id=code == MULTILINGUAL) for line, code in scored]
    if not results:
        raise InputError("This run has no score to put on a model card.")
    # The hub's library would merge results on the same part of a dataset under the first one's name.
    uses = Counter(result.unique_identifier for result in results)
    results = [
        result if uses[result.unique_identifier] == 1 else _card_result(summary, line, code, own_id=True)
        for result, (line, code) in zip(results, scored, strict=True)
    ]
    name = path_hider([block.run])(block.run.model)
    return ModelCardData(model_name=name, eval_results=results).to_yaml() + "\n"


def _card_result(summary: Summary, line: Line, code: str, own_id: bool) -> EvalResult:
    """With `own_id`, it is filed under its benchmark's name even if its data is from the hub."""
    [block] = summary.tabled
    benchmark, figure, marks = line.benchmark, line.scores[code], list(block.run.marks)
    tasks = [block.run.of(benchmark)[part] for part in (line.mean_of if code == MULTILINGUAL else [code])]
    is_mean = code == MULTILINGUAL
    language = f"mean of {mean_languages(benchmark, line.mean_of)}" if is_mean else language_name(code)
    source = tasks[0].spec.source
    # Leaderboards gather scores by the dataset's id, so only a score on that very dataset may have it.
    published = source if source["kind"] == "hub" and not (marks or own_id) else {}
    chosen_mean = is_mean and set(line.mean_of) != set(translations(benchmark))
    config = "-".join(["mean", *line.mean_of]) if chosen_mean else code
    factor, hide = scale(benchmark), path_hider([block.run])
    metric_name = Measure(benchmark, line.metric).metric_title
    if factor == 1:
        metric_name = f"score {metric_name}" if line.metric == "score" else metric_name
    if tasks[0].reader != HEADLINE_READER:  # the hub shows a metric's name, and not its arguments
        metric_name += f", {tasks[0].reader} reader"
    if code in line.at_chance:
        metric_name += f", {AT_CHANCE}"
    details = {"reader": tasks[0].reader, "prompt": tasks[0].spec.prompt and hide(tasks[0].spec.prompt)}
    if settings := chosen_settings(block.run):
        details["settings"] = settings
    if finding := _finding(summary, block, line, code):
        details["finding"] = finding
    ends = {"low": figure.low, "high": figure.high} if figure.has_interval else {}
    return EvalResult(
        task_type="image-text-to-text",
        dataset_type=published.get("location") or re.sub(r"\W+", "-", " ".join([benchmark.name, *marks])),
        dataset_name=f"{benchmark.title} ({', '.join([language, *marks])})",
        dataset_config=published.get("config") or config,
        dataset_split=published.get("split"),
        dataset_revision=published.get("revision"),
        dataset_args={
            "data": hide(data_name(tasks[0])),
            "version": tasks[0].spec.version,
            "rows": figure.items or tasks[0].rows,
        },
        metric_type=line.metric,
        metric_name=metric_name,
        metric_value=round(figure.value * factor, 2),
        metric_args=details
        | {name: round(end * factor, 2) for name, end in ends.items()}
        | {name: round(100 * share, 2) for name, share in figure.shares.items() if share > 0},
    )

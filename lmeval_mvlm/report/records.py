"""Figures for programs: JSON and CSV, on lm-eval's scale and unrounded, and a model card's results."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from huggingface_hub import EvalResult, ModelCardData
from more_itertools import map_reduce

from ..pack.benchmarks import MULTILINGUAL, translations
from ..pack.errors import InputError
from ..pack.files import inert_in_csv
from ..pack.items import CUT_OFF, REFUSED, UNREAD
from ..pack.languages import ENGLISH, language_name
from ..pack.likelihood import LikelihoodScores
from ..pack.settings import GENERATE, LIKELIHOOD, SAMPLE
from ..runs.run import HEADLINE_READER, PARTIAL, Run, language_rank
from ..stats.blindness import Blindness
from ..stats.causes import Cause
from ..stats.chance import Knowledge
from ..stats.compare import Change, Comparison
from ..stats.estimates import Figure, full_marks, scale
from ..stats.ranking import Standing
from ..stats.results import BenchmarkResult, mean_languages
from ..stats.summary import ScoredRun, Summary, Sweep
from .document import AT_CHANCE, BAD, Cell, Measure, one_line
from .provenance import chosen_settings, data_name, path_hider, provenance
from .verdicts import change_sentences, checkpoint_sentence, english_verdicts, gate_verdict

FORMAT_VERSION = 1

_MOST_RUNS_EXPLAINED = 5
_NO_FIGURE = Figure(math.nan)


Record = dict[str, Any]


def summary_json(summary: Summary) -> str:
    places = {scored.run: place for place, scored in enumerate(summary.runs)}
    return _dump(
        reader=summary.reader,
        runs=[_scored_record(scored, len(summary.runs) <= _MOST_RUNS_EXPLAINED) for scored in summary.runs],
        sweeps=[_sweep_record(summary, sweep, places) for sweep in summary.sweeps],
        blindness=[_blind_record(found, places) for found in summary.blindness],
        likelihood=[_knowledge_record(summary, found, places) for found in summary.knowledge],
    )


def _scored_record(scored: ScoredRun, explained: bool) -> Record:
    benchmarks = {}
    for result in scored.results:
        name = result.benchmark.name
        benchmarks[name] = {
            "metric": result.metric,
            "mean_of": result.mean_of,
            "pooled": result.benchmark.pooled,
            "parallel": result.benchmark.parallel,
            "scores": {code: _score_record(result, code) for code in result.scores},
            "gaps": {code: _figure_record(gap) for code, gap in result.gaps.items()},
            "causes": _causes_record(scored.causes[name]) if explained else None,
        }
    own = {"group": scored.group, "provenance": provenance([scored.run])}
    return _run_record(scored.run) | own | {"benchmarks": benchmarks, "notes": scored.notes}


def _score_record(result: BenchmarkResult, code: str) -> Record:
    score = result.scores[code]
    findings = {"standing": _standing(result, code), "above_chance": result.above_chance(code)}
    return _figure_record(score) | _shares_record(score.shares) | findings


def _standing(result: BenchmarkResult, code: str) -> str | None:
    return result.standings[code].value if code in result.standings else None


def _causes_record(causes: Mapping[str, Sequence[Cause]]) -> Record:
    return {code: [asdict(cause) for cause in some] for code, some in causes.items()}


def _sweep_record(summary: Summary, sweep: Sweep, places: Mapping[Run, int]) -> Record:
    choices = {
        ranking.language: {
            "benchmarks": [benchmark.name for benchmark in ranking.benchmarks],
            "points": list(ranking.points.values()),
            **{standing.value: ranking.steps(standing) for standing in Standing},
            "sentence": checkpoint_sentence(sweep, ranking),
        }
        for ranking in sweep.rankings
    }
    return {
        "name": sweep.name,
        "steps": list(sweep.checkpoints),
        "runs": [places[scored.run] for scored in sweep.checkpoints.values()],
        "choices": choices,
        "english": [
            {"step": step, "worse": verdict.tone == BAD, "verdict": [verdict.words, *verdict.lines]}
            for step, verdict in english_verdicts(summary, sweep).items()
        ],
    }


def _blind_record(found: Blindness, places: Mapping[Run, int]) -> Record:
    tasks = {
        task.benchmark.task(task.language): {
            "metric": task.metric,
            "sighted": task.sighted,
            "blind": task.blind,
            "gain": _figure_record(task.gain),
            "against_english": _figure_record(task.against_english) if task.against_english else None,
            "uses_picture_less": task.uses_picture_less,
        }
        for task in found.gains
    }
    runs = {"blind_run": places[found.blind], "sighted_run": places[found.sighted] if found.sighted else None}
    return runs | {"tasks": tasks, "sentences": found.sentences}


def _knowledge_record(summary: Summary, found: Knowledge, places: Mapping[Run, int]) -> Record:
    tasks = {}
    for result in summary.scored(found.run).results:
        for code, task in result.tasks.items():
            finding, auc = _finding(summary, found.run, task.name), found.evidence[task.name].auc
            tasks[task.name] = {
                "finding": finding,
                "auc": _figure_record(auc),
                **result.likelihood_scores(code),
            }
    generated = places[found.generated] if found.generated else None
    runs = {"likelihood_run": places[found.run], "generated_run": generated}
    return runs | {"tasks": tasks, "sentences": found.sentences}


def _finding(summary: Summary, run: Run, task: str) -> str | None:
    """Whether the model knows a task, for a likelihood run or for the generated run beside it."""
    for found in summary.knowledge:
        evidence = found.evidence.get(task)
        if (
            evidence
            and evidence.finding
            and (run is found.run or (run is found.generated and evidence.generated))
        ):
            return evidence.finding.name.lower()
    return None


def summary_csv(summary: Summary) -> str:
    tasks = [task for scored in summary.runs for task in scored.run.tasks.values()]
    expected = {
        code for task in tasks for code in (task.language, *(summary.mean or task.benchmark.languages))
    }
    codes = [*sorted({ENGLISH, *expected}, key=language_rank), MULTILINGUAL]
    rows = [_csv_row(summary, scored, result, codes) for scored in summary.runs for result in scored.results]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(_without_nan(rows))
    return text.getvalue()


def _csv_row(summary: Summary, scored: ScoredRun, result: BenchmarkResult, codes: Sequence[str]) -> Record:
    """A new column goes at the end, for programs that count them."""
    run, gap = scored.run, result.gaps.get(MULTILINGUAL, _NO_FIGURE)
    scores = {code: result.scores.get(code, _NO_FIGURE) for code in codes}
    row: Record = {"model": _inert(run.label), "benchmark": result.benchmark.name, "metric": result.metric}
    for name, figure in (scores | {"gap": gap}).items():
        row |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
    row |= {"gap_items": gap.items, "gap_paired_by": gap.paired_by}
    row |= _marks(run) | {"notes": _inert(" ".join(scored.notes))}
    for code, score in scores.items():
        row |= {f"{code}_{name}": share for name, share in _shares_record(score.shares).items()}
    row |= _settings(run)
    row |= {"reader": summary.reader, "mean_of": _inert(" ".join(result.mean_of)), "group": scored.group}
    row |= {f"{code}_standing": _standing(result, code) for code in codes}
    row["marks"] = _inert("; ".join(run.marks))
    row |= {f"{code}_above_chance": result.above_chance(code) for code in codes}
    row["method"] = _method(run)
    if summary.knowledge:
        for code in codes:
            known = result.likelihood_scores(code)
            row |= {f"{code}_{name}": known.get(name) for name in LikelihoodScores._fields}
            row[f"{code}_finding"] = _finding(summary, run, result.benchmark.task(code))
    return row


def comparison_json(comparison: Comparison) -> str:
    guarded, english = {}, {}
    for task, tests in map_reduce(comparison.tests, lambda test: test.task).items():
        losses = [test.largest_loss * full_marks(test.benchmark, test.metric) / 100 for test in tests]
        guarded[task] = {
            "worse": any(test in comparison.worse for test in tests),
            "undecided": any(test in comparison.undecided for test in tests),
            "largest_loss_not_ruled_out": max(losses),
        }
        if tests[0].language == ENGLISH:
            english[task] = guarded[task]
    verdict = gate_verdict(comparison)
    return _dump(
        worse=bool(comparison.worse),
        english_worse=any(task["worse"] for task in english.values()) if english else None,
        undecided=bool(comparison.undecided and not comparison.worse),
        max_loss=comparison.max_loss,
        tolerance=comparison.tolerance,
        base=_run_record(comparison.base),
        new=_run_record(comparison.new),
        languages=comparison.languages,
        guarded=guarded,
        english=english,
        verdict=[verdict.words, *verdict.lines],
        changes=change_sentences(comparison),
        tasks={change.task: _change_record(change) for change in comparison.changes},
        notes=comparison.notes,
    )


def _change_record(change: Change) -> Record:
    record: Record = {"metric": change.metric, "base": change.base, "new": change.new}
    record |= {"change": _figure_record(change.figure), "new_at_chance": change.at_chance}
    if change.mean_of:
        return record | {"mean_of": change.mean_of}
    base_shares, new_shares = map(_shares_record, change.shares)
    return record | {"base_shares": base_shares, "new_shares": new_shares}


def _dump(**content: Any) -> str:
    return json.dumps(_without_nan({"format_version": FORMAT_VERSION, **content}), indent=2) + "\n"


def _without_nan(value: Any) -> Any:
    """JSON has none, and a spreadsheet would take it for text."""
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_nan(each) for each in value]
    return None if isinstance(value, float) and math.isnan(value) else value


def _run_record(run: Run) -> Record:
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


def _figure_record(figure: Figure) -> Record:
    record: Record = {"value": figure.value, "low": figure.low, "high": figure.high}
    if figure.left_out is not None:
        record |= {"left_out": figure.left_out, "english": figure.baseline}
    record["items"] = figure.items
    if figure.paired_by:
        record["paired_by"] = figure.paired_by
    return record


def _shares_record(shares: Mapping[str, float]) -> Record:
    return {key: shares.get(key) for key in (UNREAD, CUT_OFF, REFUSED)}


def _marks(run: Run) -> Record:
    return {mark: mark in run.marks for mark in (SAMPLE, PARTIAL)}


def _settings(run: Run) -> Record:
    subset = min((task.spec.subset for task in run.tasks.values() if task.spec.subset), default=None)
    return {"subset": subset, "blind": run.blind, "step": run.step}


def _method(run: Run) -> str:
    return LIKELIHOOD if run.by_likelihood else GENERATE


def _inert(text: str) -> str:
    return inert_in_csv(one_line(text))


def model_card(summary: Summary) -> str:
    if len(summary.shown) > 1:
        raise InputError(f"A model card is of one model, and here are {len(summary.shown)} runs. Name one.")
    [scored] = summary.shown
    entries = [
        _card_entry(summary, result, code)
        for result in scored.results
        for code, score in result.scores.items()
        if not math.isnan(score.value)
    ]
    if not entries:
        raise InputError("This run has no score to put on a model card.")
    # The hub's library would merge results on the same part of a dataset under the first one's name.
    uses = Counter(on_hub.unique_identifier for _, on_hub in entries if on_hub)
    results = [on_hub if on_hub and uses[on_hub.unique_identifier] == 1 else own for own, on_hub in entries]
    name = path_hider([scored.run])(scored.run.model)
    return ModelCardData(model_name=name, eval_results=results).to_yaml() + "\n"


def _card_entry(summary: Summary, result: BenchmarkResult, code: str) -> tuple[EvalResult, EvalResult | None]:
    """A score under its benchmark's name, and under the id of a hub dataset if it is on that very dataset."""
    run, task = summary.shown[0].run, result.tasks_behind(code)[0]
    benchmark, figure, hide = result.benchmark, result.scores[code], path_hider([run])
    language, config = language_name(code), code
    if code == MULTILINGUAL:
        language = f"mean of {mean_languages(benchmark, result.mean_of)}"
        if set(result.mean_of) != set(translations(benchmark)):
            config = "-".join(["mean", *result.mean_of])

    metric_name = Measure(benchmark, result.metric).metric_title
    if result.metric == "score":
        metric_name = f"score {metric_name}"
    if task.reader != HEADLINE_READER:  # the hub shows a metric's name, and not its arguments
        metric_name += f", {task.reader} reader"
    if code in result.at_chance:
        metric_name += f", {AT_CHANCE}"

    details: Record = {"reader": task.reader, "prompt": task.spec.prompt and hide(task.spec.prompt)}
    if settings := chosen_settings(run):
        details["settings"] = settings
    if finding := _finding(summary, run, benchmark.task(code)):
        details["finding"] = finding
    value, low, high = (round(points, 2) for points in Cell(figure, scale(benchmark)).points)
    if figure.has_interval:
        details |= {"low": low, "high": high}
    details |= {name: round(100 * share, 2) for name, share in figure.shares.items() if share > 0}

    own = EvalResult(
        task_type="image-text-to-text",
        dataset_type=re.sub(r"\W+", "-", " ".join([benchmark.name, *run.marks])),
        dataset_name=f"{benchmark.title} ({', '.join([language, *run.marks])})",
        dataset_config=config,
        dataset_args={
            "data": hide(data_name(task)),
            "version": task.spec.version,
            "rows": figure.items or task.rows,
        },
        metric_type=result.metric,
        metric_name=metric_name,
        metric_value=value,
        metric_args=details,
    )
    source = task.spec.source
    # Leaderboards gather scores by the dataset's id.
    if source["kind"] != "hub" or run.marks or code == MULTILINGUAL:
        return own, None
    return own, replace(
        own,
        dataset_type=source["location"],
        dataset_config=source.get("config") or config,
        dataset_split=source.get("split"),
        dataset_revision=source.get("revision"),
    )

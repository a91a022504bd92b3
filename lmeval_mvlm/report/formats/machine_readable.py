"""The table and a comparison as JSON, and the table as CSV: on lm-eval's own scale and unrounded."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from ...pack.benchmarks import MULTILINGUAL
from ...pack.items import CUT_OFF, REFUSED, UNREAD
from ...pack.languages import ENGLISH
from ...pack.spreadsheets import inert_in_csv
from ...runs.run import Run
from ...stats.blindness import Blindness
from ...stats.causes import Cause
from ...stats.compare import Comparison
from ...stats.estimates import Figure
from ...stats.notes import PARTIAL_MARK, SAMPLE_MARK, run_marks
from ...stats.ranking import Standing
from ...stats.summary import Line, Summary, Sweep
from .captions import provenance, sweep_sentences
from .verdicts import change_lines, verdict_lines
from .wording import one_line

FORMAT_VERSION = 1

_MOST_RUNS_EXPLAINED = 5
_ENDS = {"": "value", "_low": "low", "_high": "high"}


def as_json(summary: Summary) -> str:
    explained = len(summary.blocks) <= _MOST_RUNS_EXPLAINED
    runs = [
        _run_record(block.run)
        | {
            "group": block.group,
            "provenance": provenance([block.run]),
            "benchmarks": {
                line.benchmark.name: _line_record(
                    line, block.causes[line.benchmark.name] if explained else None
                )
                for line in block.lines
            },
            "notes": block.notes,
        }
        for block in summary.blocks
    ]
    places = {block.run: place for place, block in enumerate(summary.blocks)}
    sweeps, blind = (
        map(_sweep_record, summary.sweeps),
        (_blind_record(it, places) for it in summary.blindness),
    )
    return _dump({"reader": summary.reader, "runs": runs, "sweeps": list(sweeps), "blindness": list(blind)})


def _line_record(line: Line, causes: Mapping[str, Sequence[Cause]] | None) -> dict[str, Any]:
    return {
        "metric": line.metric,
        "mean_of": line.mean_of,
        "scores": {
            code: _figure_record(it) | _shares_record(it.shares) | _standing(line, code, "standing")
            for code, it in line.scores.items()
        },
        "gaps": {code: _figure_record(figure) for code, figure in line.gaps.items()},
        "causes": causes and {code: list(map(_cause_record, some)) for code, some in causes.items()},
    }


def _standing(line: Line, code: str, key: str) -> dict[str, str | None]:
    return {key: line.standings[code].value if code in line.standings else None}


def _cause_record(cause: Cause) -> dict[str, Any]:
    return {
        "kind": cause.kind,
        "size": _number(cause.size),
        "figures": cause.figures,
        "sentence": cause.sentence,
    }


def _sweep_record(sweep: Sweep) -> dict[str, Any]:
    choices = {
        choice.language: {
            "benchmarks": [benchmark.name for benchmark in choice.benchmarks],
            "points": list(choice.points.values()),
            **{standing.value: choice.steps(standing) for standing in Standing},
            "sentence": sentence,
        }
        for choice, sentence in zip(sweep.choices, sweep_sentences(sweep), strict=True)
    }
    return {
        "name": sweep.name,
        "steps": list(sweep.places),
        "runs": list(sweep.places.values()),
        "choices": choices,
    }


def _blind_record(found: Blindness, places: Mapping[Run, int]) -> dict[str, Any]:
    tasks = {
        sight.benchmark.task(sight.language): {
            "metric": sight.metric,
            "sighted": _number(sight.sighted),
            "blind": _number(sight.blind),
            "gain": _figure_record(sight.gain),
            "against_english": sight.against_english and _figure_record(sight.against_english),
            "uses_picture_less": bool(sight.uses_picture_less),
        }
        for sight in found.sights
    }
    runs = {"blind_run": places[found.blind], "sighted_run": found.sighted and places[found.sighted]}
    return runs | {"tasks": tasks, "sentences": found.sentences}


def as_csv(summary: Summary) -> str:
    rows = []
    for block in summary.blocks:
        for line in block.lines:
            row = {"model": _inert(block.run.label), "benchmark": line.benchmark.name, "metric": line.metric}
            figures = {code: line.scores.get(code) for code in (*summary.languages, MULTILINGUAL)}
            gap = line.gaps.get(MULTILINGUAL, Figure(math.nan))
            rows.append(
                row
                | {
                    name + suffix: figure and _number(getattr(figure, end))
                    for name, figure in (figures | {"gap": gap}).items()
                    for suffix, end in _ENDS.items()
                }
                | {"gap_items": gap.items, "gap_paired_by": gap.paired_by}
                | _marks(block.run)
                | {"notes": _inert(" ".join(block.notes))}
                | {
                    f"{code}_{key}": share
                    for code, figure in figures.items()
                    for key, share in _shares_record(figure.shares if figure else {}).items()
                }
                | _settings(block.run)
                | {"reader": summary.reader, "mean_of": _inert(" ".join(line.mean_of)), "group": block.group}
                | {
                    key: it
                    for code in figures
                    for key, it in _standing(line, code, f"{code}_standing").items()
                }
            )
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def comparison_json(comparison: Comparison) -> str:
    tasks = {
        change.task: {
            "metric": change.metric,
            "base": _number(change.base),
            "new": _number(change.new),
            "change": _figure_record(change.figure),
            **dict(zip(("base_shares", "new_shares"), map(_shares_record, change.shares), strict=False)),
        }
        for change in comparison.changes
    }
    guarded: dict[str, dict[str, Any]] = {}
    for verdict in comparison.verdicts:
        own = [it for it in comparison.verdicts if it.task == verdict.task]
        guarded[verdict.task] = {
            "worse": any(it in comparison.worse for it in own),
            "undecided": any(it in comparison.undecided for it in own),
            "largest_loss_not_ruled_out": _number(max(it.largest_loss * it.marks / 100 for it in own)),
        }
    english = {it.task: guarded[it.task] for it in comparison.verdicts if it.language == ENGLISH}
    return _dump(
        {
            "worse": bool(comparison.worse),
            "english_worse": any(it["worse"] for it in english.values()) if english else None,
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
    return (
        {
            "label": run.label,
            "model": run.model,
            "files": list(map(str, run.files)),
            "greedy": run.greedy,
            "same_model": run.same_model,
        }
        | _marks(run)
        | _settings(run)
    )


def _figure_record(figure: Figure) -> dict[str, Any]:
    record: dict[str, Any] = {end: _number(getattr(figure, end)) for end in _ENDS.values()}
    record |= {} if figure.left_out is None else {"left_out": figure.left_out}
    return record | {"items": figure.items} | ({"paired_by": figure.paired_by} if figure.paired_by else {})


def _shares_record(shares: Mapping[str, float]) -> dict[str, float | None]:
    return {key: _number(shares.get(key, math.nan)) for key in (UNREAD, CUT_OFF, REFUSED)}


def _marks(run: Run) -> dict[str, bool]:
    return {mark: mark in run_marks(run) for mark in (SAMPLE_MARK, PARTIAL_MARK)}


def _settings(run: Run) -> dict[str, Any]:
    tasks = run.tasks.values()
    subset = min((task.subset for task in tasks if task.subset), default=None)
    return {"subset": subset, "blind": run.blind, "step": run.step}


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _inert(text: str) -> str:
    return inert_in_csv(one_line(text))

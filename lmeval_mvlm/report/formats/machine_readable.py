"""The table as JSON and CSV, on lm-eval's own scale and unrounded."""

import csv
import io
import json
import math
from collections.abc import Mapping
from typing import Any

from ...data.declared import MULTILINGUAL
from ...pack.items import CUT_OFF, REFUSED, UNREAD
from ...runs.records import Run
from ...stats.figures import Figure
from ...stats.notes import PARTIAL_MARK, SAMPLE_MARK, run_marks
from ...stats.summary import Summary
from .wording import one_line

FORMAT_VERSION = 1

_ENDS = {"": "value", "_low": "low", "_high": "high"}


def as_json(summary: Summary) -> str:
    runs = [
        run_record(block.run)
        | {
            "benchmarks": {
                line.benchmark.name: {
                    "metric": line.metric,
                    "scores": {
                        code: figure_record(it) | shares_record(it.shares) for code, it in line.scores.items()
                    },
                    "gaps": {code: figure_record(figure) for code, figure in line.gaps.items()},
                }
                for line in block.lines
            },
            "notes": block.notes,
        }
        for block in summary.blocks
    ]
    return dump({"runs": runs})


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
                    name + suffix: figure and number(getattr(figure, end))
                    for name, figure in (figures | {"gap": gap}).items()
                    for suffix, end in _ENDS.items()
                }
                | {"gap_items": gap.items, "gap_paired_by": gap.paired_by}
                | _marks(block.run)
                | {"notes": _inert(" ".join(block.notes))}
                | {
                    f"{code}_{key}": share
                    for code, figure in figures.items()
                    for key, share in shares_record(figure.shares if figure else {}).items()
                }
            )
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def dump(content: dict[str, Any]) -> str:
    return json.dumps({"format_version": FORMAT_VERSION} | content, indent=2, allow_nan=False) + "\n"


def run_record(run: Run) -> dict[str, Any]:
    return {
        "label": run.label,
        "model": run.model,
        "files": list(map(str, run.files)),
        "greedy": run.greedy,
        "same_model": run.same_model,
    } | _marks(run)


def figure_record(figure: Figure) -> dict[str, Any]:
    record: dict[str, Any] = {end: number(getattr(figure, end)) for end in _ENDS.values()}
    record |= {} if figure.left_out is None else {"left_out": figure.left_out}
    return record | {"items": figure.items} | ({"paired_by": figure.paired_by} if figure.paired_by else {})


def shares_record(shares: Mapping[str, float]) -> dict[str, float | None]:
    return {key: number(shares.get(key, math.nan)) for key in (UNREAD, CUT_OFF, REFUSED)}


def _marks(run: Run) -> dict[str, bool]:
    return {mark: mark in run_marks(run) for mark in (SAMPLE_MARK, PARTIAL_MARK)}


def number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

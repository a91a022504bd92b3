"""The table as JSON and CSV, on lm-eval's own scale and unrounded."""

import csv
import io
import json
import math
from typing import Any

from ...data.declared import MULTILINGUAL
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
                    "scores": {code: figure_record(figure) for code, figure in line.scores.items()},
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
            )
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def dump(content: dict[str, Any]) -> str:
    return json.dumps({"format_version": FORMAT_VERSION} | content, indent=2, allow_nan=False) + "\n"


def run_record(run: Run) -> dict[str, Any]:
    return {"label": run.label, "model": run.model, "files": list(map(str, run.files))} | _marks(run)


def figure_record(figure: Figure) -> dict[str, Any]:
    record: dict[str, Any] = {end: number(getattr(figure, end)) for end in _ENDS.values()}
    return record | {"items": figure.items} | ({"paired_by": figure.paired_by} if figure.paired_by else {})


def _marks(run: Run) -> dict[str, bool]:
    return {mark: mark in run_marks(run.tasks.values()) for mark in (SAMPLE_MARK, PARTIAL_MARK)}


def number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

"""Runs as DataFrames, and as a table in a notebook."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from ..pack.items import CUT_OFF, UNREAD
from ..report.formats.documents import markdown
from ..report.item_rows import COLUMNS, item_rows
from ..runs.opening.finding import load_runs
from ..runs.records import Run
from ..stats.figures import Figure
from ..stats.summary import Block, Summary, summarise

_SHOWN = ["benchmark", "language", "metric", "value", "low", "high", UNREAD, "gap"]


class Results:
    """One run, or those of a folder, such as a training's. All is worked out when it is first read."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs

    @cached_property
    def summary(self) -> Summary:
        return summarise(self._runs)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each benchmark and language, the mean among them as `multilingual`."""
        return pd.DataFrame([row for block in self.summary.blocks for row in _score_rows(block)])

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each question and language."""
        frames = [
            pd.DataFrame(item_rows(block.run), columns=list(COLUMNS)).assign(**_whose(block.run))
            for block in self.summary.blocks
        ]
        return pd.concat(frames, ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores must know."""
        return list(dict.fromkeys(note for block in self.summary.blocks for note in block.notes))

    def __repr__(self) -> str:
        tables = (
            (
                block.title,
                pd.DataFrame(_score_rows(block))[_SHOWN].round(3).to_string(index=False),
                *block.notes,
            )
            for block in self.summary.blocks
        )
        return "\n\n".join(map("\n".join, tables))

    def _repr_html_(self) -> str:
        return str(MarkdownIt("js-default").render(markdown(self.summary)))  # a preset that escapes HTML


def load_run(*places: str | Path) -> Results:
    """Open what `mvlm report` opens: output folders, models' folders or results files."""
    if not places:
        raise TypeError("load_run() needs a run's folder or results file.")
    return Results(load_runs(Path(place).expanduser() for place in places))


def _score_rows(block: Block) -> Iterator[dict[str, Any]]:
    for line in block.lines:
        for language, score in line.scores.items():
            gap = line.gaps.get(language, Figure(math.nan))
            yield {
                "benchmark": line.benchmark.name,
                "language": language,
                "metric": line.metric,
                "value": score.value,
                "low": score.low,
                "high": score.high,
                **{key: score.shares.get(key, math.nan) for key in (UNREAD, CUT_OFF)},
                "gap": gap.value,
                "gap_low": gap.low,
                "gap_high": gap.high,
                "rows": score.items,
                **_whose(block.run),
            }


def _whose(run: Run) -> dict[str, Any]:
    task = next(iter(run.tasks.values()))  # a run's tasks have the same settings
    return {"model": run.label, "step": run.step, "subset": float(task.subset or 1), "blind": task.blind}

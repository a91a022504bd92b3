"""Tables whose last column draws each difference as a dot on its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from ...data.declared import MULTILINGUAL
from ...pack.benchmarks import Benchmark
from ...pack.languages import ENGLISH
from ...stats.comparison import Comparison
from ...stats.figures import Figure
from ...stats.notes import language_name
from ...stats.summary import Block, Line
from ..formats.verdicts import change_cells
from ..formats.wording import Cell, difference_cell, language_title, metric_title, scale, score_cell

_MARGIN = 0.06  # of the axis, on each side


@dataclass(frozen=True)
class Tree:
    label: str
    cells: Sequence[Cell]
    difference: Figure | None
    model: int | None = None  # its colour, where a language has a row for each
    is_mean: bool = False


@dataclass(frozen=True)
class Forest:
    benchmark: Benchmark
    metric: str
    columns: Sequence[str]
    trees: Sequence[Tree]

    @property
    def detail(self) -> str:
        return metric_title(self.benchmark, self.metric)

    @property
    def ticks(self) -> dict[str, float]:
        low, high = self._span
        factor = scale(self.benchmark)
        values = MaxNLocator(4, steps=(1, 2, 5, 10)).tick_values(low * factor, high * factor)
        return {f"{it + 0.0:g}": self.place(it / factor) for it in values if low <= it / factor <= high}

    def place(self, value: float) -> float:
        """In percent of the axis."""
        low, high = self._span
        return round(100 * (value - low) / (high - low), 1)

    @property
    def _span(self) -> tuple[float, float]:
        figures = (tree.difference for tree in self.trees if tree.difference)
        ends = [0, *(end for it in figures for end in (it.value, it.low, it.high) if not math.isnan(end))]
        margin = _MARGIN * (max(ends) - min(ends)) or 1 / scale(self.benchmark)
        return min(ends) - margin, max(ends) + margin


def by_language(
    blocks: Sequence[Block], benchmarks: Sequence[Benchmark], codes: Sequence[str]
) -> list[Forest]:
    """Each language's score and gap, for one model or two."""
    forests = []
    for benchmark in benchmarks:
        lines = _lines(blocks, benchmark)
        trees = [
            Tree(
                _name(code),
                _cells(line, code),
                line.gaps.get(code),
                place if blocks[1:] else None,
                code == MULTILINGUAL,
            )
            for code in (ENGLISH, MULTILINGUAL, *codes[1:])
            for place, line in lines.items()
            if code in line.scores
        ]
        if trees:
            forests.append(Forest(benchmark, next(iter(lines.values())).metric, ("Score", "Gap"), trees))
    return forests


def by_model(blocks: Sequence[Block], benchmarks: Sequence[Benchmark], names: Sequence[str]) -> list[Forest]:
    """The gap of each model's mean."""
    forests = []
    for benchmark in benchmarks:
        lines = {place: it for place, it in _lines(blocks, benchmark).items() if MULTILINGUAL in it.gaps}
        trees = [
            Tree(names[place], _cells(line, MULTILINGUAL)[1:], line.gaps[MULTILINGUAL])
            for place, line in lines.items()
        ]
        if trees:
            forests.append(Forest(benchmark, next(iter(lines.values())).metric, ("Gap",), trees))
    return forests


def changes(comparison: Comparison) -> list[Forest]:
    # A translation without rotations gives a benchmark two metrics, and so two tables.
    trees: dict[tuple[Benchmark, str], list[Tree]] = {}
    for it in sorted(
        comparison.changes, key=lambda it: (it.language != ENGLISH, it.language != MULTILINGUAL)
    ):
        tree = Tree(_name(it.language), change_cells(it)[2:], it.figure, None, it.language == MULTILINGUAL)
        trees.setdefault((it.benchmark, it.metric), []).append(tree)
    return [Forest(benchmark, metric, ("Change",), some) for (benchmark, metric), some in trees.items()]


def _name(code: str) -> str:
    return language_title(code) if code == MULTILINGUAL else language_name(code)


def _lines(blocks: Sequence[Block], benchmark: Benchmark) -> dict[int, Line]:
    every = ((place, line) for place, block in enumerate(blocks) for line in block.lines)
    return {place: line for place, line in every if line.benchmark.name == benchmark.name}


def _cells(line: Line, code: str) -> tuple[Cell, Cell]:
    factor = scale(line.benchmark)
    gap = difference_cell(line.gaps[code], factor) if code in line.gaps else Cell("")
    return score_cell(line.scores[code], factor), gap

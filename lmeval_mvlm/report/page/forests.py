"""Tables whose last column draws each difference as a dot on its interval."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from ...pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ...pack.languages import ENGLISH
from ...stats.blindness import Blindness
from ...stats.compare import Comparison
from ...stats.estimates import Figure, scale
from ...stats.notes import language_name
from ...stats.summary import Block, Summary
from ..formats.grids import GAP, SCORE, SIGHT_TITLES, ModelGrid, language_cells, line_title, sight_cells
from ..formats.verdicts import change_cells
from ..formats.wording import Cell, language_title, metric_title

_MARGIN = 0.06  # of the axis, on each side


@dataclass(frozen=True)
class Tree:
    language: str
    label: str
    cells: Sequence[Cell]
    difference: Figure | None
    model: int | None = None  # its colour, where a language has a row for each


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
        places = {f"{it + 0.0:g}": self.place(it / factor) for it in values}
        return {label: place for label, place in places.items() if label == "0" or 7 < place < 93}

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


def by_language(blocks: Sequence[Block], summary: Summary) -> list[Forest]:
    """Each language's score and gap, for one model or two."""
    forests = []
    for benchmark in summary.benchmarks:
        lines = {place: line for place, block in enumerate(blocks) if (line := block.line(benchmark))}
        cells = {place: language_cells(line) for place, line in lines.items()}
        trees = [
            Tree(code, _name(code), cells[place][code], line.gaps.get(code), place if blocks[1:] else None)
            for code in _in_order(summary.languages, [it for line in lines.values() for it in line.mean_of])
            for place, line in lines.items()
            if code in line.scores
        ]
        if trees:
            columns = (SCORE, GAP) if any(line.gaps for line in lines.values()) else (SCORE,)
            forests.append(Forest(benchmark, next(iter(lines.values())).metric, columns, trees))
    return forests


def by_model(grid: ModelGrid, summary: Summary) -> list[Forest]:
    """The gap of each model's mean."""
    forests = []
    for benchmark in summary.benchmarks:
        rows = [(row, row.block.line(benchmark)) for section in grid.sections for row in section.rows]
        lines = [(row, line) for row, line in rows if line and MULTILINGUAL in line.gaps]
        trees = [
            Tree(
                "",
                row.block.title if grid.sections[1:] else row.name,
                language_cells(line)[MULTILINGUAL][1:],
                line.gaps[MULTILINGUAL],
            )
            for row, line in lines
        ]
        if trees:
            forests.append(Forest(benchmark, lines[0][1].metric, (GAP,), trees))
    return forests


def sights(found: Blindness) -> list[Forest]:
    cells, trees = sight_cells(found), defaultdict(list)
    for it in found.sights:
        own = cells[line_title(it.benchmark, it.metric)][it.language]
        trees[it.benchmark, it.metric].append(Tree(it.language, _name(it.language), own, it.gain))
    return [Forest(*key, SIGHT_TITLES, some) for key, some in trees.items()]


def changes(comparison: Comparison, summary: Summary) -> list[Forest]:
    # A translation without rotations gives a benchmark two metrics, and so two tables.
    trees = defaultdict(list)
    for benchmark in summary.benchmarks:
        own = {it.language: it for it in comparison.changes if it.benchmark.name == benchmark.name}
        covered = summary.mean or translations(benchmark)
        for code in filter(own.__contains__, _in_order(summary.languages, covered)):
            tree = Tree(code, _name(code), change_cells(own[code])[2:], own[code].figure)
            trees[benchmark, own[code].metric].append(tree)
    return [Forest(*key, ("Change",), some) for key, some in trees.items()]


def _in_order(codes: Sequence[str], covered: Sequence[str]) -> list[str]:
    """The mean stands under the languages that it covers."""
    return list(dict.fromkeys([ENGLISH, *covered, *[MULTILINGUAL] * bool(covered), *codes]))


def _name(code: str) -> str:
    return language_title(code) if code == MULTILINGUAL else language_name(code)

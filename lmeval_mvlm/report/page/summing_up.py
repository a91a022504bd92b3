"""The page's first words: what its figures come to."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...pack.benchmarks import MULTILINGUAL
from ...pack.languages import ENGLISH
from ...pack.text import joined, listed
from ...stats.causes import Cause
from ...stats.compare import Comparison
from ...stats.estimates import Figure, among, full_marks, scale
from ...stats.notes import language_name
from ...stats.ranking import Standing
from ...stats.summary import Block, Line, Summary
from ..formats.captions import sweep_sentences
from ..formats.grids import ModelGrid, ModelRow
from ..formats.verdicts import change_lines, verdict_lines

_NAMED_AT_MOST = 4


class Headline(NamedTuple):
    words: str
    lines: Sequence[str] = ()
    tone: str = ""  # a class of page.css


class Gap(NamedTuple):
    line: Line
    code: str

    @property
    def figure(self) -> Figure:
        return self.line.gaps[self.code]

    @property
    def place(self) -> str:
        return f"{language_name(self.code)} on {self.line.benchmark.title}"

    def share(self, value: float) -> float:
        return value / full_marks(self.line.benchmark, self.line.metric)

    def points(self, value: float) -> str:
        benchmark = self.line.benchmark
        of = f" of {full_marks(benchmark, self.line.metric)}" if benchmark.subtasks else ""
        return f"{abs(value) * scale(benchmark):.1f}{of} points"


def gaps_of(block: Block) -> list[Gap]:
    """Those that have an interval, the largest loss first."""
    tested = (it for it in _every_gap(block) if it.figure.has_interval)
    return sorted(tested, key=lambda it: it.share(it.figure.value))


def _every_gap(block: Block) -> list[Gap]:
    return [Gap(line, code) for line in block.lines for code in line.gaps if code != MULTILINGUAL]


def causes_of(block: Block, gap: Gap) -> list[Cause]:
    return block.causes[gap.line.benchmark.name].get(gap.code, [])


def of_one_model(block: Block) -> Headline:
    if not any(line.gaps for line in block.lines):
        return Headline("No gap to show.", ["A gap needs one benchmark in English and in another language."])
    if not (gaps := gaps_of(block)):
        return Headline("The gaps have no intervals, so any of them could be chance.", tone="undecided")
    clear = [it for it in gaps if among(len(gaps), it.figure).excludes_zero]
    below, above = ([it for it in clear if it.figure.value * sign > 0] for sign in (-1, 1))
    lines = []
    if below:
        largest = below[0]
        causes = [it.sentence for it in causes_of(block, largest)[:1]]
        lines.append(
            " ".join(
                [f"The largest loss is in {largest.place}: {largest.points(largest.figure.value)}.", *causes]
            )
        )
    elif (widest := min(gaps, key=lambda it: it.share(it.figure.low))).figure.low < 0:
        lines.append(f"A loss of {widest.points(widest.figure.low)} is not ruled out for {widest.place}.")
    means = [Gap(line, MULTILINGUAL) for line in block.lines if MULTILINGUAL in line.gaps]
    if lower := [it for it in means if below and it.figure.high < 0]:
        each = [f"{it.points(it.figure.value)} on {it.line.benchmark.title}" for it in lower]
        lines.append(f"The multilingual mean loses {joined(each)}.")
    if above:
        lines.append(f"Above English: {listed(it.place for it in reversed(above))}.")
    if unsure := [it.place for it in gaps if it.figure.excludes_zero and it not in clear]:
        lines.append(f"Starred, but perhaps luck among {len(gaps)} gaps: {listed(unsure)}.")
    if untested := [it for it in _every_gap(block) if not it.figure.has_interval]:
        lines.append(f"Not tested, for lack of an interval: {listed(it.place for it in untested)}.")
    losing, unknown, every = (
        list(dict.fromkeys(language_name(it.code) for it in some))
        for some in (below, untested, [*gaps, *untested])
    )
    if not losing:
        where = " where it could be tested" * bool(untested)
        return Headline(f"No language is clearly below English{where}.", lines, "undecided" * bool(untested))
    if spared := [name for name in every if name not in (*losing, *unknown)]:
        lines.append(f"No clear loss in {joined(sorted(spared), 'or')}.")
    who = joined(losing) if len(losing) <= _NAMED_AT_MOST else f"{len(losing)} of {len(every)} languages"
    where = " on at least one benchmark" if block.lines[1:] else ""
    return Headline(f"{who} {'score' if losing[1:] else 'scores'} below English{where}.", lines, "bad")


def of_a_change(comparison: Comparison) -> Headline:
    words, *behind = verdict_lines(comparison)
    lines = [*change_lines(comparison), f"The gate is on English. {' '.join(behind)}"]
    losses = [it for it in comparison.changes if it.figure.high < 0]
    failed = {it.task for it in comparison.worse}
    if starred := [it.benchmark.title for it in losses if it.language == ENGLISH and it.task not in failed]:
        lines.append(
            f"The English loss on {joined(starred)} has a star, but does not fail the gate, which tests "
            f"{len(comparison.verdicts)} figures at once and so asks more of each than a 95% interval does."
        )
    tone = "bad" if comparison.worse else "undecided" if comparison.undecided else "" if losses else "good"
    return Headline(words, lines, tone)


def of_many(summary: Summary, grid: ModelGrid) -> tuple[Headline, Block]:
    """With the run that leads."""
    for sweep in summary.tabled_sweeps:
        if sweep.choices and len(sweep.places) == len(summary.tabled):
            best = sweep.choices[0].steps(Standing.BEST)[0]
            words = f"Step {best} scores highest of {len(sweep.places)} checkpoints."
            return Headline(words, sweep_sentences(sweep)), summary.blocks[sweep.places[best]]
    rows = max((section.rows for section in grid.sections), key=len)
    wins, lines = Counter[int](), []
    # A benchmark is judged by its mean, or else by its first language.
    judged = {it.benchmark.name: place for place, it in reversed(list(enumerate(grid.columns)))}
    judged |= {it.benchmark.name: place for place, it in enumerate(grid.columns) if it.key == MULTILINGUAL}
    for column in sorted(judged.values()):
        if best_rows := [
            place for place, it in enumerate(rows) if it.cells[column].standing is Standing.BEST
        ]:
            wins.update(best_rows)
            lines.append(_contest(grid, rows, column))
    if not wins:
        return Headline("No two of these runs were asked alike, so none is ranked."), rows[0].block
    [(leader, count)] = wins.most_common(1)
    leaders = [rows[place].name for place in wins if wins[place] == count]
    where = f" on {count} of {len(lines)} benchmarks{' each' * (len(leaders) > 1)}" * (len(lines) > 1)
    rivals = (row.cells[column].standing for row in rows for column in judged.values())
    words = f"{listed(leaders)} {'score' if leaders[1:] else 'scores'} highest{where}"
    words += ", with ties." if Standing.TIED in rivals else "."
    if grid.sections[1:]:
        lines.append(f"That is among the {len(rows)} of {len(summary.tabled)} runs that were asked alike.")
    return Headline(words, lines), rows[leader].block


def _contest(grid: ModelGrid, rows: Sequence[ModelRow], place: int) -> str:
    column = grid.columns[place]
    best, tied, untested = (
        [row for row in rows if row.cells[place].standing is it]
        for it in (Standing.BEST, Standing.TIED, Standing.UNTESTED)
    )
    where = "multilingual mean" if column.key == MULTILINGUAL else language_name(column.key)
    rest = "with no interval to test it" if untested else "clear of the rest"
    if tied:
        rest = f"tied with {tied[0].name if len(tied) == 1 else f'{len(tied)} others'}"
    names = listed(row.name for row in best)
    return f"{column.benchmark.title}, {where}: {names} with {best[0].cells[place].value}, {rest}."

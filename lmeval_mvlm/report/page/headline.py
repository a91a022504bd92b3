"""The page's first words: what its figures come to."""

from collections.abc import Sequence
from typing import NamedTuple

from ...data.declared import MULTILINGUAL
from ...pack.languages import ENGLISH
from ...stats.comparison import Comparison
from ...stats.figures import Figure
from ...stats.headlines import full_marks
from ...stats.multiplicity import among
from ...stats.notes import joined, language_name, listed
from ...stats.summary import Block, Line
from ..formats.verdicts import change_lines, verdict_lines
from ..formats.wording import scale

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
    """Each language's gap on each benchmark, the largest loss first."""
    gaps = (Gap(line, code) for line in block.lines for code in line.gaps if code != MULTILINGUAL)
    return sorted((it for it in gaps if it.figure.has_interval), key=lambda it: it.share(it.figure.value))


def of_one_model(block: Block) -> Headline:
    if not any(line.gaps for line in block.lines):
        return Headline("No gap to show.", ["A gap needs one benchmark in English and in another language."])
    if not (gaps := gaps_of(block)):
        return Headline("The gaps have no intervals, so any of them could be chance.", tone="undecided")
    clear = [it for it in gaps if among(len(gaps), it.figure).excludes_zero]
    below, above = ([it for it in clear if it.figure.value * sign > 0] for sign in (-1, 1))
    lines = []
    if below:
        lines.append(f"The largest loss is in {below[0].place}: {below[0].points(below[0].figure.value)}.")
    elif (widest := min(gaps, key=lambda it: it.share(it.figure.low))).figure.low < 0:
        lines.append(f"A loss of {widest.points(widest.figure.low)} is not ruled out for {widest.place}.")
    means = [Gap(line, MULTILINGUAL) for line in block.lines if MULTILINGUAL in line.gaps]
    if lower := [it for it in means if below and it.figure.high < 0]:
        each = [f"{it.points(it.figure.value)} on {it.line.benchmark.title}" for it in lower]
        lines.append(f"The multilingual mean loses {joined(each)}.")
    if above:
        lines.append(f"Above English: {listed(it.place for it in reversed(above))}.")
    if unsure := [it.place for it in gaps if it.figure.excludes_zero and it not in clear]:
        lines.append(f"Starred, but among {len(gaps)} gaps that may be luck: {listed(unsure)}.")
    losing, every = (list(dict.fromkeys(language_name(it.code) for it in some)) for some in (below, gaps))
    if not losing:
        return Headline("No language is clearly below English.", lines)
    if spared := [name for name in every if name not in losing]:
        lines.append(f"No clear loss in {joined(sorted(spared), 'or')}.")
    who = joined(losing) if len(losing) <= _NAMED_AT_MOST else f"{len(losing)} of {len(every)} languages"
    where = " on at least one benchmark" if block.lines[1:] else ""
    return Headline(f"{who} {'score' if losing[1:] else 'scores'} below English{where}.", lines, "bad")


def of_a_change(comparison: Comparison) -> Headline:
    words, *lines = verdict_lines(comparison)
    losses = [it for it in comparison.changes if it.figure.high < 0]
    failed = {it.task for it in comparison.worse}
    if starred := [it.benchmark.title for it in losses if it.language == ENGLISH and it.task not in failed]:
        lines.append(
            f"The English loss on {joined(starred)} has a star, but does not fail the gate. The gate tests "
            f"{len(comparison.verdicts)} figures at once, so it asks more of each than a 95% interval does."
        )
    tone = "bad" if comparison.worse else "undecided" if comparison.undecided else "" if losses else "good"
    return Headline(words, [*change_lines(comparison), *lines], tone)

"""What the figures come to: the gate's verdict, and the page's first words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..pack.benchmarks import MULTILINGUAL
from ..pack.languages import ENGLISH
from ..pack.text import joined, listed
from ..runs.run import benchmarks_of, language_rank
from ..stats.causes import Cause
from ..stats.compare import Change, Comparison, Verdict
from ..stats.estimates import Figure, bonferroni, full_marks, scale
from ..stats.lines import Line
from ..stats.notes import language_name
from ..stats.ranking import Standing
from ..stats.summary import Block, Summary
from .document import Cell, Column, GateDocument, Measure, Ranking, Row, Table
from .local_paths import path_hider
from .sections import checkpoint_sentence, units

_MOST_LANGUAGES_NAMED = 4
_GATE_COLUMNS = ("Metric", "BASE", "NEW", "Change", "95% interval", "Items")
_GATE_LEGEND = (
    "Changes are paired on the items that both runs have, resampling images. *: the interval excludes zero."
)


def gate_document(comparison: Comparison, hide_paths: bool = False) -> GateDocument:
    hide = path_hider([comparison.base, comparison.new]) if hide_paths else str
    rows = []
    for change in comparison.changes:
        base_shares, new_shares = change.shares or ({}, {})
        base = Cell(Figure(change.base, shares=base_shares), scale(change.benchmark))
        new = Cell(Figure(change.new, shares=new_shares), scale(change.benchmark))
        metric = Measure(change.benchmark, change.metric).short_metric_title
        rows.append(Row(change.task, [base, new, change_cell(change)], metric))
    return GateDocument(
        outcome="Failed" if comparison.worse else "Undecided" if comparison.undecided else "Passed",
        verdict=verdict_lines(comparison),
        changes=change_lines(comparison),
        base=hide(comparison.base.title),
        new=hide(comparison.new.title),
        table=Table("Task", _GATE_COLUMNS, rows),
        legend=f"{units(benchmarks_of([comparison.base]))} {_GATE_LEGEND}",
        notes=[hide(note) for note in comparison.notes],
    )


def change_cell(change: Change) -> Cell:
    return Cell(change.figure, scale(change.benchmark), is_difference=True)


def verdict_lines(comparison: Comparison) -> list[str]:
    """The gate's verdict, and the figures behind it."""
    allowed = f" beyond the tolerance of {comparison.tolerance:g} points" if comparison.tolerance else ""
    if comparison.worse:
        losses = [f"{_guarded(comparison, worse)} {worse.smallest_loss:.2f}" for worse in comparison.worse]
        return [
            f"{_languages(comparison.worse, 'and')} got worse{allowed}.",
            f"The loss, in points of 100, is at least: {', '.join(losses)}.",
        ]
    shown = comparison.verdicts
    if len(comparison.languages) > 1:
        # Each language's largest, or twenty languages would give a hundred figures.
        rising = sorted(shown, key=lambda verdict: math.inf if verdict.fault else verdict.largest_loss)
        largest = {verdict.language: verdict for verdict in rising}
        shown = [verdict for verdict in shown if verdict is largest[verdict.language]]
    losses = []
    for verdict in shown:
        loss = "unknown" if verdict.fault else f"{verdict.largest_loss:.2f}"
        losses.append(f"{_guarded(comparison, verdict)} {loss}")
    words = f"No significant loss in {_languages(comparison.verdicts, 'or')}{allowed}."
    if comparison.undecided:
        words = (
            f"Too little data to say: a loss of {comparison.max_loss:g} points in "
            f"{_languages(comparison.undecided, 'or')} is not ruled out."
        )
    return [words, f"The largest loss that the data cannot rule out, in points of 100: {', '.join(losses)}."]


def _languages(verdicts: Sequence[Verdict], joint: str) -> str:
    codes = sorted({verdict.language for verdict in verdicts}, key=language_rank)
    return joined([language_name(code) for code in codes], joint)


def _guarded(comparison: Comparison, verdict: Verdict) -> str:
    name = verdict.benchmark.title
    if verdict.metric == "acc" and verdict.benchmark.metrics[0] == "f1":
        name += " accuracy"
    return f"{verdict.language.upper()} {name}" if len(comparison.languages) > 1 else name


def change_lines(comparison: Comparison) -> list[str]:
    """What lost and what gained, in every language, guarded or not."""
    changes = [change for change in comparison.changes if change.language != MULTILINGUAL]
    tested = {change.task: change for change in changes if change.figure.has_interval}
    starred = [change for change in tested.values() if change.figure.excludes_zero]
    failed = {verdict.task for verdict in comparison.worse}
    lost, gained, unsure = [], [], []
    for change in starred:
        clear = bonferroni(len(tested), change.figure).excludes_zero
        if change.figure.value < 0 and (clear or change.task in failed):
            lost.append(change)
        elif clear:
            gained.append(change)
        else:
            unsure.append(change)
    kinds = {"Lost": lost, "Gained": gained, f"Perhaps only chance, among {len(tested)} tasks": unsure}
    lines = [f"{kind}: {_by_language(kinds[kind])}." for kind in kinds if kinds[kind]]
    shared = [name for name in comparison.base.tasks if name in comparison.new.tasks]
    if untested := [name for name in shared if name not in tested]:
        lines.append(f"Not tested, for lack of an interval: {listed(untested)}.")
    if rest := len(tested) - len(starred):
        tasks = "the other task" if rest == 1 else f"the other {rest} tasks"
        lines.append(f"No clear change in {tasks if lines else 'any task'}.")
    return lines


def _by_language(changes: Sequence[Change]) -> str:
    amounts: dict[str, list[str]] = {}
    for change in sorted(changes, key=lambda change: language_rank(change.language)):
        amounts.setdefault(change.language, []).append(
            f"{change.benchmark.title} ({change_cell(change).number})"
        )
    return "; ".join(f"{language_name(code)} on {joined(amounts[code])}" for code in amounts)


class Headline(NamedTuple):
    words: str
    lines: Sequence[str] = ()
    tone: str = ""  # good, bad or undecided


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
        out_of = f" of {full_marks(benchmark, self.line.metric)}" if scale(benchmark) == 1 else ""
        return f"{abs(value) * scale(benchmark):.1f}{out_of} points"

    def causes(self, block: Block) -> list[Cause]:
        return block.causes[self.line.benchmark.name].get(self.code, [])


def tested_gaps(block: Block) -> list[Gap]:
    """Those that have an interval, the largest loss first."""
    tested = (gap for gap in _gaps(block) if gap.figure.has_interval)
    return sorted(tested, key=lambda gap: gap.share(gap.figure.value))


def _gaps(block: Block) -> list[Gap]:
    return [Gap(line, code) for line in block.lines for code in line.gaps if code != MULTILINGUAL]


def run_headline(block: Block) -> Headline:
    if not any(line.gaps for line in block.lines):
        return Headline("No gap to show.", ["A gap needs one benchmark in English and in another language."])
    if not (gaps := tested_gaps(block)):
        return Headline("The gaps have no intervals, so any of them could be chance.", tone="undecided")
    clear = [gap for gap in gaps if bonferroni(len(gaps), gap.figure).excludes_zero]
    below = [gap for gap in clear if gap.figure.value < 0]
    lines = _loss_lines(block, below[0]) if below else _possible_loss_lines(gaps)
    if above := [gap.place for gap in reversed(clear) if gap.figure.value > 0]:
        lines.append(f"Above English: {listed(above)}.")
    if unsure := [gap.place for gap in gaps if gap.figure.excludes_zero and gap not in clear]:
        lines.append(f"Starred, but perhaps luck among {len(gaps)} gaps: {listed(unsure)}.")
    if untested := [gap for gap in _gaps(block) if not gap.figure.has_interval]:
        lines.append(f"Not tested, for lack of an interval: {listed(gap.place for gap in untested)}.")
    if untested and not below:
        return Headline("No language is clearly below English where it could be tested.", lines, "undecided")
    if not below:
        return Headline("No language is clearly below English.", lines)
    losing, every = _language_names(below), _language_names(_gaps(block))
    if spared := set(every) - {*losing, *_language_names(untested)}:
        lines.append(f"No clear loss in {joined(sorted(spared), 'or')}.")
    who = (
        f"{len(losing)} of {len(every)} languages" if len(losing) > _MOST_LANGUAGES_NAMED else joined(losing)
    )
    where = " on at least one benchmark" if len(block.lines) > 1 else ""
    return Headline(f"{who} {'score' if len(losing) > 1 else 'scores'} below English{where}.", lines, "bad")


def _language_names(gaps: Iterable[Gap]) -> list[str]:
    return list(dict.fromkeys(language_name(gap.code) for gap in gaps))


def _loss_lines(block: Block, largest: Gap) -> list[str]:
    lines = [f"The largest loss is in {largest.place}: {largest.points(largest.figure.value)}."]
    if causes := largest.causes(block):
        lines[0] += f" {causes[0].sentence}"
    means = [Gap(line, MULTILINGUAL) for line in block.lines if MULTILINGUAL in line.gaps]
    if lower := [gap for gap in means if gap.figure.high < 0]:
        each = [f"{gap.points(gap.figure.value)} on {gap.line.benchmark.title}" for gap in lower]
        lines.append(f"The multilingual mean loses {joined(each)}.")
    return lines


def _possible_loss_lines(gaps: Sequence[Gap]) -> list[str]:
    widest = min(gaps, key=lambda gap: gap.share(gap.figure.low))
    if widest.figure.low >= 0:
        return []
    return [f"A loss of {widest.points(widest.figure.low)} is not ruled out for {widest.place}."]


def change_headline(comparison: Comparison) -> Headline:
    words, figures = verdict_lines(comparison)
    lines = [*change_lines(comparison), f"The gate is on English. {figures}"]
    losses = [change for change in comparison.changes if change.figure.high < 0]
    failed = {verdict.task for verdict in comparison.worse}
    if starred := [
        loss.benchmark.title for loss in losses if loss.language == ENGLISH and loss.task not in failed
    ]:
        lines.append(
            f"The English loss on {joined(starred)} has a star, but does not fail the gate, which tests "
            f"{len(comparison.verdicts)} figures at once and so asks more of each than a 95% interval does."
        )
    if comparison.worse or comparison.undecided:
        return Headline(words, lines, "bad" if comparison.worse else "undecided")
    return Headline(words, lines, "" if losses else "good")


def ranking_headline(summary: Summary, ranking: Ranking) -> tuple[Headline, Block]:
    """With the run that leads."""
    for sweep in summary.tabled_sweeps:
        if sweep.rankings and len(sweep.places) == len(summary.tabled):
            best = sweep.rankings[0].steps(Standing.BEST)[0]
            words = f"Step {best} scores highest of {len(sweep.places)} checkpoints."
            lines = [checkpoint_sentence(sweep, choice) for choice in sweep.rankings]
            return Headline(words, lines), summary.blocks[sweep.places[best]]
    rows = max((group.rows for group in ranking.groups), key=len)
    wins, lines, any_tie = Counter[int](), [], False
    for place in _deciding_columns(ranking):
        standings = [row.cells[place].standing for row in rows]
        if Standing.BEST in standings:
            wins.update(index for index, standing in enumerate(standings) if standing is Standing.BEST)
            lines.append(_winner_line(ranking.columns[place], rows, place))
            any_tie |= Standing.TIED in standings
    if not wins:
        words = "No two of these runs were asked alike, so none is ranked."
        return Headline(words), summary.tabled[rows[0].run]
    most = max(wins.values())
    leaders = [rows[index] for index in wins if wins[index] == most]
    words = f"{listed(row.label for row in leaders)} {'score' if len(leaders) > 1 else 'scores'} highest"
    if len(lines) > 1:
        words += f" on {most} of {len(lines)} benchmarks{' each' if len(leaders) > 1 else ''}"
    words += ", with ties." if any_tie else "."
    if len(ranking.groups) > 1:
        lines.append(f"That is among the {len(rows)} of {len(summary.tabled)} runs that were asked alike.")
    return Headline(words, lines), summary.tabled[leaders[0].run]


def _deciding_columns(ranking: Ranking) -> Iterable[int]:
    """A benchmark is judged by its mean, or else by its first language."""
    places: dict[Measure, int] = {}
    for place, column in enumerate(ranking.columns):
        if column.measure not in places or column.language == MULTILINGUAL:
            places[column.measure] = place
    return places.values()


def _winner_line(column: Column, rows: Sequence[Row], place: int) -> str:
    best = [row for row in rows if row.cells[place].standing is Standing.BEST]
    tied = [row for row in rows if row.cells[place].standing is Standing.TIED]
    if tied:
        rest = f"tied with {tied[0].label}" if len(tied) == 1 else f"tied with {len(tied)} others"
    elif any(row.cells[place].standing is Standing.UNTESTED for row in rows):
        rest = "with no interval to test it"
    else:
        rest = "clear of the rest"
    where = "multilingual mean" if column.language == MULTILINGUAL else language_name(column.language)
    names = listed(row.label for row in best)
    return f"{column.measure.benchmark.title}, {where}: {names} with {best[0].cells[place].text}, {rest}."

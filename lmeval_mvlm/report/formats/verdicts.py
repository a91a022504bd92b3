"""A comparison of two runs as sentences and cells, for any format to print."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ...pack.benchmarks import MULTILINGUAL
from ...pack.text import joined, listed
from ...runs.run import benchmarks_of, language_rank
from ...stats.compare import Change, Comparison, Verdict
from ...stats.estimates import Figure, among, scale
from ...stats.notes import language_name
from .wording import Cell, difference_cell, score_cell, short_metric_title, units

TITLES = ("Task", "Metric", "BASE", "NEW", "Change", "95% interval", "Items")

_LOST, _GAINED, _UNSURE = "Lost", "Gained", "Perhaps only chance, among {} tasks"
_LEGEND = (
    "Changes are paired on the items that both runs have, resampling images. *: the interval excludes zero."
)


def change_cells(change: Change) -> tuple[Cell, Cell, Cell]:
    """BASE, NEW and the change."""
    factor = scale(change.benchmark)
    base, new = (score_cell(Figure(value), factor) for value in (change.base, change.new))
    return base, new, difference_cell(change.figure, factor)


def verdict_lines(comparison: Comparison) -> list[str]:
    """The gate's verdict, and the figures behind it."""
    allowed = f" beyond the tolerance of {comparison.tolerance:g} points" if comparison.tolerance else ""
    if comparison.worse:
        losses = _losses(comparison, {it: f"{it.smallest_loss:.2f}" for it in comparison.worse})
        verdict = f"{_languages(comparison.worse)} got worse{allowed}."
        return [verdict, f"The loss, in points of 100, is at least: {losses}."]
    shown = comparison.verdicts
    if len(comparison.languages) > 1:
        # Each language's largest, or twenty languages would give a hundred figures.
        ranked = sorted(shown, key=lambda it: math.inf if it.fault else it.largest_loss)
        shown = [it for it in shown if it in {it.language: it for it in ranked}.values()]
    losses = _losses(comparison, {it: "unknown" if it.fault else f"{it.largest_loss:.2f}" for it in shown})
    verdict = f"No significant loss in {_languages(comparison.verdicts, 'or')}{allowed}."
    if comparison.undecided:
        verdict = (
            f"Too little data to say: a loss of {comparison.max_loss:g} points in "
            f"{_languages(comparison.undecided, 'or')} is not ruled out."
        )
    return [verdict, f"The largest loss that the data cannot rule out, in points of 100: {losses}."]


def change_lines(comparison: Comparison) -> list[str]:
    """What lost and what gained, in every language, guarded or not."""
    changes = [it for it in comparison.changes if it.language != MULTILINGUAL and it.figure.has_interval]
    tested = {it.task for it in changes}
    untested = [name for name in comparison.base.tasks if name in comparison.new.tasks and name not in tested]
    failed = {it.task for it in comparison.worse}
    kinds: dict[str, list[Change]] = {_LOST: [], _GAINED: [], _UNSURE: []}
    for change in (it for it in changes if it.figure.excludes_zero):
        lost = change.figure.value < 0
        sure = among(len(changes), change.figure).excludes_zero or (lost and change.task in failed)
        kinds[(_LOST if lost else _GAINED) if sure else _UNSURE].append(change)
    lines = [f"{kind.format(len(changes))}: {_by_language(some)}." for kind, some in kinds.items() if some]
    lines += [f"Not tested, for lack of an interval: {listed(untested)}."] * bool(untested)
    if rest := len(changes) - sum(map(len, kinds.values())):
        tasks = "the other task" if rest == 1 else f"the other {rest} tasks"
        lines.append(f"No clear change in {tasks if lines else 'any task'}.")
    return lines


def change_rows(comparison: Comparison) -> Iterator[tuple[Change, list[Cell]]]:
    """The cells under TITLES."""
    for change in comparison.changes:
        base, new, cell = change_cells(change)
        metric, items = (
            short_metric_title(change.benchmark, change.metric),
            cell.detail.removesuffix(" items"),
        )
        yield change, [Cell(change.task), Cell(metric), base, new, cell, Cell(cell.interval), Cell(items)]


def legend_line(comparison: Comparison) -> str:
    return f"{units(benchmarks_of([comparison.base]))} {_LEGEND}"


def _languages(verdicts: Sequence[Verdict], joint: str = "and") -> str:
    return joined(
        list(map(language_name, sorted({it.language for it in verdicts}, key=language_rank))), joint
    )


def _losses(comparison: Comparison, losses: Mapping[Verdict, str]) -> str:
    several = len(comparison.languages) > 1
    return ", ".join(
        f"{it.language.upper()} " * several + f"{_title(it)} {loss}" for it, loss in losses.items()
    )


def _by_language(changes: Sequence[Change]) -> str:
    found: dict[str, list[str]] = {}
    for change in sorted(changes, key=lambda it: language_rank(it.language)):
        amount = change_cells(change)[2].value.removesuffix("*")
        found.setdefault(change.language, []).append(f"{change.benchmark.title} ({amount})")
    return "; ".join(f"{language_name(code)} on {joined(some)}" for code, some in found.items())


def _title(verdict: Verdict) -> str:
    beside_f1 = verdict.metric == "acc" and verdict.benchmark.metrics[0] == "f1"
    return verdict.benchmark.title + " accuracy" * beside_f1

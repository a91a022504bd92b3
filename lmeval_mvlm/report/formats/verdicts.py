"""A comparison of two runs, for the terminal and as JSON."""

from typing import Any

from rich.console import Console
from rich.text import Text

from ...pack.languages import ENGLISH
from ...runs.records import benchmarks_of
from ...stats.comparison import Change, Comparison, Verdict
from ...stats.figures import Figure
from .machine_readable import dump, figure_record, number, run_record, shares_record
from .terminal import print_lines, print_table, styled
from .wording import Cell, difference_cell, scale, score_cell, short_metric_title, shown_shares, units

_LEGEND = (
    "Changes are paired on the items that both runs have, resampling images. *: the interval excludes zero."
)


def change_cells(change: Change) -> tuple[Cell, Cell, Cell]:
    """BASE, NEW and the change."""
    factor = scale(change.benchmark)
    base, new = (score_cell(Figure(value), factor) for value in (change.base, change.new))
    return base, new, difference_cell(change.figure, factor)


def verdict_lines(comparison: Comparison) -> list[str]:
    allowed = f" beyond the tolerance of {comparison.tolerance:g} points" if comparison.tolerance else ""
    if comparison.worse:
        losses = ", ".join(f"{_title(it)} {it.smallest_loss:.2f}" for it in comparison.worse)
        return [f"English got worse{allowed}.", f"The loss, in points of 100, is at least: {losses}."]
    losses = ", ".join(
        f"{_title(it)} " + ("unknown" if it.fault else f"{it.largest_loss:.2f}") for it in comparison.verdicts
    )
    verdict = f"No significant loss in English{allowed}."
    if comparison.undecided:
        verdict = (
            f"Too little data to say: a loss of {comparison.max_loss:g} points in English is not ruled out."
        )
    return [verdict, f"The largest loss that the data cannot rule out, in points of 100: {losses}."]


def comparison_text(comparison: Comparison) -> str:
    """Text and not printing, because rich exits with 1 when its pipe closes."""
    console = Console()
    rows: list[list[str | Text]] = []
    for change in comparison.changes:
        base, new, cell = change_cells(change)
        items = cell.detail.removesuffix(" items")
        metric = short_metric_title(change.benchmark, change.metric)
        rows.append([change.task, metric, styled(base), styled(new), styled(cell), cell.interval, items])
        shares = list(map(shown_shares, change.shares))
        for name in dict.fromkeys(name for some in shares for name in some):
            rows.append(["", name, *(Text(some.get(name, ""), "yellow") for some in shares)])
    with console.capture() as captured:
        print_lines(console, [f"BASE {comparison.base.label}", f"NEW  {comparison.new.label}"], "bold")
        print_table(console, ["Task", "Metric", "BASE", "NEW", "Change", "95% interval", "Items"], rows)
        print_lines(console, [f"{units(benchmarks_of([comparison.base]))} {_LEGEND}"], "dim")
        print_lines(console, comparison.notes)
        print_lines(console, verdict_lines(comparison), "bold red" if comparison.worse else "bold")
    return captured.get()


def comparison_json(comparison: Comparison) -> str:
    tasks = {
        change.task: {
            "metric": change.metric,
            "base": number(change.base),
            "new": number(change.new),
            "change": figure_record(change.figure),
            **dict(zip(("base_shares", "new_shares"), map(shares_record, change.shares), strict=False)),
        }
        for change in comparison.changes
    }
    english: dict[str, dict[str, Any]] = {}
    for verdict in comparison.verdicts:
        own = [it for it in comparison.verdicts if it.benchmark is verdict.benchmark]
        english[verdict.benchmark.task(ENGLISH)] = {
            "worse": any(it in comparison.worse for it in own),
            "undecided": any(it in comparison.undecided for it in own),
            "largest_loss_not_ruled_out": number(max(it.largest_loss * it.marks / 100 for it in own)),
        }
    return dump(
        {
            "english_worse": bool(comparison.worse),
            "undecided": bool(comparison.undecided and not comparison.worse),
            "max_loss": comparison.max_loss,
            "tolerance": comparison.tolerance,
            "base": run_record(comparison.base),
            "new": run_record(comparison.new),
            "english": english,
            "tasks": tasks,
            "notes": comparison.notes,
        }
    )


def _title(verdict: Verdict) -> str:
    beside_f1 = verdict.metric == "acc" and verdict.benchmark.metrics[0] == "f1"
    return verdict.benchmark.title + " accuracy" * beside_f1

"""A comparison of two runs, for the terminal and as JSON."""

from rich.console import Console
from rich.text import Text

from ...pack.benchmarks import Benchmark
from ...runs.records import benchmarks_of
from ...stats.comparison import Change, Comparison
from ...stats.figures import Figure
from .machine_readable import dump, figure_record, number, run_record
from .terminal import print_lines, print_table, styled
from .wording import Cell, difference_cell, scale, score_cell, short_metric_title, units

_LEGEND = (
    "Changes are paired on the items that both runs have, resampling images. *: the interval excludes zero."
)


def change_cells(change: Change) -> tuple[Cell, Cell, Cell]:
    """BASE, NEW and the change."""
    factor = scale(change.benchmark)
    base, new = (score_cell(Figure(value), factor) for value in (change.base, change.new))
    return base, new, difference_cell(change.figure, factor)


def verdict_lines(comparison: Comparison) -> list[str]:
    allowed = (
        f" beyond the tolerance of {comparison.tolerance:g}% of full marks" if comparison.tolerance else ""
    )
    if comparison.english_worse:
        losses = [_points(it.change.benchmark, it.smallest_loss) for it in comparison.verdicts if it.worse]
        return [f"English got worse{allowed}.", f"The loss, in points, is at least: {', '.join(losses)}."]
    losses = [_points(verdict.change.benchmark, verdict.largest_loss) for verdict in comparison.verdicts]
    return [
        f"No significant loss in English{allowed}.",
        f"The largest loss that the data cannot rule out, in points: {', '.join(losses)}.",
    ]


def comparison_text(comparison: Comparison) -> str:
    """Text and not printing, because rich exits with 1 when its pipe closes."""
    console = Console()
    rows: list[list[str | Text]] = []
    for change in comparison.changes:
        base, new, cell = change_cells(change)
        items = cell.detail.removesuffix(" items")
        metric = short_metric_title(change.benchmark, change.metric)
        rows.append([change.task, metric, styled(base), styled(new), styled(cell), cell.interval, items])
    with console.capture() as captured:
        print_lines(console, [f"BASE {comparison.base.label}", f"NEW  {comparison.new.label}"], "bold")
        print_table(console, ["Task", "Metric", "BASE", "NEW", "Change", "95% interval", "Items"], rows)
        print_lines(console, [f"{units(benchmarks_of([comparison.base]))} {_LEGEND}"], "dim")
        print_lines(console, comparison.notes)
        print_lines(console, verdict_lines(comparison), "bold red" if comparison.english_worse else "bold")
    return captured.get()


def comparison_json(comparison: Comparison) -> str:
    tasks = {
        change.task: {
            "metric": change.metric,
            "base": number(change.base),
            "new": number(change.new),
            "change": figure_record(change.figure),
        }
        for change in comparison.changes
    }
    english = {
        verdict.change.task: {"worse": verdict.worse, "largest_loss_not_ruled_out": verdict.largest_loss}
        for verdict in comparison.verdicts
    }
    return dump(
        {
            "english_worse": comparison.english_worse,
            "tolerance": comparison.tolerance,
            "base": run_record(comparison.base),
            "new": run_record(comparison.new),
            "english": english,
            "tasks": tasks,
            "notes": comparison.notes,
        }
    )


def _points(benchmark: Benchmark, loss: float) -> str:
    return f"{benchmark.title} {loss * scale(benchmark):.2f}"

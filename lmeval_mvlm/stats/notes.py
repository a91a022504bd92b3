"""What a reader must know beside the figures. Every output format prints these."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..data.declared import MULTILINGUAL
from ..pack.benchmarks import CIRCULAR
from ..runs.records import Run, TaskRun
from .figures import Figure

SAMPLE_MARK, PARTIAL_MARK = "sample", "partial"

_MARK_NOTES = {
    SAMPLE_MARK: "Sample: these are scores on the small built-in sample, not on the benchmarks.",
    PARTIAL_MARK: "Partial: only some rows were scored, so these are not the benchmarks' scores.",
}
_NAMED_AT_MOST = 5


def run_marks(tasks: Collection[TaskRun]) -> list[str]:
    applies = {
        SAMPLE_MARK: any(task.sample for task in tasks),
        PARTIAL_MARK: any(task.partial for task in tasks),
    }
    return [mark for mark in applies if applies[mark]]


def run_notes(run: Run) -> list[str]:
    notes = [_MARK_NOTES[mark] for mark in run_marks(run.tasks.values())]
    if excerpts := [name for name, task in run.tasks.items() if _is_excerpt(task)]:
        notes.append(f"The data of {listed(excerpts)} has under a quarter of the published benchmark's rows.")
    if len(run.files) > 1:
        notes.append(
            f"Joined from {len(run.files)} results files with the same model name and settings and different "
            f"tasks: {listed(file.name for file in run.files)}."
        )
    if pictureless := [name for name, task in run.tasks.items() if _circles_stand_for_images(task)]:
        notes.append(f"Without its images, each question of {listed(pictureless)} is taken to have its own.")
    if run.capped:
        notes.append(f"Replies cut off at the token limit: {run.capped}.")
    return notes


def _is_excerpt(task: TaskRun) -> bool:
    """A whole benchmark has more than this even without rotations, or with its splits merged."""
    return not task.sample and 4 * task.source["rows"] < int(task.benchmark.about.get("rows", 0))


def _circles_stand_for_images(task: TaskRun) -> bool:
    items = task.log.items if task.log and task.benchmark.kind == CIRCULAR else []
    return not all(item.image or item.image_name for item in items)


def figure_notes(figures: Mapping[str, Figure]) -> list[str]:
    """One line for each reason that figures, given by name, lack a value or an interval."""
    names: dict[tuple[str, str], list[str]] = {}
    for name, figure in figures.items():
        if figure.fault and not name.endswith(MULTILINGUAL):
            lacks = "score" if math.isnan(figure.value) else "interval"
            names.setdefault((lacks, figure.fault), []).append(name)
    return [f"No {lacks} for {listed(some)}: {fault}." for (lacks, fault), some in names.items()]


def upper(codes: Sequence[str]) -> str:
    """Such as "DE, ES and FR"."""
    *others, last = map(str.upper, codes)
    return f"{', '.join(others)} and {last}" if others else last


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" and {rest} more" if rest > 0 else "")

"""The notes under one run's lines of the table."""

from collections.abc import Callable, Iterator, Sequence

from ..data.declared import MULTILINGUAL
from ..pack.languages import ENGLISH
from ..runs.records import Run
from .causes import prompt_advice
from .figures import (
    DIFFERENT_ITEMS,
)
from .lines import Line
from .notes import figure_notes, run_notes, translation_notes, upper
from .paired import changed_rows, english_beside, left_in_english

_MOST_NOTES_ON_ROWS = 3


def line_notes(run: Run, lines: Sequence[Line], brief: bool) -> list[str]:
    """With `brief`, many of one kind stand in one sentence."""
    about_rows = [*translation_notes(run), *_shared_item_notes(lines, apart_from_faults=False)]
    if brief and len(about_rows) > _MOST_NOTES_ON_ROWS:
        about_rows = [*_row_counts(run, lines), *_shared_item_notes(lines, apart_from_faults=True)]
    return [*run_notes(run), *prompt_advice(run), *about_rows, *_about_figures(lines)]


def _about_figures(lines: Sequence[Line]) -> list[str]:
    notes = figure_notes(
        {line.benchmark.task(code): figure for line in lines for code, figure in line.scores.items()}
    )
    for line in lines:
        title = line.benchmark.title
        if line.metric != line.benchmark.metrics[0]:
            notes.append(
                f"{title} shows plain accuracy, because a task has no question with all its rotations."
            )
        gaps = {code.upper(): gap for code, gap in line.gaps.items() if code != MULTILINGUAL}
        if apart := [code for code, gap in gaps.items() if gap.paired_by == DIFFERENT_ITEMS]:
            notes.append(
                f"{title}: the gap to English is between {DIFFERENT_ITEMS} for {', '.join(apart)}. "
                "Their rows cannot be paired, so part of it may be the questions' doing."
            )
        notes += figure_notes(
            {
                f"the gap of {line.benchmark.task(code)}": gap
                for code, gap in line.gaps.items()
                if all(line.scores[side].has_interval for side in (code, ENGLISH))
            }
        )
    for line in lines:
        if MULTILINGUAL not in line.scores and set(line.scores) & set(line.mean_of):
            notes.append(f"The mean is shown only where all of {upper(line.mean_of)} were run.")
    return list(dict.fromkeys(notes))


def _shared_item_notes(lines: Sequence[Line], apart_from_faults: bool) -> Iterator[str]:
    for line in lines:
        if fewer := [
            f"{'Mean' if code == MULTILINGUAL else code.upper()} {gap.items:,}"
            for code, gap in line.gaps.items()
            if gap.items
            and {line.scores[side].items for side in (code, ENGLISH)} != {gap.items}
            and not (
                apart_from_faults and gap.left_out and line.scores[code].items == line.scores[ENGLISH].items
            )
        ]:
            yield (
                f"{line.benchmark.title}: gaps are on the items shared with English ({', '.join(fewer)}), "
                "so they can differ from the difference of the scores."
            )


def _row_counts(run: Run, lines: Sequence[Line]) -> Iterator[str]:
    for line in lines:
        pairs = [(task, en) for task in run.of(line.benchmark).values() if (en := english_beside(run, task))]
        kinds: dict[str, Callable[..., int]] = {
            "faulty rows that are in a score and not in its gap": lambda *pair: len(changed_rows(*pair)),
            "questions that are still in English": left_in_english,
        }
        for what, count in kinds.items():
            if counts := [f"{pair[0].language.upper()} {it:,}" for pair in pairs if (it := count(*pair))]:
                yield f"{line.benchmark.title}, {what}: {', '.join(counts)}."

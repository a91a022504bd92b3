"""What a reader must know beside the figures. Every output format prints these."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

from ..pack.benchmarks import MULTILINGUAL
from ..pack.items import REFUSED
from ..pack.kinds import CIRCULAR
from ..pack.languages import ENGLISH, languages
from ..pack.settings import BLIND, SAMPLE, setting_marks, subset_mark
from ..pack.text import joined, listed
from ..runs.folder import unfinished_mark
from ..runs.run import HEADLINE_READER, PAPER_READER, Run, TaskRun
from .estimates import Figure
from .pairs import changed_rows, english_beside, fault_in_words, left_in_english

SAMPLE_MARK, PARTIAL_MARK = SAMPLE, "partial"
ENGLISH_ONLY = f"The {PAPER_READER} reader knows only the English yes and no"
_SAMPLED_MARK, _UNPROVEN_MARK = "not greedy", "unproven model"

_MARK_NOTES = {
    SAMPLE_MARK: "Sample: these are scores on the small built-in sample, not on the benchmarks.",
    BLIND: "Blind: the questions were asked without their images.",
    PARTIAL_MARK: "Partial: only some rows were scored, so these are not the benchmarks' scores.",
    _SAMPLED_MARK: "Not greedy: the replies were sampled, so another run would give other scores.",
    _UNPROVEN_MARK: "Unproven model: the server's replies varied too much to show that it kept one model.",
}
_SUBSET_NOTE = "Subset: a share of the images was asked, so these are estimates of the benchmarks' scores."
_NEARLY_ALL = 0.95


def run_marks(run: Run) -> list[str]:
    tasks = run.tasks.values()
    applies = {
        PARTIAL_MARK: any(task.partial for task in tasks),
        _SAMPLED_MARK: not run.greedy or any(task.decoding.get("temperature") for task in tasks),
        _UNPROVEN_MARK: not run.same_model,
    }
    settings = (mark for task in tasks for mark in setting_marks(task.sample, task.subset, task.blind))
    return [*dict.fromkeys(settings), *(mark for mark in applies if applies[mark])]


def run_title(run: Run) -> str:
    return run.label + "".join(f" ({mark})" for mark in run_marks(run))


def mark_notes(run: Run) -> list[str]:
    """What the marks in its title mean."""
    subsets = {subset_mark(task.subset): _SUBSET_NOTE for task in run.tasks.values() if task.subset}
    return [(_MARK_NOTES | subsets)[mark] for mark in run_marks(run)]


def run_notes(run: Run) -> list[str]:
    notes = mark_notes(run)
    if excerpts := [name for name, task in run.tasks.items() if _is_excerpt(task)]:
        notes.append(f"The data of {listed(excerpts)} has fewer rows than the published benchmark.")
    if len(run.files) > 1:
        notes.append(f"Joined from {len(run.files)} results files with the same model name and settings.")
    if pictureless := [name for name, task in run.tasks.items() if _circles_stand_for_images(task)]:
        notes.append(f"Without its images, each question of {listed(pictureless)} is taken to have its own.")
    if misread := [name for name, task in run.tasks.items() if _may_answer_in_its_language(task)]:
        notes.append(
            f"{ENGLISH_ONLY}, so the scores of {listed(misread)} hold only if the model was asked for those."
        )
    if run.capped:
        notes.append(f"The token limit (--max-new-tokens) cut off {run.capped:,} of the run's replies.")
    if mark := unfinished_mark(run.files[0].parent):
        notes.append(f"A later run in this folder did not finish ({mark}).")
    found: dict[str, list[str]] = {}
    for name, task in run.tasks.items():
        for finding in task.source.get("notes", ()):
            found.setdefault(finding, []).append(name)
        if ids := task.ids_ending(REFUSED):
            notes.append(
                f"{name}: {len(ids):,} requests failed or were refused, and count as unread: {listed(ids)}."
            )
    return notes + [f"{listed(names)}: {finding}." for finding, names in found.items()]


def translation_notes(run: Run) -> list[str]:
    """What `mvlm check` would find in each translation that bears on its gap."""
    notes = []
    for name, task in run.tasks.items():
        if not (english := english_beside(run, task)):
            continue
        if kinds := Counter(changed_rows(task, english).values()):
            counts = ", ".join(f"{fault_in_words(kind)}: {count:,}" for kind, count in kinds.most_common())
            notes.append(
                f"{name}: {kinds.total():,} faulty rows are in its score and not in its gap ({counts})."
            )
        if 0 < (count := left_in_english(task, english)) < task.rows:
            notes.append(f"{name}: {count:,} of {task.rows:,} questions are still in English.")
    return notes


def _may_answer_in_its_language(task: TaskRun) -> bool:
    """Only saved replies, which record no prompt, get such a score at all."""
    translated = task.benchmark.kind.answers_are_words and task.language != ENGLISH
    return translated and task.reader == PAPER_READER and task.prompt is None


def _is_excerpt(task: TaskRun) -> bool:
    """Rows that are asked count as often as they weigh. Without rotations there are a quarter as many."""
    rows = task.log.outcomes[HEADLINE_READER] if task.log else []
    weight = fmean(row.weight for row in rows) if rows else len(task.benchmark.splits) or 1
    weight *= 4 if task.benchmark.kind == CIRCULAR and all(row.unit_size == 1 for row in rows) else 1
    held = task.source["rows"] if task.subset else task.all_rows
    return not task.sample and weight * held < _NEARLY_ALL * int(task.benchmark.about.get("rows", 0))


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


def language_name(code: str) -> str:
    """A run opens without the user's language file."""
    return languages()[code].name if code in languages() else code.upper()


def upper(codes: Sequence[str]) -> str:
    """Such as "DE, ES and FR"."""
    return joined([code.upper() for code in codes])

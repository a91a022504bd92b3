"""What "lost" and "faulty" mean for a row. A row is unread where its reading is None."""

from collections.abc import Iterable

from ..data.judging.faults import changes_score, wording_faults
from ..data.judging.merging import plain
from ..data.sources.entries import TRANSLATION
from ..pack.items import NO_READER, Items
from ..pack.languages import languages
from ..pack.load.pairing import GOLD_DIFFERS, OUT_OF_STEP
from ..runs.records import TaskRun
from .paired import FLAGGED, changed_rows, common_rows, match_with, of_questions

_FAULTS = {
    GOLD_DIFFERS: "another gold than in English",
    OUT_OF_STEP: "another image or category",
    "options_differ": "options lost or added",
    "options_identical": "options merged",
    "question_merged": "one question with opposite golds",
    FLAGGED: "flagged in the workbook",
    "meanings_merged": "two questions made one",
    "left_in_english": "left in English",
    "kept_text_changed": "a quote, name or formula changed",
}


def partner_rows(task: TaskRun, reference: TaskRun) -> dict[int, int]:
    """The reference's row for each row that it has too, however faulty the translation."""
    if not (found := common_rows([reference, task])):
        return {}
    theirs = {key: row for row, key in enumerate(found.keys[0])}
    return {row: theirs[key] for row, key in enumerate(found.keys[1]) if key in theirs}


def lost_rows(task: TaskRun, english: TaskRun) -> set[int]:
    """Those that are right in English and not here. Under a reader that lacks the language, none is known."""
    ours, theirs = task.outcomes, english.outcomes
    partners = {} if ours[0].reading == NO_READER else partner_rows(task, english)
    return {row for row, other in partners.items() if theirs[other].right and not ours[row].right}


@of_questions
def faulty_rows(task: TaskRun, english: TaskRun) -> dict[int, str]:
    """The kind of fault, as `mvlm check` names it, of each row whose translation has one."""
    return _faults(task, english, task.logged.items)


def faulty_among(task: TaskRun, english: TaskRun, rows: Iterable[int]) -> dict[int, str]:
    """The same for some rows, sooner. Rows that read alike are judged too: they may have been merged."""
    items, rows = task.logged.items, set(rows)
    gists = [(plain(item.question), frozenset(item.options)) for item in items]
    alike = {gists[row] for row in rows}
    found = _faults(task, english, [it for it, gist in zip(items, gists, strict=True) if gist in alike])
    return {row: kind for row, kind in found.items() if row in rows}


def _faults(task: TaskRun, english: TaskRun, judged: Items) -> dict[int, str]:
    kinds = _wording_faults(task, english, judged) | changed_rows(task, english)
    return {row: kinds[it.id] for row, it in enumerate(task.logged.items) if it.id in kinds}


def fault_in_words(kind: str) -> str:
    return _FAULTS.get(kind, kind.replace("_", " "))


def _wording_faults(task: TaskRun, english: TaskRun, judged: Items) -> dict[str, str]:
    match, language = match_with(task, english), languages().get(task.language)
    # A workbook's words were judged as it was loaded, where a reviewer could approve them.
    if not (match and language) or TRANSLATION in task.source:
        return {}
    faults = list(wording_faults(judged, match.pairing, language, ""))
    return {it.id: it.kind for it in reversed(faults) if changes_score(it.kind)}

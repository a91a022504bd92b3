"""The rows that several tasks have in common, for figures that are paired on them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..data.faults import changed_questions, changes_score, is_untranslated, wording_faults
from ..data.matching import GOLD_DIFFERS, OUT_OF_STEP, Match, best_match, is_copy
from ..data.sources import TRANSLATION
from ..pack.items import NO_READER, Items
from ..pack.languages import ENGLISH, Language, get_language, languages
from ..pack.settings import GIVEN
from ..pack.text import plain
from ..runs.run import Run, TaskRun

FLAGGED = "flagged"
COPY = "every question is the English one"

_Found = TypeVar("_Found")
_first_with_questions = WeakValueDictionary[tuple[object, ...], TaskRun]()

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


@dataclass(frozen=True)
class Common:
    by: str  # the key that paired them
    keys: list[list[str]]  # for each task, a key for every row: equal keys are the same question
    rows: list[list[int]]  # for each task, its rows of the questions that all have, in one order


@dataclass
class _Memory:
    found: list[Any] = field(default_factory=list)
    further: "WeakKeyDictionary[TaskRun, _Memory]" = field(default_factory=WeakKeyDictionary)


def _stand_in(task: TaskRun) -> TaskRun:
    """One task for all that share their items and all else that pairing looks at."""
    told = task.source.get("ids_pair"), task.source.get("other_letters"), _flagged(task)
    return _first_with_questions.setdefault((id(task.logged.items), task.name, repr(told)), task)


def of_questions(find: Callable[..., _Found]) -> Callable[..., _Found]:
    """Remember what follows from some tasks' questions alone. Each table and each run asks for the same."""
    root = _Memory()

    @wraps(find)
    def remembered(*tasks: TaskRun) -> _Found:
        memory = root
        for task in tasks:
            memory = memory.further.setdefault(_stand_in(task), _Memory())
        memory.found = memory.found or [find(*tasks)]
        return cast(_Found, memory.found[0])

    return remembered


def _language_of(task: TaskRun) -> Language:
    """A run opens without the user's language file."""
    return languages().get(task.language) or get_language(ENGLISH)


def _flagged(task: TaskRun) -> Sequence[str]:
    return cast(Sequence[str], task.source.get(TRANSLATION, {}).get(FLAGGED, ()))


def english_beside(run: Run, task: TaskRun) -> TaskRun | None:
    """The original of a translated task, where both have their sample logs."""
    english = run.tasks.get(task.benchmark.task(ENGLISH))
    return english if english and english is not task and english.log and task.log else None


@of_questions
def match_with(task: TaskRun, reference: TaskRun) -> Match | None:
    by_ids = reference.language != ENGLISH or task.source.get("ids_pair", True)
    return best_match(task.logged.items, reference.logged.items, reference.benchmark, by_ids=by_ids)


@of_questions
def changed_rows(task: TaskRun, reference: TaskRun) -> dict[str, str]:
    """The kind of fault, by id, of the rows that are paired and yet are not the reference's question."""
    match = match_with(task, reference)
    faults = changed_questions(task.logged.items, match.pairing, "") if match else ()
    changed = {it.id: it.kind for it in faults if it.kind != "not_in_english"}
    if reference.language == ENGLISH != task.language:
        changed |= dict.fromkeys(task.source.get("other_letters", ()), GOLD_DIFFERS)
        flagged = set(_flagged(task))
        changed |= {it.id: FLAGGED for it in task.logged.items if it.id in flagged}
    return changed


@of_questions
def left_in_english(task: TaskRun, english: TaskRun) -> int:
    """How many questions of a translation are the English ones."""
    match, language = match_with(task, english), _language_of(task)
    partners = match.pairing.partners if match else {}
    pairs = ((it, partners[it.position]) for it in task.logged.items if it.position in partners)
    return sum(is_untranslated(item, original, language) for item, original in pairs)


def copies_english(run: Run, task: TaskRun) -> bool:
    """Loading refuses such a task only where English is at hand, and saved replies are never loaded."""
    english = english_beside(run, task)
    return english is not None and task.golds != GIVEN and _is_copy(task, english)


@of_questions
def _is_copy(task: TaskRun, english: TaskRun) -> bool:
    return is_copy(task.logged.items, english.logged.items, _language_of(task))


def common_rows(tasks: Sequence[TaskRun], matches: Sequence[Match | None] = ()) -> Common | None:
    """Pair each task with the first, unless its match is given. A changed question is not in common."""
    return _common(tasks, matches) if matches else _common_by_best_match(*tasks)


@of_questions
def _common_by_best_match(*tasks: TaskRun) -> Common | None:
    return _common(tasks, ())


def _common(tasks: Sequence[TaskRun], matches: Sequence[Match | None]) -> Common | None:
    first, *others = tasks
    keys = [[str(item.position) for item in first.logged.items]]
    places, by = [{key: row for row, key in enumerate(keys[0])}], "id"
    for task, match in zip(others, matches or [match_with(it, first) for it in others], strict=True):
        if match is None:
            return None
        partners, disagreements = match.pairing
        positions = [item.position for item in task.logged.items]
        keys.append(
            [
                str(partners[it].position)
                if it in partners and disagreements.get(it) != OUT_OF_STEP
                else f"{len(keys)}/{it}"
                for it in positions
            ]
        )
        changed = changed_rows(task, first) if not matches else {}
        sound = (row for row, item in enumerate(task.logged.items) if item.id not in changed)
        places.append({keys[-1][row]: row for row in sound})
        by = match.key if by == "id" else by
    shared = [key for key in keys[0] if all(key in place for place in places)]
    return Common(by, keys, [[place[key] for key in shared] for place in places])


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

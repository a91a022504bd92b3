"""The rows that several tasks have in common, for figures that are paired on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..data.judging.faults import changed_questions, is_untranslated
from ..data.match_keys import Match, best_match
from ..data.sources.entries import TRANSLATION
from ..pack.languages import ENGLISH, Language, get_language, languages
from ..pack.load.pairing import GOLD_DIFFERS, OUT_OF_STEP, is_copy
from ..pack.settings import GIVEN
from ..runs.records import Run, TaskRun

FLAGGED = "flagged"
COPY = "every question is the English one"

_Found = TypeVar("_Found")
_first_with_questions = WeakValueDictionary[tuple[object, ...], TaskRun]()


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

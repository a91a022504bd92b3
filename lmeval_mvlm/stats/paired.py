"""The rows that several tasks have in common, for figures that are paired on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ..data.matching import Match, best_match
from ..pack.pairing import OUT_OF_STEP
from ..runs.records import TaskRun

# Each table of a report asks about the same pairs.
_matches = WeakKeyDictionary[TaskRun, WeakKeyDictionary[TaskRun, Match | None]]()


@dataclass(frozen=True)
class Common:
    by: str  # the key that paired them
    keys: list[list[str]]  # for each task, a key for every row: equal keys are the same question
    rows: list[list[int]]  # for each task, its rows of the questions that all have, in one order


def match_with(task: TaskRun, reference: TaskRun) -> Match | None:
    known = _matches.setdefault(task, WeakKeyDictionary())
    if reference not in known:
        known[reference] = best_match(task.logged.items, reference.logged.items, reference.benchmark)
    return known[reference]


def common_rows(tasks: Sequence[TaskRun], matches: Sequence[Match | None] = ()) -> Common | None:
    """Pair each task with the first, unless its match is given. Rows that disagree are not in common."""
    first, *others = tasks
    keys = [[str(item.position) for item in first.logged.items]]
    places, by = [{key: row for row, key in enumerate(keys[0])}], "id"
    for task, match in zip(others, matches or [match_with(it, first) for it in others], strict=True):
        if match is None:
            return None
        partners, disagreements, _ = match.pairing
        positions = [item.position for item in task.logged.items]
        keys.append(
            [
                str(partners[it].position)
                if it in partners and disagreements.get(it) != OUT_OF_STEP
                else f"{len(keys)}/{it}"
                for it in positions
            ]
        )
        places.append({key: row for row, key in enumerate(keys[-1]) if positions[row] not in disagreements})
        by = match.key if by == "id" else by
    shared = [key for key in keys[0] if all(key in place for place in places)]
    return Common(by, keys, [[place[key] for key in shared] for place in places])

"""Which rows of two versions of a benchmark are the same question, and where those disagree."""

from collections.abc import Callable
from posixpath import basename, splitext
from typing import NamedTuple

from .benchmarks import Benchmark
from .items import Item, Items


GOLD_DIFFERS, OUT_OF_STEP = "gold_differs", "out_of_step"

# Translation flips a gold here and there. Rows that are out of step disagree half of the time or more.
_MOST_DISAGREEMENT = 0.3
_FEWEST_GOLDS_TO_JUDGE = 20

# A way to propose pairs of rows.
Key = Callable[[Items, Items, Benchmark], list[tuple[Item, Item]]]


class Pairing(NamedTuple):
    partners: dict[int, Item]  # the reference's item, by the position of ours
    disagreements: dict[int, str]  # GOLD_DIFFERS or OUT_OF_STEP, by the same
    holds: bool  # whether the rows bear the key out


def by_id(ours: Items, reference: Items, _: Benchmark) -> list[tuple[Item, Item]]:
    theirs = {item.id: item for item in reference if item.has_id}
    return [(it, theirs[it.id]) for it in ours if it.has_id and it.id in theirs]


def pair(ours: Items, reference: Items, benchmark: Benchmark, key: Key) -> Pairing:
    pairs, found = key(ours, reference, benchmark), {}
    taken = {label for item in reference for label in image_labels(item, benchmark)}
    for item, other in pairs:
        if _strays(item, other, benchmark, taken):
            found[item.position] = OUT_OF_STEP
        elif _differ(item.gold, other.gold):
            found[item.position] = GOLD_DIFFERS
    few = sum(bool(a.gold and b.gold) for a, b in pairs) < _FEWEST_GOLDS_TO_JUDGE
    against = sum(kind == OUT_OF_STEP or not few for kind in found.values())
    enough = 2 * len(pairs) >= min(len(ours), len(reference))
    holds = enough and against <= _MOST_DISAGREEMENT * len(pairs)
    return Pairing({item.position: other for item, other in pairs}, found, holds)


def image_labels(item: Item, benchmark: Benchmark) -> tuple[str, str]:
    """The digest, and the name without what differs between copies. A choice's may be `7/image.png`."""
    name = item.image_name and splitext(item.image_name.replace("\\", "/"))[0]
    return item.image, name and (basename(name) if benchmark.yes_no else name)


def _strays(item: Item, other: Item, benchmark: Benchmark, taken: set[str]) -> bool:
    if benchmark.parts and _differ(item.category, other.category):
        return True
    if item.image and item.image == other.image:
        return False
    digest, name = image_labels(item, benchmark)
    their_digest, their_name = image_labels(other, benchmark)
    if name and name == their_name:
        return False
    # A strange image may be the same picture encoded again. That of another row cannot be.
    renamed = _differ(name, their_name) and (benchmark.yes_no or name in taken)
    return renamed or (_differ(digest, their_digest) and digest in taken)


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other

"""A seeded share of a benchmark's images: the first ones of an order that depends on the data alone."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import NamedTuple

from ..pack.benchmarks import Benchmark
from ..pack.items import Item, Items
from .matching import Match

SEED = 0


class _Group(NamedTuple):
    """Rows that are asked together or not at all."""

    rows: list[Item]
    lot: bytes  # its seeded random number
    traits: Counter[Hashable]  # what a subset should have its share of


def draw(items: Items, benchmark: Benchmark, share: float, seed: int = SEED) -> set[int]:
    """The positions of the rows in the subset. At least one image is taken, and one of each subtask."""
    strata = defaultdict(list)
    for group in _groups(items, benchmark, seed):
        names = (it.category.split(",") if benchmark.splits else [it.category] for it in group.rows)
        strata[tuple(sorted({name for some in names for name in some}))].append(group)
    queue = []
    for stratum, groups in strata.items():
        random = Random(f"{seed}/{stratum}")
        # A subtask is scored on its own. Any other stratum is rounded up or down by chance, or rare
        # categories would weigh too much.
        start = 0 if benchmark.subtasks else random.random()
        groups.sort(key=lambda it: (-len(it.rows), it.lot))
        queue += [((n + start) / len(groups), it) for n, it in enumerate(_spread(groups, random))]
    queue.sort(key=lambda it: (it[0], it[1].lot))
    count = max(math.ceil(round(share * len(queue), 9)), len(strata) if benchmark.subtasks else 1)
    return {row.position for _, group in queue[:count] for row in group.rows}


def follow(
    items: Items, reference: Items, match: Match | None, drawn: set[int], benchmark: Benchmark, share: float
) -> set[int]:
    """The positions of a translation's rows that show the images drawn from the reference."""
    partners = match.pairing.partners if match else {}
    twins = {_image(it, benchmark): it for it in reference}
    taken, unknown = set(), []
    for rows in _tied(items, benchmark):
        # The very same picture is surer than an id, which a lost row may have shifted.
        known = [twins[image] for it in rows if (image := _image(it, benchmark)) in twins]
        known = known or [partners[it.position] for it in rows if it.position in partners]
        if not known:
            unknown += rows
        elif any(it.position in drawn for it in known):
            taken |= {it.position for it in rows}
    return taken | (draw(unknown, benchmark, share) if unknown else set())


def _image(item: Item, benchmark: Benchmark) -> str:
    """Subtasks share some pictures, and are drawn apart."""
    return f"{item.category if benchmark.subtasks else ''}/{item.image or item.id}"


def _tied(items: Items, benchmark: Benchmark) -> list[list[Item]]:
    """The rows that an image, a circle or a pair ties together."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while parents.setdefault(name, name) != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    first: dict[str, str] = {}
    for item in items:
        image = _image(item, benchmark)
        if item.unit:
            parents[root(image)] = root(first.setdefault(item.unit, image))
    tied = defaultdict(list)
    for item in items:
        tied[root(_image(item, benchmark))].append(item)
    return list(tied.values())


def _groups(items: Items, benchmark: Benchmark, seed: int) -> Iterable[_Group]:
    for rows in _tied(items, benchmark):
        name = min(_image(it, benchmark) for it in rows)
        traits = Counter[Hashable]()
        for it in rows:
            weight = it.category.count(",") + 1 if benchmark.splits else 1
            for trait in ((), (it.gold,), (it.gold, it.question)):
                traits[trait] += weight
        yield _Group(rows, hashlib.sha256(f"{seed}/{name}".encode()).digest(), traits)


def _spread(groups: Sequence[_Group], random: Random) -> list[_Group]:
    """An order whose first half is like the second, as are their own halves, and so on.

    Neighbours go to opposite halves, whichever way evens out the traits. A coin says which half comes
    first, so every group has the same chance of each place.
    """
    if len(groups) < 2:
        return list(groups)
    halves: tuple[list[_Group], list[_Group]] = [], []
    surplus = Counter[Hashable]()  # of the first half
    for start in range(0, len(groups), 2):
        pair = groups[start : start + 2]
        signed = list(zip((1, -1), pair, strict=False))
        lean = sum(sign * count * surplus[key] for sign, it in signed for key, count in it.traits.items())
        side = -1 if (lean or random.choice((1, -1))) > 0 else 1
        for sign, group in signed:
            halves[sign != side].append(group)
            for key, count in group.traits.items():
                surplus[key] += sign * side * count
    return [group for half in halves[:: random.choice((1, -1))] for group in _spread(half, random)]

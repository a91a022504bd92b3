"""A seeded share of a benchmark's images: the first ones of an order that depends on the data alone."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.images import Picture
from ..pack.items import Item, Items
from ..pack.task_data import TaskData
from .clustering import clusters
from .matching import OUT_OF_STEP, Pairing, best_match

SEED = 0

# Steps of this length around a circle leave any run of them evenly spread.
_GOLDEN = (5**0.5 - 1) / 2

_Group = list[Item]  # rows that are asked together or not at all


def draw(items: Items, benchmark: Benchmark, share: float, seed: int = SEED) -> set[int]:
    """The positions of the rows in the subset. At least one image is taken, and one of each subtask."""

    def likeness(group: _Group) -> tuple[int, str, bytes]:
        name = min(_image(row, benchmark) for row in group)
        return (
            len(group),
            min(row.question for row in group),
            hashlib.sha256(f"{seed}/{name}".encode()).digest(),
        )

    strata = defaultdict(list)
    for group in sorted(_groups(items, benchmark), key=likeness):
        names = (row.category.split(",") if benchmark.splits else [row.category] for row in group)
        strata[tuple(sorted({name for some in names for name in some}))].append(group)
    queue = []
    for stratum, groups in sorted(strata.items()):
        random = Random(f"{seed}/{stratum}")
        # A subtask is scored on its own. Any other stratum is rounded up or down by chance, or rare
        # categories would weigh too much.
        turn, start = random.random(), 0 if benchmark.subtasks else random.random()
        # Any share then has its part of the images with many questions, and of each kind of question.
        order = sorted(range(len(groups)), key=lambda place: (turn + place * _GOLDEN) % 1)
        queue += [((rank + start) / len(groups), groups[place]) for rank, place in enumerate(order)]
    queue.sort(key=lambda it: it[0])
    count = max(math.ceil(round(share * len(queue), 9)), len(strata) if benchmark.subtasks else 1)
    return {row.position for _, group in queue[:count] for row in group}


def follow(ours: TaskData, reference: TaskData, drawn: set[int], share: float) -> set[int]:
    """The positions of a translation's rows on the images that were drawn from the reference."""
    benchmark = ours.benchmark
    match = best_match(ours.items, reference.items, benchmark, by_ids=ours.source.get("ids_pair", True))
    partners, faults = match.pairing if match else Pairing({}, {})
    twins = {_image(it, benchmark): it for it in reference.items}
    lookalike = _lookalikes(reference)

    def counterparts(group: _Group) -> list[Item]:
        # The very same picture is surer than an id, which a lost row may have shifted.
        same = [twins.get(_image(row, benchmark)) for row in group]
        paired = [partners.get(row.position) for row in group if faults.get(row.position) != OUT_OF_STEP]
        if found := [it for it in same if it] or [it for it in paired if it]:
            return found
        like = twins.get(
            _image(replace(group[0], images=(lookalike(ours.pictures[group[0].image]),)), benchmark)
        )
        return [like] if like else []

    taken, own = set(), []
    for group in _groups(ours.items, benchmark):
        if not (known := counterparts(group)):
            own += group
        elif any(it.position in drawn for it in known):
            taken |= {row.position for row in group}
    return taken | (draw(own, benchmark, share) if own else set())


def _lookalikes(reference: TaskData) -> Callable[[Picture], str]:
    """Give the digest of the reference's image that a picture is a copy of, or else its own."""

    @cache
    def known() -> tuple[list[Picture], Any]:
        sound = [it for it in reference.pictures.values() if not it.fault()]
        return sound, np.array(list(map(_thumbnail, sound)))

    def lookalike(picture: Picture) -> str:
        sound, thumbnails = known()
        nearest = sound[((thumbnails - _thumbnail(picture)) ** 2).sum(axis=1).argmin()] if sound else picture
        return (nearest if nearest.is_like(picture) else picture).digest

    return lookalike


def _thumbnail(picture: Picture) -> Any:
    return np.asarray(picture.decode(64).resize((12, 12)), np.float32).ravel()


def _image(item: Item, benchmark: Benchmark) -> str:
    """Subtasks share a few pictures, and are drawn apart."""
    return f"{item.category if benchmark.subtasks else ''}/{item.image or item.id}"


def _groups(items: Items, benchmark: Benchmark) -> list[_Group]:
    """The rows that an image, a circle or a pair ties together."""
    images, units = [_image(item, benchmark) for item in items], [item.group for item in items]
    groups = defaultdict(list)
    for item, cluster in zip(items, clusters(len(items), (images, units)), strict=True):
        groups[cluster].append(item)
    return list(groups.values())

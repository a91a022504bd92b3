"""A seeded share of a benchmark's images: the first ones of an order that depends on the data alone."""

import hashlib
import math
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.grouping import cluster_labels, evenly_spread
from ..pack.images import Picture
from ..pack.items import Item, Items
from ..pack.task_data import TaskData
from .matching import OUT_OF_STEP, Matcher

SEED = 0

_Cluster = list[Item]  # rows that are asked together or not at all


def draw(items: Items, benchmark: Benchmark, share: float, seed: int = SEED) -> set[int]:
    """The positions of the rows in the subset. At least one image is taken, and one of each subtask."""

    def sort_key(cluster: _Cluster) -> tuple[int, str, bytes]:
        name = min(label for row in cluster for label in _labels(row, benchmark))
        question = min(row.question for row in cluster)
        return len(cluster), question, hashlib.sha256(f"{seed}/{name}".encode()).digest()

    strata = defaultdict(list)
    for cluster in sorted(_clusters(items, benchmark), key=sort_key):
        categories = {row.category for row in cluster}
        if benchmark.splits:
            categories = {split for category in categories for split in category.split(",")}
        strata[tuple(sorted(categories))].append(cluster)
    queue = []  # each cluster, after the share from which on it is taken
    for stratum, clusters in sorted(strata.items()):
        random = Random(f"{seed}/{stratum}")
        turn = random.random()
        # A subtask is scored on its own. Any other stratum is rounded up or down by chance, or rare
        # categories would weigh too much.
        start = 0 if benchmark.subtasks else random.random()
        # Any share then has its part of the images with many questions, and of each kind of question.
        spread = evenly_spread(clusters, turn)
        queue += [((rank + start) / len(clusters), cluster) for rank, cluster in enumerate(spread)]
    queue.sort(key=lambda entry: entry[0])
    count = max(math.ceil(round(share * len(queue), 9)), len(strata) if benchmark.subtasks else 1)
    return {row.position for _, cluster in queue[:count] for row in cluster}


def follow(data: TaskData, reference: TaskData, drawn: set[int], share: float) -> set[int]:
    """The positions of a translation's rows on the images that were drawn from the reference."""
    benchmark, partners = data.benchmark, _partners(data, reference)
    by_image = {label: item for item in reference.items if item.images for label in _labels(item, benchmark)}
    lookalikes = _Lookalikes(reference)

    def on_images(rows: Items) -> list[Item]:
        return [by_image[label] for row in rows for label in _labels(row, benchmark) if label in by_image]

    def counterparts(cluster: _Cluster) -> list[Item]:
        # The very same picture is surer than a partner, which a lost row may have shifted.
        if same := on_images(cluster):
            return same
        if paired := [partners[row.id] for row in cluster if row.id in partners]:
            return paired
        originals = tuple(lookalikes.original(data.pictures[digest]) for digest in cluster[0].images)
        return on_images([replace(cluster[0], images=originals)])

    taken, unknown = set(), []
    for cluster in _clusters(data.items, benchmark):
        known = counterparts(cluster)
        if not known:
            unknown += cluster
        elif any(row.position in drawn for row in known):
            taken |= {row.position for row in cluster}
    return taken | draw(unknown, benchmark, share)


def _partners(data: TaskData, reference: TaskData) -> dict[str, Item]:
    """By id, the reference's row with the same question."""
    if "alignment" in data.source:
        by_id = {item.id: item for item in reference.items}
        return {item.id: by_id[item.key] for item in data.items if item.key}
    # The reference is not English, or was not at hand as the data loaded.
    pairing = Matcher(data.items, reference.items, data.benchmark).best()
    if not pairing or data.benchmark.parallel is False:
        return {}
    return {row.id: partner for row, partner, difference in pairing.pairs if difference != OUT_OF_STEP}


class _Lookalikes:
    def __init__(self, reference: TaskData) -> None:
        self._pictures = reference.pictures.values()

    @cached_property
    def _thumbnails(self) -> tuple[list[Picture], Any]:
        sound = [picture for picture in self._pictures if not picture.fault()]
        return sound, np.array(list(map(_thumbnail, sound)))

    def original(self, picture: Picture) -> str:
        """The digest of the reference's image that the picture is a copy of, or else its own."""
        sound, thumbnails = self._thumbnails
        if not sound:
            return picture.digest
        distances = ((thumbnails - _thumbnail(picture)) ** 2).sum(axis=1)
        nearest: Picture = sound[distances.argmin()]
        return nearest.digest if nearest.is_like(picture) else picture.digest


def _thumbnail(picture: Picture) -> Any:
    return np.asarray(picture.decode(64).resize((12, 12)), np.float32).ravel()


def _labels(item: Item, benchmark: Benchmark) -> list[str]:
    """Of its images, or its own if it has none. Subtasks share a few pictures, and are drawn apart."""
    return [f"{item.category if benchmark.subtasks else ''}/{name}" for name in item.images or [item.id]]


def _clusters(items: Items, benchmark: Benchmark) -> list[_Cluster]:
    """As `Item.cluster`, but within subtasks, and for rows that will be set aside too."""
    labels = cluster_labels(items, [_labels(item, benchmark) for item in items])
    clusters = defaultdict(list)
    for item, label in zip(items, labels, strict=True):
        clusters[label].append(item)
    return list(clusters.values())

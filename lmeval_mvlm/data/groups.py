"""What a task's rows owe to each other: unique ids, a fair order, and which of them share an image."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from ..pack.benchmarks import Benchmark
from ..pack.grouping import grouping_of
from ..pack.items import Item, Items
from ..pack.task_data import Refuse


def make_ids_unique(items: Items, benchmark: Benchmark, refuse: Refuse) -> None:
    """Splits that are numbered afresh give `random/7`. An id that rows share gives `7#1` and `7#2`."""
    if len({item.id for item in items}) == len(items):
        return
    for item in items:
        if benchmark.splits and item.category:
            item.id = f"{item.category}/{item.id}"
    identity = grouping_of(benchmark).identity
    totals, so_far = Counter(item.id for item in items), Counter[str]()
    seen = set()
    for item in items:
        if totals[item.id] > 1:
            if identity(item) in seen:
                refuse(item, "row_repeated", "it repeats a row, and would count twice")
            seen.add(identity(item))
            so_far[item.id] += 1
            item.id = f"{item.id}#{so_far[item.id]}"


def asking_order(items: Items, benchmark: Benchmark) -> list[Item]:
    """Circles and pairs come whole and parts take turns, so that `--limit` rows can be scored."""
    groups: dict[str | int, list[Item]] = defaultdict(list)
    for item in items:
        groups[item.group or item.position].append(item)
    queues: dict[str, list[list[Item]]] = defaultdict(list)
    for group in groups.values():
        group.sort(key=lambda item: not item.original)
        queues[group[0].category if benchmark.parts else ""].append(group)
    turns = chain.from_iterable(zip_longest(*queues.values()))
    return [item for group in turns if group for item in group]


def cluster_labels(items: Items, image_labels: Sequence[str]) -> list[str]:
    """For each row, the lowest label among the rows that images, circles and pairs tie to it."""
    joined: dict[str, str] = {}  # a label, and a lower one of its cluster

    def lowest(label: str) -> str:
        while label in joined:
            label = joined[label]
        return label

    label_of_group: dict[str, str] = {}
    for item, label in zip(items, image_labels, strict=True):
        if item.group:
            first = label_of_group.setdefault(item.group, label)
            low, high = sorted((lowest(label), lowest(first)))
            if low != high:
                joined[high] = low
    return [lowest(label) for label in image_labels]

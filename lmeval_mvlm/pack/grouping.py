"""Rows that are scored or drawn together: circles, pairs and those on one image, and their order."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, zip_longest
from typing import ClassVar, TypeVar

from .benchmarks import ROTATION_STRIDE, Benchmark
from .items import Item, Items
from .task_data import Fault, Refuse

_T = TypeVar("_T")
# Steps of this length around a circle leave any run of them evenly spread.
_GOLDEN = (5**0.5 - 1) / 2
# Where pictures have several questions each, names that hardly repeat name rows and not pictures.
_MAX_NAMES_PER_ROW = 0.75
_NUMBERING_OF_ROTATIONS = (
    "questions repeat with their options rotated, and the ids do not show it. "
    "The rotations of question 7 need the ids 1000007, 2000007 and so on"
)


class Grouping:
    """Each row stands alone."""

    roles: ClassVar[tuple[str, ...]] = ()  # the columns that only this grouping reads
    needs: ClassVar[tuple[str, ...]] = ()  # the columns that it cannot do without
    sample_scene: ClassVar[str] = ""  # of data/sample.py, where the kind's own would not do

    def assign(self, items: Items, pair_cells: Sequence[str], refuse: Refuse) -> None:
        """Set each item's `group`, `group_size` and `original`. Ids are still the source's own."""

    def identity(self, item: Item) -> Hashable:
        """What no two rows may share."""
        return item.id, item.category, item.question, item.options

    def whole_sizes(self, items: Items) -> dict[str, int]:
        """The rows that a group should have, where the data may lack some that `group_size` leaves out."""
        return {}

    def run_notes(self, items: Items) -> list[str]:
        """What a reader of the score must know."""
        return []

    def check_notes(self, items: Items) -> list[str]:
        """What `mvlm check` says before a run."""
        return self.run_notes(items)

    def faults(self, items: Items, file: str) -> list[Fault]:
        """Groups that the data itself shows to be incomplete."""
        return []

    def shortened(self, english_row: Item, rows: int, file: str) -> list[Fault]:
        """The fault of a translation that has only so many `rows` of an English row's group."""
        return []


class Circles(Grouping):
    """A question is asked once for each rotation of its options."""

    def assign(self, items: Items, pair_cells: Sequence[str], refuse: Refuse) -> None:
        for item in items:
            # A translation may mark its ids, as in `de_1000007`.
            if numbered := item.has_id and re.fullmatch(r"\D*(\d{1,18})\D*", item.id):
                rotation, question = divmod(int(numbered[1]), ROTATION_STRIDE)
                item.group, item.original = str(question), rotation == 0
        rotated = _has_rotations(items)
        for item in items:
            if not (rotated and item.group):
                item.group = item.id
        if not rotated and _look_rotated(items):
            for item in items:
                refuse(item, "circle_ambiguous", _NUMBERING_OF_ROTATIONS)
        sizes = Counter(item.group for item in items)
        for item in items:
            item.group_size = sizes[item.group]

    def identity(self, item: Item) -> Hashable:
        return item.id  # which says what rotation a row is

    def whole_sizes(self, items: Items) -> dict[str, int]:
        """One row for each option that moves. "None of these" stays."""
        if not _has_rotations(items):
            return {}
        circles = defaultdict(list)
        for item in items:
            circles[item.group].append(item.options)
        sizes = {}
        for group, orders in circles.items():
            if len(orders) == 1:
                moving = len(orders[0])
            else:
                moving = sum(len(set(options)) > 1 for options in zip_longest(*orders))
            sizes[group] = max(len(orders), moving)
        return sizes

    def run_notes(self, items: Items) -> list[str]:
        sizes = self.whole_sizes(items)
        short = {item.group for item in items if item.group_size < sizes.get(item.group, 0)}
        if not short:
            return []
        lacking = f"{len(short):,} of {len(sizes):,} questions lack some rotations of their options"
        return [f"{lacking}, so circular_acc may be too high"]

    def check_notes(self, items: Items) -> list[str]:
        if not _has_rotations(items):
            return ["no question has its options rotated, so circular_acc cannot be computed"]
        return self.run_notes(items)

    def faults(self, items: Items, file: str) -> list[Fault]:
        with_original = {item.group for item in items if item.original}
        without = dict.fromkeys(item.group for item in items if item.group not in with_original)
        detail = "it has rotations, but no row in the original order"
        return [Fault("circle_short", file, group, detail) for group in without]

    def shortened(self, english_row: Item, rows: int, file: str) -> list[Fault]:
        detail = f"it has {rows} orders of its options, and English has {english_row.group_size}"
        return [Fault("circle_short", file, english_row.group, detail)]


def _has_rotations(items: Items) -> bool:
    return not all(item.original for item in items)


def _look_rotated(items: Items) -> bool:
    """Renumbered rotations would each count as a question. A few may be chance; half the rows are not."""
    orders = defaultdict(set)
    for item in items:
        orders[item.image, item.question, item.hint, tuple(sorted(item.options))].add(item.options)
    rotations = sum(len(of_question) - 1 for of_question in orders.values())
    return 2 * rotations >= len(items)


class Pairs(Grouping):
    """Within a subtask, each image has two questions."""

    roles = ("pair",)
    needs = ("category",)
    sample_scene = "pairs"

    def assign(self, items: Items, pair_cells: Sequence[str], refuse: Refuse) -> None:
        """Pair by whichever name makes the most pairs. One that differs on every row says nothing."""
        image_names = [item.image_name for item in items]
        digests = [item.image for item in items]
        ids = [item.id if item.has_id else "" for item in items]
        groups, most_pairs = [""] * len(items), -1
        for names in (image_names, pair_cells, digests, ids):
            proposed = [f"{item.category}/{name}" for item, name in zip(items, names, strict=True)]
            counts = list(Counter(proposed).values())
            if all(names) and max(counts) > 1 and counts.count(2) > most_pairs:
                groups, most_pairs = proposed, counts.count(2)
        sizes = Counter(groups)
        for item, group in zip(items, groups, strict=True):
            item.group, item.group_size = group, 2
            if group and sizes[group] > 2:
                refuse(item, "pair_ambiguous", f"{sizes[group]} rows of its subtask share its image, not 2")

    def faults(self, items: Items, file: str) -> list[Fault]:
        sizes = Counter(item.group for item in items)
        alone = [item for item in items if not item.group or sizes[item.group] < item.group_size]
        detail = "no second question shares its subtask and image"
        return [Fault("pair_short", file, item.id, detail) for item in alone]


def grouping_of(benchmark: Benchmark) -> Grouping:
    if benchmark.kind.rotates:
        return Circles()
    return Pairs() if benchmark.subtasks else Grouping()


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


def evenly_spread(ordered: Sequence[_T], turn: float = 0.5) -> list[_T]:
    """In an order of which any stretch is spread over all of the given one. Each `turn` gives another."""
    places = sorted(range(len(ordered)), key=lambda place: (turn + place * _GOLDEN) % 1)
    return [ordered[place] for place in places]


def set_clusters(items: Items, benchmark: Benchmark, language: str, has_images: bool = False) -> None:
    """Rows that share an image, a circle or a pair get one label. Only digests hold across tasks.

    `has_images` says that the images were loaded, so that a row without any stands alone.
    """
    task = benchmark.task(language)
    if has_images or all(item.images for item in items):
        labels = [item.images or (f"{task}/{item.id}",) for item in items]
    else:
        labels = [(name,) for name in _image_names(items, benchmark, task)]
    for item, cluster in zip(items, cluster_labels(items, labels), strict=True):
        item.cluster = cluster


def _image_names(items: Items, benchmark: Benchmark, task: str) -> list[str]:
    """One for each row's image, or all "" where that is unknown, as it may be in saved replies."""
    names = [item.image_name for item in items]
    if benchmark.about.get("one_question_an_image"):
        names = [item.id for item in items]
    elif benchmark.subtasks or not all(names):
        # Names repeat across subtasks. A pair or a circle is one picture whatever it is called.
        names = [item.group for item in items]
    elif not items[0].group and len(set(names)) > _MAX_NAMES_PER_ROW * len(names):
        names = [""] * len(items)
    # Languages with their own questions have no keys to join them, and may still share images.
    scope = benchmark.name if benchmark.parallel is False else task
    return [f"{scope}/{name}" for name in names] if all(names) else [""] * len(items)


def cluster_labels(items: Items, image_labels: Sequence[Sequence[str]]) -> list[str]:
    """For each row, the lowest label among the rows that any of its images, a circle or a pair ties to it."""
    joined: dict[str, str] = {}  # a label, and a lower one of its cluster

    def lowest(label: str) -> str:
        while label in joined:
            label = joined[label]
        return label

    def join(labels: Iterable[str]) -> None:
        low, *others = sorted(set(map(lowest, labels)))
        joined.update(dict.fromkeys(others, low))

    label_of_group: dict[str, str] = {}
    for item, labels in zip(items, image_labels, strict=True):
        if item.group:
            join((label_of_group.setdefault(item.group, labels[0]), *labels))
        elif len(labels) > 1:
            join(labels)
    return [lowest(labels[0]) for labels in image_labels]

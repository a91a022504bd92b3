"""What rows owe to each other: unique ids, circles of rotations and pairs."""

import re
from collections import Counter, defaultdict
from itertools import chain, zip_longest

from ..pack.benchmarks import ROTATION_STRIDE, Benchmark
from ..pack.items import Item, Items
from ..pack.kinds import CIRCULAR
from ..pack.task_data import Refuse


def assign_units(items: Items, pairs: list[str], of: Benchmark, refuse: Refuse) -> None:
    """`pairs` has each row's cell of that role. Ids are the source's own until this has run."""
    if of.kind == CIRCULAR:
        _circles(items, refuse)
    elif of.subtasks:
        _pairs(items, pairs, refuse)
    if len({item.id for item in items}) < len(items):
        _unique_ids(items, of, refuse)


def _unique_ids(items: Items, benchmark: Benchmark, refuse: Refuse) -> None:
    """Splits that are numbered afresh give `random/7`. An id that rows share gives `7#1` and `7#2`."""
    for item in items if benchmark.splits else ():
        item.id = f"{item.category}/{item.id}" if item.category else item.id
    totals, so_far = Counter(item.id for item in items), Counter[str]()
    firsts: dict[object, Item] = {}
    for item in (item for item in items if totals[item.id] > 1):
        # The id says which rotation a row is, so no two of those can share one.
        content = item.category, item.question, item.options
        key = item.id if benchmark.kind == CIRCULAR else (item.id, content)
        if firsts.setdefault(key, item) is not item:
            refuse(item, "row_repeated", "it repeats a row, and would count twice")
        so_far[item.id] += 1
        item.id = f"{item.id}#{so_far[item.id]}"


def _circles(items: Items, refuse: Refuse) -> None:
    for item in items:
        # A translation may mark its ids, as in `de_1000007`.
        if numbered := item.has_id and re.fullmatch(r"\D*(\d{1,18})\D*", item.id):
            rotation, question = divmod(int(numbered[1]), ROTATION_STRIDE)
            item.group, item.original = str(question), rotation == 0
    rotated = not all(item.original for item in items)
    orders = defaultdict(set)
    for it in items:
        it.group = (rotated and it.group) or it.id
        orders[it.image, it.question, it.hint, tuple(sorted(it.options))].add(it.options)
    # Renumbered rotations would each count as a question. A few may be chance; half the rows are not.
    if not rotated and 2 * sum(len(it) - 1 for it in orders.values()) >= len(items):
        for item in items:
            refuse(item, "circle_ambiguous", "rotation n of q needs id q + n × 1000000")
    sizes = Counter(item.group for item in items)
    for item in items:
        item.group_size = sizes[item.group]


def _pairs(items: Items, pairs: list[str], refuse: Refuse) -> None:
    """Pair by whichever of these makes the most pairs. A name that differs on every row says nothing."""
    ids = [item.id if item.has_id else "" for item in items]
    units, most_pairs = [""] * len(items), -1
    for names in ([i.image_name for i in items], pairs, [i.image for i in items], ids):
        keys = [f"{it.category}/{name}" for it, name in zip(items, names, strict=True)]
        counts = list(Counter(keys).values())
        if all(names) and max(counts) > 1 and counts.count(2) > most_pairs:
            units, most_pairs = keys, counts.count(2)
    sizes = Counter(units)
    for item, unit in zip(items, units, strict=True):
        item.group, item.group_size = unit, 2
        if unit and sizes[unit] > 2:
            refuse(item, "pair_ambiguous", f"{sizes[unit]} rows share its image, not 2")


def asking_order(items: Items, benchmark: Benchmark) -> list[Item]:
    """Circles and pairs come whole and parts take turns, so that `--limit` rows can be scored."""
    units: dict[str | int, list[Item]] = defaultdict(list)
    for item in items:
        units[item.group or item.position].append(item)
    queues: dict[str, list[list[Item]]] = defaultdict(list)
    for unit in units.values():
        unit.sort(key=lambda item: not item.original)
        queues[unit[0].category if benchmark.parts else ""].append(unit)
    turns = chain.from_iterable(zip_longest(*queues.values()))
    return [item for unit in turns for item in unit or ()]


def whole_sizes(items: Items) -> dict[str, int]:
    """The rows that each circle should have: one for each option that moves. "None of these" stays."""
    if all(item.original for item in items):
        return {}
    circles = defaultdict(list)
    for item in items:
        circles[item.group].append(item.options)
    sizes = {}
    for unit, orders in circles.items():
        moving = sum(len(set(place)) > 1 for place in zip_longest(*orders))
        sizes[unit] = max(len(orders), moving if orders[1:] else len(orders[0]))
    return sizes


def note_on_short_circles(items: Items) -> str:
    sizes = whole_sizes(items)
    short = {item.group for item in items if item.group_size < sizes.get(item.group, 0)}
    if not short:
        return ""
    return f"{len(short):,} of {len(sizes):,} circles lack rotations, so circular_acc may be too high"

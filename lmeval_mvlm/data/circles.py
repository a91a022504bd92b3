"""Circles that lack rotations, as those of a file that was cut short do."""

from collections import defaultdict
from itertools import zip_longest

from ..pack.items import Items


def whole_sizes(items: Items) -> dict[str, int]:
    """The rows that each circle should have: one for each option that moves. "None of these" stays."""
    if all(item.original for item in items):
        return {}
    circles = defaultdict(list)
    for item in items:
        circles[item.unit].append(item.options)
    sizes = {}
    for unit, orders in circles.items():
        moving = sum(len(set(place)) > 1 for place in zip_longest(*orders))
        sizes[unit] = max(len(orders), moving if orders[1:] else len(orders[0]))
    return sizes


def note_on_short_circles(items: Items) -> str:
    sizes = whole_sizes(items)
    short = {item.unit for item in items if item.unit_size < sizes.get(item.unit, 0)}
    if not short:
        return ""
    return f"{len(short):,} of {len(sizes):,} circles lack rotations, so circular_acc may be too high"

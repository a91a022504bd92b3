"""Which rows of two versions of a benchmark are the same question, and where those disagree."""

import re
from dataclasses import replace
from functools import cache
from posixpath import basename, splitext
from typing import Any, NamedTuple

from ..benchmarks import Benchmark
from ..items import Item, Items
from ..languages import Language
from ..prompts import without_instruction
from .names import count_words, words
from .task_data import TaskData


GOLD_DIFFERS, OUT_OF_STEP = "gold_differs", "out_of_step"
MENDED, UNCHECKED = "golds gave way to the English ones", "the golds are unchecked"
_MOST_GOLDS_MENDED = 0.2


class Pairing(NamedTuple):
    partners: dict[int, Item]  # the reference's item, by the position of ours
    disagreements: dict[int, str]  # GOLD_DIFFERS or OUT_OF_STEP, by the same


def by_id(ours: Items, reference: Items, _: Benchmark) -> list[tuple[Item, Item]]:
    theirs = {item.id: item for item in reference if item.has_id}
    return [(it, theirs[it.id]) for it in ours if it.has_id and it.id in theirs]


def pair(ours: Items, reference: Items, benchmark: Benchmark, key: Any) -> Pairing:
    """`key`, such as `by_id`, proposes the pairs."""
    pairs, found = key(ours, reference, benchmark), {}
    taken = {item.image for item in reference if item.image}
    for item, other in pairs:
        if _strays(item, other, benchmark, taken):
            found[item.position] = OUT_OF_STEP
        elif _differ(item.gold, other.gold):
            found[item.position] = GOLD_DIFFERS
    return Pairing({item.position: other for item, other in pairs}, found)


def with_english_golds(ours: TaskData, english: TaskData) -> TaskData:
    """A yes/no gold that differs or is unread gives way, where rows pair by id and image."""
    known, odd, benchmark = ours.pictures | english.pictures, set(), ours.benchmark
    alike = cache(lambda a, b: a and b and known[a].is_like(known[b]))
    partners, found = pair(ours.items, english.items, benchmark, by_id)
    pairs = [(ours.items[place], other) for place, other in partners.items()]
    for a, b in pairs:
        shown = same_image(a, b, benchmark) or alike(a.image, b.image)
        if not shown or found.get(a.position) == OUT_OF_STEP:
            odd |= {a.image, b.image}  # after a lost row, ids shift within them too
    golds = {a.id: b.gold or a.gold for a, b in pairs if not {a.image, b.image} & odd}
    if 2 * len(golds) < min(len(ours.items), len(english.items)):
        return ours.noting(f"{UNCHECKED}: ids and images do not pair", ids_pair=False)
    count = sum(golds.get(it.id, it.gold) != it.gold for it in ours.items)
    if count > _MOST_GOLDS_MENDED * len(golds):
        return ours.noting(f"{UNCHECKED}: {count:,} of {len(golds):,} differ")
    if odd and (rows := len(ours.items) - len(golds)):
        ours = ours.noting(f"{UNCHECKED} in {rows:,} rows: ids and images do not pair")
    items = [replace(it, gold=golds.get(it.id, it.gold)) for it in ours.items]
    mended = {("gold_unreadable", it.id) for it in items if it.gold}
    left = [it for it in ours.unscorable if (it.kind, it.id) not in mended]
    note, data = f"{count:,} {MENDED}", replace(ours, items=items, unscorable=left)
    return data.noting(note, gold_disagreements=count) if count else data


def is_copy(ours: Items, english: Items, language: Language) -> bool:
    """Questions such as "2 + 2?" are the same in any language, so most must have words."""
    bare = str if ours[0].options else lambda it: without_instruction(it, language)
    originals = {words(bare(it)) for it in {item.question for item in english}}
    same = all(words(bare(it.question)) in originals for it in ours)
    return same and 2 * sum(count_words(bare(x.question)) > 1 for x in ours) > len(ours)


def image_name(item: Item, benchmark: Benchmark) -> str:
    """The name without what differs between copies. A choice's may be `7/image.png`."""
    name = item.image_name and splitext(item.image_name.replace("\\", "/"))[0]
    numbered = not benchmark.yes_no and re.search(r"[^/]*\d[^/]*(/[^/\d]*)*$", name)
    return numbered[0] if numbered else basename(name)


def same_image(item: Item, other: Item, benchmark: Benchmark) -> bool:
    same = bool(item.image) and item.image == other.image
    return same or image_name(item, benchmark) == (image_name(other, benchmark) or None)


def _strays(item: Item, other: Item, benchmark: Benchmark, taken: set[str]) -> bool:
    # A strange image may be the same picture encoded again. That of another row cannot be.
    named = item.image_name and other.image_name
    moved = named or (other.image and item.image in taken)
    apart = benchmark.parts and _differ(item.category, other.category)
    return bool(apart or (moved and not same_image(item, other, benchmark)))


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other

"""Which rows of two versions of a benchmark are the same question, and where those disagree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from posixpath import basename, splitext
from typing import Any, NamedTuple

from ..pack.benchmarks import Benchmark
from ..pack.items import Item, Items, tuple_of
from ..pack.kinds import without_instruction
from ..pack.languages import Language
from ..pack.task_data import Fault, TaskData
from ..pack.text import count_words, words

GOLD_DIFFERS, OUT_OF_STEP = "gold_differs", "out_of_step"
MENDED, UNCHECKED = "golds gave way to the English ones", "the golds are unchecked"
_MOST_GOLDS_MENDED = 0.2

Pairs = list[tuple[Item, Item]]

# Translation flips a gold here and there. Rows that are out of step disagree half of the time or more.
_MOST_DISAGREEMENT, _FEWEST_GOLDS = 0.3, 20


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
    items = [replace(it, golds=tuple_of(golds.get(it.id, it.gold))) for it in ours.items]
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
    numbered = not benchmark.kind.answers_are_words and re.search(r"[^/]*\d[^/]*(/[^/\d]*)*$", name)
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


def by_image(ours: Items, reference: Items, benchmark: Benchmark) -> Pairs:
    both = (*ours, *reference)
    named = all(item.image_name for item in both)
    if not named and not all(item.image for item in both):
        return []
    # Image names repeat across subtasks, and each split asks about each image.
    by_part = bool(benchmark.parts) and all(item.category for item in both)

    def grouped(items: Items) -> dict[tuple[str, str], list[Item]]:
        groups = defaultdict(list)
        for item in sorted(items, key=lambda item: item.position):
            image = image_name(item, benchmark) if named else item.image
            groups[item.category if by_part else "", image].append(item)
        return groups

    theirs = grouped(reference)
    # Within an image only the order tells questions apart, and only if none is missing.
    return [
        found
        for image, group in grouped(ours).items()
        if len(group) == len(theirs.get(image, ()))
        for found in zip(group, theirs[image], strict=True)
    ]


def by_position(ours: Items, reference: Items, _: Benchmark) -> Pairs:
    theirs = {item.position: item for item in reference}
    return [(item, theirs[item.position]) for item in ours if item.position in theirs]


KEYS = {"id": by_id, "image": by_image, "position": by_position}


class Match(NamedTuple):
    key: str
    pairing: Pairing


def best_match(
    ours: Items, reference: Items, benchmark: Benchmark, only: str | None = None, by_ids: bool = True
) -> Match | None:
    """The first key under which the most rows agree, among those that the rows bear out.

    `by_ids` is false where loading has seen that rows with equal ids show other pictures.
    """
    best, most = None, 0
    for key in [only] if only else [key for key in KEYS if by_ids or key != "id"]:
        pairing = pair(ours, reference, benchmark, KEYS[key])
        if key == "position" and not _order_is_known(ours, reference, benchmark, told=bool(only)):
            continue
        agreeing = len(pairing.partners) - len(pairing.disagreements)
        if _holds(pairing, ours, reference) and (best is None or agreeing > most):
            best, most = Match(key, pairing), agreeing
            in_step = set(pairing.disagreements.values()) <= {GOLD_DIFFERS}
            if in_step and len(pairing.partners) == min(len(ours), len(reference)):
                break
    return best


def exact_match(
    ours: Items,
    reference: Items,
    benchmark: Benchmark,
    difference: Callable[[Item, Item], str],
    keys: Iterable[str] = KEYS,
) -> Match:
    """For two copies in one language, whose text proves a pair: the first key with the most equal rows.

    Its disagreements are what `difference` says of a pair.
    """
    found = []
    for key in keys:
        partners = {item.position: other for item, other in KEYS[key](ours, reference, benchmark)}
        pairs = ((item, partners[item.position]) for item in ours if item.position in partners)
        differing = {item.position: what for item, other in pairs if (what := difference(item, other))}
        found.append(Match(key, Pairing(partners, differing)))
        if len(partners) == min(len(ours), len(reference)) and not differing:
            return found[-1]
    return max(found, key=lambda it: (len(it[1].partners) - len(it[1].disagreements), len(it[1].partners)))


def _holds(pairing: Pairing, ours: Items, reference: Items) -> bool:
    partners, found = pairing
    golds = sum(bool(it.gold and partners[it.position].gold) for it in ours if it.position in partners)
    against = sum(kind != GOLD_DIFFERS or golds >= _FEWEST_GOLDS for kind in found.values())
    enough = 2 * len(partners) >= min(len(ours), len(reference))
    return enough and against <= _MOST_DISAGREEMENT * len(partners)


def _order_is_known(ours: Items, reference: Items, benchmark: Benchmark, told: bool) -> bool:
    pairs = by_position(ours, reference, benchmark)
    if all(a.question == b.question or (a.image and a.image == b.image) for a, b in pairs):
        return True
    # Yes and no just alternate. But translation changes no letter, so one that differs is a row out of step.
    golds = [a.gold == b.gold for a, b in pairs if a.gold]
    proven = not benchmark.kind.answers_are_words and 2 * len(golds) > len(pairs) and all(golds)
    return len(ours) == len(reference) and (told or proven)


def disagreements(ours: Items, pairing: Pairing, file: str) -> Iterator[Fault]:
    """What the matcher found, and options that do not line up, as a translation's faults."""
    for item in ours:
        original, kind = pairing.partners.get(item.position), pairing.disagreements.get(item.position)
        if original is None:
            yield Fault("not_in_english", file, item.id, "English has no such row")
            continue
        if kind == GOLD_DIFFERS:
            yield Fault(kind, file, item.id, f"its gold is {item.gold}, and in English {original.gold}")
        elif kind:
            yield Fault(kind, file, item.id, f"English row {original.id} has another image or category")
        if list(map(bool, item.options)) != list(map(bool, original.options)):
            counts = (sum(map(bool, it.options)) for it in (item, original))
            detail = "its {} options do not line up with the {} in English".format(*counts)
            yield Fault("options_differ", file, item.id, detail)

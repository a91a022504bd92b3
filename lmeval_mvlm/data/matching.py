"""Which rows of two versions of a benchmark are the same question, and where those disagree.

Rows are paired by id, by image or by position. Whichever makes the most rows agree is taken.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from posixpath import basename, splitext
from typing import NamedTuple

from ..pack.benchmarks import Benchmark
from ..pack.images import Picture
from ..pack.items import Item, Items
from ..pack.kinds import lettered
from ..pack.task_data import Fault

GOLD_DIFFERS, OUT_OF_STEP, NOT_IN_ENGLISH = "gold_differs", "out_of_step", "not_in_english"

# Translation flips a gold here and there. Rows that are out of step disagree half of the time or more.
_MOST_DISAGREEMENT = 0.3
_FEWEST_GOLDS = 20  # with fewer, those that differ prove nothing

Partners = dict[int, Item]  # the reference's item, by the position of the row
Difference = Callable[[Item, Item], str]  # how a row differs from its partner, or ""


class Pair(NamedTuple):
    row: Item
    partner: Item  # the reference's
    difference: str = ""


class Pairing(NamedTuple):
    by: str  # one of KEYS
    pairs: list[Pair]
    unpaired: Items = ()  # the rows with no partner

    def having(self, difference: str) -> list[Pair]:
        return [pair for pair in self.pairs if pair.difference == difference]

    @property
    def agreeing(self) -> int:
        return len(self.having(""))


def _by_id(items: Items, reference: Items, benchmark: Benchmark) -> Partners:
    by_id = {item.id: item for item in reference if item.has_id}
    return {item.position: by_id[item.id] for item in items if item.has_id and item.id in by_id}


def _by_image(items: Items, reference: Items, benchmark: Benchmark) -> Partners:
    both = (*items, *reference)
    named = all(item.image_name for item in both)
    if not named and not all(item.image for item in both):
        return {}
    # Image names repeat across subtasks, and each split asks about each image.
    by_part = bool(benchmark.parts) and all(item.category for item in both)

    def grouped(rows: Items) -> dict[tuple[str, str], list[Item]]:
        groups = defaultdict(list)
        for item in sorted(rows, key=lambda item: item.position):
            image = _image_name(item, benchmark) if named else item.image
            groups[item.category if by_part else "", image].append(item)
        return groups

    partners = {}
    reference_groups = grouped(reference)
    for image, group in grouped(items).items():
        # Within an image only the order tells questions apart, and only if none is missing.
        if len(group) == len(reference_groups[image]):
            for item, partner in zip(group, reference_groups[image], strict=True):
                partners[item.position] = partner
    return partners


def _by_position(items: Items, reference: Items, benchmark: Benchmark) -> Partners:
    return {item.position: item for item in reference}


KEYS = {"id": _by_id, "image": _by_image, "position": _by_position}


def _pair(key: str, items: Items, reference: Items, benchmark: Benchmark, difference: Difference) -> Pairing:
    partners = KEYS[key](items, reference, benchmark)
    pairs, unpaired = [], []
    for item in items:
        if partner := partners.get(item.position):
            pairs.append(Pair(item, partner, difference(item, partner)))
        else:
            unpaired.append(item)
    return Pairing(key, pairs, unpaired)


def exact_match(
    items: Items, reference: Items, benchmark: Benchmark, difference: Difference, keys: Iterable[str] = KEYS
) -> Pairing:
    """Pair two copies of a task in one language, by the first key under which the most rows are equal."""
    pairings = []
    for key in keys:
        pairing = _pair(key, items, reference, benchmark, difference)
        if pairing.agreeing == len(pairing.pairs) == min(len(items), len(reference)):
            return pairing
        pairings.append(pairing)
    return max(pairings, key=lambda pairing: (pairing.agreeing, len(pairing.pairs)))


class Matcher:
    """Pairs a translation with its reference. Their texts differ, so golds and images are the evidence."""

    def __init__(
        self,
        items: Items,
        reference: Items,
        benchmark: Benchmark,
        pictures: Mapping[str, Picture] | None = None,
    ) -> None:
        """With `pictures`, by digest, a pair must also look alike, whatever its images are called."""
        self._items, self._reference, self._benchmark = items, reference, benchmark
        self._pictures = pictures or {}
        self._reference_images = {digest for item in reference for digest in item.images}
        # Saved replies and text-only data have none.
        self._have_images = bool(self._reference_images) and any(item.images for item in items)
        self.most_pairs = min(len(items), len(reference))

    def pair_by(self, key: str) -> Pairing:
        return _pair(key, self._items, self._reference, self._benchmark, self._difference)

    def best(self, declared: str | None = None, by_ids: bool = True) -> Pairing | None:
        """The first key under which the most rows agree, or the `declared` one. None if too few agree.

        `by_ids` is false where rows with equal ids are known to show other pictures.
        """
        keys = [declared] if declared else [key for key in KEYS if by_ids or key != "id"]
        best = None
        for pairing in map(self.pair_by, keys):
            if pairing.by == "position" and not self._order_is_known(pairing, bool(declared)):
                continue
            if self._enough_agree(pairing) and (best is None or pairing.agreeing > best.agreeing):
                best = pairing
                if len(best.pairs) == self.most_pairs and not best.having(OUT_OF_STEP):
                    break
        return best

    def _enough_agree(self, pairing: Pairing) -> bool:
        pairs, against = pairing.pairs, len(pairing.having(OUT_OF_STEP))
        if sum(bool(row.gold and partner.gold) for row, partner, _ in pairs) >= _FEWEST_GOLDS:
            against += len(pairing.having(GOLD_DIFFERS))
        return 2 * len(pairs) >= self.most_pairs and against <= _MOST_DISAGREEMENT * len(pairs)

    def _order_is_known(self, by_position: Pairing, declared: bool) -> bool:
        pairs = by_position.pairs
        if all(row.question == partner.question or _same_bytes(row, partner) for row, partner, _ in pairs):
            return True
        if len(self._items) != len(self._reference):
            return False
        # Yes and no just alternate. But translation changes no letter, so letters that all agree are proof.
        golds_agree = [row.gold == partner.gold for row, partner, _ in pairs if row.gold]
        all_agree = 2 * len(golds_agree) > len(pairs) and all(golds_agree)
        return declared or (all_agree and not self._benchmark.kind.answers_are_words)

    def _difference(self, row: Item, partner: Item) -> str:
        other_part = self._benchmark.parts and _differ(row.category, partner.category)
        if other_part or self._has_other_images(row, partner):
            return OUT_OF_STEP
        is_open = not self._benchmark.kind.answers(row.options)  # and so its gold may be translated
        return GOLD_DIFFERS if _differ(row.gold, partner.gold) and not is_open else ""

    def _has_other_images(self, row: Item, partner: Item) -> bool:
        if _same_bytes(row, partner):
            return False
        if self._have_images and len(row.images) != len(partner.images):
            return True
        differing = [
            (own, other) for own, other in zip(row.images, partner.images, strict=False) if own != other
        ]
        if any(_look_unlike(self._pictures.get(own), self._pictures.get(other)) for own, other in differing):
            return True
        # An image that the reference lacks may only be encoded differently. Another row's image is misplaced.
        misplaced = any(own in self._reference_images for own, _ in differing)
        named = bool(row.image_name and partner.image_name)
        return (named or misplaced) and not same_image(row, partner, self._benchmark)


def _look_unlike(one: Picture | None, other: Picture | None) -> bool:
    """An image that is missing or damaged has a fault of its own."""
    if not one or not other or one.fault() or other.fault():
        return False
    return not one.is_like(other)


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other


def _same_bytes(item: Item, other: Item) -> bool:
    return bool(item.images) and item.images == other.images


def same_image(item: Item, other: Item, benchmark: Benchmark) -> bool:
    if _same_bytes(item, other):
        return True
    name = _image_name(item, benchmark)
    return bool(name) and name == _image_name(other, benchmark)


def _image_name(item: Item, benchmark: Benchmark) -> str:
    """The name without what differs between copies: its ending, and folders that do not number it."""
    names = []
    for path in item.image_name.replace("\\", "/").splitlines():
        name = splitext(path)[0]
        numbered = benchmark.kind.numbered_folders and re.search(r"[^/]*\d[^/]*(/[^/\d]*)*$", name)
        names.append(numbered[0] if numbered else basename(name))
    return "\n".join(names)


def disagreements(pairing: Pairing, file: str) -> Iterator[Fault]:
    """What the matcher found, and options that do not line up, as a translation's faults."""
    for row, english, difference in pairing.pairs:
        if difference == GOLD_DIFFERS:
            yield Fault(difference, file, row.id, f"its gold is {row.gold}, and in English {english.gold}")
        elif difference:
            yield Fault(difference, file, row.id, f"English row {english.id} has another image or category")
        if list(map(bool, row.options)) != list(map(bool, english.options)):
            detail = f"it has options {_letters(row)}, and English has {_letters(english)}"
            yield Fault("options_differ", file, row.id, detail)
    for row in pairing.unpaired:
        yield Fault(NOT_IN_ENGLISH, file, row.id, "English has no such row")


def _letters(item: Item) -> str:
    return "".join(lettered(item.options)) or "none"

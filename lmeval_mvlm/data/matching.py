"""Which rows of two versions of a benchmark are the same question, and where those disagree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from posixpath import basename, splitext
from typing import NamedTuple

from ..pack.benchmarks import Benchmark
from ..pack.images import Picture
from ..pack.items import Item, Items
from ..pack.kinds import Kind
from ..pack.languages import Language
from ..pack.task_data import Fault
from ..pack.text import count_words, words

GOLD_DIFFERS, OUT_OF_STEP, NOT_IN_ENGLISH = "gold_differs", "out_of_step", "not_in_english"
MENDED = "golds gave way to the English ones"

# Translation flips a gold here and there. Rows that are out of step disagree half of the time or more.
_MOST_DISAGREEMENT, _FEWEST_GOLDS = 0.3, 20

Pairs = list[tuple[Item, Item]]  # a row, and the reference's
Pictures = Mapping[str, Picture]  # by digest


class Pairing(NamedTuple):
    partners: dict[int, Item]  # the reference's item, by the position of the row
    disagreements: dict[int, str]  # GOLD_DIFFERS or OUT_OF_STEP, by the same

    @property
    def agreeing(self) -> int:
        return len(self.partners) - len(self.disagreements)


class Match(NamedTuple):
    key: str  # one of KEYS
    pairing: Pairing


def _by_id(items: Items, reference: Items, benchmark: Benchmark) -> Pairs:
    by_id = {item.id: item for item in reference if item.has_id}
    return [(item, by_id[item.id]) for item in items if item.has_id and item.id in by_id]


def _by_image(items: Items, reference: Items, benchmark: Benchmark) -> Pairs:
    both = (*items, *reference)
    named = all(item.image_name for item in both)
    if not named and not all(item.image for item in both):
        return []
    # Image names repeat across subtasks, and each split asks about each image.
    by_part = bool(benchmark.parts) and all(item.category for item in both)

    def grouped(rows: Items) -> dict[tuple[str, str], list[Item]]:
        groups = defaultdict(list)
        for item in sorted(rows, key=lambda item: item.position):
            image = _image_name(item, benchmark) if named else item.image
            groups[item.category if by_part else "", image].append(item)
        return groups

    pairs: Pairs = []
    reference_groups = grouped(reference)
    for image, group in grouped(items).items():
        # Within an image only the order tells questions apart, and only if none is missing.
        if len(group) == len(reference_groups.get(image, ())):
            pairs += zip(group, reference_groups[image], strict=True)
    return pairs


def _by_position(items: Items, reference: Items, benchmark: Benchmark) -> Pairs:
    by_position = {item.position: item for item in reference}
    return [(item, by_position[item.position]) for item in items if item.position in by_position]


KEYS = {"id": _by_id, "image": _by_image, "position": _by_position}


def pair(
    items: Items, reference: Items, benchmark: Benchmark, key: str, pictures: Pictures | None = None
) -> Pairing:
    """With `pictures`, a pair must also look alike, whatever its images are called."""
    pairing = Pairing({}, {})
    reference_images = {digest for item in reference for digest in item.images}
    have_images = bool(reference_images) and any(item.images for item in items)  # saved replies have none
    for item, partner in KEYS[key](items, reference, benchmark):
        pairing.partners[item.position] = partner
        unlike = have_images and len(item.images) != len(partner.images)
        if pictures and not unlike:
            unlike = any(map(_look_unlike, map(pictures.get, item.images), map(pictures.get, partner.images)))
        if unlike or _is_out_of_step(item, partner, benchmark, reference_images):
            pairing.disagreements[item.position] = OUT_OF_STEP
        elif _differ(item.gold, partner.gold) and benchmark.kind.answers(item.options):  # or it is open
            pairing.disagreements[item.position] = GOLD_DIFFERS
    return pairing


def _is_out_of_step(item: Item, partner: Item, benchmark: Benchmark, reference_images: set[str]) -> bool:
    if benchmark.parts and _differ(item.category, partner.category):
        return True
    # A strange image may be the same picture encoded again. That of another row cannot be.
    digests = zip(item.images, partner.images, strict=False)
    misplaced = any(own != other and own in reference_images for own, other in digests)
    comparable = (item.image_name and partner.image_name) or misplaced
    return bool(comparable) and not same_image(item, partner, benchmark)


def _look_unlike(one: Picture | None, other: Picture | None) -> bool:
    """An image that is missing or damaged has a fault of its own."""
    if not one or not other or one is other:
        return False
    return not (one.fault() or other.fault() or one.is_like(other))


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other


def same_image(item: Item, other: Item, benchmark: Benchmark) -> bool:
    if item.image and item.image == other.image:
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


def best_match(
    items: Items,
    reference: Items,
    benchmark: Benchmark,
    only: str | None = None,
    by_ids: bool = True,
    id_pairing: Pairing | None = None,
    pictures: Pictures | None = None,
) -> Match | None:
    """The first key under which the most rows agree, among those that the rows bear out.

    `by_ids` is false where rows with equal ids are known to show other pictures. A caller that has
    paired the rows by id already gives that `id_pairing`.
    """
    keys = [only] if only else [key for key in KEYS if by_ids or key != "id"]
    best = None
    for key in keys:
        if key == "position" and not _order_is_known(items, reference, benchmark, declared=bool(only)):
            continue
        pairing = (
            id_pairing if id_pairing and key == "id" else pair(items, reference, benchmark, key, pictures)
        )
        if _holds(pairing, items, reference) and (best is None or pairing.agreeing > best.pairing.agreeing):
            best = Match(key, pairing)
            in_step = OUT_OF_STEP not in pairing.disagreements.values()
            if in_step and len(pairing.partners) == min(len(items), len(reference)):
                break
    return best


def _holds(pairing: Pairing, items: Items, reference: Items) -> bool:
    partners = pairing.partners
    paired = [item for item in items if item.position in partners]
    golds = sum(bool(item.gold and partners[item.position].gold) for item in paired)
    against = sum(kind != GOLD_DIFFERS or golds >= _FEWEST_GOLDS for kind in pairing.disagreements.values())
    enough = 2 * len(partners) >= min(len(items), len(reference))
    return enough and against <= _MOST_DISAGREEMENT * len(partners)


def _order_is_known(items: Items, reference: Items, benchmark: Benchmark, declared: bool) -> bool:
    pairs = _by_position(items, reference, benchmark)
    if all(
        row.question == other.question or (row.image and row.image == other.image) for row, other in pairs
    ):
        return True
    # Yes and no just alternate. But translation changes no letter, so one that differs is a row out of step.
    golds_agree = [row.gold == other.gold for row, other in pairs if row.gold]
    proven = not benchmark.kind.answers_are_words and 2 * len(golds_agree) > len(pairs) and all(golds_agree)
    return len(items) == len(reference) and (declared or proven)


def exact_match(
    items: Items,
    reference: Items,
    benchmark: Benchmark,
    difference: Callable[[Item, Item], str],
    keys: Iterable[str] = KEYS,
) -> Match:
    """For two copies in one language, whose text proves a pair: the first key with the most equal rows.

    Its disagreements are what `difference` says of a pair.
    """
    matches = []
    for key in keys:
        partners = {item.position: other for item, other in KEYS[key](items, reference, benchmark)}
        pairs = ((item, partners[item.position]) for item in items if item.position in partners)
        differing = {item.position: what for item, other in pairs if (what := difference(item, other))}
        match = Match(key, Pairing(partners, differing))
        if len(partners) == min(len(items), len(reference)) and not differing:
            return match
        matches.append(match)
    return max(matches, key=lambda match: (match.pairing.agreeing, len(match.pairing.partners)))


def is_copy(items: Items, english: Items, language: Language, kind: Kind) -> bool:
    """Questions such as "2 + 2?" are the same in any language, so most must have words."""
    originals = {words(kind.bare_question(text, language)) for text in {item.question for item in english}}
    wordy = 0
    for item in items:
        question = kind.bare_question(item.question, language)
        if words(question) not in originals:
            return False
        wordy += count_words(question) > 1
    return 2 * wordy > len(items)


def disagreements(items: Items, pairing: Pairing, file: str) -> Iterator[Fault]:
    """What the matcher found, and options that do not line up, as a translation's faults."""
    for item in items:
        original, kind = pairing.partners.get(item.position), pairing.disagreements.get(item.position)
        if original is None:
            yield Fault(NOT_IN_ENGLISH, file, item.id, "English has no such row")
            continue
        if kind == GOLD_DIFFERS:
            yield Fault(kind, file, item.id, f"its gold is {item.gold}, and in English {original.gold}")
        elif kind:
            yield Fault(kind, file, item.id, f"English row {original.id} has another image or category")
        filled, in_english = list(map(bool, item.options)), list(map(bool, original.options))
        if filled != in_english:
            detail = f"its {sum(filled)} options do not line up with the {sum(in_english)} in English"
            yield Fault("options_differ", file, item.id, detail)

"""The keys by which the pack's matcher may pair two versions of a benchmark, and the choice among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..pack.benchmarks import Benchmark
from ..pack.items import Item, Items
from ..pack.load.pairing import GOLD_DIFFERS, Pairing, by_id, image_name, pair
from ..pack.load.task_data import Fault

Pairs = list[tuple[Item, Item]]

# Translation flips a gold here and there. Rows that are out of step disagree half of the time or more.
_MOST_DISAGREEMENT, _FEWEST_GOLDS = 0.3, 20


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
    proven = not benchmark.yes_no and 2 * len(golds) > len(pairs) and all(golds)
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

"""Causes in the questions: faulty translations, and categories that lose more than the rest."""

from collections import Counter, defaultdict
from itertools import compress
from statistics import mode
from typing import Any

import numpy as np

from ...pack.text import joined
from ..pairs import fault_in_words, faulty_among, faulty_rows
from .evidence import Mask, p_larger
from .pairs import Finding, Pairs, percent, sample_of

FAULTY, CATEGORY = "faulty", "category"

_NAMED_AT_MOST = 3
_FEWEST_ROWS = 10  # a smaller category cannot stand out from chance


def loses_more(pairs: Pairs, marked: Mask, level: float, within: Mask | bool = True) -> bool:
    """Both row for row, and for what English is above chance: easy questions have more to lose."""
    rows = pairs.open & within
    above_chance = (pairs.english.right - 1 / pairs.choices)[rows]
    # Where English is at chance, that measure says nothing.
    measures = [np.ones(rows.sum()), *([above_chance] if above_chance.sum() > 0 else [])]
    return all(p_larger(pairs.losses[rows], it, marked[rows], pairs.images[rows]) <= level for it in measures)


def accuracies(pairs: Pairs, marked: Mask) -> tuple[dict[str, Any], str]:
    """The share of right answers in the marked rows and in the others, as figures and as a clause."""
    figures: dict[str, Any] = {"share": float(marked.mean()), "rows": int(marked.sum())}
    for prefix, rows in (("", marked), ("others_", ~marked)):
        figures[f"{prefix}right"] = float(pairs.here.right[rows].mean())
        figures[f"{prefix}english_right"] = float(pairs.english.right[rows].mean())
    right, english, others, others_english = map(percent, list(figures.values())[2:])
    return (
        figures,
        f"it is right on {right} (English {english}), and elsewhere on {others} ({others_english})",
    )


def fault_of_all(pairs: Pairs) -> str:
    """The commonest fault, in words, where no sound translation is found to compare the faulty ones with."""
    sample = sample_of(pairs.open)
    faults = faulty_among(pairs.here.task, pairs.english.task, compress(pairs.here.rows, sample))
    return fault_in_words(mode(faults.values())) if len(faults) == sample.sum() else ""


def faults_that_matter(pairs: Pairs, least: float) -> dict[int, str]:
    """Judging every translation is slow, so the rows that decide the gap are judged first."""
    here, english = pairs.here, pairs.english
    some = faulty_among(here.task, english.task, compress(here.rows, pairs.decisive))
    matter = pairs.could_cost(np.array([row in some for row in here.rows]), least)
    return faulty_rows(here.task, english.task) if matter else {}


def faulty(faults: dict[int, str], pairs: Pairs, level: float) -> Finding | None:
    marked = np.array([row in faults for row in pairs.here.rows])
    if not loses_more(pairs, marked, level):
        return None
    kinds = Counter(faults[row] for row in pairs.here.rows if row in faults)
    figures, clause = accuracies(pairs, marked)
    commonest = ("mostly " if len(kinds) > 1 else "") + fault_in_words(kinds.most_common(1)[0][0])
    sentence = f"{percent(marked.mean())} of the translations are faulty ({commonest}). On those {clause}"
    return Finding(FAULTY, pairs.evening(marked), figures | {"faults": dict(kinds.most_common())}, sentence)


def categories(pairs: Pairs, level: float) -> Finding | None:
    members = _members(pairs)
    worst = [name for name, rows in members.items() if loses_more(pairs, rows, level / len(members))]
    if not worst:
        return None
    marked = np.any([members[name] for name in worst], axis=0)
    if marked.all():
        return None
    worst.sort(key=lambda name: -pairs.losses[members[name] & pairs.open].sum())
    named = [" ".join(name.split()) for name in worst[:_NAMED_AT_MOST]] + (
        [f"{len(worst) - _NAMED_AT_MOST} more"] if worst[_NAMED_AT_MOST:] else []
    )
    names = f"categories {joined(named)} lose" if named[1:] else f"category {named[0]} loses"
    figures, clause = accuracies(pairs, marked)
    sentence = f"The {names} most. There {clause}"
    return Finding(CATEGORY, pairs.evening(marked), figures | {"categories": worst}, sentence)


def _members(pairs: Pairs) -> dict[str, Mask]:
    """By English's names, since categories may be translated too."""
    places, in_splits = defaultdict(list), pairs.here.task.benchmark.splits
    for place, (english, here) in enumerate(zip(pairs.english.outcomes, pairs.here.outcomes, strict=True)):
        category = english.category or here.category
        for name in category.split(",") if in_splits else [category]:
            places[name].append(place)
    places.pop("", None)
    every = np.arange(len(pairs.open))
    return {name: np.isin(every, it) for name, it in places.items() if len(it) >= _FEWEST_ROWS}

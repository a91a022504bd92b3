"""The interval of a weighted sum of scores, from each image's tallies.

This is the Bayesian bootstrap: a resample gives every image a random positive weight, where the classic one
gives it a whole number. So no resample empties a subtask, and each subtask is a stratum of its own.
benchmarks/statistics_simulation.py measures how often the intervals hold.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ..pack.metrics import Floats

SEED = 0
TAIL = 0.025
_RESAMPLES_IN_TAIL = 100  # 4,000 in all for a 95% interval

# With fewer than three images behind a ratio, resampling says nothing about its spread.
_MAX_LEVERAGE = 0.34
# Below this the small-sample correction moves a bound by under 1%, and is not worth slower random numbers.
_SLIGHT_LEVERAGE = 0.007
# How alike the changes within one image are taken to be, where the data has too few to tell.
_CORRELATION = 0.3
_WEIGHTS_AT_ONCE = 2_000_000


class Term(NamedTuple):
    factor: float
    formula: Callable[[Floats], Floats]
    tallies: Floats  # a row for each image; numerators and denominators alternate in the columns


def _top(formula: Callable[[Floats], Floats], columns: int) -> float:
    return float(formula(np.ones(columns)))


def interval(terms: Sequence[Term], tail: float = TAIL) -> tuple[float, float]:
    """Bounds that the truth passes with chance `tail` each. A term has zeros for an image that it lacks."""
    below = [term.tallies[:, 1::2] for term in terms]
    thin = np.any([it.max(axis=0) > _MAX_LEVERAGE * it.sum(axis=0) for it in below], axis=0).repeat(2)
    if thin.all() or not thin.any():
        return _interval(terms, tail)
    # A subtask of two images is in doubt by its own marks, not by those of the whole sum.
    value, reaches = 0.0, []
    for columns in (thin, ~thin):
        part = [term._replace(tallies=np.ascontiguousarray(term.tallies[:, columns])) for term in terms]
        middle = sum(term.factor * float(term.formula(term.tallies.sum(axis=0))) for term in part)
        reaches.append(np.subtract(_interval(part, tail), middle))
        value += middle
    down, up = np.hypot(*reaches)
    return value - float(down), value + float(up)


def _interval(terms: Sequence[Term], tail: float) -> tuple[float, float]:
    extremes = [term.factor * _top(term.formula, term.tallies.shape[1]) for term in terms]
    lowest, highest = sum(min(end, 0) for end in extremes), sum(max(end, 0) for end in extremes)
    kinds, counts = _kinds(np.hstack([term.tallies for term in terms]))
    totals = counts @ kinds
    if not totals[1::2].all():
        return lowest, highest

    def score(totals: Floats) -> Floats:
        parts = np.split(totals, len(terms), axis=-1)
        return np.asarray(
            sum(term.factor * term.formula(part) for term, part in zip(terms, parts, strict=True))
        )

    value = float(score(totals))
    shares = kinds[:, 1::2] / totals[1::2]
    images = _effective_images(terms, shares, counts)
    leverage = shares.max(axis=1)
    if leverage.max() > _MAX_LEVERAGE:
        return all_or_nothing(value, lowest, highest, images, tail)

    random = np.random.default_rng(SEED)
    draws = score(_resampled_totals(random, kinds, counts, leverage, round(_RESAMPLES_IN_TAIL / tail)))
    widening = scipy.special.stdtrit(images - 1, tail) / scipy.special.ndtri(tail)
    draws = np.clip(value + (draws - value) * widening, lowest, highest)
    pulls = images * (value - score(totals - kinds))
    spread = Spread.of(pulls, counts)
    if not lowest < 0 < highest:
        return _with_unseen_images(random, draws, value, (lowest, highest), images, spread, tail)
    # An image with many questions seldom changes in all of them.
    questions = max(1, totals[1::2].max() / counts[kinds[:, 1::2][:, totals[1::2].argmax()] > 0].sum())
    reach = (_CORRELATION + (1 - _CORRELATION) / questions) ** 0.5
    ends = value + reach * (lowest - value), value + reach * (highest - value)
    low, high = _with_unseen_images(random, draws, value, ends, images, spread, tail)
    # Seeing a few changes cannot make a difference surer than seeing none.
    unseen = 1 - tail ** (1 / images)
    return min(low, value + unseen * (ends[0] - value)), max(high, value + unseen * (ends[1] - value))


def _effective_images(terms: Sequence[Term], shares: Floats, counts: Floats) -> float:
    """How many images of equal weight the sum rests on: those of its thinnest term, if all have the same.

    Terms with images of their own add up, by Satterthwaite's rule. Without that, a mean of 39 languages
    would be allowed for as if it had only the images of the smallest.
    """
    by_term = np.array([part.mean(axis=1) for part in np.split(shares, len(terms), axis=1)])
    thinnest = (1 / (by_term**2 @ counts)).min()
    if 2 * ((by_term > 0) @ counts).min() > counts.sum():  # each has most of them: a few may be faulty
        return float(thinnest)
    in_sum = np.abs([term.factor for term in terms]) @ by_term
    return float(max(thinnest, (counts @ in_sum**2) ** 2 / (counts @ in_sum**4)))


def _kinds(tallies: Floats) -> tuple[Floats, Floats]:
    """The distinct rows and how many images have each. Gamma weights add up, so such images are drawn as one.

    They are sorted, which makes an interval independent of the order and names of the images.
    """
    tallies = tallies[tallies.any(axis=1)]
    as_bytes = tallies.view(f"V{tallies.itemsize * tallies.shape[1]}").ravel()
    _, first, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    return tallies[first], counts.astype(np.float64)


def _resampled_totals(
    random: np.random.Generator, kinds: Floats, counts: Floats, leverage: Floats, resamples: int
) -> Floats:
    # Plain exponential weights would give (n - 1) / (n + 1) of the variance in a subtask of n images.
    shape = np.where(leverage > _SLIGHT_LEVERAGE, 1 - 2 * leverage, 1)
    scaled = kinds / shape[:, None]
    totals = np.zeros((resamples, kinds.shape[1]))
    step = _WEIGHTS_AT_ONCE // resamples
    for start in range(0, len(kinds), step):
        shapes = (counts * shape)[start : start + step]
        totals += random.standard_gamma(shapes, (resamples, len(shapes))) @ scaled[start : start + step]
    return totals


class Spread(NamedTuple):
    carriers: float  # how many images the variance rests on: 3 where three answers changed, 0 where none did
    typical: float  # how far such an image lies from the score

    @classmethod
    def of(cls, pulls: Floats, counts: Floats) -> "Spread":
        pulls = pulls.round(6)
        second, fourth = float(counts @ pulls**2), float(counts @ pulls**4)
        return cls(second**2 / fourth, (fourth / second) ** 0.5) if second else cls(0, 0)


def _with_unseen_images(
    random: np.random.Generator,
    draws: Floats,
    value: float,
    ends: tuple[float, float],
    images: float,
    spread: Spread,
    tail: float,
) -> tuple[float, float]:
    """Resampling cannot produce a kind of image that the data lacks, so each bound adds one imagined image.

    With no variation it is the worst possible, which gives the exact binomial bound. With much, it is half a
    typical image on each side, as in the Jeffreys interval.
    """
    doubt = 1 / (1 + spread.carriers)
    seen, near, far = (
        random.standard_gamma(size, len(draws)) for size in (images, (1 + doubt) / 2, (1 - doubt) / 2)
    )
    below, above = (
        doubt * end + (1 - doubt) * np.clip(value + side * spread.typical, *ends)
        for side, end in zip((-1, 1), ends, strict=True)
    )
    low = np.quantile((seen * draws + near * below + far * above) / (seen + near + far), tail)
    high = np.quantile((seen * draws + near * above + far * below) / (seen + near + far), 1 - tail)
    return min(float(low), value), max(float(high), value)


def all_or_nothing(
    value: float, lowest: float, highest: float, images: float, tail: float
) -> tuple[float, float]:
    """The exact binomial interval, as if every image scored one end of the range: no spread can be wider."""
    span = highest - lowest
    wins = images * (value - lowest) / span
    low = scipy.special.betaincinv(wins, images - wins + 1, tail) if wins > 0 else 0
    high = scipy.special.betaincinv(wins + 1, images - wins, 1 - tail) if wins < images else 1
    return lowest + span * float(low), lowest + span * float(high)

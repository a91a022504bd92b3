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
FALSE_ALARMS = 0.05  # the rate that a family of tests shares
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


def interval(terms: Sequence[Term], tail: float = TAIL) -> tuple[float, float]:
    """Bounds that the truth passes with chance `tail` each. A term has zeros for an image that it lacks."""
    denominators = np.array([term.tallies[:, 1::2] for term in terms])
    thin_ratios = (denominators.max(axis=1) > _MAX_LEVERAGE * denominators.sum(axis=1)).any(axis=0)
    thin = thin_ratios.repeat(2)  # the columns of ratios that rest on under three images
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
    extremes = [term.factor * float(term.formula(np.ones(term.tallies.shape[1]))) for term in terms]
    lowest, highest = sum(min(end, 0) for end in extremes), sum(max(end, 0) for end in extremes)
    rows, counts = _distinct_rows(np.hstack([term.tallies for term in terms]))
    totals = counts @ rows
    if not totals[1::2].all():
        return lowest, highest

    def score(totals: Floats) -> Floats:
        parts = np.split(totals, len(terms), axis=-1)
        scores = (term.factor * term.formula(part) for term, part in zip(terms, parts, strict=True))
        return np.asarray(sum(scores))

    value = float(score(totals))
    shares = rows[:, 1::2] / totals[1::2]
    images = _effective_images(terms, shares, counts)
    leverage = shares.max(axis=1)
    if leverage.max() > _MAX_LEVERAGE:
        return binomial_interval(value, lowest, highest, images, tail)

    random = np.random.default_rng(SEED)
    draws = score(_resampled_totals(random, rows, counts, leverage, round(_RESAMPLES_IN_TAIL / tail)))
    widening = scipy.special.stdtrit(images - 1, tail) / scipy.special.ndtri(tail)
    draws = np.clip(value + (draws - value) * widening, lowest, highest)
    pulls = images * (value - score(totals - rows))
    spread = Spread.of(pulls, counts)
    if not lowest < 0 < highest:
        return _with_unseen_images(random, draws, value, (lowest, highest), images, spread, tail)
    # An image with many questions seldom changes in all of them.
    largest = 1 + 2 * totals[1::2].argmax()  # the column of the largest denominator
    questions = max(1, totals[largest] / counts[rows[:, largest] > 0].sum())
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


def _distinct_rows(tallies: Floats) -> tuple[Floats, Floats]:
    """The distinct rows and how many images have each. Gamma weights add up, so such images are drawn as one.

    They are sorted, which makes an interval independent of the order and names of the images.
    """
    tallies = tallies[tallies.any(axis=1)]
    as_bytes = tallies.view(f"V{tallies.itemsize * tallies.shape[1]}").ravel()
    _, first, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    return tallies[first], counts.astype(np.float64)


def _resampled_totals(
    random: np.random.Generator, rows: Floats, counts: Floats, leverage: Floats, resamples: int
) -> Floats:
    # Plain exponential weights would give (n - 1) / (n + 1) of the variance in a subtask of n images.
    shape = np.where(leverage > _SLIGHT_LEVERAGE, 1 - 2 * leverage, 1)
    scaled = rows / shape[:, None]
    totals = np.zeros((resamples, rows.shape[1]))
    step = _WEIGHTS_AT_ONCE // resamples
    for start in range(0, len(rows), step):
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
    below = doubt * ends[0] + (1 - doubt) * np.clip(value - spread.typical, *ends)
    above = doubt * ends[1] + (1 - doubt) * np.clip(value + spread.typical, *ends)
    low = np.quantile((seen * draws + near * below + far * above) / (seen + near + far), tail)
    high = np.quantile((seen * draws + near * above + far * below) / (seen + near + far), 1 - tail)
    return min(float(low), value), max(float(high), value)


def binomial_interval(
    value: float, lowest: float, highest: float, images: float, tail: float
) -> tuple[float, float]:
    """The exact binomial interval, as if every image scored one end of the range: no spread can be wider."""
    span = highest - lowest
    wins = images * (value - lowest) / span
    low = scipy.special.betaincinv(wins, images - wins + 1, tail) if wins > 0 else 0
    high = scipy.special.betaincinv(wins + 1, images - wins, 1 - tail) if wins < images else 1
    return lowest + span * float(low), lowest + span * float(high)

"""How often chance alone would give what a cause rests on. Rows that share an image count as one draw."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...pack.metrics import Floats

Mask = NDArray[np.bool_]
Images = NDArray[np.int32]  # a number for each row, equal where rows share an image


def p_positive(values: Floats, images: Images, least_variance: float = 0) -> float:
    """The one-sided p-value that these terms, one a row, add up to more than nothing."""
    sums = np.bincount(images, values)[np.bincount(images) > 0]
    if len(sums) < 2 or sums.sum() <= 0:
        return 1.0
    # A few images that happen to agree must not count for more than their rows would on their own.
    variance = max(len(sums) * sums.var(ddof=1), values @ values, least_variance)
    return float(special.stdtr(len(sums) - 1, -sums.sum() / variance**0.5))


def p_larger(losses: Floats, expected: Floats, marked: Mask, images: Images) -> float:
    """The p-value that the marked rows lose more than the others, for what each is expected to lose."""
    if not (marked.any() and expected.sum() > 0):
        return 1.0
    residuals = losses - expected * losses.sum() / expected.sum()
    contrast = marked - expected[marked].sum() / expected.sum()
    # A few rows of which none is lost have no spread of their own.
    pooled = float(contrast @ contrast * np.mean(residuals**2))
    return p_positive(contrast * residuals, images, pooled)

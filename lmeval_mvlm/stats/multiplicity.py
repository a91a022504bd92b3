"""Among many 95% intervals, a few exclude zero by chance. A sentence claims only what holds for all."""

from dataclasses import replace

from scipy import special

from .bootstrap import TAIL
from .figures import Figure


def among(count: int, figure: Figure) -> Figure:
    """With bounds that hold for `count` figures together: Bonferroni's, stretched as a normal's would be."""
    stretch = float(special.ndtri(TAIL / count) / special.ndtri(TAIL))
    low, high = (figure.value + stretch * (end - figure.value) for end in (figure.low, figure.high))
    return replace(figure, low=low, high=high)

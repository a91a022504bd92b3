"""What the plots' panels have in common."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.axes import Axes

from ...stats.summary import Line
from .wording import one_line, short_metric_title

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#5d6877"


class Panel(NamedTuple):
    title: str
    size: tuple[float, float]  # in inches
    draw: Callable[[Axes], None]


def panel_title(line: Line) -> str:
    return f"{one_line(line.benchmark.title)} ({short_metric_title(line.benchmark, line.metric)})"

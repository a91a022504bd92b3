"""How figures and names are written for people."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...pack.benchmarks import MULTILINGUAL, Benchmark
from ...pack.items import UNREAD
from ...stats.estimates import DIFFERENT_ITEMS, Figure, full_marks
from ...stats.notes import upper
from ...stats.ranking import Standing

NOT_RUN, NOT_A_NUMBER = "–", "n/a"

_SHOWN_SHARE = 0.01
_METRIC_TITLES = {
    "acc": "accuracy",
    "circular_acc": "circular accuracy",
    "f1": "F1",
    "yes_ratio": "yes ratio",
}


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""
    detail: str = ""  # what a difference was paired on, or the replies that a score lost
    sign: int = 0  # of a difference whose interval excludes zero
    shares: Mapping[str, str] = field(default_factory=dict)  # of a score: `shown_shares`
    standing: Standing | None = None  # of a score among alike runs
    unpaired: bool = False


def units(benchmarks: Sequence[Benchmark]) -> str:
    sums = [benchmark.title for benchmark in benchmarks if benchmark.subtasks]
    return f"Percent, except {' and '.join(sums)}." if sums else "Percent."


def means(languages: Iterable[tuple[Benchmark, Sequence[str]]]) -> str:
    """Which languages each benchmark's mean covers."""
    titles: dict[str, dict[str, None]] = {}
    for benchmark, codes in languages:
        if codes:
            titles.setdefault(upper(codes), {})[benchmark.title] = None
    each = [f"of {codes}" + f" for {', '.join(some)}" * (len(titles) > 1) for codes, some in titles.items()]
    return f"Mean: {'; '.join(each)}." * bool(each)


def shown_shares(shares: Mapping[str, float]) -> dict[str, str]:
    """The shares of unread, cut-off and refused replies that are large enough to matter, by their names."""
    return {key.replace("_", " "): f"{share:.0%}" for key, share in shares.items() if share >= _SHOWN_SHARE}


def share_names(cells: Iterable[Cell]) -> list[str]:
    """Those that any of the cells shows, unread first."""
    return sorted({name for cell in cells for name in cell.shares}, key=lambda name: (name != UNREAD, name))


def shares_text(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{share} {name}" for name, share in shown_shares(shares).items())


def score_cell(figure: Figure | None, factor: int, sign: str = "") -> Cell:
    if figure is None:
        return Cell(NOT_RUN)
    if math.isnan(figure.value):
        return Cell(NOT_A_NUMBER)
    digits = 1 if factor > 1 else 0  # a sum's intervals are tens of points wide
    interval = f"[{figure.low * factor:{sign}.{digits}f}, {figure.high * factor:{sign}.{digits}f}]"
    value = round(figure.value * factor, 1) + 0.0  # adding zero turns -0.0 into 0.0
    interval = interval if figure.has_interval else ""
    return Cell(
        f"{value:{sign}.1f}", interval, shares_text(figure.shares), shares=shown_shares(figure.shares)
    )


def difference_cell(figure: Figure | None, factor: int) -> Cell:
    cell = score_cell(figure, factor, "+")
    if figure is None or math.isnan(figure.value):
        return cell
    sign = int(math.copysign(1, figure.value)) if figure.excludes_zero else 0
    detail = DIFFERENT_ITEMS if figure.paired_by == DIFFERENT_ITEMS else ""
    if figure.items:
        detail = f"{figure.items:,} items"
    return Cell(
        cell.value + "*" * abs(sign),
        cell.interval,
        detail,
        sign,
        unpaired=figure.paired_by == DIFFERENT_ITEMS,
    )


def language_title(code: str) -> str:
    return "Mean" if code == MULTILINGUAL else code.upper()


def metric_title(benchmark: Benchmark, metric: str) -> str:
    return f"of {full_marks(benchmark, metric)}" if metric == "score" else _METRIC_TITLES.get(metric, metric)


def short_metric_title(benchmark: Benchmark, metric: str) -> str:
    return metric_title(benchmark, metric).removesuffix(" accuracy").replace("accuracy", "acc")


def one_line(text: str) -> str:
    """Without the control characters that would start a new line or steer a terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)


def clipped(text: str, kept: int) -> str:
    """Keep both ends: a long reply often names its answer last."""
    if len(text) <= kept:
        return text
    half = kept // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"

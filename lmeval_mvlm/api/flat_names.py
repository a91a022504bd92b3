"""A run's figures under the flat names that experiment trackers take."""

import math
from collections import defaultdict
from statistics import fmean

from ..pack.items import UNREAD
from ..stats.headlines import full_marks
from ..stats.summary import Block


def flat_figures(block: Block, prefix: str) -> dict[str, float]:
    """Such as `{prefix}_pope_de_gap`. With no benchmark in its name, a figure is the mean of them all."""
    figures: dict[str, float] = {}
    across: defaultdict[str, list[float]] = defaultdict(list)
    for line in block.lines:
        most = full_marks(line.benchmark, line.metric)
        for language, score in line.scores.items():
            own = {
                language: (score.value, most),
                f"{language}_{UNREAD}": (score.shares.get(UNREAD, math.nan), 1),
            }
            if gap := line.gaps.get(language):
                own[f"{language}_gap"] = gap.value, most
            for name, (value, whole) in own.items():
                figures[f"{prefix}_{line.benchmark.name}_{name}"] = float(value)
                across[name].append(value / whole)
    # Only where every benchmark has the language, so that these can be compared with each other.
    means = {f"{prefix}_{name}": fmean(it) for name, it in across.items() if len(it) == len(block.lines)}
    return means | figures

"""The paired change from one run to another in each task of a benchmark, and in their mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ..data.declared import MULTILINGUAL
from ..pack.benchmarks import Benchmark
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..runs.records import TaskRun
from .figures import Figure, average, difference, estimate, reply_shares, shared_rows
from .headlines import headline
from .paired import Common, common_rows


@dataclass(frozen=True)
class Change:
    benchmark: Benchmark
    language: str  # or MULTILINGUAL
    metric: str
    base: float  # both scores are on the items that both runs have
    new: float
    figure: Figure
    shares: tuple[Mapping[str, float], ...] = ()  # of unread and cut-off replies, in BASE and NEW

    @property
    def task(self) -> str:
        return self.benchmark.task(self.language)


def changes_of(
    benchmark: Benchmark,
    pairs: Mapping[str, tuple[TaskRun, TaskRun]],
    matches: Mapping[str, Common],
    codes: Sequence[str],
) -> list[Change]:
    changes = {}
    for code, pair in pairs.items():
        # English keeps its own headline, even where a translation has no rotations.
        name = headline(
            benchmark, pair if code == ENGLISH else (task for both in pairs.values() for task in both)
        )
        metric, found = get_metric(benchmark, name), matches[pair[0].name]
        before, after = (metric(rows.outcomes) for rows in shared_rows(pair, found))
        changes[code] = Change(
            benchmark,
            code,
            name,
            before,
            after,
            difference(metric, pair, found),
            tuple(map(reply_shares, pair)),
        )
    if codes and all(code in changes for code in codes):
        each = [changes[code] for code in codes]
        before, after, name = fmean(it.base for it in each), fmean(it.new for it in each), each[0].metric
        figure = _mean_change(get_metric(benchmark, name), [pairs[code] for code in codes], matches)
        figure = figure or average([change.figure for change in each])
        changes[MULTILINGUAL] = Change(benchmark, MULTILINGUAL, name, before, after, figure)
    return list(changes.values())


def _mean_change(
    metric: Metric, pairs: list[tuple[TaskRun, TaskRun]], matches: Mapping[str, Common]
) -> Figure | None:
    across = common_rows([before for before, _ in pairs])
    if not across:
        return None
    parts = []
    for pair, keys in zip(pairs, across.keys, strict=True):
        found = matches[pair[0].name]
        shared_keys = [keys[row] for row in found.rows[0]]
        for sign, rows in zip((-1, 1), shared_rows(pair, found), strict=True):
            parts.append((sign / len(pairs), replace(rows, keys=shared_keys)))
    return estimate(metric, parts)

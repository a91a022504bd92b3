"""The metric that stands for a benchmark, and its scale."""

import math
from collections.abc import Iterable

from ..pack.benchmarks import Benchmark
from ..runs.records import TaskRun


def full_marks(benchmark: Benchmark, metric: str) -> int:
    """On lm-eval's scale."""
    return 200 * len(benchmark.subtasks.get(metric, benchmark.parts)) if benchmark.subtasks else 1


def headline(benchmark: Benchmark, tasks: Iterable[TaskRun]) -> str:
    """The one metric for all these tasks, so that their figures can stand side by side."""
    metric = benchmark.metrics[0]
    lacking = any(math.isnan(task.score(metric)) for task in tasks if task.benchmark.name == benchmark.name)
    return "acc" if metric == "circular_acc" and lacking else metric


def scale(benchmark: Benchmark) -> int:
    """From lm-eval's scale to the one that papers print."""
    return 1 if benchmark.subtasks else 100

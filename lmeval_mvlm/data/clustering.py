"""Which rows share an image, and so are drawn and resampled together."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..pack.benchmarks import Benchmark
from ..pack.items import Item

# Where pictures have several questions each, names that hardly repeat name rows and not pictures.
_MAX_NAMES_PER_ROW = 0.75


def image_groups(benchmark: Benchmark, items: Sequence[Item], task: str) -> list[str]:
    """A label for each row's image, or all "" where that is unknown. Only digests hold across tasks."""
    if all(digests := [item.image for item in items]):
        return digests
    names = [item.image_name for item in items]
    if benchmark.about.get("one_question_an_image"):
        names = [item.id for item in items]
    elif benchmark.subtasks or not all(names):
        # Names repeat across subtasks. A pair or a circle is one picture whatever it is called.
        names = [item.group for item in items]
    elif not items[0].group and len(set(names)) > _MAX_NAMES_PER_ROW * len(names):
        return [""] * len(items)
    return [f"{task}/{name}" for name in names] if all(names) else [""] * len(items)


def clusters(rows: int, labellings: Iterable[Sequence[str]]) -> NDArray[np.int32]:
    """Number the groups of rows that any equal, non-empty labels tie together."""
    ties = []
    for labels in labellings:
        first: dict[str, int] = {}
        ties += [first.setdefault(label, row) if label else row for row, label in enumerate(labels)]
    graph = coo_array((np.ones(len(ties)), (np.arange(len(ties)) % rows, ties)), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1])

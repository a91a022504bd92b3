"""How often a table of several runs wrongly marks a best run as worse, and how often it finds a real loss.

    python benchmarks/ranking_simulation.py [--trials N]

In each trial, checkpoints of equal skill answer a fifth of the questions anew, more of them on some images.
All are truly best, so any that is marked worse is an error, and 5% is the most allowed. One more checkpoint
has lost 4% of its right answers. They go through the code that `mvlm report` calls.
"""

import argparse
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from lmeval_mvlm.pack.languages import ENGLISH, PAPER_LANGUAGES
from lmeval_mvlm.pack.metrics import get_metric
from lmeval_mvlm.stats.estimates import Figure
from lmeval_mvlm.stats.ranking import Jackknife, Standing, jackknives, standings

if __package__:
    from .statistics_simulation import BENCHMARKS, SUITE, Design, mme, per_image
else:
    from statistics_simulation import BENCHMARKS, SUITE, Design, mme, per_image

RUNS = (2, 10, 30)
LOST = 0.04
SHAPES = {
    **{title: (design, [ENGLISH]) for title, design in SUITE.items()},
    "POPE F1, 50 images, mean of four languages": (Design("pope", [6] * 50), PAPER_LANGUAGES[1:]),
    "accuracy, 20 images": (Design("scienceqa", [1] * 20), [ENGLISH]),
    "MME, 3 images a subtask": (mme([3] * 14), [ENGLISH]),
}


def checkpoints(
    random: np.random.Generator, design: Design, codes: Sequence[str], equals: int
) -> dict[int, Jackknife]:
    """Some equal checkpoints, and last the one that has lost."""
    benchmark, rows, rivals = BENCHMARKS[design.benchmark], len(design.items), {}
    metric = get_metric(benchmark, benchmark.metrics[0])
    ease = per_image(random, design, 0.8, 0.3)
    base = random.random(rows) < ease
    for place in range(equals + 1):
        # A checkpoint's luck with an image is the same in every language.
        anew, luck = per_image(random, design, 0.2, 0.3), random.random(rows) < ease
        kept = random.random(rows) >= LOST * (place == equals)
        tasks = [design.task(code, np.where(random.random(rows) < anew, luck, base) & kept) for code in codes]
        value = fmean(metric.score(task.outcomes) for task in tasks)
        rivals[place] = Figure(value, value, value), tasks
    return jackknives(metric, rivals)


def rates(
    design: Design, codes: Sequence[str], trials: int, sizes: Sequence[int] = RUNS
) -> dict[int, tuple[float, float]]:
    """By the number of runs: the share of best runs that are marked worse, and of lost ones that are."""
    random, most = np.random.default_rng(3), max(sizes)
    found: dict[int, list[tuple[float, bool]]] = {size: [] for size in sizes}
    for _ in range(trials):
        entries = checkpoints(random, design, codes, most)
        for size, results in found.items():
            equal = standings({place: entries[place] for place in range(size)})
            mixed = standings({place: entries[place] for place in (*range(size - 1), most)})
            results.append(
                (fmean(it is Standing.WORSE for it in equal.values()), mixed[most] is Standing.WORSE)
            )
    return {size: tuple(np.mean(results, axis=0).tolist()) for size, results in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    print(f"With {', '.join(map(str, RUNS))} runs: a best one marked worse; the one that lost marked worse")
    for title, (design, codes) in SHAPES.items():
        errors, caught = zip(*rates(design, codes, trials).values(), strict=True)
        print(
            f"{title}: {', '.join(f'{it:.1%}' for it in errors)}; {', '.join(f'{it:.0%}' for it in caught)}",
            flush=True,
        )


if __name__ == "__main__":
    main()

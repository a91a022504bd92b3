"""How often the interval of a mean holds where each language has its own questions.

    python benchmarks/unpaired_simulation.py [--trials N]

Languages differ in size and in accuracy, and answers about one image are correlated 0.3. Each trial draws new
answers and hands them to the code that `mvlm report` calls. The truth is known from the accuracies.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from lmeval_mvlm.pack.items import NO, YES, Item
from lmeval_mvlm.pack.languages import ENGLISH
from lmeval_mvlm.pack.metrics import METRICS
from lmeval_mvlm.runs.run import Questions, TaskRun
from lmeval_mvlm.stats.estimates import Figure, common_rows, mean_difference, mean_score

if __package__:
    from .statistics_simulation import BENCHMARKS, PAIRED, simulated_task
else:
    from statistics_simulation import BENCHMARKS, PAIRED, simulated_task

FIGURES = ("mean", "pooled", "gap of the mean")
STRENGTH = 1 / 0.3 - 1  # of the beta distribution that gives that correlation
REDRAWN, GAIN = 0.3, 0.1  # the share of English twins that are answered anew, and how much better


@dataclass(frozen=True)
class Design:
    images: Sequence[int]  # of each language. An image has 1 to 5 questions
    shared: bool = False  # whether the languages ask about the same images

    @cached_property
    def accuracies(self) -> np.ndarray:
        """Larger languages do better, so that pooling matters."""
        ranks = np.argsort(np.argsort(self.images))
        return 0.15 + 0.6 * ranks / ranks.max()

    @cached_property
    def image_of_row(self) -> list[np.ndarray]:
        return [np.repeat(np.arange(count), 1 + np.arange(count) % 5) for count in self.images]

    @cached_property
    def questions(self) -> list[Questions]:
        """Those of each language, and last the English twins of them all."""
        languages = [
            [
                Item(
                    id=f"{place}/{row}",
                    has_id=True,
                    position=row,
                    golds=(YES,),
                    key=f"{place}/{row}",
                    cluster=f"image {image}" if self.shared else f"image {place}/{image}",
                )
                for row, image in enumerate(images)
            ]
            for place, images in enumerate(self.image_of_row)
        ]
        twins = [item for items in languages for item in items]
        return [Questions.of(str(place), PAIRED, items) for place, items in enumerate([*languages, twins])]

    def truth(self, figure: str) -> float:
        if figure == "gap of the mean":
            return -REDRAWN * GAIN
        sizes = list(map(len, self.image_of_row)) if figure == "pooled" else None
        return float(np.average(self.accuracies, weights=sizes))


DESIGNS = {
    "9 languages of 80 to 350 images": Design([230, 350, 300, 290, 340, 190, 250, 80, 295]),
    "9 languages of 10 to 500 images": Design([10, 20, 30, 50, 80, 120, 200, 300, 500]),
    "9 languages on the same 100 to 300 images": Design(range(100, 301, 25), shared=True),
    "39 languages of 60 to 136 images": Design(range(60, 137, 2)),
}


def trial(random: np.random.Generator, design: Design) -> list[np.ndarray]:
    """Which answers are right in each language, and last in English."""
    common_draws = random.random(max(design.images))
    own, twins = [], []
    for accuracy, images in zip(design.accuracies, design.image_of_row, strict=True):
        draws = common_draws if design.shared else random.random(images.max() + 1)
        ease = scipy.special.betaincinv(accuracy * STRENGTH, (1 - accuracy) * STRENGTH, draws)[images]
        own.append(random.random(len(images)) < ease)
        upset = random.beta(REDRAWN * STRENGTH, (1 - REDRAWN) * STRENGTH, images.max() + 1)[images]
        anew = random.random(len(images)) < accuracy + GAIN
        twins.append(np.where(random.random(len(images)) < upset, anew, own[-1]))
    return [*own, np.concatenate(twins)]


def measured(figure: str, design: Design, answers: Sequence[np.ndarray]) -> Figure:
    benchmark = replace(BENCHMARKS["pope"], pooled=figure == "pooled")

    def task(place: int) -> TaskRun:
        readings = np.where(answers[place], YES, NO).tolist()
        made = simulated_task("pope", ENGLISH if place < 0 else str(place), design.questions[place], readings)
        return replace(made, spec=replace(made.spec, benchmark=benchmark))

    tasks = [task(place) for place in range(len(design.images))]
    if figure != "gap of the mean":
        return mean_score(METRICS["acc"], tasks)
    english = task(-1)
    return mean_difference(METRICS["acc"], [((english, own), common_rows([english, own])) for own in tasks])


def coverage(design: Design, figure: str, trials: int) -> float:
    random, truth = np.random.default_rng(4), design.truth(figure)
    found = (measured(figure, design, trial(random, design)) for _ in range(trials))
    return sum(each.low <= truth <= each.high for each in found) / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print(f"{trials:,} trials each: a rate of 95% has a standard error of {(0.0475 / trials) ** 0.5:.1%}.")
    print(f"Coverage of the {', '.join(FIGURES)}")
    for title, design in DESIGNS.items():
        print(f"  {title:<44}", *(f"{coverage(design, it, trials):6.1%}" for it in FIGURES), flush=True)


if __name__ == "__main__":
    main()

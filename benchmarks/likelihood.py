"""What likelihood runs can tell.

    python benchmarks/likelihood.py auc [--trials 2000]
    python benchmarks/likelihood.py steps RUN

`auc` draws the probabilities of models that guess and of models that know, and counts how often the report
would say that they know and how often the AUC's interval holds. Guessers lean to one answer, and have a
leaning of their own for each image and for each question.

`steps` takes the likelihood runs of a training's checkpoints. For each two neighbouring steps it works out
how many images accuracy and `gold_probability` would need to tell them apart, four times in five.
"""

import argparse
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from lmeval_mvlm.pack.likelihood import GOLD_PROBABILITY
from lmeval_mvlm.pack.metrics import METRICS
from lmeval_mvlm.runs.opening import load_runs
from lmeval_mvlm.runs.run import TaskRun
from lmeval_mvlm.stats.chance import auc
from lmeval_mvlm.stats.estimates import Figure

# The questions on an image, how many answers they may have, and how many wordings there are.
SHAPES = {"pope": (18, (2,), 86), "mme": (2, (2,), 10**6), "scienceqa": (1, (2, 3, 4), 10**6)}
STANDARD_ERRORS = 1.96 + 0.84  # of a change that a 95% interval finds four times in five


def drawn_auc(random: np.random.Generator, shape: str, image_count: int, skill: float) -> Figure:
    questions, choices, wording_count = SHAPES[shape]
    images = np.arange(image_count).repeat(questions)
    wordings = np.unique(random.integers(wording_count, size=len(images)), return_inverse=True)[1]
    allowed = np.arange(max(choices)) < random.choice(choices, len(images))[:, None]

    def effect(groups: np.ndarray) -> np.ndarray:
        return random.normal(size=(groups.max() + 1, max(choices)))[groups]

    # Some questions have mostly one gold, as "Is there a person?" has.
    golds = np.where(allowed, effect(wordings) + random.gumbel(size=allowed.shape), -np.inf).argmax(axis=1)
    logits = effect(images) + effect(wordings) + random.normal(size=allowed.shape)
    logits[:, 0] += 2
    logits[np.arange(len(golds)), golds] += skill
    shares = scipy.special.softmax(np.where(allowed, logits, -np.inf), axis=1)
    return auc(np.where(allowed, shares, np.nan), golds, images, wordings)


def simulate(trials: int) -> None:
    random, rows = np.random.default_rng(0), []
    for shape, images, skill in product(SHAPES, (8, 50, 500), (0, 2)):
        figures = [drawn_auc(random, shape, images, skill) for _ in range(trials)]
        figures = [figure for figure in figures if figure.has_interval]
        truth = np.mean([figure.value for figure in figures]) if skill else 0.5
        knows = np.mean([figure.low > 0.5 for figure in figures])
        holds = np.mean([figure.low <= truth <= figure.high for figure in figures])
        rows.append({"shape": shape, "images": images, "AUC": truth, "knows": knows, "holds": holds})
    print(pd.DataFrame(rows).round(3).to_string(index=False))


def images_needed(before: TaskRun, after: TaskRun, metric: str) -> tuple[float, float]:
    """The change, and the images that would show it."""
    assert before.questions.id == after.questions.id
    old, new = (METRICS[metric].tally(task.outcomes) for task in (before, after))
    images = np.unique(before.questions.cluster_codes, return_inverse=True)[1]
    changes, sizes = np.bincount(images, new[:, 0] - old[:, 0]), np.bincount(images, new[:, 1])
    change = changes.sum() / sizes.sum()
    spread = np.std(changes - change * sizes, ddof=1) / sizes.mean()
    return change, (STANDARD_ERRORS * spread / change) ** 2 if change else np.inf


def compare_steps(folder: Path) -> None:
    runs = sorted((run for run in load_runs([folder]) if run.by_likelihood), key=lambda run: run.step or 0)
    rows = []
    for (before, after), name in product(pairwise(runs), runs[0].tasks):
        row = {"steps": f"{before.step or 0} to {after.step}", "task": name}
        for metric in ("acc", GOLD_PROBABILITY):
            found = images_needed(before.tasks[name], after.tasks[name], metric)
            row |= dict(zip((f"{metric} change", f"{metric} images"), found, strict=True))
        rows.append(row)
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    by_accuracy, by_probability = table["acc images"], table[f"{GOLD_PROBABILITY} images"]
    print(f"{GOLD_PROBABILITY} needs fewer images in {(by_probability < by_accuracy).sum()} of {len(table)}.")
    print(
        f"Medians: {by_probability.median():,.0f} images, against {by_accuracy.median():,.0f} for accuracy."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("auc", "steps"))
    parser.add_argument("run", type=Path, nargs="?")
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args()
    if arguments.what == "auc":
        simulate(arguments.trials)
    else:
        compare_steps(arguments.run)

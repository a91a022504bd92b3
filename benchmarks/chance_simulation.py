"""How often a model that only guesses is called above chance, and how often one that knows is.

    python benchmarks/chance_simulation.py [--trials N]

Each trial draws new golds and new leanings, and hands the answers to the code that `mvlm report` calls.
5% is the most allowed for a guesser. The last model knows half of the answers, and guesses the rest.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lmeval_mvlm.pack.items import LETTERS, NO, UNREAD, YES, Item
from lmeval_mvlm.runs.run import Questions, TaskRun
from lmeval_mvlm.stats.chance import above_chance, excess_of

if __package__:
    from .statistics_simulation import PAIRED, simulated_task
else:
    from statistics_simulation import PAIRED, simulated_task

Random = np.random.Generator
MOST_OPTIONS, OBJECTS = 5, 80


class Rows(NamedTuple):
    """A column of numbers each."""

    image: np.ndarray
    question: np.ndarray  # equal where the text is
    choices: np.ndarray
    gold: np.ndarray
    turn: np.ndarray  # by how many places the options are rotated


def pope(images: int, random: Random) -> Rows:
    """A few objects are in most questions, and each has its own share of yeses. A yes is in three splits."""
    present, absent = (random.dirichlet(np.full(OBJECTS, 0.2)) for _ in range(2))
    yeses = random.choice(OBJECTS, (images, 3), p=present).repeat(3, axis=1)
    question = np.hstack([yeses, random.choice(OBJECTS, (images, 9), p=absent)]).ravel()
    rows = np.arange(len(question))
    return Rows(rows // 18, question, np.full(len(rows), 2), rows % 18 // 9, 0 * rows)


def mme(images: int, random: Random) -> Rows:
    rows = np.arange(2 * images)
    return Rows(rows // 2, random.integers(images, size=len(rows)), np.full(len(rows), 2), rows % 2, 0 * rows)


def scienceqa(images: int, random: Random) -> Rows:
    """Questions recur, and have two to five options."""
    question = random.zipf(1.3, images) % images
    choices = random.integers(2, MOST_OPTIONS + 1, images)[question]
    return Rows(np.arange(images), question, choices, random.integers(choices), 0 * question)


def mmbench(images: int, random: Random) -> Rows:
    image, turn = np.divmod(np.arange(4 * images), 4)
    return Rows(
        image, image, np.full(len(image), 4), (random.integers(4, size=images)[image] + turn) % 4, turn
    )


def one_gold_an_image(images: int, random: Random) -> Rows:
    """The hardest for a guesser that leans by image."""
    rows = np.arange(10 * images)
    return Rows(rows // 10, rows, np.full(len(rows), 2), random.permutation(images)[rows // 10] % 2, 0 * rows)


def leaning(by: np.ndarray, rows: Rows, random: Random) -> np.ndarray:
    """Rows with one number in `by` share a leaning, which is often a strong one."""
    weights = random.dirichlet(np.full(MOST_OPTIONS, 0.3), by.max() + 1)[by] + 1e-9
    weights *= np.arange(MOST_OPTIONS) < rows.choices[:, None]
    return (np.log(weights + 1e-300) + random.gumbel(size=weights.shape)).argmax(axis=1)


def evenly(rows: Rows, random: Random) -> np.ndarray:
    return random.integers(rows.choices)


def one_leaning(rows: Rows, random: Random) -> np.ndarray:
    return leaning(0 * rows.image, rows, random)


def by_image(rows: Rows, random: Random) -> np.ndarray:
    return leaning(rows.image, rows, random)


def by_question(rows: Rows, random: Random) -> np.ndarray:
    return leaning(rows.question, rows, random)


def by_option_text(rows: Rows, random: Random) -> np.ndarray:
    """It keeps to one option of each question, wherever a rotation puts it."""
    return (random.integers(60, size=rows.question.max() + 1)[rows.question] + rows.turn) % rows.choices


def mostly_unread(rows: Rows, random: Random) -> np.ndarray:
    return np.where(random.random(len(rows.gold)) < 0.8, -1, by_image(rows, random))


def knows_half(rows: Rows, random: Random) -> np.ndarray:
    return np.where(random.random(len(rows.gold)) < 0.5, rows.gold, evenly(rows, random))


Model = Callable[[Rows, Random], np.ndarray]
GUESSERS: list[Model] = [evenly, one_leaning, by_image, by_question, by_option_text, mostly_unread]
SHAPES = {
    "POPE, 500 images": ("pope", partial(pope, 500)),
    "POPE, 50 images": ("pope", partial(pope, 50)),
    "POPE, 8 images": ("pope", partial(pope, 8)),
    "MME, 132 pairs": ("pope", partial(mme, 132)),
    "ScienceQA, 2,017 images": ("scienceqa", partial(scienceqa, 2017)),
    "ScienceQA, 20 images": ("scienceqa", partial(scienceqa, 20)),
    "MMBench, 300 circles": ("mmbench", partial(mmbench, 300)),
    "MMBench, 10 circles": ("mmbench", partial(mmbench, 10)),
    "6 images with one gold each": ("pope", partial(one_gold_an_image, 6)),
}


def tasks_of(benchmark: str, rows: Rows, replies: list[np.ndarray]) -> list[TaskRun]:
    answers = [YES, NO, UNREAD] if benchmark == "pope" else [*LETTERS, UNREAD]
    items = [
        Item(
            id=str(row),
            has_id=True,
            position=row,
            question=f"question {question}",
            options=() if benchmark == "pope" else tuple(LETTERS[:choices]),
            golds=(answers[gold],),
            key=str(row),
            cluster=f"image {image}",
        )
        for row, (image, question, choices, gold, _) in enumerate(np.column_stack(rows).tolist())
    ]
    questions = Questions.of(benchmark, PAIRED, items)
    return [simulated_task(benchmark, "en", questions, [answers[n] for n in each]) for each in replies]


def rates(shape: str, trials: int) -> dict[str, float]:
    """By model, the share of trials in which it is called above chance."""
    random, (benchmark, draw), models = np.random.default_rng(0), SHAPES[shape], [*GUESSERS, knows_half]
    called = np.zeros(len(models))
    for _ in range(trials):
        rows = draw(random)
        tasks = tasks_of(benchmark, rows, [model(rows, random) for model in models])
        called += [above_chance(excess_of(task)) is True for task in tasks]
    return {model.__name__: count / trials for model, count in zip(models, called, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    for shape in SHAPES:
        found = (f"{name.replace('_', ' ')} {rate:.1%}" for name, rate in rates(shape, trials).items())
        print(f"{shape}: {', '.join(found)}", flush=True)


if __name__ == "__main__":
    main()

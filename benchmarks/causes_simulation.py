"""How often the report names a cause where there is none, and how often it names a planted one first.

    python benchmarks/causes_simulation.py [--trials 200] [--images 400]

Each trial draws a model's answers to a benchmark of one of four shapes, and hands them to the code that
`mvlm report` calls. Images and categories differ in difficulty, golds are uneven, and English has a lean.
Each language has a few unread replies, faulty translations and replies in English, which cause no gap.
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import cycle, islice, product

import numpy as np

from lmeval_mvlm.pack.benchmarks import shipped_benchmarks
from lmeval_mvlm.pack.items import CUT_OFF, FINISHED, LETTERS, NO, REFUSED, UNREAD, YES, Item
from lmeval_mvlm.pack.languages import ENGLISH, PAPER_LANGUAGES, languages
from lmeval_mvlm.pack.metrics import get_metric
from lmeval_mvlm.runs.run import Questions, TaskRun
from lmeval_mvlm.stats.causes import NO_CAUSE, Cause, explain
from lmeval_mvlm.stats.estimates import common_rows, difference
from lmeval_mvlm.stats.results import BenchmarkResult

if __package__:
    from .statistics_simulation import PAIRED, as_run, simulated_task
else:
    from statistics_simulation import PAIRED, as_run, simulated_task

SHAPES = ("pope", "mme", "mmbench", "scienceqa")
# No gap; then some right answers turn wrong, some answers are guesses, and whole images are misunderstood.
NO_PARTICULAR_CAUSE = ("no gap", "slips", "guesses", "images")
PLANTED = ("unread", "cut_off", "refused", "faulty", "lean", "other_language", "category")
IN_ENGLISH = "Looking at the picture, I would say that this is the right answer."
BENCHMARKS = shipped_benchmarks()
LOSS, STRUCK = 0.12, 0.2  # the share of answers that a general loss touches, and that a planted cause does


@cache
def questions(shape: str, images: int) -> list[Item]:
    random, benchmark, items = np.random.default_rng(0), BENCHMARKS[shape], []
    categories = benchmark.parts or [f"topic {number}" for number in range(5)]
    for image in range(images * (3 if shape == "scienceqa" else 1)):
        options = () if benchmark.kind.answers_are_words else tuple("1234"[: random.choice([2, 3, 4, 4])])
        rows = {"pope": 6, "mme": 2, "mmbench": len(options), "scienceqa": 1}[shape]
        first = min(random.integers(len(options) or 1, size=2))
        in_unit = shape in ("mme", "mmbench")
        for turn in range(rows):
            item = Item(str(len(items)), True, len(items), f"Pick {turn + 1}", options=options)
            item.golds = (LETTERS[(first + turn) % len(options)] if options else (YES, NO)[turn % 2],)
            item.category = categories[(turn // 2 if benchmark.splits else image) % len(categories)]
            item.images, item.original = (f"image {image}",), shape != "mmbench" or turn == 0
            item.key, item.cluster = item.id, item.image
            item.group, item.group_size = (str(image), rows) if in_unit else ("", 1)
            items.append(item)
    return items


@cache
def translated(item_of: tuple[str, int], faulty: bool) -> list[Item]:
    """A faulty translation has lost its number."""
    return [
        replace(it, question="§" if faulty else it.question.replace("Pick", "§"))
        for it in questions(*item_of)
    ]


class Trial:
    """One model on one benchmark. Answers are numbered: yes is 0 and no is 1, A is 0 and B is 1."""

    def __init__(self, shape: str, images: int, seed: int) -> None:
        self.key, self.benchmark, self.items = (shape, images), BENCHMARKS[shape], questions(shape, images)
        self.random = random = np.random.default_rng(seed)
        self.names = (YES, NO) if self.benchmark.kind.answers_are_words else LETTERS
        self.golds = np.array([self.names.index(it.gold) for it in self.items])
        self.choices = np.array([len(it.options) or 2 for it in self.items])
        self.image, self.category = (
            np.unique([getattr(it, name) for it in self.items], return_inverse=True)[1]
            for name in ("image", "category")
        )
        self.ease = (
            1 + self.each(self.image, random.normal) * 0.6 + self.each(self.category, random.normal) * 0.3
        )
        self.ease += random.normal(0, 0.6, len(self.items))
        self.habit = random.integers(2), random.uniform(0, 0.2)

    def each(self, groups: np.ndarray, draw) -> np.ndarray:
        return draw(size=groups.max() + 1)[groups]

    def some(self, share: float) -> np.ndarray:
        return self.random.random(len(self.items)) < share

    def task(self, code: str, scenario: str) -> TaskRun:
        random, golds, count = self.random, self.golds, len(self.items)
        wrong, guess = (
            (golds + random.integers(1, self.choices)) % self.choices,
            random.integers(self.choices),
        )
        answers = np.where(self.ease + random.normal(0, 0.4, count) > 0, golds, wrong)
        answers[(self.ease < 1) & self.some(self.habit[1])] = self.habit[0]
        struck = self.some(STRUCK)
        if scenario == "category":
            struck = (self.category % 5 == 1) & self.some(0.7)
        misled = {
            "slips": self.some(LOSS),
            "images": self.each(self.image, random.random) < LOSS,
            **dict.fromkeys(("faulty", "other_language", "category"), struck & self.some(0.8)),
        }
        answers = np.where(misled.get(scenario, False), wrong, answers)
        answers = np.where(scenario == "guesses" and self.some(2 * LOSS), guess, answers)
        answers = np.where(scenario == "lean" and self.some(2 * STRUCK), 1, answers)

        def marked(kind: str, usual: float) -> list[bool]:
            return (self.some(usual) | (struck & (scenario == kind))).tolist()

        flags = zip(marked("refused", 0.002), marked("cut_off", 0.01), strict=True)
        endings = [REFUSED if refused else CUT_OFF if cut else FINISHED for refused, cut in flags]
        readings = [
            UNREAD if unread or ending != FINISHED else self.names[answer]
            for answer, unread, ending in zip(answers.tolist(), marked("unread", 0.02), endings, strict=True)
        ]
        items = self.items
        if code != ENGLISH:
            versions = translated(self.key, False), translated(self.key, True)
            items = [versions[faulty][row] for row, faulty in enumerate(marked("faulty", 0.03))]
        replies = [IN_ENGLISH if foreign else "" for foreign in marked("other_language", 0.05)]
        columns = Questions.of(self.benchmark.task(code), PAIRED, items)
        return simulated_task(self.benchmark.name, code, columns, readings, replies, endings)

    def causes(self, scenarios: dict[str, str]) -> dict[str, list[Cause]]:
        """What the report would say of each language."""
        english = self.task(ENGLISH, "no gap")
        tasks = [self.task(code, scenario) for code, scenario in scenarios.items()]
        name = self.benchmark.metrics[0]
        metric, pairs = get_metric(self.benchmark, name), {task.language: [english, task] for task in tasks}
        gaps = {code: difference(metric, pair, common_rows(pair)) for code, pair in pairs.items()}
        run = as_run("", [english, *tasks])
        found = explain(run, BenchmarkResult(self.benchmark, name, run.of(self.benchmark), {}, gaps))
        return {code: found.get(code, []) for code in scenarios}


def false_alarms(codes: list[str], trials: int, images: int) -> tuple[Counter, int]:
    """The runs in which any language is given a cause, by scenario, and the real gaps that were examined."""
    alarms, gaps = Counter(), 0
    for seed, (shape, scenario) in enumerate(islice(cycle(product(SHAPES, NO_PARTICULAR_CAUSE)), trials)):
        found = Trial(shape, images, seed).causes(dict.fromkeys(codes, scenario)).values()
        gaps += sum(map(bool, found))
        if kinds := {cause.kind for causes in found for cause in causes} - {NO_CAUSE}:
            alarms[f"{shape}, {scenario}: {min(kinds)}"] += 1
    return alarms, gaps


def named_first(kind: str, trials: int, images: int) -> list[bool]:
    """For each real gap with this cause, whether it is named first. Three other languages have no gap."""
    scenarios = dict.fromkeys(PAPER_LANGUAGES[1:], "no gap") | {"es": kind}
    found = (Trial(SHAPES[seed % 4], images, seed).causes(scenarios)["es"] for seed in range(trials))
    return [causes[0].kind == kind for causes in found if causes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--trials", type=int, default=200, help="with no cause; a tenth as many for each cause"
    )
    parser.add_argument("--images", type=int, default=400)
    options = parser.parse_args()
    for kind in PLANTED:
        first = named_first(kind, trials := max(4, options.trials // 10), options.images)
        print(f"{kind}: named first for {sum(first)} of {len(first)} real gaps in {trials} runs", flush=True)
    for codes in (PAPER_LANGUAGES, list(languages())):
        alarms, gaps = false_alarms([it for it in codes if it != ENGLISH], options.trials, options.images)
        print(
            f"no cause, {len(codes)} languages: one is named in {alarms.total()} of {options.trials} runs, "
            f"which have {gaps:,} real gaps {dict(alarms) or ''}",
            flush=True,
        )


if __name__ == "__main__":
    main()

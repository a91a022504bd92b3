"""How often the report's intervals hold, and how often `compare` fails a model rightly and wrongly.

    python benchmarks/statistics_simulation.py [--trials N] [coverage] [small] [gate]

Each trial draws new answers that are correlated within an image and across languages, and hands them to the
code that `mvlm report` and `mvlm compare` call. The truth is the mean score over all trials.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lmeval_mvlm.pack.benchmarks import shipped_benchmarks
from lmeval_mvlm.pack.items import NO, YES, Item
from lmeval_mvlm.pack.languages import ENGLISH, PAPER_LANGUAGES
from lmeval_mvlm.pack.metrics import get_metric, texts
from lmeval_mvlm.runs.run import HEADLINE_READER, Answers, Keys, Questions, Run, TaskLog, TaskRun
from lmeval_mvlm.runs.spec import RunSpec, TaskSpec
from lmeval_mvlm.stats.compare import compare_runs
from lmeval_mvlm.stats.estimates import Figure, Rows, common_rows, estimate, mean_difference, score

BENCHMARKS = shipped_benchmarks()
MME_IMAGES = (30, 30, 30, 30, 147, 170, 200, 200, 200, 20, 70, 20, 20, 20)
PAIRED = Keys("english", "id")
FIGURES = ("score", "gap", "mean", "gap of the mean")


@dataclass(frozen=True)
class Design:
    """A benchmark's shape: how many questions each image has."""

    benchmark: str
    questions: Sequence[int]
    subtasks: Sequence[str] = ()  # of each image

    @cached_property
    def image_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.questions)), self.questions)

    @cached_property
    def items(self) -> list[Item]:
        in_groups = self.benchmark in ("mme", "mmbench")
        places = [(image, turn) for image, count in enumerate(self.questions) for turn in range(count)]
        return [
            Item(
                id=str(row),
                has_id=True,
                position=row,
                question="",
                hint="",
                options=(),
                golds=((YES, NO)[turn % 2],),
                category=self.subtasks[image] if self.subtasks else "",
                images=(f"image {image}",),
                key=str(row),
                cluster=f"image {image}",
                group=str(image) if in_groups else "",
                group_size=self.questions[image] if in_groups else 1,
                original=self.benchmark != "mmbench" or turn == 0,
            )
            for row, (image, turn) in enumerate(places)
        ]

    @cached_property
    def columns(self) -> Questions:
        return Questions.of(self.benchmark, PAIRED, self.items)

    def task(self, language: str, right: np.ndarray) -> TaskRun:
        says_yes = (self.columns.unanswered.gold == YES) == right
        return simulated_task(self.benchmark, language, self.columns, np.where(says_yes, YES, NO).tolist())


def simulated_task(
    name: str,
    language: str,
    questions: Questions,
    readings: Sequence[str],
    replies: Sequence[str] = (),
    endings: Sequence[str] = (),
) -> TaskRun:
    benchmark, rows = BENCHMARKS[name], len(questions)
    blank = ("",) * rows
    spec = TaskSpec(benchmark, language, "1", None, {"rows": rows}, False, "native", {"do_sample": False})
    table = TaskLog(questions, blank, texts(endings or blank), texts(readings), lambda: Answers(replies, {}))
    results = {f"{benchmark.metrics[0]},{HEADLINE_READER}": 0.0}  # only shows that it is a number
    return TaskRun(spec, results, rows, rows, table)


def mme(images: Sequence[int] = MME_IMAGES) -> Design:
    return Design("mme", [2] * sum(images), np.repeat(BENCHMARKS["mme"].parts, images).tolist())


SUITE = {
    "MMBench circular accuracy, 1,164 images": Design("mmbench", [4] * 837 + [3] * 327),
    "ScienceQA accuracy, 2,017 images": Design("scienceqa", [1] * 2017),
    "MME, 1,187 images in subtasks of 20 to 200": mme(),
    "POPE F1, 500 images of 6 questions": Design("pope", [6] * 500),
    "AI2D accuracy, 800 images of 1 to 7 questions": Design("ai2d", [1 + image % 7 for image in range(800)]),
}
SMALL = {
    **{f"F1, {images} images": Design("pope", [6] * images) for images in (3, 5, 8, 20, 50)},
    **{f"accuracy, {images} images": Design("scienceqa", [1] * images) for images in (10, 50)},
    **{f"MME, {images} images a subtask": mme([images] * 14) for images in (1, 3, 10)},
}


def per_image(random: np.random.Generator, design: Design, mean: float, correlation: float) -> np.ndarray:
    """A chance for each row, the same within an image, so that its rows' outcomes have this correlation."""
    strength = 1 / correlation - 1
    return random.beta(mean * strength, (1 - mean) * strength, len(design.questions))[design.image_of_row]


def five_languages(random: np.random.Generator, design: Design, accuracy: float) -> list[TaskRun]:
    """A translation answers a quarter of the questions anew and worse, more of them on some images."""
    rows = len(design.items)
    ease, upset = per_image(random, design, accuracy, 0.3), per_image(random, design, 0.25, 0.3)
    english = random.random(rows) < ease
    tasks = [design.task(ENGLISH, english)]
    for code in PAPER_LANGUAGES[1:]:
        right = np.where(random.random(rows) < upset, random.random(rows) < 0.85 * ease, english)
        tasks.append(design.task(code, right))
    return tasks


def coverage(
    design: Design, trials: int, figures: Sequence[str] = FIGURES, accuracy: float = 0.8
) -> list[float]:
    """For each of `figures`, the share of trials in which the interval holds the truth."""
    random = np.random.default_rng(1)
    name = BENCHMARKS[design.benchmark].metrics[0]
    metric = get_metric(BENCHMARKS[design.benchmark], name)
    first = five_languages(random, design, accuracy)
    common = common_rows(first[:2])

    def measure(figure: str, tasks: list[TaskRun]) -> Figure:
        if figure == "score":
            return score(tasks[0], name)
        if figure == "mean":
            return estimate(metric, [(0.25, Rows.of(task)) for task in tasks[1:]])
        translations = tasks[1:2] if figure == "gap" else tasks[1:]
        return mean_difference(metric, [((tasks[0], task), common) for task in translations])

    draws = (five_languages(random, design, accuracy) for _ in range(trials))
    found = [[measure(figure, tasks) for figure in figures] for tasks in draws]
    value, low, high = np.array([[(it.value, it.low, it.high) for it in trial] for trial in found]).T
    truth = value.mean(axis=1, keepdims=True)
    return ((low <= truth) & (truth <= high)).mean(axis=1).tolist()


def two_models(
    random: np.random.Generator, design: Design, lost: float, gained: float, correlation: float
) -> tuple[TaskRun, TaskRun]:
    """Each question is lost, gained, right in both or wrong in both, with chances that vary by image."""
    same = 1 - lost - gained
    shares = np.array([lost, gained, 0.8 * same, 0.2 * same])
    chances = random.dirichlet(shares * (1 / correlation - 1), len(design.questions))[design.image_of_row]
    kind = (random.random((len(chances), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return design.task(ENGLISH, np.isin(kind, (0, 2))), design.task(ENGLISH, np.isin(kind, (1, 2)))


def as_run(name: str, tasks: Sequence[TaskRun]) -> Run:
    by_name = {task.name: task for task in tasks}
    spec = RunSpec(name, "simulated", {task.name: task.spec for task in tasks})
    return Run(spec, name, "", (Path(name),), by_name)


def verdicts(
    designs: Sequence[Design], trials: int, lost: float, gained: float, correlation: float
) -> Iterator[dict[str, bool]]:
    random = np.random.default_rng(2)
    for _ in range(trials):
        base, new = zip(*(two_models(random, it, lost, gained, correlation) for it in designs), strict=True)
        comparison = compare_runs(as_run("base", base), as_run("new", new))
        yield {it.benchmark: False for it in designs} | {
            verdict.benchmark.name: True for verdict in comparison.worse
        }


def false_alarms(designs: Sequence[Design], trials: int, changed: float) -> float:
    return sum(any(it.values()) for it in verdicts(designs, trials, changed / 2, changed / 2, 0.2)) / trials


def power(trials: int, correlation: float) -> float:
    """For a net loss of 3 points on 2,000 questions of which a tenth changed, as one benchmark of five."""
    others = [Design("mmbench", [4]), Design("scienceqa", [1]), mme([1] * 14), Design("pope", [2])]
    designs = [Design("ai2d", [4] * 500), *others]
    return sum(it["ai2d"] for it in verdicts(designs, trials, 0.065, 0.035, correlation)) / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["coverage", "small", "gate"])
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args()
    trials = options.trials
    print(
        f"{trials:,} trials each: a rate of 95% or 5% has a standard error of {(0.0475 / trials) ** 0.5:.1%}."
    )
    for part, designs in (("coverage", SUITE), ("small", SMALL)):
        if part in options.parts:
            print(f"Coverage of the {', '.join(FIGURES)}")
            for title, design in designs.items():
                print(f"  {title:<48}", *(f"{it:6.1%}" for it in coverage(design, trials)), flush=True)
    if "gate" in options.parts:
        print("False alarms over five benchmarks")
        for changed in (0.1, 0.005):
            rate = false_alarms(list(SUITE.values()), trials, changed)
            print(f"  {changed:.1%} of answers changed: {rate:.1%}", flush=True)
        print("A loss of 3 points caught")
        for correlation in (0.001, 0.1, 0.2):
            print(
                f"  changes correlated {correlation} within an image: {power(trials, correlation):.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()

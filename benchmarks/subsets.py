"""How far a subset's figures lie from the full run's, and how often its intervals hold them.

    python benchmarks/subsets.py SAVED [MODEL ...] [--seeds N] [--intervals N]

SAVED is the `saved` folder of the test data, with real models' replies to whole benchmarks. Each seed draws
the subset that `--subset` would with that seed, and beside it as many images at random.
"""

import argparse
import random
import subprocess
import sys
import tarfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lmeval_mvlm.data.task import draw
from lmeval_mvlm.pack.items import Item
from lmeval_mvlm.pack.languages import PAPER_LANGUAGES
from lmeval_mvlm.pack.metrics import Metric, get_metric
from lmeval_mvlm.runs.opening import load_one
from lmeval_mvlm.runs.run import Run
from lmeval_mvlm.stats.estimates import Rows, common_rows, estimate, paired, scale

SHARES = (0.1, 0.25)
ENGLISH_RUNS = {
    "llava-1.5-13b/MMBench_DEV_EN.xlsx": "mmbench_en",
    "vila-8b/ScienceQA_TEST.xlsx": "scienceqa_en",
    "qwen2.5-vl-7b/ScienceQA_TEST.xlsx": "scienceqa_en",
    "llava-cot/ScienceQA_TEST.xlsx": "scienceqa_en",
    "vila-8b/MME.xlsx": "mme_en",
}
MULTILINGUAL_RUNS = ("llava-1.5-7b", "llava-1.5-7b-vcd")

Parts = list[tuple[float, Rows]]


def scored(files: dict[Path, str], out: Path) -> Run:
    for file, task in files.items():
        command = [Path(sys.executable).with_name("mvlm"), "score", file, "--task", task, "--out", out]
        subprocess.run(command, check=True, capture_output=True)
    return load_one(out)


def real_runs(saved: Path, folder: Path, models: Collection[str]) -> Iterator[tuple[str, Run]]:
    with tarfile.open(saved / "pope_languages.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    runs = [
        (model, {folder / model / f"pope_{code}.tsv": f"pope_{code}" for code in PAPER_LANGUAGES})
        for model in MULTILINGUAL_RUNS
    ]
    runs += [(file.partition("/")[0], {saved / file: task}) for file, task in ENGLISH_RUNS.items()]
    for number, (model, files) in enumerate(runs):
        if not models or model in models:
            yield model, scored(files, folder / f"run-{number}")


def figures_of(run: Run) -> dict[str, tuple[Parts, list[int]]]:
    """Each figure as a sum of scores, with the English row of each of its rows."""
    english, *others = run.tasks.values()
    for task in others:
        assert np.array_equal(task.questions.key_codes, english.questions.key_codes), "rows are in one order"
    every_row = list(range(english.rows))
    figures = {task.language: ([(1.0, Rows.of(task))], every_row) for task in (english, *others)}
    if others:
        figures["mean"] = [(1 / len(others), Rows.of(task)) for task in others], every_row
        gaps = {f"{task.language} gap": [task] for task in others} | {"gap": others}
        for name, tasks in gaps.items():
            common = common_rows([english, *tasks])
            first, *rest = paired([english, *tasks], common)
            figures[name] = [(-1, first), *((1 / len(rest), rows) for rows in rest)], common.rows[0].tolist()
    return figures


def within(parts: Parts, rows: list[int], chosen: set[int]) -> Parts:
    taken = np.isin(rows, list(chosen))
    return [(factor, part.take(taken)) for factor, part in parts]


def scorer(metric: Metric, parts: Parts, rows: list[int]) -> Callable[[np.ndarray], float]:
    """The figure for a mask of the English rows. Subsets have whole groups, so rows are tallied once."""
    tallies = [(factor, metric.tally(part.outcomes)) for factor, part in parts]
    places = np.array(rows)

    def figure(chosen: np.ndarray) -> float:
        return sum(factor * float(metric.formula(chosen[places] @ tally)) for factor, tally in tallies)

    return figure


def at_random(items: list[Item], share: float, seed: int) -> set[int]:
    images = sorted({item.image for item in items})
    chosen = set(random.Random(seed).sample(images, round(share * len(images))))
    return {item.position for item in items if item.image in chosen}


def measure(model: str, run: Run, seeds: int, intervals: int) -> None:
    english = next(iter(run.tasks.values()))
    benchmark = english.benchmark
    # Saved replies hold no images, so the names in their clusters stand for the digests.
    items = [
        replace(item, images=(item.cluster.removeprefix(english.name),), position=row)
        for row, item in enumerate(english.questions.items)
    ]
    metric = get_metric(benchmark, benchmark.metrics[0])
    figures = figures_of(run)
    scorers = {name: scorer(metric, *figure) for name, figure in figures.items()}
    truths = {name: score(np.ones(len(items))) for name, score in scorers.items()}
    for share in SHARES:
        errors, bounds, sizes = defaultdict(list), defaultdict(list), []
        for seed in range(seeds):
            drawn = draw(items, benchmark, share, seed), at_random(items, share, seed)
            masks = [np.bincount(list(rows), minlength=len(items)).astype(float) for rows in drawn]
            sizes.append(masks[0].mean())
            for name, truth in truths.items():
                errors[name].append([scorers[name](mask) - truth for mask in masks])
                if seed < intervals:
                    found = estimate(metric, within(*figures[name], drawn[0]))
                    bounds[name].append(((found.high - found.low) / 2, found.low <= truth <= found.high))
        print(f"{model}, {benchmark.title}, {share:.0%}: {min(sizes):.1%} to {max(sizes):.1%} of the rows")
        for name, truth in truths.items():
            # Random images may miss a subtask altogether, and then give no score.
            error, at_random_error = np.nanmean(np.abs(errors[name]), axis=0)
            reach, held = np.mean(bounds[name], axis=0)
            numbers = truth, error, at_random_error, np.mean(errors[name], axis=0)[0], reach
            print(
                f"  {name:<8}",
                *(f"{scale(benchmark) * number:9.2f}" for number in numbers),
                f"{held:9.1%}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("saved", type=Path)
    parser.add_argument("models", nargs="*", help="only these, such as llava-1.5-7b")
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--intervals", type=int, default=300, help="how many of the seeds get an interval")
    options = parser.parse_args()
    print("Errors are mean absolute ones, in points; the interval is its half width.")
    headings = ("full run", "error", "at random", "bias", "interval", "coverage")
    print(" " * 10, *(f"{heading:>9}" for heading in headings))
    with TemporaryDirectory() as folder:
        for model, run in real_runs(options.saved, Path(folder), options.models):
            measure(model, run, options.seeds, options.intervals)


if __name__ == "__main__":
    main()

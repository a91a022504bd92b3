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

from lmeval_mvlm.data.clustering import image_groups
from lmeval_mvlm.data.subset import draw
from lmeval_mvlm.pack.items import Item
from lmeval_mvlm.pack.languages import PAPER_LANGUAGES
from lmeval_mvlm.pack.metrics import Metric, get_metric
from lmeval_mvlm.runs.opening import load_one
from lmeval_mvlm.runs.run import Run
from lmeval_mvlm.stats.estimates import Rows, estimate, shared_rows
from lmeval_mvlm.stats.pairs import common_rows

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
    english, *others = tasks = list(run.tasks.values())
    everything = common_rows(tasks)
    assert all(keys == everything.keys[0] for keys in everything.keys), "the languages' rows are in one order"
    whole = [replace(Rows.of(task), keys=everything.keys[0]) for task in tasks]
    every_row = list(range(english.rows))
    figures = {task.language: ([(1, rows)], every_row) for task, rows in zip(tasks, whole, strict=True)}
    if others:
        figures["mean"] = [(1 / len(others), rows) for rows in whole[1:]], every_row
        for name, some in (*((f"{it.language} gap", [it]) for it in others), ("gap", others)):
            found = common_rows([english, *some])
            first, *rest = shared_rows([english, *some], found)
            figures[name] = [(-1, first), *((1 / len(rest), rows) for rows in rest)], found.rows[0]
    return figures


def within(parts: Parts, rows: list[int], chosen: set[int]) -> Parts:
    places = [place for place, row in enumerate(rows) if row in chosen]
    return [(factor, it.take(places)) for factor, it in parts]


def scorer(metric: Metric, parts: Parts, rows: list[int]) -> Callable[[np.ndarray], float]:
    """The figure for a mask of the English rows. Subsets have whole units, so rows are tallied once."""
    tallies = [(factor, metric.tally(it.outcomes)) for factor, it in parts]
    places = np.array(rows)
    return lambda chosen: sum(factor * float(metric.formula(chosen[places] @ it)) for factor, it in tallies)


def at_random(items: list[Item], share: float, seed: int) -> set[int]:
    images = sorted({item.image for item in items})
    chosen = set(random.Random(seed).sample(images, round(share * len(images))))
    return {item.position for item in items if item.image in chosen}


def measure(model: str, run: Run, seeds: int, intervals: int) -> None:
    english = next(iter(run.tasks.values()))
    benchmark, logged = english.benchmark, english.logged.items
    # Saved replies hold no images, so their names stand for the digests.
    named = enumerate(zip(logged, image_groups(benchmark, logged, ""), strict=True))
    items = [replace(item, image=image, position=row) for row, (item, image) in named]
    metric, scale = get_metric(benchmark, benchmark.metrics[0]), 1 if benchmark.subtasks else 100
    figures = figures_of(run)
    scorers = {name: scorer(metric, *it) for name, it in figures.items()}
    truths = {name: score(np.ones(len(items))) for name, score in scorers.items()}
    for share in SHARES:
        errors, bounds, sizes = defaultdict(list), defaultdict(list), []
        for seed in range(seeds):
            drawn = draw(items, benchmark, share, seed), at_random(items, share, seed)
            masks = [np.bincount(list(it), minlength=len(items)).astype(float) for it in drawn]
            sizes.append(masks[0].mean())
            for name, truth in truths.items():
                errors[name].append([scorers[name](mask) - truth for mask in masks])
                if seed < intervals:
                    found = estimate(metric, within(*figures[name], drawn[0]))
                    bounds[name].append(((found.high - found.low) / 2, found.low <= truth <= found.high))
        print(f"{model}, {benchmark.title}, {share:.0%}: {min(sizes):.1%} to {max(sizes):.1%} of the rows")
        for name, truth in truths.items():
            # Random images may miss a subtask altogether, and then give no score.
            ours, plain = np.nanmean(np.abs(errors[name]), axis=0)
            reach, held = np.mean(bounds[name], axis=0)
            numbers = truth, ours, plain, np.mean(errors[name], axis=0)[0], reach
            print(f"  {name:<8}", *(f"{scale * it:9.2f}" for it in numbers), f"{held:9.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("saved", type=Path)
    parser.add_argument("models", nargs="*", help="only these, such as llava-1.5-7b")
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--intervals", type=int, default=300, help="how many of the seeds get an interval")
    options = parser.parse_args()
    print("Errors are mean absolute ones, in points; the interval is its half width.")
    print(
        " " * 10, *(f"{it:>9}" for it in ("full run", "error", "at random", "bias", "interval", "coverage"))
    )
    with TemporaryDirectory() as folder:
        for model, run in real_runs(options.saved, Path(folder), options.models):
            measure(model, run, options.seeds, options.intervals)


if __name__ == "__main__":
    main()

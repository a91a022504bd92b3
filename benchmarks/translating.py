"""Requests, time and memory of `mvlm translate` on the suite's real texts, with a server that takes no time.

    python benchmarks/translating.py FOLDER [--times 1 10]

FOLDER has the English tasks as `{benchmark}_en.xlsx`, `.tsv` or the like. Each needs an image column, but
the images are not used. For a larger size, each row is copied with a mark in its question and hint, so that
its texts are new ones. Each figure is one fresh process, imports included.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.pack.benchmarks import ROTATION_STRIDE, benchmarks
from lmeval_mvlm.pack.languages import ENGLISH, get_language
from tests.backends.standin import standin
from tests.data.tables import png
from tests.translating.pretending import translator

MVLM = [sys.executable, "-c", "from lmeval_mvlm.cli import main; main()"]


def write_copies(loader: Loader, times: int, folder: Path) -> int:
    english, total = get_language(ENGLISH), 0
    (folder / "image.png").write_bytes(png())
    for benchmark in benchmarks().values():
        if not loader.source(benchmark, english):
            continue
        items = loader.as_given(benchmark, english).items
        names = dict.fromkeys(item.group or item.id for item in items)
        groups = {group: number for number, group in enumerate(names)}
        with (folder / f"{benchmark.task(ENGLISH)}.jsonl").open("w") as file:
            for copy in range(times):
                mark = f"({copy}) " if copy else ""
                seen = dict.fromkeys(groups, 0)
                for item in sorted(items, key=lambda item: not item.original):
                    group = item.group or item.id
                    number = copy * len(groups) + groups[group]
                    row = {"index": number + seen[group] * ROTATION_STRIDE, "question_id": number}
                    row |= {"question": mark + item.question, "answer": item.gold, "image": "image.png"}
                    row |= {"category": item.category}
                    if item.options:
                        row |= {"hint": item.hint and mark + item.hint, "options": item.options}
                    seen[group] += 1
                    print(json.dumps(row), file=file)
        total += times * len(items)
    return total


def measure(name: str, *arguments: object) -> None:
    started = time.perf_counter()
    command = [*MVLM, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    first = process.stdout.read().partition("\n")[0]
    _, status, usage = os.wait4(process.pid, 0)
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - started
    figures = f"{cpu:.1f} s CPU, {wall:.1f} s in all, {usage.ru_maxrss / 1024:.0f} MB"
    counts = first.partition(": ")[2] if arguments[0] == "translate" else ""
    print(f"  {name}: {figures}, exit {os.waitstatus_to_exitcode(status)}. {counts}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    loader = Loader(options.folder)
    for times in options.times:
        with tempfile.TemporaryDirectory() as scratch, standin(translator()) as server:
            data, out = Path(scratch), Path(scratch, "out")
            print(f"{write_copies(loader, times, data):,} rows", flush=True)
            command = ["translate", "--to", "pl", "--data", data, "--out", out]
            measure("translate", *command, "--model", "pretender", "--base-url", server.url)
            measure("again, with no model", *command)
            measure("check", "check", "--data", out / "data.yaml")


if __name__ == "__main__":
    main()

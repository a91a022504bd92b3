"""Time `mvlm report` and `mvlm compare` on full-size runs, and measure the page.

    python benchmarks/reporting.py [--scale 1] [--runs 30] [--keep FOLDER]

Two scripted models answer the suite's rows through lm-eval's evaluator, a third of the time at length. The
data is that of overhead.py: Parquet with a photo-sized image in every row, 5 GB of temporary disk space at
scale 1. The table of many runs is of copies of the two runs under the names of checkpoints: 10 GB more.
Each command is timed in a new process, imports included.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from overhead import in_new_process, write_data

sys.path.insert(0, str(Path(__file__).parent.parent))

MUSING = "Let me look at the picture closely and weigh each possibility in turn before I decide. "


def scripted_reply(doc: dict, skill: float) -> str:
    question = f"{doc['benchmark']} {doc['id']}"
    chance = random.Random(f"{question} {doc['language']} {skill}")
    difficulty = 0.7 * random.Random(question).random() + 0.3 * chance.random()
    if chance.random() < 0.02:
        return "It is hard to say."
    right = difficulty < skill - 0.05 * (doc["language"] != "en")
    answer = doc["gold"] if right else {"yes": "no", "no": "yes", "A": "B"}.get(doc["gold"], "A")
    return MUSING * chance.choice((0, 0, 10)) + f"Answer: {answer}"


def write_run(data: Path, out: Path, skill: float) -> None:
    from lm_eval import simple_evaluate
    from lm_eval.models.dummy import DummyLM

    from lmeval_mvlm.harness.discovery import task_manager
    from tests.support import save_run

    class Scripted(DummyLM):
        MULTIMODAL = True

        def generate_until(self, requests: list) -> list[str]:
            return [scripted_reply(request.doc, skill) for request in requests]

    manager = task_manager({"data": str(data)})
    results = simple_evaluate(Scripted(), tasks=["mvlm"], task_manager=manager, torch_random_seed=None)
    save_run(results, out, out.name)


def write_checkpoints(runs: list[Path], folder: Path, count: int) -> None:
    for place in range(count):
        name = f"checkpoint-{500 * (place + 1)}"
        if not (folder / name).exists():
            [source] = runs[place % len(runs)].glob("*/results_*.json")
            results = shutil.copytree(source.parent, folder / name) / source.name
            results.write_text(json.dumps(json.loads(source.read_text()) | {"model_name": name}))


def measure(title: str, *arguments: object, page: Path | None = None) -> None:
    command = [Path(sys.executable).with_name("mvlm"), *arguments, *(["--out", page] if page else [])]
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1, 3) if arguments[0] == "compare" else (0,)):
        raise subprocess.CalledProcessError(process.returncode, process.args)
    print(
        f"{title}: {time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} of CPU time), "
        f"{usage.ru_maxrss / 1e6:.2f} GB" + (f", page {page.stat().st_size / 1e6:.1f} MB" if page else ""),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="keep the data, runs and pages here, and use them again")
    options = parser.parse_args()
    os.environ["TQDM_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        data, base, new = (folder / name for name in ("data", "base", "new"))
        if not new.exists():
            data.mkdir(parents=True)
            in_new_process(write_data, data, options.scale)
            in_new_process(write_run, data, base, 0.72)
            in_new_process(write_run, data, new, 0.7)
        measure("table", "report", base)
        measure("table and page", "report", base, page=folder / "one.html")
        measure("table and page of two runs", "report", base, new, page=folder / "two.html")
        measure("compare", "compare", base, new)
        measure("items", "items", base, "--out", folder / "items.xlsx")
        write_checkpoints([base, new], many := folder / f"{options.runs}-runs", options.runs)
        measure(f"table of {options.runs} runs", "report", many)
        measure(f"table of {options.runs} runs as JSON", "report", many, "--json")


if __name__ == "__main__":
    main()

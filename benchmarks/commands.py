"""Wall time and peak memory of each `mvlm` command and Python call, on a small and a large input.

    python benchmarks/commands.py [DATA] [--size small|large] [--only COMMAND...] [--scale 0.25]

small: the real POPE rows of DATA/items in five languages, and one VLMEvalKit file to score.
large: overhead.py's suite at `--scale`, with small images, and a real run in 18 languages to score.

Each figure is one new process, imports included. The model and the translator are a server on loopback that
answers at once, and whose own work shares the machine. It gives log-probabilities, so a second run can prove
that it has the same model and reuse the replies.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path
from zlib import crc32

from overhead import write_data

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.backends.standin import completion, proving, standin, text_of
from tests.translating.pretending import translator

MVLM = str(Path(sys.executable).with_name("mvlm"))
VERDICTS = {"check": (1,), "compare": (1, 3)}  # exit codes that are no failure
NEEDS_RUNS = {"report", "items", "compare", "load_run"}
# A child's peak memory starts at its parent's, so the parent is this small program.
STOPWATCH = """
import os, sys, time
started = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""

Commands = dict[str, list[object]]  # by a title whose first word `--only` takes


def python(code: str) -> list[object]:
    return [sys.executable, "-c", f"import lmeval_mvlm as mvlm; {code}"]


WITHOUT_INPUT: Commands = {
    "help": [MVLM, "--help"],
    "tasks": [MVLM, "tasks"],
    "export": [MVLM, "export", "."],
    "import": python("pass"),
    "import evaluate": python("mvlm.evaluate"),
}


def on_input(data: Path, tasks: str, saved: Path, model_url: str, translator_url: str) -> Commands:
    asked = ["--data", data, "--tasks", tasks]
    run = [MVLM, "run", "base", "--base-url", model_url, *asked, "--out", "base"]
    translate = [MVLM, "translate", "--to", "pl", *asked, "--out"]
    call = f"mvlm.evaluate('new', base_url={model_url!r}, data={str(data)!r}, tasks={tasks!r}, out='new')"
    return {
        "check": [MVLM, "check", *asked],
        "translate, by hand": [*translate, "by_hand"],
        "translate, by a model": [*translate, "by_model", "--model", "m", "--base-url", translator_url],
        "run": run,
        "run, again": run,
        "evaluate": python(call),
        "score": [MVLM, "score", saved, "--out", "scored"],
        "report": [MVLM, "report", "base"],
        **{f"report, {it}": [MVLM, "report", "base", "--out", f"out.{it}"] for it in ("html", "tex", "json")},
        "items": [MVLM, "items", "base", "--out", "items.xlsx"],
        "compare": [MVLM, "compare", "base", "new"],
        "load_run": python("mvlm.load_run('base')"),
        "load_run().scores": python("mvlm.load_run('base').scores"),
        "load_run().items": python("mvlm.load_run('base').items"),
    }


def answer(body: dict) -> tuple[int, dict]:
    text = text_of(body)
    choices = ("A", "B") if "\nB. " in text else ("Yes", "No")
    return completion(f"Answer: {choices[crc32((body['model'] + text).encode()) // 7 % 2]}")


def name_of(title: str) -> str:
    return title.replace("(", " ").replace(",", " ").split()[0]


def measure(title: str, command: list[object], folder: Path) -> str:
    watched = [sys.executable, "-S", "-c", STOPWATCH, *map(str, command)]
    done = subprocess.run(watched, check=False, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, *VERDICTS.get(title, ())) or "Traceback" in done.stderr:
        raise SystemExit(f"{title} failed:\n{done.stderr}")
    wall, cpu, peak = map(float, done.stdout.split())
    return f"{wall:8.2f}{cpu:8.2f}{peak:9.0f}"


def measure_all(size: str, commands: Commands, only: set[str], folder: Path) -> None:
    needed = {"run", "evaluate"} if "compare" in only else {"run"} if only & NEEDS_RUNS else set()
    for title, command in commands.items():
        if not only or name_of(title) in only:
            print(f"{title:<24}{size:<7}{measure(title, command, folder)}", flush=True)
        elif title in needed:
            measure(title, command, folder)


def prepare(size: str, real: Path, scale: float, folder: Path) -> tuple[Path, str, Path]:
    """The data, its tasks and the saved replies."""
    if size == "small":
        return real / "items", "pope", real / "saved" / "vila-8b" / "MME.xlsx"
    (folder / "data").mkdir()
    write_data(folder / "data", scale, width=64)
    shutil.unpack_archive(real / "saved" / "pope_languages.tar.xz", folder)
    return folder / "data", "mvlm", folder / "llava-1.5-7b"


def main() -> None:
    names = dict.fromkeys(map(name_of, WITHOUT_INPUT | on_input(Path(), "", Path(), "", "")))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    real = os.environ.get("MVLM_TEST_DATA")
    parser.add_argument("data", type=Path, nargs="?" if real else None, default=real, help="MVLM_TEST_DATA")
    parser.add_argument("--size", choices=("small", "large"))
    parser.add_argument(
        "--only", nargs="+", choices=names, default=(), metavar="COMMAND", help=" ".join(names)
    )
    parser.add_argument("--scale", type=float, default=0.25, help="of the suite, for the large input")
    given = parser.parse_args()
    print(f"{'':<24}{'input':<7}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    with (
        tempfile.TemporaryDirectory() as name,
        standin(proving(answer)) as model,
        standin(translator()) as translating,
    ):
        model.bodies = deque(maxlen=0)
        scratch, only = Path(name), set(given.only)
        (table := scratch / "lm_eval" / "tasks" / "README.md").parent.mkdir(parents=True)
        table.write_text("## Multimodal Tasks\n\n| Task |\n|---|\n")
        measure_all("none", WITHOUT_INPUT, only, scratch)
        for size in [given.size] if given.size else ["small", "large"]:
            (folder := scratch / size).mkdir()
            inputs = prepare(size, given.data.resolve(), given.scale, folder)
            measure_all(size, on_input(*inputs, model.url, translating.url), only, folder)


if __name__ == "__main__":
    main()

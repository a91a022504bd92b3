"""The README's commands, run on the sample with a tiny model, and the manual's links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import Workbook

from tests.backends.hf.tiny import save_tiny
from tests.support import mvlm

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
COMMANDS = [line for block in BLOCKS for line in block.splitlines()]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("model"))


@pytest.fixture(autouse=True)
def on_the_sample(default_settings, monkeypatch, tmp_path):
    monkeypatch.setenv("MVLM_DATA", "sample")
    monkeypatch.chdir(tmp_path)


def words(command, model):
    return shlex.split(re.sub(r"\w*MODEL|HuggingFaceTB/\S+", model, command), comments=True)


@pytest.mark.parametrize("command", [line for line in COMMANDS if line.startswith("lm_eval")])
def test_lm_eval_needs_no_flag(command, model, tmp_path):
    quick = ["--limit", "1", "--gen_kwargs", "max_gen_toks=2", "--log_samples", "--output_path", "out"]
    done = subprocess.run(
        [Path(sys.executable).with_name("lm_eval"), *words(command, model)[1:], *quick],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "mmbench_de (sample)" in done.stdout
    code, table, _ = mvlm("report", "out")
    assert (code, "MMBench" in table) == (0, True)


def test_the_mvlm_commands_work_in_turn(model, monkeypatch):
    saved = Workbook()
    saved.active.append(["index", "question", "answer", "category", "image_path", "prediction"])
    saved.active.append([0, "Is it red?", "Yes", "color", "1.jpg", "Yes."])
    saved.save("MME.xlsx")
    for command in (words(line, model)[1:] for line in COMMANDS if line.startswith("mvlm")):
        if command[0] == "score":
            monkeypatch.delenv("MVLM_DATA")
        code, _, errors = mvlm(*command, *(["--max-new-tokens", 2] if command[0] == "run" else []))
        assert code == (3 if command[0] == "compare" else 0), (command, errors)
    assert "sample" in Path("report.html").read_text(encoding="utf-8")


def test_the_demo_ends_in_a_table_of_benchmarks_by_language(model):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    recipe = subprocess.check_output(["make", "-n", "demo"], cwd=ROOT, env=environment, text=True)
    code, table, errors = mvlm(*words(recipe.replace("\\\n", "").splitlines()[-1], model)[1:], "--limit", 2)
    assert code == 0, errors
    for word in ("sample", "EN", "DE", "ES", "FR", "IT", "MMBench", "ScienceQA", "MME", "POPE", "AI2D"):
        assert word in table


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda it: it.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.is_file(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]

"""The tour's steps, run in order on a tiny model, and the manual's examples of reading."""

import doctest
import re
import runpy
import shlex
from pathlib import Path

from tests.backends.hf.tiny import save_tiny
from tests.support import mvlm

ROOT = Path(__file__).parents[1]


def blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def expanded(command):
    return [str(it) for word in shlex.split(command) for it in sorted(Path().glob(word)) or [word]]


def test_the_tour_runs_in_order(tmp_path, monkeypatch):
    model = save_tiny("idefics3", tmp_path / "model")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    saved = tmp_path / "runs/tour/outputs/model/POPE.tsv"
    saved.parent.mkdir(parents=True)
    saved.write_text("index\tquestion\tanswer\tcategory\tprediction\n0\tIs it red?\tYes\trandom\tYes.\n")
    monkeypatch.chdir(tmp_path / "runs/tour")
    printed = ""
    for kind, block in blocks("tour.md"):
        if kind == "python":
            Path("step.py").write_text(block.replace("steps=6", f"name={model!r}, steps=6"))
            runpy.run_path("step.py")
        for program, *arguments in map(expanded, re.findall(r"^\$ (.*)", block, re.MULTILINE)):
            if program == "export":
                monkeypatch.setenv(*arguments[0].split("="))
                continue
            code, output, errors = mvlm(*arguments)
            assert code == 0, (arguments, errors)
            printed += output
    for shown in ("108, on 36 images", "3 texts", "step 2", "step 4", "step 6", "pope_en"):
        assert shown in printed
    assert "DE" in Path("table.tex").read_text(encoding="utf-8")


def test_replies_are_read_as_the_manual_shows():
    _, block = blocks("reading.md")[0]
    examples = doctest.DocTestParser().get_doctest(block, {}, "reading.md", None, 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted
    assert not result.failed

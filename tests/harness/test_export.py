"""`mvlm export`"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lm_eval
import pytest

from lmeval_mvlm.data.sample import sample_rows
from lmeval_mvlm.pack.benchmarks import parse_task
from tests.data.tables import write
from tests.support import TASKS, ScriptedModel, evaluate, mvlm

TABLE = """\
# Tasks

## Multimodal Tasks

| Task | About | Modality |
|---|---|---|
| [mmmu](mmmu/README.md) | M | Image |

End
"""

README = """\
### Task Dependencies

These extras:

| NAME | Description |
|---|---|
| ruler | R |

### Development
"""

PYPROJECT = """\
[project.optional-dependencies]
api = ["requests"]
# Task specific dependencies
ruler = ["nltk"]
"""

WITHOUT_PACKAGE = """
import sys
for name in [name for name in sys.modules if name.startswith("lmeval_mvlm")]:
    del sys.modules[name]
sys.modules["lmeval_mvlm"] = None
from lm_eval.tasks import TaskManager
manager = TaskManager()
print(*manager.all_tasks)
manager.load("mvlm")
"""

EVALUATE = """
import json, sys
import lm_eval
from lm_eval.models.dummy import DummyLM

class Model(DummyLM):
    MULTIMODAL = True
    def generate_until(self, requests):
        return [["Ja", "A", "no", "B", "Oui"][request.doc_id % 5] for request in requests]

settings = {"data": sys.argv[1]}
results = lm_eval.simple_evaluate(Model(), tasks=["mvlm"], metadata=settings, torch_random_seed=None)
print(json.dumps(results["results"]))
"""


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "lm_eval" / "tasks").mkdir(parents=True)
    (tmp_path / "lm_eval" / "tasks" / "README.md").write_text(TABLE)
    (tmp_path / "README.md").write_text(README)
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    return tmp_path


@pytest.fixture
def exported(checkout):
    """The installed lm-eval, with our tasks in place of its own."""
    installed = Path(lm_eval.__file__).parent

    def other_tasks(folder, names):
        return [name for name in names if Path(folder) == installed / "tasks" and not name.endswith(".py")]

    shutil.copytree(installed, checkout / "lm_eval", ignore=other_tasks, dirs_exist_ok=True)
    assert mvlm("export", checkout)[0] == 0
    return checkout


def python(code, *arguments, cwd, hook):
    command = [sys.executable, "-c", code, *arguments]
    environment = os.environ | {"MVLM_HOOK": hook}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def figures(results):
    return {(name, key): value for name, row in results.items() for key, value in row.items() if "," in key}


@pytest.mark.parametrize("hook", ["0", "1"])
def test_the_export_gives_the_same_scores_and_never_shadows_the_package(exported, hook):
    if hook == "1":
        template = exported / "lm_eval/tasks/mvlm/_pope_yaml"
        template.write_text(template.read_text().replace("hooks.f1", "hooks.unread"))
    for task in TASKS:
        rows = sample_rows(*parse_task(task))
        write(exported / "data" / f"{task}{'.tsv' if task.endswith('de') else '.parquet'}", rows)
    done = python(EVALUATE, "data", cwd=exported, hook=hook)
    assert done.returncode == 0, done.stderr
    # lm-eval says so only of the tasks whose files differ.
    overridden = set(re.findall(r"Task '(\w+)' from .* overrides", done.stderr))
    assert overridden == {task for task in (*TASKS, "pope_pt") if task.startswith("pope") and hook == "1"}
    model = ScriptedModel(lambda request: ["Ja", "A", "no", "B", "Oui"][request.doc_id % 5])
    expected = figures(evaluate(model, "mvlm")["results"])
    assert figures(json.loads(done.stdout)) == pytest.approx(expected, nan_ok=True)


def test_without_the_package_the_tasks_are_listed_and_loading_one_says_what_to_install(exported):
    done = python(WITHOUT_PACKAGE, cwd=exported, hook="0")
    assert {"mvlm", *TASKS} <= set(done.stdout.split())
    assert "need the lmeval-mvlm package: run `pip install PATH`" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_second_export_changes_nothing_and_each_line_stands_once(checkout, newline):
    expected = {
        "lm_eval/tasks/README.md": (TABLE, 7, "| [mvlm](mvlm/README.md) | "),
        "README.md": (README, 7, "| mvlm "),
        "pyproject.toml": (PYPROJECT, 3, 'mvlm = ["lmeval-mvlm"]'),
    }
    for name, (text, _, _) in expected.items():
        (checkout / name).write_text(text, newline=newline)
    mvlm("export", checkout)
    first = contents(checkout)
    assert mvlm("export", checkout)[0] == 0
    assert contents(checkout) == first
    for name, (text, place, start) in expected.items():
        lines = (checkout / name).read_bytes().decode().split(newline)
        assert lines.pop(place).startswith(start)
        assert lines == text.split("\n")


def test_an_extra_that_someone_has_edited_stays(checkout):
    edited = PYPROJECT + 'mvlm = ["lmeval-mvlm==9"]\n'
    (checkout / "pyproject.toml").write_text(edited)
    assert mvlm("export", checkout)[0] == 0
    assert (checkout / "pyproject.toml").read_text() == edited


@pytest.mark.parametrize("name", ["lm_eval/tasks/README.md", "README.md", "pyproject.toml"])
def test_a_file_with_no_place_for_its_line_stops_the_export_before_any_change(checkout, name):
    (checkout / name).write_text("# Rewritten\n")
    before = contents(checkout)
    code, _, err = mvlm("export", checkout)
    assert code == 2
    assert "Add it by hand" in err
    assert contents(checkout) == before


def test_an_export_of_0_2_goes_with_its_bytecode(checkout):
    folder = checkout / "lm_eval" / "tasks" / "mvlm"
    (folder / "pack" / "__pycache__").mkdir(parents=True)
    (folder / "pack" / "task.py").write_bytes(b"old")
    (folder / "pack" / "__pycache__" / "task.cpython-311.pyc").touch()
    manifest = {"pack/task.py": hashlib.sha256(b"old").hexdigest()[:16]}
    (folder / ".exported.json").write_text(json.dumps(manifest))
    assert mvlm("export", checkout)[0] == 0
    assert not (folder / "pack").exists()


@pytest.mark.parametrize("exported_before", [False, True])
def test_a_file_that_it_did_not_write_is_never_overwritten(checkout, exported_before):
    folder = checkout / "lm_eval" / "tasks" / "mvlm"
    folder.mkdir()
    if exported_before:
        mvlm("export", checkout)
    (folder / "README.md").write_text("My notes")
    before = contents(checkout)
    code, _, err = mvlm("export", checkout)
    assert code == 2
    assert "README.md was not written by an export" in err
    assert contents(checkout) == before


def test_its_own_stale_files_go_and_others_stay(checkout, monkeypatch):
    folder = checkout / "lm_eval" / "tasks" / "mvlm"
    with monkeypatch.context() as older:
        older.setattr("lmeval_mvlm.harness.task_files.hub_task_files", lambda: {"old.yaml": "task: old"})
        mvlm("export", checkout)
    (folder / "notes.txt").write_text("Mine")
    assert mvlm("export", checkout)[0] == 0
    assert [(folder / name).exists() for name in ("old.yaml", "notes.txt", "mvlm.yaml")] == [
        False,
        True,
        True,
    ]


def test_a_folder_that_is_no_checkout_is_refused(tmp_path):
    code, _, err = mvlm("export", tmp_path)
    assert code == 2
    assert "is not a checkout" in err
    assert contents(tmp_path) == {}

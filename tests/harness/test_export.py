"""`mvlm export`"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import lm_eval
import pytest

from lmeval_mvlm.data.sample import sample_rows
from lmeval_mvlm.pack.tasks import parse_task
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

EVALUATE = """
import json, sys
import lm_eval
from lm_eval.models.dummy import DummyLM

class Model(DummyLM):
    MULTIMODAL = True
    def generate_until(self, requests):
        return [["Ja", "A", "no", "B", "Oui"][request.doc_id % 5] for request in requests]

settings = {"data": sys.argv[2]}
results = lm_eval.simple_evaluate(Model(), tasks=["mvlm"], metadata=settings, torch_random_seed=None)
print(json.dumps(results["results"]))
"""


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "lm_eval" / "tasks").mkdir(parents=True)
    (tmp_path / "lm_eval" / "tasks" / "README.md").write_text(TABLE)
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def figures(results):
    return {(name, key): value for name, row in results.items() for key, value in row.items() if "," in key}


@pytest.mark.parametrize("package", ["absent", "present"])
def test_the_export_gives_the_same_scores_and_never_shadows_the_package(checkout, package):
    installed = Path(lm_eval.__file__).parent

    def other_tasks(folder, names):
        return [name for name in names if Path(folder) == installed / "tasks" and not name.endswith(".py")]

    shutil.copytree(installed, checkout / "lm_eval", ignore=other_tasks, dirs_exist_ok=True)
    assert mvlm("export", checkout)[0] == 0
    if package == "present":
        (checkout / "lm_eval/tasks/mvlm/README.md").write_text("An old export")
    for task in TASKS:
        rows = sample_rows(*parse_task(task))
        write(checkout / "data" / f"{task}{'.tsv' if task.endswith('de') else '.parquet'}", rows)
    environment = os.environ | {"MVLM_HOOK": "0" if package == "absent" else "1"}
    command = [sys.executable, "-c", EVALUATE, package, "data"]
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "overrides" not in done.stderr
    assert ("differs from the installed package (first: README.md)" in done.stderr) == (package == "present")
    model = ScriptedModel(lambda request: ["Ja", "A", "no", "B", "Oui"][request.doc_id % 5])
    expected = figures(evaluate(model, "mvlm")["results"])
    assert figures(json.loads(done.stdout)) == pytest.approx(expected, nan_ok=True)


def test_a_second_export_changes_nothing_and_the_row_stands_once(checkout):
    mvlm("export", checkout)
    first = contents(checkout)
    assert mvlm("export", checkout)[0] == 0
    assert contents(checkout) == first
    lines = (checkout / "lm_eval" / "tasks" / "README.md").read_text().splitlines()
    assert lines.pop(7).startswith("| [mvlm](mvlm/README.md) | ")
    assert lines == TABLE.splitlines()


@pytest.mark.parametrize("exported_before", [False, True])
def test_a_file_that_it_did_not_write_is_never_overwritten(checkout, exported_before):
    folder = checkout / "lm_eval" / "tasks" / "mvlm"
    folder.mkdir()
    if exported_before:
        mvlm("export", checkout)
    (folder / "README.md").write_text("My notes")
    before = contents(checkout)
    code, _, err = mvlm("export", checkout)
    assert (code, "README.md was not written by an export" in err) == (2, True)
    assert contents(checkout) == before


def test_its_own_stale_files_go_and_others_stay(checkout, monkeypatch):
    folder = checkout / "lm_eval" / "tasks" / "mvlm"
    with monkeypatch.context() as older:
        older.setattr("lmeval_mvlm.harness.export.hub_task_files", lambda *paths: {"old.yaml": "task: old"})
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
    assert (code, "is not a checkout" in err, contents(tmp_path)) == (2, True, {})

"""The start-up hook, in fresh Python processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TASKS = Path(__file__).parents[2] / "tasks"

# lm-eval's own 14,000 task files take seconds to index and have no part in these tests.
FIND = """
import sys
from lm_eval.tasks import TaskManager
from lm_eval.tasks._index import TaskIndex
walk = TaskIndex._iter_yaml_files
TaskIndex._iter_yaml_files = staticmethod(lambda root: [] if root.parent.name == "lm_eval" else walk(root))
print([("mmbench_de" in TaskManager(None, path).all_tasks) for path in (None, sys.argv[1])])
"""


def python(code, *arguments, cwd, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(("hook", "found"), [("1", [True, True]), ("0", [False, True])])
def test_tasks_are_found_with_no_flag_and_include_path_works_either_way(hook, found, tmp_path):
    done = python(FIND, TASKS, cwd=tmp_path, MVLM_HOOK=hook)
    assert done.stdout.strip() == str(found)
    assert "overrides" not in done.stderr


def test_other_programs_import_only_the_hook(tmp_path):
    code = "import sys; print(*sorted(name for name in sys.modules if name.startswith(('lm', 'yaml'))))"
    assert python(code, cwd=tmp_path).stdout.split() == [
        "lmeval_mvlm",
        "lmeval_mvlm.harness",
        "lmeval_mvlm.harness.startup",
    ]


def test_the_back_ends_are_registered_beside_lm_evals_own(tmp_path):
    code = "from lm_eval.api.registry import get_model\n"
    code += "print(get_model('mvlm-api').__name__, get_model('dummy').__name__)"
    assert python(code, cwd=tmp_path).stdout.split() == ["ServerLM", "DummyLM"]


@pytest.mark.parametrize(
    "source", ["", "class TaskManager:\n  def __init__(self, paths=()): ...\n  def load(self): ..."]
)
def test_a_changed_lm_eval_still_starts_and_the_user_is_told_what_to_do(source, tmp_path):
    (tmp_path / "lm_eval").mkdir()
    (tmp_path / "lm_eval" / "__init__.py").touch()
    (tmp_path / "lm_eval" / "tasks.py").write_text(source)
    done = python("import lm_eval.tasks; print('started')", cwd=tmp_path)
    assert done.stdout == "started\n"
    assert f"--include_path {TASKS}" in done.stderr

from pathlib import Path

from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.harness.task_files import hub_task_files
from lmeval_mvlm.pack.tasks import expand

TASKS = Path(__file__).parents[2] / "tasks"


def test_the_committed_files_are_the_generated_ones():
    files = (file for file in TASKS.rglob("*") if file.is_file())
    committed = {file.relative_to(TASKS).as_posix(): file.read_text(encoding="utf-8") for file in files}
    assert committed == hub_task_files(), "run `make tasks`"


def test_a_manager_for_some_tasks_indexes_only_those_and_loads_them():
    names = ["pope", "mme_zh"]
    manager = task_manager({"data": "sample"}, names)
    assert set(manager.all_tasks) == {"pope", "pope_multilingual", *expand(names)}
    assert set(manager.load(names)["tasks"]) == set(expand(names))

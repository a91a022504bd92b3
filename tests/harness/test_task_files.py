"""The task files: they are current, and what they say is what runs."""

import ast
import re
import shutil
from pathlib import Path

import pytest
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager

from lmeval_mvlm.harness.task_files import hub_task_files
from lmeval_mvlm.pack import hooks
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.metrics import METRICS
from tests.support import ScriptedModel

ROOT = Path(__file__).parents[2]
TASKS = ROOT / "tasks"

OWN_HOOKS = """
from PIL import Image

def doc_to_image(doc):
    return [Image.new("RGB", (3, 2))]

def doc_to_text(doc):
    return "<image>Well?"

def multilingual_filter(replies, docs):
    return ["no"] * len(docs)

def process_results(doc, readings):
    return {"f1": readings[0] == "no"}

def f1(values):
    return sum(values)
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(TASKS, tmp_path / "tasks")


def edit(file, pattern, replacement):
    text, count = re.subn(pattern, replacement, file.read_text(encoding="utf-8"))
    assert count
    file.write_text(text, encoding="utf-8")


def run(folder, task, model):
    manager = TaskManager(include_path=folder, include_defaults=False, metadata={"data": "sample"})
    return simple_evaluate(model, tasks=[task], task_manager=manager, torch_random_seed=None)


def test_the_committed_files_are_the_generated_ones():
    files = (file for file in TASKS.rglob("*") if file.is_file() and file.suffix != ".pyc")
    committed = {file.relative_to(TASKS).as_posix(): file.read_text(encoding="utf-8") for file in files}
    assert committed == hub_task_files(), "run `make tasks`"


def test_every_metric_has_its_hook():
    assert set(METRICS) <= set(vars(hooks))


def test_the_hooks_that_a_task_file_names_are_those_that_run(folder):
    (folder / "own.py").write_text(OWN_HOOKS)
    names = "doc_to_image|doc_to_text|multilingual_filter|process_results|f1"
    edit(folder / "_pope_yaml", rf"lmeval_mvlm[\w.]+\.({names})\n", r"own.\1\n")
    model = ScriptedModel(lambda request: "Yes")
    scores = run(folder, "pope_en", model)["results"]["pope_en"]
    context, _, images = model.asked[0]
    assert (context, images["visual"][0].size) == ("<image>Well?", (3, 2))
    assert (scores["f1,multilingual"], scores["f1,vlmevalkit"]) == (18, 0)


def test_the_manuals_variant_asks_its_own_prompt(folder):
    manual = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    variant = re.search(r"```yaml\n(include: .*?)```", manual, re.DOTALL)[1]
    (folder / "variant.yaml").write_text(variant.replace("/path/to/tasks", str(folder)))
    model = ScriptedModel(lambda request: request.doc["gold"])
    assert run(folder, "pope_de_terse", model)["results"]["pope_de_terse"]["f1,multilingual"] == 1
    assert model.asked[0][0] == "<image>Ist ein Kreis auf dem Bild zu sehen? Ein Wort."


def test_the_metrics_and_subtasks_that_a_task_file_lists_are_those_that_are_scored(folder):
    edit(folder / "_mme_yaml", r'subtasks: \["commonsense.*', "subtasks: [count]")
    edit(folder / "_mme_yaml", r'(?s)  - metric: "unread".*', "")
    results = run(folder, "mme_en", ScriptedModel(lambda request: request.doc["gold"]))
    assert results["results"]["mme_en"]["cognition,multilingual"] == 200
    assert "unread,multilingual" not in results["results"]["mme_en"]


@pytest.mark.parametrize("key", ["dataset_path", "dataset_name", "test_split"])
def test_a_task_file_cannot_name_a_dataset_that_is_not_read(folder, key):
    edit(folder / "mmbench" / "mmbench_en.yaml", f"{key}: .*", f"{key}: other")
    with pytest.raises(InputError, match=f"has `{key}: other`.* the `data` setting"):
        run(folder, "mmbench_en", ScriptedModel(str))


def test_results_on_other_data_do_not_name_the_hubs_dataset(folder):
    config = run(folder, "mmbench_en", ScriptedModel(lambda request: "A"))["configs"]["mmbench_en"]
    assert not {"dataset_path", "dataset_name"} & set(config)


def test_the_package_imports_nothing_private_from_lm_eval():
    imported = set()
    for file in (ROOT / "lmeval_mvlm").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    from_lm_eval = {name for name in imported if name.startswith("lm_eval.")}
    assert "lm_eval.api.task.ConfigurableTask" in from_lm_eval
    assert not {name for name in from_lm_eval if "._" in name}

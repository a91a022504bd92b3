"""Our own call of lm-eval's evaluator."""

import json

import pytest

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.harness.evaluator import evaluate_tasks, load_tasks
from lmeval_mvlm.pack.settings import Settings
from tests.support import ScriptedModel, evaluate

TASKS = ["mmbench_de", "pope_ja"]


@pytest.mark.parametrize("blind", [False, True])
def test_the_samples_are_those_that_lm_eval_logs_and_it_draws_no_bar(blind, capsys):
    model = ScriptedModel(lambda request: "B" if request.doc["options"] else "はい")
    loaded = load_tasks(TASKS, Loader("sample"), Settings("sample", blind=blind))
    ours = evaluate_tasks(model, loaded, 6, {}, log=True)["samples"]
    assert "%|" not in capsys.readouterr().err
    theirs = evaluate(model, TASKS, blind=blind, limit=6)["samples"]
    assert [len(ours[task]) for task in TASKS] == [12, 12]
    assert json.dumps(ours, indent=0) == json.dumps(theirs, indent=0)

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from importlib.metadata import version
from unittest.mock import patch

import pytest
from lm_eval import simple_evaluate
from lm_eval.api.model import LM

from lmeval_mvlm.cli import main
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.benchmarks import PAPER, shipped_benchmarks
from lmeval_mvlm.pack.images import Spool
from lmeval_mvlm.runs.folder import home_of

BENCHMARKS = {name: shipped_benchmarks()[name] for name in PAPER}
CODES = ("en", "de", "es", "fr", "it")
TASKS = {f"{name}_{code}": benchmark for name, benchmark in BENCHMARKS.items() for code in CODES}
MME_SUBTASKS = BENCHMARKS["mme"].parts
store_picture = Spool().keep


class ScriptedModel(LM):
    """Answers each request with `reply(request)`, and keeps the arguments that it was sent."""

    MULTIMODAL = True

    def __init__(self, reply):
        super().__init__()
        self.reply = reply
        self.asked = []

    def generate_until(self, requests):
        self.asked += [request.args for request in requests]
        return [self.reply(request) for request in requests]

    def loglikelihood(self, requests):
        raise NotImplementedError

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError


def evaluate(model, tasks, data="sample", prompt=None, golds=None, output=None, name="scripted", **options):
    """Run lm-eval's evaluator, and store the run under `output` if that is given."""
    settings = {key: options.pop(key) for key in ("subset", "blind", "method") if key in options}
    manager = task_manager({"data": data, "prompt": prompt, "golds": golds} | settings)
    tasks = [tasks] if isinstance(tasks, str) else list(tasks)
    # It would run pip to describe the machine, which takes longer than most tests.
    with patch(
        "lm_eval.evaluator.add_env_info", lambda results: results.update(lm_eval_version=version("lm_eval"))
    ):
        results = simple_evaluate(model, tasks=tasks, task_manager=manager, torch_random_seed=None, **options)
    if output:
        save_run(results, output, name)
    return results


def save_run(results, folder, name):
    """Write what `simple_evaluate` returned as lm-eval's command does, which takes far longer over it."""
    home, date = home_of(folder, name), datetime.now().isoformat(timespec="microseconds").replace(":", "-")
    home.mkdir(parents=True, exist_ok=True)
    for task, samples in results["samples"].items():
        with (home / f"samples_{task}_{date}.jsonl").open("w", encoding="utf-8") as log:
            for sample in samples:
                arguments = {f"arg_{place}": value for place, value in enumerate(sample["arguments"][0])}
                log.write(json.dumps(sample | {"arguments": {"gen_args_0": arguments}}, default=str) + "\n")
    summary = {key: value for key, value in results.items() if key != "samples"} | {"model_name": name}
    (home / f"results_{date}.json").write_text(json.dumps(summary, default=str), encoding="utf-8")


def mvlm(*arguments):
    """Call the `mvlm` command in this process, and give its exit code, stdout and stderr."""
    out, err = io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "argv", ["mvlm", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return stopped.value.code, out.getvalue(), err.getvalue()

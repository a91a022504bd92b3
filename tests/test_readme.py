"""The README's commands, run on the sample, and the manual's links.

The `lm_eval` commands and the demo run the real SmolVLM, whose chat template is stricter than a tiny model's.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from openpyxl import Workbook

import lmeval_mvlm
from lmeval_mvlm import load_run
from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import completion, standin, text_of
from tests.support import evaluate, mvlm

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
COMMANDS = [line for block in BLOCKS for line in block.splitlines()]
LM_EVAL_COMMANDS = [line for line in COMMANDS if line.startswith("lm_eval")]
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def smolvlm(tmp_path_factory):
    """The real checkpoint, made quick on any CPU: float32, and one small tile an image instead of up to 17.

    The settings are in its files because `hf-multimodal` passes no such argument on to the processor.
    """
    folder = tmp_path_factory.mktemp("smolvlm")
    changes = {
        "config.json": {"torch_dtype": "float32"},
        "preprocessor_config.json": {"do_image_splitting": False, "max_image_size": {"longest_edge": 128}},
        "processor_config.json": {"image_seq_len": 4},
    }
    source = Path(snapshot_download(SMOLVLM, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
    for file in source.iterdir():
        if file.name in changes:
            (folder / file.name).write_text(json.dumps(json.loads(file.read_bytes()) | changes[file.name]))
        else:
            (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture(autouse=True)
def on_the_sample(default_settings, monkeypatch, tmp_path):
    monkeypatch.setenv("MVLM_DATA", "sample")
    monkeypatch.chdir(tmp_path)


def words(command, model):
    return shlex.split(re.sub(r"\w*MODEL", model, command), comments=True)


@pytest.mark.parametrize("command", LM_EVAL_COMMANDS, ids=lambda command: command.split()[2])
def test_lm_eval_needs_no_flag(command, smolvlm):
    quick = ["--limit", "1", "--gen_kwargs", "max_gen_toks=2", "--log_samples", "--output_path", "out"]
    done = subprocess.run(
        [Path(sys.executable).with_name("lm_eval"), *words(command, smolvlm)[1:], *quick],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "mmbench_de (sample)" in done.stdout
    assert any(reply.strip() for reply in load_run("out").items.reply)
    code, table, errors = mvlm("report", "out")
    assert code == 0, errors
    assert "MMBench" in table


@pytest.mark.parametrize(("blind", "start"), [(False, "User:<image>Frage: "), (True, "User: Frage: ")])
def test_hf_multimodal_asks_in_the_models_own_template(smolvlm, blind, start):
    options = {"apply_chat_template": True, "limit": 1, "gen_kwargs": "max_gen_toks=2", "device": "cpu"}
    results = evaluate(
        "hf-multimodal", "mmbench_de", blind=blind, model_args=f"pretrained={smolvlm}", **options
    )
    prompt = results["samples"]["mmbench_de"][0]["arguments"][0][0]
    assert prompt.startswith(f"<|im_start|>{start}")
    assert prompt.endswith("<end_of_utterance>\nAssistant:")
    assert prompt.count("<image>") == start.count("<image>")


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


@pytest.fixture
def demo(monkeypatch):
    """The arguments that `make demo` gives to `mvlm`."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    recipe = subprocess.check_output(["make", "-n", "demo"], cwd=ROOT, env=environment, text=True)
    variable, _, *arguments = shlex.split(recipe.replace("\\\n", "").splitlines()[-1])
    name, path = variable.split("=")
    monkeypatch.setenv(name, str(ROOT / path))
    return arguments


def test_the_demo_shows_english_above_chance_and_a_gap(demo):
    code, _, errors = mvlm(*demo, "--subset", 0.25, "--dtype", "float32")
    assert code == 0, errors
    scores = load_run("runs/demo").scores.set_index("language")
    assert set(scores.index) == {"en", "de", "es", "fr", "it", "multilingual"}
    assert scores.low["en"] > 0.5
    assert scores.gap_high["multilingual"] < 0
    assert scores.unread.max() < 0.1


def test_the_demo_cannot_be_answered_without_looking(demo):
    with standin(lambda body: completion("Yes" if len(text_of(body)) % 2 else "No")) as server:
        results = lmeval_mvlm.evaluate("model", base_url=server.url, tasks="colours")
    assert set(results.scores.value) == {0.5}
    assert set(results.scores.query("language != 'multilingual'").rows) == {96}


@pytest.mark.parametrize(
    "written",
    [
        """{"stop": ["a,b", "]"], "nested": {"x": 1, "y": [2, 3]}}""",
        """{'stop': ('a,b', ']'), 'nested': {'x': 1, 'y': [2, 3]}}""",
        """'{"stop": ["a,b", "]"], "nested": {"x": 1, "y": [2, 3]}}'""",
    ],
    ids=["json", "python", "quoted"],
)
def test_model_arguments_keep_commas_in_brackets_and_quotes(written):
    arguments = f"timeout=60,chat_template_args={written},enable_thinking=false"
    with standin(lambda _: completion("Yes")) as server:
        options = ["--base-url", server.url, "--tasks", "pope_en", "--limit", 1, "--out", "out"]
        code, _, errors = mvlm("run", "model", *options, "--model-args", arguments)
    assert code == 0, errors
    sent = {"stop": ["a,b", "]"], "nested": {"x": 1, "y": [2, 3]}, "enable_thinking": False}
    assert server.bodies[0]["chat_template_kwargs"] == sent


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda it: it.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.is_file(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]

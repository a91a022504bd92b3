"""What a run records so that it can be repeated, and what others are shown of that."""

import html
import json
import shlex
from importlib.metadata import version
from pathlib import Path

import pytest

from lmeval_mvlm.backends.arguments import read_model_arguments, written_argument
from lmeval_mvlm.pack import languages
from tests.backends.standin import standin
from tests.report.making import choice_rows, write_table
from tests.support import mvlm

BENCHMARK = "name: signs\nkind: choice\nlanguages: [de, nl]\nparallel: false\n"
PROMPT = 'choice: "{question}\\n{hint}\\n{options}"\n'


def results_of(run):
    return json.loads(next(run.glob("*/results_*.json")).read_text())


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The folder of a run with files of the user's own, and its server, which is still up."""
    home = tmp_path_factory.mktemp("recipe") / "Jo Private"
    for code in ("de", "nl"):
        write_table(home / "data" / f"signs_{code}.tsv", choice_rows(8))
    (home / "benchmarks").mkdir()
    (home / "benchmarks/signs.yml").write_text(BENCHMARK)
    (home / "benchmarks/unrelated.yml").write_text(BENCHMARK.replace("signs", "unrelated"))
    (home / "dutch.yml").write_bytes(Path(languages.__file__).with_name("nl.yml").read_bytes())
    (home / "prompt.yml").write_text(PROMPT)
    variables = {"BENCHMARKS": home / "benchmarks", "LANGUAGES": home / "dutch.yml", "SUBSET": 0.5}
    with standin() as server:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"MVLM_{name}", str(value))
            patch.setenv("OPENAI_API_KEY", "hush")
            code, _, err = mvlm(
                *("run", "served", "--base-url", server.url, "--tasks", "signs", "--data", home / "data"),
                *("--prompt", home / "prompt.yml", "--max-new-tokens", 7, "--out", home / "run"),
                *("--model-args", 'extra_body={"reasoning_effort": "low", "seed": 1},timeout=50'),
            )
        assert code == 0, err
        yield home, server


def test_the_recorded_command_repeats_the_run(first, tmp_path, monkeypatch):
    before = results_of(first[0] / "run")
    words = shlex.split(before["mvlm_recipe"]["command"])
    while "=" in words[0]:
        monkeypatch.setenv(*words.pop(0).split("=", 1))
    monkeypatch.chdir(tmp_path)
    assert mvlm(*words[1:])[0] == 0
    after = results_of(tmp_path / "runs/again")
    assert after["config"]["exam"] == before["config"]["exam"]
    assert after["mvlm_recipe"] == before["mvlm_recipe"]


def test_a_run_has_the_version_and_the_files_that_it_used_and_no_key(first):
    results = results_of(first[0] / "run")
    files = {Path(path).name: text for path, text in results["mvlm_recipe"]["files"].items()}
    assert files.keys() == {"signs.yml", "dutch.yml", "prompt.yml"}
    assert (files["signs.yml"], files["prompt.yml"]) == (BENCHMARK, PROMPT)
    assert results["configs"]["signs_de"]["metadata"]["lmeval_mvlm_version"] == version("lmeval-mvlm")
    assert "hush" not in json.dumps(results)


def test_others_see_the_command_and_the_settings_but_no_path_or_address(first, tmp_path):
    home, server = first
    files = [tmp_path / name for name in ("page.html", "table.tex", "card.yaml")]
    assert mvlm("report", home / "run", *(f"--out={file}" for file in files))[0] == 0
    page, table, card = (html.unescape(file.read_text()) for file in files)
    assert "MVLM_BENCHMARKS=signs.yml MVLM_LANGUAGES=dutch.yml mvlm run served --base-url URL" in page
    assert "--tasks signs --data data --prompt prompt.yml --subset 0.5 --max-new-tokens 7" in page
    for text in (table.partition(r"\caption")[2].replace("\\", ""), card):
        assert "max_new_tokens=7" in text
        assert "reasoning_effort" in text
        assert "timeout" not in text
    for private in ("Private", server.url):
        assert private not in page + table + card


@pytest.mark.parametrize("value", ["main", "0123", "a,b", "true", 3, 0.5, False, None])
def test_an_argument_is_read_back_as_it_was(value):
    assert read_model_arguments(written_argument("name", value)) == {"name": value}


@pytest.mark.parametrize(("name", "value"), [("hf_token", "hush"), ("extra_body", {"api_key": "hush"})])
def test_an_argument_with_a_key_is_withheld(name, value):
    assert written_argument(name, value) == f"{name}=…"


def test_a_key_among_a_requests_fields_is_sent_and_never_stored(tmp_path):
    with standin() as server:
        code, _, err = mvlm(
            *("run", "m", "--base-url", server.url, "--tasks=pope_en", "--data=sample", "--limit=2"),
            *("--model-args", 'extra_body={"api_key": "hush-hush", "top_k": 1}', "--out", tmp_path),
        )
    assert code == 0, err
    assert {body["api_key"] for body in server.bodies} == {"hush-hush"}
    assert results_of(tmp_path)["config"]["model_args"]["extra_body"]["top_k"] == 1
    assert not [file for file in tmp_path.rglob("*.*") if b"hush-hush" in file.read_bytes()]

"""`mvlm run --dry-run`, held against what a real run then does."""

import json

from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import by_length, proving, standin
from tests.support import mvlm

TASKS = "--data", "sample", "--tasks", "pope_en,ai2d_de"


def dry(*arguments):
    code, out, err = mvlm("run", *arguments, *TASKS, "--dry-run", "--json")
    assert code == 0, err
    return json.loads(out)


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def test_it_needs_no_model_and_no_folder_and_shows_each_tasks_prompt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, _ = mvlm("run", "no/such-model", *TASKS, "--limit", 3, "--dry-run")
    assert code == 0
    assert "prompt: '<image>Frage: " in out
    assert "would send 6 requests" in out
    assert dry("no/such-model", "--blind", "--out", "run")["images"] == 0
    assert not contents(tmp_path)


def test_it_counts_what_a_server_is_then_asked(tmp_path):
    with standin(proving(by_length)) as server:
        model = "m", "--base-url", server.url, "--out", tmp_path
        before = dry(*model)
        assert (before["stored"], server.bodies) == (0, [])
        assert mvlm("run", *model, *TASKS, "--limit", 2)[0] == 0
        files, between = contents(tmp_path), dry(*model)
        assert contents(tmp_path) == files
        assert mvlm("run", *model, *TASKS)[0] == 0
    assert between["stored"] == 4
    assert between["tasks"]["pope_en"]["stored"] == 2
    assert len({json.dumps(body["messages"]) for body in server.bodies}) == before["requests"]
    assert dry(*model)["stored"] == before["requests"]
    assert dry("other", *model[1:])["stored"] == 0
    assert dry(*model, "--model-args", "enable_thinking=false")["stored"] == 0


def test_a_checkpoints_replies_count_only_under_its_settings(tmp_path):
    checkpoint = save_tiny("idefics3", tmp_path / "model")
    common = "--out", tmp_path / "run", "--limit", 2, "--max-new-tokens", 2
    settings = "--model-args", "do_image_splitting=false"
    assert mvlm("run", checkpoint, *common, *settings, *TASKS)[0] == 0
    assert dry(checkpoint, *common, *settings)["stored"] == 4
    assert dry(checkpoint, *common)["stored"] == 0
    assert dry(checkpoint, *common, *settings, "--dtype", "float16")["stored"] == 0
    both = dry(checkpoint, tmp_path / "missing", *common, *settings)
    assert (both["requests"], both["stored"]) == (8, 4)


def test_faulty_data_stops_it_as_it_would_stop_a_run(tmp_path):
    (tmp_path / "pope_en.csv").write_text("question,answer,image\nIs it?,yes,lost.png\n")
    code, _, said = mvlm("run", "m", "--data", tmp_path, "--tasks", "pope_en", "--dry-run")
    assert code == 2
    assert "lost.png" in said


def test_a_real_run_needs_its_folder_and_prints_no_json(tmp_path):
    for arguments, named in (((), "--out"), (("--out", tmp_path, "--json"), "--dry-run")):
        code, _, said = mvlm("run", "m", *TASKS, *arguments)
        assert code == 2
        assert named in said

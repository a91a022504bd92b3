import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from lm_eval.models.openai_completions import LocalChatCompletion

from lmeval_mvlm.backends.lm import HuggingFaceLM, ServerLM
from tests.backends.processes import SCRIPTS, free_port
from tests.support import evaluate

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """SmolVLM on one small tile, and with defaults of its own that greedy decoding must override."""
    folder = tmp_path_factory.mktemp("smolvlm")
    changes = {
        "preprocessor_config.json": {"do_image_splitting": False},
        "generation_config.json": {"do_sample": True, "temperature": 5.0, "repetition_penalty": 50.0},
    }
    source = Path(snapshot_download(SMOLVLM, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
    for file in source.iterdir():
        if file.name in changes:
            (folder / file.name).write_text(json.dumps(json.loads(file.read_text()) | changes[file.name]))
        else:
            (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture(scope="module")
def url(checkpoint):
    port = free_port()
    command = [SCRIPTS / "transformers", "serve", checkpoint, "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen([*command, "--dtype=float32"], env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            deadline = time.monotonic() + 180
            while not answers(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def answers(address):
    try:
        urllib.request.urlopen(address, timeout=5).close()
    except OSError:
        return False
    return True


def run(model, limit, decoding, **options):
    results = evaluate(model, "pope_en", limit=limit, gen_kwargs=f"max_gen_toks=4,{decoding}", **options)
    return results, [sample["resps"][0][0].strip() for sample in results["samples"]["pope_en"][:limit]]


def test_a_real_server_gives_the_local_models_replies(checkpoint, url):
    results, served = run(ServerLM(checkpoint, url), 2, "until=.")
    assert served == run(HuggingFaceLM(checkpoint, dtype="float32"), 2, "until=.")[1]
    assert results["results"]["pope_en"]["unread,multilingual"] == 0
    decoding = {"temperature": 0, "frequency_penalty": 0, "presence_penalty": 0}
    assert results["config"]["mvlm"]["processes"] == [{"decoding": decoding}]


def test_lm_evals_own_client_works_with_a_real_server(checkpoint, url):
    model = LocalChatCompletion(model=checkpoint, base_url=f"{url}/chat/completions", max_retries=1)
    results, _ = run(model, 1, "frequency_penalty=0", apply_chat_template=True)
    assert results["results"]["pope_en"]["unread,multilingual"] == 0

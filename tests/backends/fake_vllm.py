"""Stands in for the `vllm` command. It answers with the text of the checkpoint's weights file."""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from standin import completion, proving, standin

parser = argparse.ArgumentParser()
for name in ("serve", "model", "--host", "--port", "--served-model-name", "--trace"):
    parser.add_argument(name)
parser.add_argument("--hang", action="store_true")
given, _ = parser.parse_known_args()
# A worker that only SIGKILL ends.
signal.signal(signal.SIGTERM, signal.SIG_IGN)
worker = subprocess.Popen(["sleep", "300"])
signal.signal(signal.SIGTERM, signal.SIG_DFL)
trace = {"pids": [os.getppid(), os.getpid(), worker.pid], "arguments": sys.argv[1:]}
Path(given.trace + ".json").write_text(json.dumps(trace))
if not (weights := next(Path(given.model).glob("model.*"), None)):
    print(
        "(EngineCore pid=2) ERROR [core.py:1] ValueError: The folder has no weights",
        "\n  at" * 40,
        flush=True,
    )
    sys.exit("(APIServer pid=1) RuntimeError: Engine core initialization failed. See root cause above.")
reply = weights.read_text()


def respond(body):
    if given.hang:
        Path(given.trace + ".asked").touch()
        time.sleep(300)
    return completion(reply) if body["model"] == given.served_model_name else (404, {})


with standin(proving(respond), int(given.port)) as server:
    server.models = 200, {"version": "1.0"}
    time.sleep(300)

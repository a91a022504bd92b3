"""A vLLM server of our own, on loopback, which lives no longer than this process."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NamedTuple

from ...pack.errors import InputError
from ..request import RunError
from . import watchdog
from .client import Settings
from .engine import ServerEngine
from .protocol import KEEP_MARKS

_HOST = "127.0.0.1"
_BARRED = {
    **dict.fromkeys(
        ("host", "port", "uds", "grpc_port", "served_model_name", "api_key"),
        f"the server is this run's alone, on {_HOST}",
    ),
    "hf_token": "arguments are written to the results. Set HF_TOKEN",
    "lora_modules": "the base model would be asked. Merge the adapter, or serve it and use --base-url",
}
_LINES_QUOTED = 15
# A model's full context may not fit in memory. Without the second, some templates get all images first.
_DEFAULTS = {"max_model_len": "auto", "interleave_mm_strings": True}
_ERROR = re.compile(r"\b\w+(?:Error|Exception): .*")
_NO_CAUSE = re.compile(r"\b(?:DEBUG|INFO|WARNING)\b|See root cause above|See stack trace for root cause")


class Started(NamedTuple):
    model: str
    base_url: str
    version: str  # vLLM's


class VllmEngine(ServerEngine):
    """It is known by what it was started with, since its address differs from run to run."""

    def __init__(
        self, served: Started, settings: Settings, started: dict[str, Any], weights_known: bool
    ) -> None:
        super().__init__(served.model, [served.base_url], settings, private=True)
        self._started, self.weights_known = started | {"vllm": served.version}, weights_known

    def _served(self) -> dict[str, Any]:
        # Replies that were stored without their special tokens have lost the marks of reasoning.
        return {"backend": "vllm", **self._started, **KEEP_MARKS}


def find_command(given: str) -> list[str]:
    """The words that start vLLM, the first as a full path."""
    program, *more = [given] if Path(given).is_file() else shlex.split(given) or [given]
    places = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    if not (found := shutil.which(Path(program).expanduser(), path=places)):
        raise InputError(
            f"There is no command {program!r}. Install vLLM, in this environment or another, "
            "and name its command: --model-args vllm=ENVIRONMENT/bin/vllm"
        )
    return [str(Path(found).absolute()), *more]


def as_flags(arguments: Mapping[str, Any]) -> list[str]:
    given = {name.replace("-", "_") for name in arguments}
    if config := arguments.get("config"):  # a flag would prevail over that file
        with suppress(OSError):
            given.update(re.findall(r"(?m)^\w+", Path(str(config)).read_text().replace("-", "_")))
    defaults = {name: value for name, value in _DEFAULTS.items() if name not in given}
    flags = []
    for name, value in {**arguments, **defaults}.items():
        if reason := _BARRED.get(name.replace("-", "_")):
            raise InputError(f"`{name}` cannot be set: {reason}.")
        flag = name.replace("_", "-") if "." not in name else name  # after a dot come a dictionary's keys
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            flags += [f"--{flag}", str(value)]
    return flags


@contextmanager
def serving(command: Sequence[str], model: str, flags: Sequence[str], log: Path) -> Iterator[Started]:
    """Give the server once it is ready."""
    with socket.create_server((_HOST, 0)) as listener:
        port = listener.getsockname()[1]
    # Another run's vLLM may take the port before ours does, and must not then answer in its place.
    name = f"mvlm-{uuid.uuid4().hex[:8]}"
    # These come last, and so prevail over a configuration file.
    address = ["--host", _HOST, "--port", str(port), "--served-model-name", name]
    print(f"Starting vLLM. Its log is {log}.", file=sys.stderr, flush=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__, *command, "serve", model, *flags, *address],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=_environment(command[0]),
            start_new_session=True,  # a signal to our process group must leave the watchdog to clean up
        )
    try:
        # No deadline: a large model can take an hour to download.
        while _get(port, "/health") is None:
            if process.poll() is not None:
                cause = _cause(log.read_text(errors="replace").splitlines())
                raise RunError("\n  ".join([f"vLLM did not start. From {log}:", *cause]), resumable=False)
            time.sleep(0.2)
        version = json.loads(_get(port, "/version") or "{}").get("version", "")
        yield Started(name, f"http://{_HOST}:{port}/v1", version)
    finally:
        process.communicate()  # closes the watchdog's input, and waits for it


def _cause(lines: Sequence[str]) -> list[str]:
    """A worker's error comes long before the end, where the server only says that it has failed."""
    causes: dict[str, list[str]] = {}
    for number, line in enumerate(lines):
        if (error := _ERROR.search(line)) and not _NO_CAUSE.search(line):
            # pydantic says on the next line what is wrong with an argument.
            detail = lines[number + 1 : number + 3] if "validation error" in line else []
            causes[error[0]] = [error[0], *detail]
    return ([line for cause in causes.values() for line in cause] or list(lines))[-_LINES_QUOTED:]


def _environment(program: str) -> dict[str, str]:
    environment = {
        name: value for name, value in os.environ.items() if name not in ("VLLM_API_KEY", "TQDM_DISABLE")
    }
    # Its workers talk to each other on loopback too, unless the user has them on several machines.
    if "VLLM_HOST_IP" not in environment:
        environment["VLLM_HOST_IP"] = _HOST
        environment.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    # It calls tools of its own environment.
    environment["PATH"] = os.pathsep.join([str(Path(program).parent), environment.get("PATH", os.defpath)])
    return environment


def _get(port: int, path: str) -> bytes | None:
    try:
        with closing(HTTPConnection(_HOST, port, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read() if response.status == 200 else None
    except (OSError, HTTPException):
        return None

"""`mvlm-hf` at its default settings against `mvlm-api` on a vLLM server. Both sides do all of every work.

    python benchmarks/speed.py [DATA] --serve "vllm serve {model} --host 127.0.0.1 --port {port} ..."
    python benchmarks/speed.py [DATA] --base-url http://127.0.0.1:8000/v1

Both run through lm-eval's evaluator at the model's default image size. Loading the weights is not timed, and
the server first answers a few requests about another image. `mvlm-hf` is loaded anew for each work, so
its time includes the check at the start of a run. No two works have an image in common, since the server
would have it in its cache. For the same reason, a server given by its URL must be fresh.

Each time is the median of `--repeats`. A repeat has a corner of each image in another colour, so that no
cache carries over. Without a server, only `mvlm-hf` is timed. `--seed` picks other images.

`--likelihood` times `mvlm-hf` against itself instead: scoring by likelihood against generating one token,
both under the `short` frame, as the median of three. `--one-tile` makes the images cheap, which is harder.

    python benchmarks/speed.py [DATA] --narrow --vllm-python ENVIRONMENT/bin/python

`--narrow` gives the model almost no width, so that the host decides the speed, as it does on a GPU. The peer
is vLLM in process, given each row with its image. Beside it are vLLM with image ids, a bare client of its
server, `mvlm-hf`, `--engine vllm` and `mvlm-api`, each as the median of three after a warm-up.
"""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import product
from statistics import median
from typing import Any, cast

import narrow
import torch
from arithmetic import Arithmetic
from workloads import Chooser, Rows, Timing, marked, parser, quieten, time_work

from lmeval_mvlm.backends.arguments import read_model_arguments
from lmeval_mvlm.backends.lm import HuggingFaceLM, ServerLM
from lmeval_mvlm.backends.request import Server
from lmeval_mvlm.pack.languages import ENGLISH, PAPER_LANGUAGES

# Images by benchmark, and languages. The mix is the suite's 5,700 images, scaled down about 500 times.
WORKS = {
    "mix": ({"pope": 1, "mmbench": 2, "scienceqa": 4, "mme": 2, "ai2d": 2}, PAPER_LANGUAGES),
    "pope": ({"pope": 3}, PAPER_LANGUAGES),
    "scienceqa_en": ({"scienceqa": 10}, (ENGLISH,)),
}
WARM_UP = ({"mme": 1}, (ENGLISH,))
STARTUP_SECONDS = 900


def compare_methods(model: HuggingFaceLM, name: str, rows: Rows) -> None:
    generating, scoring = [], []
    for _ in range(3):
        generating.append(time_work(model, rows, 1, prompt="short").seconds)
        scoring.append(time_work(model, rows, None, prompt="short", method="likelihood").seconds)
    one_token, likelihood = median(generating), median(scoring)
    print(
        f"{name}: one token {one_token:.1f} s, likelihood {likelihood:.1f} s: {likelihood / one_token:.2f}x"
    )


def client(model: str, url: str) -> ServerLM:
    """Without the requests that prove the server's model, which would weigh on so short a run."""
    made = ServerLM(model, url)
    cast("Server", made.model.engine).weights_known = True
    return made


@contextmanager
def serving(command: str, model: str) -> Iterator[str]:
    """Start the server, give its URL once it answers, and stop all its processes afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [word.replace("{model}", model).replace("{port}", str(port)) for word in shlex.split(command)]
    url, deadline = f"http://127.0.0.1:{port}/v1", time.monotonic() + STARTUP_SECONDS
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(words, stdout=log, stderr=log, start_new_session=True) as server,
    ):
        try:
            while not answers(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise SystemExit(f"The server did not start:\n{log.read()[-4000:]}")
                time.sleep(1)
            yield url
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(server.pid, signal.SIGTERM)
                server.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def answers(url: str) -> bool:
    try:
        urllib.request.urlopen(f"{url}/models", timeout=5).close()
    except OSError:
        return False
    return True


def main() -> None:
    options = parser(__doc__)
    server = options.add_mutually_exclusive_group()
    server.add_argument("--serve", help="a command that serves {model} on 127.0.0.1 at {port}")
    server.add_argument("--base-url", help="a running server that has the model under the same name")
    server.add_argument("--likelihood", action="store_true", help="against generating one token")
    server.add_argument("--narrow", action="store_true", help="a model of almost no width")
    options.add_argument("--vllm-python", default=sys.executable, help="with --narrow: one that has vLLM")
    options.add_argument("--vllm-args", default="", help="with --narrow: such as enforce_eager=true")
    options.add_argument("--share", type=float, default=1, help="with --narrow: of its 80 images, up to 1")
    options.add_argument("--one-tile", action="store_true", help="with --likelihood")
    options.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    options.add_argument("--repeats", type=int, default=3)
    options.add_argument("--max-new-tokens", type=int, default=128)
    options.add_argument("--dtypes", nargs="+", default=["auto"], help="of mvlm-hf")
    arguments = options.parse_args()
    if arguments.serve and "{port}" not in arguments.serve:
        options.error("--serve needs {port}")
    if not 0 < arguments.share <= 1:
        options.error("--share must be above 0 and at most 1")
    quieten()
    chooser, cap = Chooser(arguments.data, arguments.seed), arguments.max_new_tokens
    if arguments.narrow:
        print(f"{arguments.model} narrowed, seed {arguments.seed}, {torch.get_num_threads()} threads")
        vllm_arguments = read_model_arguments(arguments.vllm_args)
        narrow.compare(arguments.model, chooser, arguments.share, arguments.vllm_python, vllm_arguments)
        return
    works = {name: chooser.choose(*work) for name, work in WORKS.items()}
    print(
        f"{arguments.model}, seed {arguments.seed}, {cap} tokens, {torch.get_num_threads()} threads",
        flush=True,
    )
    if arguments.likelihood:
        settings: dict[str, Any] = {"do_image_splitting": False} if arguments.one_tile else {}
        model = HuggingFaceLM(arguments.model, dtype=arguments.dtypes[0], **settings)
        time_work(model, chooser.choose(*WARM_UP), 1)
        for name in arguments.works:
            compare_methods(model, name, works[name])
        return
    repeats = {
        name: [works[name], *(marked(works[name], repeat) for repeat in range(1, arguments.repeats))]
        for name in arguments.works
    }
    served = {}
    with (
        serving(arguments.serve, arguments.model)
        if arguments.serve
        else nullcontext(arguments.base_url) as url
    ):
        if url:
            time_work(client(arguments.model, url), chooser.choose(*WARM_UP), 8)
            for name, each in repeats.items():
                served[name] = [time_work(client(arguments.model, url), rows, cap) for rows in each]
                print(f"{name}: the server {describe(served[name])}", flush=True)
    for name, dtype in product(repeats, arguments.dtypes):
        local, limits = zip(
            *(time_local(arguments.model, dtype, rows, cap) for rows in repeats[name]), strict=True
        )
        images = len({item.image for items in works[name].values() for item in items})
        ratio = f": {middle(served[name]).seconds / middle(local).seconds:.2f}x" if served else ""
        limit = limits[local.index(middle(local))]
        print(
            f"{name}, {images} images: mvlm-hf in {local[0].engine['dtype']} {describe(local)}{ratio}{limit}",
            flush=True,
        )


def time_local(name: str, dtype: str, rows: Rows, cap: int) -> tuple[Timing, str]:
    """On a CPU, with words for how near to its limit that is."""
    model = HuggingFaceLM(name, dtype=dtype)
    network = cast("Any", model.model.engine).runner.network  # loads the weights
    arithmetic = Arithmetic(network)
    timing = time_work(model, rows, cap)
    return timing, f", {arithmetic.describe(timing.seconds)}" if network.device.type == "cpu" else ""


def middle(timings: Sequence[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]


def describe(timings: Sequence[Timing]) -> str:
    timing, each = middle(timings), ", ".join(f"{timing.seconds:.1f}" for timing in timings)
    characters = sum(map(len, timing.replies))
    return (
        f"gave {len(timing.replies)} replies, {characters:,} characters, in {timing.seconds:.1f} s ({each})"
    )


if __name__ == "__main__":
    main()

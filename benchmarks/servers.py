"""What several servers gain, and what a request costs the client, against scripted servers.

    python -m benchmarks.servers

The servers are in another process. Each of the timed ones answers one request at a time, at a fixed speed.
The times include the checks of the servers' model, at the start and at the end.
"""

import argparse
import io
import threading
import time
from contextlib import ExitStack, redirect_stderr, suppress
from itertools import islice
from multiprocessing import get_context
from statistics import median
from typing import Any

from benchmarks.overhead import photos
from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.pack.images import Spool
from tests.backends.standin import completion, parts_of, proving, standin

IMAGES, QUESTIONS = 80, 14  # the suite has about as many questions to an image
SERVERS = 4


def scripted(seconds: float) -> Any:
    busy, held = threading.Lock(), set()
    free_at = 0.0

    def respond(body: dict[str, Any]) -> Any:
        nonlocal free_at
        image = parts_of(body)[0]
        if not image["image_url"] and image["uuid"] not in held:
            return 400, {}
        held.add(image.get("uuid"))
        with busy:
            done = free_at = max(free_at, time.monotonic()) + seconds
        time.sleep(max(0, done - time.monotonic()))
        return completion("Yes")

    return proving(respond)


def serve(seconds: float, pipe: Any) -> None:
    """The timed servers, then two that answer at once, of which the last takes hashes."""
    with ExitStack() as running, suppress(EOFError):
        servers = [running.enter_context(standin(scripted(each))) for each in [seconds] * SERVERS + [0, 0]]
        servers[-1].models = 200, {"data": [{"id": "m", "max_model_len": 4096}]}
        pipe.send([server.url for server in servers])
        while pipe.recv():
            for server in servers:
                server.bodies.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=0.02, help="that a timed server takes for a request")
    parser.add_argument("--only-cpu", action="store_true", help="measure only the client's CPU time")
    given = parser.parse_args()
    spool = Spool()
    pictures = [spool.keep(photo) for photo in islice(photos(640), IMAGES)]
    requests = [Request(f"Is it {row}?", (picture,), 8) for picture in pictures for row in range(QUESTIONS)]
    rows = [("pope_en", str(number)) for number in range(len(requests))]
    context = get_context("spawn")
    pipe, other_end = context.Pipe()
    context.Process(target=serve, args=(given.seconds, other_end), daemon=True).start()
    *timed, plain, hashing = pipe.recv()

    def seconds(urls: list[str], clock: Any) -> float:
        times = []
        for _ in range(3):
            model, start = server_model("m", " ".join(urls)), clock()
            with redirect_stderr(io.StringIO()):  # the progress bar
                model.answer(requests, rows)
            times.append(clock() - start)
            pipe.send(True)
        return median(times)

    print(f"{len(requests):,} requests on {IMAGES} images, the median of three")
    for name, url in (("with its image", plain), ("by hash", hashing)):
        print(
            f"CPU time of a request {name}: {seconds([url], time.process_time) / len(requests) * 1e3:.2f} ms"
        )
    if not given.only_cpu:
        one, several = (seconds(urls, time.perf_counter) for urls in (timed[:1], timed))
        print(f"One server: {one:.1f} s. {SERVERS} servers: {several:.1f} s, {several / one:.3f} of that")


if __name__ == "__main__":
    main()

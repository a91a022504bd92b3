"""`speed.py --narrow`: ways to run a model of almost no width, whose speed the host decides."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import aiohttp
import torch
import transformers
from more_itertools import map_reduce
from peer import EACH_ROW, WITH_IDS, Answers, ask_vllm
from workloads import Chooser, Rows, marked, time_work

from lmeval_mvlm.backends.choose import hf_model, server_model
from lmeval_mvlm.backends.lm import ModelLM
from lmeval_mvlm.backends.model import Model
from lmeval_mvlm.backends.request import Reply, Request
from lmeval_mvlm.backends.server.client import Settings
from lmeval_mvlm.backends.server.protocol import chat, image_part, image_url
from lmeval_mvlm.backends.server.vllm import Started, VllmEngine, as_flags, find_command, serving
from lmeval_mvlm.pack.images import Picture
from lmeval_mvlm.pack.languages import ENGLISH, PAPER_LANGUAGES

# As near to the suite's proportions as the images at hand allow.
IMAGES = {"pope": 7, "mmbench": 10, "scienceqa": 33, "mme": 23, "ai2d": 7}
REPEATS, REPLY_TOKENS, WIDTH = 3, 4, 64


@dataclass(frozen=True)
class Run:
    requests: Sequence[Request]
    answers: Answers
    whole_seconds: float  # with lm-eval's loading of the data and its scoring


class TimedLM(ModelLM):
    def _answer(self, requests: Sequence[Request], instances: Sequence[Any]) -> list[Reply]:
        start = time.perf_counter()
        replies = super()._answer(requests, instances)
        self.answers = Answers(time.perf_counter() - start, [reply.text for reply in replies])
        self.requests = requests
        return replies


class BareClientLM(ModelLM):
    """The least that any client must do: each distinct request and each image is sent once, unchecked."""

    def __init__(self, served: Started) -> None:
        super().__init__(server_model(served.model, served.base_url))
        self._served, self._texts = served, dict[Request, str]()

    def _answer(self, requests: Sequence[Request], instances: Sequence[Any]) -> list[Reply]:
        start = time.perf_counter()
        asyncio.run(self._ask_all(requests))
        self.answers = Answers(time.perf_counter() - start, [self._texts[request] for request in requests])
        return [Reply(text, capped=True) for text in self.answers.replies]

    async def _ask_all(self, requests: Sequence[Request]) -> None:
        jobs = map_reduce(dict.fromkeys(requests), lambda request: request.images)
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=256)) as session:
            await asyncio.gather(*(self._ask_job(session, *job) for job in jobs.values()))

    async def _ask_job(self, session: aiohttp.ClientSession, first: Request, *others: Request) -> None:
        await self._ask(session, first, image_url)
        await asyncio.gather(*(self._ask(session, request, lambda _: None) for request in others))

    async def _ask(
        self, session: aiohttp.ClientSession, request: Request, url_of: Callable[[Picture], str | None]
    ) -> None:
        body = chat(request, lambda picture: image_part(url_of(picture), picture.digest))
        body |= {"model": self._served.model, "max_tokens": request.max_new_tokens, "temperature": 0}
        async with session.post(f"{self._served.base_url}/chat/completions", json=body) as response:
            self._texts[request] = (await response.json())["choices"][0]["message"]["content"]

    def get_model_info(self) -> dict[str, Any]:
        return {"mvlm": {"engine": {}}}


def save_model(name: str, folder: str) -> Any:
    """A SmolVLM's depth and processor, at one tile of 64 tokens. Gives the processor."""
    config = transformers.AutoConfig.from_pretrained(name)
    for part in (config.text_config, config.vision_config):
        part.hidden_size = part.intermediate_size = WIDTH
        part.num_attention_heads = 1
    config.text_config.num_key_value_heads, config.text_config.head_dim = 1, WIDTH
    # Larger patches do the merging, so that the tower's attention is as cheap as the rest.
    config.vision_config.patch_size *= config.scale_factor
    config.scale_factor = 1
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).bfloat16().save_pretrained(folder)
    tile = {"longest_edge": config.vision_config.image_size}
    processor = transformers.AutoProcessor.from_pretrained(name, do_image_splitting=False, size=tile)
    processor.save_pretrained(folder)
    return processor


def run_anew(make: Callable[[str], Model], rows: Rows) -> Run:
    """With an empty reply store, and a model that has not yet made the checks at the start of a run."""
    with tempfile.TemporaryDirectory() as store:
        model = TimedLM(make(store))
        model.model.info()  # loads the weights
        whole = time_work(model, rows, REPLY_TOKENS)
    return Run(model.requests, model.answers, whole.seconds)


def run_bare(served: Started, rows: Rows) -> Answers:
    model = BareClientLM(served)
    time_work(model, rows, REPLY_TOKENS)
    return model.answers


def compare(name: str, chooser: Chooser, share: float, python: str, arguments: Mapping[str, Any]) -> None:
    command = [*find_command(python), "-m", "vllm.entrypoints.cli.main"]
    images = {benchmark: max(1, round(usual * share)) for benchmark, usual in IMAGES.items()}
    rows = chooser.choose(images, PAPER_LANGUAGES)
    warm_up = chooser.choose({"mme": 2}, (ENGLISH,))
    colours = count()

    def new_works() -> list[Rows]:
        return [marked(each, next(colours)) for each in (warm_up, *[rows] * REPEATS)]

    with tempfile.TemporaryDirectory() as scratch:
        folder = str(Path(scratch, "model"))
        processor = save_model(name, folder)
        local = [run_anew(lambda store: hf_model(folder, store=store), work) for work in new_works()]
        asked = [run.requests for run in local]
        peers = ask_vllm(python, folder, arguments, processor, asked)
        # `--engine vllm` would stop its server after each run, so its engine is made here, on one that stays.
        with serving(command, folder, as_flags(arguments), Path(scratch, "vllm.log")) as served:

            def own_server(store: str) -> Model:
                return Model(lambda: VllmEngine(served, Settings(), {}, weights_known=True), store)

            def any_server(store: str) -> Model:
                return server_model(served.model, served.base_url, store=store)

            peers["a bare client of the server"] = [run_bare(served, work) for work in new_works()]
            ours = {
                "mvlm-hf": local,
                "--engine vllm": [run_anew(own_server, work) for work in new_works()],
                "mvlm-api": [run_anew(any_server, work) for work in new_works()],
            }
    print(
        f"{len(asked[-1]):,} rows ({len(set(asked[-1])):,} distinct) on {sum(images.values())} images, "
        f"replies of {REPLY_TOKENS} tokens, vLLM {served.version}, the median of {REPEATS}"
    )
    report(
        {way: answers[1:] for way, answers in peers.items()}, {way: runs[1:] for way, runs in ours.items()}
    )


def report(peers: Mapping[str, Sequence[Answers]], ours: Mapping[str, Sequence[Run]]) -> None:
    each_row, with_ids = (median(answers.seconds for answers in peers[way]) for way in (EACH_ROW, WITH_IDS))

    def line(title: str, times: Sequence[float]) -> str:
        seconds = median(times)
        return (
            f"{title:<34}{seconds:6.2f} s ({min(times):.2f} to {max(times):.2f}): "
            f"{each_row / seconds:.2f}x vLLM, {with_ids / seconds:.2f}x vLLM with ids"
        )

    for way, repeats in {**peers, **{way: [run.answers for run in ours[way]] for way in ours}}.items():
        characters = sum(map(len, repeats[-1].replies))
        print(f"{line(way, [answers.seconds for answers in repeats])}, {characters:,} characters")
    print("With lm-eval's loading and scoring, which vLLM's times lack:")
    for way, runs in ours.items():
        print(line(way, [run.whole_seconds for run in runs]))

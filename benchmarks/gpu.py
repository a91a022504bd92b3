"""`mvlm-hf` on a GPU, against batched `generate` and vLLM. It downloads nothing.

    python benchmarks/gpu.py [--images 200] [--vllm-python ENVIRONMENT/bin/python]

The model is Qwen2.5-VL-7B at its real size, with random weights. They take 17 GB in the temporary folder
(TMPDIR). The rows are made up, in the suite's shape, and each reply has four tokens. Loading the weights is
not timed, and the check at the start of a run is. `mvlm-hf` and vLLM are timed as the median of three, each
time on other images of the same sizes. `generate` is slow, and is timed once. vLLM is left out unless it is
installed or `--vllm-python` names a Python that has it.

A sample of the replies is compared with `generate`, asked one request at a time. In half precision near ties
fall either way, and random weights have many, so batched `generate` shows how much agreement to expect. The
exit code is 1 if `mvlm-hf` has less than half of that, or in float32 any less.

`--tiny` makes the model small enough for a CPU, to try the command. Its timings mean nothing.
"""

import argparse
import gc
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.util import find_spec
from statistics import median
from typing import Any

import qwen
import torch
import transformers
from peer import Answers, ask_vllm, prompt_of

from lmeval_mvlm.backends.arguments import read_model_arguments
from lmeval_mvlm.backends.choose import hf_model
from lmeval_mvlm.backends.request import Request

ROPE = {"rope_type": "default", "rope_theta": 1e6}
TEXT = qwen.TEXT_DEPTH | {
    "vocab_size": 152064,
    "hidden_size": 3584,
    "intermediate_size": 18944,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "rope_parameters": ROPE | {"mrope_section": [16, 24, 24]},
}
TOWER = qwen.TOWER_DEPTH | {
    "hidden_size": 1280,
    "intermediate_size": 3420,
    "num_heads": 16,
    "out_hidden_size": 3584,
}
# One head of a size that vLLM has kernels for. The wider spread lets the image and the question sway a reply.
TINY_TEXT = {
    "vocab_size": 512,
    "hidden_size": 64,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "rope_parameters": ROPE | {"mrope_section": [8, 12, 12]},
    "initializer_range": 0.15,
}
TINY_TOWER = {"hidden_size": 64, "num_heads": 1, "out_hidden_size": 64}
# For each benchmark: its images, then roughly an image's questions in five languages and a question's tokens.
SUITE = {
    "pope": (500, 90, 20),
    "mmbench": (1160, 20, 70),
    "scienceqa": (2020, 5, 90),
    "mme": (1190, 10, 30),
    "ai2d": (810, 20, 50),
}
REPEATS, WARM_UP_ROWS = 3, 8
LOCAL, BATCHED = "mvlm-hf", "batched generate"


def made_up_rows(images: int, seed: int, repeat: int) -> list[Request]:
    """Repeats differ only in their pixels, which is enough to keep them out of each other's caches."""
    draw = random.Random(seed)
    shapes = draw.choices(list(SUITE.values()), [count for count, _, _ in SUITE.values()], k=images)
    return [
        request
        for number, (_, questions, tokens) in enumerate(shapes)
        for request in qwen.made_up_job(draw, repeat * images + number, questions, tokens)
    ]


def ask_mvlm_hf(folder: str, dtype: str, device: str, requests: Sequence[Request]) -> tuple[Answers, str]:
    """On a model that is loaded anew. It also gives the path that the engine took."""
    model: Any = hf_model(folder, dtype=dtype, device=device)
    model.info()  # loads the weights
    rows = [("made up", str(number)) for number in range(len(requests))]
    start = time.perf_counter()
    replies = model.answer(requests, rows)
    return Answers(time.perf_counter() - start, [reply.text for reply in replies]), model.engine.path


def ask_generate(network: Any, processor: Any, requests: Sequence[Request], batch_size: int) -> Answers:
    start, replies = time.perf_counter(), []
    for first in range(0, len(requests), batch_size):
        batch = requests[first : first + batch_size]
        inputs = processor(
            text=[prompt_of(processor, request) for request in batch],
            images=[request.images[0].decode() for request in batch],
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(network.device)
        tokens = network.generate(**inputs, do_sample=False, max_new_tokens=qwen.REPLY_TOKENS)
        replies += processor.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return Answers(time.perf_counter() - start, replies)


def free_memory() -> None:
    """Each side sizes its caches by the memory that it finds free."""
    gc.collect()
    torch.cuda.empty_cache()


def measure(given: argparse.Namespace, folder: str) -> bool:
    """Print the figures, and say whether the replies agree."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    config, processor = qwen.describe_model(*((TINY_TEXT, TINY_TOWER) if given.tiny else (TEXT, TOWER)))
    qwen.save_model(config, processor, folder, given.dtype, device)
    *runs, spare = (made_up_rows(given.images, given.seed, repeat) for repeat in range(REPEATS + 1))
    requests, warm_up = runs[0], spare[:WARM_UP_ROWS]
    place = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    print(f"{len(requests):,} rows on {given.images} images, in {given.dtype} on {place}", flush=True)

    timed: dict[str, list[Answers]] = {LOCAL: []}
    if given.vllm_python:
        free_memory()
        arguments = {"dtype": given.dtype, "max_model_len": 4096} | read_model_arguments(given.vllm_args)
        peers = ask_vllm(given.vllm_python, folder, arguments, processor, [warm_up, *runs])
        timed |= {way: answers[1:] for way, answers in peers.items()}
    for run in runs:
        free_memory()
        answers, path = ask_mvlm_hf(folder, given.dtype, device, run)
        timed[LOCAL].append(answers)
    print(f"mvlm-hf took the path {path!r}", flush=True)
    free_memory()
    network = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=given.dtype).to(device)
    sample = random.Random(given.seed).sample(range(len(requests)), min(given.checked, len(requests)))
    expected = ask_generate(network, processor, [requests[number] for number in sample], 1).replies
    timed[BATCHED] = [ask_generate(network, processor, requests, given.batch_size)]

    print(f"One at a time, generate gave {len(set(expected))} different replies to {len(sample)} rows")
    seconds = {way: median(answers.seconds for answers in repeats) for way, repeats in timed.items()}
    equal = {
        way: sum(repeats[0].replies[number] == reply for number, reply in zip(sample, expected, strict=True))
        for way, repeats in timed.items()
    }
    for way in timed:
        print(
            f"{way}: {seconds[way]:.1f} s, {seconds[way] / seconds[LOCAL]:.2f} times mvlm-hf's time, "
            f"{equal[way]} of {len(sample)} replies are generate's"
        )
    return equal[LOCAL] >= equal[BATCHED] * (1 if given.dtype == "float32" else 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dtype", choices=("bfloat16", "float16", "float32"), default="bfloat16")
    parser.add_argument("--batch-size", type=int, default=32, help="of generate")
    parser.add_argument("--checked", type=int, default=200, help="the replies that are compared")
    parser.add_argument("--vllm-python", default=sys.executable if find_spec("vllm") else None)
    parser.add_argument("--vllm-args", default="", help="such as enforce_eager=true")
    parser.add_argument("--tiny", action="store_true", help="a model for a CPU")
    given = parser.parse_args()
    if min(given.images, given.batch_size, given.checked) < 1:
        parser.error("--images, --batch-size and --checked must be at least 1")
    if not (given.tiny or torch.cuda.is_available()):
        parser.error("torch finds no GPU. To try the command on a CPU, give --tiny --images 4")
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        if not measure(given, folder):
            raise SystemExit("Too few of mvlm-hf's replies are generate's.")


if __name__ == "__main__":
    main()

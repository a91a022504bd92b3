"""How many operations would a GPU have to launch, and how often would the host wait for it?

    python benchmarks/operations.py [--images 100] [--seed 0]

The model is Qwen2.5-VL-7B's architecture at its real depth, with almost no width and random weights. It runs
on the CPU under the limits for a GPU, without the CPU's own kernels. Each image has a size of its own and 13
questions, and each reply four tokens. The check at the start of a run is counted too.

A sync is any call that needs a tensor's values on the host. Here all tensors are on the host, so those that
would stay there on a GPU are counted as well. Views launch nothing, and are counted apart.
"""

import argparse
import random
import string
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

sys.path.insert(0, str(Path(__file__).parent.parent))

from lmeval_mvlm.backends.hf import kernels
from lmeval_mvlm.backends.hf.device import Limits, Throttle
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Request
from tests.backends.hf import tiny

QUESTIONS, QUESTION_TOKENS, REPLY_TOKENS = 13, 24, 4
TOWER = {"depth": 32, "fullatt_block_indexes": [7, 15, 23, 31]}
READS = {"tolist", "item", "cpu", "equal", "__bool__", "__int__", "__float__", "__index__"}
READS |= {"nonzero", "unique_consecutive", "masked_select"}  # the shape of their result is in the values

counts: Counter[str] = Counter()


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        counts["views" if function.is_view else "operations"] += 1
        return function(*arguments, **(options or {}))


class Syncs(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        name = function.__name__
        if name in READS or (name in ("__getitem__", "__setitem__") and has_mask(arguments[1])):
            counts["syncs"] += 1
        counts["attention calls"] += name == "scaled_dot_product_attention"
        return function(*arguments, **(options or {}))


def has_mask(index: Any) -> bool:
    parts = index if isinstance(index, tuple) else (index,)
    return any(torch.is_tensor(part) and part.dtype == torch.bool for part in parts)


def save_model(folder: str) -> None:
    config, processor = tiny.FAST["qwen2_5_vl"](tiny.TEXT | {"num_hidden_layers": 28})
    config.vision_config.update(TOWER)
    torch.manual_seed(0)
    tiny.hf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    draw, jobs = random.Random(given.seed), []
    for number in range(given.images):
        image = tiny.picture(number, draw.randint(200, 800), draw.randint(200, 640))
        texts = ("".join(draw.choices(string.ascii_letters, k=QUESTION_TOKENS)) for _ in range(QUESTIONS))
        jobs.append(tuple(Request(text, (image,), REPLY_TOKENS) for text in texts))
    with tempfile.TemporaryDirectory() as folder:
        save_model(folder)
        engine = load_engine(folder, dtype="float32", image_settings={"size.longest_edge": 1 << 20})
    engine.throttle = Throttle(Limits.default(torch.device("cuda"), None))
    embeddings = engine.runner.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda *_: counts.update(["passes"]))
    with patch.object(kernels, "cpu_has", lambda *_: False), Operations(), Syncs():
        replies = list(engine.answer(jobs))
    print(f"{len(replies):,} replies about {engine.images_encoded} images, on the path {engine.path!r}")
    for name, count in sorted(counts.items()):
        print(f"{name}: {count:,}")


if __name__ == "__main__":
    main()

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
import tempfile
from collections import Counter
from typing import Any
from unittest.mock import patch

import qwen
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from lmeval_mvlm.backends.hf import kernels
from lmeval_mvlm.backends.hf.device import Limits, Throttle
from lmeval_mvlm.backends.hf.loading import load_engine

QUESTIONS, QUESTION_TOKENS = 13, 24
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    draw = random.Random(given.seed)
    jobs = [qwen.made_up_job(draw, number, QUESTIONS, QUESTION_TOKENS) for number in range(given.images)]
    with tempfile.TemporaryDirectory() as folder:
        qwen.save_model(*qwen.describe_model(qwen.TEXT_DEPTH, qwen.TOWER_DEPTH), folder, "float32")
        engine = load_engine(folder, dtype="float32")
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

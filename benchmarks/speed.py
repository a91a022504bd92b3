"""`mvlm-hf` against lm-eval's `hf-multimodal`: four ratios, at the model's default image settings.

    python benchmarks/speed.py [DATA] [--works pope single mmbench mix] [--stock-default]

Both sides run through lm-eval's evaluator in float32, with replies of up to 1,024 tokens. Loading the
weights is not timed. `mvlm-hf` does all of each work, with its start-of-run check every time.

`hf-multimodal` does all of "one question an image". For the rest it would need hours, so it answers the
shortest English request for each number of tiles, and every request with that many tiles is charged that
time. Its longer prompts and replies are thus free, which understates the ratios. Its batch size is doubled
while that saves 5%, up to 8, and all its times are scaled to the best one.
"""

import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
from lm_eval import simple_evaluate
from lm_eval.models.hf_vlms import HFMultimodalLM
from workloads import choose_items, parser, quieten, write_tasks

from lmeval_mvlm.backends.local_model import HuggingFaceModel
from lmeval_mvlm.harness.discovery import task_manager

# Images by benchmark: the suite's 5,700, scaled down about 500 times.
MIX = {"pope": 1, "mmbench": 2, "scienceqa": 4, "mme": 2, "ai2d": 2}
# A few of these benchmarks' images recur, which would flatter the ratios.
USUAL_ROWS = {"scienceqa": 1, "mme": 2}
# Title, tasks and target.
WORKS = {
    "pope": ("pope, five languages", ["pope"], 30.0),
    "single": ("one question an image", ["scienceqa_en"], 1.0),
    "mmbench": ("mmbench_en", ["mmbench_en"], 2.5),
    "mix": ("the suite's mix", list(MIX), 10.0),
}
WORTH_DOUBLING = 0.95
LARGEST_BATCH = 8


class Stock(HFMultimodalLM):  # type: ignore[misc]
    """`hf-multimodal`, which answers a subset of the requests and estimates the time for them all."""

    def __init__(self, name: str, dtype: str) -> None:
        super().__init__(pretrained=name, dtype=dtype, device="cpu", batch_size=1)
        self.answers_all = False
        self.seconds = 0.0
        self.replies: dict[tuple[str, int], str] = {}  # by task and doc
        self.timed: dict[int, tuple[Any, float]] = {}  # by number of tiles

    def generate_until(self, requests: Sequence[Any], disable_tqdm: bool = True) -> list[str]:
        self.seconds = 0.0
        images = {request.doc["image"]: request.args[2]["visual"][0] for request in requests}
        tiles = {
            digest: self.processor.image_processor(image, return_tensors="pt")["pixel_values"].shape[1]
            for digest, image in images.items()
        }
        for request in sorted(requests, key=lambda one: (one.doc["language"] != "en", len(one.args[0]))):
            count = tiles[request.doc["image"]]
            if self.answers_all or count not in self.timed:
                seconds = self.time([request])
                print(f"  hf-multimodal, {request.task_name}, {count} tiles: {seconds:.1f} s", flush=True)
                # A copy, since the task takes the image out of a request once it is answered.
                self.timed.setdefault(count, (copy(request), seconds))
            else:
                seconds = self.timed[count][1]
            self.seconds += seconds
        return [""] * len(requests)

    def time(self, batch: Sequence[Any]) -> float:
        """Seconds a request, with these in one batch."""
        self.batch_size_per_gpu = len(batch)
        start = time.perf_counter()
        replies = super().generate_until(batch, disable_tqdm=True)
        self.replies[batch[0].task_name, batch[0].doc_id] = replies[0]
        return (time.perf_counter() - start) / len(batch)

    def best_batch(self) -> float:
        """The time a request at the best batch size, as a share of that at size 1."""
        request, alone = next(iter(self.timed.values()))
        size, best, doubling = 1, alone, True
        while doubling and size < LARGEST_BATCH:
            size *= 2
            seconds = self.time([request] * size)
            print(
                f"  hf-multimodal, batch size {size}: {seconds / alone:.2f} of the time a request", flush=True
            )
            doubling, best = seconds < WORTH_DOUBLING * best, min(best, seconds)
        return best / alone


@contextmanager
def data_folder(data: Path) -> Iterator[str]:
    chosen = choose_items(data, MIX)
    for (name, code), items in chosen.items():
        if most := USUAL_ROWS.get(name):
            by_image = groupby(sorted(items, key=attrgetter("image")), attrgetter("image"))
            chosen[name, code] = [item for _, rows in by_image for item in islice(rows, most)]
    with tempfile.TemporaryDirectory() as folder:
        write_tasks(chosen, Path(folder))
        yield folder


def evaluate(model: Any, tasks: Sequence[str], folder: str, **options: Any) -> Any:
    manager = task_manager({"data": folder})
    return simple_evaluate(
        model, tasks=list(tasks), task_manager=manager, apply_chat_template=True, **options
    )


def time_ours(name: str, tasks: Sequence[str], folder: str) -> tuple[float, Any]:
    model = HuggingFaceModel(name, dtype="float32", device="cpu")
    model.engine  # noqa: B018 (loads the weights)
    start = time.perf_counter()
    results = evaluate(model, tasks, folder)
    return time.perf_counter() - start, results


def describe(results: Mapping[str, Any], stock_replies: Mapping[tuple[str, int], str]) -> str:
    tally = results["config"]["mvlm"]
    ours = {
        (task, line["doc_id"]): line["resps"][0][0]
        for task, lines in results["samples"].items()
        for line in lines
    }
    same = [ours[key] == reply for key, reply in stock_replies.items() if key in ours]
    return (
        f"{tally['replies']} requests, {tally['asked']} distinct, {tally['capped']} capped, "
        f"{tally['processes'][0]['images_encoded']} images encoded; "
        f"{sum(same)} of the {len(same)} replies that both sides gave are identical"
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    options.add_argument(
        "--stock-default",
        action="store_true",
        help="also time one request of hf-multimodal in its default dtype, the checkpoint's",
    )
    arguments = options.parse_args()
    quieten()
    print(f"{arguments.model}, float32, {torch.get_num_threads()} threads", flush=True)
    stock = Stock(arguments.model, "float32")
    batch_share = 0.0
    with data_folder(arguments.data) as folder:
        for work in arguments.works:
            title, tasks, target = WORKS[work]
            stock.answers_all = work == "single"
            evaluate(stock, tasks, folder, log_samples=False)
            batch_share = batch_share or stock.best_batch()
            slow = stock.seconds * batch_share
            fast, results = time_ours(arguments.model, tasks, folder)
            print(f"{title}: {slow / fast:.2f}x (target {target:g}x), {slow:,.0f} s against {fast:.1f} s")
            print(f"  {describe(results, stock.replies)}", flush=True)
        if arguments.stock_default:
            request, seconds = next(iter(stock.timed.values()))
            default = Stock(arguments.model, "auto")
            factor = default.time([request]) / seconds
            print(
                f"Default against default: multiply by {factor:.2f} (hf-multimodal in {default.model.dtype})."
            )


if __name__ == "__main__":
    main()

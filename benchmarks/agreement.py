"""Do the replies of `mvlm-hf` equal those of plain greedy `generate`?

    python benchmarks/agreement.py [DATA] [--dtypes float32 bfloat16] [--edge 512]

The reference is a second copy of the model, asked one request at a time through transformers alone. In half
precision it is also asked in padded batches, since it does not agree with itself there either. To keep this
affordable on a CPU, an image is one 512 px tile by default, a reply has at most 16 tokens, and the
reference keeps its vision tower's output from one question about an image to the next.
"""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import transformers
from lm_eval import simple_evaluate
from workloads import PICTURES, Chooser, Rows, parser, quieten, write_tasks

from lmeval_mvlm import read_choice, read_yes_no
from lmeval_mvlm.backends.lm import HuggingFaceLM
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.items import IMAGE_PLACEHOLDER
from lmeval_mvlm.pack.languages import PAPER_LANGUAGES

IMAGES = {"pope": 2, "mmbench": 4, "scienceqa": 8, "mme": 4, "ai2d": 3}
DTYPES = ("float32", "bfloat16")
CAP = 16
BATCH_SIZE = 8

Key = tuple[str, str]  # an image's digest and a prompt


class Reference:
    def __init__(self, name: str, dtype: str, edge: int) -> None:
        self._processor = transformers.AutoProcessor.from_pretrained(name, padding_side="left")
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype)
        self._model.requires_grad_(False)
        self._edge = edge
        self._features: dict[str, Any] = {}

    def replies(self, keys: Sequence[Key], batch_size: int) -> dict[Key, str]:
        batches = (keys[start : start + batch_size] for start in range(0, len(keys), batch_size))
        return {key: reply for batch in batches for key, reply in zip(batch, self._ask(batch), strict=True)}

    def _ask(self, keys: Sequence[Key]) -> list[str]:
        inputs = self._processor.apply_chat_template(
            [[{"role": "user", "content": _content(*key)}] for key in keys],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"size": {"longest_edge": self._edge}, "padding": True},
        )
        pixels = {name: inputs.pop(name) for name in ("pixel_values", "pixel_attention_mask")}
        for number, (digest, _) in enumerate(keys):
            if digest not in self._features:
                own = {name: value[number : number + 1] for name, value in pixels.items()}
                self._features[digest] = self._model.get_image_features(**own).pooler_output
        features = [part for digest, _ in keys for part in self._features[digest]]
        encoded = transformers.modeling_outputs.BaseModelOutputWithPooling(pooler_output=features)
        tokens = self._model.generate(
            **inputs, mm_encoder_outputs={"image": encoded}, do_sample=False, max_new_tokens=CAP
        )
        return list(
            self._processor.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        )


def _content(digest: str, prompt: str) -> list[dict[str, Any]]:
    return [{"type": "image", "image": PICTURES[digest].decode()}, {"type": "text", "text": prompt}]


def ask_mvlm_hf(model: HuggingFaceLM, rows: Rows) -> dict[Key, Any]:
    """A sample log's line for each distinct request."""
    with tempfile.TemporaryDirectory() as folder:
        tasks, manager = write_tasks(rows, Path(folder)), task_manager({"data": folder})
        results = simple_evaluate(model, tasks=tasks, task_manager=manager, gen_kwargs={"max_gen_toks": CAP})
    if not all(process["fast"] for process in results["config"]["mvlm"]["processes"]):
        raise SystemExit("The engine fell back to plain generate, so there is nothing to compare.")
    return {
        (line["doc"]["image"], line["arguments"][0][0].removeprefix(IMAGE_PLACEHOLDER)): line
        for lines in results["samples"].values()
        for line in lines
    }


def read(reply: str, doc: Mapping[str, Any]) -> str | None:
    if doc["options"]:
        return read_choice(reply, doc["options"], doc["language"])
    return read_yes_no(reply, doc["language"], doc["question"])


def compare(title: str, lines: Mapping[Key, Any], one: Mapping[Key, str], other: Mapping[Key, str]) -> None:
    differing = [key for key in lines if one[key] != other[key]]
    misread = sum(
        read(one[key], lines[key]["doc"]) != read(other[key], lines[key]["doc"]) for key in differing
    )
    print(
        f"{title}: of {len(lines)} replies, {len(differing)} differ and {misread} are read differently",
        flush=True,
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    options.add_argument("--edge", type=int, default=512, help="the longest that an image is resized to")
    options.add_argument("--benchmarks", nargs="+", choices=IMAGES, default=list(IMAGES))
    arguments = options.parse_args()
    quieten()
    images = {name: IMAGES[name] for name in arguments.benchmarks}
    rows = Chooser(arguments.data, arguments.seed).choose(images, PAPER_LANGUAGES)
    exact: dict[Key, str] = {}
    for dtype in sorted(arguments.dtypes, key=DTYPES.index):
        settings: dict[str, Any] = {"size.longest_edge": arguments.edge}
        lines = ask_mvlm_hf(HuggingFaceLM(arguments.model, dtype=dtype, device="cpu", **settings), rows)
        local = {key: line["resps"][0][0] for key, line in lines.items()}
        reference = Reference(arguments.model, dtype, arguments.edge)
        plain = reference.replies(list(lines), 1)
        compare(f"{dtype}, mvlm-hf against generate", lines, local, plain)
        if dtype == "float32":
            exact = plain
            continue
        batched = reference.replies(list(lines), BATCH_SIZE)
        compare(f"{dtype}, generate in batches of {BATCH_SIZE} against generate", lines, batched, plain)
        if exact:
            compare(f"mvlm-hf in {dtype} against generate in float32", lines, local, exact)
            compare(f"generate in {dtype} against generate in float32", lines, plain, exact)


if __name__ == "__main__":
    main()

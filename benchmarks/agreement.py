"""Do the replies of `mvlm-hf` equal those of plain greedy `generate`?

    python benchmarks/agreement.py [DATA] [--dtypes float32 bfloat16]

The reference is a second copy of the model, asked one request at a time through transformers alone.
Three things keep it affordable on a CPU. Most requests use one 512 px tile and a cap of 16 tokens. The
reference keeps its vision tower's output from one question about an image to the next. And where the CPU
only emulates bfloat16, the reference's linear layers go through float32 BLAS, as the engine's do.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import transformers
from lm_eval import simple_evaluate
from workloads import PICTURES, choose_items, parser, quieten, write_tasks

from lmeval_mvlm import read_choice, read_yes_no
from lmeval_mvlm.backends.local_model import HuggingFaceModel
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.prompts import IMAGE_PLACEHOLDER

# Name, images of each benchmark, the longest edge that an image is resized to, and the cap on a reply.
PARTS = (
    ("one tile", {"pope": 2, "mmbench": 4, "scienceqa": 8, "mme": 4, "ai2d": 3}, 512, 16),
    ("default image settings", {"mme": 1}, None, 128),
)
DTYPES = ("bfloat16", "float32")
TARGETS = "Targets: identical replies in float32, and the same reading on 99% in bfloat16."

Key = tuple[str, str]  # an image's digest and a prompt


class Reference:
    def __init__(self, name: str, dtype: str) -> None:
        self._processor = transformers.AutoProcessor.from_pretrained(name)
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype)
        self._features: dict[tuple[str, int | None], Any] = {}

    def reply(self, digest: str, prompt: str, edge: int | None, cap: int) -> str:
        image = {"type": "image", "image": PICTURES[digest].decode()}
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": [image, {"type": "text", "text": prompt}]}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"size": {"longest_edge": edge}} if edge else {},
        )
        pixels = {name: inputs.pop(name) for name in ("pixel_values", "pixel_attention_mask")}
        if (digest, edge) not in self._features:
            self._features[digest, edge] = self._model.requires_grad_(False).get_image_features(**pixels)
        tokens = self._model.generate(
            **inputs,
            mm_encoder_outputs={"image": self._features[digest, edge]},
            do_sample=False,
            max_new_tokens=cap,
        )
        return str(
            self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        )


def ask_ours(model: HuggingFaceModel, data: Path, images: Mapping[str, int], cap: int) -> dict[Key, Any]:
    """A sample log's line for each distinct request."""
    with tempfile.TemporaryDirectory() as folder:
        write_tasks(choose_items(data, images), Path(folder))
        manager = task_manager({"data": folder})
        results = simple_evaluate(
            model, tasks=list(images), task_manager=manager, gen_kwargs={"max_gen_toks": cap}
        )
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


def compare(title: str, lines: Mapping[Key, Any], ours: Mapping[Key, str], plain: Mapping[Key, str]) -> None:
    differing = [key for key in lines if ours[key] != plain[key]]
    misread = [
        key for key in differing if read(ours[key], lines[key]["doc"]) != read(plain[key], lines[key]["doc"])
    ]
    total = len(lines)
    print(
        f"{title}: {total - len(differing)} of {total} replies identical, "
        f"{total - len(misread)} read the same ({1 - len(misread) / total:.1%})",
        flush=True,
    )
    for key in misread:
        print(f"    {ours[key]!r} against {plain[key]!r}", flush=True)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    arguments = options.parse_args()
    quieten()
    for name, images, edge, cap in PARTS:
        plain: dict[str, dict[Key, str]] = {}
        for dtype in arguments.dtypes:
            settings: dict[str, Any] = {"size.longest_edge": edge} if edge else {}
            model = HuggingFaceModel(arguments.model, dtype=dtype, device="cpu", **settings)
            lines = ask_ours(model, arguments.data, images, cap)
            reference = Reference(arguments.model, dtype)
            plain[dtype] = {key: reference.reply(*key, edge, cap) for key in lines}
            ours = {key: line["resps"][0][0] for key, line in lines.items()}
            compare(f"{name}, {dtype}, mvlm-hf against generate", lines, ours, plain[dtype])
        if len(plain) == len(DTYPES):
            compare(f"{name}, for scale, generate in one precision against the other", lines, *plain.values())
    print(TARGETS)


if __name__ == "__main__":
    main()

"""Do the replies of `mvlm-hf` equal those of plain greedy `generate`?

    python benchmarks/agreement.py [DATA] [--dtypes float32 bfloat16] [--edge 512]

The reference is a second copy of the model, asked one request at a time through transformers alone. In half
precision it is also asked in padded batches, since it does not agree with itself there either. To keep this
affordable on a CPU, an image is one 512 px tile by default, a reply has at most 16 tokens, and the
reference keeps its vision tower's output from one question about an image to the next.

`--forms` asks in float32 with no image, and with two in several places and combinations. It also holds the
likelihoods of answers against one forward pass for each. There the reference keeps nothing.
"""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import transformers
from lm_eval import simple_evaluate
from workloads import PICTURES, Chooser, Rows, parser, quieten, write_tasks

from lmeval_mvlm import read_choice, read_yes_no
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.lm import HuggingFaceLM
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.items import IMAGE_PLACEHOLDER
from lmeval_mvlm.pack.languages import PAPER_LANGUAGES

IMAGES = {"pope": 2, "mmbench": 4, "scienceqa": 8, "mme": 4, "ai2d": 3}
DTYPES = ("float32", "bfloat16")
CAP = 16
BATCH_SIZE = 8
FORM_IMAGES = 4
ANSWERS = (" Yes", " Oui", " I cannot tell.")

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

    def reply(self, request: Request) -> str:
        inputs = self._inputs(request)
        tokens = self._model.generate(**inputs, do_sample=False, max_new_tokens=CAP)
        return str(
            self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        )

    def logprob(self, request: Request, answer: str) -> float:
        inputs = self._inputs(request, answer)
        tokens = inputs["input_ids"][0, self._inputs(request)["input_ids"].shape[1] :]
        logits = self._model(**inputs, logits_to_keep=len(tokens) + 1).logits[0, :-1]
        return float(logits.log_softmax(-1)[range(len(tokens)), tokens].sum())

    def _inputs(self, request: Request, answer: str = "") -> Any:
        content = [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
            for part in request.parts()
        ]
        messages = [{"role": "user", "content": content}]
        text = self._processor.apply_chat_template(messages, add_generation_prompt=True) + answer
        images = [[image.decode() for image in request.images]] if request.images else None
        size = {"longest_edge": self._edge}
        return self._processor(text=[text], images=images, size=size, return_tensors="pt")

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


def compare_forms(name: str, edge: int, rows: Rows) -> None:
    items = list({item.image: item for items in rows.values() for item in items}.values())[:FORM_IMAGES]
    jobs = [tuple(Request(item.question, (), CAP) for item in items)]
    for item, other in zip(items, [*items[1:], items[0]], strict=True):
        pair = PICTURES[item.image], PICTURES[other.image]
        first = Request(item.question, pair, CAP)
        placed = [
            Request(f"{left}{right}\n{item.question}", pair, CAP, places=(len(left), len(left + right)))
            for left, right in (("Left: ", " Right: "), ("Links: ", " Rechts: "))
        ]
        scored = [Request(item.question, images, 1, answers=ANSWERS) for images in (pair, pair[:1])]
        jobs += [(first, *placed, scored[0]), (scored[1],)]
    engine = load_engine(name, dtype="float32", device="cpu", image_settings={"size.longest_edge": edge})
    replies = dict(engine.answer(jobs))
    reference = Reference(name, "float32", edge)
    same = [reply.text == reference.reply(asked) for asked, reply in replies.items() if not asked.answers]
    errors = [
        abs(found.logprob - reference.logprob(asked, answer))
        for asked, reply in replies.items()
        for answer, found in zip(asked.answers, reply.likelihoods, strict=True)
    ]
    print(
        f"On {engine.path!r}, {len(items)} images were encoded {engine.images_encoded} times in all. "
        f"{sum(same)} of {len(same)} replies are generate's, and {len(errors)} log-probabilities differ "
        f"from a forward pass's by at most {max(errors):.1g}."
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    options.add_argument("--edge", type=int, default=512, help="the longest that an image is resized to")
    options.add_argument("--benchmarks", nargs="+", choices=IMAGES, default=list(IMAGES))
    options.add_argument("--forms", action="store_true", help="no image, two images, and likelihoods")
    arguments = options.parse_args()
    quieten()
    images = {name: IMAGES[name] for name in arguments.benchmarks}
    rows = Chooser(arguments.data, arguments.seed).choose(images, PAPER_LANGUAGES)
    if arguments.forms:
        compare_forms(arguments.model, arguments.edge, rows)
        return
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

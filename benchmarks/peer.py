"""vLLM in process, as other tools drive it. It may be in another environment, so this file is also run there.

It imports nothing of this package, which that environment need not have.
"""

import io
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

EACH_ROW, WITH_IDS = "vLLM in process", "vLLM in process, with image ids"


class Answers(NamedTuple):
    seconds: float
    replies: list[str]


def ask_vllm(
    python: str, model: str, arguments: Mapping[str, Any], processor: Any, runs: Sequence[Sequence[Any]]
) -> dict[str, list[Answers]]:
    """Answer each run's requests in both ways. The chat template is applied beforehand, and is not timed."""
    work = {
        "arguments": {"model": model, **arguments},
        "files": {request.images[0].digest: request.images[0].read() for run in runs for request in run},
        "runs": [
            [
                (prompt_of(processor, request), request.images[0].digest, request.max_new_tokens)
                for request in run
            ]
            for run in runs
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "work").write_bytes(pickle.dumps(work))
        ended = subprocess.run(
            [python, __file__, folder],
            env={"VLLM_HOST_IP": "127.0.0.1", **os.environ},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if not Path(folder, "answers").exists():
            raise SystemExit(f"vLLM failed under {python}:\n{ended.stdout[-8000:]}")
        found = json.loads(Path(folder, "answers").read_text())
    return {way: [Answers(*answers) for answers in found[way]] for way in found}


def prompt_of(processor: Any, request: Any) -> str:
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
        for part in request.parts()
    ]
    messages = [{"role": "user", "content": content}]
    return str(processor.apply_chat_template(messages, add_generation_prompt=True))


def _answer(
    engine: Any, rows: Sequence[tuple[str, str, int]], files: Mapping[str, bytes], way: str
) -> Answers:
    from vllm import SamplingParams

    start = time.perf_counter()
    images, prompts = {}, []
    for text, digest, _ in rows:
        if way == EACH_ROW or digest not in images:
            images[digest] = Image.open(io.BytesIO(files[digest])).convert("RGB")
        prompt = {"prompt": text, "multi_modal_data": {"image": images[digest]}}
        if way == WITH_IDS:
            # An id takes the place of the pixels' hash, so the two ways share nothing in vLLM's caches.
            prompt["multi_modal_uuids"] = {"image": [digest]}
        prompts.append(prompt)
    decoding = [SamplingParams(temperature=0, max_tokens=cap) for _, _, cap in rows]
    outputs = engine.generate(prompts, decoding, use_tqdm=False)
    return Answers(time.perf_counter() - start, [output.outputs[0].text for output in outputs])


def main() -> None:
    from vllm import LLM

    folder = Path(sys.argv[1])
    work = pickle.loads((folder / "work").read_bytes())
    engine = LLM(**work["arguments"])
    found: dict[str, list[Answers]] = {EACH_ROW: [], WITH_IDS: []}
    for rows in work["runs"]:
        for way, answers in found.items():
            answers.append(_answer(engine, rows, work["files"], way))
    (folder / "answers").write_text(json.dumps(found))


if __name__ == "__main__":
    main()

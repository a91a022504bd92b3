"""Scaled-down runs made of real questions and images, for the benchmarks that use a model."""

import argparse
import base64
import io
import json
import logging
import os
import random
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import transformers
from lm_eval import simple_evaluate
from PIL import Image

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.benchmarks import shipped_benchmarks
from lmeval_mvlm.pack.images import Spool
from lmeval_mvlm.pack.items import LETTERS, Item
from lmeval_mvlm.pack.languages import ENGLISH, get_language
from lmeval_mvlm.pack.settings import Settings

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PICTURES = {}  # of the rows that were chosen, by digest

Rows = dict[str, list[Item]]  # by task


def parser(description: str | None) -> argparse.ArgumentParser:
    folder = os.environ.get("MVLM_TEST_DATA")
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "data",
        type=Path,
        nargs="?" if folder else None,
        default=folder,
        help="a folder whose items/ holds the five English tasks and POPE's translations (MVLM_TEST_DATA)",
    )
    arguments.add_argument("--model", default=MODEL)
    arguments.add_argument("--seed", type=int, default=0, help="of the choice of images")
    return arguments


def quieten() -> None:
    """These few rows support no score, which every task would otherwise say."""
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    transformers.logging.disable_progress_bar()


class Chooser:
    """Draws images at random with all their rows, and never the same image twice."""

    def __init__(self, data: Path, seed: int) -> None:
        self._loader = Loader(str(data / "items"))
        self._random = random.Random(seed)
        self._used: set[str] = set()

    def choose(self, images: Mapping[str, int], languages: Sequence[str]) -> Rows:
        """`images` says how many of each benchmark's.

        Only POPE has translations at hand. The others' English rows start with the language's code, so
        that their prompts differ from the first word, as translated ones do.
        """
        chosen = {}
        for name, count in images.items():
            english = self._load(name, ENGLISH)
            digests = self._random.sample(sorted({item.image for item in english} - self._used), count)
            self._used.update(digests)
            for code in languages:
                items = (
                    self._load(name, code) if name == "pope" or code == ENGLISH else _marked(english, code)
                )
                chosen[f"{name}_{code}"] = [item for item in items if item.image in digests]
        return chosen

    def _load(self, name: str, code: str) -> list[Item]:
        loaded = self._loader.load(shipped_benchmarks()[name], get_language(code), Settings(golds="given"))
        PICTURES.update(loaded.pictures)
        return loaded.items


def _marked(items: list[Item], code: str) -> list[Item]:
    return [
        replace(item, question=f"({code}) {item.question}", hint=item.hint and f"({code}) {item.hint}")
        for item in items
    ]


def marked(rows: Rows, repeat: int) -> Rows:
    """With a corner of each image in the repeat's own colour, so that no cache knows any prompt."""
    spool, digests = Spool(), {}
    for digest in {item.image for items in rows.values() for item in items}:
        image, file = PICTURES[digest].decode(), io.BytesIO()
        image.paste((15 * repeat, 200, 0), (0, 0, 8, 8))
        image.save(file, Image.open(io.BytesIO(PICTURES[digest].read())).format, quality=90)
        picture = spool.keep(file.getvalue())
        PICTURES[picture.digest], digests[digest] = picture, picture.digest
    return {
        task: [replace(item, images=(digests[item.image],)) for item in items] for task, items in rows.items()
    }


def write_tasks(chosen: Rows, folder: Path) -> list[str]:
    """Make `folder` a `data` folder with these rows, and give its tasks."""
    for task, items in chosen.items():
        (folder / f"{task}.jsonl").write_text("".join(json.dumps(_row(item)) + "\n" for item in items))
    return list(chosen)


def _row(item: Item) -> dict[str, str]:
    return {
        "index": item.id,
        "question": item.question,
        "hint": item.hint,
        **dict(zip(LETTERS, item.options, strict=False)),
        "answer": item.gold,
        "category": item.category,
        "image": base64.b64encode(PICTURES[item.image].read()).decode(),
    }


@dataclass(frozen=True)
class Timing:
    seconds: float
    replies: list[str]
    engine: dict[str, Any]


def time_work(model: Any, rows: Rows, cap: int | None, **settings: str) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        manager, tasks = task_manager({"data": folder, **settings}), write_tasks(rows, Path(folder))
        gen_kwargs = {"max_gen_toks": cap} if cap else None
        start = time.perf_counter()
        results = simple_evaluate(model, tasks=tasks, task_manager=manager, gen_kwargs=gen_kwargs)
        seconds = time.perf_counter() - start
    # A log has a line for each reader of a reply.
    replies = {
        (task, line["doc_id"]): line["resps"][0][0] for task in tasks for line in results["samples"][task]
    }
    return Timing(seconds, list(replies.values()), results["config"]["mvlm"]["engine"])

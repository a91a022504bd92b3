"""Scaled-down runs made of real questions and images, for the benchmarks that use a model."""

import argparse
import base64
import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import transformers

from lmeval_mvlm.data.loader import Loader
from lmeval_mvlm.pack.benchmarks import shipped_benchmarks
from lmeval_mvlm.pack.items import LETTERS, Item
from lmeval_mvlm.pack.languages import ENGLISH, PAPER_LANGUAGES, get_language

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PICTURES = {}  # of the rows that were chosen, by digest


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
    return arguments


def quieten() -> None:
    """These few rows support no score, which every task would otherwise say."""
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    transformers.logging.disable_progress_bar()


def choose_items(data: Path, images: Mapping[str, int]) -> dict[tuple[str, str], list[Item]]:
    """By benchmark and language, every row about that many of the benchmark's most asked-about images.

    Only POPE has translations at hand. The others' English rows get each language's own prompt frame,
    so that their five prompts differ as translated ones do.
    """
    chosen = {}
    for name, count in images.items():
        english = _load(data, name, ENGLISH)
        rows: defaultdict[str, int] = defaultdict(int)
        for item in english:
            rows[item.image] += 1
        digests = sorted(rows, key=lambda digest: -rows[digest])[:count]
        for code in PAPER_LANGUAGES:
            items = _load(data, name, code) if name == "pope" else english
            chosen[name, code] = [item for item in items if item.image in digests]
    return chosen


def write_tasks(chosen: Mapping[tuple[str, str], Iterable[Item]], folder: Path) -> None:
    """Make `folder` a `data` folder with these rows."""
    for (name, code), items in chosen.items():
        lines = (json.dumps(_row(item)) + "\n" for item in items)
        (folder / f"{name}_{code}.jsonl").write_text("".join(lines))


def _load(data: Path, name: str, code: str) -> list[Item]:
    loaded = Loader(str(data / "items")).load(
        shipped_benchmarks()[name], get_language(code), {"golds": "given"}
    )
    PICTURES.update(loaded.pictures)
    return loaded.items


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

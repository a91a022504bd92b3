"""How often `match` and `contains` are right where they differ, on MiniCPM-Llama3-V-2.5's MTVQA replies.

    python benchmarks/matching.py [--sheet] [DATA]

DATA is the folder of real replies, by default the one that MVLM_TEST_DATA names. `--sheet` prints the rows
that have no label yet, shuffled and without either rule's verdict.
"""

import argparse
import json
import os
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from scipy.stats import binomtest

from lmeval_mvlm.pack.grading import CONTAINS, MATCH, VERDICTS
from lmeval_mvlm.pack.readers import MULTILINGUAL
from lmeval_mvlm.pack.settings import Settings
from lmeval_mvlm.saved import score_files
from lmeval_mvlm.saved.files import saved_files

REPLIES = "field/mtvqa/MiniCPM-Llama3-V-2_5/MiniCPM-Llama3-V-2_5_MTVQA_TEST.xlsx"
# By the workbook's `index`, whether the reply gives the gold answer. They are model-labelled.
LABELS = Path(__file__).with_name("matching_labels.json")


class Row(NamedTuple):
    id: str
    language: str
    question: str
    gold: str
    reply: str
    matches: bool


def differing_rows(file: Path) -> list[Row]:
    models, _ = saved_files([file], "mtvqa", "model", None)
    [(_, tasks)] = score_files(models["model"], Settings())
    rows = []
    for task in tasks:
        for sample, verdict in zip(task.samples, task.readings[MULTILINGUAL], strict=True):
            doc, [[reply]], passed = sample["doc"], sample["resps"], VERDICTS.get(verdict, ())
            if (MATCH in passed) != (CONTAINS in passed):
                rows.append(
                    Row(doc["id"], doc["language"], doc["question"], doc["gold"], reply, MATCH in passed)
                )
    return rows


def print_sheet(rows: list[Row]) -> None:
    for row in random.Random(0).sample(rows, len(rows)):
        print(json.dumps([row.id, row.question, row.gold, row.reply], ensure_ascii=False))


def print_result(rows: list[Row], labels: dict[str, bool]) -> None:
    counts = defaultdict[str, Counter[str]](Counter)
    for row in rows:
        right = "unlabelled" if row.id not in labels else MATCH if labels[row.id] == row.matches else CONTAINS
        counts[row.language][right] += 1
    counts["all"] = sum(counts.values(), Counter[str]())
    print("language  differ  match right  contains right  unlabelled  p of the sign test")
    for language, count in counts.items():
        p_value = binomtest(count[MATCH], max(1, count[MATCH] + count[CONTAINS])).pvalue
        print(
            f"{language:8}{count.total():8}{count[MATCH]:13}{count[CONTAINS]:16}"
            f"{count['unlabelled']:12}{p_value:20.2g}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=os.environ.get("MVLM_TEST_DATA"))
    parser.add_argument("--sheet", action="store_true")
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("give the folder of real replies, or set MVLM_TEST_DATA")
    rows, labels = differing_rows(arguments.data / REPLIES), json.loads(LABELS.read_text())
    if arguments.sheet:
        print_sheet([row for row in rows if row.id not in labels])
    else:
        print_result(rows, labels)


if __name__ == "__main__":
    main()

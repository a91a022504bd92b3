"""How well and how fast replies are read.

    python benchmarks/reading.py [--only recent|accuracy|rules|pope|speed|growth] [DATA]

DATA is the folder of real replies, by default the one that MVLM_TEST_DATA names. Times are CPU times.
"""

import argparse
import csv
import gzip
import hashlib
import io
import json
import os
import tarfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from lmeval_mvlm.pack.languages import PAPER_LANGUAGES
from lmeval_mvlm.pack.readers import READERS, Reading, explain, read_choice, read_yes_no

Row = dict[str, Any]

# By digest, since the replies are not ours to publish.
TEST_LABELS = Path(__file__).with_name("reading_labels.json")
RECENT_LABELS = Path(__file__).with_name("reading_recent_labels.json")
SEED, TEST_PERCENT = 13, 15
RECENT_TEST_PERCENT, RECENT_DRAWN = 30, 400
OPEN_QUESTIONS = "greece"  # the one source that asked for neither a letter nor a yes or no
DRAWN_PER_PAPER_LANGUAGE, DRAWN_PER_OTHER_LANGUAGE = 60, 20
SHORT, LONG = range(1, 101), range(800, 1201)  # characters
MEGABYTE = 1_000_000
OPTIONS = ["a cat", "a cat and a dog", "B", "2"]
QUESTION = "Is there a dog in the image?"
REPETITIONS = {
    "prose": "The animal has a long snout, so it is not a cat. ",
    "letters": "A B, C. ",
    "declarations": "The answer is A. Wait, ",
    "cues without an end": "the best answer if not ",
    "a walk": "A. a cat\nB. a cat and a dog: wrong\n",
    "an option's text": "a cat and a ",
    "yes and no": "yes, no or ",
    "statements": "There is no dog, ",
    "tags": "<think></think><answer>\\boxed{",
    "JSON": '{"a": "b", ',
    "one word": "a",
    "white space": " \t\n",
    "accents": "\u0301\u0323",
    "no spaces": "这不是猫而是狗",
}


@cache
def replies(data: Path, name: str) -> list[Row]:
    content = (data / "replies" / name).read_bytes()
    return list(map(json.loads, (gzip.decompress(content) if name.endswith(".gz") else content).splitlines()))


def read(row: Row, reader: str) -> str | None:
    language, question = row.get("language", "en"), row.get("question", "")
    if row["options"]:
        return read_choice(row["reply"], row["options"], language, reader, question)
    return read_yes_no(row["reply"], language, question, reader)


def reading(row: Row) -> Reading:
    language, question = row.get("language", "en"), row.get("question", "")
    return explain(row["reply"], options=row["options"] or (), question=question, language=language)


def digest(row: Row, *keys: str) -> str:
    return hashlib.sha256(json.dumps([SEED, *(row[key] for key in keys)]).encode()).hexdigest()[:16]


def draw_test_rows(data: Path) -> dict[str, Row]:
    """A random sample, by digest, of the part of the corpus that is not looked at to write rules."""
    labelled = ("corpus_labelled.jsonl.gz", "real.jsonl", "written.jsonl")
    seen = {row["reply"] for name in labelled for row in replies(data, name)}
    by_language = defaultdict[str, dict[str, Row]](dict)
    for row in replies(data, "corpus.jsonl.gz"):
        if int(digest(row, "language", "reply"), 16) % 100 < TEST_PERCENT and row["reply"] not in seen:
            by_language[row["language"]][digest(row, "language", "question", "options", "reply")] = row
    drawn = {}
    for code, rows in by_language.items():
        size = DRAWN_PER_PAPER_LANGUAGE if code in PAPER_LANGUAGES else DRAWN_PER_OTHER_LANGUAGE
        drawn |= {key: rows[key] for key in sorted(rows)[:size]}
    return drawn


def labelled_test_rows(data: Path) -> list[Row]:
    labels = json.loads(TEST_LABELS.read_bytes())
    return [row | {"label": labels[key]} for key, row in draw_test_rows(data).items()]


def labelled_recent_rows(data: Path) -> list[Row]:
    """A random sample, by digest, of the recent replies that are not looked at to write rules."""
    held_out = {
        digest(row, "language", "question", "options", "reply"): row
        for row in replies(data, "recent.jsonl.gz")
        if row["source"] != OPEN_QUESTIONS
        and int(digest(row, "language", "reply"), 16) % 100 < RECENT_TEST_PERCENT
    }
    labels = json.loads(RECENT_LABELS.read_bytes())
    return [held_out[key] | {"label": labels[key]} for key in sorted(held_out)[:RECENT_DRAWN]]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def print_row(label: str, cells: Sequence[object]) -> None:
    print(f"{label:<38}" + "".join(f"{cell:>26}" for cell in cells))


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} = {part / whole:.1%}" if whole else "none"


def interval(part: int, whole: int) -> str:
    low, high = binomtest(part, whole).proportion_ci(method="wilson")
    return f"{low:.1%} to {high:.1%}"


def misses(rows: list[Row], reader: str) -> tuple[int, int]:
    """How many replies are not read as labelled, and how many of those are given an answer."""
    answers = [answer for row in rows if (answer := read(row, reader)) != row["label"]]
    return len(answers), sum(answer is not None for answer in answers)


def print_agreement(parts: dict[str, list[Row]]) -> None:
    print_row("As labelled; misread", READERS)
    for name, rows in parts.items():
        counts = [misses(rows, reader) for reader in READERS]
        print_row(name, [f"{share(len(rows) - missed, len(rows))}; {misread}" for missed, misread in counts])


def print_recent(data: Path) -> None:
    rows = labelled_recent_rows(data)
    sources = sorted({row["source"] for row in rows})
    by_source = {f"  {source}": [row for row in rows if row["source"] == source] for source in sources}
    print_agreement({"recent models": rows} | by_source)
    counts = [misses(rows, reader) for reader in READERS]
    print_row("as labelled, 95% (Wilson)", [interval(len(rows) - missed, len(rows)) for missed, _ in counts])
    print_row("misread, 95% (Wilson)", [interval(misread, len(rows)) for _, misread in counts])


def print_accuracy(data: Path) -> None:
    test, corpus = labelled_test_rows(data), replies(data, "corpus_labelled.jsonl.gz")
    parts = {"test": test}
    parts["  first five"] = [row for row in test if row["language"] in PAPER_LANGUAGES]
    parts["  other languages"] = [row for row in test if row["language"] not in PAPER_LANGUAGES]
    for code in sorted({row["language"] for row in test}):
        parts[f"  {code}"] = [row for row in test if row["language"] == code]
    for drawn in ("random", "hard"):
        parts[f"development, drawn {drawn}"] = [row for row in corpus if row["drawn"] == drawn]
    parts |= {name: replies(data, f"{name}.jsonl") for name in ("real", "written")}
    print_agreement(parts)
    saved = replies(data, "vlmevalkit_readings.jsonl.gz")
    same = sum(read(row, READERS[1]) == row["vlmevalkit"] for row in saved)
    print(f"\nThe vlmevalkit reader repeats {same:,} of VLMEvalKit's {len(saved):,} readings.")


def print_rules(data: Path) -> None:
    """A rule stays only if real replies need it, and it is right 95% of the times that it decides."""
    readings = map(reading, replies(data, "corpus.jsonl.gz"))
    decided = Counter(found.rule for found in readings if found.answer)
    verdicts = defaultdict(list)
    labelled = replies(data, "corpus_labelled.jsonl.gz") + replies(data, "real.jsonl")
    for row in labelled + labelled_test_rows(data) + labelled_recent_rows(data):
        if (found := reading(row)).answer:
            verdicts[found.rule].append(found.answer == row["label"])
    print_row("Rule", ("decides, unlabelled", "right, labelled"))
    for rule in sorted({*decided, *verdicts}, key=lambda rule: (-decided[rule], rule)):
        print_row(rule, (decided[rule], share(sum(verdicts[rule]), len(verdicts[rule]))))


def print_pope(data: Path) -> None:
    print_row("POPE, LLaVA-1.5-7B", ("F1; accuracy", "says yes", "unread"))
    with tarfile.open(data / "saved/pope_languages.tar.xz") as archive:
        for member in archive:
            if not member.name.startswith("llava-1.5-7b/pope_"):
                continue
            code, file = Path(member.name).stem.removeprefix("pope_"), archive.extractfile(member)
            assert file
            rows = csv.DictReader(io.TextIOWrapper(file, "utf-8", newline=""), delimiter="\t")
            pairs = Counter(
                (row["answer"], read_yes_no(row["prediction"], code, row["question"])) for row in rows
            )
            total, golds, answers = pairs.total(), Counter[str](), Counter[str | None]()
            for (gold, answer), count in pairs.items():
                golds[gold] += count
                answers[answer] += count
            f1 = 200 * pairs["yes", "yes"] / (golds["yes"] + answers["yes"])
            accuracy = 100 * (pairs["yes", "yes"] + pairs["no", "no"]) / total
            shares = [f"{answers[answer] / total:.1%}" for answer in ("yes", None)]
            print_row(code, [f"{f1:.1f}; {accuracy:.1f}", *shares])


def print_speed(data: Path) -> None:
    """The first pass meets new words and options, as a run does. The best of the next three does not."""
    start_up = seconds(lambda: [read_yes_no("So, yes.", code) for code in PAPER_LANGUAGES])
    print(f"The first replies in five languages take {start_up:.2f} s, once.")
    saved = replies(data, "vlmevalkit_readings.jsonl.gz")
    short, long = ([row for row in saved if len(row["reply"]) in size] for size in (SHORT, LONG))
    print_row("Replies a second: first; again", READERS)
    _print_rate("short", short)
    _print_rate("of those, sentences", [row for row in short if reading(row).rule != "bare"])
    _print_rate("long", long)
    corpus = replies(data, "corpus.jsonl.gz")
    others = [row for row in corpus if row["language"] not in PAPER_LANGUAGES]
    _print_rate("short, other languages", [row for row in others if len(row["reply"]) in SHORT])


def _print_rate(label: str, rows: list[Row]) -> None:
    cells = []
    for reader in READERS:
        times = [seconds(lambda reader=reader: [read(row, reader) for row in rows]) for _ in range(4)]
        cells.append(f"{len(rows) / times[0]:,.0f}; {len(rows) / min(times[1:]):,.0f}")
    print_row(f"{label} ({len(rows):,})", cells)


def print_growth(data: Path) -> None:
    print_row("Seconds: 100 kB; 1 MB", ("multiple choice", "yes/no"))
    for label, piece in REPETITIONS.items():
        cells = []
        for options in (OPTIONS, None):
            small, large = (
                seconds(partial(read, _repeated(piece, size, options), READERS[0]))
                for size in (MEGABYTE // 10, MEGABYTE)
            )
            cells.append(f"{small:.3f}; {large:.3f}")
        print_row(label, cells)


def _repeated(piece: str, size: int, options: list[str] | None) -> Row:
    return {"reply": f"So {piece * (size // len(piece))}.", "options": options, "question": QUESTION}


# Speed comes first, while nothing is cached.
PARTS = {
    "speed": print_speed,
    "recent": print_recent,
    "accuracy": print_accuracy,
    "rules": print_rules,
    "pope": print_pope,
    "growth": print_growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("MVLM_TEST_DATA"))
    parser.add_argument("--only", choices=PARTS)
    given = parser.parse_args()
    if given.data is None:
        parser.error("give the folder of real replies, or set MVLM_TEST_DATA")
    for name in [given.only] if given.only else PARTS:
        PARTS[name](given.data)
        print()


if __name__ == "__main__":
    main()

import gzip
import json
import runpy
from pathlib import Path

import pytest

from lmeval_mvlm.pack.readers import read_choice, read_yes_no


def read(row, reader):
    language = row.get("language", "en")
    if row["options"]:
        return read_choice(row["reply"], row["options"], language, reader, row.get("question", ""))
    return read_yes_no(row["reply"], language, row.get("question", ""), reader)


def test_every_reading_of_vlmevalkit_is_reproduced(real_data):
    with gzip.open(real_data / "replies/vlmevalkit_readings.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    assert len(rows) == 9143
    assert [row for row in rows if read(row, "vlmevalkit") != row["vlmevalkit"]] == []


@pytest.mark.parametrize("name", ["real", "written"])
def test_replies_are_read_as_labelled(real_data, name):
    rows = [json.loads(line) for line in (real_data / f"replies/{name}.jsonl").read_bytes().splitlines()]
    misread = [(row, answer) for row in rows if (answer := read(row, "multilingual")) != row["label"]]
    assert len(misread) <= 0.02 * len(rows)
    assert sum(answer is not None for _, answer in misread) <= 0.01 * len(rows)
    for language in {row["language"] for row in rows}:
        asked = sum(row["language"] == language for row in rows)
        assert sum(row["language"] == language for row, _ in misread) <= 0.04 * asked, language


def test_replies_in_every_language_are_read_as_labelled(real_data):
    with gzip.open(real_data / "replies/corpus_labelled.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    misread = [(row, answer) for row in rows if (answer := read(row, "multilingual")) != row["label"]]
    assert sum(answer is not None for _, answer in misread) <= 0.01 * len(rows)
    drawn = [row["drawn"] for row in rows].count("random")
    assert [row["drawn"] for row, _ in misread].count("random") <= 0.03 * drawn


def test_held_out_replies_of_recent_models_are_read_as_labelled(real_data):
    benchmark = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/reading.py"))
    rows = benchmark["labelled_recent_rows"](real_data)
    missed, misread = benchmark["misses"](rows, "multilingual")
    assert len(rows) == 400
    assert missed <= 0.04 * len(rows)
    assert misread <= 0.01 * len(rows)

"""Small tables in each of the formats that the loader reads."""

import base64
import csv
import io
import json
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.pack.benchmarks import parse_task
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.settings import Settings
from tests.support import store_picture


@cache
def png(number=0):
    buffer = io.BytesIO()
    Image.new("RGB", (24, 16), (number % 256, number // 256, 90)).save(buffer, "PNG")
    return buffer.getvalue()


def digest(number):
    return store_picture(png(number)).digest


def choice_rows():
    """VLMEvalKit's layout, with text that tempts a reader to alter it."""
    return [
        {"index": 1, "question": ' Wie "groß"; etwa, ist es? ', "hint": "Erst\nDann", "A": "None", "B": "NA",
         "C": "null", "answer": "A", "image": png(1)},
        {"index": 2, "question": "Was\tnoch?", "hint": None, "A": "007", "B": "1.50", "C": None,
         "answer": "B", "image": png(2)},
    ]  # fmt: skip


def listed_rows(answers, options=("Hund", "Katze", "Maus")):
    return [
        {"question": f"Frage {n}?", "options": list(options), "answer": answer, "image": png(n)}
        for n, answer in enumerate(answers)
    ]


def yes_no_rows(count=4, question="Is there a thing {}?", **constant):
    return [
        {"index": n, "question": question.format(n), "answer": ("yes", "no")[n % 2], "image": png(n // 2)}
        | constant
        for n in range(count)
    ]


def changed(rows, **columns):
    """The rows with some columns replaced by lists of values, or removed by None."""
    return [
        {key: value for key, value in row.items() if key not in columns}
        | {key: values[n] for key, values in columns.items() if values is not None}
        for n, row in enumerate(rows)
    ]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
        return path
    rows = [
        {key: base64.b64encode(it).decode() if isinstance(it, bytes) else it for key, it in row.items()}
        for row in rows
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        elif path.suffix == ".json":
            json.dump(rows, file, indent=4)
        else:
            delimiter = "\t" if path.suffix == ".tsv" else ","
            writer = csv.DictWriter(file, rows[0], delimiter=delimiter, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    return path


def data_file(folder, text):
    path = folder / "data.yaml"
    path.write_text(text, encoding="utf-8")
    return path


def load(task, data=None, golds="english"):
    return Loader(data and str(data)).load(*parse_task(task), Settings(golds=golds))


def load_rows(folder, task, rows, suffix=".jsonl"):
    write(folder / f"{task}{suffix}", rows)
    return load(task, folder).items


def refusal(task, data=None):
    with pytest.raises(InputError) as caught:
        load(task, data)
    return str(caught.value)


def rows_refusal(folder, task, rows, suffix=".jsonl"):
    write(folder / f"{task}{suffix}", rows)
    return refusal(task, folder)


def drafted(message):
    """The YAML with which an error ends."""
    return message.rpartition(":\n\n")[2]


def filled_in(draft, *columns):
    """With a name in each of its blanks."""
    for column in columns:
        draft = draft.replace("COLUMN", column, 1)
    return draft

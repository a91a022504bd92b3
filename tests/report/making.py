"""Small runs, made by lm-eval's evaluator."""

import base64
import csv
import io
import json
import random

from PIL import Image

from tests.support import ScriptedModel, evaluate, mvlm

CODES = ("en", "de", "es", "fr", "it")
HOSTILE = (
    '=1+1 </script><img src=x onerror="window.ran=1"> <!-- '
    "\\input{x} $a_b$ 5% [bold red]x[/] \x1b[2J | {{ 7*7 }}"
)


def picture(number, file_format="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (24, 16), (number % 16 * 16, number // 16 % 16 * 16, number // 256 * 16)).save(
        file, file_format
    )
    return base64.b64encode(file.getvalue()).decode()


def choice_rows(count=60, per_image=2, seed=0, **columns):
    golds = random.Random(seed).choices("AB", k=count)
    return [
        {
            "index": row,
            "question": f"Which is number {row}?",
            "A": "a cat",
            "B": "a dog",
            "answer": golds[row],
        }
        | {"image": picture(row // per_image)}
        | {name: value(row) for name, value in columns.items()}
        for row in range(count)
    ]


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def write_table(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="", encoding="utf-8") as text:
        writer = csv.DictWriter(text, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    return file


def answering(right=lambda doc: True):
    """A model that gives the gold where `right` says True, another answer where False, and else its text."""

    def reply(request):
        verdict, gold = right(request.doc), request.doc["gold"]
        if isinstance(verdict, str):
            return verdict
        return gold if verdict else {"yes": "no", "no": "yes", "A": "B"}.get(gold, "A")

    return ScriptedModel(reply)


def erring(seed):
    pick = random.Random(seed).choice
    return answering(lambda doc: pick([True] * 6 + [False] * 2 + ["Hm."]))


def run_on(folder, tables, right=lambda doc: True, **options):
    """Evaluate on these rows by task, and give the run's folder."""
    for task, rows in tables.items():
        mark = "" if task.endswith("_en") else f" ({task[-2:]})"  # a copy of English is no translation
        write_table(
            folder / "data" / f"{task}.tsv", [row | {"question": row["question"] + mark} for row in rows]
        )
    evaluate(answering(right), tables, data=str(folder / "data"), output=folder / "run", **options)
    return folder / "run"


def saved_run(folder, task, rows, name="saved"):
    code, _, err = mvlm(
        "score", write_table(folder / f"{name}.tsv", rows), "--task", task, "--out", folder / name
    )
    assert code == 0, err
    return folder / name


def as_a_terminal(patch, columns=80):
    """One without styles."""
    for name, value in {"FORCE_COLOR": "1", "TERM": "dumb", "COLUMNS": columns, "LINES": 25}.items():
        patch.setenv(name, str(value))


def reported(*runs):
    code, out, err = mvlm("report", *runs, "--json")
    assert code == 0, err
    return json.loads(out)["runs"]


def edit_results(run, edit):
    [file] = run.glob("*/results_*.json")
    content = json.loads(file.read_text())
    edit(content)
    file.write_text(json.dumps(content))

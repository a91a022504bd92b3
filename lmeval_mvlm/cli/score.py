"""`mvlm score`"""

import json
import math
import sys
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from .options import Golds, Json

Scores = dict[str, float]  # by "metric,filter"
_COLUMN = 14


def score(
    places: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE_OR_FOLDER",
            help="VLMEvalKit's xlsx, tsv or json, lm-eval's or lmms-eval's sample logs, or folders of them.",
        ),
    ],
    task: Annotated[
        str | None,
        typer.Option(
            help="Such as mme_en: the task of a file whose name does not say. Of a folder, only this."
        ),
    ] = None,
    data: Annotated[str | None, typer.Option(help="The tasks' data, which has the images.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write a run for `report` and `compare` here.", file_okay=False)
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="Take all files as this model's. [default: each folder is a model]")
    ] = None,
    golds: Golds = None,
    as_json: Json = False,
) -> None:
    """Score saved replies under both readers, with no model.

    Example: mvlm score outputs/llava --out runs/llava
    """
    from ..pack.settings import read_settings
    from ..pack.text import listed
    from ..runs.saving import saving_to
    from ..runs.spec import scoring_supersedes
    from ..saved.files import saved_files
    from ..saved.scoring import notes_on, score_files

    settings = read_settings({"data": data, "golds": golds, "subset": 1, "blind": False})
    models, unnamed = saved_files(places, task and task.strip().lower(), name, out)
    scores: dict[str, Scores] = {}
    replies: dict[str, int] = {}
    notes: dict[str, list[str]] = defaultdict(list)
    with saving_to(out) if out else nullcontext() as writer:
        for model, files in models.items():
            for about_run, tasks in score_files(files, settings):
                if writer:
                    writer.add(model, about_run, tasks, scoring_supersedes)
                for scored in tasks:
                    label = f"{model}/{scored.name}" if len(models) > 1 else scored.name
                    scores[label], replies[label] = scored.scores, len(scored.samples)
                    for note in notes_on(scored):
                        notes[note].append(label)
    if as_json:
        print(json.dumps({label: _without_nan(figures) for label, figures in scores.items()}))
    elif len(scores) > 1:
        _print_headlines(scores, replies)
    else:
        [(label, figures)] = scores.items()
        _print_metrics(label, figures, replies[label])
    for note, labels in notes.items():
        about = "Each task" if len(labels) == len(scores) else listed(labels)
        print(f"{about}: {note}" if len(scores) > 1 else note, file=sys.stderr)
    if unnamed:
        print(f"Passed over, as their names say no task: {listed(map(str, unnamed))}.", file=sys.stderr)
    if out:
        runs = f"a run for each of {len(models)} models" if len(models) > 1 else "the run"
        print(f"Wrote {runs} to {out}.", file=sys.stderr)


def _without_nan(scores: Scores) -> dict[str, float | None]:
    return {key: None if math.isnan(value) else value for key, value in scores.items()}


def _print_metrics(task: str, figures: Scores, replies: int) -> None:
    metrics = dict.fromkeys(key.partition(",")[0] for key in figures)
    _print_table(task, {metric: _by_reader(figures, metric) for metric in metrics})
    print(f"{replies:,} replies.", file=sys.stderr)


def _print_headlines(scores: dict[str, Scores], replies: dict[str, int]) -> None:
    width, rows = max(map(len, scores)), {}
    for label, figures in scores.items():
        metric = next(iter(figures)).partition(",")[0]
        rows[f"{label:<{width}}  {metric}"] = _by_reader(figures, metric) | {"replies": f"{replies[label]:,}"}
    _print_table("", rows)


def _by_reader(figures: Scores, metric: str) -> dict[str, str]:
    from ..pack.readers import READERS

    return {reader: f"{figures[f'{metric},{reader}']:.4f}" for reader in READERS}


def _print_table(title: str, rows: dict[str, dict[str, str]]) -> None:
    lines = [
        (title, list(next(iter(rows.values())))),
        *((it, list(row.values())) for it, row in rows.items()),
    ]
    width = max(_COLUMN, *(len(label) for label, _ in lines))
    for label, cells in lines:
        print(label.ljust(width) + "".join(cell.rjust(_COLUMN) for cell in cells))

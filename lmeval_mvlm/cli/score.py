"""`mvlm score`"""

import json
import math
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Golds, Json

Scores = dict[str, float]  # by "metric,filter"


def score(
    places: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE|FOLDER...",
            help="VLMEvalKit's xlsx, tsv or json, lm-eval's or lmms-eval's sample logs, or folders of them.",
        ),
    ],
    task: Annotated[
        str | None,
        typer.Option(help="The task of each FILE, else its name says. Of a FOLDER, score only this."),
    ] = None,
    data: Annotated[str | None, typer.Option(help="The tasks' data, which has the images.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write a run for `report` and `compare` here.")] = None,
    name: Annotated[
        str | None, typer.Option(help="The one model of all files, else each one's folder.")
    ] = None,
    golds: Golds = None,
    as_json: Json = False,
) -> None:
    """Score saved replies under both readers, with no model."""
    from ..data.added_settings import installed_settings
    from ..runs.rescoring.saved_files import saved_files
    from ..runs.rescoring.scoring import score_files
    from ..runs.saving import all_or_no_runs
    from ..stats.notes import listed

    settings = installed_settings({"data": data, "golds": golds})
    models, unnamed = saved_files(places, task and task.strip().lower(), name, out)
    scores: dict[str, Scores] = {}
    notes: dict[str, list[str]] = defaultdict(list)
    with all_or_no_runs(out) as save:
        for model, files in models.items():
            for results in score_files(files, settings):
                save(results, model)
                for scored, figures in results["results"].items():
                    label = f"{model}/{scored}" if len(models) > 1 else scored
                    scores[label] = figures
                    for note in _notes(scored, results):
                        notes[note].append(label)
    if as_json:
        print(json.dumps({label: _without_nan(figures) for label, figures in scores.items()}))
    else:
        (_print_headlines if len(scores) > 1 else _print_metrics)(scores)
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


def _print_metrics(scores: dict[str, Scores]) -> None:
    [(task, figures)] = scores.items()
    metrics = dict.fromkeys(key.partition(",")[0] for key in figures)
    _print_table(task, [(metric, metric, figures) for metric in metrics])


def _print_headlines(scores: dict[str, Scores]) -> None:
    width, rows = max(map(len, scores)), []
    for label, figures in scores.items():
        metric = next(iter(figures)).partition(",")[0]
        rows.append((f"{label:<{width}}  {metric}", metric, figures))
    _print_table("", rows)


def _print_table(title: str, rows: list[tuple[str, str, Scores]]) -> None:
    from ..pack.readers import READERS

    width = max(14, *(len(label) for label, _, _ in rows))
    print(f"{title:<{width}}" + "".join(f"{reader:>14}" for reader in READERS))
    for label, metric, figures in rows:
        print(f"{label:<{width}}" + "".join(f"{figures[f'{metric},{reader}']:>14.4f}" for reader in READERS))


def _notes(task: str, results: dict[str, Any]) -> list[str]:
    from ..pack.items import IN_REASONING, REFUSED
    from ..pack.languages import ENGLISH
    from ..pack.metrics import get_metric, why_nan
    from ..runs.opening.results_file import stored_benchmark
    from ..stats.notes import ENGLISH_ONLY

    benchmark, code = stored_benchmark(task, results["configs"][task]), task.rpartition("_")[2]
    metadata, samples = results["configs"][task]["metadata"], results["samples"][task]
    replies, rows = (results["n-samples"][task][key] for key in ("effective", "original"))
    notes = [f"{replies:,} replies.", *(f"Note: {it}." for it in metadata["source"].get("notes", ()))]
    if replies < rows:
        notes.append(f"The data has {rows:,} rows, so this is a partial score.")
    if metadata["sample"]:
        notes.append("These are the built-in sample's scores, not the benchmark's.")
    endings = Counter(sample["doc"].get("ending") for sample in samples[:replies])
    if endings[REFUSED]:
        notes.append(f"{endings[REFUSED]:,} requests failed or were refused. They count as unread.")
    if endings[IN_REASONING]:
        notes.append(
            f"{endings[IN_REASONING]:,} replies are cut off before their answer, and count as unread."
        )
    if benchmark.yes_no and code != ENGLISH and metadata["prompt"] is None:
        notes.append(f"{ENGLISH_ONLY}.")
    readings = {sample["filter"]: sample["filtered_resps"][0] for sample in samples}
    for key in (key for key, value in results["results"][task].items() if math.isnan(value)):
        name, _, reader = key.partition(",")
        notes.append(why_nan(name, get_metric(benchmark, name), readings[reader]))
    return list(dict.fromkeys(notes))

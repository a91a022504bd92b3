"""`mvlm score`"""

import json
import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Json


def score(
    file: Annotated[Path, typer.Argument(help="VLMEvalKit's xlsx, tsv or json, or an lm-eval sample log.")],
    task: Annotated[str | None, typer.Option(help="The task that was asked. Our own logs need none.")] = None,
    data: Annotated[str | None, typer.Option(help="The task's data, which has the images.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write a run for `report` and `compare` here.")] = None,
    name: Annotated[str | None, typer.Option(help="The model's name in it, else FILE's folder.")] = None,
    as_json: Json = False,
) -> None:
    """Score saved replies under both readers, with no model."""
    from ..pack.settings import read_settings
    from ..runs.folder import save_run
    from ..runs.rescoring import score_file

    results = score_file(file, task and task.strip().lower(), read_settings({"data": data})["data"])
    [(task, scores)] = results["results"].items()
    if as_json:
        numbers = {key: None if math.isnan(value) else value for key, value in scores.items()}
        print(json.dumps({task: numbers}))
    else:
        _print_table(task, scores)
    for note in _notes(task, results):
        print(note, file=sys.stderr)
    if out:
        save_run(results, out, name or results.get("model_name") or file.resolve().parent.name)
        print(f"Wrote the run to {out}.", file=sys.stderr)


def _print_table(task: str, scores: dict[str, float]) -> None:
    from ..pack.readers import READERS

    print(f"{task:<14}" + "".join(f"{reader:>14}" for reader in READERS))
    for metric in dict.fromkeys(key.partition(",")[0] for key in scores):
        print(f"{metric:<14}" + "".join(f"{scores[f'{metric},{reader}']:>14.4f}" for reader in READERS))


def _notes(task: str, results: dict[str, Any]) -> list[str]:
    from ..pack.languages import ENGLISH
    from ..pack.metrics import get_metric
    from ..pack.settings import ENGLISH_PROMPT
    from ..runs.opening import stored_benchmark

    benchmark, code = stored_benchmark(task, results["configs"][task]), task.rpartition("_")[2]
    metadata = results["configs"][task]["metadata"]
    replies, rows = (results["n-samples"][task][key] for key in ("effective", "original"))
    notes = [f"{replies:,} replies."]
    if replies < rows:
        notes.append(f"The data has {rows:,} rows, so this is a score of only a part.")
    if metadata["sample"]:
        notes.append("These are the built-in sample's scores, not the benchmark's.")
    if benchmark.yes_no and code != ENGLISH and metadata["prompt"] != ENGLISH_PROMPT:
        notes.append("The vlmevalkit reader knows only the English yes and no.")
    scores = results["results"][task]
    lacking = [name for name in benchmark.metrics if math.isnan(scores[f"{name},multilingual"])]
    return notes + [
        f"{name} is NaN because it needs {get_metric(benchmark, name).needs}." for name in lacking
    ]

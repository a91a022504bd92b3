"""`mvlm score`"""

import json
import math
import os
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Golds, Json


def score(
    file: Annotated[Path, typer.Argument(help="VLMEvalKit's xlsx, tsv or json, or an lm-eval sample log.")],
    task: Annotated[str | None, typer.Option(help="The task that was asked. Our own logs need none.")] = None,
    data: Annotated[str | None, typer.Option(help="The task's data, which has the images.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write a run for `report` and `compare` here.")] = None,
    name: Annotated[str | None, typer.Option(help="The model's name in it, else FILE's folder.")] = None,
    golds: Golds = None,
    as_json: Json = False,
) -> None:
    """Score saved replies under both readers, with no model."""
    from ..data.prompt_file import installed_settings
    from ..runs.folder import save_run
    from ..runs.rescoring import score_file

    results = score_file(
        file, task and task.strip().lower(), installed_settings({"data": data, "golds": golds})
    )
    [(task, scores)] = results["results"].items()
    if as_json:
        numbers = {key: None if math.isnan(value) else value for key, value in scores.items()}
        print(json.dumps({task: numbers}))
    else:
        _print_table(task, scores)
    for note in _notes(task, results):
        print(note, file=sys.stderr)
    if out:
        save_run(results, out, name or results.get("model_name") or _model_name(file))
        print(f"Wrote the run to {out}.", file=sys.stderr)


def _print_table(task: str, scores: dict[str, float]) -> None:
    from ..pack.readers import READERS

    print(f"{task:<14}" + "".join(f"{reader:>14}" for reader in READERS))
    for metric in dict.fromkeys(key.partition(",")[0] for key in scores):
        print(f"{metric:<14}" + "".join(f"{scores[f'{metric},{reader}']:>14.4f}" for reader in READERS))


def _model_name(file: Path) -> str:
    """VLMEvalKit keeps each run in a dated folder inside the model's, and links the files into that."""
    folder = Path(os.path.abspath(file)).parent  # noqa: PTH100 (`resolve` would follow the link)
    return (folder.parent if re.match(r"T\d{8}", folder.name) else folder).name


def _notes(task: str, results: dict[str, Any]) -> list[str]:
    from ..pack.items import IN_REASONING, REFUSED
    from ..pack.languages import ENGLISH
    from ..pack.metrics import get_metric, why_nan
    from ..runs.opening import stored_benchmark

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
        notes.append("The vlmevalkit reader knows only the English yes and no.")
    readings = {sample["filter"]: sample["filtered_resps"][0] for sample in samples}
    for key in (key for key, value in results["results"][task].items() if math.isnan(value)):
        name, _, reader = key.partition(",")
        notes.append(why_nan(name, get_metric(benchmark, name), readings[reader]))
    return list(dict.fromkeys(notes))

"""The commands that make a run: `mvlm run` and `mvlm score`."""

import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from ..pack.errors import InputError
from .options import BaseUrl, Data, Golds, Json, resumable

Scores = dict[str, float]  # by "metric,filter"
_REUSE_ASSUMES = {
    "mvlm-hf": "This assumes the precision and the kind of device that gave the stored replies.",
    "mvlm-api": "This assumes that the server still has the model that gave the stored replies.",
}


def run(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL",
            help="A hub id, a checkpoint's folder, or the model's name on the server. With several, those "
            "already evaluated in --out are skipped.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The run's folder. Required, except with --dry-run.", file_okay=False)
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Tasks or groups, such as pope,mme_de. [default: mvlm, the paper's 25]"
        ),
    ] = None,
    data: Data = None,
    prompt: Annotated[
        str | None,
        typer.Option(
            help="`native`, `english`, `short` or a YAML file. Under likelihood also `cloze`, which shows no "
            "options and scores their texts. [default: MVLM_PROMPT, else native, or short under likelihood]"
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="`generate` a reply and read it, or take the answer of the highest `likelihood`. "
            "[default: MVLM_METHOD, else generate]"
        ),
    ] = None,
    golds: Golds = None,
    subset: Annotated[
        float | None,
        typer.Option(
            help="Ask about this share of the images, such as 0.1: the same ones in every language and run. "
            "[default: MVLM_SUBSET, else all]"
        ),
    ] = None,
    blind: Annotated[
        bool | None,
        typer.Option(
            "--blind/--sighted",
            help="Ask without the image, to see what needs it. [default: MVLM_BLIND, else sighted]",
            show_default=False,
        ),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Ask only the first N rows of each task.")] = None,
    max_new_tokens: Annotated[
        int | None,
        typer.Option(
            min=1, help="The token limit of a reply. [default: 1024, raised if reasoning needs more]"
        ),
    ] = None,
    engine: Annotated[
        str | None,
        typer.Option(
            help="`hf`, or `vllm` to start vLLM, with its own arguments in --model-args. [default: hf]"
        ),
    ] = None,
    base_url: BaseUrl = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Parallel requests to each server. [default: 32 to 256]")
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(help="float32, bfloat16 or float16. [default: half precision if the device has it]"),
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Such as cpu or cuda:1. [default: a GPU if there is one]")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="The most replies generated at once. [default: automatic]")
    ] = None,
    model_args: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="More model arguments, such as do_image_splitting=false,revision=main."
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Only check the data, and show what would be sent and what is stored."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --dry-run, print JSON.")] = False,
) -> None:
    """Evaluate one or more models and report their scores. The same command resumes a stopped run.

    Example: mvlm run MODEL --data sample --tasks pope --out runs/first
    """
    # Read when tqdm is imported. transformers would draw bars as it loads; ours is switched on by name.
    os.environ.setdefault("TQDM_DISABLE", "1")
    from ..backends.arguments import read_model_arguments
    from ..data.load import Loader
    from ..pack.benchmarks import SUITE
    from ..pack.settings import read_settings
    from ..pack.text import listed
    from ..report import report_runs
    from ..runs.evaluate import named_model, run_model, run_sweep
    from ..runs.folder import shown_after_run
    from ..runs.plan import Plan

    if as_json and not dry_run:
        raise InputError("--json goes with --dry-run. For a run's scores, use `mvlm report RUN --json`.")
    if out is None and not dry_run:
        raise InputError("Give the run's folder with --out.")
    out = (out or Path(os.devnull)).expanduser()  # a dry run then finds no stored replies
    _refuse_tasks_among(models)
    settings = read_settings(
        {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind, "method": method}
    )
    plan = Plan(",".join(tasks or [SUITE]), Loader(settings.data), settings, limit, max_new_tokens)
    options = {
        "base_url": base_url,
        "concurrency": concurrency,
        "dtype": dtype,
        "device": device,
        "batch_size": batch_size,
    }
    further = read_model_arguments(",".join(model_args or ()))
    named_models = [named_model(model, options, further, out, engine) for model in dict.fromkeys(models)]
    named_models[0].tell(f"Loading the data of {listed(plan.task_names)}")
    if dry_run:
        counts = plan.dry_run([named.model.stored() for named in named_models])
        counts["models"] = [named.name for named in named_models]
        if as_json:
            print(json.dumps(counts))
        else:
            _print_dry_run(counts, named_models[0].backend)
        return
    is_sweep, failed = len(named_models) > 1, list[str]()
    with resumable(out):
        if is_sweep:
            files, failed = run_sweep(named_models, plan, out)
        else:
            file = run_model(named_models[0], plan, out, verbose=True)
            files = [file] if file else []
        if files:
            shown, page = shown_after_run(files, settings, is_sweep)
            report_runs(shown, page, plan.loader)  # prints the table, and writes the page
    if failed:
        typer.echo(f"mvlm: These models failed and have no score: {', '.join(failed)}.", err=True)
        raise typer.Exit(1)


def _refuse_tasks_among(models: list[str]) -> None:
    """lm-eval takes `--tasks a b`. Here `b` would be a second model, and the first would not be asked it."""
    from ..pack.benchmarks import groups, is_task

    for name in models if len(models) > 1 else ():
        if (is_task(name) or name in groups()) and not Path(name).exists():
            raise InputError(f"{name} is a task, not a model. Put it in --tasks, with commas and no spaces.")


def _print_dry_run(counts: dict[str, Any], backend: str) -> None:
    for name, task in counts["tasks"].items():
        print(f"{name}, first request:")
        for part, value in task["first"].items():
            print(f"  {part}: {value!r}")  # shows line breaks and spaces, and disarms control codes
    print()
    columns = ("rows", "images", "requests", "stored")
    by_task = counts["tasks"] | {"in all": counts}
    rows = [[name, *(f"{task[column]:,}" for column in columns)] for name, task in by_task.items()]
    _print_table(["task", *columns], rows)
    models = f" to {len(counts['models'])} models" if len(counts["models"]) > 1 else ""
    print(f"\nA run would send {counts['requests'] - counts['stored']:,} requests{models}.")
    if counts["requests"] < counts["rows"] * len(counts["models"]):
        print("There are fewer requests than rows, as identical questions share one.")
    if counts["stored"]:
        print(_REUSE_ASSUMES[backend])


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
            help="The task, such as mme_en, if a file's name does not say. In a folder, scores only this one."
        ),
    ] = None,
    data: Annotated[str | None, typer.Option(help="The tasks' data, which has the images.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write a run for `report` and `compare` here.", file_okay=False)
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(help="The model that gave all these replies. [default: each folder is a model]"),
    ] = None,
    golds: Golds = None,
    as_json: Json = False,
) -> None:
    """Score replies that another tool or run saved, with no model.

    Example: mvlm score outputs/llava --out runs/llava
    """
    from ..pack.settings import read_settings
    from ..pack.text import listed
    from ..runs.folder import saving_to
    from ..runs.spec import scoring_supersedes
    from ..saved import notes_on, pooled_scores, score_files
    from ..saved.files import saved_files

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
                prefix = f"{model}/" if len(models) > 1 else ""
                for scored in tasks:
                    label = prefix + scored.name
                    scores[label], replies[label] = scored.scores, len(scored.samples)
                    for note in notes_on(scored):
                        notes[note].append(label)
                for group, figures, rows in pooled_scores(tasks):
                    scores[prefix + group], replies[prefix + group] = figures, rows
    if as_json:
        print(json.dumps({label: _without_nan(figures) for label, figures in scores.items()}))
    else:
        _print_scores(scores, replies)
    for note, labels in notes.items():
        about = "Each task" if len(labels) == len(scores) else listed(labels)
        print(f"{about}: {note}" if len(scores) > 1 else note, file=sys.stderr)
    if unnamed:
        print(f"Skipped, as their names say no task: {listed(map(str, unnamed))}.", file=sys.stderr)
    if out:
        runs = f"a run for each of {len(models)} models" if len(models) > 1 else "the run"
        print(f"Wrote {runs} to {out}.", file=sys.stderr)


def _without_nan(scores: Scores) -> dict[str, float | None]:
    return {key: None if math.isnan(value) else value for key, value in scores.items()}


def _print_scores(scores: dict[str, Scores], replies: dict[str, int]) -> None:
    """Every metric of a single task, or else each task's headline."""
    from ..pack.readers import READERS

    rows = []
    for label, figures in scores.items():
        metrics = list(dict.fromkeys(key.partition(",")[0] for key in figures))
        for metric in metrics if len(scores) == 1 else metrics[:1]:
            by_reader = [f"{figures[f'{metric},{reader}']:.4f}" for reader in READERS]
            rows.append([label, metric, *by_reader, f"{replies[label]:,}"])
    _print_table(["task", "metric", *READERS, "replies"], rows, labels=2)


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> None:
    """The first columns are labels, and the others figures."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        left = map(str.ljust, row[:labels], widths)
        right = map(str.rjust, row[labels:], widths[labels:])
        print("  ".join([*left, *right]))

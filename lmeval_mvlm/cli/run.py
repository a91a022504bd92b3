"""`mvlm run`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..pack.errors import InputError
from .options import BaseUrl, Data, Golds


def run(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL",
            help="A hub id, a checkpoint's folder, or the model's name on the server. Of several, those that "
            "--out already has are skipped.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The run's folder.", file_okay=False)],
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Tasks or groups, such as pope,mme_de. [default: mvlm, the paper's 25]"
        ),
    ] = None,
    data: Data = None,
    prompt: Annotated[
        str | None,
        typer.Option(help="`native`, `english`, `short` or a YAML file. [default: MVLM_PROMPT, else native]"),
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
            min=1, help="The cap on a reply's length. [default: 1024, and more for reasoning that it cuts]"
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
        int | None, typer.Option(min=1, help="Requests at the server at once. [default: 32]")
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(help="float32, bfloat16 or float16. [default: the checkpoint's if the device has it]"),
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
            metavar="KEY=VALUE", help="Further ones, such as do_image_splitting=false,revision=main."
        ),
    ] = None,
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
    from ..report import report_runs
    from ..runs.choose import named_model
    from ..runs.evaluate import Plan, run_model, run_sweep
    from ..runs.folder import shown_after_run
    from .options import resumable

    out = out.expanduser()
    _refuse_tasks_among(models)
    settings = read_settings(
        {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind}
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
        typer.echo(f"mvlm: These failed and have no score: {', '.join(failed)}.", err=True)
        raise typer.Exit(1)


def _refuse_tasks_among(models: list[str]) -> None:
    """lm-eval takes `--tasks a b`. Here `b` would be a second model, and the first would not be asked it."""
    from ..pack.tasks import groups, tasks

    for name in models if len(models) > 1 else ():
        if (name in tasks() or name in groups()) and not Path(name).exists():
            raise InputError(f"{name} is a task, not a model. Put it in --tasks, with commas and no spaces.")

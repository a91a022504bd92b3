"""`mvlm run`."""

import errno
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..pack.errors import InputError
from .options import RESUME, BaseUrl, Blind, Data, Golds, Prompt, Subset, Tasks


def run(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="A hub id, a checkpoint's folder, or the model's name on the server. Of several, those that "
            "--out already has are skipped.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The run's folder.", file_okay=False)],
    tasks: Tasks = "mvlm",
    data: Data = None,
    prompt: Prompt = None,
    golds: Golds = None,
    subset: Subset = None,
    blind: Blind = None,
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
        str, typer.Option(help="Further key=value pairs, such as do_image_splitting=false,revision=main.")
    ] = "",
) -> None:
    """Evaluate one or more models and report their scores. The same command resumes a stopped run."""
    # Read when tqdm is imported. transformers would draw bars as it loads; ours is switched on by name.
    os.environ.setdefault("TQDM_DISABLE", "1")
    from ..backends.arguments import read_model_arguments
    from ..backends.contract import RunError
    from ..data.added_settings import installed_settings
    from ..data.loader import Loader
    from ..report import report_runs
    from ..runs.evaluating.choosing import choose_backend
    from ..runs.evaluating.exam import Exam
    from ..runs.evaluating.sweeping import run_and_report
    from ..runs.folder import mark_unfinished

    out = out.expanduser()
    mark_unfinished(out, ", ".join(models))
    settings = installed_settings(
        {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind}
    )
    exam = Exam(tasks, Loader(settings["data"]), settings, limit, max_new_tokens)
    options = {
        "base_url": base_url,
        "concurrency": concurrency,
        "dtype": dtype,
        "device": device,
        "batch_size": batch_size,
    }
    further = read_model_arguments(model_args)
    backends = [choose_backend(model, options, further, out, engine) for model in dict.fromkeys(models)]
    try:
        run_and_report(backends, exam, out, partial(report_runs, loader=exam.loader))
    except KeyboardInterrupt:
        print(f"\nmvlm: Stopped. {RESUME}", file=sys.stderr)
        raise typer.Exit(130) from None
    except RunError as error:
        print(f"mvlm: {error} {RESUME}" if error.resumable else f"mvlm: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
    except OSError as error:
        advice = f" Make room in {out} and {tempfile.gettempdir()}." if error.errno == errno.ENOSPC else ""
        raise InputError(f"{error}.{advice} {RESUME}") from error

"""`evaluate`: `mvlm run` inside the caller's program."""

import math
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from difflib import get_close_matches
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..backends.arguments import whole_number
from ..backends.scheduling.ranks import in_callers_program
from ..data.added_settings import installed_settings
from ..pack.errors import InputError, unknown
from ..runs.evaluating.choosing import FLAGS, choose_backend
from ..runs.evaluating.evaluation import Published, free_models, run_evaluation
from ..runs.evaluating.exam import Exam
from ..runs.opening.finding import load_runs
from ..runs.records import Run
from .kept_data import loader_for
from .results import Results

_ONE_LETTER_OFF = 0.88  # `max_image_tokens`, an image setting, is 0.8 like `max_new_tokens`


def evaluate(
    model: Any,
    processor: Any = None,
    *,
    tasks: str | Sequence[str] = "mvlm",
    data: str | Path | None = None,
    prompt: str | Path | None = None,
    golds: str | None = None,
    subset: float | None = None,
    blind: bool | None = None,
    limit: int | None = None,
    max_new_tokens: int | None = None,
    out: str | Path | None = None,
    name: str | None = None,
    step: int | None = None,
    engine: str | None = None,
    distributed: bool = False,
    **model_args: Any,
) -> Results:
    """Evaluate a model in memory with its `processor`, a hub id, a folder, or a model at `base_url`.

    The arguments are those of `mvlm run`, and any further keyword is a model argument. Nothing is kept on
    disk without `out`. `name` and `step` say what the run is known by. With `distributed`, every process of
    a distributed program must make this call: each then asks its share, and gets all the results.
    """
    refuse_slips(model_args, evaluate)
    settings = {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind}
    exam = set_exam(tasks, settings, limit, max_new_tokens)
    model_args |= {} if processor is None else {"processor": processor}
    return examine(model, exam, model_args, run_folder(out), name, step, engine, distributed)


def refuse_slips(model_args: Mapping[str, Any], call: Callable[..., object]) -> None:
    """A misspelt keyword would pass for a model argument, which is checked only once the data is loaded."""
    if "model_args" in model_args:
        raise InputError("Give each model argument as a keyword of its own, as in do_image_splitting=False.")
    for keyword in model_args:
        if near := get_close_matches(keyword, signature(call).parameters, cutoff=_ONE_LETTER_OFF):
            raise unknown("argument", keyword, near)


def set_exam(
    tasks: str | Sequence[str], given: Mapping[str, Any], limit: int | None, max_new_tokens: int | None
) -> Exam:
    try:
        names = tasks if isinstance(tasks, str) else ",".join(tasks)
    except TypeError:
        raise InputError(
            f'`tasks` is a name or a list of names, such as ["pope", "mme_de"], not {tasks!r}.'
        ) from None
    settings = installed_settings(given)
    return Exam(names, loader_for(settings["data"], names), settings, limit, max_new_tokens)


def run_folder(out: str | Path | None) -> Path | None:
    folder = Path(out).expanduser() if out else None
    if folder and (file := next(filter(Path.is_file, (folder, *folder.parents)), None)):
        raise InputError(f"`out` is the run's folder, and {file} is a file.")
    return folder


def examine(
    model: Any,
    exam: Exam,
    model_args: Mapping[str, Any],
    out: Path | None,
    name: str | None,
    step: int | None,
    engine: str | None = None,
    distributed: bool = False,
) -> Results:
    runs: list[Run] = []

    def read(published: Published) -> None:
        # Whole, because the folder may not last.
        runs.extend(load_runs([published.results_file], room=math.inf))

    with ExitStack() as stack:
        stack.enter_context(_same_random_numbers_after())
        ranks = stack.enter_context(in_callers_program(distributed))
        folder = out or Path(stack.enter_context(TemporaryDirectory(prefix="mvlm-run-")))
        flags = {key: it for key, it in model_args.items() if key in FLAGS}
        further = {key: it for key, it in model_args.items() if key not in FLAGS}
        backend = choose_backend(model, flags, further, folder, engine)
        if name:
            backend = replace(backend, model_name=str(name))
        if step is not None:
            backend = backend.at_step(whole_number("step", step, least=0, most=10**15))
        run_evaluation(backend, exam, folder, read)
        results = Results(ranks.from_first(lambda: runs))
    if "pretrained" in backend.arguments:
        del backend
        free_models()
    return results


@contextmanager
def _same_random_numbers_after() -> Iterator[None]:
    """Loading a model draws some, as does waiting for a server. Training must go on as it would have."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            in_use = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
            stack.enter_context(torch.random.fork_rng(in_use, device_type="cuda"))
        yield

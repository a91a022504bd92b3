"""The work of `mvlm run` and of `evaluate`: ask one model, and store its run."""

import gc
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ...backends.scheduling.ranks import Ranks
from ...harness.evaluator import evaluate_tasks
from ..collector import collecting_seldom_around
from ..folder import (
    REPLIES,
    home_of,
    is_unfinished,
    log_of,
    mark_finished,
    mark_unfinished,
    own_results,
    variant_of,
)
from ..publishing import publish
from .choosing import Backend
from .exam import Exam

_LOCK = ".lock"


@dataclass(frozen=True)
class Published:
    results_file: Path
    skipped: bool = False  # it was there already, and the model was not loaded


def run_evaluation(
    backend: Backend,
    exam: Exam,
    out: Path,
    then: Callable[[Published], None] | None = None,
    skip_finished: bool = False,
) -> Published | None:
    """Evaluate and store the run. Only the first process gets a result.

    `then` is called with it before another run can enter the folder.
    """
    started = time.time()
    model, first = backend.model, backend.model.ranks.index == 0
    variant = variant_of(exam.settings)
    home = home_of(out, backend.model_name, variant)
    with exam.warning_once(first), ExitStack() as held:
        loaded = exam.load()
        asked = exam.digest(loaded, backend.arguments)
        held.enter_context(_alone_in(out, model.ranks))
        if skip_finished and (file := model.ranks.from_first(lambda: _finished(backend, asked, home))):
            mark_finished(out)
            return Published(file, skipped=True) if first else None
        # Any run that finishes lifts the folder's mark, but not that of another model.
        for place in (out, home) if first else ():
            mark_unfinished(place, backend.model_name)
        held.enter_context(collecting_seldom_around(model))
        results = evaluate_tasks(model, loaded, exam.limit, exam.decoding, log=first)
        if not first:
            return None
        config = {
            "model": backend.name,
            "model_args": backend.arguments,
            "limit": exam.limit,
            "gen_kwargs": exam.decoding or None,
            "step": backend.step,
            "exam": asked,
        }
        results |= {
            "config": config | model.get_model_info(),
            "date": started,
            "model_source": backend.name,
            "total_evaluation_time_seconds": str(time.time() - started),
        }
        published = Published(publish(results, out, backend.model_name, variant, model.weights_known))
        for place in (out, home):
            mark_finished(place)
        del results, loaded  # a report needs the memory
        if then:
            then(published)
    return published


def _finished(backend: Backend, asked: str, home: Path) -> Path | None:
    """The results of this very exam and checkpoint, if they are whole. Refused rows are asked again."""
    for file in () if is_unfinished(home) else own_results(home):
        with suppress(LookupError, TypeError, ValueError):
            results = json.loads(file.read_bytes())
            config = results["config"]
            whole = not config["mvlm"]["refused"] and all(
                log_of(file, it).is_file() for it in results["configs"]
            )
            if whole and config["exam"] == asked and backend.model.has_files_of(config["mvlm"]["engine"]):
                return file
    return None


def free_models() -> None:
    """A network is full of cycles, so its memory would wait for a later collection."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()


@contextmanager
def _alone_in(out: Path, ranks: Ranks) -> Iterator[None]:
    """Wait for any other run in the folder. The system lifts the lock of one that was killed."""
    (out / REPLIES).mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        if ranks.index == 0:
            lock = FileLock(out / REPLIES / _LOCK)
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                print(f"Another run is using {out}. Waiting for it to end.", file=sys.stderr, flush=True)
                held.enter_context(lock)
        ranks.exchange(None)
        yield

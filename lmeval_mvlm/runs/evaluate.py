"""What every model of a sweep, or every step of a training, is asked."""

import gc
import json
import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..backends.arguments import whole_number
from ..backends.distributed import Ranks
from ..backends.lm import ModelLM
from ..backends.model import describe_replies
from ..backends.store import digest
from ..data.load import Loader, held_by, select
from ..harness.evaluator import evaluate_tasks, load_tasks
from ..pack.benchmarks import SUITE
from ..pack.errors import InputError
from ..pack.settings import Settings
from ..pack.tasks import parse_task, without_overlap
from .choose import Backend
from .collector import collecting_seldom_around
from .folder import (
    PAGE,
    REPLIES,
    home_of,
    is_unfinished,
    log_of,
    mark_finished,
    mark_unfinished,
    own_results,
    variant_of,
)
from .saving import publish

_DECIDE_NOTHING = ("pretrained", "batch_size", "concurrency")  # a checkpoint may be named by another path

_LOCK = ".lock"

Report = Callable[[list[Path], Path], None]  # takes results files, and the place of their page


class Exam:
    def __init__(
        self,
        tasks: str,
        loader: Loader,
        settings: Settings,
        limit: int | None = None,
        max_new_tokens: int | None = None,
    ) -> None:
        self.tasks, self.loader, self.settings = select(tasks, loader), loader, settings
        if tasks == SUITE:
            _require_suite(self.tasks, loader)
        self.limit = None if limit is None else whole_number("limit", limit, most=10**9)
        cap = None if max_new_tokens is None else whole_number("max_new_tokens", max_new_tokens)
        self.decoding = {"max_gen_toks": cap} if cap else {}
        self._warned = False

    @contextmanager
    def warning_once(self, first_process: bool) -> Iterator[None]:
        """What the tasks say of their data and metrics is the same for each model and in each process."""
        logger = logging.getLogger("lm_eval.tasks")
        level = logger.level
        logger.setLevel(level if first_process and not self._warned else logging.ERROR)
        try:
            yield
        finally:
            logger.setLevel(level)
        self._warned = True

    def load(self) -> Any:
        """lm-eval's tasks, new for each model because they keep its replies. The loader keeps their data."""
        return load_tasks(self.tasks, self.loader, self.settings)

    def digest(self, loaded: Any, arguments: Mapping[str, Any]) -> str:
        """Of all that decides a run's scores, besides the model's files."""
        # The metadata is of a task's whole data, but a translation's subset depends on English too.
        tasks = {
            name: [task.config.metadata, [doc["id"] for doc in task.eval_docs]]
            for name, task in loaded["tasks"].items()
        }
        languages = {parse_task(name)[1] for name in tasks}
        words = {it.code: repr([asdict(it.frame), it.reader]) for it in languages}
        options = {name: repr(value) for name, value in arguments.items() if name not in _DECIDE_NOTHING}
        return digest([version("lmeval-mvlm"), tasks, words, self.limit, self.decoding, options])


def _require_suite(suite: list[str], loader: Loader) -> None:
    """It is the default, so whoever brings data of their own has likely forgotten to name the tasks."""
    absent = [task for task in suite if not loader.source(*parse_task(task))]
    if absent and (held := held_by(loader)):
        raise InputError(
            f"{loader.data} lacks {len(absent)} of the {len(suite)} tasks of `{SUITE}`, the default, such as "
            f"{absent[0]}. For those that it has, give --tasks {','.join(without_overlap(held))}"
        )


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
        lm = ModelLM(model)
        held.enter_context(collecting_seldom_around(lm))
        results = evaluate_tasks(lm, loaded, exam.limit, exam.decoding, log=first)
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
            "config": config | {"mvlm": model.info()},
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


def run_and_report(backends: list[Backend], exam: Exam, out: Path, report: Report) -> None:
    """Empties `backends`, so that each model is freed before the next is loaded."""
    if (count := len(backends)) == 1:
        run_evaluation(backends[0], exam, out, partial(_report_one, backends[0], exam, out, report))
        return
    _require_own_homes(backends, out)
    for backend in backends:  # a slip in the last name must not wait for the other models
        backend.model.require_files()
    files, first = [], backends[0].model.ranks.index == 0
    while backends:
        backend = backends.pop(0)
        if first:
            _say(f"{backend.model_name} ({count - len(backends)} of {count})")
        if published := run_evaluation(backend, exam, out, skip_finished=True):
            _describe(backend, published)
            files.append(published.results_file)
        del backend
        free_models()
    if first:
        report(files, out / PAGE.replace(".", f"{variant_of(exam.settings)}."))


def _require_own_homes(backends: list[Backend], out: Path) -> None:
    seen: dict[Path, object] = {}
    for backend in backends:
        given, home = (
            backend.arguments.get("pretrained", backend.model_name),
            home_of(out, backend.model_name),
        )
        if home in seen:
            raise InputError(
                f"{seen[home]} and {given} would both be kept as {backend.model_name}. Rename one, or give "
                "each an --out of its own."
            )
        seen[home] = given


def _report_one(backend: Backend, exam: Exam, out: Path, report: Report, published: Published) -> None:
    _describe(backend, published)
    files = [published.results_file]
    if exam.settings.blind:  # what the picture adds shows beside the sighted run
        files[:0] = own_results(
            home_of(out, backend.model_name, variant_of(replace(exam.settings, blind=False)))
        )
    report(files, published.results_file.with_name(PAGE))


def _describe(backend: Backend, published: Published) -> None:
    if published.skipped:
        _say("Skipped: it has been run in the same way.")
        return
    _say(describe_replies(backend.model.info()))


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

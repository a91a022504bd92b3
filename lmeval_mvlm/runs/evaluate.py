"""The work of `mvlm run` and of `evaluate`: ask a model the tasks, and store its run.

tasks → requests → `Model.answer` → replies → sample logs and results. lm-eval's evaluator is not needed for
that, and would keep some thirty objects for each row.
"""

import errno
import gc
import json
import logging
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from ..backends.arguments import whole_number
from ..backends.distributed import Ranks
from ..backends.model import describe_replies
from ..backends.request import Reply, Request
from ..backends.store import digest
from ..data.load import Loader, held_by, select
from ..data.task import Task, require_method_fits
from ..pack.benchmarks import SUITE, parse_task, without_overlap
from ..pack.errors import ArgumentError, InputError
from ..pack.files import locked
from ..pack.items import Item, Items
from ..pack.likelihood import LOGPROBS, likeliest, with_opening
from ..pack.prompts import own_prompt
from ..pack.settings import LIKELIHOOD, MAX_NEW_TOKENS, Settings
from .choose import NamedModel
from .folder import (
    RECIPE,
    REPLIES,
    Attempt,
    home_of,
    log_of,
    own_results,
    variant_of,
)
from .logs import ScoredTask, log_line
from .recipe import Recipe
from .saving import ResultsFile, saving_to
from .spec import CAP, run_supersedes

logger = logging.getLogger("lm_eval.tasks.mvlm")

_PLAN_DIGEST = "exam"  # its key in the results, by which a sweep knows a finished run
_DECIDE_NOTHING = ("pretrained", "batch_size", "concurrency")  # a checkpoint may be named by another path


class Plan:
    """What every model of a sweep, or every step of a training, is asked. Its files are read once."""

    def __init__(
        self,
        tasks: str,
        loader: Loader,
        settings: Settings,
        limit: int | None = None,
        max_new_tokens: int | None = None,
    ) -> None:
        self.names, self.loader, self.settings = select(tasks, loader), loader, settings
        if tasks == SUITE:
            _require_suite(self.names, loader)
        # What is wrong with the call is found now, before a run's folder is touched.
        for name in self.names:
            own_prompt(settings.prompt, name)
            require_method_fits(name, settings)
            if not loader.source(*parse_task(name)):
                loader.as_given(*parse_task(name))  # which says what the data lacks
        self.limit = None if limit is None else whole_number("limit", limit, most=10**9)
        self.cap = None if max_new_tokens is None else whole_number("max_new_tokens", max_new_tokens)
        self.recipe = Recipe(self.names, settings, {"limit": self.limit, "max_new_tokens": self.cap})
        self.tasks: list[Task] = []

    def load(self) -> None:
        """Read the data, unless that is done. It is slow, so all else is checked before."""
        if self.tasks:
            return
        self.tasks = [Task(name, self.loader, self.settings) for name in self.names]
        for task in self.tasks:
            for note in task.notes:
                logger.warning("%s: %s.", task.name, note)

    def items(self, task: Task) -> Items:
        return task.items[: self.limit]

    def requests(self, task: Task) -> list[Request]:
        return [self._request(task, item) for item in self.items(task)]

    def _request(self, task: Task, item: Item) -> Request:
        text, images, places = task.content(item)
        if self.settings.method == LIKELIHOOD:
            offer = task.offer(item)
            return Request(
                text, images, 1, task.system, places=places, answers=offer.texts, opening=offer.opening
            )
        cap = self.cap or MAX_NEW_TOKENS
        return Request(text, images, cap, task.system, cap_is_final=self.cap is not None, places=places)

    @property
    def decoding(self) -> dict[str, Any]:
        """Greedy decoding, in the words of lm-eval's `generation_kwargs`."""
        cap = self.cap or MAX_NEW_TOKENS
        return {"until": [], "do_sample": False, "temperature": 0.0, CAP: cap, "repetition_penalty": 1.0}

    def digest(self, model_arguments: Mapping[str, Any]) -> str:
        """Of all that decides a run's scores, besides the model's files."""
        # The metadata is of a task's whole data, but a translation's subset depends on English too.
        tasks = {task.name: [task.metadata, [item.id for item in task.items]] for task in self.tasks}
        languages = {task.language for task in self.tasks}
        words = {language.code: repr([asdict(language.frame), language.reader]) for language in languages}
        arguments = {
            name: repr(value) for name, value in model_arguments.items() if name not in _DECIDE_NOTHING
        }
        return digest([version("lmeval-mvlm"), tasks, words, self.limit, self.cap, arguments])


def _require_suite(suite: list[str], loader: Loader) -> None:
    """It is the default, so whoever brings data of their own has likely forgotten to name the tasks."""
    absent = [task for task in suite if not loader.source(*parse_task(task))]
    if absent and (held := held_by(loader)):
        raise InputError(
            f"{loader.data} lacks {len(absent)} of the {len(suite)} tasks of `{SUITE}`, the default, such as "
            f"{absent[0]}. For those that it has, give --tasks {','.join(without_overlap(held))}"
        )


def run_sweep(named_models: list[NamedModel], plan: Plan, out: Path) -> tuple[list[Path], list[str]]:
    """Evaluate several models in turn. Give their results files, and the names of those that failed.

    This empties `named_models`, so that each model is freed before the next is loaded.
    """
    _require_own_homes(named_models, out)
    for named in named_models:  # a slip in the last name must not wait for the other models
        if named.folder and not named.folder.exists():
            named.model.require_files()
    files, failed, count = [], [], len(named_models)
    while named_models:
        named = named_models.pop(0)
        _say(named, f"{named.name} ({count - len(named_models)} of {count})")
        try:
            if file := run_model(named, plan, out, skip_finished=True, verbose=True):
                files.append(file)
        except Exception as error:
            # Bad data or a full disk would fail the others too, and processes could not agree on going on.
            is_own = plan.tasks and getattr(error, "errno", None) != errno.ENOSPC
            if not is_own or (named.model.ranks.count > 1 and not isinstance(error, InputError)):
                for waiting in named_models:
                    _attempt(waiting, plan, out).begin()
                raise
            _say(named, f"mvlm: {named.name} failed: {error}")
            failed.append(named.name)
        del named
        free_models()
    return files, failed


def run_model(
    named: NamedModel, plan: Plan, out: Path, skip_finished: bool = False, verbose: bool = False
) -> Path | None:
    """Ask one model, and add its run to `out`. Only the first process gets the results file."""
    ranks = named.model.ranks
    attempt = _attempt(named, plan, out)
    attempt.begin()
    plan.load()
    with _alone_in(out, ranks):
        attempt.begin()  # a run that was waited for may have lifted the mark
        if not named.folder:
            named.model.require_files()  # the hub may be down, which is no fault of the call
        if skip_finished and (file := ranks.from_first(partial(_finished, named, plan, attempt.home))):
            outcome = "Skipped: it has been run in the same way."
        else:
            try:
                file = _ask_and_save(named, plan, out)
            except InputError as error:
                if _is_wrong_call(named, error):
                    attempt.withdraw()
                raise
            outcome = describe_replies(named.model.info())
        attempt.finish()
    if verbose:
        _say(named, outcome)
    return file if ranks.index == 0 else None


def _attempt(named: NamedModel, plan: Plan, out: Path) -> Attempt:
    home = home_of(out, named.name, variant_of(plan.settings))
    return Attempt(home, named.name, plan.names, marks=named.model.ranks.index == 0)


def _ask_and_save(named: NamedModel, plan: Plan, out: Path) -> Path | None:
    started, model = time.time(), named.model
    requests = [request for task in plan.tasks for request in plan.requests(task)]
    rows = [(task.name, item.id) for task in plan.tasks for item in plan.items(task)]
    replies = model.answer(requests, rows, finish=False)
    if model.ranks.index > 0:
        return None
    scored, about = _scored(plan, requests, replies), _about(named, plan, started)
    with saving_to(out) as writer:
        file = writer.add(named.name, about, scored, run_supersedes, variant_of(plan.settings))
    model.finish()
    return file


def _say(named: NamedModel, line: str) -> None:
    if named.model.ranks.index == 0:
        print(line, file=sys.stderr, flush=True)


def _is_wrong_call(named: NamedModel, error: InputError) -> bool:
    """Whether the model's name or an argument was refused. Bad weights or an expired key are a failure."""
    is_missing = named.folder is not None and not named.folder.exists()
    return is_missing or isinstance(error, ArgumentError)


def _scored(plan: Plan, requests: Sequence[Request], replies: Sequence[Reply]) -> Iterator[ScoredTask]:
    """One task at a time, so that only its lines are in memory."""
    answered, decoding = zip(requests, replies, strict=True), plan.decoding
    output = {"output_type": "generate_until", "generation_kwargs": decoding}
    if plan.settings.method == LIKELIHOOD:
        output = {"output_type": "loglikelihood"}
    for task in plan.tasks:
        docs, samples = task.docs(plan.limit), []
        for row, (doc, (request, reply)) in enumerate(zip(docs, islice(answered, len(docs)), strict=True)):
            doc["ending"], text = reply.ending, reply.text
            if request.answers:
                scored = [(each.logprob, each.tokens) for each in reply.likelihoods]
                doc[LOGPROBS] = task.offer(task.items[row]).logprobs(scored)
                text = likeliest(doc[LOGPROBS])
            samples.append(log_line(row, doc, text, _as_lm_eval_asks(request, decoding)))
        config = {
            "task": task.name,
            "dataset_kwargs": {"benchmark": task.benchmark.name, "language": task.language.code},
            **output,
            "num_fewshot": 0,
            "metadata": task.metadata,
        }
        yield ScoredTask(task.name, task.benchmark, config, samples, len(task.items))


def _as_lm_eval_asks(request: Request, decoding: Mapping[str, Any]) -> list[Any]:
    context = (request.system or "") + request.with_placeholders()
    media = [{"visual": [picture.digest for picture in request.images]}] if request.images else []
    return [with_opening(context, request.opening), request.answers or decoding, *media]


def _about(named: NamedModel, plan: Plan, started: float) -> ResultsFile:
    return {
        "lm_eval_version": version("lm_eval"),
        RECIPE: plan.recipe.record(named.backend, named.arguments),
        "config": {
            "model": named.backend,
            "model_args": named.arguments,
            "limit": plan.limit,
            "gen_kwargs": {CAP: plan.cap} if plan.cap else None,
            "step": named.step,
            "training": named.training and asdict(named.training),
            _PLAN_DIGEST: plan.digest(named.arguments),
            "mvlm": named.model.info(),
        },
        "date": started,
        "model_source": named.backend,
        "total_evaluation_time_seconds": str(time.time() - started),
    }


def _finished(named: NamedModel, plan: Plan, home: Path) -> Path | None:
    """The results of this very plan and checkpoint, if they are whole. Refused rows are asked again."""
    for file in own_results(home):
        with suppress(LookupError, TypeError, ValueError):
            config = json.loads(file.read_bytes())["config"]
            whole = not config["mvlm"]["refused"] and all(log_of(file, name).is_file() for name in plan.names)
            same_plan = config[_PLAN_DIGEST] == plan.digest(named.arguments)
            if whole and same_plan and named.model.has_files_of(config["mvlm"]["engine"]):
                return file
    return None


def _require_own_homes(named_models: list[NamedModel], out: Path) -> None:
    seen: dict[Path, object] = {}
    for named in named_models:
        given = named.arguments.get("pretrained", named.name)
        home = home_of(out, named.name)
        if home in seen:
            raise InputError(
                f"{seen[home]} and {given} would both be kept as {named.name}. Rename one, or give "
                "each an --out of its own."
            )
        seen[home] = given


def free_models() -> None:
    """A network is full of cycles, so its memory would wait for a later collection."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()


@contextmanager
def _alone_in(out: Path, ranks: Ranks) -> Iterator[None]:
    """Wait for any other run in the folder, whose replies this one may then use."""
    (out / REPLIES).mkdir(parents=True, exist_ok=True)

    def on_wait() -> None:
        print(f"Another run is using {out}. Waiting for it to end.", file=sys.stderr, flush=True)

    with locked(out / REPLIES, on_wait) if ranks.index == 0 else nullcontext():
        ranks.exchange(None)
        yield

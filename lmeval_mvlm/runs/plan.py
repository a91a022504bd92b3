"""What a run asks: its requests, the counts of `--dry-run`, and the recipe that repeats it."""

import json
import logging
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..backends.arguments import whole_number, written_argument
from ..backends.request import Reply, Request
from ..backends.store import Series, digest, request_key
from ..data.load import Loader, held_by, select
from ..data.task import Task, require_method_fits
from ..pack import yaml_files
from ..pack.benchmarks import EXTRA_BENCHMARKS_VARIABLE, SUITE, parse_task, without_overlap
from ..pack.errors import InputError
from ..pack.items import Item, Items
from ..pack.languages import ENGLISH
from ..pack.likelihood import LOGPROBS, likeliest, with_opening
from ..pack.prompts import own_prompt
from ..pack.settings import LIKELIHOOD, MAX_NEW_TOKENS, Settings
from .logs import ScoredTask, log_line
from .run import note_lines
from .spec import CAP

logger = logging.getLogger("lm_eval.tasks.mvlm")

# No score depends on these model arguments. A checkpoint is known by its files, whatever its path.
_IRRELEVANT = ("pretrained", "batch_size", "concurrency")


class Plan:
    """What every model of a sweep, or every step of a training, is asked.

    Making one only checks the call, so that a typo is refused at once and leaves a run's folder untouched.
    """

    def __init__(
        self,
        tasks: str,
        loader: Loader,
        settings: Settings,
        limit: int | None = None,
        max_new_tokens: int | None = None,
    ) -> None:
        self.task_names, self.loader, self.settings = select(tasks, loader), loader, settings
        if tasks == SUITE:
            _require_suite(self.task_names, loader)
        for name in self.task_names:
            _require_askable(name, loader, settings)
        self.limit = None if limit is None else whole_number("limit", limit, most=10**9)
        self.cap = None if max_new_tokens is None else whole_number("max_new_tokens", max_new_tokens)
        self.recipe = Recipe(self.task_names, settings, {"limit": self.limit, "max_new_tokens": self.cap})
        self._tasks: list[Task] = []

    def load_tasks(self) -> list[Task]:
        """The first call is slow, because making a `Task` reads its data. Later ones give the same tasks."""
        if not self._tasks:
            self._tasks = [Task(name, self.loader, self.settings) for name in self.task_names]
            for line in note_lines({task.name: task.notes for task in self._tasks}):
                logger.warning("%s", line)
        return self._tasks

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

    def scored(self, task: Task, answered: Iterator[tuple[Request, Reply]]) -> ScoredTask:
        """Take the task's rows from the front of `answered`, and log them as lm-eval's evaluator would."""
        cap = self.cap or MAX_NEW_TOKENS
        decoding = {"until": [], "do_sample": False, "temperature": 0.0, CAP: cap, "repetition_penalty": 1.0}
        samples = []
        for row, doc in enumerate(task.docs(self.limit)):
            request, reply = next(answered)
            doc["ending"], text = reply.ending, reply.text
            if request.answers:
                spellings = [(spelling.logprob, spelling.tokens) for spelling in reply.likelihoods]
                doc[LOGPROBS] = task.offer(task.items[row]).logprobs(spellings)
                text = likeliest(doc[LOGPROBS])
            samples.append(log_line(row, doc, text, _lm_eval_arguments(request, decoding)))
        output = {"output_type": "generate_until", "generation_kwargs": decoding}
        if self.settings.method == LIKELIHOOD:
            output = {"output_type": "loglikelihood"}
        config = {
            "task": task.name,
            "dataset_kwargs": {"benchmark": task.benchmark.name, "language": task.language.code},
            **output,
            "num_fewshot": 0,
            "metadata": task.metadata,
        }
        return ScoredTask(task.name, task.benchmark, config, samples, len(task.items))

    def digest(self, model_arguments: Mapping[str, Any]) -> str:
        """A hash of all that decides a run's scores, besides the model's files."""
        tasks = self.load_tasks()
        # The metadata is of a task's whole data, but a translation's subset depends on English too.
        rows = {task.name: [task.metadata, [item.id for item in task.items]] for task in tasks}
        languages = {task.language for task in tasks}
        words = {language.code: repr([asdict(language.frame), language.reader]) for language in languages}
        arguments = {name: repr(value) for name, value in model_arguments.items() if name not in _IRRELEVANT}
        return digest([version("lmeval-mvlm"), rows, words, self.limit, self.cap, arguments])

    def dry_run(self, stores: Sequence[Series]) -> dict[str, Any]:
        """The counts, in all and by task, given each model's stored replies. Equal requests count once."""
        everything: dict[str, Request] = {}
        tasks: dict[str, dict[str, Any]] = {}
        for task in self.load_tasks():
            requests = self.requests(task)
            distinct = {request_key(request): request for request in requests}
            everything |= distinct
            first = _request_parts(requests[0])
            tasks[task.name] = {"rows": len(requests), **_counts(distinct, stores), "first": first}
        rows = sum(task["rows"] for task in tasks.values())
        return {"rows": rows, **_counts(everything, stores), "tasks": tasks}


def _require_suite(suite: list[str], loader: Loader) -> None:
    """The suite is the default, so a user whose data lacks some of it has probably forgotten --tasks."""
    absent = [task for task in suite if not loader.source(*parse_task(task))]
    if absent and (held := held_by(loader)):
        raise InputError(
            f"{loader.data} lacks {len(absent)} of the {len(suite)} default tasks, such as {absent[0]}. "
            f"To run those that it has, give --tasks {','.join(without_overlap(held))}"
        )


def _require_askable(task: str, loader: Loader, settings: Settings) -> None:
    own_prompt(settings.prompt, task)  # raises for a faulty prompt file
    require_method_fits(task, settings)
    benchmark, language = parse_task(task)
    if not loader.source(benchmark, language):
        loader.as_given(benchmark, language)  # raises, and says what the data lacks


def _lm_eval_arguments(request: Request, decoding: Mapping[str, Any]) -> list[Any]:
    context = (request.system or "") + request.with_placeholders()
    media = [{"visual": [picture.digest for picture in request.images]}] if request.images else []
    return [with_opening(context, request.opening), request.answers or decoding, *media]


def _counts(requests: dict[str, Request], stores: Sequence[Series]) -> dict[str, int]:
    return {
        "images": len({image.digest for request in requests.values() for image in request.images}),
        "requests": len(requests) * len(stores),
        "stored": sum(
            key in series.replies or series.finished_sooner(request) is not None
            for series in stores
            for key, request in requests.items()
        ),
    }


def _request_parts(request: Request) -> dict[str, Any]:
    texts = {"system": request.system, "prompt": request.with_placeholders(), "opening": request.opening}
    wanted = {"answers": request.answers} if request.answers else {"max_new_tokens": request.max_new_tokens}
    return {name: text for name, text in texts.items() if text} | wanted


class Recipe:
    """The command that repeats a run, and the texts of the user's own files that it needs.

    It is built from the plan, not from `sys.argv`, so it also covers `evaluate` and the MVLM_ variables.
    """

    def __init__(self, tasks: Sequence[str], settings: Settings, options: Mapping[str, Any]) -> None:
        """`options` are the further ones of `mvlm run`. The files are read now, as they may change."""
        named = _own_files(tasks)
        self._variables = [
            f"{variable}={shlex.quote(os.pathsep.join(map(str, files)))}"
            for variable, files in named.items()
            if files
        ]
        files = [file for some in named.values() for file in some]
        if Path(settings.prompt).suffix:
            files.append(Path(settings.prompt))
        self._texts = {str(file): _text(file) for file in files}
        # The default prompt depends on the method, so it is always named.
        defaults = asdict(Settings()) | {"prompt": None}
        chosen = {name: value for name, value in asdict(settings).items() if value != defaults[name]}
        self._options = {"tasks": ",".join(without_overlap(list(tasks))), **chosen, **options}

    def record(self, backend: str, model_arguments: Mapping[str, Any]) -> dict[str, Any]:
        words = ["mvlm", "run", *_model_words(backend, model_arguments), *_flags(self._options)]
        command = " ".join([*self._variables, shlex.join(words), "--out runs/again"])
        return {"command": command, "files": self._texts}


def _model_words(backend: str, arguments: Mapping[str, Any]) -> Iterator[str]:
    further = dict(arguments)
    # A model in memory has to be saved first.
    yield str(further.pop("pretrained", None) or further.pop("model", "CHECKPOINT"))
    if backend == "mvlm-api" and "base_url" not in further:
        yield from ("--engine", "vllm")
    yield from _flags({"base_url": further.pop("base_url", None)})
    for name, value in further.items():
        yield from ("--model-args", written_argument(name, value))


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            yield flag
        elif value is not None:
            for each in value if isinstance(value, list | tuple) else [value]:
                yield from (flag, str(each))


def _own_files(tasks: Sequence[str]) -> dict[str, list[Path]]:
    """The user's benchmark and language files that these tasks use, by the variable that names them."""
    benchmarks, languages = zip(*map(parse_task, tasks), strict=True)
    codes = {ENGLISH, *(language.code for language in languages)}
    codes |= {code.partition("-")[0] for code in codes}  # a variant inherits from its language
    wanted = {
        EXTRA_BENCHMARKS_VARIABLE: ("name", {benchmark.name for benchmark in benchmarks}),
        "MVLM_LANGUAGES": ("code", codes),
    }
    return {
        variable: [
            file
            for file in yaml_files.files_at(os.environ.get(variable, ""))
            if yaml_files.read_yaml(file)[key].strip().lower() in names
        ]
        for variable, (key, names) in wanted.items()
    }


def _text(file: Path) -> str:
    content = file.read_bytes()
    return content.decode(json.detect_encoding(content), errors="replace")

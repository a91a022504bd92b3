"""`evaluate` and `load_run`, and their results as DataFrames or as a table in a notebook."""

import math
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from markdown_it import MarkdownIt

from .backends.arguments import whole_number
from .backends.choose import FLAGS
from .backends.distributed import in_callers_program
from .data.load import Loader, select
from .data.sources import TRANSLATION
from .pack.benchmarks import Benchmark, parse_task
from .pack.errors import InputError, unknown
from .pack.files import stamp_of
from .pack.items import CUT_OFF, UNREAD
from .pack.languages import ENGLISH, Language, get_language
from .pack.settings import read_settings
from .pack.yaml_files import as_tuple
from .report.items import COLUMNS, LIKELIHOOD_COLUMNS, item_rows
from .report.sections import summary_document
from .report.text import markdown
from .runs.evaluate import free_models, named_model, run_model
from .runs.opening import load_runs
from .runs.plan import Plan
from .runs.run import HEADLINE_READER, Run
from .runs.spec import Training
from .stats.estimates import Figure
from .stats.summary import ScoredRun, Summary, check_choices, summarise

_COLUMNS_SHOWN = ["benchmark", "language", "metric", "value", "low", "high", UNREAD, "gap"]
_ONE_LETTER_OFF = 0.88  # `max_image_tokens`, an image setting, is 0.8 like `max_new_tokens`
_LOADERS_CACHED = 2


class Results:
    """One run, or those of a folder, such as a training's. All is worked out when it is first read."""

    def __init__(self, runs: Sequence[Run], metric: str | None = None, reader: str = HEADLINE_READER) -> None:
        check_choices(runs, reader, metric)
        self._runs, self._metric, self._reader = runs, metric, reader

    @cached_property
    def summary(self) -> Summary:
        return summarise(self._runs, self._reader, metric=self._metric)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each benchmark and language, the mean among them as `multilingual`."""
        return pd.DataFrame([row for scored in self.summary.runs for row in _score_rows(scored)])

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each question and language."""
        frames = []
        for run in (scored.run for scored in self.summary.runs):
            columns = [*COLUMNS, *LIKELIHOOD_COLUMNS] if run.by_likelihood else list(COLUMNS)
            frames.append(pd.DataFrame(item_rows(run), columns=columns).assign(**_run_columns(run)))
        return pd.concat(frames, ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores must know."""
        return list(dict.fromkeys(note for scored in self.summary.runs for note in scored.notes))

    def __repr__(self) -> str:
        parts = []
        for scored in self.summary.runs:
            table = pd.DataFrame(_score_rows(scored))[_COLUMNS_SHOWN].round(3).to_string(index=False)
            knowledge = [found for found in self.summary.knowledge if found.run is scored.run]
            findings = [sentence for found in knowledge for sentence in found.sentences]
            parts.append("\n".join([scored.title, table, *findings, *scored.notes]))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        text = markdown(summary_document(self.summary))
        return str(MarkdownIt("js-default").render(text))  # a preset that escapes HTML


def load_run(*places: str | Path, metric: str | None = None, reader: str = HEADLINE_READER) -> Results:
    """Open what `mvlm report` opens, with its options: output folders, models' folders or results files."""
    if not places:
        raise TypeError("load_run() needs a run's folder or results file.")
    return Results(load_runs(Path(place).expanduser() for place in places), metric, reader)


def _score_rows(scored: ScoredRun) -> Iterator[dict[str, Any]]:
    for result in scored.results:
        for language, score in result.scores.items():
            gap = result.gaps.get(language, Figure(math.nan))
            yield {
                "benchmark": result.benchmark.name,
                "language": language,
                "metric": result.metric,
                "value": score.value,
                "low": score.low,
                "high": score.high,
                UNREAD: score.shares.get(UNREAD, math.nan),
                CUT_OFF: score.shares.get(CUT_OFF, math.nan),
                "gap": gap.value,
                "gap_low": gap.low,
                "gap_high": gap.high,
                "rows": score.items,
                "above_chance": result.above_chance(language),
                **result.likelihood_scores(language),
                **_run_columns(scored.run),
            }


def _run_columns(run: Run) -> dict[str, Any]:
    task = next(iter(run.spec.tasks.values()))  # a run's tasks have the same settings
    settings = {"subset": float(task.subset or 1), "blind": task.blind, "method": task.method}
    return {"model": run.label, "step": run.step, **settings}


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
    method: str | None = None,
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
    refuse_misspelt(model_args, evaluate)
    settings = {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind}
    plan = make_plan(tasks, settings | {"method": method}, limit, max_new_tokens)
    if processor is not None:
        model_args["processor"] = processor
    return evaluate_plan(model, plan, model_args, run_folder(out), name, step, engine, distributed)


def refuse_misspelt(model_args: Mapping[str, Any], call: Callable[..., object]) -> None:
    """A misspelt keyword would pass for a model argument, which is checked only once the data is loaded."""
    if "model_args" in model_args:
        raise InputError("Give each model argument as a keyword of its own, as in do_image_splitting=False.")
    for keyword in model_args:
        if near := get_close_matches(keyword, signature(call).parameters, cutoff=_ONE_LETTER_OFF):
            raise unknown("argument", keyword, near)


def make_plan(
    tasks: str | Sequence[str], given: Mapping[str, Any], limit: int | None, max_new_tokens: int | None
) -> Plan:
    try:
        names = tasks if isinstance(tasks, str) else ",".join(tasks)
    except TypeError:
        raise InputError(
            f'`tasks` is a name or a list of names, such as ["pope", "mme_de"], not {tasks!r}.'
        ) from None
    settings = read_settings(given)
    return Plan(names, _cached_loader(settings.data, names), settings, limit, max_new_tokens)


def run_folder(out: str | Path | None) -> Path | None:
    if not out:
        return None
    folder = Path(out).expanduser()
    for path in (folder, *folder.parents):
        if path.is_file():
            raise InputError(f"`out` is the run's folder, and {path} is a file.")
    return folder


def evaluate_plan(
    model: Any,
    plan: Plan,
    model_args: Mapping[str, Any],
    out: Path | None,
    name: str | None,
    step: int | None,
    engine: str | None = None,
    distributed: bool = False,
    training: Training | None = None,
) -> Results:
    with ExitStack() as stack:
        stack.enter_context(_keeping_random_state())
        ranks = stack.enter_context(in_callers_program(distributed))
        folder = out or Path(stack.enter_context(TemporaryDirectory(prefix="mvlm-run-")))
        flags = {key: value for key, value in model_args.items() if key in FLAGS}
        further = {key: value for key, value in model_args.items() if key not in FLAGS}
        named = named_model(model, flags, further, folder, engine)
        if name:
            named = replace(named, name=str(name))
        if step is not None:
            named = named.at_step(whole_number("step", step, least=0, most=10**15))
        if training:
            named = replace(named, training=training)
        file = run_model(named, plan, folder)
        # With all its replies, because the folder may not last.
        runs = load_runs([file], room=math.inf) if file else []
        results = Results(ranks.from_first(lambda: runs))
    if "pretrained" in named.arguments:
        del named
        free_models()
    return results


@contextmanager
def _keeping_random_state() -> Iterator[None]:
    """Loading a model and retrying a request draw random numbers, which must not change a training."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            in_use = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
            stack.enter_context(torch.random.fork_rng(in_use, device_type="cuda"))
        yield


@dataclass
class _CacheEntry:
    loader: Loader
    stamps: dict[str, object] = field(default_factory=dict)  # of each task that it may have read


@lru_cache(_LOADERS_CACHED)
def _cache_entry(data: str | None) -> _CacheEntry:
    return _CacheEntry(Loader(data))


def _cached_loader(data: str | None, tasks: str) -> Loader:
    """The loader of earlier calls, unless a file that it has read has changed since."""
    entry = _cache_entry(data)
    stamps = {}
    for task in select(tasks, entry.loader):
        benchmark, language = parse_task(task)
        for needed in _languages_needed(entry.loader, benchmark, language):
            name = benchmark.task(needed.code)
            if name not in stamps:
                stamps[name] = _stamp(entry.loader, benchmark, needed)
    tables_changed = any(entry.stamps.get(name, stamp) != stamp for name, stamp in stamps.items())
    if tables_changed or entry.loader.is_stale():
        entry.loader, entry.stamps = Loader(data), {}
    entry.stamps |= stamps
    entry.loader.try_hub_again()
    return entry.loader


def _languages_needed(loader: Loader, benchmark: Benchmark, language: Language) -> list[Language]:
    """A translation takes its golds, and perhaps its images, from English, and its subset from the leader."""
    languages = [language, get_language(ENGLISH)]
    with suppress(InputError):
        languages.append(loader.leader(benchmark, language))
    return languages


def _stamp(loader: Loader, benchmark: Benchmark, language: Language) -> object:
    try:
        source = loader.source(benchmark, language) or {}
    except InputError:
        source = {}  # loading says what is wrong, if the task needs it
    places = [
        Path(name) for key in ("file", "dataset", TRANSLATION) for name in as_tuple(source.get(key, ()))
    ]
    files = {file: stamp_of(file) for place in places for file in (place, *place.rglob("*"))}
    return benchmark, language, source, files

"""Every benchmark and task: the shipped ones, and those of the files that `MVLM_BENCHMARKS` names."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from itertools import chain, permutations
from typing import Any

from ..pack.benchmarks import CHOICE, CIRCULAR, YES_NO, Benchmark, shipped_benchmarks
from ..pack.declarations import files_at
from ..pack.errors import InputError, unknown
from ..pack.languages import ENGLISH, Language, languages
from ..pack.load.golds import STYLES
from ..pack.load.names import language_of, words
from . import typed_yaml

EXTRA_BENCHMARKS_VARIABLE = "MVLM_BENCHMARKS"
SUITE, MULTILINGUAL = "mvlm", "multilingual"

# The first is the headline, unless a file says otherwise.
_METRICS = {CHOICE: ["acc"], CIRCULAR: ["circular_acc", "acc"], YES_NO: ["acc", "f1", "yes_ratio"]}
_NEEDED = ("name", "kind", "languages")
_KEYS = (*_NEEDED, "title", "version", "metrics", "sources", "columns", "splits", "subtasks", "about")
_SOURCE_KEYS = ("dataset", "config", "split", "revision", "file", "answers")
_FACTS = ("rows", "originals", "one_question_an_image", "formerly", "spellings", "sample", "saved_as")


def benchmarks() -> Mapping[str, Benchmark]:
    """By name, the paper's first."""
    return _load_all(os.environ.get(EXTRA_BENCHMARKS_VARIABLE, ""), os.environ.get("MVLM_LANGUAGES", ""))


def translations(benchmark: Benchmark) -> list[str]:
    """The languages whose mean is the benchmark's multilingual figure."""
    return [code for code in benchmark.languages if code != ENGLISH]


def tasks() -> dict[str, tuple[Benchmark, Language]]:
    """Every benchmark in every language. `data` supplies the rows where no source is declared."""
    return {
        benchmark.task(code): (benchmark, language)
        for benchmark in benchmarks().values()
        for code, language in languages().items()
    }


def parse_task(name: str) -> tuple[Benchmark, Language]:
    require_known("task", [name], known := tasks())
    return known[name]


def require_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """For names of tasks, which are too many to list."""
    for name in (name for name in names if name not in known):
        offered = get_close_matches(name.lower(), known, n=1) or benchmarks()
        own = f"`mvlm tasks` lists the tasks. A benchmark's own file goes in {EXTRA_BENCHMARKS_VARIABLE}."
        raise InputError(f"{unknown(kind, name, offered)} {own}")


@cache
def _load_all(places: str, language_places: str) -> dict[str, Benchmark]:
    for file in files_at(language_places):
        with typed_yaml.reading(file, "language file"):
            pass  # it refuses a repeated key, where the pack's loader would drop the first one's words
    codes, loaded = tuple(languages()), dict(shipped_benchmarks())
    for file in files_at(places):
        with typed_yaml.reading(file, "benchmark file") as content:
            benchmark = _declared(content)
            suffixes = ["", *(f"_{it}" for it in (*codes, MULTILINGUAL))]
            taken = {name + suffix for name in (SUITE, *loaded) for suffix in suffixes}
            for name in taken.intersection(benchmark.name + suffix for suffix in suffixes):
                raise InputError(f"the name {min(name, benchmark.name, key=len)} is taken. Choose another.")
        loaded[benchmark.name] = benchmark
    return loaded


def _declared(content: Any) -> Benchmark:
    given = typed_yaml.mapping("the file", content, "key", _KEYS)
    if missing := [key for key in _NEEDED if key not in given]:
        raise InputError(f"it has no `{missing[0]}`.")
    name = typed_yaml.text("name", given["name"]).lower()
    if not re.fullmatch("[a-z][a-z0-9_-]{0,63}", name):
        raise InputError(f"`name` may have only letters, digits, _ and -, as in in_house, not {name!r}.")
    kind = "_".join(words(typed_yaml.text("kind", given["kind"])))
    if kind not in _METRICS:
        raise unknown("kind", given["kind"], _METRICS)
    codes = list(dict.fromkeys(map(language_code, typed_yaml.names("languages", given["languages"]))))
    splits = typed_yaml.names("splits", given["splits"]) if "splits" in given else []
    sums = typed_yaml.mapping("`subtasks`", given.get("subtasks", {}))
    subtasks = {key: typed_yaml.names(f"subtasks.{key}", it) for key, it in sums.items()}
    if subtasks and (splits or kind != YES_NO):
        raise InputError("`subtasks` are for pairs of yes/no questions, and do not go with `splits`.")
    parts = [set(words(it)) for it in chain(splits, *subtasks.values())]
    if any(a == b or (splits and a <= b) for a, b in permutations(parts, 2)):
        raise InputError(
            "two splits or subtasks have the same words in their names, and rows would count twice."
        )
    if splits and kind == CIRCULAR:
        raise InputError("`splits` do not go with circles, whose ids must be unique.")
    for key in sums:
        if not key.isidentifier() or key in ("score", "unread", *_METRICS[YES_NO], *_METRICS[CIRCULAR]):
            raise InputError(f"`subtasks.{key}` needs a name of one word that no metric has.")
    return Benchmark(
        name=name,
        title=typed_yaml.text("title", given.get("title", name)),
        kind=kind,
        languages=codes,
        metrics=_metrics(given, ["score", *subtasks] if subtasks else _METRICS[kind]),
        version=typed_yaml.number("version", given.get("version", "1")),
        sources=_sources(given.get("sources", {}), codes),
        columns=typed_yaml.columns("columns", given.get("columns", {}), lists=True),
        splits=splits,
        subtasks=subtasks,
        about=_facts(given.get("about", {})),
    )


def language_code(spelling: str) -> str:
    known = languages()
    if language := known.get(spelling.lower()) or language_of(spelling):
        return language.code
    raise InputError(f"{unknown('language', spelling, known)} Another needs a file in MVLM_LANGUAGES.")


def _metrics(given: Mapping[str, Any], possible: list[str]) -> list[str]:
    names = [it.lower() for it in typed_yaml.names("metrics", given.get("metrics", possible))]
    names = [name for name in dict.fromkeys(names) if name != "unread"] or possible
    for name in names:
        if name not in possible:
            raise unknown("metric for this kind of benchmark,", name, possible)
    if names[0] == "yes_ratio":
        raise InputError("the first of `metrics` is the headline, and more `yes_ratio` is not better.")
    return [*names, "unread"]


def _sources(content: Any, codes: list[str]) -> dict[str, dict[str, str]]:
    if isinstance(content, dict) and "dataset" in content:
        content = {"default": content}
    sources = {}
    for code, entry in typed_yaml.mapping(
        "`sources`", content, "language in sources", ["default", *codes]
    ).items():
        where = f"sources.{code}"
        given = typed_yaml.mapping(f"`{where}`", entry, f"key of {where}", _SOURCE_KEYS)
        sources[code] = {key: typed_yaml.text(f"{where}.{key}", it) for key, it in given.items()}
        if "dataset" not in given:
            raise InputError(f"`{where}` needs a `dataset` on the hub. Files of your own go in `data`.")
        if given.get("answers", STYLES[0]) not in STYLES:
            raise unknown(f"value of {where}.answers", given["answers"], STYLES)
    return sources


def _facts(content: Any) -> dict[str, Any]:
    facts = typed_yaml.mapping("`about`", content, "key of about", _FACTS)
    for key in ("rows", "originals"):
        typed_yaml.number(f"about.{key}", facts.get(key, "1"))
    typed_yaml.mapping("`about.spellings`", facts.get("spellings", {}))
    if "saved_as" in facts:
        facts["saved_as"] = typed_yaml.names("about.saved_as", facts["saved_as"])
    if not typed_yaml.switch("about.one_question_an_image", facts.get("one_question_an_image", "no")):
        facts.pop("one_question_an_image", None)
    return facts

"""Benchmarks are data: one file each. No module but this one names any, or their tasks and groups."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import chain, permutations
from pathlib import Path
from typing import Any

from .. import yaml_files
from ..errors import InputError, unknown
from ..kinds import GOLD_STYLES, KINDS, YES_NO, Kind
from ..languages import ENGLISH, Language, find_language, get_language, languages
from ..languages.identify import language_codes
from ..text import words
from ..yaml_files import each, names, number, one_of, record, switch, text, texts
from .layouts import LAYOUTS, DatasetLayout

PAPER = ("mmbench", "scienceqa", "mme", "pope", "ai2d")
# Rotation n of question q has the id q + n * ROTATION_STRIDE.
ROTATION_STRIDE = 1_000_000

# Where one task's rows are to be found: `dataset` with its `config` and `split`, or `file`. `answers` says
# how golds are written. Unless `in_language`, a config, split or column has to name the task's language.
# What loading then found is the data's Provenance.
Source = dict[str, Any]
PLACEHOLDER = "{language}"

# For each role, the names that its column may have, best first.
ROLES = {
    "id": ("index", "id", "question_id"),
    "question": ("question", "text"),
    "hint": ("hint",),
    "options": ("options", "choices"),
    "answer": ("answer", "label", "answers"),
    "category": ("category",),
    "image": ("image", "images"),
    "image_name": ("image_path", "image_source", "image_name", "file_name"),
    "pair": ("question_id",),
    "language": ("language", "lang", "locale", "language_code", "lang_code", "target_language"),
}

EXTRA_BENCHMARKS_VARIABLE = "MVLM_BENCHMARKS"
SUITE, MULTILINGUAL = "mvlm", "multilingual"

_FOLDER = Path(__file__).parent


@dataclass(frozen=True, eq=False)
class Benchmark:
    name: str
    title: str
    kind: Kind
    languages: list[str]
    metrics: list[str]  # the headline first
    version: int = 1  # raised by any change that can move a score
    sources: dict[str, Source] = field(default_factory=dict)  # by language, or default
    columns: dict[str, Any] = field(default_factory=dict)  # names to try first, by role
    splits: list[str] = field(default_factory=list)  # a row counts once for each of its
    subtasks: dict[str, list[str]] = field(default_factory=dict)  # by their sum
    about: dict[str, Any] = field(default_factory=dict)  # facts that move no score
    # True: its languages are translations of the English. False: each has its own questions.
    # None: it does not say. Rows are paired where they bear that out, and keep their golds.
    parallel: bool | None = None
    # Each language has only some of the English questions, under their ids, and not the same ones.
    english_has_more: bool = False
    pooled: bool = False  # whether the multilingual figure weighs each question alike, and not each language

    @classmethod
    def from_json(cls, declaration: Mapping[str, Any]) -> "Benchmark":
        version = int(declaration.get("version", 1))  # 0.2 stored a shipped benchmark's as text
        return cls(**{**declaration, "kind": KINDS[declaration["kind"]], "version": version})

    def to_json(self) -> dict[str, Any]:
        """What results store, so that they open without the benchmark's file."""
        return {key.name: getattr(self, key.name) for key in fields(self)} | {"kind": self.kind.name}

    def weight(self, category: str) -> int:
        """A row counts once for each split that its category names."""
        return len(category.split(",")) if self.splits else 1

    @cached_property
    def parts(self) -> list[str]:
        """The splits or subtasks. With any, a row's category enters the score."""
        return [*self.splits, *chain.from_iterable(self.subtasks.values())]

    @property
    def layout(self) -> DatasetLayout | None:
        return LAYOUTS.get(self.name)

    def splits_in(self, name: str) -> list[str]:
        """The splits that a file's name or a cell mentions."""
        return [split for split in self.splits if set(words(split)) <= set(words(name))]

    def task(self, code: str) -> str:
        return f"{self.name}_{code}"

    @property
    def can_be_translated(self) -> bool:
        """Whether `mvlm translate` would give the questions that a language is meant to have."""
        return not (self.parallel is False or self.english_has_more or self.kind.has_open_questions)

    def source(self, code: str) -> Source | None:
        given = self.sources.get(code, self.sources.get("default"))
        if not given or code not in (*self.languages, *self.sources):
            return None
        source = {key: value.replace(PLACEHOLDER, code) for key, value in given.items()}
        return source | {"in_language": code in self.sources or source != given}


@cache
def shipped_benchmarks() -> dict[str, Benchmark]:
    """By name, the paper's first."""
    files = {file.stem: file for file in sorted(_FOLDER.glob("*.yml"))}
    return {name: _read(files[name]) for name in dict.fromkeys((*PAPER, *files))}


@cache
def published_prompts() -> Mapping[str, Any]:
    """By benchmark."""
    return dict(yaml_files.read_yaml(_FOLDER / "prompts.yaml"))


def benchmarks() -> Mapping[str, Benchmark]:
    """By name, the paper's first."""
    return _load_all(os.environ.get(EXTRA_BENCHMARKS_VARIABLE, ""), os.environ.get("MVLM_LANGUAGES", ""))


def translations(benchmark: Benchmark) -> list[str]:
    """The languages whose mean is the benchmark's multilingual figure."""
    return [code for code in benchmark.languages if code != ENGLISH]


@cache
def _load_all(places: str, language_places: str) -> dict[str, Benchmark]:
    """`language_places` is a key of the cache: it decides which names of tasks are taken."""
    suffixes = ["", *(f"_{suffix}" for suffix in (*languages(), MULTILINGUAL))]
    loaded = dict(shipped_benchmarks())
    for file in yaml_files.files_at(places):
        benchmark = _read(file)
        taken = {name + suffix for name in (SUITE, *loaded) for suffix in suffixes}
        if clashes := taken.intersection(benchmark.name + suffix for suffix in suffixes):
            raise InputError(
                f"Cannot use the benchmark file {file}: "
                f"the name {min(clashes, key=len)} is taken. Choose another."
            )
        loaded[benchmark.name] = benchmark
    return loaded


def _name(where: str, value: Any) -> str:
    name = text(where, value).lower()
    if not re.fullmatch("[a-z][a-z0-9_-]{0,63}", name):
        raise InputError(f"`{where}` may have only letters, digits, _ and -, as in in_house, not {name!r}.")
    return name


def _languages(where: str, value: Any) -> list[str]:
    codes = [code for spelling in names(where, value) for code in language_codes(spelling)]
    return list(dict.fromkeys(codes))


def _sources(where: str, content: Any) -> Any:
    if isinstance(content, dict) and "dataset" in content:
        content = {"default": content}
    return each(_SOURCE)(where, content)


def _column_names(where: str, value: Any) -> str | list[str]:
    return texts(where, value) if isinstance(value, list) else text(where, value)


_SOURCE = record(
    {
        **dict.fromkeys(("dataset", "config", "split", "revision", "file"), text),
        "answers": one_of(GOLD_STYLES),
    },
    required=["dataset"],
)
_ABOUT = record(
    {
        **dict.fromkeys(("rows", "originals"), number),
        **dict.fromkeys(("formerly", "inferred", "sample"), text),
        **dict.fromkeys(("spellings", "translated_by"), each(text)),
        "one_question_an_image": switch,
        "saved_as": names,
    }
)
_FILE = record(
    {
        "name": _name,
        "title": text,
        "version": number,
        "kind": one_of(KINDS),
        "languages": _languages,
        **dict.fromkeys(("parallel", "english_has_more", "pooled"), switch),
        "metrics": names,
        "sources": _sources,
        "columns": record(dict.fromkeys(ROLES, _column_names)),
        "splits": names,
        "subtasks": each(names),
        "about": _ABOUT,
    },
    required=["name", "kind", "languages"],
)


def _read(file: Path) -> Benchmark:
    with yaml_files.reading(file, "benchmark file") as content:
        given = _FILE("", content)
        given.setdefault("title", given["name"])
        given["kind"] = kind = KINDS[given["kind"]]
        possible = ["score", *given["subtasks"]] if given.get("subtasks") else list(kind.metrics)
        given["metrics"] = _metrics(given.get("metrics", ()), possible)
        benchmark = Benchmark(**given)
        _check_parts(benchmark)
        with_source = ["default", *benchmark.languages, *benchmark.about.get("translated_by", ())]
        for code in benchmark.sources:
            if code not in with_source:
                raise unknown("language in sources", code, with_source)
    return benchmark


def _metrics(given: Iterable[str], possible: list[str]) -> list[str]:
    metrics = [name for name in dict.fromkeys(map(str.lower, given)) if name != "unread"] or possible
    for name in metrics:
        if name not in possible:
            raise unknown("metric for this kind of benchmark,", name, possible)
    if metrics[0] == "yes_ratio":
        raise InputError(
            "`yes_ratio` cannot be first in `metrics`: the first is the main score, where higher is better."
        )
    return [*metrics, "unread"]


def _check_parts(benchmark: Benchmark) -> None:
    splits = benchmark.splits
    if benchmark.subtasks and (splits or benchmark.kind != YES_NO):
        raise InputError("`subtasks` are for pairs of yes/no questions, and do not go with `splits`.")
    if splits and benchmark.kind.rotates:
        raise InputError("`splits` do not go with `kind: circular`, whose ids must be unique.")
    for one, other in permutations([set(words(name)) for name in benchmark.parts], 2):
        if one == other or (splits and one <= other):
            raise InputError(
                "two splits or subtasks have the same words in their names, and rows would count twice."
            )
    metrics = {"score", "unread"}.union(*(kind.metrics for kind in KINDS.values()))
    for key in benchmark.subtasks:
        if not key.isidentifier() or key in metrics:
            raise InputError(f"`subtasks.{key}` needs a name of one word that no metric has.")


# Tasks and groups.


def tasks() -> dict[str, tuple[Benchmark, Language]]:
    """Every benchmark in its own languages and in those with a file. Any other language has tasks too."""
    return {
        benchmark.task(code): (benchmark, get_language(code))
        for benchmark in benchmarks().values()
        for code in (*languages(), *benchmark.languages)
    }


def is_task(name: str) -> bool:
    """Whether it is a benchmark's name and any language's code. `data` can supply the rows."""
    return name not in benchmarks() and bool(_code_after(benchmarks(), name))


def _code_after(owners: Collection[str], name: str) -> str | None:
    owner, _, code = name.rpartition("_")
    language = find_language(code) if owner in owners else None
    return code if language and language.code == code else None


def codes_in(wanted: Iterable[str]) -> list[str]:
    """The language codes in names such as `pope_de` and `mvlm_de`."""
    owners = [SUITE, *benchmarks()]
    return list(dict.fromkeys(code for name in wanted if (code := _code_after(owners, name))))


def parse_task(name: str) -> tuple[Benchmark, Language]:
    require_known("task", [name])
    owner, _, code = name.rpartition("_")
    return benchmarks()[owner], get_language(code)


def require_known(kind: str, wanted: Iterable[str], others: Collection[str] = ()) -> None:
    """Stop at a name that is neither a task nor among `others`, and suggest the nearest."""
    for name in wanted:
        if name not in others and not is_task(name):
            offered = _nearest(name.lower(), [*others, *tasks()]) or benchmarks()
            raise InputError(
                f"{unknown(kind, name, offered)} `mvlm tasks` lists the tasks. "
                f"A benchmark's own file goes in {EXTRA_BENCHMARKS_VARIABLE}."
            )


def _nearest(name: str, known: Collection[str]) -> list[str]:
    """The language may be spelt otherwise, as in `pt_br` or `iw`."""
    for owner, benchmark in benchmarks().items():
        if name.startswith(f"{owner}_") and (language := find_language(name.removeprefix(f"{owner}_"))):
            return [benchmark.task(language.code)]
    return get_close_matches(name, known, n=1)


def groups_of(known: Mapping[str, Benchmark], codes: Collection[str]) -> dict[str, list[str]]:
    """Every group by name, with its direct members."""
    members = {SUITE: list(PAPER)}
    for suffix in (*codes, MULTILINGUAL):
        members[f"{SUITE}_{suffix}"] = [known[name].task(suffix) for name in PAPER]
    for name, benchmark in known.items():
        members[name] = [benchmark.task(ENGLISH)] if ENGLISH in benchmark.languages else []
        if others := translations(benchmark):
            members[name].append(benchmark.task(MULTILINGUAL))
            members[benchmark.task(MULTILINGUAL)] = list(map(benchmark.task, others))
    return members


def groups(codes: Iterable[str] = ()) -> dict[str, list[str]]:
    """The suite has a group for each language with a file, and for each of these."""
    return groups_of(benchmarks(), [*languages(), *codes])


def expand(wanted: Collection[str]) -> list[str]:
    """The tasks that some task or group names stand for, each once."""
    members = groups(codes_in(wanted))

    def leaves(name: str) -> list[str]:
        require_known("task or group", [name], members)
        if name not in members:
            return [name]
        return [task for member in members[name] for task in leaves(member)]

    return list(dict.fromkeys(task for name in wanted for task in leaves(name)))


def without_overlap(wanted: list[str]) -> list[str]:
    """The same tasks as groups and tasks that share none, which lm-eval insists on.

    Groups of more languages go first, because only those have means.
    """
    members, known = {group: expand([group]) for group in groups()}, tasks()

    def breadth(group: str) -> tuple[int, int]:
        return len({known[task][1].code for task in members[group]}), len(members[group])

    group_of: dict[str, str] = {}
    for group in sorted(members, key=breadth, reverse=True):
        if all(task in wanted and task not in group_of for task in members[group]):
            group_of |= dict.fromkeys(members[group], group)
    return list(dict.fromkeys(group_of.get(task, task) for task in wanted))

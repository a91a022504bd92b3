"""The groups of tasks, and what `--tasks` stands for."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import filter as matching
from pathlib import Path
from typing import TYPE_CHECKING

from ..pack.benchmarks import PAPER, Benchmark
from ..pack.errors import InputError
from ..pack.languages import ENGLISH, languages
from ..pack.settings import SAMPLE
from .declared import MULTILINGUAL, SUITE, benchmarks, parse_task, require_known, tasks, translations

if TYPE_CHECKING:
    from .loader import Loader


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


def groups() -> dict[str, list[str]]:
    return groups_of(benchmarks(), languages())


def expand(names: Iterable[str]) -> list[str]:
    """The tasks that some task or group names stand for, each once."""
    members = groups()
    known = {*tasks(), *members}

    def leaves(name: str) -> list[str]:
        require_known("task or group", [name], known)
        return [task for it in members[name] for task in leaves(it)] if name in members else [name]

    return list(dict.fromkeys(task for name in names for task in leaves(name)))


def select(typed: str, loader: "Loader") -> list[str]:
    """The tasks that `--tasks` names. Beyond the paper's, a wildcard takes only those that the data has."""
    names, suite = [], expand([SUITE])
    for name in typed.lower().replace(",", " ").split():
        if set(name).isdisjoint("*?["):
            names.append(name)
            continue
        found = expand(matching([*tasks(), *groups()], name))
        if not (found := [task for task in found if task in suite or loader.source(*parse_task(task))]):
            raise InputError(f"{name!r} matches no task that the data has. `mvlm tasks` lists the tasks.")
        names += found
    if not names:
        raise InputError("`tasks` names no task. `mvlm` is the whole suite.")
    return expand(names)


def held_by(loader: "Loader") -> list[str]:
    """The tasks that the data has. Of the hub's and the sample's, only the paper's."""
    found, suite = [], expand([SUITE])
    for task, (benchmark, language) in tasks().items():
        source, declared = loader.source(benchmark, language), benchmark.source(language.code) or {}
        own = source and SAMPLE not in source and not (declared and declared.items() <= source.items())
        if own or (source and task in suite):
            found.append(task)
    if not found and loader.data:
        for file in sorted(Path(loader.data).glob("*.yaml")):
            raise InputError(f"{loader.data} has no task's file. Did you mean {file}?")
    return found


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

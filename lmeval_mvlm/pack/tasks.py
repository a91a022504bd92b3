"""The groups of tasks, and what `--tasks` stands for."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

from .benchmarks import (
    EXTRA_BENCHMARKS_VARIABLE,
    MULTILINGUAL,
    PAPER,
    SUITE,
    Benchmark,
    benchmarks,
    translations,
)
from .errors import InputError, unknown
from .languages import ENGLISH, Language, languages


def tasks() -> dict[str, tuple[Benchmark, Language]]:
    """Every benchmark in every language. `data` supplies the rows where no source is declared."""
    return {
        benchmark.task(code): (benchmark, language)
        for benchmark in benchmarks().values()
        for code, language in languages().items()
    }


def parse_task(name: str) -> tuple[Benchmark, Language]:
    known = tasks()
    require_known("task", [name], known)
    return known[name]


def require_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """For names of tasks, which are too many to list."""
    for name in names:
        if name not in known:
            offered = get_close_matches(name.lower(), known, n=1) or benchmarks()
            raise InputError(
                f"{unknown(kind, name, offered)} `mvlm tasks` lists the tasks. "
                f"A benchmark's own file goes in {EXTRA_BENCHMARKS_VARIABLE}."
            )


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
        if name not in members:
            return [name]
        return [task for member in members[name] for task in leaves(member)]

    return list(dict.fromkeys(task for name in names for task in leaves(name)))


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

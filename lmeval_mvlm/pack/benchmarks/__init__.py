"""Benchmarks are data: one file each. No module but this one names any."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from ..declarations import read_yaml


PAPER = ("mmbench", "scienceqa", "mme", "pope", "ai2d")
CHOICE, CIRCULAR, YES_NO = "choice", "circular", "yes_no"
# Rotation n of question q has the id q + n * ROTATION_STRIDE.
ROTATION_STRIDE = 1_000_000

# Where one task's rows are: `dataset` with its `config` and `split`, or `file`. `answers` says how golds
# are written. Unless `in_language`, a config, split or column has to name the task's language.
Source = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Benchmark:
    name: str
    title: str
    kind: str
    languages: list[str]
    metrics: list[str]  # the headline first
    version: int = 1  # raised by any change that can move a score
    sources: dict[str, Source] = field(default_factory=dict)  # by language, or default
    columns: dict[str, Any] = field(default_factory=dict)  # names to try first, by role
    splits: list[str] = field(default_factory=list)  # a row counts once for each of its
    subtasks: dict[str, list[str]] = field(default_factory=dict)  # by their sum
    about: dict[str, Any] = field(default_factory=dict)  # facts that move no score

    @property
    def yes_no(self) -> bool:
        return self.kind == YES_NO

    @cached_property
    def parts(self) -> list[str]:
        """The splits or subtasks. With any, a row's category enters the score."""
        return [*self.splits, *chain.from_iterable(self.subtasks.values())]

    def task(self, code: str) -> str:
        return f"{self.name}_{code}"

    def source(self, code: str) -> Source | None:
        given = self.sources.get(code, self.sources.get("default"))
        if not given or code not in self.languages:
            return None
        source = {key: it.replace("{language}", code) for key, it in given.items()}
        return source | {"in_language": code in self.sources or source != given}


@cache
def shipped_benchmarks() -> dict[str, Benchmark]:
    """By name, the paper's first."""
    files = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.yml"))}
    return {name: Benchmark(**read_yaml(files[name])) for name in (*PAPER, *files)}

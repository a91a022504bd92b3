"""All that a report says of some runs: a block of lines for each, and what follows from them together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError, unknown
from ..pack.languages import ENGLISH
from ..pack.readers import READERS
from ..runs.collector import collecting_seldom
from ..runs.records import HEADLINE_READER, Run, benchmarks_of, language_rank
from .blindness import Blindness, blindness
from .causes import Cause, explain
from .headlines import full_marks, headline
from .labels import sorted_out
from .line_notes import line_notes
from .lines import Line, lines_of
from .notes import run_title
from .sweeps import Round, Sweep, in_step_order, sweeps_of


@dataclass(frozen=True, eq=False)
class Block:
    run: Run
    lines: list[Line]
    group: int  # equal for runs that were asked the same questions in the same way, and so are ranked

    def line(self, benchmark: Benchmark) -> Line | None:
        return next((line for line in self.lines if line.benchmark.name == benchmark.name), None)

    @cached_property
    def notes(self) -> list[str]:
        return line_notes(self.run, self.lines, brief=False)

    @cached_property
    def brief_notes(self) -> list[str]:
        return line_notes(self.run, self.lines, brief=True)

    @cached_property
    @collecting_seldom()
    def causes(self) -> dict[str, dict[str, list[Cause]]]:
        """By benchmark, for each language with a real loss. They take longer than the table."""
        return {
            line.benchmark.name: {
                code: found
                for code, task in self.run.of(line.benchmark).items()
                if code in line.gaps and (found := explain(self.run, task, line.metric, line.gaps[code]))
            }
            for line in self.lines
        }

    @property
    def title(self) -> str:
        return run_title(self.run)


@dataclass(frozen=True)
class Summary:
    languages: list[str]
    blocks: list[Block]
    reader: str = HEADLINE_READER
    mean: Sequence[str] = ()  # the languages chosen for every mean; without any, each benchmark's own
    sweeps: Sequence[Sweep] = ()

    @property
    def benchmarks(self) -> list[Benchmark]:
        return benchmarks_of(block.run for block in self.blocks)

    @cached_property
    def blindness(self) -> list[Blindness]:
        return blindness([block.run for block in self.blocks])

    @cached_property
    def tabled(self) -> list[Block]:
        """Those that a table shows. A model's blind run is told of beside its sighted one."""
        beside = [it.blind for it in self.blindness if it.sights]
        return [block for block in self.blocks if block.run not in beside]

    @property
    def tabled_sweeps(self) -> list[Sweep]:
        return [it for it in self.sweeps if any(self.blocks[at] in self.tabled for at in it.places.values())]


@collecting_seldom()
def summarise(runs: Sequence[Run], reader: str = HEADLINE_READER, mean: Sequence[str] = ()) -> Summary:
    """Checkpoints come in the order of their steps, and other runs as they are given."""
    if reader not in READERS:
        raise unknown("reader", reader, READERS)
    runs, groups = sorted_out([run.read_by(reader) for run in in_step_order(runs)], same_means=bool(mean))
    tasks = [task for run in runs for task in run.tasks.values()]
    mean = _checked_mean(mean, {task.language for task in tasks})
    lines: list[list[Line]] = [[] for _ in runs]
    held: dict[int, list[Round]] = {group: [] for group in groups}
    for benchmark in benchmarks_of(runs):
        name = headline(benchmark, tasks)
        for group, rounds in held.items():
            places = [it for it, run in enumerate(runs) if groups[it] == group and run.of(benchmark)]
            found, results = lines_of(benchmark, name, {place: runs[place] for place in places}, mean)
            rounds.append(Round(benchmark, full_marks(benchmark, name), results))
            for place, line in found.items():
                lines[place].append(line)
    blocks = list(map(Block, runs, lines, groups))
    codes = {code for task in tasks for code in (ENGLISH, task.language, *(mean or task.benchmark.languages))}
    return Summary(sorted(codes, key=language_rank), blocks, reader, mean, sweeps_of(runs, groups, held))


def _checked_mean(mean: Sequence[str], run: set[str]) -> list[str]:
    if ENGLISH in mean:
        raise InputError(f"Leave {ENGLISH} out of --mean: English is what the mean is compared with.")
    if absent := [code for code in mean if code not in run]:
        known = ", ".join(sorted(run, key=language_rank))
        raise InputError(f"--mean names {', '.join(map(repr, absent))}, which no run has. They have {known}.")
    return sorted(set(mean), key=language_rank)

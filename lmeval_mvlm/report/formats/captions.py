"""The sentences around a table: where its figures come from, how to read it, and what follows from it."""

from collections.abc import Mapping, Sequence

from ...pack.benchmarks import MULTILINGUAL
from ...pack.settings import subset_mark
from ...pack.text import joined, listed
from ...runs.run import Run, TaskRun
from ...stats.blindness import Blindness
from ...stats.notes import language_name, mark_notes
from ...stats.ranking import Standing
from ...stats.summary import Choice, Summary, Sweep
from .local_paths import path_hider
from .wording import means, units

_MOST_RUNS_EXPLAINED = 2
NOT_RECORDED = "not recorded"
_WITHOUT_DATA = {"hub": "Hugging Face datasets", "saved": "saved replies"}
_MEANINGS = {
    Standing.BEST: "the best",
    Standing.TIED: "tied with it, by a paired test that allows for the number of runs",
    Standing.UNTESTED: "lower, but the data allows no test",
}


def provenance(runs: Sequence[Run]) -> str:
    """The reader, prompt and data in one line."""
    tasks, hide = [task for run in runs for task in run.tasks.values()], path_hider(runs)
    facts = {
        "Reader": [task.reader for task in tasks],
        "Prompt": [task.prompt or NOT_RECORDED for task in tasks],
        "Data": list(map(data_name, tasks)),
    }
    return " ".join(f"{name}: {listed(dict.fromkeys(map(hide, some)))}." for name, some in facts.items())


def data_name(task: TaskRun) -> str:
    name = task.data or _WITHOUT_DATA.get(task.source["kind"], NOT_RECORDED)
    limits = ([subset_mark(task.subset)] if task.subset else []) + ["without images"] * task.blind
    return name + f" ({', '.join(limits)})" * bool(limits)


def language_legend(summary: Summary) -> str:
    """For the table of one model."""
    lines = [line for block in summary.tabled for line in block.lines]
    gaps = [gap for line in lines for gap in line.gaps.values()]
    bracketed = any(score.has_interval for line in lines for score in line.scores.values())
    paired = ", paired on the items that both have" * any(gap.items for gap in gaps)
    parts = [
        units(summary.benchmarks),
        "Brackets: 95% intervals, resampling images." * bracketed,
        mean_legend(summary),
        f"Gap: less EN{paired}." * bool(gaps),
        "*: its interval excludes zero." * any(gap.has_interval for gap in gaps),
    ]
    return " ".join(filter(None, parts))


def model_legend(summary: Summary, marks: Mapping[Standing, str], gaps: bool) -> str:
    """For the table of several. `marks` says how the format shows each standing."""
    used = {it for block in summary.tabled for line in block.lines for it in line.standings.values()}
    parts = [units(summary.benchmarks), mean_legend(summary)]
    parts += ["Gap: Mean less EN; *: its 95% interval excludes zero."] * gaps
    parts += [f"{marks[it]}: {meaning}." for it, meaning in _MEANINGS.items() if it in used]
    if len({block.group for block in summary.tabled}) > 1:
        parts.append(
            "Runs under different headings were not asked alike, and are not ranked against each other."
        )
    return " ".join(filter(None, parts))


def mean_legend(summary: Summary) -> str:
    lines = [line for block in summary.tabled for line in block.lines if MULTILINGUAL in line.scores]
    return means((line.benchmark, line.mean_of) for line in lines)


def best_checkpoints(summary: Summary) -> list[str]:
    return [sentence for sweep in summary.tabled_sweeps for sentence in sweep_sentences(sweep)]


def sweep_sentences(sweep: Sweep) -> list[str]:
    """The best checkpoint, and those that the data cannot tell from it."""
    return [_choice_sentence(choice, sweep) for choice in sweep.choices]


def _choice_sentence(choice: Choice, sweep: Sweep) -> str:
    best, *equal = choice.steps(Standing.BEST)
    where = "the multilingual mean" if choice.language == MULTILINGUAL else language_name(choice.language)
    titles = joined([it.title for it in choice.benchmarks], "and")
    over = f"averaged over {titles}" if len(choice.benchmarks) > 1 else f"on {titles}"
    sentence = f"Best checkpoint{f' of {sweep.name}' * bool(sweep.name)}{sweep.way} in {where}: step {best}, "
    sentence += f"with {choice.points[best]:.1f} of 100 {over}."
    tied, untested = sorted([*equal, *choice.steps(Standing.TIED)]), choice.steps(Standing.UNTESTED)
    sentence += f" The data cannot tell {_steps(tied)} from it." if tied else ""
    sentence += f" The data allows no test of {_steps(untested)}." if untested else ""
    return sentence if tied or untested else f"{sentence} Every other one is worse."


def _steps(steps: Sequence[int]) -> str:
    return f"step{'s' * (len(steps) > 1)} {joined(list(map(str, steps)), 'and')}"


def findings(summary: Summary) -> dict[str, list[str]]:
    """What follows from the table, by heading."""
    found = {"Checkpoints": best_checkpoints(summary)}
    several = len(summary.tabled) > 1
    for block in summary.tabled if len(summary.tabled) <= _MOST_RUNS_EXPLAINED else ():
        found["Why languages lose" + f": {block.title}" * several] = [
            f"{line.benchmark.title}, {language_name(code)}: {' '.join(it.sentence for it in causes)}"
            for line in block.lines
            for code, causes in block.causes[line.benchmark.name].items()
        ]
    return {heading: sentences for heading, sentences in found.items() if sentences}


def blind_heading(summary: Summary, found: Blindness) -> str:
    return "Without the picture" + f": {found.blind.label}" * (len(summary.tabled) > 1)


def table_notes(summary: Summary) -> list[str]:
    """Each once, with the runs that it is about unless that is all of them or their marks show it."""
    about: dict[str, list[str]] = {}
    for block in summary.tabled:
        for note in block.brief_notes:
            about.setdefault(note, []).append(block.title)
    on_marks = {note for block in summary.tabled for note in mark_notes(block.run)}
    return [
        note if note in on_marks or len(runs) == len(summary.tabled) else f"{listed(runs)}: {note}"
        for note, runs in about.items()
    ]

"""A training's best checkpoint in words, and what became of English on the way to it."""

from collections.abc import Sequence
from dataclasses import replace

from ..pack.benchmarks import MULTILINGUAL
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.text import joined, listed
from ..runs.run import Run
from ..stats.compare import Change, compare_runs
from ..stats.estimates import Figure, scale
from ..stats.lines import Standing
from ..stats.ranking import StepRanking, Sweep
from ..stats.summary import Summary
from .document import UNDECIDED, Cell, Headline
from .gate import change_cell, tone_of, verdict_lines


def best_checkpoints(summary: Summary) -> list[str]:
    sentences = []
    for sweep in summary.tabled_sweeps:
        sentences += [checkpoint_sentence(sweep, choice) for choice in sweep.rankings]
        sentences += _left_out(summary, sweep)
    return sentences


def checkpoint_sentence(sweep: Sweep, choice: StepRanking) -> str:
    """The best checkpoint, and those that the data cannot tell from it."""
    best, *equal = choice.steps(Standing.BEST)
    whose = f" of {sweep.name}" if sweep.name else ""
    titles = joined([benchmark.title for benchmark in choice.benchmarks])
    over = f"averaged over {titles}" if len(choice.benchmarks) > 1 else f"on {titles}"
    sentence = (
        f"Best checkpoint{whose}{sweep.way} in {choice.title}: step {best}, "
        f"with {choice.points[best]:.1f} of 100 {over}."
    )
    tied, untested = sorted([*equal, *choice.steps(Standing.TIED)]), choice.steps(Standing.UNTESTED)
    if tied:
        sentence += f" The data cannot tell {_steps(tied)} from it."
    if untested:
        sentence += f" The data allows no test of {_steps(untested)}."
    return sentence if tied or untested else f"{sentence} Every other one is worse."


def _steps(steps: Sequence[int]) -> str:
    return f"{'steps' if len(steps) > 1 else 'step'} {joined([str(step) for step in steps])}"


def _left_out(summary: Summary, sweep: Sweep) -> list[str]:
    """Checkpoints are ranked only on what all of them have."""
    runs = {step: summary.blocks[place].run for step, place in sweep.places.items()}
    every_task = dict.fromkeys(name for run in runs.values() for name in run.tasks)
    steps_without: dict[str, list[int]] = {}
    for step, run in runs.items():
        if lacking := listed(name for name in every_task if name not in run.tasks):
            steps_without.setdefault(lacking, []).append(step)
    return [
        f"No best checkpoint is named on {names}, for lack of a score at {_steps(steps)}."
        for names, steps in steps_without.items()
    ]


def english_verdicts(summary: Summary, sweep: Sweep) -> dict[int, Headline]:
    """By the step that is best in the mean, or else in some translation: the gate's verdict up to it."""
    choices = [choice for choice in sweep.rankings if choice.language == MULTILINGUAL]
    choices = choices or [choice for choice in sweep.rankings if choice.language != ENGLISH] or sweep.rankings
    bests = dict.fromkeys(choice.best for choice in choices)
    return {best: _english_verdict(summary, sweep, best) for best in bests}


def _english_verdict(summary: Summary, sweep: Sweep, best: int) -> Headline:
    first = min(sweep.places)
    end = max(sweep.places) if best == first else best
    base, new = (_in_english(summary.blocks[sweep.places[step]].run) for step in (first, end))
    whose = f" of {sweep.title}" if len(summary.tabled_sweeps) > 1 else ""
    span = f"From step {first} to step {end}{whose}"
    unknown = "The change in English is unknown."
    if not (base.tasks and new.tasks):
        return Headline(unknown, [f"{span}, English was not run at both ends."], UNDECIDED)
    try:
        comparison = compare_runs(base, new)
    except InputError as refusal:
        return Headline(unknown, [f"{span}, the gate refuses: {refusal}"], UNDECIDED)
    figures = f"{span}, English goes {joined([_from_to(change) for change in comparison.changes])}."
    if best == first:
        return Headline("The first step is the best.", [figures])
    words, *bounds = verdict_lines(comparison)
    return Headline(words, [figures, *bounds], tone_of(comparison))


def _in_english(run: Run) -> Run:
    return replace(run, tasks={name: task for name, task in run.tasks.items() if task.language == ENGLISH})


def _from_to(change: Change) -> str:
    before, after = (Cell(Figure(score), scale(change.benchmark)).text for score in (change.base, change.new))
    return f"from {before} to {after} on {change.benchmark.title} ({change_cell(change).text})"

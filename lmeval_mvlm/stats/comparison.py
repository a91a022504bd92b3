"""One run against another: the change in every task, the gate's verdicts and the notes on both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..data.declared import translations
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..runs.collector import collecting_seldom
from ..runs.records import Run, benchmarks_of, language_rank
from .changes import Change, changes_of
from .fairness import (
    other_differences,
    require_same_prompts,
    require_same_settings,
    same_questions,
    settings_known,
)
from .figures import Figure
from .gate import Verdict, guarded_tasks, verdicts_on
from .notes import figure_notes, listed, run_notes
from .paired import COPY, Common, copies_english

MAX_LOSS = 5  # points of 100, beyond the tolerance


@dataclass(frozen=True)
class Comparison:
    base: Run
    new: Run
    tolerance: float
    max_loss: float
    changes: list[Change]
    verdicts: list[Verdict]
    notes: list[str]

    @property
    def languages(self) -> list[str]:
        """Those that are guarded."""
        return sorted({verdict.language for verdict in self.verdicts}, key=language_rank)

    @property
    def worse(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.smallest_loss > self.tolerance]

    @property
    def undecided(self) -> list[Verdict]:
        """Those for which a loss of `max_loss` is not ruled out."""
        return [verdict for verdict in self.verdicts if not verdict.largest_loss < self.max_loss]


@collecting_seldom()
def compare_runs(
    base: Run,
    new: Run,
    tolerance: float = 0,
    max_loss: float | None = None,
    languages: Sequence[str] = (ENGLISH,),
    mean: Sequence[str] = (),
) -> Comparison:
    """`tolerance` is the loss allowed, and `max_loss` the one that a pass rules out, in points of 100."""
    if not 0 <= tolerance < 100:
        raise InputError(f"--tolerance must be at least 0 and below 100 points, not {tolerance}.")
    max_loss = tolerance + MAX_LOSS if max_loss is None else max_loss
    if not max_loss > tolerance:
        raise InputError(f"--max-loss must be above --tolerance and 0, not {max_loss}.")
    guarded = guarded_tasks(base, new, languages)
    pairs = {name: (task, new.tasks[name]) for name, task in base.tasks.items() if name in new.tasks}
    matches, faults = {}, dict[str, str]()
    for name, pair in pairs.items():
        require_same_settings(base, new, name, name in guarded)
        for side, run in (("BASE", base), ("NEW", new)):
            if fault := run.tasks[name].log_fault or COPY * copies_english(run, run.tasks[name]):
                faults[name] = f"in {side}, {fault}"
        if name not in faults:
            matches[name] = same_questions(*pair)
            require_same_prompts(base, new, name)
    changes = []
    for benchmark in benchmarks_of([base]):
        matched = {code: pairs[it.name] for code, it in base.of(benchmark).items() if it.name in matches}
        changes += changes_of(benchmark, matched, matches, mean or translations(benchmark))
    verdicts = verdicts_on({name: pairs[name] for name in guarded}, matches, faults)
    notes = _notes(base, new, changes, matches)
    notes += [f"{name} is not compared: {it}." for name, it in faults.items()]
    if _is_one_run(base, new):
        changes = [replace(it, figure=_certain(it.figure)) for it in changes]
        verdicts = [it if it.fault else replace(it, largest_loss=0.0) for it in verdicts]
        notes.append("BASE and NEW are the same run.")
    return Comparison(base, new, tolerance, max_loss, changes, verdicts, notes)


def _certain(figure: Figure) -> Figure:
    return replace(figure, low=0, high=0) if figure.has_interval else figure


def _is_one_run(base: Run, new: Run) -> bool:
    """A run and its copy cannot differ, whatever the images. Two runs with the same replies could."""
    same = (task.log == new.tasks[name].log for name, task in base.tasks.items() if name in new.tasks)
    return [it.name for it in base.files] == [it.name for it in new.files] and all(same)


def _notes(base: Run, new: Run, changes: list[Change], matches: Mapping[str, Common]) -> list[str]:
    own = {"BASE": run_notes(base), "NEW": run_notes(new)}
    notes = [
        f"{' and '.join(side for side in own if note in own[side])}: {note}"
        for note in dict.fromkeys(own["BASE"] + own["NEW"])
    ]
    if differences := other_differences(base, new):
        notes.append(f"A change may also come from the runs' different {' and '.join(differences)}.")
    if alone := [name for name in base.tasks | new.tasks if (name in base.tasks) != (name in new.tasks)]:
        notes.append(f"In only one of the runs, and not compared: {listed(alone)}.")
    if uneven := [name for name in matches if base.tasks[name].rows != new.tasks[name].rows]:
        notes.append(
            f"One run has fewer rows of {listed(uneven)}. Both scores are on the items that both have."
        )
    if unchecked := [name for name in matches if not settings_known(base.tasks[name], new.tasks[name])]:
        notes.append(
            f"Saved replies record no prompt or decoding settings, so for {listed(unchecked)} these could "
            "not be checked. A change may come from them and not from the model."
        )
    return notes + figure_notes({change.task: change.figure for change in changes})

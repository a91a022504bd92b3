"""A comparison of two runs in words: for `mvlm compare`, for their page, and for a training's steps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..pack.benchmarks import MULTILINGUAL
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.text import joined, listed
from ..runs.run import Run, benchmarks_of, language_rank
from ..stats.compare import Change, Comparison, Verdict, compare_runs, expects_english
from ..stats.estimates import Figure, bonferroni, full_marks, scale
from ..stats.lines import Standing, language_name, means_in_words
from ..stats.ranking import StepRanking, Sweep
from ..stats.summary import Summary
from .document import BAD, GOOD, UNDECIDED, Cell, GateDocument, Headline, Measure, Row, Table, units

_GATE_COLUMNS = ("Metric", "BASE", "NEW", "Change", "95% interval", "Items")
_MOST_NAMED = 10  # languages in one sentence. The table has them all
_GATE_LEGEND = (
    "Changes are paired on the items that both runs have, resampling images. *: the interval excludes zero."
)


def gate_document(comparison: Comparison, hide: Callable[[str], str] = str) -> GateDocument:
    rows = []
    for change in comparison.changes:
        base_shares, new_shares = change.shares or ({}, {})
        base = Cell(Figure(change.base, shares=base_shares), scale(change.benchmark))
        new = Cell(Figure(change.new, shares=new_shares), scale(change.benchmark), at_chance=change.at_chance)
        metric = Measure(change.benchmark, change.metric).short_metric_title
        rows.append(Row(change.task, [base, new, change_cell(change)], metric))
    means = [(change.benchmark, change.mean_of) for change in comparison.changes if change.mean_of]
    mean = f" {MULTILINGUAL}: the mean {means_in_words(means)}." if means else ""
    return GateDocument(
        outcome="Failed" if comparison.worse else "Undecided" if comparison.undecided else "Passed",
        verdict=[hide(line) for line in verdict_lines(comparison)],
        changes=change_lines(comparison),
        base=hide(comparison.base.title),
        new=hide(comparison.new.title),
        table=Table("Task", _GATE_COLUMNS, rows),
        legend=f"{units(benchmarks_of([comparison.base]))} {_GATE_LEGEND}{mean}",
        notes=[hide(note) for note in comparison.notes],
    )


def change_cell(change: Change) -> Cell:
    return Cell(change.figure, scale(change.benchmark), is_difference=True)


def verdict_lines(comparison: Comparison) -> list[str]:
    """The gate's verdict, and the figures behind it."""
    allowed = f" beyond the tolerance of {comparison.tolerance:g} points" if comparison.tolerance else ""
    if comparison.worse:
        losses = [f"{_guarded(comparison, worse)} {worse.smallest_loss:.2f}" for worse in comparison.worse]
        return [
            f"{_languages(comparison.worse, 'and')} got worse{allowed}.",
            f"The loss, in points of 100, is at least: {', '.join(losses)}.",
        ]
    shown = comparison.verdicts
    if len(comparison.languages) > 1:
        # Each language's largest, or twenty languages would give a hundred figures.
        rising = sorted(shown, key=lambda verdict: math.inf if verdict.fault else verdict.largest_loss)
        largest = {verdict.language: verdict for verdict in rising}
        widest = [verdict for verdict in rising if verdict is largest[verdict.language]][-_MOST_NAMED:]
        shown = [verdict for verdict in shown if verdict in widest]
    losses = []
    for verdict in shown:
        loss = "unknown" if verdict.fault else f"{verdict.largest_loss:.2f}"
        losses.append(f"{_guarded(comparison, verdict)} {loss}")
    words = f"No significant loss in {_languages(comparison.verdicts, 'or')}{allowed}."
    if comparison.undecided:
        words = (
            f"Too little data to say: a loss of {comparison.max_loss:g} points in "
            f"{_languages(comparison.undecided, 'or')} is not ruled out."
        )
    tasks_with: dict[str, dict[str, None]] = {}
    for verdict in comparison.verdicts:
        if verdict.fault:
            tasks_with.setdefault(verdict.fault, {})[verdict.task] = None
    return [
        words,
        f"The largest loss that the data cannot rule out, in points of 100: {', '.join(losses)}.",
        *(f"{listed(tasks)} cannot pass: {fault}." for fault, tasks in tasks_with.items()),
    ]


def _languages(verdicts: Sequence[Verdict], joint: str) -> str:
    codes = sorted({verdict.language for verdict in verdicts}, key=language_rank)
    if len(codes) > _MOST_NAMED:
        return f"{'any of ' if joint == 'or' else ''}{len(codes)} languages"
    return joined([language_name(code) for code in codes], joint)


def _guarded(comparison: Comparison, verdict: Verdict) -> str:
    name = verdict.benchmark.title
    if verdict.metric == "acc" and verdict.benchmark.metrics[0] == "f1":
        name += " accuracy"
    return f"{verdict.language.upper()} {name}" if len(comparison.languages) > 1 else name


def change_lines(comparison: Comparison) -> list[str]:
    """What lost and what gained, in every language, guarded or not."""
    changes = [change for change in comparison.changes if change.language != MULTILINGUAL]
    tested = {change.task: change for change in changes if change.figure.has_interval}
    # Saying yes to everything in place of no adds 67 to F1, and is no gain.
    guessing = [change for change in changes if change.at_chance]
    starred = [
        change
        for change in tested.values()
        if change.figure.high < 0 or (change.figure.low > 0 and not change.at_chance)
    ]
    failed = {verdict.task for verdict in comparison.worse}
    lost, gained, unsure = [], [], []
    for change in starred:
        clear = bonferroni(len(tested), change.figure).excludes_zero
        if change.figure.value < 0 and (clear or change.task in failed):
            lost.append(change)
        elif clear:
            gained.append(change)
        else:
            unsure.append(change)
    kinds = {"At chance in NEW": guessing, "Lost": lost, "Gained": gained}
    kinds[f"Perhaps only chance, among {len(tested)} tasks"] = unsure
    lines = [f"{kind}: {_by_language(kinds[kind])}." for kind in kinds if kinds[kind]]
    # Many small languages may show a change together that none shows alone.
    told = {change.benchmark.name for change in (*guessing, *lost, *gained)}
    for mean in comparison.changes:
        if mean.language == MULTILINGUAL and mean.figure.excludes_zero and mean.benchmark.name not in told:
            lines.append(f"The mean on {mean.benchmark.title} changed by {change_cell(mean).number}.")
    shared = [name for name in comparison.base.tasks if name in comparison.new.tasks]
    if untested := [name for name in shared if name not in tested]:
        lines.append(f"Not tested, for lack of an interval: {listed(untested)}.")
    unstarred = [change for change in tested.values() if not change.figure.excludes_zero]
    if thin := [change for change in unstarred if _allows_loss(comparison, change)]:
        many = len({change.language for change in thin}) > _MOST_NAMED
        which = listed(change.task for change in thin) if many else _by_language(thin)
        lines.append(f"Too little data to rule out a loss of {comparison.max_loss:g} points: {which}.")
    if rest := len(unstarred) - len(thin):
        tasks = "the other task" if rest == 1 else f"the other {rest} tasks"
        lines.append(f"No clear change in {tasks if lines else 'any task'}.")
    return lines


def _allows_loss(comparison: Comparison, change: Change) -> bool:
    """Whether its interval reaches the loss that a pass has to rule out."""
    return not -100 * change.figure.low / full_marks(change.benchmark, change.metric) < comparison.max_loss


def _by_language(changes: Sequence[Change]) -> str:
    amounts: dict[str, list[str]] = {}
    for change in sorted(changes, key=lambda change: language_rank(change.language)):
        amounts.setdefault(change.language, []).append(
            f"{change.benchmark.title} ({change_cell(change).number})"
        )
    return "; ".join(f"{language_name(code)} on {joined(amounts[code])}" for code in amounts)


def change_headline(comparison: Comparison) -> Headline:
    words, figures, *reasons = verdict_lines(comparison)
    guarded = _languages(comparison.verdicts, "and")
    lines = [*change_lines(comparison), f"The gate is on {guarded}. {figures}", *reasons]
    failed = {verdict.task for verdict in comparison.worse}
    for code in comparison.languages:
        losses = [
            change for change in comparison.changes if change.language == code and change.figure.high < 0
        ]
        if starred := [loss.benchmark.title for loss in losses if loss.task not in failed]:
            lines.append(
                f"The {language_name(code)} loss on {joined(starred)} has a star, but does not fail the "
                f"gate, which tests {len(comparison.verdicts)} figures at once and so asks more of each than "
                "a 95% interval does."
            )
    return Headline(words, lines, tone_of(comparison))


def tone_of(comparison: Comparison) -> str:
    """A pass is good news only if no task, guarded or not, has lost or may have lost much."""
    if comparison.worse or comparison.undecided:
        return BAD if comparison.worse else UNDECIDED
    in_doubt = (change.figure.high < 0 or _allows_loss(comparison, change) for change in comparison.changes)
    return "" if any(in_doubt) else GOOD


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
    if not any(expects_english(summary.blocks[place].run) for place in sweep.places.values()):
        return {}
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
    words, *bounds = verdict_lines(comparison)
    if best == first and not comparison.worse:
        return Headline("The first step is the best.", [figures])
    if best == first:
        words = f"The first step is the best. After it, {words}"
    return Headline(words, [figures, *bounds], tone_of(comparison))


def _in_english(run: Run) -> Run:
    return replace(run, tasks={name: task for name, task in run.tasks.items() if task.language == ENGLISH})


def _from_to(change: Change) -> str:
    before, after = (Cell(Figure(score), scale(change.benchmark)).text for score in (change.base, change.new))
    return f"from {before} to {after} on {change.benchmark.title} ({change_cell(change).text})"

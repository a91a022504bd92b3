"""What the figures come to, in words: for one run, for two at the gate, for a training, and for many."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from ..pack.benchmarks import MULTILINGUAL
from ..pack.errors import InputError
from ..pack.languages import ENGLISH, language_name
from ..pack.text import joined, listed
from ..runs.run import Run, language_rank
from ..stats.compare import MAX_LOSS, Change, Comparison, GateTest, compare_runs, expects_english
from ..stats.estimates import DIFFERENT_ITEMS, Figure, bonferroni, full_marks, in_points, scale
from ..stats.ranking import Standing
from ..stats.results import (
    MOST_NAMES_LISTED,
    Gap,
    hidden_losses,
    language_or_mean,
    mean_languages,
    names_or_codes,
)
from ..stats.summary import ScoredRun, StepRanking, Summary, Sweep
from .document import BAD, GOOD, UNDECIDED, Cell, Column, Measure, Ranking, Row, Verdict

_WORST_FIRST = (BAD, UNDECIDED, "", GOOD)
_MOST_AT_THE_GATE = 10  # languages or tasks in one sentence. The table has them all


def chance_sentence(summary: Summary, judged: ScoredRun | None = None) -> str:
    """Which languages are at chance, or "". It opens every verdict, because a score and a gap may hide it.

    A training may well begin at chance, so only its last checkpoint counts, and the `judged` one.
    """
    early = [scored for sweep in summary.shown_sweeps for scored in list(sweep.checkpoints.values())[:-1]]
    counted = [scored for scored in summary.shown if scored is judged or scored not in early]
    runs = [scored for scored in counted if any(result.at_chance for result in scored.results)]
    if not runs:
        return ""
    results = [result for scored in runs for result in scored.results if result.at_chance]
    codes = list(dict.fromkeys(code for result in results for code in result.at_chance))
    titles = {result.benchmark.title for result in results}
    who = f"{len(codes)} languages" if len(codes) > MOST_NAMES_LISTED else names_or_codes(codes)
    where = titles.pop() if len(titles) == 1 else "at least one benchmark"
    if len(summary.shown) > 1:
        where += f" in {runs[0].title if len(runs) == 1 else 'at least one run'}"
    return f"{who} {'are' if len(codes) > 1 else 'is'} at chance on {where}."


def with_chance_first(verdict: Verdict, summary: Summary, judged: ScoredRun) -> Verdict:
    """A verdict on several runs is no good news while the `judged` one has a language at chance."""
    words = f"{chance_sentence(summary, judged)} {verdict.words}".lstrip()
    return Verdict(
        words, verdict.lines, BAD if any(each.at_chance for each in judged.results) else verdict.tone
    )


# One run


def run_verdict(summary: Summary) -> Verdict:
    [scored] = summary.shown
    of_gaps = _gaps_verdict(scored) if scored.gaps else _verdict_without_gaps(scored)
    if at_chance := chance_sentence(summary):
        return Verdict(at_chance, [of_gaps.words, *of_gaps.lines] if of_gaps.tone else of_gaps.lines, BAD)
    return of_gaps


def _verdict_without_gaps(scored: ScoredRun) -> Verdict:
    means = [
        f"{mean.number} on {result.benchmark.title}"
        for result in scored.results
        if MULTILINGUAL in result.scores
        if (mean := Cell(result.scores[MULTILINGUAL], scale(result.benchmark))).has_value
    ]
    words = f"The mean over the languages is {joined(means)}." if means else "No gap to show."
    if any(result.gaps for result in scored.results):
        return Verdict(words)
    return Verdict(words, ["A gap needs the same questions in English and in another language."])


def _gaps_verdict(scored: ScoredRun) -> Verdict:
    """Each language is below English, or is at chance, or has too little data, or has no clear loss."""
    gaps = scored.gaps
    if not any(gap.figure.has_interval for gap in gaps):
        return Verdict("The gaps have no intervals, so any of them could be chance.", tone=UNDECIDED)
    clear = [gap for gap in gaps if gap.is_clear_loss]
    below = [*clear, *hidden_losses(gaps)]
    settled = {gap.code for gap in below}.union(*(result.at_chance for result in scored.results))
    in_doubt = [gap for gap in gaps if gap.code not in settled and _is_in_doubt(gap)]
    accounted = settled | {gap.code for gap in in_doubt}
    above = [gap for gap in gaps if gap.is_clear and gap.figure.value > 0]

    lines = [*_loss_sentences(scored, clear), *accuracy_sentences(scored)]
    if names := listed(_gap_name(gap) for gap in reversed(above) if gap.code not in gap.result.at_chance):
        lines.append(f"Above English: {names}.")
    if luck := luck_sentence(scored):
        lines.append(luck)
    if names := listed(_gap_name(gap) for gap in gaps if not gap.figure.has_interval):
        lines.append(f"Not tested, because there is no interval: {names}.")
    if below and in_doubt:
        lines.append(f"Too little data to say for {listed(_languages_of(in_doubt))}.")
    if allowing := [gap for gap in (in_doubt if below else gaps) if gap.figure.low < 0]:
        widest = min(allowing, key=lambda gap: gap.share(gap.figure.low))
        lines.append(
            f"A loss of {_points(widest, widest.figure.low)} is not ruled out for {_gap_name(widest)}."
        )
    if accounted and (spared := _languages_of(gap for gap in gaps if gap.code not in accounted)):
        lines.append(f"No clear loss in {joined(sorted(spared), 'or')}.")

    if below:
        where = " on at least one benchmark" if len(scored.results) > 1 else ""
        if _languages_of(below) != _languages_of(clear):
            where += ", counting accuracy as well as F1" if clear else ", in accuracy"
        return Verdict(f"{_who_scores(below, gaps)} below English{where}.", lines, BAD)
    if in_doubt:
        words = f"Too little data to say whether {_who_scores(in_doubt, gaps)} below English."
        return Verdict(words, lines, UNDECIDED)
    return Verdict("No language is clearly below English.", lines)


def _is_in_doubt(gap: Gap) -> bool:
    """It has a star, or does not rule out the loss that the gate would have to."""
    return gap.figure.high < 0 or not -100 * gap.share(gap.figure.low) < MAX_LOSS


def _loss_sentences(scored: ScoredRun, below: Sequence[Gap]) -> Iterator[str]:
    largest = scored.gaps[0]
    if largest.figure.value < 0 and not largest.is_clear:
        amount = _points(largest, largest.figure.value)
        yield f"The largest loss is in {_gap_name(largest)}: {amount}, but it may be noise."
    if below:
        clear, which = below[0], "loss" if largest.is_clear else "clear loss"
        sentence = f"The largest {which} is in {_gap_name(clear)}: {_points(clear, clear.figure.value)}."
        yield " ".join([sentence, *(cause.sentence for cause in scored.causes_of(clear)[:1])])
    amounts: dict[str, list[str]] = {}
    for result in scored.results:
        mean = result.gaps.get(MULTILINGUAL)
        if mean and mean.high < 0 and mean.paired_by != DIFFERENT_ITEMS and result.rises:
            amount = f"{in_points(result.benchmark, result.metric, mean.value)} on {result.benchmark.title}"
            amounts.setdefault(mean_languages(result.benchmark, result.mean_of), []).append(amount)
    for codes, each in amounts.items():
        yield f"The mean of {codes} loses {joined(each)}."


def accuracy_sentences(scored: ScoredRun) -> Iterator[str]:
    """The losses that F1 hides."""
    for title, gaps in map_reduce(hidden_losses(scored.gaps), lambda gap: gap.result.benchmark.title).items():
        amounts = listed(f"{_points(gap, gap.figure.value)} in {language_name(gap.code)}" for gap in gaps)
        yield f"{title} accuracy is below English by {amounts}."


def luck_sentence(scored: ScoredRun) -> str:
    """The same in the verdict and under the table."""
    unsure = [gap for gap in scored.gaps if gap.may_be_luck]
    if not unsure:
        return ""
    by_title = map_reduce(unsure, lambda gap: gap.result.benchmark.title, lambda gap: gap.code)
    names = "; ".join(f"{names_or_codes(codes)} on {title}" for title, codes in by_title.items())
    return f"Starred, but not significant after correcting for {unsure[0].tests} comparisons: {names}."


def _who_scores(some: Sequence[Gap], gaps: Sequence[Gap]) -> str:
    names = _languages_of(some)
    if len(names) > MOST_NAMES_LISTED:
        return f"{len(names)} of {len(_languages_of(gaps))} languages score"
    return f"{joined(names)} {'score' if len(names) > 1 else 'scores'}"


def _languages_of(gaps: Iterable[Gap]) -> list[str]:
    return list(dict.fromkeys(language_name(gap.code) for gap in gaps))


def _gap_name(gap: Gap) -> str:
    return f"{language_name(gap.code)} on {gap.result.benchmark.title}"


def _points(gap: Gap, value: float) -> str:
    return in_points(gap.result.benchmark, gap.result.metric, value)


# Two runs


def gate_verdict(comparison: Comparison) -> Verdict:
    """On the guarded languages. A pass is good news only if no other task has lost or may have lost much."""
    allowed = f" beyond the {comparison.tolerance:g}-point tolerance" if comparison.tolerance else ""
    if comparison.worse:
        lines = [
            f"{language_name(test.language)} lost at least {_loss_on(test, test.smallest_loss)}."
            for test in comparison.worse
        ]
        return Verdict(f"{_guarded(comparison.worse, 'and')} got worse{allowed}.", lines, BAD)
    lines = []
    if bounded := [test for test in comparison.tests if not test.fault]:
        widest = max(bounded, key=lambda test: test.largest_loss)
        if widest.largest_loss:
            loss = f"{_loss_on(widest, widest.largest_loss)}, in {language_name(widest.language)}"
            lines.append(f"The largest loss that the data cannot rule out is {loss}.")
        elif len(bounded) == len(comparison.tests):
            lines.append(f"The intervals rule out any loss in {_guarded(bounded, 'or')}.")
    for fault, tasks in map_reduce(comparison.tests, lambda test: test.fault, lambda test: test.task).items():
        if fault:
            lines.append(f"{listed(dict.fromkeys(tasks))} cannot pass: {fault}.")
    if comparison.undecided:
        loss = f"{_guarded(comparison.undecided, 'or')} lost {comparison.max_loss:g} points or more"
        return Verdict(f"Too little data to say whether {loss}.", lines, UNDECIDED)
    in_doubt = any(
        _has_starred_loss(change) or _allows_loss(comparison, change) for change in comparison.changes
    )
    words = f"No significant loss in {_guarded(comparison.tests, 'or')}{allowed}."
    return Verdict(words, lines, "" if in_doubt else GOOD)


def guarding_advice(comparison: Comparison) -> str:
    """A pass beside a loss in another language would be read as a pass for that language too."""
    losing = {change.language for change in comparison.changes if _has_starred_loss(change)}
    if comparison.worse or losing <= {MULTILINGUAL, *comparison.languages}:
        return ""
    return f"The gate guards only {_guarded(comparison.tests, 'and')}. To guard others too, use --languages."


def _has_starred_loss(change: Change) -> bool:
    return change.figure.high < 0 or bool(change.accuracy and change.accuracy.figure.high < 0)


def _guarded(tests: Sequence[GateTest], joint: str) -> str:
    codes = sorted({test.language for test in tests}, key=language_rank)
    if len(codes) > _MOST_AT_THE_GATE:
        return f"{'any of ' if joint == 'or' else ''}{len(codes)} languages"
    return joined([language_name(code) for code in codes], joint)


def _loss_on(test: GateTest, loss: float) -> str:
    """In points of 100, as the gate's options are."""
    unit = "points" if full_marks(test.benchmark, test.metric) == 1 else "percentage points"
    is_headline = test.metric == test.benchmark.metrics[0]
    metric = "" if is_headline else f" {Measure(test.benchmark, test.metric).metric_title}"
    return f"{loss:.{1 if loss >= 0.1 else 2}f} {unit} on {test.benchmark.title}{metric}"


def change_sentences(comparison: Comparison) -> list[str]:
    """What lost and what gained, in every language, guarded or not."""
    changes = [change for change in comparison.changes if change.language != MULTILINGUAL]
    tested = {change.task: change for change in changes if change.figure.has_interval}
    guessing = [change for change in changes if change.at_chance]
    lost, in_accuracy, gained, unsure, thin, unchanged = [], [], [], [], [], 0
    for change in tested.values():
        if _lost(change, comparison, len(tested)):
            lost.append(change)
        elif change.accuracy and _lost(change.accuracy, comparison, len(tested)):
            in_accuracy.append(change.accuracy)
        elif change.figure.low > 0 and change.at_chance:
            continue  # saying yes to everything in place of no adds 67 to F1, and is no gain
        elif bonferroni(len(tested), change.figure).excludes_zero:
            gained.append(change)
        elif change.figure.excludes_zero:
            unsure.append(change)
        elif _allows_loss(comparison, change):
            thin.append(change)
        else:
            unchanged += 1
    kinds = {
        "At chance in NEW": guessing,
        "Lost": lost,
        "Lost in accuracy, though not clearly in F1": in_accuracy,
        "Gained": gained,
        f"Starred, but not significant after correcting for {len(tested)} comparisons": unsure,
        f"Too little data to rule out a loss of {comparison.max_loss:g} points": thin,
    }
    sentences = [f"{kind}: {_by_language(some)}." for kind, some in kinds.items() if some]
    # Many small languages may show a change together that none shows alone.
    told = {change.benchmark.name for change in (*guessing, *lost, *gained)}
    for mean in comparison.changes:
        if mean.language == MULTILINGUAL and mean.figure.excludes_zero and mean.benchmark.name not in told:
            sentences.append(f"The mean on {mean.benchmark.title} changed by {change_cell(mean).number}.")
    shared = [name for name in comparison.base.tasks if name in comparison.new.tasks]
    if untested := [name for name in shared if name not in tested]:
        sentences.append(f"Not tested, because there is no interval: {listed(untested)}.")
    if unchanged:
        others = "the other task" if unchanged == 1 else f"the other {unchanged} tasks"
        sentences.append(f"No clear change in {others if sentences else 'any task'}.")
    return sentences


def _lost(change: Change, comparison: Comparison, tests: int) -> bool:
    """Clearly, or at the gate."""
    failed = any((test.task, test.metric) == (change.task, change.metric) for test in comparison.worse)
    return change.figure.high < 0 and (failed or bonferroni(tests, change.figure).excludes_zero)


def change_cell(change: Change) -> Cell:
    return Cell(change.figure, scale(change.benchmark), is_difference=True)


def _allows_loss(comparison: Comparison, change: Change) -> bool:
    """Whether its interval reaches the loss that a pass has to rule out."""
    return not -100 * change.figure.low / full_marks(change.benchmark, change.metric) < comparison.max_loss


def _by_language(changes: Sequence[Change]) -> str:
    amounts: dict[str, list[str]] = {}
    for change in sorted(changes, key=lambda change: language_rank(change.language)):
        amount = f"{change.benchmark.title} ({change_cell(change).number})"
        amounts.setdefault(language_name(change.language), []).append(amount)
    if len(changes) > _MOST_AT_THE_GATE:
        return listed(change.task for change in changes)
    return "; ".join(f"{language} on {joined(each)}" for language, each in amounts.items())


def change_verdict(comparison: Comparison) -> Verdict:
    """The gate's verdict, with the changes that its table would show."""
    gate = gate_verdict(comparison)
    lines = [
        *change_sentences(comparison),
        f"The verdict tests only {_guarded(comparison.tests, 'and')}, as mvlm compare does.",
        *gate.lines,
    ]
    passed = {test.task for test in comparison.tests} - {test.task for test in comparison.worse}
    if starred := [
        change for change in comparison.changes if change.task in passed and change.figure.high < 0
    ]:
        lines.append(
            f"The loss in {_by_language(starred)} has a star, but does not fail the gate: it is not "
            f"significant after correcting for the gate's {len(comparison.tests)} tests."
        )
    return gate._replace(lines=lines)


# A training


def checkpoint_sentences(summary: Summary) -> Iterator[str]:
    for sweep in summary.shown_sweeps:
        yield from (checkpoint_sentence(sweep, ranking) for ranking in sweep.rankings)
        # Checkpoints are ranked only on what all of them have.
        every_task = dict.fromkeys(name for scored in sweep.checkpoints.values() for name in scored.run.tasks)
        steps_without: dict[str, list[int]] = {}
        for step, scored in sweep.checkpoints.items():
            if lacking := listed(name for name in every_task if name not in scored.run.tasks):
                steps_without.setdefault(lacking, []).append(step)
        for names, steps in steps_without.items():
            yield f"Checkpoints are not ranked on {names}, because there is no score at {_steps(steps)}."


def checkpoint_sentence(sweep: Sweep, ranking: StepRanking) -> str:
    """The best checkpoint, and those that the data cannot tell from it."""
    best, *equal = ranking.steps(Standing.BEST)
    whose = f" of {sweep.title}" if sweep.name else f" {sweep.title}".rstrip()
    titles = joined([benchmark.title for benchmark in ranking.benchmarks])
    over = f"averaged over {titles}" if len(ranking.benchmarks) > 1 else f"on {titles}"
    score = f"{ranking.points[best]:.1f} out of 100 {over}"
    sentence = f"Best checkpoint{whose} in {ranking.title}: step {best}, with {score}."
    tied, untested = sorted([*equal, *ranking.steps(Standing.TIED)]), ranking.steps(Standing.UNTESTED)
    if tied:
        sentence += f" Not significantly worse: {_steps(tied)}."
    if untested:
        sentence += f" Too little data to test: {_steps(untested)}."
    return sentence if tied or untested else f"{sentence} Every other one is significantly worse."


def _steps(steps: Sequence[int]) -> str:
    return f"{'steps' if len(steps) > 1 else 'step'} {joined([str(step) for step in steps])}"


def english_verdicts(summary: Summary, sweep: Sweep) -> dict[int, Verdict]:
    """By the step that is best in the mean, or else in some translation: the gate's verdict up to it."""
    if not any(expects_english(scored.run) for scored in sweep.checkpoints.values()):
        return {}
    translated = [ranking for ranking in sweep.rankings if ranking.language != ENGLISH]
    bests = dict.fromkeys(ranking.best for ranking in translated or sweep.rankings)
    whose = f" of {sweep.title}" if len(summary.shown_sweeps) > 1 else ""
    return {best: _english_verdict(sweep, best, whose) for best in bests}


def _english_verdict(sweep: Sweep, best: int, whose: str) -> Verdict:
    first = min(sweep.checkpoints)
    end = max(sweep.checkpoints) if best == first else best
    base, new = _in_english(sweep.checkpoints[first].run), _in_english(sweep.checkpoints[end].run)
    span, unknown = f"From step {first} to step {end}{whose}", "The change in English is unknown."
    if not (base.tasks and new.tasks):
        return Verdict(unknown, [f"{span}, English was not run at both ends."], UNDECIDED)
    try:
        comparison = compare_runs(base, new)
    except InputError as refusal:
        return Verdict(unknown, [f"{span}, the runs cannot be compared: {refusal}"], UNDECIDED)
    figures = f"{span}, English went {joined([_from_to(change) for change in comparison.changes])}."
    gate = gate_verdict(comparison)
    if best == first and not comparison.worse:
        return Verdict("The first step is the best.", [figures])
    words = f"The first step is the best. After it, {gate.words}" if best == first else gate.words
    return Verdict(words, [figures, *gate.lines], gate.tone)


def _in_english(run: Run) -> Run:
    return replace(run, tasks={name: task for name, task in run.tasks.items() if task.language == ENGLISH})


def _from_to(change: Change) -> str:
    before, after = (Cell(Figure(score), scale(change.benchmark)).text for score in (change.base, change.new))
    return f"from {before} to {after} on {change.benchmark.title} ({change_cell(change).text})"


# Many runs


def leader_verdict(summary: Summary, table: Ranking) -> tuple[Verdict, ScoredRun]:
    """With the run that leads. What became of English in any training is part of it, and sets its colour."""
    sweeps = summary.shown_sweeps
    english = [entry for sweep in sweeps for entry in english_verdicts(summary, sweep).items()]
    english.sort(key=lambda entry: _WORST_FIRST.index(entry[1].tone))
    if sweeps and sweeps[0].rankings and len(sweeps[0].checkpoints) == len(summary.shown):
        step = english[0][0] if english else sweeps[0].rankings[0].best
        title = next(ranking.title for ranking in sweeps[0].rankings if ranking.best == step)
        words = f"Step {step} scores highest of {len(summary.shown)} checkpoints in {title}."
        verdict = Verdict(words, list(checkpoint_sentences(summary)), GOOD if english else "")
        leader = sweeps[0].checkpoints[step]
    else:
        verdict, leader = _ranking_verdict(summary, table)
    if not english:
        return verdict, leader
    worst, *others = (each for _, each in english)
    lines = [*worst.lines, *(" ".join([other.words, *other.lines]) for other in others), *verdict.lines]
    tone = min(worst.tone, verdict.tone, key=_WORST_FIRST.index)
    return Verdict(f"{verdict.words} {worst.words}", lines, tone), leader


def _ranking_verdict(summary: Summary, table: Ranking) -> tuple[Verdict, ScoredRun]:
    # A model's likelihood run is no rival of its generated one, and must not keep that from winning.
    runs = [scored.run for scored in summary.shown]
    by_likelihood = [found.run for found in summary.knowledge if found.generated in runs]
    groups = [[row for row in group.rows if runs[row.run] not in by_likelihood] for group in table.groups]
    rows, rivals = max(groups, key=len), sum(map(len, groups))
    if len(rows) == 1:
        words = "These runs all differ in questions or settings, so none is ranked."
        return Verdict(words, tone=UNDECIDED), summary.shown[rows[0].run]
    left_out = [runs[row.run].title for group in groups if group is not rows for row in group]
    lines = (
        [f"Not ranked, because of different questions or settings: {joined(left_out)}."] if left_out else []
    )
    deciding = _deciding_columns(table, rows)
    wins = Counter(
        row.run for place in deciding for row in rows if row.cells[place].standing is Standing.BEST
    )
    for place, column in deciding.items():
        left_out += [row.label for row in rows if not row.cells[place].has_value]
        what = f"Highest on {column.measure.benchmark.title}, in {_judged_in(summary, [column])}"
        lines.append(f"{what}: {_winner(rows, place, rivals)}")
    leaders = [row for row in rows if wins[row.run] == max(wins.values(), default=0)]
    leader = summary.shown[leaders[0].run]
    if left_out or not wins:
        names = listed(dict.fromkeys(left_out or [row.label for row in rows]))
        return Verdict(f"No winner, because {names} cannot be ranked.", lines, UNDECIDED), leader
    words = f"{listed(row.label for row in leaders)} {'score' if len(leaders) > 1 else 'scores'} highest"
    words += f" in {_judged_in(summary, list(deciding.values()))}"
    if len(deciding) > 1:
        words += (
            f" on {max(wins.values())} of {len(deciding)} benchmarks{' each' if len(leaders) > 1 else ''}"
        )
    standings = {row.cells[place].standing for place in deciding for row in rows}
    if Standing.UNTESTED in standings:
        return Verdict(f"{words}, but there is too little data for a test.", lines, UNDECIDED), leader
    if Standing.TIED in standings:
        words += ", but not always significantly" if len(deciding) > 1 else ", but not significantly"
    return Verdict(f"{words}.", lines), leader


def _deciding_columns(table: Ranking, rows: Sequence[Row]) -> dict[int, Column]:
    """By their places. A benchmark is judged by its mean, or else by its first language."""
    places: dict[Measure, int] = {}
    for place, column in enumerate(table.columns):
        if column.measure not in places or column.language == MULTILINGUAL:
            places[column.measure] = place
    scored = [place for place in places.values() if any(row.cells[place].has_value for row in rows)]
    return {place: table.columns[place] for place in scored}


def _judged_in(summary: Summary, columns: Sequence[Column]) -> str:
    names = []
    for code, some in map_reduce(columns, lambda column: column.language).items():
        benchmarks = {column.measure.benchmark.name for column in some}
        results = [result for result in summary.shown_results if result.benchmark.name in benchmarks]
        names.append(language_or_mean(code, results))
    return joined(names, "or")


def _winner(rows: Sequence[Row], place: int, rivals: int) -> str:
    """Of one column. `rivals` also counts the runs that were asked otherwise."""
    scored = [row for row in rows if row.cells[place].has_value]
    by_standing = map_reduce(scored, lambda row: row.cells[place].standing)
    best = by_standing.get(Standing.BEST, scored)
    sentence = f"{listed(row.label for row in best)}, with {best[0].cells[place].text}"
    if len(scored) < rivals:
        sentence += f", among {len(scored)} of the {rivals} runs"
    if Standing.TIED in by_standing:
        sentence += f". Not significantly lower: {listed(row.label for row in by_standing[Standing.TIED])}"
    elif Standing.UNTESTED in by_standing:
        sentence += ". There is too little data for a test"
    elif len(best) < len(scored) == rivals:
        sentence += ", significantly above the rest"
    lacking = listed(row.label for row in rows if not row.cells[place].has_value)
    return f"{sentence}. Left out, because that score is missing: {lacking}." if lacking else f"{sentence}."

"""How much of each score needs the picture: a blind run beside the same model's sighted one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.metrics import METRICS, Ints, Mask, Metric, get_metric
from ..pack.text import listed
from ..runs.pairing import same_questions
from ..runs.run import Run, TaskRun, benchmarks_of
from ..runs.spec import Aspect
from .chance import above_chance, excess_of
from .estimates import (
    NO_PARTNER,
    Figure,
    Rows,
    bonferroni,
    common_rows,
    estimate,
    full_marks,
    headed_by,
    headline,
    paired,
    partner_rows,
    scale,
)
from .lines import figure_notes, language_name

_MANY_UNREAD = 0.1
_AT_CHANCE = Figure(math.nan)  # between two scores at chance, a difference is only another leaning


@dataclass(frozen=True)
class PictureGain:
    """One task, on the items that both runs have. Figures are on lm-eval's scale."""

    benchmark: Benchmark
    language: str
    metric: str
    sighted: float
    blind: float
    gain: Figure  # sighted less blind
    against_english: Figure | None = None  # this gain less English's, on the items that all four have
    uses_picture_less: bool = False


@dataclass(frozen=True)
class Blindness:
    blind: Run
    sighted: Run | None  # None where no run fits, and then the one sentence says why
    gains: list[PictureGain]
    sentences: list[str]


@dataclass(frozen=True)
class _BothWays:
    """A task's sighted and blind rows, in one order."""

    sighted: Rows
    blind: Rows
    places: Ints  # of these rows in the sighted log

    def take(self, rows: Ints | Mask) -> "_BothWays":
        return _BothWays(self.sighted.take(rows), self.blind.take(rows), self.places[rows])

    def gain(self, factor: float = 1) -> list[tuple[float, Rows]]:
        return [(factor, self.sighted), (-factor, self.blind)]


def blindness(runs: Sequence[Run], metric: str | None = None) -> list[Blindness]:
    """One for each blind run among these. `metric` takes the headline's place, if more of it is better."""
    chosen = None if metric in METRICS and not METRICS[metric].rises else metric
    return [_beside(run, runs, chosen) for run in runs if run.blind]


def _beside(blind: Run, runs: Sequence[Run], metric: str | None) -> Blindness:
    candidates = {run: _pair_tasks(blind, run) for run in runs if not run.blind and run.has_model_of(blind)}
    if not candidates:
        advice = "Report it with this model's sighted run to see what the picture adds."
        return Blindness(blind, None, [], [advice])

    def fit(run: Run) -> tuple[int, str]:
        return sum(len(both.places) for both in candidates[run][0].values()), run.date

    sighted = max(candidates, key=fit)
    rows, obstacles = candidates[sighted]
    tests = sum(sighted.tasks[name].language != ENGLISH for name in rows)
    gains, sentences = [], list[str]()
    for benchmark in (headed_by(each, metric, blind.tasks.values()) for each in benchmarks_of([blind])):
        if tasks := {code: task for code, task in sighted.of(benchmark).items() if task.name in rows}:
            name = headline(benchmark, [*tasks.values(), *blind.of(benchmark).values()])
            # A blind model that always says yes has an F1 of 67, and one that always says no of 0.
            name = get_metric(benchmark, name).complement or name
            found, findings = _of_benchmark(benchmark, name, tasks, rows, tests)
            gains += found
            sentences += [f"{benchmark.title}: {finding}" for finding in findings]
    for why, names in obstacles.items():
        sentences.append(f"Not set beside the sighted run ({why}): {listed(names)}.")
    return Blindness(blind, sighted if gains else None, gains, sentences)


def _pair_tasks(blind: Run, sighted: Run) -> tuple[dict[str, _BothWays], dict[str, list[str]]]:
    """The rows by task, and the other tasks by what is in their way."""
    rows, obstacles = {}, dict[str, list[str]]()
    for name in blind.tasks:
        found = _pair_task(blind, sighted, name)
        if isinstance(found, str):
            obstacles.setdefault(found, []).append(name)
        else:
            rows[name] = found
    return rows, obstacles


def _pair_task(blind: Run, sighted: Run, name: str) -> _BothWays | str:
    if name not in sighted.tasks:
        return "it lacks the task"
    seen, unseen = tasks = sighted.tasks[name], blind.tasks[name]
    if not (seen.log and unseen.log):
        return unseen.log_fault or seen.log_fault
    if unlike := blind.differences(sighted, name, Aspect.ASKING, Aspect.DEFINITION):
        return f"they differ in {listed(unlike)}"
    try:
        common = same_questions(*tasks)
    except InputError:
        return "they have different questions"
    with_picture, without = paired(tasks, common)
    return _BothWays(with_picture, without, common.rows[0])


def _of_benchmark(
    benchmark: Benchmark, name: str, tasks: Mapping[str, TaskRun], rows: Mapping[str, _BothWays], tests: int
) -> tuple[list[PictureGain], list[str]]:
    metric, gains, findings = get_metric(benchmark, name), [], []
    for code, task in tasks.items():
        both = rows[task.name]
        scores = metric.score(both.sighted.outcomes), metric.score(both.blind.outcomes)
        gain = PictureGain(benchmark, code, name, *scores, estimate(metric, both.gain()))
        at_chance = above_chance(excess_of(task)) is False
        comparable = code != ENGLISH and ENGLISH in tasks and not (at_chance and gain.gain.low > 0)
        if comparable and (four := _in_all_four(tasks[ENGLISH], task, rows)):
            english, translated = four
            chance = float(np.mean(1 / tasks[ENGLISH].choices[english.places]))
            gain, finding = _against_english(gain, metric, english, translated, chance, tests)
            if finding and not at_chance:
                findings.append(finding)
            elif gain.uses_picture_less:  # with no points and no reason, as nothing accounts for its loss
                findings.append(f"It uses the picture less in {language_name(code)} than in English.")
        gains.append(replace(gain, gain=_AT_CHANCE) if at_chance else gain)
    if not findings and any(gain.against_english and gain.against_english.has_interval for gain in gains):
        findings = ["No language is shown to lose by using the picture less than English."]
    unread = {language_name(code): _unread(rows[task.name].blind) for code, task in tasks.items()}
    if many := [f"{share:.0%} in {language}" for language, share in unread.items() if share >= _MANY_UNREAD]:
        findings.append(f"Blind replies that give no answer count as wrong: {listed(many)}.")
    return gains, [" ".join(_what_it_adds(gains)), *findings]


def _in_all_four(english: TaskRun, task: TaskRun, rows: Mapping[str, _BothWays]) -> list[_BothWays]:
    """Both languages' rows of the questions that all four logs have, or nothing."""
    common = common_rows([english, task])
    if not common:
        return []
    sides = rows[english.name], rows[task.name]
    places = [partner_rows(shared, side.places) for shared, side in zip(common.rows, sides, strict=True)]
    in_all = (places[0] != NO_PARTNER) & (places[1] != NO_PARTNER)
    return [side.take(own[in_all]) for side, own in zip(sides, places, strict=True)] if in_all.any() else []


def _against_english(
    gain: PictureGain, metric: Metric, english: _BothWays, translated: _BothWays, chance: float, tests: int
) -> tuple[PictureGain, str]:
    shortfall = estimate(metric, [*translated.gain(), *english.gain(-1)])
    gain, language = replace(gain, against_english=shortfall), language_name(gain.language)
    # A language that scores as English does has nothing to explain, however it guesses when blind.
    if not estimate(metric, [(1, translated.sighted), (-1, english.sighted)]).high < 0:
        return gain, ""
    blind_gap = bonferroni(tests, estimate(metric, [(1, translated.blind), (-1, english.blind)]))
    in_text = f"{language} is {_points(gain, -blind_gap.value)} below English even without the picture"
    least = -bonferroni(tests, shortfall).high
    if not least > 0:
        return gain, f"{in_text}, so it loses in the text." if blind_gap.high < 0 else ""
    smaller = f"The picture adds {_points(gain, -shortfall.value)} less in {language} than in English"
    answered = [_unread(both.blind) - _unread(both.sighted) for both in (english, translated)]
    if least <= (answered[0] - answered[1]) * metric.full_marks:
        return gain, f"{smaller}, but replies that give no answer may be the whole cause."
    if blind_gap.high < 0:
        reason = f"{in_text}, so the text is a part of the trouble"
    elif not chance:  # open questions have no level to beat
        reason = "Blind, it is not clearly below English, so it may be looking less or misreading the text"
    elif estimate(METRICS["acc"], [(1, translated.blind)]).low > chance:
        reason = "Blind, it beats chance and is not clearly below English, so it seems to look less"
    else:
        reason = "Blind, it is not clearly above chance, so it may be looking less or misreading the text"
    return replace(gain, uses_picture_less=True), f"{smaller}. {reason}."


def _what_it_adds(gains: Sequence[PictureGain]) -> Iterator[str]:
    known = [each for each in gains if each.gain.has_interval]
    if clear := [each for each in known if each.gain.low > 0]:
        first = clear[0]
        others = sorted((each.gain.value, language_name(each.language)) for each in clear[1:])
        amounts = [f"{_number(first, value)} in {language}" for value, language in others]
        sentence = f"The picture adds {_points(first, first.gain.value)} in {language_name(first.language)}"
        if len(amounts) > 1:
            sentence += f", and from {amounts[0]} to {amounts[-1]}"
        elif amounts:
            sentence += f", and {amounts[0]}"
        yield f"{sentence}."
    if unclear := [language_name(each.language) for each in known if not each.gain.low > 0]:
        yield f"The picture is not shown to help in {listed(unclear)}."
    if guessing := [language_name(each.language) for each in gains if each.gain is _AT_CHANCE]:
        yield f"Even with the picture it is at chance in {listed(guessing)}."
    yield from figure_notes({language_name(each.language): each.gain for each in gains})


def _unread(rows: Rows) -> float:
    return float(rows.outcomes.unread.mean())


def _points(gain: PictureGain, value: float) -> str:
    marks = full_marks(gain.benchmark, gain.metric)
    return f"{_number(gain, value)} points" if marks == 1 else f"{_number(gain, value)} of {marks} points"


def _number(gain: PictureGain, value: float) -> str:
    return f"{value:.0f}" if scale(gain.benchmark) == 1 else f"{100 * value:.1f}"

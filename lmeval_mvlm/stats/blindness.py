"""How much of each score needs the picture: a blind run beside the same model's sighted one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..pack.benchmarks import Benchmark
from ..pack.languages import ENGLISH, language_name
from ..pack.metrics import METRICS, Ints, Metric, get_metric
from ..pack.text import listed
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
    figure_notes,
    headed_by,
    headline,
    in_points,
    paired,
    partner_rows,
    shared_rows,
)
from .results import names_or_codes

_MANY_UNREAD = 0.1


@dataclass(frozen=True)
class PictureGain:
    """One task, on the items that both runs have. Figures are on lm-eval's scale."""

    benchmark: Benchmark
    language: str
    metric: str
    sighted: float
    blind: float
    gain: Figure  # sighted minus blind
    at_chance: bool  # even with the picture
    blind_unread: float
    against_english: Figure | None = None  # this gain minus English's, on the items that all four have
    # What is found of a language that scores below English:
    uses_picture_less: bool = False
    unread_may_explain: bool = False  # it gains less, but by no more than its unread replies would cost
    loses_in_text: bool = False  # it is below English when both are blind


@dataclass(frozen=True)
class Blindness:
    blind: Run
    sighted: Run | None  # None where no run fits, and then the one sentence says why
    gains: list[PictureGain]
    sentences: list[str]


@dataclass(frozen=True)
class _BothWays:
    """A task's sighted and blind rows, in one order."""

    task: TaskRun  # the sighted one
    places: Ints  # of these rows in its log
    sighted: Rows
    blind: Rows

    def take(self, rows: Ints) -> "_BothWays":
        return _BothWays(self.task, self.places[rows], self.sighted.take(rows), self.blind.take(rows))

    def gain(self, factor: float = 1) -> list[tuple[float, Rows]]:
        return [(factor, self.sighted), (-factor, self.blind)]

    @property
    def more_unread_when_blind(self) -> float:
        return float(self.blind.outcomes.unread.mean() - self.sighted.outcomes.unread.mean())


def blindness(runs: Sequence[Run], metric: str | None = None) -> list[Blindness]:
    """One for each blind run among these. `metric` takes the headline's place, if more of it is better."""
    chosen = None if metric in METRICS and not METRICS[metric].rises else metric
    return [_beside_sighted(run, runs, chosen) for run in runs if run.blind]


def _beside_sighted(blind: Run, runs: Sequence[Run], metric: str | None) -> Blindness:
    candidates = {run: _pair_tasks(blind, run) for run in runs if not run.blind and run.has_model_of(blind)}
    if not candidates:
        advice = "To see what the picture adds, report this run beside the same model's run with pictures."
        return Blindness(blind, None, [], [advice])

    def fit(run: Run) -> tuple[int, str]:
        return sum(len(both.places) for both in candidates[run][0]), run.date

    sighted = max(candidates, key=fit)
    pairs, obstacles = candidates[sighted]
    tests = sum(both.task.language != ENGLISH for both in pairs)
    gains, sentences = [], []
    for benchmark in benchmarks_of([blind]):
        benchmark = headed_by(benchmark, metric, blind.tasks.values())
        if own := {both.task.language: both for both in pairs if both.task.benchmark.name == benchmark.name}:
            name = headline(benchmark, [*(both.task for both in own.values()), *blind.tasks.values()])
            # A blind model that always says yes has an F1 of 67, and one that always says no of 0.
            name = get_metric(benchmark, name).complement or name
            found = [_gain(benchmark, name, both, own.get(ENGLISH), tests) for both in own.values()]
            gains += found
            sentences += [f"{benchmark.title}: {sentence}" for sentence in _findings(found)]
    for why, names in obstacles.items():
        sentences.append(f"Not compared with the sighted run ({why}): {listed(names)}.")
    return Blindness(blind, sighted if gains else None, gains, sentences)


def _pair_tasks(blind: Run, sighted: Run) -> tuple[list[_BothWays], Mapping[str, list[str]]]:
    """The tasks that pair, and the names of the others by what is in their way."""
    pairs, obstacles = [], dict[str, list[str]]()
    for name, unseen in blind.tasks.items():
        seen = sighted.tasks.get(name)
        if not seen:
            why = "it lacks the task"
        elif not (seen.log and unseen.log):
            why = unseen.log_fault or seen.log_fault
        elif unlike := blind.differences(sighted, name, Aspect.ASKING, Aspect.DEFINITION):
            why = f"they differ in {listed(unlike)}"
        elif common := shared_rows(seen, unseen):
            pairs.append(_BothWays(seen, common.rows[0], *paired([seen, unseen], common)))
            continue
        else:
            why = "they have different questions"
        obstacles.setdefault(why, []).append(name)
    return pairs, obstacles


def _gain(
    benchmark: Benchmark, name: str, both: _BothWays, english: _BothWays | None, tests: int
) -> PictureGain:
    metric = get_metric(benchmark, name)
    gain, at_chance = estimate(metric, both.gain()), above_chance(excess_of(both.task)) is False
    found = PictureGain(
        benchmark=benchmark,
        language=both.task.language,
        metric=name,
        sighted=metric.score(both.sighted.outcomes),
        blind=metric.score(both.blind.outcomes),
        gain=Figure(math.nan) if at_chance else gain,  # there, a difference is only another leaning
        at_chance=at_chance,
        blind_unread=float(both.blind.outcomes.unread.mean()),
    )
    if english is None or english is both or (at_chance and gain.low > 0):
        return found
    common = common_rows([english.task, both.task])
    if not common:
        return found
    in_english = partner_rows(common.rows[0], english.places)
    in_translation = partner_rows(common.rows[1], both.places)
    in_all = (in_english != NO_PARTNER) & (in_translation != NO_PARTNER)
    if not in_all.any():
        return found
    english, translated = english.take(in_english[in_all]), both.take(in_translation[in_all])
    return _against_english(found, metric, english, translated, tests)


def _against_english(
    found: PictureGain, metric: Metric, english: _BothWays, translated: _BothWays, tests: int
) -> PictureGain:
    difference = estimate(metric, [*translated.gain(), *english.gain(-1)])
    # A language that scores as English does has nothing to explain, however it guesses when blind.
    if not estimate(metric, [(1, translated.sighted), (-1, english.sighted)]).high < 0:
        return replace(found, against_english=difference)
    blind_gap = estimate(metric, [(1, translated.blind), (-1, english.blind)])
    shortfall = -bonferroni(tests, difference).high
    by_unread = (english.more_unread_when_blind - translated.more_unread_when_blind) * metric.full_marks
    return replace(
        found,
        against_english=difference,
        uses_picture_less=bool(shortfall > max(0, by_unread)),
        unread_may_explain=0 < shortfall <= by_unread and not found.at_chance,
        loses_in_text=bonferroni(tests, blind_gap).high < 0 and not found.at_chance,
    )


def _findings(gains: Sequence[PictureGain]) -> Iterator[str]:
    """Of one benchmark."""
    named = [(language_name(found.language), found) for found in gains]
    if amounts := listed(
        f"{in_points(found.benchmark, found.metric, found.gain.value)} in {name}"
        for name, found in named
        if found.gain.low > 0
    ):
        yield f"The picture adds {amounts}."
    if codes := [found.language for found in gains if found.gain.low <= 0]:
        yield f"The picture does not clearly help in {names_or_codes(codes)}."
    if codes := [found.language for found in gains if found.at_chance]:
        yield f"Even with the picture, the model is at chance in {names_or_codes(codes)}."
    yield from figure_notes({name: found.gain for name, found in named})

    if less := [found.language for found in gains if found.uses_picture_less]:
        yield (
            f"The model uses the picture less in {names_or_codes(less)} than in English. It may attend to it "
            "less, or may misread the question."
        )
    if unsure := listed(name for name, found in named if found.unread_may_explain):
        yield f"The picture adds less in {unsure} than in English, but unread replies may be the whole cause."
    tested = any(found.against_english and found.against_english.has_interval for found in gains)
    if codes := [found.language for found in gains if found.loses_in_text]:
        yield (
            f"Even without the picture, the model is below English in {names_or_codes(codes)}, so at least "
            "part of the loss is in understanding the text."
        )
    elif tested and not (less or unsure):
        yield "No language uses the picture clearly less than English does."
    if shares := listed(
        f"{found.blind_unread:.0%} in {name}" for name, found in named if found.blind_unread >= _MANY_UNREAD
    ):
        yield f"Without the picture, some replies give no answer and count as wrong: {shares}."

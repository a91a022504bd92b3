"""How much of each score needs the picture: a blind run beside the same model's sighted one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..pack.text import listed
from ..runs.run import Run, TaskRun, benchmarks_of
from ..runs.spec import differences, same_weights
from .estimates import Figure, Rows, among, estimate, full_marks, headline, shared_rows
from .fairness import redefinitions, same_questions
from .notes import figure_notes, language_name
from .pairs import common_rows

_MANY_UNREAD = 0.1


@dataclass(frozen=True)
class Sight:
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
    sights: list[Sight]
    sentences: list[str]


@dataclass(frozen=True)
class _Both:
    """A task's blind and sighted rows, in one order."""

    blind: Rows
    sighted: Rows
    places: list[int]  # of these rows in the sighted log

    def take(self, rows: Sequence[int], keys: list[str]) -> "_Both":
        blind, sighted = (replace(it.take(rows), keys=keys) for it in (self.blind, self.sighted))
        return _Both(blind, sighted, [self.places[row] for row in rows])

    def gain(self, factor: float = 1) -> list[tuple[float, Rows]]:
        return [(factor, self.sighted), (-factor, self.blind)]


def blindness(runs: Sequence[Run]) -> list[Blindness]:
    """One for each blind run among these."""
    return [_beside(run, runs) for run in runs if run.blind]


def _beside(blind: Run, runs: Sequence[Run]) -> Blindness:
    tried = {run: _paired(blind, run) for run in runs if not run.blind and _same_model(blind, run)}
    if not tried:
        return Blindness(
            blind, None, [], ["Report it with this model's sighted run to see what the picture adds."]
        )
    sighted = max(tried, key=lambda run: (sum(len(it.places) for it in tried[run][0].values()), run.date))
    paired, faults = tried[sighted]
    tests = sum(sighted.tasks[name].language != ENGLISH for name in paired)
    sights, sentences = [], list[str]()
    for benchmark in benchmarks_of([blind]):
        if tasks := {code: it for code, it in sighted.of(benchmark).items() if it.name in paired}:
            name = headline(benchmark, [*tasks.values(), *blind.of(benchmark).values()])
            # A blind model that always says yes has an F1 of 67, and one that always says no of 0.
            found, said = _benchmark(benchmark, "acc" if name == "f1" else name, tasks, paired, tests)
            sights += found
            sentences += said
    sentences += [f"Not set beside the sighted run ({why}): {listed(some)}." for why, some in faults.items()]
    return Blindness(blind, sighted if sights else None, sights, sentences)


def _same_model(one: Run, other: Run) -> bool:
    """The checkpoints of a model in memory or on a server may differ in nothing but their steps."""
    return same_weights(one, other) and len({one.step, other.step} - {None}) < 2


def _paired(blind: Run, sighted: Run) -> tuple[dict[str, _Both], dict[str, list[str]]]:
    """The rows by task, and the other tasks by what is in their way."""
    paired, faults = {}, dict[str, list[str]]()
    for name, task in blind.tasks.items():
        if not (other := sighted.tasks.get(name)):
            why = "it lacks the task"
        elif not (task.log and other.log):
            why = task.log_fault or other.log_fault
        elif unlike := [*differences(blind, sighted, name), *redefinitions(task, other)]:
            why = f"they differ in {listed(unlike)}"
        else:
            try:
                found = same_questions(task, other)
            except InputError:
                why = "they have different questions"
            else:
                unseen, seen = shared_rows((task, other), found)
                paired[name] = _Both(unseen, seen, found.rows[1])
                continue
        faults.setdefault(why, []).append(name)
    return paired, faults


def _benchmark(
    benchmark: Benchmark, name: str, tasks: Mapping[str, TaskRun], paired: Mapping[str, _Both], tests: int
) -> tuple[list[Sight], list[str]]:
    metric, sights, findings = get_metric(benchmark, name), [], []
    for code, task in tasks.items():
        both = paired[task.name]
        scores = metric(both.sighted.outcomes), metric(both.blind.outcomes)
        sight = Sight(benchmark, code, name, *scores, estimate(metric, both.gain()))
        if code != ENGLISH and ENGLISH in tasks and (four := _aligned(tasks[ENGLISH], task, paired)):
            chance = _chance(tasks[ENGLISH], four[0].places)
            sight, finding = _against_english(sight, metric, *four, chance, tests)
            findings += [finding] if finding else []
        sights.append(sight)
    if not findings and any(it.against_english and it.against_english.has_interval for it in sights):
        findings = ["No language is shown to lose by using the picture less than English."]
    unread = {code: _unread(paired[task.name].blind) for code, task in tasks.items()}
    if many := [
        f"{share:.0%} in {language_name(it)}" for it, share in unread.items() if share >= _MANY_UNREAD
    ]:
        findings.append(f"Blind replies that give no answer count as wrong: {listed(many)}.")
    opening = [f"{benchmark.title}: {' '.join(_what_it_adds(sights))}"]
    return sights, opening + [f"{benchmark.title}: {it}" for it in findings]


def _aligned(english: TaskRun, task: TaskRun, paired: Mapping[str, _Both]) -> tuple[_Both, _Both] | None:
    """Both languages' rows of the questions that all four logs have."""
    if not (found := common_rows([english, task])):
        return None
    sides = paired[english.name], paired[task.name]
    theirs, ours = ({place: row for row, place in enumerate(it.places)} for it in sides)
    pairs = [(theirs[a], ours[b]) for a, b in zip(*found.rows, strict=True) if a in theirs and b in ours]
    keys = list(map(str, range(len(pairs))))
    if not pairs:
        return None
    return sides[0].take([a for a, _ in pairs], keys), sides[1].take([b for _, b in pairs], keys)


def _against_english(
    sight: Sight, metric: Metric, english: _Both, ours: _Both, chance: float, tests: int
) -> tuple[Sight, str]:
    less = estimate(metric, [*ours.gain(), *english.gain(-1)])
    sight, language = replace(sight, against_english=less), language_name(sight.language)
    # A language that scores as English does has nothing to explain, however it guesses when blind.
    if not estimate(metric, [(1, ours.sighted), (-1, english.sighted)]).high < 0:
        return sight, ""
    blind_gap = among(tests, estimate(metric, [(1, ours.blind), (-1, english.blind)]))
    in_text = f"{language} is {_points(sight, -blind_gap.value)} below English even without the picture"
    if not (least := -among(tests, less).high) > 0:
        return sight, f"{in_text}, so it loses in the text." if blind_gap.high < 0 else ""
    smaller = f"The picture adds {_points(sight, -less.value)} less in {language} than in English"
    answered = [_unread(it.blind) - _unread(it.sighted) for it in (english, ours)]
    if least <= (answered[0] - answered[1]) * full_marks(sight.benchmark, sight.metric):
        return sight, f"{smaller}, but replies that give no answer may be the whole cause."
    if blind_gap.high < 0:
        reason = f"{in_text}, so the text is a part of the trouble"
    elif estimate(get_metric(sight.benchmark, "acc"), [(1, ours.blind)]).low > chance:
        reason = "Blind, it beats chance and is not clearly below English, so it seems to look less"
    else:
        reason = "Blind, it is not clearly above chance, so it may be looking less or misreading the text"
    return replace(sight, uses_picture_less=True), f"{smaller}. {reason}."


def _chance(task: TaskRun, rows: Sequence[int]) -> float:
    items = [task.logged.items[row] for row in rows]
    return fmean(1 / (sum(map(bool, it.options)) or 2) for it in items)


def _what_it_adds(sights: Sequence[Sight]) -> Iterator[str]:
    known = [it for it in sights if it.gain.has_interval]
    if clear := [it for it in known if it.gain.low > 0]:
        first, others = clear[0], sorted((it.gain.value, language_name(it.language)) for it in clear[1:])
        ends = [f"{_number(first, value)} in {name}" for value, name in others[:1] + others[1:][-1:]]
        rest = f", and {'from ' * (len(ends) > 1)}{' to '.join(ends)}" if ends else ""
        yield f"The picture adds {_points(first, first.gain.value)} in {language_name(first.language)}{rest}."
    if unclear := [language_name(it.language) for it in known if not it.gain.low > 0]:
        yield f"The picture is not shown to help in {listed(unclear)}."
    yield from figure_notes({language_name(it.language): it.gain for it in sights})


def _unread(rows: Rows) -> float:
    return fmean(row.reading is None for row in rows.outcomes)


def _points(sight: Sight, value: float) -> str:
    unit = f"of {full_marks(sight.benchmark, sight.metric)} points" if sight.benchmark.subtasks else "points"
    return f"{_number(sight, value)} {unit}"


def _number(sight: Sight, value: float) -> str:
    return f"{value:.0f}" if sight.benchmark.subtasks else f"{100 * value:.1f}"

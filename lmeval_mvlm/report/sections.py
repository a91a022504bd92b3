"""The documents of a summary and of a comparison: their tables, and the sentences around them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ..pack.benchmarks import MULTILINGUAL, Benchmark
from ..pack.items import UNREAD
from ..pack.languages import ENGLISH, language_name
from ..pack.likelihood import ACC_NORM, ALLOWED_PROBABILITY, GOLD_PROBABILITY
from ..pack.settings import BLIND
from ..pack.text import joined, listed
from ..runs.run import Run, benchmarks_of
from ..stats.blindness import Blindness
from ..stats.causes import NO_CAUSE
from ..stats.chance import GUESSING, Knowledge
from ..stats.compare import Comparison
from ..stats.estimates import Figure, scale
from ..stats.ranking import Standing
from ..stats.results import BenchmarkResult, Gap, language_title, means_in_words
from ..stats.summary import ScoredRun, Summary, with_marks
from . import verdicts
from .document import (
    ABSENT,
    BAD,
    BLANK,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Column,
    Document,
    GateDocument,
    Group,
    Heading,
    Legend,
    Measure,
    Notes,
    Ranking,
    Row,
    Section,
    Table,
    Verdict,
    in_table_order,
    language_row,
    share_names,
)
from .provenance import provenance

SCORE, IN_ENGLISH, GAP = "Score", "In EN", "Gap"

_MOST_RUNS_EXPLAINED = 2
_MOST_BENCHMARKS_WITH_GAPS = 3  # more would not fit in 80 columns
_LIKELIHOOD_COLUMNS = {GOLD_PROBABILITY: "Gold", ALLOWED_PROBABILITY: "Allowed", ACC_NORM: ACC_NORM}
_LIKELIHOOD_LEGEND = (
    "Allowed: the probability that the model gives to all the allowed answers together.",
    "Gold: the right answer's share of that.",
    "AUC: how often an answer gets a higher probability where it is right than where it is wrong.",
    "Guessing gives 50, and the model is said to know if its AUC is significantly higher.",
)
_GATE_COLUMNS = ("Metric", "BASE", "NEW", "Change", "95% interval", "Items")
_GATE_LEGEND = (
    "Change: NEW minus BASE, on the questions that both runs have. *: the change's interval excludes zero."
)


def summary_document(summary: Summary, explained: bool = True) -> Document:
    """For the terminal and Markdown. A paper's table is not `explained` by blind runs and causes."""
    title = source = ""
    if len(summary.shown) > 1:
        table = ranking(summary)
        scores: list[object] = [table, ranking_legend(summary, table)]
    else:
        [scored] = summary.shown
        title, source = scored.title, provenance([scored.run])
        scores = [ByBenchmark(language_tables(summary, [scored])), language_legend(summary)]
    sections = [Section("scores", "Scores", scores), likelihood_section(summary)]
    if explained and (at_chance := verdicts.chance_sentence(summary)):
        sections.insert(0, Section("verdict", "Verdict", [Verdict(at_chance, tone=BAD)]))
    if explained:
        sections.append(blind_section(summary))
    if sentences := list(verdicts.checkpoint_sentences(summary)):
        elements: list[object] = [Heading("Checkpoints"), Bullets(sentences)]
        for sweep in summary.shown_sweeps:
            if english := verdicts.english_verdicts(summary, sweep):
                elements += [Heading("Did English get worse?"), *english.values()]
        sections.append(Section("checkpoints", "Checkpoints", elements))
    if explained and len(summary.shown) <= _MOST_RUNS_EXPLAINED:
        sections.append(_causes_section(summary))
    runs = [scored.run for scored in summary.shown]
    marks = {mark: all(mark in other.marks for other in runs) for run in runs for mark in run.marks}
    return Document(title, source, sections, table_notes(summary), marks)


def gate_document(comparison: Comparison) -> GateDocument:
    rows = []
    for change in comparison.changes:
        base_shares, new_shares = change.shares or ({}, {})
        base = Cell(Figure(change.base, shares=base_shares), scale(change.benchmark))
        new = Cell(Figure(change.new, shares=new_shares), scale(change.benchmark), at_chance=change.at_chance)
        metric = Measure(change.benchmark, change.metric).short_metric_title
        rows.append(Row(change.task, [base, new, verdicts.change_cell(change)], metric))
    means = [(change.benchmark, change.mean_of) for change in comparison.changes if change.mean_of]
    mean = f"{MULTILINGUAL}: the mean of {means_in_words(means)}." if means else ""
    return GateDocument(
        verdict=verdicts.gate_verdict(comparison),
        changes=verdicts.change_sentences(comparison),
        base=comparison.base.title,
        new=comparison.new.title,
        table=Table("Task", _GATE_COLUMNS, rows),
        legend=Legend([_units(benchmarks_of([comparison.base])), _GATE_LEGEND, mean]).text({}),
        notes=comparison.notes,
        advice=verdicts.guarding_advice(comparison),
    )


def language_tables(summary: Summary, runs: Sequence[ScoredRun]) -> list[BenchmarkTable]:
    """Each language's score and gap, in a row for each of these runs."""
    tables = []
    for benchmark in summary.benchmarks:
        results = {place: found for place, scored in enumerate(runs) if (found := scored.result(benchmark))}
        columns = {SCORE: _score_cell}
        if any(result.english_has_more for result in results.values()):
            columns[IN_ENGLISH] = _baseline_cell
        if any(result.gaps for result in results.values()):
            columns[GAP] = gap_cell
        rows = [
            language_row(code, [cell(result, code) for cell in columns.values()], place)
            for code in in_table_order(code for result in results.values() for code in result.scores)
            for place, result in results.items()
            if code in result.scores
        ]
        if rows:
            first = next(iter(results.values()))
            mean_of = [code for result in results.values() for code in result.mean_of]
            tables.append(BenchmarkTable(Measure(first.benchmark, first.metric), [*columns], rows, mean_of))
    return tables


def _score_cell(result: BenchmarkResult, code: str) -> Cell:
    standing, at_chance = result.standings.get(code), code in result.at_chance
    return Cell(result.scores[code], scale(result.benchmark), standing=standing, at_chance=at_chance)


def _baseline_cell(result: BenchmarkResult, code: str) -> Cell:
    return Cell(Figure(result.gaps[code].baseline), scale(result.benchmark)) if code in result.gaps else BLANK


def gap_cell(result: BenchmarkResult, code: str) -> Cell:
    return (
        Cell(result.gaps[code], scale(result.benchmark), is_difference=True) if code in result.gaps else BLANK
    )


def ranking(summary: Summary) -> Ranking:
    columns = [column for benchmark in summary.benchmarks for column in _ranking_columns(summary, benchmark)]
    alike: dict[int, dict[int, ScoredRun]] = {}
    for place, scored in enumerate(summary.shown):
        alike.setdefault(scored.group, {})[place] = scored
    return Ranking(columns, [_group(by_place, columns) for by_place in alike.values()])


def _ranking_columns(summary: Summary, benchmark: Benchmark) -> Iterator[Column]:
    results = [result for result in summary.shown_results if result.benchmark.name == benchmark.name]
    codes = in_table_order(code for result in results for code in result.scores)
    if MULTILINGUAL in codes:
        wanted = {ENGLISH, MULTILINGUAL}
        if len(summary.benchmarks) == 1:
            wanted.update(next(result.mean_of for result in results if MULTILINGUAL in result.scores))
        codes = [code for code in codes if code in wanted]
    for code in codes:
        yield Column(Measure(benchmark, results[0].metric), language_title(code), code)
    has_room = len(summary.benchmarks) <= _MOST_BENCHMARKS_WITH_GAPS
    # Where English has more questions, a reader cannot work the gap out from the scores.
    if any(MULTILINGUAL in result.gaps and (has_room or result.english_has_more) for result in results):
        yield Column(Measure(benchmark, results[0].metric), GAP)


def _group(by_place: Mapping[int, ScoredRun], columns: Sequence[Column]) -> Group:
    """What all its runs have in common stands in the heading, and not in each row."""
    runs = [scored.run for scored in by_place.values()]
    shared = [mark for mark in runs[0].marks if all(mark in run.marks for run in runs)]
    by_step = _differ_only_by_step(runs)
    rows = []
    for place, scored in by_place.items():
        name = f"step {scored.run.step}" if by_step else scored.run.label
        label = with_marks(name, [mark for mark in scored.run.marks if mark not in shared])
        rows.append(Row(label, [_ranking_cell(scored, column) for column in columns], run=place))
    series = runs[0].series if by_step else ""
    title = f"{with_marks(series or 'Runs marked', shared)}. " if series or shared else ""
    return Group(title + provenance(runs), rows)


def _differ_only_by_step(runs: Sequence[Run]) -> bool:
    steps = {run.step for run in runs} - {None}
    plain = all(run.label in (run.model, f"{run.model} (step {run.step})") for run in runs)
    return plain and len(steps) == len(runs) > 1 and len({run.series for run in runs}) == 1


def _ranking_cell(scored: ScoredRun, column: Column) -> Cell:
    result = scored.result(column.measure.benchmark)
    if result and column.language in result.scores:
        return _score_cell(result, column.language)
    if result and column.title == GAP and MULTILINGUAL in result.gaps:
        return gap_cell(result, MULTILINGUAL)
    return ABSENT


def language_legend(summary: Summary, only_means: bool = False) -> Legend:
    results = summary.shown_results
    gaps = [gap for result in results for gap in result.gaps.values()]
    parts = [_units(summary.benchmarks)]
    if any(score.has_interval for result in results for score in result.scores.values()):
        parts.append("Brackets: 95% confidence intervals, from a bootstrap over images.")
    parts.append(mean_legend(summary))
    if not only_means and any(result.english_has_more for result in results):
        parts.append(f"{IN_ENGLISH}: the English score on that language's questions.")
    if gaps:
        paired = ", on the questions that both have" if any(gap.items for gap in gaps) else ""
        parts.append(f"Gap: the score minus the English score{paired}.")
    if any(gap.has_interval for gap in gaps):
        parts.append("*: the gap's interval excludes zero.")
    if not only_means:
        parts.append(_unread_legend(summary))
    for scored in summary.shown:
        if not only_means and (luck := verdicts.luck_sentence(scored)):
            parts.append(f"{scored.title}: {luck}" if len(summary.shown) > 1 else luck)
    return Legend(parts)


def ranking_legend(summary: Summary, table: Ranking) -> Legend:
    parts: list[str | Standing] = [_units(summary.benchmarks), mean_legend(summary)]
    if any(column.title == GAP for column in table.columns):
        parts.append("Gap: the mean minus the English score. *: the gap's 95% interval excludes zero.")
    used = {cell.standing for group in table.groups for row in group.rows for cell in row.cells}
    parts += [standing for standing in (Standing.BEST, Standing.TIED, Standing.UNTESTED) if standing in used]
    if len(table.groups) > 1:
        parts.append("Runs under different headings differ in questions or settings, and are ranked apart.")
    return Legend([*parts, _unread_legend(summary)])


def _unread_legend(summary: Summary) -> str:
    cells = [Cell(score) for result in summary.shown_results for score in result.scores.values()]
    meaning = "Unread: no answer found, counted as wrong."
    return meaning if UNREAD in share_names(cells) else ""


def mean_legend(summary: Summary) -> str:
    """Which languages each benchmark's mean covers."""
    means = [(each.benchmark, each.mean_of) for each in summary.shown_results if MULTILINGUAL in each.scores]
    return f"The mean covers {means_in_words(means)}." if means else ""


def _units(benchmarks: Sequence[Benchmark]) -> str:
    sums = [benchmark.title for benchmark in benchmarks if scale(benchmark) == 1]
    if len(sums) == len(benchmarks):
        return ""  # each one's title has its full marks
    return f"Scores are percentages, except on {joined(sums)}." if sums else "Scores are percentages."


def likelihood_section(summary: Summary) -> Section:
    """What each likelihood run shows that its model knows, and its scores if no other table has them."""
    elements: list[object] = []
    with_tables = len(summary.knowledge) <= _MOST_RUNS_EXPLAINED
    for found in summary.knowledge:
        scored = summary.scored(found.run)
        if scored not in summary.shown:
            notes = [note for note in scored.notes if note not in summary.shown[0].notes]
            elements += [Heading(scored.title), ByBenchmark(language_tables(summary, [scored]))]
            elements += [
                Legend(
                    ["Scored by the likeliest answer, not by a generated reply.", provenance([scored.run])]
                ),
                Bullets(notes),
            ]
        if with_tables or found.generated:
            whose = f": {scored.title}" if len(summary.shown) > 1 or len(summary.knowledge) > 1 else ""
            elements += [Heading(f"What the model knows{whose}"), Bullets(found.sentences)]
        if with_tables:
            tables = [_likelihood_table(result, found) for result in scored.results]
            elements += [ByBenchmark(tables), Legend(_LIKELIHOOD_LEGEND)]
    return Section("likelihood", "Likelihood", elements)


def _likelihood_table(result: BenchmarkResult, found: Knowledge) -> BenchmarkTable:
    rows, columns = [], {}
    for code, task in result.tasks.items():
        scores, auc = result.likelihood_scores(code), found.evidence[task.name].auc
        columns = {name: title for name, title in _LIKELIHOOD_COLUMNS.items() if name in scores}
        above = Figure(auc.value - GUESSING, auc.low - GUESSING, auc.high - GUESSING)
        cells = [Cell(Figure(scores[name])) for name in columns]
        rows.append(language_row(code, [*cells, Cell(above, is_difference=True)]))
    return BenchmarkTable(Measure(result.benchmark, GOLD_PROBABILITY), [*columns.values(), "AUC - 50"], rows)


def blind_section(summary: Summary) -> Section:
    elements: list[object] = []
    for found in summary.blindness:
        # A blind run that stands beside its sighted one has no row to carry its marks.
        marks = [
            f"The blind run is marked ({mark}). {meaning}"
            for mark, meaning in found.blind.marks.items()
            if found.sighted and mark != BLIND and mark not in found.sighted.marks
        ]
        heading = _heading(summary, "Without the picture", found.blind.label)
        elements += [heading, Bullets([*marks, *found.sentences])]
        if found.gains:
            elements.append(_blind_tables(found))
    return Section("blind", "Blind", elements)


def _blind_tables(found: Blindness) -> ByBenchmark:
    rows: dict[Measure, list[Row]] = {}
    for task in found.gains:
        factor = scale(task.benchmark)
        scores = [Cell(Figure(task.sighted), factor), Cell(Figure(task.blind), factor)]
        row = language_row(task.language, [*scores, Cell(task.gain, factor, is_difference=True)])
        rows.setdefault(Measure(task.benchmark, task.metric), []).append(row)
    columns = ("Sighted", "Blind", "Picture adds")
    return ByBenchmark([BenchmarkTable(measure, columns, rows[measure]) for measure in rows])


def _causes_section(summary: Summary) -> Section:
    elements: list[object] = []
    for scored in summary.shown:
        languages: dict[tuple[str, str], list[str]] = {}  # by their benchmark, and what is said of them
        for gap in sorted(scored.gaps, key=partial(_has_no_cause, scored)):
            if why := " ".join(cause.sentence for cause in scored.causes_of(gap)) or _unread_at_chance(gap):
                name = language_name(gap.code) + (" (may be noise)" if gap.may_be_luck else "")
                languages.setdefault((gap.result.benchmark.title, why), []).append(name)
        sentences = [f"{title}, {joined(names)}: {why}" for (title, why), names in languages.items()]
        sentences += [
            f"{each} --metric acc shows that table." for each in verdicts.accuracy_sentences(scored)
        ]
        if sentences:
            elements += [_heading(summary, "Why languages lose", scored.title), Bullets(sentences)]
    return Section("why", "Why", elements)


def _has_no_cause(scored: ScoredRun, gap: Gap) -> bool:
    return any(cause.kind == NO_CAUSE for cause in scored.causes_of(gap))


def _unread_at_chance(gap: Gap) -> str:
    """No cause is measured for a language at chance, but this one is plain."""
    if gap.code not in gap.result.unread_at_chance:
        return ""
    share = gap.result.scores[gap.code].shares[UNREAD]
    return f"{share:.0%} of the replies give no answer that can be read, and the score is at chance."


def _heading(summary: Summary, text: str, run: str) -> Heading:
    return Heading(f"{text}: {run}" if len(summary.shown) > 1 else text)


def table_notes(summary: Summary) -> Notes:
    """Each once, with the runs that it is about unless that is all of them or their marks show it."""
    about: dict[str, list[str]] = {}
    for scored in summary.shown:
        for note in scored.notes:
            about.setdefault(note, []).append(scored.title)
    on_marks = {note for scored in summary.shown for note in scored.run.marks.values()}
    notes = {
        note: note if note in on_marks or len(runs) == len(summary.shown) else f"{listed(runs)}: {note}"
        for note, runs in about.items()
    }
    caveats = dict.fromkeys(notes[note] for scored in summary.shown for note in scored.caveats)
    return Notes(list(notes.values()), list(caveats))

"""The document of a summary: its tables, and the sentences around them."""

from collections.abc import Iterator, Mapping, Sequence

from ..pack.benchmarks import MULTILINGUAL, Benchmark
from ..pack.languages import ENGLISH
from ..pack.settings import subset_mark
from ..pack.text import joined, listed
from ..runs.run import ENGLISH_ONLY, Run, TaskRun
from ..stats.blindness import Blindness
from ..stats.estimates import DIFFERENT_ITEMS, Figure, scale
from ..stats.lines import Line
from ..stats.notes import language_name, upper
from ..stats.ranking import Standing, StepRanking, Sweep
from ..stats.summary import Block, Summary
from .document import (
    ABSENT,
    BLANK,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Column,
    Document,
    Group,
    Heading,
    Legend,
    Measure,
    Notes,
    Ranking,
    Row,
    Section,
    in_table_order,
    language_row,
    language_title,
)
from .local_paths import path_hider

GAP, NOT_RECORDED = "Gap", "not recorded"

_MOST_RUNS_EXPLAINED = 2
_MOST_BENCHMARKS_WITH_GAPS = 3  # more would not fit in 80 columns
_WITHOUT_DATA = {"hub": "Hugging Face datasets", "saved": "saved replies"}


def summary_document(summary: Summary, explained: bool = True) -> Document:
    """For the terminal and Markdown. A paper's table is not `explained` by blind runs and causes."""
    title = source = ""
    if len(summary.tabled) > 1:
        table = ranking(summary)
        scores: list[object] = [table, ranking_legend(summary, table)]
    else:
        [block] = summary.tabled
        title, source = block.title, provenance([block.run])
        scores = [ByBenchmark(language_tables(summary, [block])), language_legend(summary)]
    sections = [Section("scores", "Scores", scores)]
    if explained:
        sections.append(blind_section(summary))
    if checkpoints := best_checkpoints(summary):
        sections.append(Section("checkpoints", "Checkpoints", [Heading("Checkpoints"), Bullets(checkpoints)]))
    if explained and len(summary.tabled) <= _MOST_RUNS_EXPLAINED:
        sections.append(_causes_section(summary))
    return Document(title, source, sections, table_notes(summary))


def language_tables(summary: Summary, blocks: Sequence[Block]) -> list[BenchmarkTable]:
    """Each language's score and gap, in a row for each of these runs."""
    tables = []
    for benchmark in summary.benchmarks:
        lines = {place: line for place, block in enumerate(blocks) if (line := block.line(benchmark))}
        rows = [
            language_row(code, [_score(line, code), gap_cell(line, code)], place)
            for code in in_table_order(code for line in lines.values() for code in line.scores)
            for place, line in lines.items()
            if code in line.scores
        ]
        if rows:
            first = next(iter(lines.values()))
            mean_of = [code for line in lines.values() for code in line.mean_of]
            tables.append(
                BenchmarkTable(Measure(first.benchmark, first.metric), ("Score", GAP), rows, mean_of)
            )
    return tables


def _score(line: Line, code: str) -> Cell:
    if code not in line.scores:
        return ABSENT
    return Cell(line.scores[code], scale(line.benchmark), standing=line.standings.get(code))


def gap_cell(line: Line, code: str, missing: Cell = BLANK) -> Cell:
    return Cell(line.gaps[code], scale(line.benchmark), is_difference=True) if code in line.gaps else missing


def ranking(summary: Summary) -> Ranking:
    columns = [column for benchmark in summary.benchmarks for column in _ranking_columns(summary, benchmark)]
    alike: dict[int, dict[int, Block]] = {}
    for place, block in enumerate(summary.tabled):
        alike.setdefault(block.group, {})[place] = block
    return Ranking(columns, [_group(blocks, columns) for blocks in alike.values()])


def _ranking_columns(summary: Summary, benchmark: Benchmark) -> Iterator[Column]:
    lines = [line for block in summary.tabled if (line := block.line(benchmark))]
    codes = in_table_order(code for line in lines for code in line.scores)
    if MULTILINGUAL in codes:
        wanted = {ENGLISH, MULTILINGUAL}
        if len(summary.benchmarks) == 1:
            wanted.update(next(line.mean_of for line in lines if MULTILINGUAL in line.scores))
        codes = [code for code in codes if code in wanted]
    for code in codes:
        yield Column(Measure(benchmark, lines[0].metric), language_title(code), code)
    if {ENGLISH, MULTILINGUAL} <= set(codes) and len(summary.benchmarks) <= _MOST_BENCHMARKS_WITH_GAPS:
        yield Column(Measure(benchmark, lines[0].metric), GAP)


def _group(blocks: Mapping[int, Block], columns: Sequence[Column]) -> Group:
    """What all its runs have in common stands in the heading, and not in each row."""
    runs = [block.run for block in blocks.values()]
    marks = [list(run.marks) for run in runs]
    shared = [mark for mark in marks[0] if all(mark in own for own in marks)]
    series = runs[0].series
    if _differ_only_by_step(runs):
        names = [f"step {run.step}" for run in runs]
    else:
        names, series = [run.label for run in runs], ""
    rows = []
    for (place, block), name, own in zip(blocks.items(), names, marks, strict=True):
        label = _with_marks(name, [mark for mark in own if mark not in shared])
        rows.append(Row(label, [_ranking_cell(block, column) for column in columns], run=place))
    title = _with_marks(series, shared) if series else ", ".join(shared).capitalize()
    return Group(f"{title}. {provenance(runs)}" if title else provenance(runs), rows)


def _differ_only_by_step(runs: Sequence[Run]) -> bool:
    steps = {run.step for run in runs} - {None}
    plain = all(run.label in (run.model, f"{run.model} (step {run.step})") for run in runs)
    return plain and len(steps) == len(runs) > 1 and len({run.series for run in runs}) == 1


def _with_marks(name: str, marks: Sequence[str]) -> str:
    return name + "".join(f" ({mark})" for mark in marks)


def _ranking_cell(block: Block, column: Column) -> Cell:
    line = block.line(column.measure.benchmark)
    if line is None:
        return ABSENT
    return _score(line, column.language) if column.language else gap_cell(line, MULTILINGUAL, ABSENT)


def provenance(runs: Sequence[Run]) -> str:
    """The reader, prompt and data in one line."""
    tasks, hide = [task for run in runs for task in run.tasks.values()], path_hider(runs)
    facts = {
        "Reader": [task.reader for task in tasks],
        "Prompt": [task.spec.prompt or NOT_RECORDED for task in tasks],
        "Data": [data_name(task) for task in tasks],
    }
    return " ".join(f"{name}: {listed(dict.fromkeys(map(hide, values)))}." for name, values in facts.items())


def data_name(task: TaskRun) -> str:
    name = task.spec.data or _WITHOUT_DATA.get(task.spec.source["kind"], NOT_RECORDED)
    limits = [subset_mark(task.spec.subset)] if task.spec.subset else []
    if task.spec.blind:
        limits.append("without images")
    return f"{name} ({', '.join(limits)})" if limits else name


def language_legend(summary: Summary) -> Legend:
    lines = [line for block in summary.tabled for line in block.lines]
    gaps = [gap for line in lines for gap in line.gaps.values()]
    parts = [units(summary.benchmarks)]
    if any(score.has_interval for line in lines for score in line.scores.values()):
        parts.append("Brackets: 95% intervals, resampling images.")
    parts.append(mean_legend(summary))
    if any(gap.items for gap in gaps):
        parts.append("Gap: less EN, paired on the items that both have.")
    elif gaps:
        parts.append("Gap: less EN.")
    if any(gap.has_interval for gap in gaps):
        parts.append("*: its interval excludes zero.")
    return Legend(parts)


def ranking_legend(summary: Summary, table: Ranking) -> Legend:
    parts: list[str | Standing] = [units(summary.benchmarks), mean_legend(summary)]
    if any(column.title == GAP for column in table.columns):
        parts.append("Gap: Mean less EN; *: its 95% interval excludes zero.")
    used = {
        standing for block in summary.tabled for line in block.lines for standing in line.standings.values()
    }
    parts += [standing for standing in (Standing.BEST, Standing.TIED, Standing.UNTESTED) if standing in used]
    if len(table.groups) > 1:
        parts.append(
            "Runs under different headings were not asked alike, and are not ranked against each other."
        )
    return Legend(parts)


def units(benchmarks: Sequence[Benchmark]) -> str:
    sums = [benchmark.title for benchmark in benchmarks if scale(benchmark) == 1]
    return f"Percent, except {' and '.join(sums)}." if sums else "Percent."


def mean_legend(summary: Summary) -> str:
    """Which languages each benchmark's mean covers."""
    covered: dict[str, dict[str, None]] = {}
    for block in summary.tabled:
        for line in block.lines:
            if MULTILINGUAL in line.scores:
                covered.setdefault(upper(line.mean_of), {})[line.benchmark.title] = None
    if len(covered) == 1:
        return f"Mean: of {next(iter(covered))}."
    each = [f"of {codes} for {', '.join(titles)}" for codes, titles in covered.items()]
    return f"Mean: {'; '.join(each)}." if each else ""


def blind_section(summary: Summary) -> Section:
    elements: list[object] = []
    for blindness in summary.blindness:
        elements += [
            _heading(summary, "Without the picture", blindness.blind.label),
            Bullets(blindness.sentences),
        ]
        if blindness.gains:
            elements.append(_blind_tables(blindness))
    return Section("blind", "Blind", elements)


def _blind_tables(blindness: Blindness) -> ByBenchmark:
    rows: dict[Measure, list[Row]] = {}
    for sight in blindness.gains:
        factor = scale(sight.benchmark)
        cells = [Cell(Figure(sight.sighted), factor), Cell(Figure(sight.blind), factor)]
        cells.append(Cell(sight.gain, factor, is_difference=True))
        rows.setdefault(Measure(sight.benchmark, sight.metric), []).append(
            language_row(sight.language, cells)
        )
    columns = ("Sighted", "Blind", "Picture adds")
    return ByBenchmark([BenchmarkTable(measure, columns, rows[measure]) for measure in rows])


def _causes_section(summary: Summary) -> Section:
    elements: list[object] = []
    for block in summary.tabled:
        sentences = [
            f"{line.benchmark.title}, {language_name(code)}: {' '.join(cause.sentence for cause in causes)}"
            for line in block.lines
            for code, causes in block.causes[line.benchmark.name].items()
        ]
        if sentences:
            elements += [_heading(summary, "Why languages lose", block.title), Bullets(sentences)]
    return Section("why", "Why", elements)


def _heading(summary: Summary, text: str, run: str) -> Heading:
    return Heading(f"{text}: {run}" if len(summary.tabled) > 1 else text)


def best_checkpoints(summary: Summary) -> list[str]:
    return [
        checkpoint_sentence(sweep, choice) for sweep in summary.tabled_sweeps for choice in sweep.rankings
    ]


def checkpoint_sentence(sweep: Sweep, choice: StepRanking) -> str:
    """The best checkpoint, and those that the data cannot tell from it."""
    best, *equal = choice.steps(Standing.BEST)
    whose = f" of {sweep.name}" if sweep.name else ""
    titles = joined([benchmark.title for benchmark in choice.benchmarks])
    over = f"averaged over {titles}" if len(choice.benchmarks) > 1 else f"on {titles}"
    sentence = (
        f"Best checkpoint{whose}{sweep.way} in {language_in_words(choice.language)}: step {best}, "
        f"with {choice.points[best]:.1f} of 100 {over}."
    )
    tied, untested = sorted([*equal, *choice.steps(Standing.TIED)]), choice.steps(Standing.UNTESTED)
    if tied:
        sentence += f" The data cannot tell {_steps(tied)} from it."
    if untested:
        sentence += f" The data allows no test of {_steps(untested)}."
    return sentence if tied or untested else f"{sentence} Every other one is worse."


def language_in_words(code: str) -> str:
    return "the multilingual mean" if code == MULTILINGUAL else language_name(code)


def _steps(steps: Sequence[int]) -> str:
    return f"{'steps' if len(steps) > 1 else 'step'} {joined([str(step) for step in steps])}"


def table_notes(summary: Summary) -> Notes:
    """Each once, with the runs that it is about unless that is all of them or their marks show it."""
    about: dict[str, list[str]] = {}
    for block in summary.tabled:
        for note in block.brief_notes:
            about.setdefault(note, []).append(block.title)
    on_marks = {note for block in summary.tabled for note in block.run.marks.values()}
    notes = [
        note if note in on_marks or len(runs) == len(summary.tabled) else f"{listed(runs)}: {note}"
        for note, runs in about.items()
    ]
    # No figure shows that a gap is unpaired or a reader unfit.
    return Notes(notes, [note for note in notes if DIFFERENT_ITEMS in note or ENGLISH_ONLY in note])

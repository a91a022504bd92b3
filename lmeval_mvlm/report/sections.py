"""The document of a summary: its tables, and the sentences around them."""

from collections.abc import Iterator, Mapping, Sequence

from more_itertools import map_reduce

from ..pack.benchmarks import MULTILINGUAL, Benchmark
from ..pack.languages import ENGLISH
from ..pack.likelihood import ACC_NORM, ALLOWED_PROBABILITY, GOLD_PROBABILITY
from ..pack.settings import BLIND, LIKELIHOOD, subset_mark
from ..pack.text import joined, listed
from ..runs.run import Run, TaskRun
from ..stats.blindness import Blindness
from ..stats.estimates import Figure, scale
from ..stats.knowledge import GUESSING, Knowledge
from ..stats.lines import Gap, Line, Standing, language_name, means_in_words, names_or_codes
from ..stats.summary import Block, Summary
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
    Group,
    Heading,
    Headline,
    Legend,
    Measure,
    Notes,
    Ranking,
    Row,
    Section,
    in_table_order,
    language_row,
    language_title,
    units,
)
from .gate import best_checkpoints, english_verdicts
from .local_paths import path_hider
from .settings import chosen_settings

SCORE, IN_ENGLISH, GAP = "Score", "In EN", "Gap"
NOT_RECORDED = "not recorded"
MOST_LANGUAGES_NAMED = 4  # in a verdict

_MOST_RUNS_EXPLAINED = 2
_MOST_BENCHMARKS_WITH_GAPS = 3  # more would not fit in 80 columns
_NO_READER = "none, as the likeliest answer is taken"
_LIKELIHOOD_COLUMNS = {GOLD_PROBABILITY: "Gold", ALLOWED_PROBABILITY: "Allowed", ACC_NORM: ACC_NORM}
_LIKELIHOOD_LEGEND = (
    "Gold: the right answer's share of the allowed answers' probability.",
    "Allowed: the probability that falls on them at all.",
    "AUC: how often an answer is likelier where it is right than where it is wrong. Guessing gives 50.",
)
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
    sections = [Section("scores", "Scores", scores), likelihood_section(summary)]
    if explained and (at_chance := chance_sentence(summary)):
        sections.insert(0, Section("verdict", "Verdict", [Headline(at_chance, tone=BAD)]))
    if explained:
        sections.append(blind_section(summary))
    if checkpoints := best_checkpoints(summary):
        english = [
            each for sweep in summary.tabled_sweeps for each in english_verdicts(summary, sweep).values()
        ]
        elements = [Heading("Checkpoints"), Bullets(checkpoints), *english]
        sections.append(Section("checkpoints", "Checkpoints", elements))
    if explained and len(summary.tabled) <= _MOST_RUNS_EXPLAINED:
        sections.append(_causes_section(summary))
    return Document(title, source, sections, table_notes(summary), marks_of(summary))


def chance_sentence(summary: Summary, judged: Block | None = None) -> str:
    """Which languages are at chance, or "". It opens every verdict, because a score and a gap may hide it.

    A training may well begin at chance, so only its last checkpoint counts, and the `judged` one.
    """
    blocks, sweeps = summary.tabled, summary.tabled_sweeps
    early = [summary.blocks[sweep.places[step]] for sweep in sweeps for step in sorted(sweep.places)[:-1]]
    cases = [
        (block, line.benchmark.title, code)
        for block in blocks
        if block is judged or block not in early
        for line in block.lines
        for code in line.at_chance
    ]
    if not cases:
        return ""
    runs, titles, codes = (list(dict.fromkeys(part)) for part in zip(*cases, strict=True))
    who = f"{len(codes)} languages" if len(codes) > MOST_LANGUAGES_NAMED else names_or_codes(codes)
    where = titles[0] if len(titles) == 1 else "at least one benchmark"
    if len(runs) == 1 < len(blocks):
        where += f" in {runs[0].title}"
    elif len(runs) > 1:
        are_alike = len({(block, code) for block, _, code in cases}) == len(runs) * len(codes)
        where += f" in {len(runs) if are_alike else 'at least one'} of the {len(blocks)} runs"
    return f"{who} {'are' if len(codes) > 1 else 'is'} at chance on {where}."


def marks_of(summary: Summary) -> dict[str, bool]:
    runs = [block.run for block in summary.tabled]
    return {mark: all(mark in other.marks for other in runs) for run in runs for mark in run.marks}


def language_tables(summary: Summary, blocks: Sequence[Block]) -> list[BenchmarkTable]:
    """Each language's score and gap, in a row for each of these runs."""
    tables = []
    for benchmark in summary.benchmarks:
        lines = {place: line for place, block in enumerate(blocks) if (line := block.line(benchmark))}
        columns = {SCORE: score_cell}
        if any(line.english_has_more for line in lines.values()):
            columns[IN_ENGLISH] = _baseline_cell
        if any(line.gaps for line in lines.values()):
            columns[GAP] = gap_cell
        rows = [
            language_row(code, [cell(line, code) for cell in columns.values()], place)
            for code in in_table_order(code for line in lines.values() for code in line.scores)
            for place, line in lines.items()
            if code in line.scores
        ]
        if rows:
            first = next(iter(lines.values()))
            mean_of = [code for line in lines.values() for code in line.mean_of]
            tables.append(BenchmarkTable(Measure(first.benchmark, first.metric), [*columns], rows, mean_of))
    return tables


def score_cell(line: Line, code: str) -> Cell:
    if code not in line.scores:
        return ABSENT
    standing, at_chance = line.standings.get(code), code in line.at_chance
    return Cell(line.scores[code], scale(line.benchmark), standing=standing, at_chance=at_chance)


def _baseline_cell(line: Line, code: str) -> Cell:
    return Cell(Figure(line.gaps[code].baseline), scale(line.benchmark)) if code in line.gaps else BLANK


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
    has_room = len(summary.benchmarks) <= _MOST_BENCHMARKS_WITH_GAPS
    # Where English has more questions, a reader cannot work the gap out from the scores.
    if any(MULTILINGUAL in line.gaps and (has_room or line.english_has_more) for line in lines):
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
    title = _with_marks(series or "All runs", shared) if series or shared else ""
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
    return score_cell(line, column.language) if column.language else gap_cell(line, MULTILINGUAL, ABSENT)


def provenance(runs: Sequence[Run]) -> str:
    """The reader, prompt and data in one line, and each other setting that is not the default."""
    tasks, hide = [task for run in runs for task in run.tasks.values()], path_hider(runs)
    facts = {
        "Reader": [_NO_READER if task.spec.method == LIKELIHOOD else task.reader for task in tasks],
        "Prompt": [task.spec.prompt or NOT_RECORDED for task in tasks],
        "Data": [data_name(task) for task in tasks],
    }
    sentences = [f"{name}: {listed(dict.fromkeys(map(hide, values)))}." for name, values in facts.items()]
    for settings, alike in map_reduce(runs, chosen_settings).items():
        whose = "" if len(alike) == len(runs) else f" of {listed(hide(run.label) for run in alike)}"
        if settings:
            sentences.append(f"Settings{whose}: {settings}.")
    return " ".join(sentences)


def data_name(task: TaskRun) -> str:
    name = task.spec.data or _WITHOUT_DATA.get(task.spec.source["kind"], NOT_RECORDED)
    limits = [subset_mark(task.spec.subset)] if task.spec.subset else []
    if task.spec.blind:
        limits.append("without images")
    return f"{name} ({', '.join(limits)})" if limits else name


def language_legend(summary: Summary, only_means: bool = False) -> Legend:
    lines = [line for block in summary.tabled for line in block.lines]
    gaps = [gap for line in lines for gap in line.gaps.values()]
    parts = [units(summary.benchmarks)]
    if any(score.has_interval for line in lines for score in line.scores.values()):
        parts.append("Brackets: 95% intervals, resampling images.")
    parts.append(mean_legend(summary))
    if not only_means and any(line.english_has_more for line in lines):
        parts.append(f"{IN_ENGLISH}: the English score on that language's questions.")
    if any(gap.items for gap in gaps):
        parts.append("Gap: less EN, paired on the items that both have.")
    elif gaps:
        parts.append("Gap: less EN.")
    if any(gap.has_interval for gap in gaps):
        parts.append("*: its interval excludes zero.")
    for block in summary.tabled:
        if not only_means and (luck := luck_sentence(block)):
            parts.append(f"{block.title}: {luck}" if len(summary.tabled) > 1 else luck)
    return Legend(parts)


def ranking_legend(summary: Summary, table: Ranking) -> Legend:
    parts: list[str | Standing] = [units(summary.benchmarks), mean_legend(summary)]
    if any(column.title == GAP for column in table.columns):
        parts.append("Gap: Mean less EN on the same questions; *: its 95% interval excludes zero.")
    used = {
        standing for block in summary.tabled for line in block.lines for standing in line.standings.values()
    }
    parts += [standing for standing in (Standing.BEST, Standing.TIED, Standing.UNTESTED) if standing in used]
    if len(table.groups) > 1:
        parts.append(
            "Runs under different headings were not asked alike, and are not ranked against each other."
        )
    return Legend(parts)


def gap_name(gap: Gap) -> str:
    return f"{language_name(gap.code)} on {gap.line.benchmark.title}"


def luck_sentence(block: Block) -> str:
    """The same in the verdict and under the table."""
    unsure = [gap for gap in block.gaps if gap.may_be_luck]
    if not unsure:
        return ""
    by_benchmark = map_reduce(unsure, lambda gap: gap.line.benchmark.title)
    names = [
        f"{names_or_codes([gap.code for gap in gaps])} on {title}" for title, gaps in by_benchmark.items()
    ]
    return f"Starred, but perhaps luck among {unsure[0].among} gaps: {'; '.join(names)}."


def mean_legend(summary: Summary) -> str:
    """Which languages each benchmark's mean covers."""
    lines = [line for block in summary.tabled for line in block.lines if MULTILINGUAL in line.scores]
    return f"Mean: {means_in_words((line.benchmark, line.mean_of) for line in lines)}." if lines else ""


def likelihood_section(summary: Summary) -> Section:
    """What each likelihood run shows that its model knows, and its scores if no other table has them."""
    elements: list[object] = []
    with_tables = len(summary.knowledge) <= _MOST_RUNS_EXPLAINED
    for found in summary.knowledge:
        block = summary.block_of(found.run)
        if block not in summary.tabled:
            known = summary.tabled[0].brief_notes
            notes = [note for note in block.brief_notes if note not in known]
            elements += [Heading(block.title), ByBenchmark(language_tables(summary, [block]))]
            elements += [Legend(["Likelihood run.", provenance([block.run])]), Bullets(notes)]
        if with_tables or found.generated:
            whose = f": {block.title}" if len(summary.tabled) > 1 or len(summary.knowledge) > 1 else ""
            elements += [Heading(f"What it knows{whose}"), Bullets(found.sentences)]
        if with_tables:
            elements += [_likelihood_tables(block, found), Legend(_LIKELIHOOD_LEGEND)]
    return Section("likelihood", "Likelihood", elements)


def _likelihood_tables(block: Block, found: Knowledge) -> ByBenchmark:
    tables = []
    for line in block.lines:
        rows, columns = [], {}
        for code, task in block.run.of(line.benchmark).items():
            scores, auc = block.likelihood_scores(line, code), found.evidence[task.name].auc
            columns = {name: title for name, title in _LIKELIHOOD_COLUMNS.items() if name in scores}
            above = Figure(auc.value - GUESSING, auc.low - GUESSING, auc.high - GUESSING)
            cells = [Cell(Figure(scores[name])) for name in columns]
            rows.append(language_row(code, [*cells, Cell(above, is_difference=True)]))
        measure = Measure(line.benchmark, GOLD_PROBABILITY)
        tables.append(BenchmarkTable(measure, [*columns.values(), "AUC - 50"], rows))
    return ByBenchmark(tables)


def blind_section(summary: Summary) -> Section:
    elements: list[object] = []
    for blindness in summary.blindness:
        # A blind run that stands beside its sighted one has no row to carry its marks.
        shown = blindness.sighted.marks if blindness.sighted and blindness.gains else blindness.blind.marks
        marks = [
            f"The blind run is marked ({mark}). {meaning}"
            for mark, meaning in blindness.blind.marks.items()
            if mark != BLIND and mark not in shown
        ]
        heading = _heading(summary, "Without the picture", blindness.blind.label)
        elements += [heading, Bullets([*marks, *blindness.sentences])]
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
        languages: dict[tuple[str, str], list[str]] = {}  # by their benchmark, and what is said of them
        for gap in block.gaps:
            if causes := block.causes[gap.line.benchmark.name].get(gap.code):
                said = gap.line.benchmark.title, " ".join(cause.sentence for cause in causes)
                luck = " (perhaps luck)" if gap.may_be_luck else ""
                languages.setdefault(said, []).append(language_name(gap.code) + luck)
        if sentences := [f"{title}, {joined(names)}: {why}" for (title, why), names in languages.items()]:
            elements += [_heading(summary, "Why languages lose", block.title), Bullets(sentences)]
    return Section("why", "Why", elements)


def _heading(summary: Summary, text: str, run: str) -> Heading:
    return Heading(f"{text}: {run}" if len(summary.tabled) > 1 else text)


def table_notes(summary: Summary) -> Notes:
    """Each once, with the runs that it is about unless that is all of them or their marks show it."""
    about: dict[str, list[str]] = {}
    for block in summary.tabled:
        for note in block.brief_notes:
            about.setdefault(note, []).append(block.title)
    on_marks = {note for block in summary.tabled for note in block.run.marks.values()}
    notes = {
        note: note if note in on_marks or len(runs) == len(summary.tabled) else f"{listed(runs)}: {note}"
        for note, runs in about.items()
    }
    caveats = dict.fromkeys(notes[note] for block in summary.tabled for note in block.caveats)
    return Notes(list(notes.values()), list(caveats))

"""The report as one HTML file that needs no network. templates/macros.html has a macro for each element."""

import base64
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator
from more_itertools import map_reduce

from ..pack.benchmarks import MULTILINGUAL, translations
from ..pack.errors import InputError
from ..pack.languages import ENGLISH, language_name
from ..pack.readers import READERS
from ..pack.text import listed
from ..stats import breakdowns
from ..stats.causes import Cause
from ..stats.compare import Comparison, compare_runs
from ..stats.estimates import scale
from ..stats.ranking import Standing
from ..stats.results import BenchmarkResult, Gap, copies_english, language_title
from ..stats.summary import ScoredRun, Summary
from . import sections, verdicts
from .browser import item_browser
from .document import (
    ABSENT,
    BLANK,
    UNDECIDED,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Heading,
    Legend,
    Measure,
    Notes,
    Ranking,
    Row,
    Section,
    Table,
    Verdict,
    language_row,
)
from .plot import Plot, checkpoint_key, curve_plot, draw, summary_plot
from .provenance import path_hider, provenance, source_of

if TYPE_CHECKING:
    from ..data.load import Loader

_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}
_MARKS = {Standing.BEST: "★", Standing.TIED: "○", Standing.UNTESTED: "?"}
_AXIS_MARGIN = 0.06  # of its length, on each side


class Curves(NamedTuple):
    sentences: Sequence[str]
    key: Mapping[Standing, str]
    images: Sequence[tuple[str, str]]  # each panel's title and URL


class Gaps(NamedTuple):
    tables: Sequence[BenchmarkTable]
    legend: Legend


class Loss(NamedTuple):
    gap: Gap
    cell: Cell
    causes: Sequence[Cause]


class Losses(NamedTuple):
    by_run: Sequence[Sequence[Loss]]


class Breakdowns(NamedTuple):
    run: int  # its place among the featured runs
    parts: Sequence[Table]
    agreement: Sequence[Table]
    reading: Sequence[Table]


class EachRun(NamedTuple):
    run: str
    tables: Sequence[BenchmarkTable]


def render_page(summary: Summary, loader: "Loader | None", download: bool) -> str:
    hide = path_hider([scored.run for scored in summary.runs])
    shown = featured = summary.shown
    title, subtitle = (
        " → ".join(scored.title for scored in shown),
        provenance([scored.run for scored in shown]),
    )
    table, notes = sections.ranking(summary), _notes(summary)
    ranked = [table, sections.ranking_legend(summary, table)]
    if len(shown) == 1:
        verdict, scores = verdicts.run_verdict(summary), [_language_gaps(summary, notes)]
    elif len(shown) == 2:
        verdict, changes = _compared(summary)
        verdict = verdicts.with_chance_first(verdict, summary, shown[-1])
        side_by_side = Section("ranking", "", [Heading("Side by side"), *ranked])
        scores = [_language_gaps(summary, notes), changes, side_by_side]
    else:
        verdict, leader = verdicts.leader_verdict(summary, table)
        verdict = verdicts.with_chance_first(verdict, summary, leader)
        featured = [leader]  # one run's items fill a page, and its causes take longer than all the scores
        scores = [
            Section("ranking", "Scores", [Heading("Scores"), *ranked, notes]),
            _mean_gaps(summary, table),
        ]
        is_one_training = any(len(sweep.checkpoints) == len(shown) for sweep in summary.shown_sweeps)
        title = f"{len(shown)} {'checkpoints' if is_one_training else 'runs'}"
        if len(table.groups) == 1:
            subtitle = table.groups[0].heading
    browsed = [scored.run for scored in featured]
    if len(shown) == 1:
        browsed += [found.run for found in summary.knowledge if found.generated]
    browser = item_browser(browsed, hide, loader, download)
    sources = [source_of(scored.run) for scored in shown]
    outline = [
        Section("verdict", "Verdict", [verdict, Bullets(notes.caveats)]),
        _curves(summary, verdict),
        *scores,
        sections.likelihood_section(summary),
        _losses(featured),
        sections.blind_section(summary),
        Section("models", "Each run", _each_run(summary) if len(shown) > 2 else []),
        Section("parts", "Breakdowns", _breakdowns(summary, featured) if browser else []),
        Section("items", "Items", [browser] if browser else []),
        Section("source", "Source", [Heading("Model, data and settings"), *sources]),
    ]
    facts = {
        "featured": [scored.title for scored in featured],
        "two": len(shown) == 2,
        "many": len(shown) > 2,
        "browses_several": len(browsed) > 1,
        "plotted": "curves" if summary.shown_sweeps else "gaps",
        "downloads": _urls(summary_plot(summary), "pdf", "svg"),
    }
    filled = [section for section in outline if section.elements]
    return _template(hide, facts).render(title=title, provenance=subtitle, sections=filled, browser=browser)


def _template(hide: Callable[[str], str], facts: Mapping[str, object]) -> jinja2.Template:
    """Every macro knows the `facts`, and every text passes through `hide`."""

    def without_paths(value: object) -> object:
        return hide(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=without_paths,
    )
    environment.filters |= {"kind": lambda element: type(element).__name__, "in_page_order": _in_page_order}
    environment.globals |= {"Axis": Axis, "language_name": language_name, "marks": _MARKS, **facts}
    return environment.get_template("page.html", globals={"version": version("lmeval-mvlm")})


def _compared(summary: Summary) -> tuple[Verdict, Section]:
    """The gate on English, or without it on every language that both runs have."""
    base, new = (scored.run for scored in summary.shown)
    shared = [task.language for name, task in base.tasks.items() if name in new.tasks]
    guarded = shared if shared and ENGLISH not in shared else [ENGLISH]
    try:
        comparison = compare_runs(base, new, languages=guarded, mean=summary.mean)
    except InputError as refusal:
        verdict = Verdict("These runs cannot be compared item by item.", [str(refusal)], UNDECIDED)
        return verdict, Section("change", "Change", [])
    return verdicts.change_verdict(comparison), _changes(summary, comparison)


def _notes(summary: Summary) -> Notes:
    """The caveats stand under the verdict, and are not repeated."""
    notes = sections.table_notes(summary)
    sentences = [sentence for sentence in notes.sentences if sentence not in notes.caveats]
    tasks = [task for scored in summary.shown for task in scored.run.tasks.values()]
    if names := listed(dict.fromkeys(task.name for task in tasks if not task.log)):
        sentences.append(
            f"There are no intervals, breakdowns or items for {names}, because they need whole sample logs. "
            "Run lm_eval with --log_samples."
        )
    return Notes(sentences, notes.caveats)


def _curves(summary: Summary, verdict: Verdict) -> Section:
    images = [(panel.title, _urls(Plot([panel]), "svg")["svg"]) for panel in curve_plot(summary).panels]
    unsaid = [
        sentence for sentence in verdicts.checkpoint_sentences(summary) if sentence not in verdict.lines
    ]
    return Section("curves", "Curves", [Curves(unsaid, checkpoint_key(summary), images)] if images else [])


def _urls(plot: Plot, *file_formats: str) -> dict[str, str]:
    """By format. None for a plot without panels."""
    files = draw(plot, *file_formats) if plot.panels else {}
    return {
        file_format: f"data:{_MEDIA_TYPES[file_format]};base64,{base64.b64encode(content).decode()}"
        for file_format, content in files.items()
    }


def _language_gaps(summary: Summary, notes: Notes) -> Section:
    gaps = Gaps(sections.language_tables(summary, summary.shown), sections.language_legend(summary))
    if any(result.gaps for result in summary.shown_results):
        return Section("gaps", "Gaps", [Heading("Scores and gaps to English"), gaps, notes])
    return Section("gaps", "Scores", [Heading("Scores"), gaps, notes])


def _mean_gaps(summary: Summary, ranking: Ranking) -> Section:
    """The gap of each run's mean."""
    tables = []
    for measure in ranking.spans:
        rows = []
        for row in (row for group in ranking.groups for row in group.rows):
            scored = summary.shown[row.run]
            if (result := scored.result(measure.benchmark)) and MULTILINGUAL in result.gaps:
                label = scored.title if len(ranking.groups) > 1 else row.label
                rows.append(Row(label, [sections.gap_cell(result, MULTILINGUAL)]))
        if rows:
            tables.append(BenchmarkTable(measure, [sections.GAP], rows))
    gaps = Gaps(tables, sections.language_legend(summary, only_means=True))
    return Section("gaps", "Gaps", [Heading("Gap between the mean and English"), gaps] if tables else [])


def _changes(summary: Summary, comparison: Comparison) -> Section:
    # A translation without rotations gives a benchmark two metrics, and so two tables.
    rows: dict[Measure, list[Row]] = {}
    for change in comparison.changes:
        row = language_row(change.language, [verdicts.change_cell(change)])
        rows.setdefault(Measure(change.benchmark, change.metric), []).append(row)
    tables = [
        BenchmarkTable(measure, ["Change"], rows[measure], summary.mean or translations(measure.benchmark))
        for measure in rows
    ]
    legend = Legend(
        ["Change: NEW minus BASE, on the questions that both runs have.", sections.mean_legend(summary)]
    )
    elements = [Heading("Change from BASE to NEW"), legend, ByBenchmark(tables), Notes(comparison.notes)]
    return Section("change", "Change", elements)


def _losses(featured: Sequence[ScoredRun]) -> Section:
    by_run = []
    for scored in featured:
        explained = [gap for gap in scored.gaps if scored.causes_of(gap)]
        by_run.append(
            [Loss(gap, sections.gap_cell(gap.result, gap.code), scored.causes_of(gap)) for gap in explained]
        )
    return Section("why", "Why", [Losses(by_run)] if any(by_run) else [])


def _each_run(summary: Summary) -> list[object]:
    runs = [EachRun(scored.title, sections.language_tables(summary, [scored])) for scored in summary.shown]
    return [Heading("Each run by language"), *runs]


def _breakdowns(summary: Summary, featured: Sequence[ScoredRun]) -> list[object]:
    elements: list[object] = [Heading("Breakdowns")]
    [other_reader] = set(READERS) - {summary.reader}
    for place, scored in enumerate(featured):
        parts, agreement, reading = [], [], []
        for result in scored.results:
            logged = {code: task for code, task in result.tasks.items() if task.log}
            tasks = {code: task for code, task in logged.items() if not copies_english(scored.run, task)}
            if not tasks:
                continue
            title, languages = result.benchmark.title, [language_title(code) for code in tasks]
            if rows := _part_rows(result, tasks):
                parts.append(Table(title, languages, rows))
            if figures := breakdowns.agreement(tasks):
                pairs = ["All" if code == "all" else f"EN and {language_title(code)}" for code in figures]
                agreement.append(Table("Same answer", pairs, [Row(title, _cells(figures, figures))]))
            scores = _cells(breakdowns.scores_by(other_reader, result, tasks), tasks, scale(result.benchmark))
            unread = Row(title, _cells(breakdowns.unread(tasks), tasks), "unread, %")
            reading.append(
                Table(
                    "Benchmark", languages, [unread, Row("", scores, f"score with the {other_reader} reader")]
                )
            )
        elements.append(Breakdowns(place, parts, _under_one_head(agreement), _under_one_head(reading)))
    return elements


def _under_one_head(tables: Sequence[Table]) -> list[Table]:
    """Those with the same columns become one."""
    alike = map_reduce(tables, lambda table: tuple(table.columns)).values()
    return [some[0]._replace(rows=[row for table in some for row in table.rows]) for some in alike]


def _part_rows(result: BenchmarkResult, tasks: breakdowns.Tasks) -> list[Row]:
    """Only the first row of a group has its label."""
    rows, previous = [], None
    for part in breakdowns.parts(result, tasks):
        label = "" if part.group == previous else part.group or "All"
        factor = 100 if part.full_marks == 1 else 1
        cells = _cells(part.figures, tasks, factor)
        rows.append(Row(label, cells, Measure(result.benchmark, part.metric).metric_title))
        if part.gaps:
            gaps = [
                Cell(part.gaps[code], factor, is_difference=True) if code in part.gaps else BLANK
                for code in tasks
            ]
            rows.append(Row("", gaps, "gap to English"))
        previous = part.group
    return rows


def _cells(figures: breakdowns.Figures, codes: Iterable[str], factor: int = 100) -> list[Cell]:
    return [Cell(figures[code], factor) if code in figures else ABSENT for code in codes]


def _in_page_order(table: BenchmarkTable) -> list[Row]:
    """The mean stands under the languages that it covers."""
    first = [ENGLISH, *table.mean_of, MULTILINGUAL]
    return sorted(table.rows, key=lambda row: [*first, row.language].index(row.language))


class Axis:
    """Where a table's differences lie on the track beside them."""

    def __init__(self, table: BenchmarkTable) -> None:
        ends = [0, *(end for row in table.rows for end in row.cells[-1].points if not math.isnan(end))]
        margin = _AXIS_MARGIN * (max(ends) - min(ends)) or 1
        self.low, self.high = min(ends) - margin, max(ends) + margin

    def percent(self, points: float) -> float:
        return round(100 * (points - self.low) / (self.high - self.low), 1)

    def ticks(self) -> dict[str, float]:
        """Those near an end would stick out."""
        values = MaxNLocator(4, steps=(1, 2, 5, 10)).tick_values(self.low, self.high)
        return {
            f"{value + 0.0:g}": self.percent(value)
            for value in values
            if value == 0 or 7 < self.percent(value) < 93
        }

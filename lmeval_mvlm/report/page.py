"""The report as one HTML file that needs no network. templates/macros.html has a macro for each element."""

import base64
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.readers import READERS
from ..pack.text import listed
from ..runs.run import TaskRun
from ..stats import breakdowns
from ..stats.causes import Cause
from ..stats.compare import Comparison, compare_runs
from ..stats.estimates import scale
from ..stats.lines import Line, Standing, language_name
from ..stats.summary import Block, Summary
from . import gate, sections, verdicts
from . import gate as checkpoints
from .browser import ItemBrowser, item_browser
from .document import (
    ABSENT,
    BLANK,
    UNDECIDED,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Document,
    Heading,
    Headline,
    Legend,
    Measure,
    Notes,
    Ranking,
    Row,
    Section,
    Table,
    language_row,
    language_title,
    spans,
)
from .items import tasks_with_own_items, tasks_without_items
from .local_paths import model_arguments, path_hider
from .plot import Plot, checkpoint_key, curve_plot, draw, summary_plot
from .settings import PUBLIC_ARGUMENTS, public_command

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
    benchmark: Benchmark
    language: str
    gap: Cell
    causes: Sequence[Cause]
    may_be_luck: bool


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


class Source(NamedTuple):
    run: str
    facts: Mapping[str, str]
    tasks: Sequence[Mapping[str, str]]


def render_page(summary: Summary, loader: "Loader | None", download: bool) -> str:
    hide = path_hider([block.run for block in summary.blocks])
    ranking, featured, comparison = sections.ranking(summary), summary.tabled, None
    if len(summary.tabled) > 2:
        headline, leader = verdicts.leader_headline(summary, ranking)
        headline = verdicts.with_chance_first(headline, summary, leader)
        featured = [leader]  # one run's items fill a page, and its causes take longer than all the scores
    elif len(summary.tabled) == 2:
        headline, comparison = _compared(summary)
        headline = verdicts.with_chance_first(headline, summary, summary.tabled[-1])
    else:
        headline = verdicts.run_headline(summary)
    browsed = [block.run for block in featured]
    if len(summary.tabled) == 1:
        browsed += [found.run for found in summary.knowledge if found.generated]
    browser = item_browser(browsed, hide, loader, download)
    document = _document(summary, ranking, headline, comparison, featured, browser)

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
    environment.globals |= {
        "Axis": Axis,
        "spans": spans,
        "marks": _MARKS,
        "language_name": language_name,
        "featured": [block.title for block in featured],
        "two": len(summary.tabled) == 2,
        "browses_several": len(browsed) > 1,
        "many": len(summary.tabled) > 2,
        "plotted": "curves" if summary.tabled_sweeps else "gaps",
        "downloads": _urls(summary_plot(summary), "pdf", "svg"),
    }
    template = environment.get_template("page.html")
    return template.render(document=document, browser=browser, version=version("lmeval-mvlm"))


def _document(
    summary: Summary,
    ranking: Ranking,
    headline: Headline,
    comparison: Comparison | None,
    featured: Sequence[Block],
    browser: ItemBrowser | None,
) -> Document:
    """The page's sections in their order. One without elements is left out."""
    blocks, notes, curves = summary.tabled, _notes(summary), _curves(summary, headline)
    title = " → ".join(block.title for block in blocks)
    provenance = sections.provenance([block.run for block in blocks])
    ranked = [ranking, sections.ranking_legend(summary, ranking)]
    if len(blocks) > 2:
        title = f"{len(blocks)} {'checkpoints' if curves and not curves.sentences else 'runs'}"
        if len(ranking.groups) == 1:
            provenance = ranking.groups[0].heading
        scores = [
            Section("ranking", "Scores", [Heading("Scores"), *ranked, notes]),
            _mean_gaps(summary, ranking),
        ]
    else:
        scores = [_language_gaps(summary, notes)]
        if comparison:
            scores.append(_changes(summary, comparison))
        if len(blocks) == 2:
            scores.append(Section("ranking", "", [Heading("Side by side"), *ranked]))
    outline = [
        Section("verdict", "Verdict", [headline, Bullets(notes.caveats)]),
        Section("curves", "Curves", [curves] if curves else []),
        *scores,
        sections.likelihood_section(summary),
        _losses(featured),
        sections.blind_section(summary),
        Section("models", "Each run", _each_run(summary) if len(blocks) > 2 else []),
        Section("parts", "Breakdowns", _breakdowns(summary, featured) if browser else []),
        Section("items", "Items", [browser] if browser else []),
        Section("source", "Source", [Heading("Model, data and settings"), *map(_source, blocks)]),
    ]
    shown = [section for section in outline if section.elements]
    return Document(title, provenance, shown, notes, sections.marks_of(summary))


def _compared(summary: Summary) -> tuple[Headline, Comparison | None]:
    """The gate on English, or without it on every language that both runs have."""
    base, new = (block.run for block in summary.tabled)
    shared = [task.language for name, task in base.tasks.items() if name in new.tasks]
    guarded = shared if shared and ENGLISH not in shared else [ENGLISH]
    try:
        comparison = compare_runs(base, new, languages=guarded, mean=summary.mean)
    except InputError as refusal:
        return Headline("These runs cannot be compared item by item.", [str(refusal)], UNDECIDED), None
    return gate.change_headline(comparison), comparison


def _notes(summary: Summary) -> Notes:
    """The caveats stand under the verdict, and are not repeated."""
    notes = sections.table_notes(summary)
    sentences = [sentence for sentence in notes.sentences if sentence not in notes.caveats]
    if names := dict.fromkeys(
        task.name for block in summary.tabled for task in tasks_without_items(block.run)
    ):
        sentences.append(
            f"Intervals, breakdowns and items need whole sample logs, which {listed(names)} lack. "
            "Run lm_eval with --log_samples."
        )
    return Notes(sentences, notes.caveats)


def _curves(summary: Summary, headline: Headline) -> Curves | None:
    images = [(panel.title, _urls(Plot([panel]), "svg")["svg"]) for panel in curve_plot(summary).panels]
    sentences = [
        sentence for sentence in checkpoints.best_checkpoints(summary) if sentence not in headline.lines
    ]
    return Curves(sentences, checkpoint_key(summary), images) if images else None


def _urls(plot: Plot, *file_formats: str) -> dict[str, str]:
    """By format. None for a plot without panels."""
    files = draw(plot, *file_formats) if plot.panels else {}
    return {
        file_format: f"data:{_MEDIA_TYPES[file_format]};base64,{base64.b64encode(content).decode()}"
        for file_format, content in files.items()
    }


def _language_gaps(summary: Summary, notes: Notes) -> Section:
    gaps = Gaps(sections.language_tables(summary, summary.tabled), sections.language_legend(summary))
    if any(line.gaps for block in summary.tabled for line in block.lines):
        return Section("gaps", "Gaps", [Heading("Scores and gaps to English"), gaps, notes])
    return Section("gaps", "Scores", [Heading("Scores"), gaps, notes])


def _mean_gaps(summary: Summary, ranking: Ranking) -> Section:
    """The gap of each run's mean."""
    tables = []
    for measure, _ in spans(ranking.columns):
        rows = []
        for row in (row for group in ranking.groups for row in group.rows):
            block = summary.tabled[row.run]
            if (line := block.line(measure.benchmark)) and MULTILINGUAL in line.gaps:
                label = block.title if len(ranking.groups) > 1 else row.label
                rows.append(Row(label, [sections.gap_cell(line, MULTILINGUAL)]))
        if rows:
            tables.append(BenchmarkTable(measure, [sections.GAP], rows))
    elements = [
        Heading("Gap of the mean to English"),
        Gaps(tables, sections.language_legend(summary, only_means=True)),
    ]
    return Section("gaps", "Gaps", elements if tables else [])


def _changes(summary: Summary, comparison: Comparison) -> Section:
    # A translation without rotations gives a benchmark two metrics, and so two tables.
    rows: dict[Measure, list[Row]] = {}
    for change in comparison.changes:
        row = language_row(change.language, [gate.change_cell(change)])
        rows.setdefault(Measure(change.benchmark, change.metric), []).append(row)
    tables = [
        BenchmarkTable(measure, ["Change"], rows[measure], summary.mean or translations(measure.benchmark))
        for measure in rows
    ]
    legend = Legend(
        ["NEW less BASE in each language, paired on the items that both have.", sections.mean_legend(summary)]
    )
    elements = [Heading("Change from BASE to NEW"), legend, ByBenchmark(tables), Notes(comparison.notes)]
    return Section("change", "Change", elements)


def _losses(featured: Sequence[Block]) -> Section:
    by_run: list[list[Loss]] = [[] for _ in featured]
    for block, losses in zip(featured, by_run, strict=True):
        for gap in block.gaps:
            if causes := block.causes[gap.line.benchmark.name].get(gap.code):
                cell = sections.gap_cell(gap.line, gap.code)
                losses.append(Loss(gap.line.benchmark, gap.code, cell, causes, gap.may_be_luck))
    return Section("why", "Why", [Losses(by_run)] if any(by_run) else [])


def _each_run(summary: Summary) -> list[object]:
    runs = [EachRun(block.title, sections.language_tables(summary, [block])) for block in summary.tabled]
    return [Heading("Each run by language"), *runs]


def _breakdowns(summary: Summary, featured: Sequence[Block]) -> list[object]:
    elements: list[object] = [Heading("Breakdowns")]
    for place, block in enumerate(featured):
        parts = []
        agreement: dict[tuple[str, ...], list[Row]] = {}  # by their columns, as are the next
        reading: dict[tuple[str, ...], list[Row]] = {}
        for line in block.lines:
            if not (tasks := tasks_with_own_items(block.run, line.benchmark)):
                continue
            title, codes = line.benchmark.title, list(tasks)
            languages = tuple(map(language_title, codes))
            if rows := _part_rows(line, tasks):
                parts.append(Table(title, languages, rows))
            if figures := breakdowns.agreement(tasks):
                compared = sorted(figures, key=lambda name: name != "all")
                pairs = ("All" if name == "all" else f"EN and {language_title(name)}" for name in compared)
                agreement.setdefault(tuple(pairs), []).append(Row(title, _cells(figures, compared)))
            [reader] = set(READERS) - {summary.reader}
            scores = _cells(breakdowns.scores_by(reader, line, tasks), codes, scale(line.benchmark))
            reading.setdefault(languages, []).extend(
                [
                    Row(title, _cells(breakdowns.unread(tasks), codes), "unread, %"),
                    Row("", scores, f"score with the {reader} reader"),
                ]
            )
        agreeing = [Table("Same answer", columns, rows) for columns, rows in agreement.items()]
        read = [Table("Benchmark", columns, rows) for columns, rows in reading.items()]
        elements.append(Breakdowns(place, parts, agreeing, read))
    return elements


def _part_rows(line: Line, tasks: breakdowns.Tasks) -> list[Row]:
    """Only the first row of a group has its label."""
    rows, previous = [], None
    for part in breakdowns.parts(line, tasks):
        label = "" if part.group == previous else part.group or "All"
        factor = 100 if part.full_marks == 1 else 1
        cells = _cells(part.figures, list(tasks), factor)
        rows.append(Row(label, cells, Measure(line.benchmark, part.metric).metric_title))
        if part.gaps:
            gaps = [
                Cell(part.gaps[code], factor, is_difference=True) if code in part.gaps else BLANK
                for code in tasks
            ]
            rows.append(Row("", gaps, "gap to English"))
        previous = part.group
    return rows


def _cells(figures: breakdowns.Figures, codes: Sequence[str], factor: int = 100) -> list[Cell]:
    return [Cell(figures[code], factor) if code in figures else ABSENT for code in codes]


def _source(block: Block) -> Source:
    run, arguments = block.run, model_arguments(block.run)
    decoding = dict.fromkeys(
        _settings(task.spec.decoding) or sections.NOT_RECORDED for task in run.tasks.values()
    )
    facts = {
        "Model": run.model,
        "Set-up": sections.provenance([run]),
        "Back end": run.spec.backend,
        "Model settings": _settings(
            {name: arguments[name] for name in PUBLIC_ARGUMENTS if arguments.get(name)}
        ),
        "Decoding": "; ".join(decoding),
        "System instruction": run.spec.system_instruction,
        "Saved": run.date,
        "Command": "; ".join(map(public_command, run.commands)),
        "lmeval-mvlm": ", ".join(
            sorted({task.package_version or "" for task in run.spec.tasks.values()} - {""})
        ),
        "lm-eval": run.spec.lm_eval_version,
        "Results": ", ".join(file.name for file in run.files),
    }
    known = {name: value for name, value in facts.items() if value}
    return Source(block.title, known, [_task_facts(task) for task in run.tasks.values()])


def _task_facts(task: TaskRun) -> dict[str, str]:
    return {
        "Task": task.name,
        "Version": task.spec.version,
        "Rows": f"{task.rows:,} of {task.all_rows:,}" if task.partial else f"{task.rows:,}",
        "Prompt": task.spec.prompt or sections.NOT_RECORDED,
        "Data": str(task.spec.source["location"]),
        "Revision": str(task.spec.source.get("revision") or ""),
        "Fingerprint": str(task.spec.source.get("fingerprint") or ""),
    }


def _settings(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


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

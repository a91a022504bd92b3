"""What a report is made of, whatever its format: sections, tables and typed cells."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast

from more_itertools import chunked_even, constrained_batches, map_reduce

from ..pack.benchmarks import MULTILINGUAL, Benchmark
from ..pack.items import UNREAD
from ..pack.languages import language_name
from ..runs.run import language_rank
from ..stats.estimates import DIFFERENT_ITEMS, Figure, full_marks
from ..stats.ranking import Standing
from ..stats.results import language_title

NOT_RUN, NOT_A_NUMBER, AT_CHANCE = "–", "n/a", "at chance"
GOOD, BAD, UNDECIDED = "good", "bad", "undecided"

Part = TypeVar("Part")

_SMALLEST_SHOWN_SHARE = 0.01
_METRIC_TITLES = {
    "acc": "accuracy",
    "circular_acc": "circular accuracy",
    "f1": "F1",
    "yes_ratio": "yes ratio",
    "gold_probability": "gold probability",
    "allowed_probability": "allowed probability",
}
_STANDING_MEANINGS = {
    Standing.BEST: "the highest score",
    Standing.TIED: "not significantly lower (paired test, corrected for the number of runs)",
    Standing.UNTESTED: "lower, with too little data for a test",
}


@dataclass(frozen=True)
class Cell:
    """A score or a difference, with all that a table says of it."""

    figure: Figure = Figure(math.nan)  # noqa: RUF009
    scale: int = 100  # from lm-eval's scale to the printed one
    is_difference: bool = False
    standing: Standing | None = None  # of a score among runs that were asked alike
    missing: str = NOT_A_NUMBER  # the text in place of a value
    at_chance: bool = False  # of a score, where English is above chance

    @property
    def has_value(self) -> bool:
        return not math.isnan(self.figure.value)

    @property
    def points(self) -> tuple[float, float, float]:
        """The value and the ends of its interval, on the printed scale."""
        return self.figure.value * self.scale, self.figure.low * self.scale, self.figure.high * self.scale

    @property
    def sign(self) -> int:
        """Of a difference on the same questions whose interval excludes zero. Otherwise 0."""
        if self.unpaired or not (self.is_difference and self.figure.excludes_zero):
            return 0
        return 1 if self.figure.value > 0 else -1

    @property
    def number(self) -> str:
        if not self.has_value:
            return self.missing
        return self._written(round(self.points[0], 1) + 0.0, 1)  # adding zero turns -0.0 into 0.0

    @property
    def text(self) -> str:
        return f"{self.number}*" if self.sign else self.number

    @property
    def interval(self) -> str:
        if not self.figure.has_interval:
            return ""
        _, low, high = self.points
        digits = 1 if self.scale > 1 else 0  # a sum's intervals are tens of points wide
        return f"[{self._written(low, digits)}, {self._written(high, digits)}]"

    @property
    def items(self) -> str:
        return f"{self.figure.items:,}" if self.has_value and self.figure.items else ""

    @property
    def shares(self) -> dict[str, str]:
        """Of unread, cut-off and refused replies, where they are large enough to matter."""
        return {
            name.replace("_", " "): f"{share:.0%}"
            for name, share in self.figure.shares.items()
            if self.has_value and share >= _SMALLEST_SHOWN_SHARE
        }

    @property
    def unpaired(self) -> bool:
        return self.has_value and self.figure.paired_by == DIFFERENT_ITEMS

    @property
    def caution(self) -> str:
        """What must be read with the figure."""
        if self.unpaired:
            return DIFFERENT_ITEMS
        shares = [f"{share} {name}" for name, share in self.shares.items()]
        return ", ".join([AT_CHANCE, *shares] if self.at_chance else shares)

    def _written(self, value: float, digits: int) -> str:
        return f"{value:+.{digits}f}" if self.is_difference else f"{value:.{digits}f}"


ABSENT, BLANK = Cell(missing=NOT_RUN), Cell(missing="")


class Measure(NamedTuple):
    """What a figure is of."""

    benchmark: Benchmark
    metric: str

    @property
    def metric_title(self) -> str:
        if self.metric == "score":
            return f"out of {full_marks(self.benchmark, self.metric)}"
        return _METRIC_TITLES.get(self.metric, self.metric)

    @property
    def short_metric_title(self) -> str:
        if self.metric == "score":
            return f"of {full_marks(self.benchmark, self.metric)}"
        return {"acc": "acc", "circular_acc": "circular"}.get(self.metric, self.metric_title)

    @property
    def title(self) -> str:
        metric = self.metric_title if self.metric == "score" else self.short_metric_title
        return f"{self.benchmark.title} {metric}"


class Row(NamedTuple):
    label: str
    cells: Sequence[Cell]
    detail: str = ""
    language: str = ""  # a code or MULTILINGUAL, where the row is one language's
    run: int = 0  # its place among the runs that the table shows

    @property
    def long_label(self) -> str:
        return self.label if self.language in ("", MULTILINGUAL) else language_name(self.language)


class Table(NamedTuple):
    title: str  # of the rows' labels
    columns: Sequence[str]
    rows: Sequence[Row]


class BenchmarkTable(NamedTuple):
    """The page and the plot draw its last column, usually a difference, as a dot on its interval."""

    measure: Measure
    columns: Sequence[str]
    rows: Sequence[Row]
    mean_of: Sequence[str] = ()

    @property
    def has_differences(self) -> bool:
        return any(row.cells[-1].is_difference for row in self.rows)

    @property
    def has_intervals(self) -> bool:
        return any(row.cells[-1].figure.has_interval for row in self.rows)

    @property
    def items(self) -> str:
        """The rows behind each language's score. Notes name the gaps that have others."""
        scores = [row.cells[0].figure for row in self.rows if row.language != MULTILINGUAL]
        if not (counts := [score.items for score in scores if score.items]):
            return ""
        ends = sorted({min(counts), max(counts)})
        return f"{' to '.join(f'{end:,}' for end in ends)} items"

    @property
    def title(self) -> str:
        return f"{self.measure.title}, {self.items}" if self.items else self.measure.title


class ByBenchmark(NamedTuple):
    """Tables with a row for each language, which a format stacks or sets side by side."""

    tables: Sequence[BenchmarkTable]

    @property
    def by_columns(self) -> list[list[BenchmarkTable]]:
        """Those that can stand under one head."""
        return list(map_reduce(self.tables, lambda table: tuple(table.columns)).values())


class Column(NamedTuple):
    measure: Measure
    title: str
    language: str = ""  # of a column of scores


class Group(NamedTuple):
    """Runs that are ranked against each other."""

    heading: str  # the marks that all have, and their reader, prompt and data
    rows: Sequence[Row]


class Ranking(NamedTuple):
    """A row for each run."""

    columns: Sequence[Column]
    groups: Sequence[Group]

    @property
    def spans(self) -> dict[Measure, list[int]]:
        """Each benchmark, and the places of its columns."""
        return map_reduce(range(len(self.columns)), lambda place: self.columns[place].measure)

    def bands(self, room: int, widths: Sequence[int] = ()) -> list["Ranking"]:
        """For a format with no `room` for all columns side by side. Without `widths`, each takes 1.

        A benchmark is divided only if it does not fit alone.
        """
        sizes = widths or [1] * len(self.columns)

        def size(places: Sequence[int]) -> int:
            return sum(sizes[place] for place in places)

        pieces: list[list[int]] = []
        for places in self.spans.values():
            most = len(places) if size(places) <= room else room // max(sizes[place] for place in places)
            pieces += chunked_even(places, max(1, most))
        batches = constrained_batches(pieces, room, get_len=size, strict=False)
        return [self._band(slice(batch[0][0], batch[-1][-1] + 1)) for batch in batches]

    def _band(self, columns: slice) -> "Ranking":
        groups = [
            Group(heading, [row._replace(cells=row.cells[columns]) for row in rows])
            for heading, rows in self.groups
        ]
        return Ranking(self.columns[columns], groups)


class Heading(NamedTuple):
    text: str


class Verdict(NamedTuple):
    """What the figures come to, and the sentences that it rests on."""

    words: str
    lines: Sequence[str] = ()
    tone: str = ""  # GOOD, BAD or UNDECIDED


class Bullets(NamedTuple):
    sentences: Sequence[str]


class Legend(NamedTuple):
    """How to read a table. Each format has marks of its own for the standings."""

    parts: Sequence[str | Standing]

    def text(self, marks: Mapping[Standing, str]) -> str:
        return " ".join(
            f"{marks[part]}: {_STANDING_MEANINGS[part]}." if isinstance(part, Standing) else part
            for part in self.parts
            if part
        )


class Notes(NamedTuple):
    sentences: Sequence[str]
    caveats: Sequence[str] = ()  # those of them without which even a paper's table would mislead


class Section(NamedTuple):
    name: str
    label: str  # in a table of contents
    elements: Sequence[object]  # of the classes above, and the page's own


class Document(NamedTuple):
    title: str  # with the run's marks. Among several runs, rows and groups carry them
    provenance: str
    sections: Sequence[Section]
    notes: Notes
    marks: Mapping[str, bool]  # every mark of its runs, and whether all of them have it


class GateDocument(NamedTuple):
    """A comparison. A terminal ends with its verdict, and a comment on a pull request opens with it."""

    verdict: Verdict
    changes: Sequence[str]
    base: str
    new: str
    table: Table  # a row for each task, whose last cell is the change
    legend: str
    notes: Sequence[str]
    advice: str  # where the gate passes although a language that it does not guard has lost


def map_texts(part: Part, change: Callable[[str], str]) -> Part:
    """A document, or a part of one, with every text in it changed."""
    changed: Any = part
    if isinstance(part, str):
        changed = change(part)
    elif isinstance(part, list | tuple):
        parts = [map_texts(each, change) for each in part]
        changed = part._make(parts) if hasattr(part, "_make") else parts
    return cast(Part, changed)


def share_names(cells: Iterable[Cell]) -> list[str]:
    """Those that any of the cells shows, unread first."""
    return sorted({name for cell in cells for name in cell.shares}, key=lambda name: (name != UNREAD, name))


def language_row(code: str, cells: Sequence[Cell], run: int = 0) -> Row:
    return Row(language_title(code), cells, language=code, run=run)


def in_table_order(codes: Iterable[str]) -> list[str]:
    """Each language once, and the mean last."""
    return sorted(set(codes), key=lambda code: (code == MULTILINGUAL, language_rank(code)))


def one_line(text: str) -> str:
    """Without the control characters that would start a new line or steer a terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)

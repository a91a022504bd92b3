"""Tables in any of the FORMATS, as streams of rows."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from more_itertools import peekable, side_effect

from ..pack.benchmarks import ROLES, Benchmark
from ..pack.errors import InputError
from ..pack.files import MAX_TITLE_LINES, open_workbook, shown_text
from ..pack.images import Picture, Spool
from ..pack.languages import Language
from ..pack.text import words

Row = Mapping[str, Any]
# Streams a table's rows, with at least the given columns.
RowStream = Callable[[Collection[str]], Iterable[Row]]
Opened = tuple[list[str], RowStream]  # the columns' names too

_USUAL_NAMES = ["prediction", *chain.from_iterable(ROLES.values())]

_DELIMITERS = "\t,;|"
_LONGEST_HEADER = 10_000
_EMPTY_RESULT = "str"  # the type that openpyxl gives a formula's result of ""

JSON = json.JSONDecoder(parse_float=str)  # an option of 1.50 stays as it was written

# Half of a character, which JSON can spell and nothing can encode. Other escapes are matched to skip them.
_HALF = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\\\", re.IGNORECASE)


class Table(NamedTuple):
    name: str  # for messages
    label: str  # of the file or split, which may be all that names a split or language
    columns: list[str]
    rows: RowStream

    def first_cells(self, columns: Sequence[str]) -> dict[str, Any]:
        first = next(iter(self.rows(columns)), {}) if columns else {}
        return {column: first.get(column) for column in columns}


class Expected(NamedTuple):
    """What is known of a table before it is opened."""

    code_page: str  # what a text file is in, if not in Unicode
    names: Collection[str]  # of columns, which tell the header from a title


def open_table(path: Path, name: str, label: str, language: Language, names: Collection[str] = ()) -> Table:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot read {name}: its name must end in one of {', '.join(FORMATS)}.")
    with _explained(name):
        columns, read = FORMATS[path.suffix.lower()](path, Expected(language.code_page, names))
    if not columns:
        raise InputError(f"{name} is empty.")

    def rows(wanted: Collection[str]) -> Iterator[Row]:
        with _explained(name):
            yield from read(wanted)

    return Table(name, label, columns, rows)


def table_of(name: str, rows: Collection[Row]) -> Table:
    return Table(name, "", _keys(rows), lambda _: rows)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"Cannot read {name}: its encoding is mixed or unknown. Save it as UTF-8.") from None
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name}: {error}") from None
    except RecursionError:
        raise InputError(f"Cannot read {name}: it is nested too deeply.") from None


def _parquet(path: Path, expected: Expected) -> Opened:
    import pyarrow.parquet as pq

    def read(wanted: Collection[str]) -> Iterator[Row]:
        # With a buffer, pages are read as they are needed, and not a whole row group of images at once.
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            batches = file.iter_batches(16, columns=list(wanted), use_threads=False)
            yield from _arrow_rows(batches, file.schema_arrow, wanted)

    return pq.read_schema(path).names, read


def _arrow(path: Path, expected: Expected) -> Opened:
    with pa.OSFile(str(path)) as file:
        schema = pa.ipc.open_stream(file).schema

    def read(wanted: Collection[str]) -> Iterator[Row]:
        with pa.OSFile(str(path)) as file:
            yield from _arrow_rows(pa.ipc.open_stream(file), schema, wanted)

    return schema.names, read


def _arrow_rows(batches: Any, schema: Any, wanted: Collection[str]) -> Iterator[Row]:
    metadata = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = metadata.get("info", {}).get("features", {})

    def cells(name: str, column: Any) -> Any:
        if "names" in features.get(name, ()):  # a ClassLabel column of `datasets`
            return map(dict(enumerate(features[name]["names"])).get, column.to_pylist())
        # Arrow prints a float32 as it was typed; Python would make 0.1 into 0.10000000149.
        return (column.cast("string") if column.type == "float" else column).to_pylist()

    for batch in batches:
        for row in zip(*(cells(name, batch[name]) for name in wanted), strict=True):
            if any(cell not in (None, "") for cell in row):
                yield dict(zip(wanted, row, strict=True))


def _header_rank(cells: Sequence[str], expected: Collection[str] = ()) -> tuple[int, int]:
    """How much a row looks like the header: by the column names in it, else by being wider than a title."""
    names = {words(cell[:100]) for cell in cells} - {()}
    known = len(names.intersection(map(words, (*_USUAL_NAMES, *expected))))
    return (known if known > 1 else 0), min(len(names), 3)


def _encoding(path: Path, expected: Expected) -> str:
    # Images in base64 may fill gigabytes before the first letter that tells encodings apart.
    with path.open("rb") as file:
        blocks = iter(partial(file.read, 1 << 20), b"")
        block = next(filterfalse(bytes.isascii, blocks), b"")
        if not block:
            return "utf-8"
        block += file.readline()
    from bs4 import UnicodeDammit

    allowed, whole_characters = ["utf-8", expected.code_page], block + b"\0" * (len(block) % 2)
    found = str(UnicodeDammit(whole_characters, user_encodings=allowed).original_encoding)
    if found not in allowed and not found.startswith("utf-"):
        raise UnicodeError
    # A code page reads any bytes, so one line of it would garble all the UTF-8 around it.
    lines = filterfalse(bytes.isascii, block.splitlines())
    if not found.startswith("utf-") and any(line.decode(errors="ignore").encode() == line for line in lines):
        raise UnicodeError
    # Python drops a byte-order mark only under these names.
    return {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}.get(found, found)


def _delimited(path: Path, expected: Expected) -> Opened:
    csv.field_size_limit(2**31 - 1)  # its own limit is smaller than a photo
    encoding = _encoding(path, expected)
    with path.open(encoding=encoding, newline="") as file:
        first = [line[:_LONGEST_HEADER] for line in islice(file, MAX_TITLE_LINES)] or [""]
    header = max(first, key=lambda line: _header_rank(re.split(f"[{_DELIMITERS}]", line), expected.names))
    delimiter = max(_DELIMITERS, key=lambda mark: _header_rank(header.split(mark), expected.names))
    records = partial(_Delimited(header, delimiter).records, path, encoding, first.index(header))
    _, names = next(records(), (0, []))
    columns = [name.strip() for name in names]

    def read(_: Collection[str]) -> Iterator[Row]:
        for line, cells in islice(records(), 1, None):
            if any(cells[len(columns) :]):
                problem = f"line {line} has {len(cells)} cells, not {len(columns)}"
                raise ValueError(f"{problem}. Quote any cell that holds the separator.")
            if any(map(str.strip, cells)):
                yield dict(zip(columns, cells, strict=False))

    return [name for name in columns if name], read


class _Delimited:
    """Lines of cells. In a file that quotes nothing, a stray quote must not swallow the rows that follow."""

    def __init__(self, header: str, delimiter: str) -> None:
        self._delimiter, self._width = delimiter, header.count(delimiter) + 1
        # Spaces and line ends inside cells are kept, unless the header shows that they are the file's style.
        self._is_spaced = header.count(f"{delimiter} ") == header.count(delimiter)
        self._newline = None if "\r" in header else "\n"
        self._reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=self._is_spaced, strict=True)

    def records(self, path: Path, encoding: str, titles: int) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each line, the header first."""
        with path.open("r", 1 << 20, encoding, newline=self._newline) as file:
            lines = peekable(islice(enumerate(file, 1), titles, None))
            for number, line in lines:
                if '"' not in line and not self._is_spaced:
                    yield number, self._split(line)  # which is far quicker than csv on a line with an image
                    continue
                _, next_line = lines.peek((0, line))
                if self._delimiter != "," and self._is_whole(line) and self._is_whole(next_line):
                    yield number, self._one_line(line)
                else:
                    yield number, self._quoted_lines(number, line, lines)

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._delimiter)

    def _is_whole(self, line: str) -> bool:
        return line.count(self._delimiter) + 1 == self._width

    def _one_line(self, line: str) -> list[str]:
        """Its quotes are text, unless they enclose whole cells."""
        with suppress(csv.Error):
            if len(cells := next(self._reader([line]))) == self._width:
                return cells
        return self._split(line)

    def _quoted_lines(self, number: int, first: str, rest: Iterator[tuple[int, str]]) -> list[str]:
        taken = [first]
        lines = chain([first], side_effect(taken.append, (line for _, line in rest)))
        try:
            cells = next(self._reader(lines))
        except csv.Error as error:
            raise InputError(f"the quotes from line {number} on do not pair up ({error}).") from None
        if self._are_rows([line for line in taken if not line.isspace()]):
            raise InputError(f"a stray quote in line {number} would swallow the rows after it.")
        return cells

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether each line of one record looks like a row. Prose has commas, so those prove less."""
        if self._delimiter != ",":
            return len(lines) > 1 and all(2 * line.count(self._delimiter) >= self._width for line in lines)
        numbered = all(line.partition(",")[0].isdecimal() for line in lines)
        return len(lines) > (1 if numbered else 2) and all(map(self._is_whole, lines))


def _workbook(path: Path, expected: Expected) -> Opened:
    """The one sheet that holds a table of questions. Notes on other sheets are passed over."""
    sheets = _read_sheets(path)
    if not sheets:
        return [], lambda _: ()

    def rank(row: list[Any]) -> tuple[int, int]:
        return _header_rank(list(map(str, row)), expected.names)

    headers = {title: max(rows[:MAX_TITLE_LINES], key=rank) for title, rows in sheets.items()}
    likeliest = max(sheets, key=lambda title: (rank(headers[title]), len(sheets[title])))
    tables = [title for title, header in headers.items() if rank(header)[0]] or [likeliest]
    if len(tables) > 1:
        raise ValueError(f"it has tables on several sheets: {', '.join(tables)}. Keep one in a file.")
    rows, header = sheets[tables[0]], headers[tables[0]]
    columns = [str(name).strip() for name in header]
    records = [dict(zip(columns, row, strict=False)) for row in rows[rows.index(header) + 1 :]]
    return list(filter(None, columns)), lambda _: records


def _read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    results = cache(partial(_formula_results, path))  # few workbooks have a formula, and need reading twice

    def content(title: str, cell: Any) -> Any:
        if cell.data_type == "f":
            cell = results().get((title, cell.coordinate), cell)
        # An option such as 1/2 may have become a date, which must not pass for text.
        return cell.value if cell.data_type == "d" else shown_text(cell)

    sheets = defaultdict(list)
    for title, cells in _sheet_rows(path):
        row = [content(title, cell) for cell in cells]
        if any(str(cell).strip() for cell in row):
            sheets[title].append(row)
    return sheets


def _formula_results(path: Path) -> dict[tuple[str, str], Any]:
    """pandas stores a text that starts with "=" as a formula, whose result is missing or 0."""
    return {
        (title, cell.coordinate): cell
        for title, cells in _sheet_rows(path, data_only=True)
        for cell in cells
        if cell.data_type == _EMPTY_RESULT or (cell.value and cell.data_type != "e")
    }


def _sheet_rows(path: Path, **options: bool) -> Iterator[tuple[str, Sequence[Any]]]:
    with open_workbook(path, **options) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # a wrong stated size would hide rows
            for cells in filter(None, sheet.rows):
                yield sheet.title, cells


def _decoded(text: str) -> Any:
    if "\\ud" in text or "\\uD" in text:
        text = _HALF.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    return JSON.decode(text)


def _json_lines(path: Path, expected: Expected) -> Opened:
    encoding = _encoding(path, expected)

    def read(_: Collection[str] = ()) -> Iterator[Row]:
        with path.open(encoding=encoding, buffering=1 << 20) as file:
            for number, line in enumerate(file, 1):
                try:
                    row = {} if line.isspace() else _decoded(line)
                except json.JSONDecodeError as error:
                    raise InputError(f"line {number} is not JSON ({error.msg}).") from None
                if not isinstance(row, dict):
                    raise InputError(f"line {number} is not a JSON object.")
                if row:
                    yield row

    return _keys(read()), read


def _json(path: Path, expected: Expected) -> Opened:
    try:
        content = _decoded(path.read_text(encoding=_encoding(path, expected)))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON Lines are often called .json
            return _json_lines(path, expected)
        raise
    if isinstance(content, dict):
        content = _unwrapped(content)
    if not isinstance(content, list) or not all(type(row) is dict for row in content):
        raise InputError("it must hold a list with one JSON object for each row.")
    rows = [row for row in content if row]
    return _keys(rows), lambda _: rows


def _unwrapped(content: dict[str, Any]) -> Any:
    """The rows of a table that pandas or VLMEvalKit saved as one object."""
    if isinstance(content.get("data"), list):
        names, rows = content.get("columns"), content["data"]
        if names and all(isinstance(row, list) for row in rows):
            return [dict(zip(names, row, strict=False)) for row in rows]
        return rows
    if content and all(isinstance(column, dict) for column in content.values()):
        return [
            {name: column.get(row) for name, column in content.items()} for row in _keys(content.values())
        ]
    return [content]


def _keys(rows: Iterable[Row]) -> list[str]:
    """A key such as option `E` may first appear in a late row."""
    return list(dict.fromkeys(chain.from_iterable(rows)))


FORMATS: dict[str, Callable[[Path, Expected], Opened]] = {
    ".parquet": _parquet,
    ".arrow": _arrow,
    ".tsv": _delimited,
    ".csv": _delimited,
    ".txt": _delimited,  # Excel calls its "Unicode text" so
    ".jsonl": _json_lines,
    ".json": _json,
    ".xlsx": _workbook,
}


class PlainTables:
    """Gives a dataset that has a layout of its own as a usual table."""

    def __init__(self) -> None:
        # A file that holds every language is read once, and not once for each.
        self._by_language: dict[tuple[Path, str], dict[str, list[Row]]] = {}  # by file and benchmark

    def of(self, table: Table, path: Path, benchmark: Benchmark, language: Language) -> Table:
        """A table that lacks the layout's columns, such as a user's own, stays as it is."""
        layout = benchmark.layout
        if not layout or not set(layout.reads) <= set(table.columns):
            return table

        def plain_rows(_: Collection[str] = ()) -> Iterator[Row]:
            for number, row in enumerate(table.rows(layout.reads), 1):
                yield from layout.plain_rows(row, f"{table.name}, row {number}")

        if not layout.mixes_languages:
            return table._replace(columns=layout.gives, rows=plain_rows)
        if (path, benchmark.name) not in self._by_language:
            self._by_language[path, benchmark.name] = _by_language(plain_rows())
        rows = self._by_language[path, benchmark.name][language.code]
        return table._replace(columns=layout.gives, rows=lambda _: map(_with_image, rows))


def _by_language(rows: Iterator[Row]) -> dict[str, list[Row]]:
    """The images wait on disk."""
    spool, by_language = Spool(), defaultdict[str, list[Row]](list)
    for row in rows:
        image = row["image"]
        content = image.get("bytes") if isinstance(image, dict) else image
        kept = spool.keep(content) if isinstance(content, bytes) else image
        by_language[row["language"]].append({**row, "image": kept})
    return by_language


def _with_image(row: Row) -> Row:
    return {**row, "image": row["image"].read()} if isinstance(row["image"], Picture) else row

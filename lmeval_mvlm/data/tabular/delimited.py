"""TSV and CSV files, whatever their separator and whatever stands above the header."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from more_itertools import peekable

from ...pack.errors import InputError
from ...pack.load.tables import Opened, from_records
from .headers import MAX_TITLE_LINES, header_rank

_DELIMITERS = "\t,;|"
_LONGEST_HEADER = 10_000


def read_delimited(path: Path, encoding: str, names: Collection[str]) -> Opened:
    with path.open(encoding=encoding, newline="") as file:
        first = [line[:_LONGEST_HEADER] for line in islice(file, MAX_TITLE_LINES)] or [""]
    header = max(first, key=lambda line: header_rank(re.split(f"[{_DELIMITERS}]", line), names))
    delimiter = max(_DELIMITERS, key=lambda it: header_rank(header.split(it), names))
    return from_records(partial(_records, path, encoding, first.index(header), header, delimiter))


def _records(
    path: Path, encoding: str, titles: int, header: str, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    # Spaces and line ends inside cells are kept, unless the header shows that they are the file's style.
    spaced, width = header.count(f"{delimiter} ") == header.count(delimiter), header.count(delimiter) + 1
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    with path.open("r", 1 << 20, encoding, newline=None if "\r" in header else "\n") as file:
        lines = peekable(islice(enumerate(file, 1), titles, None))
        for number, line in lines:
            # Splitting is far quicker than the csv module on a line that holds an image.
            cells = line.rstrip("\r\n").split(delimiter)
            if '"' in line or spaced:
                # In a file that quotes nothing, a stray quote must not swallow the rows that follow.
                next_width = lines.peek((0, line))[1].count(delimiter) + 1
                whole = delimiter != "," and len(cells) == next_width == width
                taken = [line]
                try:
                    quoted = next(parse(chain([line], () if whole else _noted(lines, taken))))
                    cells = cells if whole and len(quoted) != width else quoted
                except csv.Error as error:
                    if not whole:
                        raise InputError(
                            f"the quotes from line {number} on do not pair up ({error})."
                        ) from None
                if _are_rows([it for it in taken if not it.isspace()], delimiter, width):
                    raise InputError(f"a stray quote in line {number} would swallow the rows after it.")
            yield number, cells


def _noted(lines: Iterator[tuple[int, str]], taken: list[str]) -> Iterator[str]:
    for _, line in lines:
        taken.append(line)
        yield line


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether each line of one record looks like a row. Prose has commas, so those prove less."""
    if delimiter != ",":
        return len(lines) > 1 and all(2 * it.count(delimiter) >= width for it in lines)
    numbered = all(it.partition(",")[0].isdecimal() for it in lines)
    return len(lines) > (1 if numbered else 2) and all(it.count(",") == width - 1 for it in lines)

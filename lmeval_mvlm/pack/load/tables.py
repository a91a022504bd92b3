"""Parquet and TSV files as streams of rows."""

import csv
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple


Row = Mapping[str, Any]
# Streams a table's rows, with at least the given columns.
RowReader = Callable[[Collection[str]], Iterable[Row]]
Opened = tuple[list[str], RowReader]  # the columns' names too


class Table(NamedTuple):
    name: str  # for messages
    label: str  # of the file or split, which may be all that names a split or language
    columns: list[str]
    rows: RowReader


def read_parquet(path: Path) -> Opened:
    import pyarrow.parquet as pq

    def read(wanted: Collection[str]) -> Iterator[Row]:
        # With a buffer, pages are read as they are needed, and not a whole row group of images at once.
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            batches = file.iter_batches(16, columns=list(wanted), use_threads=False)
            yield from arrow_rows(batches, file.schema_arrow, wanted)

    return pq.read_schema(path).names, read


def arrow_rows(batches: Any, schema: Any, wanted: Collection[str]) -> Iterator[Row]:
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


def from_records(records: Callable[[], Iterator[tuple[int, list[str]]]]) -> Opened:
    """A table from the number and cells of each line, the header first."""
    csv.field_size_limit(2**31 - 1)  # its own limit is smaller than a photo
    header = [name.strip() for name in next(records(), (0, []))[1]]

    def read(_: Collection[str]) -> Iterator[Row]:
        for line, cells in islice(records(), 1, None):
            if any(cells[len(header) :]):
                problem = f"line {line} has {len(cells)} cells, not {len(header)}"
                raise ValueError(f"{problem}. Quote any cell that holds the separator.")
            if any(map(str.strip, cells)):
                yield dict(zip(header, cells, strict=False))

    return [name for name in header if name], read


def read_tsv(path: Path) -> Opened:
    def records() -> Iterator[tuple[int, list[str]]]:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in (reader := csv.reader(file, delimiter="\t", strict=True)):
                if any("\n" in it and it.count("\t") >= len(cells) - 1 for it in cells):
                    raise ValueError(f"a stray quote ends at line {reader.line_num}.")
                yield reader.line_num, cells

    return from_records(records)


FORMATS: dict[str, Any] = {".parquet": read_parquet, ".tsv": read_tsv}

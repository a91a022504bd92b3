"""A dataset in a layout of its own as a plain table, by way of the module beside its benchmark's file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.images import Picture, Spool
from ..pack.languages import Language
from .tables import Row, Table


class PlainTables:
    """A file that holds every language is read once, and not once for each."""

    def __init__(self) -> None:
        self._by_language: dict[tuple[Path, str], dict[str, list[Row]]] = {}  # by file and benchmark

    def of(self, table: Table, path: Path, benchmark: Benchmark, language: Language) -> Table:
        """A table that lacks the layout's columns, such as a user's own, stays as it is."""
        layout = benchmark.layout
        if not layout or not set(layout.READS) <= set(table.columns):
            return table
        table_in_layout = table._replace(columns=list(layout.GIVES))
        if "language" not in layout.GIVES:
            return table_in_layout._replace(rows=lambda _: _plain_rows(table, layout))
        if (path, benchmark.name) not in self._by_language:
            self._by_language[path, benchmark.name] = _by_language(_plain_rows(table, layout))
        rows = self._by_language[path, benchmark.name][language.code]
        return table_in_layout._replace(rows=lambda _: map(_with_image, rows))


def _plain_rows(table: Table, layout: ModuleType) -> Iterator[Row]:
    for number, row in enumerate(table.rows(layout.READS), 1):
        yield from plain_rows(row, layout, f"{table.name}, row {number}")


def plain_rows(row: Row, layout: ModuleType, where: str) -> list[Row]:
    try:
        return list(layout.plain_rows(row))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = error if isinstance(error, InputError) else f"it is not in the usual layout ({error!r})."
        raise InputError(f"{where}: {cause}") from None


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

"""Tables of saved replies, as VLMEvalKit writes them: the questions, with a `prediction` column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..pack.benchmarks import CIRCULAR, Benchmark
from ..pack.errors import InputError, UnsettledError
from ..pack.items import Item
from ..pack.languages import ENGLISH, Language
from ..pack.load.cells import text
from ..pack.load.columns import Columns
from ..pack.load.loaded import TaskData
from ..pack.load.names import language_of, words
from ..pack.load.tables import Row, Table
from ..pack.pairing import pair
from .check.faults import question_words
from .formats import open_table, table_of
from .guards import unmarked_rotations
from .loader import Loader
from .matching import KEYS
from .untidy import UntidyReading

_REPLY_NAMES = ("prediction", "reply", "response")
_REMEDY = (
    "Saved replies need VLMEvalKit's columns: index, question, A, B, … for multiple choice, answer "
    "(a letter, yes or no), category for subtasks and splits, and prediction. With `--data`, index and "
    "prediction are enough."
)


class _SavedReading(UntidyReading):
    def __init__(self, benchmark: Benchmark, language: Language, with_data: bool) -> None:
        super().__init__(benchmark, language, {"in_language": True})
        self.needed = [] if with_data else [role for role in self.needed if role != "image"]
        self.replies: list[str] = []

    def columns(self, table: Table) -> Columns:
        return super().columns(table) | {"reply": _reply_column(table)}

    def rows(self, table: Table, columns: Columns) -> Iterator[Row]:
        for row in super().rows(table, columns):
            reply = row["reply"]
            self.replies.append(str(reply) if isinstance(reply, dict | list) else text(reply))
            yield row


def load_saved(
    path: Path, rows: Sequence[Row], benchmark: Benchmark, language: Language, data: str | None
) -> tuple[TaskData, list[str]]:
    """The items of a table of saved replies, or of another task's logged `rows`, and the reply to each.

    With `data`, the items are that task's own, which adds images, pairs and the full size of each circle.
    """
    name = str(path.resolve())
    table = table_of(name, rows) if rows else open_table(path, name, path.stem, language)
    if language.code != ENGLISH:
        table = table._replace(columns=[it for it in table.columns if not _is_original(it)])
    reading = _SavedReading(benchmark, language, with_data=bool(data))
    try:
        saved = reading.read([table], {"kind": "saved", "location": name, "revision": None})
    except UnsettledError as error:
        raise InputError(f"{error} {_REMEDY}") from None
    if not data:
        unmarked = benchmark.kind == CIRCULAR and all(item.original for item in saved.items)
        saved.refuse([*saved.unscorable, *(unmarked_rotations(saved.items, name) if unmarked else ())])
        return saved, reading.replies
    # The data supplies whatever else the file lacks.
    saved.refuse([fault for fault in saved.unscorable if fault.kind == "row_repeated"])
    full = Loader(data).load(benchmark, language)
    source = saved.source | {"data": full.source | {"rows": len(full.items)}}
    return TaskData(benchmark, source, _in_data(saved, full, language)), reading.replies


def _is_original(column: str) -> bool:
    """Beside `question`, a column such as `question_en` is not what the model was asked."""
    named = language_of(column)
    return named.code == ENGLISH if named else not {"original", "orig"}.isdisjoint(words(column))


def _reply_column(table: Table) -> str:
    for name in _REPLY_NAMES:
        found = [column for column in table.columns if words(column) == (name,)]
        if len(found) > 1:
            raise InputError(f"{table.name} has {len(found)} columns called {name!r}. Keep one.")
        if found:
            return found[0]
    raise InputError(f"{table.name} has no `prediction` column. Its columns are: {', '.join(table.columns)}.")


def _in_data(saved: TaskData, full: TaskData, language: Language) -> list[Item]:
    """The data's item for each saved row, provided that the two say the same."""
    rows, strays = saved.items, []
    for key in KEYS if all(item.question for item in rows) else ["id"]:
        partners = pair(rows, full.items, saved.benchmark, KEYS[key]).partners
        strays.append([it for it in rows if not _agree(it, partners.get(it.position), language)])
        if not strays[-1]:
            return [_in_place_of(it, partners[it.position]) for it in saved.items]
    fewest = min(strays, key=len)
    raise InputError(
        f"{len(fewest):,} of the {len(rows):,} rows of {saved.source['location']} are not in "
        f"{full.source['location']} with the same id, question, options and gold "
        f"(first: row {fewest[0].id}). Give the data that these replies answer, or leave `--data` out."
    )


def _in_place_of(saved: Item, item: Item) -> Item:
    return replace(item, position=saved.position, image_name=saved.image_name or item.image_name)


def _agree(saved: Item, item: Item | None, language: Language) -> bool:
    """Whether the item has all that the saved row states."""
    if item is None or saved.gold not in ("", item.gold) or len(saved.options) > len(item.options):
        return False
    if saved.category and item.category and not item.options and saved.category != item.category:
        return False
    # pandas saves an option that reads `None` as an empty cell.
    if any(a and words(a) != words(b) for a, b in zip(saved.options, item.options, strict=False)):
        return False
    if saved.question in ("", item.question):
        return True
    return question_words(saved, language) == question_words(item, language)

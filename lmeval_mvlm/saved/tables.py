"""Tables of saved replies, as VLMEvalKit writes them: the questions, with a `prediction` column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from operator import attrgetter
from pathlib import Path

from ..data.cells import optional
from ..data.columns import Columns
from ..data.faults import question_words
from ..data.groups import whole_sizes
from ..data.load import Loader
from ..data.matching import KEYS, UNCHECKED, exact_match
from ..data.rows import UntidyBuilder
from ..data.tables import Row, Table, open_table, table_of
from ..pack.benchmarks import ROTATION_STRIDE, Benchmark, shipped_benchmarks
from ..pack.errors import InputError
from ..pack.items import LETTERS, Item
from ..pack.kinds import CIRCULAR
from ..pack.language_id import foreign_language, language_of
from ..pack.languages import ENGLISH, Language, get_language, languages
from ..pack.settings import GIVEN, Settings
from ..pack.task_data import TaskData
from ..pack.text import text, words

_REPLY_NAMES = ("prediction", "reply", "response")
_QUESTIONS_SEEN = 50
_REMEDY = (
    "Saved replies need VLMEvalKit's columns: index, question, A, B, … for multiple choice, answer "
    "(a letter, yes or no), category for subtasks and splits, and prediction. With `--data`, index and "
    "prediction are enough."
)

_ROWS_SEEN = 200


class _SavedBuilder(UntidyBuilder):
    def __init__(self, benchmark: Benchmark, language: Language, with_data: bool) -> None:
        super().__init__(benchmark, language, {"in_language": True})
        self.needed = [] if with_data else [role for role in self.needed if role != "image"]
        self.replies: list[str] = []

    def columns(self, table: Table) -> Columns:
        return super().columns(table) | {"reply": _reply_column(table)}

    def rows(self, table: Table, columns: Columns) -> Iterator[Row]:
        for row in super().rows(table, columns):
            reply = row["reply"]
            try:
                self.replies.append(str(reply) if isinstance(reply, dict | list) else text(reply))
            except InputError as error:
                raise InputError(f"{table.name}, reply {len(self.replies) + 1:,}: {error}.") from None
            yield self._with_blanked_gold(row)

    def _with_blanked_gold(self, row: Row) -> Row:
        """pandas saves an option that reads `None` or `NA` as an empty cell, even the right one."""
        options, gold = row.get("options"), text(row.get("answer")).strip().upper()
        if self.needed and isinstance(options, list) and gold in set(LETTERS[: len(options)]):
            place = LETTERS.index(gold)
            return {
                **row,
                "options": [*options[:place], optional(options[place]) or "None", *options[place + 1 :]],
            }
        return row


def load_saved(
    path: Path, rows: Sequence[Row], benchmark: Benchmark, language: Language, settings: Settings
) -> tuple[TaskData, list[str]]:
    """The items of a table of saved replies, or of another task's logged `rows`, and the reply to each.

    With `data`, the items are that task's own, which adds images, pairs and the full size of each circle.
    """
    name, data = str(path.resolve()), settings.data
    table = table_of(name, rows) if rows else open_table(path, name, path.stem, language)
    if language.code != ENGLISH:
        table = table._replace(columns=[it for it in table.columns if not _is_original(it)])
    builder = _SavedBuilder(benchmark, language, with_data=bool(data))
    try:
        saved = builder.read([table], {"kind": "saved", "location": name, "revision": None})
    except InputError as error:
        raise InputError(f"{error} {_REMEDY if error.settings else ''}") from None
    refuse_other_task(path, table, saved, language)
    if not data:
        sizes = whole_sizes(saved.items)
        for item in saved.items:
            item.group_size = sizes.get(item.group, item.group_size)
        if benchmark.kind.answers_are_words and language.code != ENGLISH and settings.golds != GIVEN:
            saved = saved.noting(f"{UNCHECKED}: saved replies need `--data` for that")
        return saved.scorable(), builder.replies
    # The data supplies whatever else the file lacks.
    replace(saved, unscorable=[it for it in saved.unscorable if it.kind == "row_repeated"]).scorable()
    loader = Loader(data)
    full = loader.load(benchmark, language, settings)
    asked = {item.id: item for item in full.items}
    ids = _ids_in_data(saved, loader.inspect(benchmark, language), asked, language)
    kept = [(row, asked[it]) for row, it in zip(saved.items, ids, strict=True) if it in asked]
    source = full.source | saved.source | {"data": full.source | {"rows": len(full.items)}}
    items = [
        replace(it, position=row.position, image_name=row.image_name or it.image_name) for row, it in kept
    ]
    return TaskData(benchmark, source, items), [builder.replies[row.position] for row, _ in kept]


def refuse_translation(path: Path, saved: TaskData) -> None:
    """Other tools' names stand for a benchmark's English version, but a translation may keep the name."""
    some = saved.items[:: 1 + len(saved.items) // _QUESTIONS_SEEN]
    if language := foreign_language(" ".join(item.question for item in some), get_language(ENGLISH)):
        raise InputError(
            f"{path} is named as {saved.benchmark.task(ENGLISH)}, but its questions are in {language}. "
            "Give `--task`, or end its name in the language's code."
        )


def golds_in_data(logged: TaskData, full: TaskData) -> list[str]:
    """The data's gold for each row of one of our sample logs, which must be the same question."""
    asked = attrgetter("id", "question", "hint", "options", "image")
    golds = {asked(item): item.gold for item in full.items}
    for item in (item for item in logged.items if asked(item) not in golds):
        where = full.source["location"]
        raise InputError(f"Row {item.id} of the log is not in {where}. Give the data that it was run on.")
    return [golds[asked(item)] for item in logged.items]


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


def _ids_in_data(saved: TaskData, given: TaskData, asked: dict[str, Item], language: Language) -> list[str]:
    """The data's id for each saved row, provided that it says the same as the row that is given or asked."""

    def difference(row: Item, item: Item) -> str:
        same = any(_agree(row, it, language) for it in (item, asked.get(item.id, item)))
        return "" if same else "its question, options or gold differ"

    rows = saved.items
    keys = KEYS if all(row.question for row in rows) else ["id"]
    _, pairing = exact_match(rows, given.items, saved.benchmark, difference, keys)
    if strays := [
        row for row in rows if row.position in pairing.disagreements or row.position not in pairing.partners
    ]:
        raise InputError(
            f"{len(strays):,} of the {len(rows):,} rows of {saved.source['location']} are not in "
            f"{given.source['location']} with the same id, question, options and gold "
            f"(first: row {strays[0].id}). Give the data that these replies answer, or leave `--data` out."
        )
    return [pairing.partners[row.position].id for row in rows]


def _agree(saved: Item, item: Item, language: Language) -> bool:
    """Whether the item has all that the saved row states."""
    if saved.gold not in ("", item.gold) or len(saved.options) > len(item.options):
        return False
    if saved.category and item.category and not item.options and saved.category != item.category:
        return False
    # pandas saves an option that reads `None` as an empty cell.
    if any(a and words(a) != words(b) for a, b in zip(saved.options, item.options, strict=False)):
        return False
    # A question that is taken from a prompt has its hint before it.
    if not saved.question or saved.question.endswith(f"\n{item.question}") or saved.question == item.question:
        return True
    return question_words(saved, language) == question_words(item, language)


def refuse_other_task(path: Path, table: Table, saved: TaskData, language: Language) -> None:
    ours = saved.benchmark
    named = [b for a, b in pairwise(words(path.stem)) if a == words(ours.name)[-1] and b in languages()]
    if named and language.code not in named:
        raise InputError(f"{path} is named as {ours.task(named[0])}. Check `--task`, or rename the file.")
    if sign := _rotations(saved) or (ours.name in shipped_benchmarks() and _names(path, table, saved)):
        raise InputError(f"{path} does not hold replies to {ours.title}: {sign}. Check `--task`.")


def _rotations(saved: TaskData) -> str:
    ids = {int(item.id) for item in saved.items if item.id.isdecimal()}
    rotated = sum(number - ROTATION_STRIDE in ids for number in ids)
    wrong = saved.benchmark.kind != CIRCULAR and 3 * rotated > len(saved.items)
    return "its ids are those of rotated options" if wrong else ""


def _names(path: Path, table: Table, saved: TaskData) -> str:
    """What the file's name or its categories say, if that is another benchmark."""
    ours, column = saved.benchmark, saved.source["layout"]["columns"].get("category")
    cells = {str(row.get(column)) for row in islice(table.rows([column]), _ROWS_SEEN)} if column else set()
    for other in shipped_benchmarks().values():
        if cells and cells <= set(other.parts) - set(ours.parts):
            return f"its categories are those of {other.title}"
        if _is_named(path, other) and not _is_named(path, ours):
            return f"its name says {other.title}"
    return ""


def _is_named(path: Path, benchmark: Benchmark) -> bool:
    return words(benchmark.name)[-1] in words(path.stem)

"""Tables of saved replies, as VLMEvalKit writes them: the questions, with a `prediction` column."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise
from operator import attrgetter
from pathlib import Path

from ..data.align import question_words
from ..data.columns import names_in
from ..data.load import Loader
from ..data.matching import KEYS, exact_match
from ..data.rows import Cells, RowReader, identifier, optional_text
from ..data.tables import Row, Table, open_table, table_of
from ..pack.benchmarks import ROLES, ROTATION_STRIDE, Benchmark, benchmarks, parse_task, shipped_benchmarks
from ..pack.errors import InputError
from ..pack.grouping import grouping_of
from ..pack.items import LETTERS, Item
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.languages.identify import foreign_language, language_of
from ..pack.settings import GIVEN, Settings
from ..pack.task_data import TaskData
from ..pack.text import listed, text, words
from .files import SavedFile, mixes_languages

_REPLY_NAMES = ("prediction", "reply", "response")
_QUESTIONS_SEEN = 50
_REMEDY = (
    "Saved replies need VLMEvalKit's columns: index, question, A, B, … for multiple choice, answer "
    "(a letter, yes or no), category for subtasks and splits, and prediction. With `--data`, index and "
    "prediction are enough."
)

_ROWS_SEEN = 200


def by_language(file: SavedFile) -> list[SavedFile]:
    """Split a file that has several languages into one for each task, with rows in the usual columns."""
    if file.task in benchmarks():
        return _of_each_language(file, benchmarks()[file.task])
    benchmark, language = parse_task(file.task)
    if not benchmark.layout:
        return [file]
    table = _table(file, benchmark, language)
    rows = _plain_rows(table, benchmark, in_english=language.code == ENGLISH)
    groups = _language_groups(rows, benchmark, table.name) if mixes_languages(benchmark) else {}
    if groups and language.code not in groups:
        raise InputError(f"{file.path} has no rows in {language.name}. It has {listed(groups)}.")
    return [replace(file, rows=groups.get(language.code, rows))]


def _of_each_language(file: SavedFile, benchmark: Benchmark) -> list[SavedFile]:
    table = _table(file, benchmark, get_language(ENGLISH))
    groups = _language_groups(_plain_rows(table, benchmark, in_english=False), benchmark, table.name)
    if not groups:
        raise InputError(
            f"{file.path} does not name a language for each row, in a column `language` or `category`. "
            f"If it has only one, give `--task`, such as {benchmark.task(benchmark.languages[0])}."
        )
    return [
        replace(file, task=benchmark.task(code), english_assumed=False, rows=rows)
        for code, rows in groups.items()
    ]


def _plain_rows(table: Table, benchmark: Benchmark, in_english: bool) -> list[Row]:
    """A log's documents are the dataset's own rows, without their images."""
    rows, layout = list(table.rows(table.columns)), benchmark.layout
    images = {name: None for name in layout.reads if name.startswith("image")} if layout else {}
    if not layout or not set(layout.reads) <= {*table.columns, *images}:
        return rows
    reply, plain = _reply_column(table), list[Row]()
    for number, row in enumerate(rows, 1):
        versions = layout.plain_rows({**row, **images}, f"{table.name}, row {number}")
        asked = versions[-1 if in_english else 0]  # of a question and its English twin
        cells = {name: cell for name, cell in asked.items() if not name.startswith("image")}
        plain.append({name: row[name] for name in ("language", reply) if name in row} | cells)
    return plain


def _language_groups(rows: Sequence[Row], benchmark: Benchmark, where: str) -> dict[str, list[Row]]:
    """The rows by language code, if a column gives it. For MTVQA, other tools call that column `category`."""
    declared = {code: get_language(code) for code in benchmark.languages}
    named = cache(lambda cell: declared.get(cell.lower()) or language_of(cell))
    columns = {words(column): column for row in rows[:1] for column in row}
    for column in filter(None, (columns.get(words(name)) for name in (*ROLES["language"], "category"))):
        found = [named(identifier(row.get(column))) for row in rows]
        if 2 * found.count(None) < len(found):
            groups = defaultdict[str, list[Row]](list)
            for number, (row, language) in enumerate(zip(rows, found, strict=True), 1):
                if not language:
                    raise InputError(f"{where}: row {number} names no language in `{column}`.")
                groups[language.code].append({name: cell for name, cell in row.items() if name != column})
            return dict(groups)
    return {}


def load_saved(
    files: Sequence[SavedFile], benchmark: Benchmark, language: Language, settings: Settings
) -> tuple[TaskData, list[str]]:
    """The items of a task's files, and the reply to each.

    With `data`, the items are that task's own, which adds images, pairs and the full size of each circle.
    """
    tables = [_table(file, benchmark, language) for file in files]
    try:
        saved, replies = _read(tables, benchmark, language, with_data=bool(settings.data))
    except InputError as error:
        raise InputError(f"{error} {_REMEDY if error.settings else ''}") from None
    for file, table in zip(files, tables, strict=True):
        _refuse_other_task(file.path, table, saved, language)
    if settings.data:
        return _in_data(saved, replies, language, settings)
    sizes = grouping_of(benchmark).whole_sizes(saved.items)
    for item in saved.items:
        item.group_size = sizes.get(item.group, item.group_size)
    translated = language.code != ENGLISH and benchmark.parallel
    if translated and benchmark.kind.answers_are_words and settings.golds != GIVEN:
        saved = saved.with_unchecked_golds("the replies were scored without `--data`")
    return saved.scorable(), replies


def _table(file: SavedFile, benchmark: Benchmark, language: Language) -> Table:
    name, expected, rows = str(file.path.resolve()), {*_REPLY_NAMES, *names_in(benchmark.columns)}, file.rows
    table = table_of(name, rows) if rows else open_table(file.path, name, file.path.stem, language, expected)
    columns = [column for column in table.columns if language.code == ENGLISH or not _is_original(column)]
    return table._replace(columns=columns, label=file.split or table.label)


def _read(
    tables: list[Table], benchmark: Benchmark, language: Language, with_data: bool
) -> tuple[TaskData, list[str]]:
    reader = RowReader(benchmark, language, {"in_language": True}, optional=ROLES if with_data else ["image"])
    replies: list[str] = []

    def without_reply(row: Cells, table: Table) -> Cells:
        reply = row.pop("reply")
        try:
            replies.append(str(reply) if isinstance(reply, dict | list) else text(reply))
        except InputError as error:
            raise InputError(f"{table.name}, reply {len(replies) + 1:,}: {error}.") from None
        if not with_data:
            _restore_right_option(row)
        return row

    for table in tables:
        columns = reader.finder.find(table) | {"reply": _reply_column(table)}
        reader.add(table, columns, (without_reply(row, table) for row in reader.rows(table, columns)))
    location = os.pathsep.join(table.name for table in tables)
    return reader.finish({"kind": "saved", "location": location, "revision": None}), replies


def _restore_right_option(row: Cells) -> None:
    """pandas saves an option that reads `None` or `NA` as an empty cell, even the right one."""
    options, gold = row.get("options"), str(row.get("answer")).strip().upper()
    if isinstance(options, list) and gold in set(LETTERS[: len(options)]):
        place = LETTERS.index(gold)
        row["options"] = [*options[:place], optional_text(options[place]) or "None", *options[place + 1 :]]


def _in_data(
    saved: TaskData, replies: list[str], language: Language, settings: Settings
) -> tuple[TaskData, list[str]]:
    """The data supplies whatever the file lacks, so only a repeated row is a fault."""
    repeated = [fault for fault in saved.unscorable if fault.kind == "row_repeated"]
    replace(saved, unscorable=repeated).scorable()
    benchmark, loader = saved.benchmark, Loader(settings.data)
    full = loader.load(benchmark, language, settings)
    asked = {item.id: item for item in full.items}
    ids = _ids_in_data(saved, loader.as_given(benchmark, language), asked, language)
    items = []
    for row, item_id in zip(saved.items, ids, strict=True):
        if item := asked.get(item_id):
            items.append(replace(item, position=row.position, image_name=row.image_name or item.image_name))
    provenance = full.source | saved.source
    provenance["data"] = full.source | {"rows": len(full.items)}
    return TaskData(benchmark, provenance, items), [replies[item.position] for item in items]


def refuse_translation(path: Path, saved: TaskData) -> None:
    """Other tools' names stand for a benchmark's English version, but a translation may keep the name."""
    some = saved.items[:: 1 + len(saved.items) // _QUESTIONS_SEEN]
    if language := foreign_language(" ".join(item.question for item in some), get_language(ENGLISH)):
        raise InputError(
            f"{path} is named as {saved.benchmark.task(ENGLISH)}, but its questions are in {language}. "
            "Give `--task`, or end its name in the language's code."
        )


def golds_in_data(logged: TaskData, full: TaskData) -> list[tuple[str, ...]]:
    """The data's golds for each row of one of our sample logs, which must be the same question."""
    asked = attrgetter("id", "question", "hint", "options", "image")
    golds = {asked(item): item.golds for item in full.items}
    if strays := [item.id for item in logged.items if asked(item) not in golds]:
        where = full.source["location"]
        raise InputError(f"Row {strays[0]} of the log is not in {where}. Give the data that it was run on.")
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
    """The data's id for each saved row. It must agree with the data, with or without English golds."""

    def difference(row: Item, item: Item) -> str:
        versions = item, asked.get(item.id, item)
        same = any(_agree(row, version, saved.benchmark, language) for version in versions)
        return "" if same else "its question, options or gold differ"

    rows = saved.items
    keys = KEYS if all(row.question for row in rows) else ["id"]
    pairing = exact_match(rows, given.items, saved.benchmark, difference, keys)
    ids = {row.position: item.id for row, item, _ in pairing.having("")}
    if strays := [row for row in rows if row.position not in ids]:
        raise InputError(
            f"{len(strays):,} of the {len(rows):,} rows of {saved.source['location']} are not in "
            f"{given.source['location']} with the same id, question, options and gold "
            f"(first: row {strays[0].id}). Give the data that these replies answer, or leave `--data` out."
        )
    return list(ids.values())


def _agree(saved: Item, item: Item, benchmark: Benchmark, language: Language) -> bool:
    """Whether the item has all that the saved row states."""
    if saved.gold not in ("", item.gold) or len(saved.options) > len(item.options):
        return False
    if benchmark.parts and saved.category and item.category and saved.category != item.category:
        return False
    # pandas saves an option that reads `None` as an empty cell.
    if any(
        cell and words(cell) != words(option)
        for cell, option in zip(saved.options, item.options, strict=False)
    ):
        return False
    # A question that is taken from a prompt has its hint before it.
    if not saved.question or saved.question.endswith(f"\n{item.question}") or saved.question == item.question:
        return True
    return question_words(saved, language) == question_words(item, language)


def _refuse_other_task(path: Path, table: Table, saved: TaskData, language: Language) -> None:
    """Stop if the file's name, ids or categories belong to another language or benchmark."""
    benchmark = saved.benchmark
    last_word = words(benchmark.name)[-1]
    named = (language_of(after) for word, after in pairwise(words(path.stem)) if word == last_word)
    codes = [other.code for other in named if other]
    if codes and language.tag.language not in codes:
        raise InputError(
            f"{path} is named as {benchmark.task(codes[0])}. Check `--task`, or rename the file."
        )
    if sign := _sign_of_other_benchmark(path, table, saved):
        raise InputError(f"{path} does not hold replies to {benchmark.title}: {sign}. Check `--task`.")


def _sign_of_other_benchmark(path: Path, table: Table, saved: TaskData) -> str | None:
    benchmark = saved.benchmark
    ids = {int(item.id) for item in saved.items if item.id.isdecimal()}
    rotated = sum(number - ROTATION_STRIDE in ids for number in ids)
    if not benchmark.kind.rotates and 3 * rotated > len(saved.items):
        return "its ids are those of rotated options"
    if benchmark.name not in shipped_benchmarks():
        return None
    column = saved.source["layout"]["columns"].get("category")
    cells = {str(row.get(column)) for row in islice(table.rows([column]), _ROWS_SEEN)} if column else set()
    in_name = words(path.stem)
    for other in shipped_benchmarks().values():
        if cells and cells <= set(other.parts) - set(benchmark.parts):
            return f"its categories are those of {other.title}"
        if words(other.name)[-1] in in_name and words(benchmark.name)[-1] not in in_name:
            return f"its name says {other.title}"
    return None

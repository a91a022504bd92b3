"""Which column holds what, among versions in several languages."""

from itertools import takewhile
from typing import Any

from ..pack.benchmarks import ROLES, Benchmark, Source
from ..pack.errors import InputError
from ..pack.items import LETTERS
from ..pack.language_id import language_of, split_language
from ..pack.languages import ENGLISH, Language
from ..pack.text import words
from ..pack.yaml_files import as_tuple
from .tables import Table

TEXTS = ("question", "hint", "options")
TRANSLATED = {"translated", "translation", "trans", "target", "tgt", "mt"}
ORIGINAL = {"original", "orig", "source", "src"}
Columns = dict[str, Any]  # by role: a column, or a list for options that have one each


def column_error(table: Table, problem: str, columns: Columns) -> InputError:
    found = f"Its columns are: {', '.join(table.columns)}."
    return InputError(f"{table.name} {problem}. {found}", table, columns=columns)


def roles_of(benchmark: Benchmark) -> list[str]:
    unused = ["hint", "options"] if benchmark.kind.answers_are_words else []
    unused += [] if benchmark.subtasks else ["pair"]
    return [role for role in ROLES if role not in unused]


def find_column(table: Table, role: str, benchmark: Benchmark, ours: Language) -> Any:
    def first(*names: str) -> str | None:
        filled = (name.replace("{language}", ours.code) for name in names)
        found = (_version(table, role, name, ours) for name in filled)
        return next(filter(None, found), None)

    declared = as_tuple(benchmark.columns.get(role, ()))
    if (column := first(*declared, *ROLES[role].split())) or role != "options":
        return column
    found = [first(it, f"option_{it}", f"choice_{it}") for it in LETTERS]
    letters = list(takewhile(bool, found))
    if any(found[len(letters) : len(letters) + 2]):
        problem = f"has no column for option {LETTERS[len(letters)]}"
        raise column_error(table, problem, {role: None})
    return letters


def check_language(table: Table, columns: Columns, of: Source, ours: Language) -> None:
    """Stop unless the table's text is surely in the task's language."""
    english = ours.code == ENGLISH
    texts = {it: role for role in TEXTS for it in as_tuple(columns.get(role, ()))}
    plain = [it for it in texts if not is_version_in(it, ours)]
    doubted = [it for it in plain if texts[it] not in of.get("columns", ())]
    if doubted and len(plain) < len(texts) and not english:
        problem = f"has translated columns, but {doubted[0]!r} is not named as one and may be English"
        raise column_error(table, problem, {(role := texts[doubted[0]]): columns[role]})
    named = language_of(table.label), language_of(columns.get("question", ""))
    said = of["in_language"] or "language" in columns or ours in named
    if not said and (named[0] or not english):
        raise column_error(table, f"does not say that it is in {ours.name}", {})


def is_version_in(column: str, language: Language) -> bool:
    named, rest = split_language(column)
    implied = ORIGINAL if language.code == ENGLISH else TRANSLATED
    return named is language or not (named or implied.isdisjoint(rest))


def _version(table: Table, role: str, name: str, ours: Language) -> str | None:
    """Of `question`, `question_de`, `original_question` and their like, the task's own."""
    plain, versions = [it for it in table.columns if words(it) == words(name)], {}
    for column in table.columns if role in (*TEXTS, "answer") else ():
        named, rest = split_language(column)
        stem = tuple(word for word in rest if word not in TRANSLATED | ORIGINAL)
        # `question_id` is no Indonesian question.
        if stem == words(name) and column not in plain and words(column)[-1] != "id":
            versions[column] = named
        elif name == "question" and plain and ours.code != ENGLISH:
            bare = stem in ((), ("text",)) and is_version_in(column, ours)  # `German`
            if bare or words(column) == words(ours.frame.question):
                plain = list(dict.fromkeys([*plain, column]))
    # Beside a translation that names its language, the plain column is the English one.
    rivals = [it for it in versions if ours.code != ENGLISH or not versions[it]]
    implied = [it for it in versions if is_version_in(it, ours)]
    found = [it for it in versions if versions[it] is ours]
    found = found or (plain + rivals if plain else implied)
    if len(found) > 1:
        problem = f"has {' and '.join(found)}, and either could be the {role}"
        raise column_error(table, problem, {role: " or ".join(found)})
    if versions and not found and role == "hint":
        raise column_error(table, f"has no hint in {ours.name}", {role: None})
    return found[0] if found else None


def splits_in(name: str, benchmark: Benchmark) -> list[str]:
    return [it for it in benchmark.splits if set(words(it)) <= set(words(name))]

"""What is wrong with a task's data, found without a model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.kinds import CIRCULAR
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.task_data import Fault, TaskData
from ..pack.tasks import parse_task
from .faults import changed_questions, changes_score, differences, missing_parts
from .groups import note_on_short_circles
from .load import Loader
from .matching import OUT_OF_STEP, best_match, by_id, by_position, pair, with_english_golds
from .sources import TRANSLATION

_ROWS_EXPLAINED = 3
_IDS_LISTED = 100


@dataclass
class TaskCheck:
    source: dict[str, Any] | None = None
    rows: int = 0
    counted_rows: int = 0  # a row counts once for each split that it names
    published_rows: int | None = None
    images: int = 0
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # why the task could not be loaded at all

    @property
    def exit_code(self) -> int:
        return 2 if self.error else int(any(changes_score(fault.kind) for fault in self.faults))

    def to_json(self) -> dict[str, Any]:
        faults = [fault._asdict() | {"changes_score": changes_score(fault.kind)} for fault in self.faults]
        return vars(self) | {"faults": faults}


def check_task(benchmark: Benchmark, language: Language, loader: Loader) -> TaskCheck:
    try:
        loaded = loader.inspect(benchmark, language)
    except InputError as error:
        return TaskCheck(error=str(error))
    items, file = loaded.items, loaded.source["location"]
    result = TaskCheck(
        source=loaded.source,
        rows=len(items),
        counted_rows=sum(item.weight for item in items),
        published_rows=int(benchmark.about.get("rows", 0)) or None,
        images=len({item.image for item in items} - {""}),
        faults=[*loaded.unscorable, *loaded.doubts, *missing_parts(items, benchmark, file)],
    )
    result.faults += loaded.broken_images()
    if TRANSLATION in loaded.source:
        result.notes += [f"It is {note}." for note in loaded.source.get("notes", ())]
    if benchmark.kind == CIRCULAR and all(item.original for item in items):
        result.notes.append("There are no rotations, so circular_acc will not be a number.")
    if note := note_on_short_circles(items):
        result.notes.append(f"{note}.")
    if language.code != ENGLISH:
        try:
            result.faults += _against(loader.inspect(benchmark, get_language(ENGLISH)), loaded, language)
        except InputError as error:
            result.notes.append(f"Not compared with English. {str(error).splitlines()[0]}")
    return result


def _against(english: TaskData, loaded: TaskData, language: Language) -> list[Fault]:
    both, file = (loaded.items, english.items), loaded.source["location"]
    if TRANSLATION in loaded.source:
        # Loading has judged its words. No reviewer can approve what a report's gap would leave out anyway.
        named = {(it.kind, it.id) for it in (*loaded.doubts, *loaded.unscorable)}
        changed = changed_questions(loaded.items, pair(*both, loaded.benchmark, by_position), file)
        return [it for it in changed if (it.kind, it.id) not in named]
    if "english" in loaded.source:
        # Loading has named the rows with other options, and those that kept the English text.
        untranslated = {fault.id for fault in loaded.unscorable if fault.kind == "untranslated"}
        found = differences(*both, pair(*both, loaded.benchmark, by_position), language, file)
        return [it for it in found if it.kind != "options_differ" and it.id not in untranslated]
    held = with_english_golds(loaded, english) if loaded.benchmark.kind.answers_are_words else loaded
    if match := best_match(*both, loaded.benchmark, by_ids=held.source.get("ids_pair", True)):
        return list(differences(*both, match.pairing, language, file))
    detail = (
        f"its rows do not line up with those of {english.source['location']} by id, image or position, "
        "or many golds differ"
    )
    by_ids = pair(*both, loaded.benchmark, by_id)
    listed = by_ids.partners and OUT_OF_STEP not in by_ids.disagreements.values()
    return [
        Fault(OUT_OF_STEP, file, "all", detail),
        *(differences(*both, by_ids, language, file) if listed else ()),
    ]


def describe(task: str, check: TaskCheck) -> str:
    return _printable(
        [f"{task}: {'FAULTS' if check.exit_code else 'ok'}", *_findings(check, check.source or {})]
    )


def describe_errors(errors: dict[str, str]) -> Iterator[str]:
    """Why tasks cannot be loaded. A cause that hits several is said once, in the words of the first."""
    by_cause = defaultdict(list)
    for task, error in errors.items():
        benchmark, language = parse_task(task)
        own = [
            task,
            benchmark.name,
            language.name,
            (benchmark.source(language.code) or {}).get("dataset", task),
        ]
        by_cause[
            re.sub("|".join(map(re.escape, own[::-1])), "", error.splitlines()[0].replace(task, ""))
        ].append(task)
    for first, *others in by_cause.values():
        same = [f"  The same cause stops {', '.join(others)}."] if others else []
        yield _printable(
            [f"{first}: cannot be loaded", *(f"  {it}" for it in errors[first].splitlines()), *same]
        )


def _printable(lines: list[str]) -> str:
    """Ids and column names come from the data, and must not reach the terminal as control codes."""
    return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _findings(check: TaskCheck, source: dict[str, Any]) -> Iterator[str]:
    yield f"  source  {_place(source)}"
    if "english" in source:
        yield f"  over    {_place(source['english'])}, matched by {source['match']}"
    if layout := source.get("layout"):
        columns = ", ".join(f"{role}={_names(it)}" for role, it in layout["columns"].items())
        golds = f"; golds as {layout['answers']}" if "answers" in layout else ""
        yield f"  layout  {columns}{golds}"
    counted = f", counting as {check.counted_rows:,}" if check.counted_rows != check.rows else ""
    published = f" (published: {check.published_rows:,})" if check.published_rows else ""
    yield f"  rows    {check.rows:,}{counted}{published}, on {check.images:,} images"
    for note in check.notes:
        yield f"  note    {note}"
    by_kind: dict[str, list[Fault]] = defaultdict(list)
    for fault in check.faults:
        by_kind[fault.kind].append(fault)
    for kind, faults in sorted(by_kind.items(), key=lambda pair: not changes_score(pair[0])):
        yield f"  {'fault' if changes_score(kind) else 'note '}   {kind}: {len(faults):,}"
        if len(faults) == check.rows > 1 and len({fault.detail for fault in faults}) == 1:
            yield f"            every row: {faults[0].detail}"
            continue
        for fault in faults[:_ROWS_EXPLAINED]:
            yield f"            {fault.id}: {fault.detail}"
        rest = faults[_ROWS_EXPLAINED:]
        if len(faults) > _IDS_LISTED:
            yield f"            and {len(rest):,} more, which --json lists"
        elif rest:
            yield f"            also {', '.join(fault.id for fault in rest)}"


def _names(columns: str | list[str]) -> str:
    return columns if isinstance(columns, str) else "|".join(columns)


def _place(source: dict[str, Any]) -> str:
    details = "".join(f", {key} {source[key]}" for key in ("config", "split", "revision") if source.get(key))
    return "the built-in sample" if source["location"] == "sample" else f"{source['location']}{details}"

"""What is wrong with a task's data, found without a model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..pack.benchmarks import Benchmark, parse_task
from ..pack.errors import InputError
from ..pack.grouping import grouping_of
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.settings import SAMPLE
from ..pack.task_data import Fault, Provenance, TaskData
from .align import BesideEnglish
from .faults import changed_questions, changes_score, differences, missing_parts
from .load import Loader
from .matching import OUT_OF_STEP
from .sources import TRANSLATION

_ROWS_EXPLAINED = 3
_IDS_LISTED = 100


@dataclass
class TaskCheck:
    source: Provenance | None = None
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
        loaded = loader.as_given(benchmark, language)
    except InputError as error:
        return TaskCheck(error=str(error))
    items, file = loaded.items, loaded.source["location"]
    result = TaskCheck(
        source=loaded.source,
        rows=len(items),
        counted_rows=sum(item.weight for item in items),
        published_rows=int(benchmark.about.get("rows", 0)) or None,
        images=len({digest for item in items for digest in item.images}),
        faults=[*loaded.unscorable, *loaded.doubts, *missing_parts(items, benchmark, file)],
    )
    result.faults += loaded.broken_images() + loaded.misplaced_images()
    if TRANSLATION in loaded.source:
        result.notes += [f"It is {note}." for note in loaded.source.get("notes", ())]
    elif "english" not in loaded.source:  # whose notes are on golds, which are listed as faults
        result.notes += [f"{note}." for note in loaded.source.get("notes", ())]
    result.notes += [f"{note}." for note in grouping_of(benchmark).check_notes(items)]
    if language.code != ENGLISH and benchmark.parallel is not False:
        try:
            result.faults += _against(loader.as_given(benchmark, get_language(ENGLISH)), loaded, language)
        except InputError as error:
            if ENGLISH in benchmark.languages:
                result.notes.append(f"Not compared with English. {str(error).splitlines()[0]}")
    return result


def _against(english: TaskData, given: TaskData, language: Language) -> list[Fault]:
    beside_english, file = BesideEnglish(given, english, language), given.source["location"]
    laid_over = "english" in given.source
    takes_golds = given.benchmark.kind.answers_are_words and not laid_over
    match = beside_english.match(given.items, by_ids=not takes_golds or beside_english.ids_pair)
    if not match:
        detail = (
            f"its rows do not line up with those of {english.source['location']} by id, image or position, "
            "or many golds or pictures differ"
        )
        faults, by_ids = [Fault(OUT_OF_STEP, file, "all", detail)], beside_english.id_pairing
        if by_ids.partners and OUT_OF_STEP not in by_ids.disagreements.values():
            faults += differences(given, english.items, by_ids, language)
        return faults
    if TRANSLATION in given.source:
        # Loading has checked its words. No reviewer can approve what a report's gap would leave out anyway.
        named = {(fault.kind, fault.id) for fault in (*given.doubts, *given.unscorable)}
        changed = changed_questions(given.items, match.pairing, file)
        return [fault for fault in changed if (fault.kind, fault.id) not in named]
    faults = list(differences(given, english.items, match.pairing, language))
    if laid_over:
        # Loading has named the rows with other options, and those that kept the English text.
        untranslated = {fault.id for fault in given.unscorable if fault.kind == "untranslated"}
        return [fault for fault in faults if fault.kind != "options_differ" and fault.id not in untranslated]
    return faults


def describe(task: str, check: TaskCheck) -> str:
    verdict = "FAULTS" if check.exit_code else "ok"
    return _printable([f"{task}: {verdict}", *_findings(check, check.source or {})])


def describe_errors(errors: dict[str, str]) -> Iterator[str]:
    """Why tasks cannot be loaded. A cause that hits several is said once, in the words of the first."""
    by_cause = defaultdict(list)
    for task, error in errors.items():
        by_cause[_cause(task, error)].append(task)
    for first, *others in by_cause.values():
        lines = [f"{first}: cannot be loaded", *(f"  {line}" for line in errors[first].splitlines())]
        if others:
            lines.append(f"  The same cause stops {', '.join(others)}.")
        yield _printable(lines)


def _cause(task: str, error: str) -> str:
    """The error's first line, without the names that are the task's own."""
    benchmark, language = parse_task(task)
    dataset = (benchmark.source(language.code) or {}).get("dataset", task)
    names = "|".join(map(re.escape, (dataset, language.name, benchmark.name)))
    return re.sub(names, "", error.splitlines()[0].replace(task, ""))


def _printable(lines: list[str]) -> str:
    """Ids and column names come from the data, and must not reach the terminal as control codes."""
    return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _findings(check: TaskCheck, source: Provenance) -> Iterator[str]:
    yield f"  source  {_place(source)}"
    if "english" in source:
        yield f"  over    {_place(source['english'])}, matched by {source['match']}"
    if layout := source.get("layout"):
        columns = ", ".join(f"{role}={_names(names)}" for role, names in layout["columns"].items())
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


def _place(source: Provenance) -> str:
    known = {"config": source.get("config"), "split": source.get("split"), "revision": source.get("revision")}
    details = "".join(f", {name} {value}" for name, value in known.items() if value)
    return "the built-in sample" if source["location"] == SAMPLE else f"{source['location']}{details}"

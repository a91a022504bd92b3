"""What is wrong with a task's data, found without a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..pack.benchmarks import Benchmark, parse_task
from ..pack.errors import InputError
from ..pack.grouping import grouping_of
from ..pack.items import Item, Items
from ..pack.kinds import Kind
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.settings import SAMPLE
from ..pack.task_data import Fault, Provenance, TaskData
from ..pack.text import count_words, listed, sentence, shown
from ..translate.checks import (
    IMAGE_PLACE_CHANGED,
    MEANINGS_MERGED,
    OPTIONS_IDENTICAL,
    TranslationChecker,
    is_prose,
    stays_whole,
)
from .align import as_faults, changed_questions, english_matcher, ids_pair, pair_with_english
from .load import Loader
from .matching import NOT_IN_ENGLISH, OUT_OF_STEP, Pair, Pairing
from .sources import TRANSLATION

# Shorter options are often names or numbers, which no translation changes.
_FEWEST_WORDS_TO_TRANSLATE = 4
# Faults of these kinds are worth a look, but leave the score as it is or may be no fault at all.
_HARMLESS = (NOT_IN_ENGLISH, "option_in_english", "unused_gold_unreadable")
_ROWS_EXPLAINED = 3


def changes_score(kind: str) -> bool:
    return kind not in _HARMLESS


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
        faults=[*loaded.unscorable, *loaded.warnings, *_missing_parts(items, benchmark, file)],
    )
    result.faults += loaded.broken_images() + loaded.misplaced_images()
    notes = grouping_of(benchmark).check_notes(items)
    # The notes of a `text_only` table are about its golds, which are listed as faults.
    if TRANSLATION in loaded.source or not loaded.is_laid_over:
        notes = [*loaded.source.get("notes", ()), *notes]
    result.notes = list(map(sentence, notes))
    if language.code != ENGLISH and benchmark.parallel is not False:
        try:
            result.faults += _against_english(
                loaded, loader.as_given(benchmark, get_language(ENGLISH)), language
            )
        except InputError as error:
            if ENGLISH in benchmark.languages:
                result.notes.append(f"Not compared with English. {str(error).splitlines()[0]}")
    return result


def _missing_parts(items: Items, benchmark: Benchmark, file: str) -> Iterator[Fault]:
    """Subtasks and splits with no row, half pairs, and rotations with no original."""
    present = {part for item in items for part in item.category.split(",")}
    for part in benchmark.parts:
        if any(present) and part not in present:
            yield Fault("subtask_missing", file, part, "no row belongs to it")
    yield from grouping_of(benchmark).faults(items, file)


def _against_english(data: TaskData, english: TaskData, language: Language) -> list[Fault]:
    file = data.source["location"]
    pairing = pair_with_english(data, english, by_ids=ids_pair(data, english))
    if not pairing:
        detail = (
            f"its rows cannot be matched to those of {english.source['location']}. "
            "By id, by image and by position, too many are missing or have another gold answer or picture"
        )
        faults = [Fault(OUT_OF_STEP, file, "all", detail)]
        by_id = english_matcher(data, english).pair_by("id")
        if by_id.pairs and not by_id.having(OUT_OF_STEP):  # so only golds differ
            faults += _differences(data, english, by_id, language)
        return faults
    if TRANSLATION in data.source:
        # Loading has checked a workbook's words. A changed question is a fault even if it is approved.
        named = {(fault.kind, fault.id) for fault in (*data.warnings, *data.unscorable)}
        return [fault for fault in changed_questions(pairing, file) if (fault.kind, fault.id) not in named]
    faults = list(_differences(data, english, pairing, language))
    if data.is_laid_over:
        # Loading has named the rows with other options, and those that kept the English text.
        untranslated = {fault.id for fault in data.unscorable if fault.kind == "untranslated"}
        return [fault for fault in faults if fault.kind != "options_differ" and fault.id not in untranslated]
    return faults


def _differences(data: TaskData, english: TaskData, pairing: Pairing, language: Language) -> Iterator[Fault]:
    """What a translation has lost or changed."""
    file = data.source["location"]
    for fault in changed_questions(pairing, file):
        if fault.kind not in (OPTIONS_IDENTICAL, IMAGE_PLACE_CHANGED):  # which the checks of wording find too
            yield fault
    yield from _wording_faults(pairing.pairs, data.benchmark.kind, language, file)
    if not data.benchmark.english_has_more:
        yield from _missing_rows(english, pairing, file)


def faults_of_wording(items: Items, english: Items, kind: Kind, language: Language) -> dict[str, str]:
    """By id, the first kind of fault that the checks of a translation find in each aligned row."""
    by_key = {item.key: item for item in english if item.key}
    pairs = [Pair(item, by_key[item.key]) for item in items if item.key in by_key]
    faults = list(_wording_faults(pairs, kind, language, ""))
    return {fault.id: fault.kind for fault in reversed(faults) if changes_score(fault.kind)}


def _wording_faults(pairs: list[Pair], kind: Kind, language: Language, file: str) -> Iterator[Fault]:
    checker = TranslationChecker(language)
    wordings = [(checker.wording(english, kind), checker.wording(row, kind)) for row, english, _ in pairs]
    flaws = checker.flaws(wordings)
    # One open question has many wordings. Where their golds differ, `question_merged` says so.
    allowed = MEANINGS_MERGED if kind.has_open_questions else None
    for (row, english, _), wording in zip(pairs, wordings, strict=True):
        if found := [flaw for flaw in flaws.get(wording, ()) if flaw.kind != allowed]:
            yield from as_faults(found, file, row)
        yield from _english_parts(row, english, file)


def _english_parts(item: Item, english: Item, file: str) -> Iterator[Fault]:
    if english.hint and not item.hint:
        yield Fault("hint_missing", file, item.id, "it has no hint, and English has one")
    kept = [option for option in item.options if option in english.options and not stays_whole(option)]
    # One that is plainly prose is a fault, and has been named.
    titles = [text for text in kept if count_words(text) >= _FEWEST_WORDS_TO_TRANSLATE and not is_prose(text)]
    if titles:
        yield Fault("option_in_english", file, item.id, f"an option is still {shown(titles[0])}")


def _missing_rows(english: TaskData, pairing: Pairing, file: str) -> Iterator[Fault]:
    translated = {pair.partner.position for pair in pairing.pairs}
    sizes = Counter(pair.partner.group for pair in pairing.pairs)
    shortened = {}  # a missing row of each group that has others
    for item in english.items:
        if item.position in translated:
            continue
        if item.group and sizes[item.group]:
            shortened[item.group] = item
        else:
            yield Fault("row_missing", file, item.id, "English has this row, and the translation does not")
    for group, item in shortened.items():
        yield from grouping_of(english.benchmark).shortened(item, sizes[group], file)


# What `mvlm check` prints.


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
            lines.append(f"  The same cause stops {listed(others)}.")
        yield _printable(lines)


def summarise(checks: dict[str, TaskCheck]) -> str:
    faulty = [task for task, check in checks.items() if check.exit_code == 1]
    failed = [task for task, check in checks.items() if check.error]
    sentences = [f"Tasks with no fault: {len(checks) - len(faulty) - len(failed)} of {len(checks)}."]
    if faulty:
        sentences.append(f"Faults can change the score of {listed(faulty)}.")
    if failed:
        sentences.append(f"Could not load {listed(failed)}.")
    return " ".join(sentences)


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
        yield f"  images  {_place(source['english'])}, matched by {source['match']}"
    if layout := source.get("layout"):
        columns = ", ".join(f"{role}={_names(names)}" for role, names in layout["columns"].items())
        golds = f"; gold answers as {layout['answers']}" if "answers" in layout else ""
        yield f"  columns {columns}{golds}"
    counted = f", or {check.counted_rows:,} over all splits" if check.counted_rows != check.rows else ""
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
        if rest := faults[_ROWS_EXPLAINED:]:
            yield f"            and {len(rest):,} more, which --json lists"


def _names(columns: str | list[str]) -> str:
    return columns if isinstance(columns, str) else "|".join(columns)


def _place(source: Provenance) -> str:
    known = {"config": source.get("config"), "split": source.get("split"), "revision": source.get("revision")}
    details = "".join(f", {name} {value}" for name, value in known.items() if value)
    return "the built-in sample" if source["location"] == SAMPLE else f"{source['location']}{details}"

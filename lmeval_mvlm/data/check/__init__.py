"""What is wrong with a task's data, found without a model."""

from dataclasses import dataclass, field
from typing import Any

from ...pack.benchmarks import CIRCULAR, Benchmark
from ...pack.errors import InputError
from ...pack.languages import ENGLISH, Language, get_language
from ...pack.load.pairing import OUT_OF_STEP, by_id, pair, with_english_golds
from ...pack.load.task_data import Fault, TaskData
from ...pack.metrics import Outcome
from ..circles import note_on_short_circles
from ..judging.faults import changed_questions, changes_score, differences, missing_parts
from ..loader import Loader
from ..match_keys import best_match, by_position
from ..sources.entries import TRANSLATION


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
        counted_rows=sum(Outcome.of(benchmark, item, None).weight for item in items),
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
    held = with_english_golds(loaded, english) if loaded.benchmark.yes_no else loaded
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

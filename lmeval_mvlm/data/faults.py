"""Faults that show only across rows, or beside English."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from more_itertools import unique_everseen

from ..pack.benchmarks import Benchmark
from ..pack.grouping import grouping_of
from ..pack.items import Item, Items
from ..pack.kinds import YES_NO, Kind
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.prompts import build_prompt
from ..pack.settings import ENGLISH_PROMPT
from ..pack.task_data import Fault, TaskData
from ..pack.text import count_words, plain, shown, words
from ..translate.checks import (
    IMAGE_PLACE_CHANGED,
    MEANINGS_MERGED,
    OPTIONS_IDENTICAL,
    Flaw,
    TranslationChecker,
    changed_image_place,
    is_prose,
    option_flaws,
    part_name,
    stays_whole,
)
from .matching import NOT_IN_ENGLISH, Pairing, disagreements

# Shorter options are often names or numbers, which no translation changes.
_FEWEST_WORDS_TO_TRANSLATE = 4
# Faults of these kinds are worth a look, but leave the score as it is or may be no fault at all.
_HARMLESS = (NOT_IN_ENGLISH, "option_in_english", "unused_gold_unreadable")


def changes_score(kind: str) -> bool:
    return kind not in _HARMLESS


def question_words(item: Item, language: Language) -> tuple[str, ...]:
    """The words of the question, the same whether it has a yes/no instruction, and in whichever language."""
    return words(build_prompt(YES_NO, item, language, ENGLISH_PROMPT))


def missing_parts(items: Items, benchmark: Benchmark, file: str) -> Iterator[Fault]:
    """Subtasks and splits with no row, half pairs, and rotations with no original."""
    present = {part for item in items for part in item.category.split(",")}
    for part in benchmark.parts:
        if any(present) and part not in present:
            yield Fault("subtask_missing", file, part, "no row belongs to it")
    yield from grouping_of(benchmark).faults(items, file)


def differences(data: TaskData, english: Items, pairing: Pairing, language: Language) -> Iterator[Fault]:
    """What a translation has lost or changed."""
    file = data.source["location"]
    for fault in changed_questions(data.items, pairing, file):
        if fault.kind not in (OPTIONS_IDENTICAL, IMAGE_PLACE_CHANGED):  # which the checks of wording find too
            yield fault
    yield from wording_faults(data.items, pairing, data.benchmark.kind, language, file)
    if not data.benchmark.english_has_more:
        yield from _missing_rows(english, pairing.partners, data.benchmark, file)


def wording_faults(
    items: Items, pairing: Pairing, kind: Kind, language: Language, file: str
) -> Iterator[Fault]:
    checker = TranslationChecker(language)
    paired = [item for item in items if item.position in pairing.partners]
    versions = [
        (checker.wording(pairing.partners[item.position], kind), checker.wording(item, kind))
        for item in paired
    ]
    flaws = checker.flaws(versions)
    # One open question has many wordings. Where their golds differ, `question_merged` says so.
    allowed = MEANINGS_MERGED if kind.has_open_questions else None
    for item, version in zip(paired, versions, strict=True):
        if found := [flaw for flaw in flaws.get(version, ()) if flaw.kind != allowed]:
            yield from as_faults(found, file, item)
        yield from _english_parts(item, pairing.partners[item.position], file)


def as_faults(flaws: Iterable[Flaw], file: str, item: Item) -> Iterator[Fault]:
    """One of each kind, so that faults count rows."""
    for flaw in unique_everseen(flaws, attrgetter("kind")):
        yield Fault(flaw.kind, file, item.id, f"its {part_name(flaw.place)} {flaw.detail}")


def changed_questions(items: Items, pairing: Pairing, file: str) -> Iterator[Fault]:
    """The faults that make a row another question than the English one. A gap leaves such rows out."""
    yield from disagreements(items, pairing, file)
    alike = defaultdict(list)  # the rows that ask the same of one image, each with its English
    for item in items:
        if original := pairing.partners.get(item.position):
            if flaws := list(option_flaws(original.options, item.options)):
                yield from as_faults(flaws, file, item)
            # A single image that comes first instead still makes the same question.
            if len(item.images) > 1 and any(map(changed_image_place, original.texts, item.texts)):
                yield Fault(IMAGE_PLACE_CHANGED, file, item.id, "its images are not placed as in English")
            if image := item.image or item.image_name:
                alike[image, _what_is_asked(item)].append((item, original))
    for pairs in alike.values():
        opposite = len({original.gold for _, original in pairs}) > 1
        # English may contradict itself, which is no fault of the translation.
        if opposite and len({_what_is_asked(original) for _, original in pairs}) > 1:
            for item, _ in pairs:
                detail = f"{shown(item.question)} is asked of its image with opposite golds"
                yield Fault("question_merged", file, item.id, detail)


def _what_is_asked(item: Item) -> tuple[str, str, tuple[str, ...]]:
    return plain(item.question), item.hint, item.options


def is_untranslated(item: Item, original: Item, language: Language) -> bool:
    # Nearly every row stops here, which is far quicker than taking its instruction off.
    if plain(original.question.partition("?")[0]) not in plain(item.question):
        return False
    same = question_words(item, language) == question_words(original, get_language(ENGLISH))
    return same and count_words(original.question) > 1


def _english_parts(item: Item, original: Item, file: str) -> Iterator[Fault]:
    if original.hint and not item.hint:
        yield Fault("hint_missing", file, item.id, "it has no hint, and English has one")
    kept = [option for option in item.options if option in original.options and not stays_whole(option)]
    # One that is plainly prose is a fault, and has been named.
    titles = [text for text in kept if count_words(text) >= _FEWEST_WORDS_TO_TRANSLATE and not is_prose(text)]
    if titles:
        yield Fault("option_in_english", file, item.id, f"an option is still {shown(titles[0])}")


def _missing_rows(
    english: Items, partners: Mapping[int, Item], benchmark: Benchmark, file: str
) -> Iterator[Fault]:
    translated = {item.position for item in partners.values()}
    sizes = Counter(item.group for item in partners.values())
    shortened = {}  # a missing row of each group that has others
    for item in english:
        if item.position in translated:
            continue
        if item.group and sizes[item.group]:
            shortened[item.group] = item
        else:
            yield Fault("row_missing", file, item.id, "English has this row, and the translation does not")
    for group, item in shortened.items():
        yield from grouping_of(benchmark).shortened(item, sizes[group], file)


def faults_of_wording(items: Items, english: Items, kind: Kind, language: Language) -> dict[str, str]:
    """By id, the first kind of fault that the checks of a translation find in each aligned row."""
    by_key = {item.key: item for item in english}
    partners = {item.position: by_key[item.key] for item in items if item.key and item.key in by_key}
    faults = list(wording_faults(items, Pairing(partners, {}), kind, language, ""))
    return {fault.id: fault.kind for fault in reversed(faults) if changes_score(fault.kind)}

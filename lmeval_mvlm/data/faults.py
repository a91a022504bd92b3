"""Faults that show only across rows, or beside English."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from more_itertools import unique_everseen

from ..pack.benchmarks import Benchmark
from ..pack.items import Item, Items
from ..pack.kinds import YES_NO
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.prompts import build_prompt
from ..pack.settings import ENGLISH_PROMPT
from ..pack.task_data import Fault
from ..pack.text import count_words, plain, shown, words
from ..translate.checks import (
    OPTIONS_IDENTICAL,
    Flaw,
    TranslationChecker,
    is_prose,
    option_flaws,
    part_name,
    stays_whole,
)
from .matching import Pairing, disagreements

# Shorter options are often names or numbers, which no translation changes.
_FEWEST_WORDS_TO_TRANSLATE = 4
# Faults of these kinds are worth a look, but leave the score as it is or may be no fault at all.
_HARMLESS = ("not_in_english", "option_in_english", "unused_gold_unreadable")


def changes_score(kind: str) -> bool:
    return kind not in _HARMLESS


def question_words(item: Item, language: Language) -> tuple[str, ...]:
    """The words of the question, the same whether it has a yes/no instruction, and in whichever language."""
    return words(build_prompt(YES_NO, item, language, ENGLISH_PROMPT))


def missing_parts(items: Sequence[Item], benchmark: Benchmark, file: str) -> Iterator[Fault]:
    """Subtasks and splits with no row, half pairs, and rotations with no original."""
    present = {part for item in items for part in item.category.split(",")}
    for part in benchmark.parts if any(present) else ():
        if part not in present:
            yield Fault("subtask_missing", file, part, "no row belongs to it")
    if benchmark.subtasks:
        sizes = Counter(item.group for item in items)
        for item in items:
            if not item.group or sizes[item.group] < item.group_size:
                yield Fault("pair_short", file, item.id, "no second question shares its subtask and image")
    with_original = {item.group for item in items if item.original}
    for unit in dict.fromkeys(item.group for item in items if item.group not in with_original):
        yield Fault("circle_short", file, unit, "it has rotations, but no row in the original order")


def differences(
    items: Sequence[Item], english: Sequence[Item], pairing: Pairing, language: Language, file: str
) -> Iterator[Fault]:
    """What a translation has lost or changed."""
    yield from (it for it in changed_questions(items, pairing, file) if it.kind != OPTIONS_IDENTICAL)
    yield from wording_faults(items, pairing, language, file)
    yield from _missing_rows(english, pairing.partners, file)


def wording_faults(items: Sequence[Item], pairing: Pairing, language: Language, file: str) -> Iterator[Fault]:
    checker = TranslationChecker(language)
    paired = [item for item in items if item.position in pairing.partners]
    versions = [(checker.wording(pairing.partners[item.position]), checker.wording(item)) for item in paired]
    flaws = checker.flaws(versions)
    for item, version in zip(paired, versions, strict=True):
        if found := flaws.get(version):
            yield from as_faults(found, file, item)
        if item.options:
            yield from _english_parts(item, pairing.partners[item.position], file)


def as_faults(flaws: Iterable[Flaw], file: str, item: Item) -> Iterator[Fault]:
    """One of each kind, so that faults count rows."""
    for flaw in unique_everseen(flaws, attrgetter("kind")):
        yield Fault(flaw.kind, file, item.id, f"its {part_name(flaw.place)} {flaw.detail}")


def changed_questions(items: Sequence[Item], pairing: Pairing, file: str) -> Iterator[Fault]:
    """The faults that make a row another question than the English one. A gap leaves such rows out."""
    yield from disagreements(items, pairing, file)
    asked = defaultdict(list)
    for item in items:
        if original := pairing.partners.get(item.position):
            if item.options:
                yield from as_faults(option_flaws(original.options, item.options), file, item)
            if image := item.image or item.image_name:
                asked[image, plain(item.question), item.hint, item.options].append((item, original))
    for same in (same for same in asked.values() if len({original.gold for _, original in same}) > 1):
        # English may contradict itself, which is no fault of the translation.
        if len({(plain(it.question), it.hint, it.options) for _, it in same}) > 1:
            for item, _ in same:
                detail = f"{shown(item.question)} is asked of its image with opposite golds"
                yield Fault("question_merged", file, item.id, detail)


def is_untranslated(item: Item, original: Item, language: Language) -> bool:
    # Nearly every row stops here, which is far quicker than taking its instruction off.
    if plain(original.question.partition("?")[0]) not in plain(item.question):
        return False
    same = question_words(item, language) == question_words(original, get_language(ENGLISH))
    return same and count_words(original.question) > 1


def _english_parts(item: Item, original: Item, file: str) -> Iterator[Fault]:
    if original.hint and not item.hint:
        yield Fault("hint_missing", file, item.id, "it has no hint, and English has one")
    same = [it for it in item.options if it in original.options and not stays_whole(it)]
    # One that is plainly prose is a fault, and has been named.
    titles = [it for it in same if count_words(it) >= _FEWEST_WORDS_TO_TRANSLATE and not is_prose(it)]
    if titles:
        yield Fault("option_in_english", file, item.id, f"an option is still {shown(titles[0])}")


def _missing_rows(english: Sequence[Item], partners: Mapping[int, Item], file: str) -> Iterator[Fault]:
    translated = {item.position for item in partners.values()}
    sizes = Counter(item.group for item in partners.values())
    short = {}
    for item in english:
        if item.position in translated:
            continue
        if not item.group or not sizes[item.group]:
            yield Fault("row_missing", file, item.id, "English has this row, and the translation does not")
        elif item.options:  # half a pair is found without English
            short[item.group] = f"it has {sizes[item.group]} rows, and {item.group_size} in English"
    for unit, detail in short.items():
        yield Fault("circle_short", file, unit, detail)


def faults_of_wording(items: Items, english: Items, language: Language) -> dict[str, str]:
    """By id, the first kind of fault that the checks of a translation find in each aligned row."""
    by_key = {item.key: item for item in english}
    partners = {item.position: by_key[item.key] for item in items if item.key and item.key in by_key}
    faults = list(wording_faults(items, Pairing(partners, {}), language, ""))
    return {fault.id: fault.kind for fault in reversed(faults) if changes_score(fault.kind)}

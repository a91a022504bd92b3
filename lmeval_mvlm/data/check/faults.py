"""Faults that show only across rows, or beside English."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...pack.benchmarks import Benchmark
from ...pack.items import LETTERS, Item
from ...pack.languages import ENGLISH, Language, get_language
from ...pack.load.cells import shown
from ...pack.load.loaded import Fault
from ...pack.load.names import words
from ...pack.load.pairing import Pairing
from ...pack.prompts import build_prompt
from ...pack.settings import ENGLISH_PROMPT
from ..matching import disagreements

# Shorter options are often names or numbers, which no translation changes.
_FEWEST_WORDS_TO_TRANSLATE = 4


def question_words(item: Item, language: Language) -> tuple[str, ...]:
    """The words of the question, the same whether it has a yes/no instruction, and in whichever language."""
    return words(build_prompt(replace(item, options=()), language, ENGLISH_PROMPT))


def missing_parts(items: Sequence[Item], benchmark: Benchmark, file: str) -> Iterator[Fault]:
    """Subtasks and splits with no row, half pairs, and rotations with no original."""
    present = {part for item in items for part in item.category.split(",")}
    for part in benchmark.parts if any(present) else ():
        if part not in present:
            yield Fault("subtask_missing", file, part, "no row belongs to it")
    if benchmark.subtasks:
        sizes = Counter(item.unit for item in items)
        for item in items:
            if not item.unit or sizes[item.unit] < item.unit_size:
                yield Fault("pair_short", file, item.id, "no second question shares its subtask and image")
    with_original = {item.unit for item in items if item.original}
    for unit in dict.fromkeys(item.unit for item in items if item.unit not in with_original):
        yield Fault("circle_short", file, unit, "it has rotations, but no row in the original order")


def differences(
    items: Sequence[Item], english: Sequence[Item], pairing: Pairing, language: Language, file: str
) -> Iterator[Fault]:
    """What a translation has lost or changed."""
    yield from changed_questions(items, pairing, file)
    for item in items:
        if (original := pairing.partners.get(item.position)) is None:
            continue
        if item.options:
            yield from _english_parts(item, original, file)
        if is_untranslated(item, original, language):
            yield Fault("left_in_english", file, item.id, f"its question is still {shown(item.question)}")
    yield from _missing_rows(english, pairing.partners, file)


def changed_questions(items: Sequence[Item], pairing: Pairing, file: str) -> Iterator[Fault]:
    """The faults that make a row another question than the English one. A gap leaves such rows out."""
    yield from disagreements(items, pairing, file)
    asked = defaultdict(list)
    for item in items:
        if original := pairing.partners.get(item.position):
            yield from _merged_options(item, original, file)
            if image := item.image or item.image_name:
                asked[image, _plain(item.question), item.hint, item.options].append((item, original))
    for same in (same for same in asked.values() if len({original.gold for _, original in same}) > 1):
        # English may contradict itself, which is no fault of the translation.
        if len({(_plain(it.question), it.hint, it.options) for _, it in same}) > 1:
            for item, _ in same:
                detail = f"{shown(item.question)} is asked of its image with opposite golds"
                yield Fault("question_merged", file, item.id, detail)


def is_untranslated(item: Item, original: Item, language: Language) -> bool:
    # Nearly every row stops here, which is far quicker than taking its instruction off.
    if _plain(original.question.partition("?")[0]) not in _plain(item.question):
        return False
    same = question_words(item, language) == question_words(original, get_language(ENGLISH))
    return same and _count_words(original.question) > 1


def _count_words(text: str) -> int:
    return sum(len(word) > 1 and word.isalpha() for word in words(text))


def _merged_options(item: Item, original: Item, file: str) -> Iterator[Fault]:
    if len(set(map(_plain, item.options))) == len(item.options):
        return
    first: dict[str, tuple[str, str]] = {}
    for letter, option, english in zip(LETTERS, item.options, original.options, strict=False):
        earlier_letter, earlier_english = first.setdefault(_plain(option), (letter, english))
        if option and _plain(english) != _plain(earlier_english):
            detail = (
                f"options {earlier_letter} and {letter} both read {shown(option)}, "
                f"for {shown(earlier_english)} and {shown(english)}"
            )
            yield Fault("options_identical", file, item.id, detail)


def _plain(text: str) -> str:
    return " ".join(text.split()).rstrip(".").casefold()


def _english_parts(item: Item, original: Item, file: str) -> Iterator[Fault]:
    if original.hint and not item.hint:
        yield Fault("hint_missing", file, item.id, "it has no hint, and English has one")
    elif item.hint.strip() == original.hint.strip() and _count_words(item.hint) >= _FEWEST_WORDS_TO_TRANSLATE:
        yield Fault("left_in_english", file, item.id, f"its hint is still {shown(item.hint)}")
    same = [option for option in item.options if option in original.options]
    if long := [option for option in same if _count_words(option) >= _FEWEST_WORDS_TO_TRANSLATE]:
        yield Fault("option_in_english", file, item.id, f"an option is still {shown(long[0])}")


def _missing_rows(english: Sequence[Item], partners: Mapping[int, Item], file: str) -> Iterator[Fault]:
    translated = {item.position for item in partners.values()}
    sizes = Counter(item.unit for item in partners.values())
    short = {}
    for item in english:
        if item.position in translated:
            continue
        if not item.unit or not sizes[item.unit]:
            yield Fault("row_missing", file, item.id, "English has this row, and the translation does not")
        elif item.options:  # half a pair is found without English
            short[item.unit] = f"it has {sizes[item.unit]} rows, and {item.unit_size} in English"
    for unit, detail in short.items():
        yield Fault("circle_short", file, unit, detail)

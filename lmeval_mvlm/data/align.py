"""Compare a translation with English: check its golds, and give each item its key.

The loader does this once. All that follows joins rows on the key, and matches none. A run whose logs lack
the keys, such as an older one, is aligned when it is opened.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

from more_itertools import unique_everseen

from ..pack.benchmarks import Benchmark
from ..pack.items import LEFT_IN_ENGLISH, Item, Items, tuple_of
from ..pack.kinds import YES_NO, Golds, Kind
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.prompts import build_prompt
from ..pack.settings import ENGLISH_PROMPT
from ..pack.task_data import Alignment, Fault, TaskData
from ..pack.text import count_words, plain, shown, words
from ..translate.checks import IMAGE_PLACE_CHANGED, Flaw, changed_image_place, option_flaws, part_name
from .matching import (
    GOLD_DIFFERS,
    NOT_IN_ENGLISH,
    OUT_OF_STEP,
    Matcher,
    Pair,
    Pairing,
    disagreements,
    same_image,
)

FLAGGED = "flagged"

_MOST_GOLDS_DIFFERING = 0.2
_NO_PARTNER = "have no English row with the same id and image"


def english_matcher(data: TaskData, english: TaskData) -> Matcher:
    # Letters that agree are evidence enough of a pair, unless the rows are declared to be translations.
    benchmark = data.benchmark
    must_look_alike = (
        benchmark.parallel or benchmark.kind.answers_are_words or benchmark.kind.has_open_questions
    )
    return Matcher(
        data.items, english.items, benchmark, data.pictures | english.pictures if must_look_alike else {}
    )


def pair_with_english(data: TaskData, english: TaskData, by_ids: bool) -> Pairing | None:
    if not data.is_laid_over:
        return english_matcher(data, english).best(by_ids=by_ids)
    pairs = [Pair(item, english.items[item.position]) for item in data.items]
    return Pairing("id" if all(item.has_id for item in data.items) else "image", pairs)


# Golds.


def with_checked_golds(data: TaskData, english: TaskData | None) -> TaskData:
    """Check a translation's golds against English, and mark the task where that fails.

    Machine translation flips some yes/no golds, so under `parallel: true` the English ones replace them.
    Letters and short answers are never replaced.
    """
    benchmark = data.benchmark
    takes_english = benchmark.parallel and benchmark.kind.answers_are_words
    if not english:
        if takes_english and ENGLISH in benchmark.languages:
            return data.with_unchecked_golds("there is no English data")
        return data
    by_id = english_matcher(data, english).pair_by("id")
    paired, differing = len(by_id.pairs), len(by_id.having(GOLD_DIFFERS))
    if not benchmark.kind.answers_are_words:
        if benchmark.parallel and differing > _MOST_GOLDS_DIFFERING * paired:
            return _noting_too_many(data, differing, paired)
        return data
    golds = _english_golds(by_id, benchmark)
    if not _cover_most_rows(golds, data, english):
        data = data.recording({"ids_pair": False})
        return data.with_unchecked_golds(f"most rows {_NO_PARTNER}") if takes_english else data
    if takes_english:
        return _with_english_golds(data, golds, paired)
    return noting_kept_golds(data, differing, paired) if differing else data


def ids_pair(data: TaskData, english: TaskData) -> bool:
    """Whether equal ids can be trusted. Yes and no agree by chance, so there the pictures must agree."""
    if not data.benchmark.kind.answers_are_words:
        return True
    golds = _english_golds(english_matcher(data, english).pair_by("id"), data.benchmark)
    return _cover_most_rows(golds, data, english)


def _cover_most_rows(golds: dict[str, Golds], data: TaskData, english: TaskData) -> bool:
    return 2 * len(golds) >= min(len(data.items), len(english.items))


def _english_golds(by_id: Pairing, benchmark: Benchmark) -> dict[str, Golds]:
    """The English golds by id, for the rows that have both the id and the image of an English row."""
    doubtful = set()  # images, because after a lost row the ids shift within one too
    for row, english, difference in by_id.pairs:
        # The matcher has compared the pictures, wherever both rows have as many.
        compared = len(row.images) == len(english.images) or same_image(row, english, benchmark)
        if not compared or difference == OUT_OF_STEP:
            doubtful |= {row.image, english.image}
    return {
        row.id: english.golds or row.golds
        for row, english, _ in by_id.pairs
        if doubtful.isdisjoint((row.image, english.image))
    }


def _with_english_golds(data: TaskData, golds: dict[str, Golds], paired: int) -> TaskData:
    differing = sum(golds.get(item.id, item.golds) != item.golds for item in data.items)
    if differing > _MOST_GOLDS_DIFFERING * len(golds):
        return _noting_too_many(data, differing, len(golds))
    if len(golds) < paired:
        unpaired = len(data.items) - len(golds)
        data = data.with_unchecked_golds(f"{unpaired:,} of {len(data.items):,} rows {_NO_PARTNER}")
    if differing:
        data = noting_replaced_golds(data, differing)
    items = [replace(item, golds=golds.get(item.id, item.golds)) for item in data.items]
    mended = {("gold_unreadable", item.id) for item in items if item.golds}
    unscorable = [fault for fault in data.unscorable if (fault.kind, fault.id) not in mended]
    return replace(data, items=items, unscorable=unscorable)


def _noting_too_many(data: TaskData, differing: int, paired: int) -> TaskData:
    return data.with_unchecked_golds(f"{differing:,} of {paired:,} differ, too many to be translation errors")


def noting_replaced_golds(data: TaskData, count: int) -> TaskData:
    note = f"the English gold answer is used in {count:,} of {len(data.items):,} rows, where the two differ"
    return data.noting(note).recording({"gold_disagreements": count})


def noting_kept_golds(data: TaskData, differing: int, paired: int) -> TaskData:
    return data.with_unchecked_golds(
        f"{differing:,} of {paired:,} differ. If the questions are translations, "
        "add `parallel: true` to the benchmark's file, and the English answers are used"
    )


# Keys.


def set_own_keys(items: Items) -> None:
    """Key each item by its id, as in the language that the others are aligned to."""
    for item in items:
        item.key, item.faults = item.id, ()


def with_english_keys(data: TaskData, language: Language, english: TaskData) -> TaskData:
    set_own_keys(english.items)
    pairing = pair_with_english(data, english, by_ids=data.source.get("ids_pair", True))
    alignment = _set_keys(data, language, english.items, pairing, to_english=True)
    return data.recording({"alignment": {**alignment, "english": english.fingerprint}})


def align(data: TaskData, language: Language, reference: Items, to_english: bool) -> Alignment:
    """For logged rows, which have no pictures: give each the key of the reference's row, and its faults."""
    if data.benchmark.parallel is False:
        return _set_keys(data, language, reference, None, to_english=False)
    # Loading may have seen that rows with equal ids show other pictures.
    by_ids = not to_english or data.source.get("ids_pair", True)
    pairing = Matcher(data.items, reference, data.benchmark).best(by_ids=by_ids)
    return _set_keys(data, language, reference, pairing, to_english)


def _set_keys(
    data: TaskData, language: Language, reference: Items, pairing: Pairing | None, to_english: bool
) -> Alignment:
    changed = _faults_by_id(data, pairing, to_english) if pairing else {}
    for item in data.items:
        item.key, item.faults = None, tuple_of(changed.get(item.id, ""))
    pairs = pairing.pairs if pairing else []
    for row, partner, difference in pairs:
        if difference != OUT_OF_STEP:
            row.key = partner.key
        if to_english and _is_untranslated(row, partner, language):
            row.faults += (LEFT_IN_ENGLISH,)
    translated = to_english and language.code != ENGLISH
    copy = translated and _is_copy(data.items, reference, language, data.benchmark.kind)
    return Alignment(by=pairing.by if pairing else None, copy=copy)


def _faults_by_id(data: TaskData, pairing: Pairing, to_english: bool) -> dict[str, str]:
    faults = {
        fault.id: fault.kind for fault in changed_questions(pairing, "") if fault.kind != NOT_IN_ENGLISH
    }
    if to_english:
        faults |= dict.fromkeys(data.source.get("other_letters", ()), GOLD_DIFFERS)
        if workbook := data.source.get("translation"):
            faults |= dict.fromkeys(workbook["flagged"], FLAGGED)
    return faults


# Rows that are paired, and yet are not a translation of their partner.


def changed_questions(pairing: Pairing, file: str) -> Iterator[Fault]:
    """The faults that make a row another question than the English one. A gap leaves such rows out."""
    yield from disagreements(pairing, file)
    alike = defaultdict(list)  # the rows that ask the same of one image, each with its English
    for row, english, _ in pairing.pairs:
        if flaws := list(option_flaws(english.options, row.options)):
            yield from as_faults(flaws, file, row)
        # A single image that comes first instead still makes the same question.
        if len(row.images) > 1 and any(map(changed_image_place, english.texts, row.texts)):
            yield Fault(IMAGE_PLACE_CHANGED, file, row.id, "its images are not placed as in English")
        if image := row.image or row.image_name:
            alike[image, _what_is_asked(row)].append((row, english))
    for pairs in alike.values():
        opposite = len({english.gold for _, english in pairs}) > 1
        # English may contradict itself, which is no fault of the translation.
        if opposite and len({_what_is_asked(english) for _, english in pairs}) > 1:
            for row, _ in pairs:
                detail = (
                    f"two questions on its image, with different answers, both read {shown(row.question)}"
                )
                yield Fault("question_merged", file, row.id, detail)


def _what_is_asked(item: Item) -> tuple[str, str, tuple[str, ...]]:
    return plain(item.question), item.hint, item.options


def as_faults(flaws: Iterable[Flaw], file: str, item: Item) -> Iterator[Fault]:
    """Give the first flaw of each kind as a fault of the row, so that counting faults counts rows."""
    for flaw in unique_everseen(flaws, attrgetter("kind")):
        yield Fault(flaw.kind, file, item.id, f"its {part_name(flaw.place)} {flaw.detail}")


def question_words(item: Item, language: Language) -> tuple[str, ...]:
    """The words of the question, the same whether it has a yes/no instruction, and in whichever language."""
    return words(build_prompt(YES_NO, item, language, ENGLISH_PROMPT))


def _is_untranslated(item: Item, english: Item, language: Language) -> bool:
    # Nearly every row stops here, which is far quicker than taking its instruction off.
    if plain(english.question.partition("?")[0]) not in plain(item.question):
        return False
    same = question_words(item, language) == question_words(english, get_language(ENGLISH))
    return same and count_words(english.question) > 1


def _is_copy(items: Items, english: Items, language: Language, kind: Kind) -> bool:
    """Whether every question is still English. "2 + 2?" is the same in any language, and proves nothing."""
    originals = {words(kind.bare_question(text, language)) for text in {item.question for item in english}}
    wordy = 0
    for item in items:
        question = kind.bare_question(item.question, language)
        if words(question) not in originals:
            return False
        wordy += count_words(question) > 1
    return 2 * wordy > len(items)

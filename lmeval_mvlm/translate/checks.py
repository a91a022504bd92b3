"""The rules for a translation's words. They judge a model's replies, a reviewer's edits and any dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple
from unicodedata import decimal, normalize

import regex

from ..pack.items import LETTERS, Item
from ..pack.kinds import without_instruction
from ..pack.language_id import foreign_language, foreign_script, marks_questions
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.text import count_words, plain, remembering, shown, words

QUESTION, HINT, FIRST_OPTION = range(3)
OPTIONS_IDENTICAL = "options_identical"

# A row's question, hint and options, in that order.
Wording = tuple[str, ...]
Version = tuple[Wording, Wording]  # in English, and translated

# Fewer words may be a name, a title or a label, which no translation changes.
_FEWEST_WORDS = {QUESTION: 2, HINT: 4}
_FEWEST_IN_PROSE = 3
# Shrinking is measured in UTF-8 bytes, in which a Chinese word is about as long as an English one.
_MOST_GROWTH, _MOST_SHRINKING, _SLACK = 2.5, 3, 40
_QUESTION_MARK = r"[?？؟;\u037e፧]"
_ENDS_IN_QUESTION = regex.compile(rf"{_QUESTION_MARK}\P{{L}}*$")
_PREFACE = regex.compile(r"(?i)translation\b.*:")
_LOWER_CASE_WORD = regex.compile(r"(?<![\p{L}'’])\p{Ll}{2,}")
_CAPITALISED_WORD = regex.compile(r"(?<=\w,? )\p{Lu}\w+")

# English questions that differ only in these ask the same, and may share a translation.
_FILLERS = frozenset(words("a an the this these that is are does do there any of in total one's s"))
_SYNONYMS = {
    **dict.fromkeys(("picture", "photo", "photograph", "figure"), "image"),
    "called": "named",
    "captured": "taken",
}
# Shorter words differ by one letter too often: cat and coat, bear and beard.
_SHORTEST_WITH_TYPO = 5

# An ordinal, a decade, an hour or a number of millions is written with other digits in some languages.
_NUMBER = regex.compile(
    r"(?<![\w.,:])(?P<minus>[-−](?=\d))?(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d++)(?:\.(?P<part>\d++))?+"
    r"(?!(?:st|nd|rd|th|s)\b|(?::\d\d)? ?(?i:[ap]\.?m\b)| (?:thousand|[mb]illion|trillion))"
)
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_DIGITS = regex.compile(r"([-−–]?)(\d+(?:[.,'’٫٬ ]\d+)*)")
_UNGROUPED = regex.compile(r"(\d+)(?:[.,٫](\d+))?")
_GROUPED = regex.compile(r"(\d{1,3}(?:\D\d\d)*(?:\D\d{3})+)(?:[.,٫](\d+))?")
_OPERAND = r"(?:\d*[a-zA-Z]|\d+)"
_FORMULA = regex.compile(
    rf"(?<![\w.,])(?:{_OPERAND}(?: ?[=^+*] ?{_OPERAND})+|(?=[A-Za-z]+\d)(?:[A-Z][a-z]?\d*)+)(?!\w|[.,]\d)"
)
# Not the article, the pronoun, an initial, or the letter of T-shirt, U.S. and °C.
_LETTER = regex.compile(
    r"(?<![\w°.'’&/-])(?:[B-HJ-Z]|(?<=[a-z] )A|A(?! \w)|A(?= (?:and|or|is)\b))(?![\w'’&+#-]|\.\w|\. [A-Z])"
)
# What a word is said to mean is not in the image.
_QUOTED = regex.compile(
    r"""(?<!\w|\bmeans? )(?:"(.{1,120}?)"|“(.{1,120}?)”|'(.{1,120}?)'|‘(.{1,120}?)’)(?!\w)"""
)
_NAMED = regex.compile(
    r"^(?:Is|Was) th.{1,60}? (?:(?:titled|directed by|created by) (.+?)|(?:named|called) (\p{Lu}.+?))"
    r"(?: \(\d{4}\))?\s*[?？]$"
)
_LABEL = regex.compile(
    r"\b(?:(?i:label(?:l?ed)?|letter|marked)(?: as)? ([b-zI]\b|a(?! \w)\b)|labell?ed(?: as)? (\p{Lu}\w+))"
)
_CODE = regex.compile(r"\bprint\(|#include\b|^\s*def \w+\(", regex.MULTILINE)
_LATIN = regex.compile(r"\p{Latin}+")
_WORD = regex.compile(r"\p{L}{2}")
_NOT_SPELLING = regex.compile(r"[\s\p{Quotation_Mark}]")


class Flaw(NamedTuple):
    place: int  # of the text in its wording
    kind: str
    detail: str


def part_name(place: int) -> str:
    return ("question", "hint")[place] if place < FIRST_OPTION else f"option {LETTERS[place - FIRST_OPTION]}"


def is_unchanged(english: str, translation: str, place: int) -> bool:
    if words(english) != words(translation) or stays_whole(english):
        return False
    return count_words(english) >= _FEWEST_WORDS[place] if place in _FEWEST_WORDS else is_prose(english)


@remembering
def is_prose(english: str) -> bool:
    return len(_LOWER_CASE_WORD.findall(english)) >= _FEWEST_IN_PROSE and not stays_whole(english)


class TranslationChecker:
    """It remembers each text, since a benchmark repeats most of them."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self._text_flaws = cache(self._flaws_of_text)
        self.bare = cache(partial(without_instruction, language=language))

    def wording(self, item: Item) -> Wording:
        """A yes/no instruction is no part of it: a prompt takes that from the language file."""
        return item.question if item.options else self.bare(item.question), item.hint, *item.options

    def flaws(self, versions: Iterable[Version]) -> dict[Version, list[Flaw]]:
        """Those of a task's rows that have any. A text that is empty in the translation is not judged."""
        found: dict[Version, list[Flaw]] = defaultdict(list)
        reading_alike: dict[tuple[str, ...], list[Version]] = defaultdict(list)
        for version in dict.fromkeys(versions):
            if flaws := list(self._flaws_of_row(*version)):
                found[version] = flaws
            if version[1][QUESTION]:
                reading_alike[tuple(map(plain, _in_any_order(version[1])))].append(version)
        for alike in reading_alike.values():
            for version, flaw in _merged_questions(alike):
                found[version].append(flaw)
        return dict(found)

    def _flaws_of_row(self, english: Wording, translated: Wording) -> Iterator[Flaw]:
        # With an option lost, the others may have moved up.
        places = len(english) if len(english) == len(translated) else FIRST_OPTION
        for place in range(places):
            if english[place] and translated[place]:
                found = self._text_flaws(english[place], translated[place], min(place, FIRST_OPTION))
                yield from (Flaw(place, *it) for it in found)
        yield from option_flaws(english[FIRST_OPTION:], translated[FIRST_OPTION:])

    def _flaws_of_text(self, english: str, translation: str, place: int) -> list[tuple[str, str]]:
        if is_unchanged(english, translation, place):
            return [("left_in_english", f"is still {shown(translation)}")]
        if english == translation:
            return []
        kept, said = kept_texts(english, place == QUESTION), shown(translation)
        found = [("number_changed", f"lacks {it}: {said}") for it in lost_numbers(english, translation)]
        found += [("kept_text_changed", f"lacks {shown(it)}: {said}") for it in lost_texts(kept, translation)]
        if why := self._not_a_translation(english, translation):
            found.append(("not_a_translation", f"{why}: {said}"))
        prose = is_prose(english)
        if script := foreign_script(english, translation, self.language, prose):
            found.append(("wrong_script", f"is written in the {script} script: {said}"))
        elif prose and (other := foreign_language(_own_words(english, translation, kept), self.language)):
            found.append(("wrong_language", f"is in {other}: {said}"))
        return found

    def _not_a_translation(self, english: str, translation: str) -> str | None:
        english, translation = english.strip(), translation.strip()
        if translation.startswith(("=", "{")) and translation[0] != english[:1]:
            return "is a formula or code"
        if len(translation) > _MOST_GROWTH * len(english) + _SLACK:
            return "is far longer than the English"
        if len(english) > _MOST_SHRINKING * len(translation.encode(errors="replace")) + _SLACK / 2:
            return "is far shorter than the English"
        if translation.count("\n") > english.count("\n"):
            return "has lines that the English has not"
        if is_prose(english) and plain(english) in plain(translation):
            return "repeats the English"
        if _PREFACE.search(translation) and "translat" not in english.casefold():
            return "speaks of the translation"
        if not english.endswith("?"):
            return None
        answer = _answer(self.language)
        if answer.match(translation) and not answer.match(english):
            return "answers the question"
        if marks_questions(self.language) and not _ENDS_IN_QUESTION.search(translation):
            return "does not end as a question"
        return None


@cache
def _answer(language: Language) -> regex.Pattern[str]:
    frames = (language.frame, get_language(ENGLISH).frame)
    said = [word for frame in frames for word in (*frame.yes, *frame.no)]
    return regex.compile(r"(?i)\W*\L<said>(?:[,.!，。、]|$)", said=said)


def _own_words(english: str, translation: str, kept: Sequence[str]) -> str:
    """Without the quotes and names, which are English in any language."""
    for text in (*kept, *_CAPITALISED_WORD.findall(english)):
        translation = translation.replace(text, "") if len(text) > 1 else translation
    return translation


def option_flaws(english: Wording, options: Wording) -> Iterator[Flaw]:
    for places in merged_options(english, options):
        both = " and ".join(shown(english[place]) for place in places)
        detail = f"reads {shown(options[places[0]])} for both {both}"
        yield from (Flaw(FIRST_OPTION + place, OPTIONS_IDENTICAL, detail) for place in places)


def _in_any_order(wording: Wording) -> Wording:
    return *wording[:FIRST_OPTION], *sorted(wording[FIRST_OPTION:])


def _merged_questions(alike: list[Version]) -> Iterator[tuple[Version, Flaw]]:
    """Of rows that read alike, those that ask different things in English."""
    questions = dict.fromkeys(english[QUESTION] for english, _ in alike)
    for english, translated in alike if len(questions) > 1 else ():
        if other := next((it for it in questions if not ask_the_same(english[QUESTION], it)), None):
            detail = (
                f"reads {shown(translated[QUESTION])} for both {shown(english[QUESTION])} and {shown(other)}"
            )
            yield (english, translated), Flaw(QUESTION, "meanings_merged", detail)


def merged_options(english: Sequence[str], options: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of two options that read alike, and do not in English."""
    first: dict[str, int] = {}
    for place, (original, option) in enumerate(zip(english, options, strict=False)):
        earlier = first.setdefault(plain(option), place)
        if option and earlier != place and plain(original) != plain(english[earlier]):
            yield earlier, place


def ask_the_same(one: str, other: str) -> bool:
    """Whether two English texts differ only by typos, plurals and words that carry nothing."""
    ours, theirs = _gist(one), _gist(other)
    return len(ours) == len(theirs) and all(map(_same_word, ours, theirs))


def _gist(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in words(text) if word not in _FILLERS]


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if long in (short, f"{short}s"):
        return True
    # Only a letter too many, and within the word: horse and house, or plane and planet, are no typos.
    shortened = (long[:place] + long[place + 1 :] for place in range(1, len(long) - 1))
    return len(short) >= _SHORTEST_WITH_TYPO and short.isalpha() and short in shortened


@remembering
def stays_whole(english: str) -> bool:
    """Whether it is only code, numbers, letters or formulas, and so the same in every language."""
    return bool(_CODE.search(english)) or not _WORD.search(_FORMULA.sub("", english))


@remembering
def kept_texts(english: str, is_question: bool) -> Sequence[str]:
    """Quotes count only in a question, where they cite the image. In a passage they are someone's speech."""
    if _CODE.search(english):
        return [english]
    cited = [it for way in (_QUOTED, _NAMED, _LABEL) if is_question for it in way.finditer(english)]
    found = [*(it[it.lastindex or 0] for it in cited), *_FORMULA.findall(english), *_LETTER.findall(english)]
    return list(dict.fromkeys(found))


def lost_texts(kept: Sequence[str], translation: str) -> Iterator[str]:
    for text in kept:
        if len(text) == 1 and text.isalpha():
            there = text in _LATIN.findall(normalize("NFKC", translation))
        else:
            there = _spelling(text) in _spelling(translation)
        if not there:
            yield text


def _spelling(text: str) -> str:
    return _NOT_SPELLING.sub("", normalize("NFKC", text).casefold())


def lost_numbers(english: str, translation: str) -> Iterator[str]:
    """Any digits and separators will do, so 1,250.5 may become 1.250,5 or ١٢٥٠٫٥."""
    if not (numbers := _numbers(english)):
        return
    translation = _OTHER_DIGIT.sub(lambda it: str(decimal(it[0], 0)), normalize("NFKC", translation))
    found = set(_readings(translation))
    for number in numbers:
        sign = "-" if number["minus"] else ""
        if (sign + number["whole"].replace(",", ""), number["part"] or "") not in found:
            yield number[0]


@remembering
def _numbers(english: str) -> Sequence[regex.Match[str]]:
    return list(_NUMBER.finditer(english))


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """Each number as its whole and its decimal part, in every way that its separators allow."""
    for run in _DIGITS.finditer(text):
        ways = [run[2], *run[2].split(" ")]
        if run[2].count(",") > 1:  # a list without spaces
            ways += regex.split("[, ]", run[2])
        for way in set(ways):
            for shape in (_UNGROUPED, _GROUPED):
                if number := shape.fullmatch(way):
                    whole = "".join(filter(str.isdigit, number[1]))
                    # A dash may be a minus or mark a range.
                    yield from ((sign + whole, number[2] or "") for sign in ("", "-" if run[1] else ""))

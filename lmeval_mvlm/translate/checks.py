"""Checks of a translation's words, for a model's replies, a reviewer's edits and any translated dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple
from unicodedata import normalize, numeric

import regex

from ..pack.items import LEFT_IN_ENGLISH, LETTERS, NUMBERED_IMAGE, Item, placed_images
from ..pack.kinds import Kind
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.languages.identify import foreign_language, foreign_script, marks_questions
from ..pack.text import ascii_digits, count_words, plain, shown, text_cache, words

QUESTION, HINT, FIRST_OPTION = range(3)
MEANINGS_MERGED = "meanings_merged"
OPTIONS_IDENTICAL, IMAGE_PLACE_CHANGED = "options_identical", "image_place_changed"

# A row's question, hint and options, in that order.
Wording = tuple[str, ...]
WordingPair = tuple[Wording, Wording]  # in English, and translated

# Fewer words may be a name, a title or a label, which no translation changes.
_FEWEST_WORDS = {QUESTION: 2, HINT: 4}
_FEWEST_IN_PROSE = 3
_LOWER_CASE_WORD = regex.compile(r"(?<![\p{L}'’])\p{Ll}{2,}")
_CAPITALISED_WORD = regex.compile(r"(?<=\w,? )\p{Lu}\w+")

# What a byte that continues a character of UTF-8 becomes, if it is read as Latin-1 or Windows-1252.
_TRAILING_BYTE = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('cp1252', 'ignore')}]"
_GARBLED = regex.compile(
    r"&(?:#\d+|#[xX]\p{AHex}+|[a-zA-Z]{2,8}\d*);|</?[a-z]+ ?/?>"  # HTML
    r"|\\u\p{AHex}{4}|\\[\"']|[\0-\x08\x0b\x0c\x0e-\x1f\ufffd]"  # escapes, and what they leave
    rf"|(?<!\p{{Lu}})[Â-Å]{_TRAILING_BYTE}|(?<=\b\p{{Lu}})Ã[\xa1-\xba¼]"
    rf"|â€|á[º»]|(?:[Â-ß]{_TRAILING_BYTE}|[à-ï]{_TRAILING_BYTE}{{2}}){{2}}"
)


class Flaw(NamedTuple):
    place: int  # of the text in its wording
    kind: str
    detail: str


def part_name(place: int) -> str:
    if place >= FIRST_OPTION:
        return f"option {LETTERS[place - FIRST_OPTION]}"
    return "question" if place == QUESTION else "hint"


class TranslationChecker:
    """Finds the flaws of translations into one language. It checks a text once, however many rows have it."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self._text_flaws = cache(self._find_text_flaws)
        self.bare_question = cache(self._bare_question)

    def _bare_question(self, question: str, kind: Kind) -> str:
        return kind.bare_question(question, self.language)

    def wording(self, item: Item, kind: Kind) -> Wording:
        """The item's texts, without any instruction that the data appends to the question."""
        return self.bare_question(item.question, kind), item.hint, *item.options

    def flaws(self, pairs: Iterable[WordingPair]) -> dict[WordingPair, list[Flaw]]:
        """The flaws of each of a task's rows that has any. An empty translation is not checked."""
        found: dict[WordingPair, list[Flaw]] = defaultdict(list)
        reading_alike: dict[Wording, list[WordingPair]] = defaultdict(list)
        for pair in dict.fromkeys(pairs):
            english, translated = pair
            if flaws := list(self._row_flaws(english, translated)):
                found[pair] = flaws
            if translated[QUESTION]:
                in_any_order = *translated[:FIRST_OPTION], *sorted(translated[FIRST_OPTION:])
                reading_alike[tuple(map(plain, in_any_order))].append(pair)
        for alike in reading_alike.values():
            for pair, flaw in _merged_questions(alike):
                found[pair].append(flaw)
        return dict(found)

    def _row_flaws(self, english: Wording, translated: Wording) -> Iterator[Flaw]:
        # With an option lost, the others may have moved up.
        places = len(english) if len(english) == len(translated) else FIRST_OPTION
        for place in range(places):
            if english[place] and translated[place]:
                part = min(place, FIRST_OPTION)  # so that a rotated option is not checked again
                for kind, detail in self._text_flaws(english[place], translated[place], part):
                    yield Flaw(place, kind, detail)
        yield from option_flaws(english[FIRST_OPTION:], translated[FIRST_OPTION:])

    def _find_text_flaws(self, english: str, translation: str, part: int) -> list[tuple[str, str]]:
        """Each as its kind and its detail."""
        if change := changed_image_place(english, translation):
            return [(IMAGE_PLACE_CHANGED, f"{change}: {shown(translation)}")]
        english, translation = NUMBERED_IMAGE.sub("", english), NUMBERED_IMAGE.sub("", translation)
        if _is_left_in_english(english, translation, part):
            return [(LEFT_IN_ENGLISH, f"is still {shown(translation)}")]
        if english == translation:
            return []
        if _is_code(english):
            line = _changed_line(english, translation)
            return [("kept_text_changed", f"has other code: {shown(line)}")] if line else []
        kept, prose = kept_texts(english, part == QUESTION), is_prose(english)
        lost = lost_numbers(english, translation, self.language)
        found = [("number_changed", f"lacks {number}") for number in lost]
        found += [("kept_text_changed", f"lacks {shown(text)}") for text in _lost_texts(kept, translation)]
        if garbled := [text for text in _GARBLED.findall(translation) if text not in english]:
            found.append(("garbled", f"has {shown(garbled[0])}"))
        if part == FIRST_OPTION and (addition := _addition(english, translation, self.language)):
            found.append(("option_marked", f"adds {shown(addition)}"))
        if reason := _why_not_a_translation(english.strip(), translation.strip(), self.language):
            found.append(("not_a_translation", reason))
        if script := foreign_script(english, translation, self.language, prose):
            found.append(("wrong_script", f"is written in the {script} script"))
        elif prose and (other := foreign_language(_own_words(english, translation, kept), self.language)):
            found.append(("wrong_language", f"is in {other}"))
        return [(kind, f"{detail}: {shown(translation)}") for kind, detail in found]


def changed_image_place(english: str, translation: str) -> str | None:
    """An `<image n>` must stay to the letter, or its image would go elsewhere."""
    before, after = Counter(placed_images(english)), Counter(placed_images(translation))
    if before == after:
        return None
    lost = before - after
    return f"lacks <image {min(lost)}>" if lost else f"adds <image {min(after - before)}>"


@text_cache
def is_prose(english: str) -> bool:
    return len(_LOWER_CASE_WORD.findall(english)) >= _FEWEST_IN_PROSE and not stays_whole(english)


def _is_left_in_english(english: str, translation: str, part: int) -> bool:
    if words(english) != words(translation) or stays_whole(english):
        return False
    if part == FIRST_OPTION:
        return is_prose(english)
    return count_words(english) >= _FEWEST_WORDS[part]


# Shrinking is measured in UTF-8 bytes, in which a Chinese word is about as long as an English one.
_MOST_GROWTH, _MOST_SHRINKING = 2.5, 3
_SLACK = 40  # characters, since short texts vary more
_QUESTION_MARK = r"[?？؟;\u037e፧]"
# Chinese and Korean ask with a word or an ending, and may do without the mark. A full stop still counts.
_ENDS_IN_QUESTION = regex.compile(rf"(?:{_QUESTION_MARK}\P{{L}}*|[\p{{Han}}\p{{Hangul}}])$")
_PREFACE = regex.compile(r"(?i)translation\b.*:")


def _why_not_a_translation(english: str, translation: str, language: Language) -> str | None:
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
    answer = _yes_or_no(language)
    if answer.match(translation) and not answer.match(english):
        return "answers the question"
    if marks_questions(language) and not _ENDS_IN_QUESTION.search(translation):
        return "does not end as a question"
    return None


# What an option may not gain, because it sets that option apart from the others.
_OPTION_LABEL = regex.compile(
    r"^(?:[A-HА-ЕΑ-Ε](?:[:、]|\.(?! ?\p{Lu}\.))|(?:[a-e]\.|[A-H] [-–])(?= \p{L}{2})"
    r"|[(\[]?[\p{L}\d][)\]]|[-•] (?!\d))"
)
_OPTION_MARK = regex.compile(r"[*✓✔✅☑✗✘❌←]|<-")
_BRACKETED = regex.compile(r"[(\[【]([^()\[\]【】]+)[)\]】]")
_SEPARATOR = regex.compile(r"[,:;=–—]| - ")


def _addition(english: str, option: str, language: Language) -> str | None:
    """A label, a mark or a remark that the English option has not."""
    english, option = normalize("NFKC", english).strip(), normalize("NFKC", option).strip()
    if (label := _OPTION_LABEL.match(option)) and not _OPTION_LABEL.match(english):
        # The letter may be the English option's own, as in "both A and B".
        letter = label[0].strip("([")[0]
        if not 0 < _LATIN.findall(option).count(letter) <= _LETTER.findall(english).count(letter):
            return label[0]
    if (mark := _OPTION_MARK.search(option)) and not _OPTION_MARK.search(english):
        return mark[0]
    # Brackets may repeat the English term, or hold the "(e)" of another gender.
    if not _BRACKETED.search(english):
        for added in _BRACKETED.finditer(option):
            if _WORD.search(added[1]) and not set(words(added[1])) <= set(words(english)):
                return added[0]
    if _SEPARATOR.search(option) and not _SEPARATOR.search(english):
        first, *_, last = _SEPARATOR.split(option)
        for end in (first.strip(), last.strip()):
            if _verdict(language).fullmatch(end):
                return end
    return None


@cache
def _verdict(language: Language) -> regex.Pattern[str]:
    """Words such as "right answer", or else English's. In a language's file, a star stands for any ending."""
    own, english = language.reader, get_language(ENGLISH).reader
    listed = [
        word for name in ("right", "wrong", "answer") for word in own.get(name) or english.get(name) or ()
    ]
    stems = [word.removesuffix("*") for word in listed]
    return regex.compile(r"(?i)(?:\L<stems>\w{0,3}\W*){1,2}", stems=stems)


@cache
def _yes_or_no(language: Language) -> regex.Pattern[str]:
    frames = (language.frame, get_language(ENGLISH).frame)
    answers = [word for frame in frames for word in (*frame.yes, *frame.no)]
    return regex.compile(r"(?i)\W*\L<answers>(?:[,.!，。、]|$)", answers=answers)


def _own_words(english: str, translation: str, kept: Sequence[str]) -> str:
    """The translation without its quotes and names, which are English in any language."""
    for text in (*kept, *_CAPITALISED_WORD.findall(english)):
        if len(text) > 1:
            translation = translation.replace(text, "")
    return translation


# Two texts that became one.

# English questions that differ only in these ask the same, and may share a translation.
_FILLERS = frozenset(words("a an the this these that is are does do there any of in total one's s"))
_SYNONYMS = {
    **dict.fromkeys(("picture", "photo", "photograph", "figure"), "image"),
    "called": "named",
    "captured": "taken",
}
# Shorter words differ by one letter too often: cat and coat, bear and beard.
_SHORTEST_WITH_TYPO = 5


def option_flaws(english: Sequence[str], options: Sequence[str]) -> Iterator[Flaw]:
    """A flaw for each of two options that read alike, and do not in English."""
    first_places: dict[str, int] = {}
    for place, (original, option) in enumerate(zip(english, options, strict=False)):
        first = first_places.setdefault(plain(option), place)
        if option and first != place and plain(original) != plain(english[first]):
            detail = f"reads {shown(options[first])} for both {shown(english[first])} and {shown(original)}"
            yield Flaw(FIRST_OPTION + first, OPTIONS_IDENTICAL, detail)
            yield Flaw(FIRST_OPTION + place, OPTIONS_IDENTICAL, detail)


def _merged_questions(alike: list[WordingPair]) -> Iterator[tuple[WordingPair, Flaw]]:
    """Among rows whose translations read alike, find those that ask different things in English."""
    questions = dict.fromkeys(english[QUESTION] for english, _ in alike)
    if len(questions) == 1:
        return
    for english, translated in alike:
        others = (other for other in questions if not _ask_the_same(english[QUESTION], other))
        if other := next(others, None):
            both = f"{shown(english[QUESTION])} and {shown(other)}"
            detail = f"reads {shown(translated[QUESTION])} for both {both}"
            yield (english, translated), Flaw(QUESTION, MEANINGS_MERGED, detail)


def _ask_the_same(one: str, other: str) -> bool:
    """Whether two English texts differ only by typos, plurals and words that carry nothing."""
    first, second = _content_words(one), _content_words(other)
    return len(first) == len(second) and all(map(_same_word, first, second))


def _content_words(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in words(text) if word not in _FILLERS]


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if long in (short, f"{short}s"):
        return True
    # Only a letter too many, and within the word: horse and house, or plane and planet, are no typos.
    shortened = (long[:place] + long[place + 1 :] for place in range(1, len(long) - 1))
    return len(short) >= _SHORTEST_WITH_TYPO and short.isalpha() and short in shortened


# What stays as it is: code, formulas, quotes and labels.

_LATEX_COMMAND = r"\\[a-zA-Z]{2,}"
_OPERAND = r"(?:\d*[a-zA-Z]|\d+)"
_FORMULA = regex.compile(
    rf"{_LATEX_COMMAND}|"
    rf"(?<![\w.,])(?:{_OPERAND}(?: ?[=^+*] ?{_OPERAND})+|(?=[A-Za-z]+\d)(?:[A-Z][a-z]?\d*)+)(?!\w|[.,]\d)"
)
# "A" may be the article wherever a sentence may start, and after the last word of a title too.
_LETTER_A = r"A(?! \w)|(?<=(?:^[A-Z]|\b)[a-z]+ )A|A(?= (?:and|or|is|are|was|has|have|in|to)\b)"
# Not the pronoun, an initial, or the letter of T-shirt, U.S. and °C.
_LETTER = regex.compile(rf"(?<![\w°.'’&/-])(?:[B-HJ-Z]|{_LETTER_A})(?![\w'’&+#-]|\.\w|\. [A-Z])")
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
_CODE = regex.compile(
    r"""\bprint\(|#include\b|^\s*def \w+\(|^\s*print +["']|\n\s*print \w|^import \w+\s*\n""", regex.MULTILINE
)
_COMMENT = regex.compile(r"(?:#(?!include)|//).*")
# Some files write a line break in code as a backslash and an n.
_WRITTEN_BREAK = "\\n"
_LATIN = regex.compile(r"\p{Latin}+")
_WORD = regex.compile(r"\p{L}{2}")
_NOT_SPELLING = regex.compile(r"[\s\p{Quotation_Mark}]")


@text_cache
def stays_whole(english: str) -> bool:
    """Whether it is only code, numbers, letters, formulas or images, and so the same in every language."""
    return _is_code(english) or not _WORD.search(_FORMULA.sub("", NUMBERED_IMAGE.sub("", english)))


def _is_code(english: str) -> bool:
    return bool(_CODE.search(english.replace(_WRITTEN_BREAK, "\n")))


def _changed_line(english: str, translation: str) -> str | None:
    """The first line of code that the English has not. Layout and comments may differ."""
    lines = _lines_of_code(english)
    known = {"", _spelling("".join(lines)), *map(_spelling, lines)}
    return next((line for line in _lines_of_code(translation) if _spelling(line) not in known), None)


def _lines_of_code(code: str) -> list[str]:
    return _COMMENT.sub("", code.replace(_WRITTEN_BREAK, "\n")).split("\n")


@text_cache
def kept_texts(english: str, is_question: bool) -> Sequence[str]:
    """The parts that a translation must copy."""
    found = [match[0] for match in NUMBERED_IMAGE.finditer(english)]
    # A question's quotes cite the image. In a passage they are someone's speech.
    if is_question:
        for pattern in (_QUOTED, _NAMED, _LABEL):
            found += [match[match.lastindex or 0] for match in pattern.finditer(english)]
    found += _FORMULA.findall(english) + _LETTER.findall(english)
    return list(dict.fromkeys(found))


def _lost_texts(kept: Sequence[str], translation: str) -> Iterator[str]:
    for text in kept:
        if len(text) == 1 and text.isalpha():
            is_there = text in _LATIN.findall(normalize("NFKC", translation))
        else:
            is_there = _spelling(text) in _spelling(translation)
        if not is_there:
            yield text


def _spelling(text: str) -> str:
    return _NOT_SPELLING.sub("", normalize("NFKC", text).casefold())


# Numbers.

# An ordinal, a decade, an hour or a number of millions is written with other digits in some languages.
_ENGLISH_NUMBER = regex.compile(
    r"(?<![\w.,:])(?P<minus>[-−](?=\d))?(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d++)(?:\.(?P<part>\d++))?+"
    r"(?!(?:st|nd|rd|th|s)\b|(?::\d\d)? ?(?i:[ap]\.?m\b)| (?:thousand|[mb]illion|trillion))"
)
_DIGITS = regex.compile(r"([-−–]?)(\d+(?:[.,'’٫٬ ]\d+)*)")
_UNGROUPED = regex.compile(r"(\d+)(?:[.,٫](\d+))?")
_GROUPED = regex.compile(r"(\d{1,3}(?:\D\d\d)*(?:\D\d{3})+)(?:[.,٫](\d+))?")
_HAN_NUMERAL = regex.compile("[〇零一二两兩三四五六七八九十百千]+")


class Number(NamedTuple):
    whole: str  # its digits, after any minus
    decimals: str = ""


def lost_numbers(english: str, translation: str, language: Language) -> list[str]:
    """The English numbers that it lacks. 1,250.5 may become 1.250,5 or ١٢٥٠٫٥, and "Pair 2" 第二对."""
    numbers = english_numbers(english)
    if not numbers:
        return []
    found = possible_numbers(translation)
    # A word for "one" is in many a sentence, so it does not make up for digits that have changed.
    if len(_DIGITS.findall(translation)) < len(_DIGITS.findall(english)):
        found |= _spelt_numbers(translation, language)
    return [written for written, number in numbers if number not in found]


@text_cache
def english_numbers(english: str) -> Sequence[tuple[str, Number]]:
    """Each as it is written, and as its value."""
    numbers = []
    for match in _ENGLISH_NUMBER.finditer(english):
        sign = "-" if match["minus"] else ""
        numbers.append((match[0], Number(sign + match["whole"].replace(",", ""), match["part"] or "")))
    return numbers


def possible_numbers(text: str) -> set[Number]:
    """The numbers that a text has in digits, read in every way that their separators allow."""
    text = ascii_digits(normalize("NFKC", text))
    found = set()
    for dash, digits in _DIGITS.findall(text):
        candidates = {digits, *digits.split(" ")}
        if digits.count(",") > 1:  # a list without spaces
            candidates.update(regex.split("[, ]", digits))
        for candidate, pattern in product(candidates, (_UNGROUPED, _GROUPED)):
            if match := pattern.fullmatch(candidate):
                whole, decimals = "".join(filter(str.isdigit, match[1])), match[2] or ""
                found.add(Number(whole, decimals))
                if dash:  # which may be a minus, or mark a range
                    found.add(Number(f"-{whole}", decimals))
    return found


def _spelt_numbers(text: str, language: Language) -> set[Number]:
    known = _number_words(language)
    values = [known[word] for word in words(text) if word in known]
    values += map(_han_value, _HAN_NUMERAL.findall(text))
    return {Number(str(value)) for value in values}


@cache
def _number_words(language: Language) -> dict[str, int]:
    """The numbers and ordinals of the language's file, with each of its endings."""
    endings = ["", *language.reader.get("endings", ())]
    values = {}
    for name, first in (("numbers", 0), ("ordinals", 1)):
        for value, word in enumerate(language.reader.get(name, ()), first):
            for old, new in product(endings, endings):
                values[word.casefold().removesuffix(old) + new] = value
    return values


def _han_value(numeral: str) -> int:
    """二十五 is 25, and so is 二五."""
    total = digits = 0
    for character in numeral:
        value = int(numeric(character, 2))  # Unicode long gave 两 and 兩 no value
        if value < 10:
            digits = 10 * digits + value
        else:
            total += (digits or 1) * value
            digits = 0
    return total + digits

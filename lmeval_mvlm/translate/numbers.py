"""Whether a translation has the numbers of its English, in any digits, with any separators, or as words."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple
from unicodedata import decimal, normalize, numeric

import regex

from ..pack.languages import Language
from ..pack.text import remembering, words

# An ordinal, a decade, an hour or a number of millions is written with other digits in some languages.
_ENGLISH_NUMBER = regex.compile(
    r"(?<![\w.,:])(?P<minus>[-−](?=\d))?(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d++)(?:\.(?P<part>\d++))?+"
    r"(?!(?:st|nd|rd|th|s)\b|(?::\d\d)? ?(?i:[ap]\.?m\b)| (?:thousand|[mb]illion|trillion))"
)
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_DIGITS = regex.compile(r"([-−–]?)(\d+(?:[.,'’٫٬ ]\d+)*)")
_UNGROUPED = regex.compile(r"(\d+)(?:[.,٫](\d+))?")
_GROUPED = regex.compile(r"(\d{1,3}(?:\D\d\d)*(?:\D\d{3})+)(?:[.,٫](\d+))?")
_HAN_NUMERAL = regex.compile("[〇零一二两兩三四五六七八九十百千]+")


class Number(NamedTuple):
    whole: str  # its digits, after any minus
    decimals: str = ""


def lost_numbers(english: str, translation: str, language: Language) -> list[str]:
    """As the English writes them. 1,250.5 may become 1.250,5 or ١٢٥٠٫٥, and "Pair 2" may become 第二对."""
    numbers = english_numbers(english)
    if not numbers:
        return []
    found = possible_numbers(translation)
    # A word for "one" is in many a sentence, so it does not make up for digits that have changed.
    if len(_DIGITS.findall(translation)) < len(_DIGITS.findall(english)):
        found |= _spelt_numbers(translation, language)
    return [written for written, number in numbers if number not in found]


@remembering
def english_numbers(english: str) -> Sequence[tuple[str, Number]]:
    """Each as it is written, and as its value."""
    numbers = []
    for match in _ENGLISH_NUMBER.finditer(english):
        sign = "-" if match["minus"] else ""
        numbers.append((match[0], Number(sign + match["whole"].replace(",", ""), match["part"] or "")))
    return numbers


def possible_numbers(text: str) -> set[Number]:
    """Those that it has in digits, read in every way that their separators allow."""
    text = _OTHER_DIGIT.sub(lambda digit: str(decimal(digit[0], 0)), normalize("NFKC", text))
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

"""What a translation must carry over from an English text: numbers, formulas, letters, quotes and names."""

from collections.abc import Iterator, Sequence
from unicodedata import decimal, normalize

import regex

from .merging import remembering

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

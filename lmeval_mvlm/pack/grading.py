"""Whether a short answer is right: by our `match`, and by the two rules behind published figures."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

import regex
from more_itertools import powerset

from .text import ascii_digits, text_cache

MATCH, EXACT_MATCH, CONTAINS = RULES = "match", "exact_match", "contains"
WRONG = "wrong"


def _verdict(passed: Sequence[str]) -> str:
    return "+".join(passed) or WRONG


# A verdict, such as `match+contains`, stands in place of a short answer's reading.
VERDICTS = {_verdict(passed): passed for passed in powerset(RULES)}


@text_cache  # both readers mostly leave the same text
def grade(reply: str, golds: tuple[str, ...], asked: tuple[str, ...], language: str) -> str:
    """The rules by which the reply gives any of the golds. `asked` are the texts that it may echo."""
    passes = {
        MATCH: match(reply, golds, asked, language),
        EXACT_MATCH: any(exact_match(reply, gold) for gold in golds),
        CONTAINS: any(contains(reply, gold) for gold in golds),
    }
    return _verdict([rule for rule in RULES if passes[rule]])


def exact_match(reply: str, gold: str) -> bool:
    return reply.strip().lower() == gold.strip().lower()


def contains(reply: str, gold: str) -> bool:
    """VLMEvalKit's rule for MTVQA."""
    reply, gold = (text.strip().lower().replace(".", "") for text in (reply, gold))
    return gold in reply


# What a writer may leave out: invisible characters, trade marks, and the vowels of Arabic and Hebrew.
_OPTIONAL = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}™®©ـ[\p{Mn}&&[\p{scx=Arab}\p{Hebr}]]]")
_SAME_LETTER = str.maketrans("أإآٱёάέήίόύώ−–‐⁄٫٬٪", "ااااеαεηιουω---/.,%")
_RAISED = regex.compile(r"(?<=\d)(?=\p{No})")  # 10² is not 102, nor 1½ 11/2
# Two spellings of one thing, and what the first becomes.
_RESPELT = [
    (regex.compile(pattern), spelling)
    for pattern, spelling in (
        (r"(?<=\d):(?=\d\d(?!\d))", "."),  # 9:30 and 9.30
        (r"(?<![^\s(\[=*\p{Sc}-])\.(?=\d)", "0."),  # .5 and 0.5
        (r"(?<=(?<![\d.,+]|\d )[1-9]\d{0,2}(?: \d{3}){0,3}) (?=\d{3}(?!\d))", ""),  # 1 000 and 1000
        (r"(?|(?<!\d)(\p{Sc})|(?<!\d ?)(\p{Sc}) )(\d(?:[.,]?\d)*+)", r"\2\1"),  # $5 and 5$
        (r"(?<=\b[وف]?ل)ل", "ال"),  # the Arabic article loses its first letter after the prefix ل
    )
]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}"
_NUMERALS = "〇零一二三四五六七八九十百千万萬億亿"
_FRACTION = r"(?<!/)[1-9]/[1-9]\d?(?![.,/]?\d)"  # and not a date
# A match begins and ends where a token does.
_TOKEN = regex.compile(
    rf"""(?V1x)
        (?P<number> (?: (?<![\p{{LC}}\d%.)-]) - )? (?: {_FRACTION} | \d+ (?: [.,]\d+ )* ) )
      | [{_NUMERALS}]+
      | [เ-ไ]? [[{_UNSPACED}]&&[\pL\pM]] \pM*
      | \p{{Hangul}}+
      | [[\pL\pM]--[{_UNSPACED}\p{{Hangul}}]]+
      | [\p{{Sc}}%‰+±<>≤≥]"""
)
_GROUPED = regex.compile(r"-?[1-9]\d{0,2}(?:([.,])\d{2,3})(?:\1\d{2,3})*(?<=\d{3})(?:(?!\1)[.,]\d+)?")
_SEVERAL_NUMBERS = regex.compile(r"0\d{2}|-?\d+\.\d+\.")  # a telephone number, a date or a list
_DIGITS = regex.compile(r"\d+")
_PHONE_DIGITS = 7

# What may attach to a word: before it in Arabic and Hebrew, and after it in Korean.
_PREFIX = regex.compile("[وف]?[بكل]?(?:ال)?|ו?(?:כ?ש)?[בכלמ]?ה?")
_ENDING = regex.compile(
    """(?x) 들? (?:
        에서 | 에게 | 께서 | 으?로[서써]? | 부터 | 까지 | 보다 | 처럼 | 마다 | 이?[나랑며고]
      | [이가은는을를의에와과도만] ){0,3}
    (?: 입니다 | 이?[다요야죠] | 이?에요 | 예요 | 이?라[고는]? | 이?[었였]\\w+ | [인일임] | [합됩]니다 )?"""
)
_LONGEST_AFFIX = 10
# These make another word of what follows: 不是 is no, where 是 is yes.
_NEGATIONS = ("不", "没", "沒", "ไม่")
_QUESTION = regex.compile(r"[^\p{STerm}\n]+[?？؟]")


class _Text(NamedTuple):
    """A text without its case, spacing and punctuation."""

    letters: str
    tokens: dict[int, str]  # by where each starts in `letters`


def match(reply: str, golds: Sequence[str], asked: Sequence[str] = (), language: str = "en") -> bool:
    """Whether a gold stands in the reply as whole words, outside any echo of what was asked."""
    for gold in dict.fromkeys(golds):
        # The capital of the Turkish ı is I, but Turkish text has English words too.
        for small_i in "iı" if "ı" in gold + reply else "i":
            wanted = _text(gold, language, small_i)
            if not wanted.letters:  # such as an arrow or an emoji
                found = gold in reply.replace(".", " ").split() or gold == reply
            else:
                written = _text(reply, language, small_i)
                # The gold may be the question itself, where that is what the image says.
                if wanted.letters in written.letters and wanted.letters != written.letters:
                    written = _without_echo(written, asked, language, small_i)
                found = _occurs(wanted, written)
            if found:
                return True
    return False


@lru_cache(maxsize=256)  # a reply meets each of its golds, and every row has the same instructions
def _text(text: str, language: str, small_i: str) -> _Text:
    text = normalize("NFKC", _RAISED.sub(" ", _OPTIONAL.sub("", normalize("NFC", text))))
    text = text.replace("İ", "i").replace("I", small_i).casefold().translate(_SAME_LETTER)
    text = ascii_digits(text)
    for pattern, spelling in _RESPELT:
        text = pattern.sub(spelling, text)
    tokens = []
    for found in _TOKEN.finditer(text):
        tokens += _numbers(found[0], language) if found["number"] else [found[0]]
    starts = accumulate(map(len, tokens), initial=0)
    return _Text("".join(tokens), dict(zip(starts, tokens, strict=False)))


def _numbers(number: str, language: str) -> list[str]:
    """Without the marks that group thousands, and with a point as the decimal mark."""
    if grouped := _GROUPED.fullmatch(number):
        marks = number.count(".") + number.count(",")
        if marks > 1 or grouped[1] != _decimal_mark(language):
            number = number.replace(grouped[1], "")
    number = number.replace(",", ".")
    if _SEVERAL_NUMBERS.match(number):
        return number.split(".")
    whole, _, fraction = number.partition(".")
    if len(fraction) <= 2 or whole == "0":  # 2.0 is 2, but 2.000 may be two thousand
        fraction = fraction.rstrip("0")
    return [f"{whole}.{fraction}".removesuffix(".")]


@text_cache
def _decimal_mark(language: str) -> str:
    from babel import UnknownLocaleError, numbers  # few numbers need it, and it is slow to import

    try:
        return numbers.get_decimal_symbol(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return _decimal_mark(language.rpartition("-")[0] or "en")


def _without_echo(reply: _Text, asked: Sequence[str], language: str, small_i: str) -> _Text:
    """Only whole words are an echo: `Was?` is none in `Wasser`."""
    letters = list(reply.letters)
    edges = {*reply.tokens, len(letters)}
    for text in asked:
        for part in (text, *_QUESTION.findall(text)):
            echo = _text(part, language, small_i).letters
            for start in _places(echo, reply.letters):
                if edges.issuperset((start, start + len(echo))):
                    letters[start : start + len(echo)] = " " * len(echo)
    return _Text("".join(letters), reply.tokens)


def _occurs(gold: _Text, reply: _Text) -> bool:
    for start in _places(gold.letters, reply.letters):
        end = start + len(gold.letters)
        if _begins_word(reply, start) and _ends_word(reply, end) and _same_numbers(gold, reply, start, end):
            return True
    return False


def _places(part: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(part, place + 1)) >= 0:
        yield place


def _begins_word(reply: _Text, start: int) -> bool:
    if start in reply.tokens:
        return not reply.letters.endswith(_NEGATIONS, 0, start)
    token = next((place for place in range(start, start - _LONGEST_AFFIX, -1) if place in reply.tokens), None)
    return token is not None and bool(_PREFIX.fullmatch(reply.letters, token, start))


def _ends_word(reply: _Text, end: int) -> bool:
    for place in range(end, end + _LONGEST_AFFIX):
        if place in reply.tokens or place == len(reply.letters):
            return place == end or bool(_ENDING.fullmatch(reply.letters, end, place))
    return False


def _same_numbers(gold: _Text, reply: _Text, start: int, end: int) -> bool:
    """`1-2` is not 12. But a telephone number is the same however it is grouped."""
    found = [reply.tokens[place] for place in range(start, end) if place in reply.tokens]
    one, other = (_DIGITS.findall(" ".join(side)) for side in (gold.tokens.values(), found))
    return one == other or len("".join(one)) >= _PHONE_DIGITS

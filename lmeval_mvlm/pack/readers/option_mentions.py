"""Mark where a reply mentions an option: by its letter, its text or its place."""

from collections.abc import Mapping
from itertools import compress, count

from ..items import LETTERS
from .letters import letters_up_to, mark_letter
from .option_texts import find_texts
from .symbols import NOUNS, PAUSES, SYMBOL, symbol_set
from .words import Words

_ANSWER_NOUNS = symbol_set("answer option")
_BEFORE_ANSWER = symbol_set("newline is colon choose answer")
_PLACES = {str(place): letter for place, letter in enumerate(LETTERS, 1)}
_OPERATORS = frozenset(("+", "×", "÷", "/", "^", "\\times"))


def mark_options(options: Mapping[str, str], words: Words) -> None:
    words.options = options
    texts, covered = find_texts(words), 0
    letters = letters_up_to(max(options, default="A"), words.vocabulary)
    places = compress(count(), map(letters.__contains__, words.spellings))
    for at in (it for it in sorted({*places, *texts}) if it >= covered):
        if letter := letters.get(words.spellings[at]):
            mark_letter(words, at, letter, texts)
        text = None if at in words.mentions else texts.get(at)
        if text and _is_meant_as_text(words, at, text.end):
            words.mention(at, text.end, "text", text.letter)
        covered = words.mentions[at].end if at in words.mentions else covered
    if not words.mentions and SYMBOL["option"] in words.symbols:
        _mark_places(words)


def _mark_places(words: Words) -> None:
    """As in "the second option", and "option 2" where no option is a number."""
    has_numbers = any(text[:1].isdigit() for text in words.options.values())
    ordinals = words.vocabulary.ordinals
    after = ordinals if has_numbers else ordinals | _PLACES
    for at in [at for at, it in enumerate(words.symbols) if it == SYMBOL["option"]]:
        end = words.phrase_at[at].stop if at in words.phrase_at else at + 1
        start, letter = at - 1, ordinals.get(words.spellings[at - 1])
        if not letter:
            start, letter, end = at, after.get(words.spellings[end]), end + 1
        if letter in words.options:
            # Only the words around it tell it from "the first choice of drug".
            opens = words.before(start) in _BEFORE_ANSWER
            ends = words.after(end - 1) in PAUSES
            words.mention(start, end, "letter" if opens and ends else "loose", letter)


def _is_meant_as_text(words: Words, start: int, end: int) -> bool:
    """Not so the option `no` in "no way", `metal` in "non-metal" or `2` in "2 + 3" and "2x"."""
    previous, first = words.spellings[start - 1 : start + 1]
    if previous[1:].endswith("-") or len(words.phrase_at.get(start, ())) > end - start:
        return False
    if first[-1:].isdigit():
        end += words.spellings[end] == "°"
        mark, operand = [*words.tokens[end : end + 2], ""][:2]
        is_operator = mark.strip() in _OPERATORS or mark.strip() in ("-", "*", "=")
        is_summed = is_operator and not operand.strip().isalpha() and operand.strip()
        return not (is_summed or previous in _OPERATORS or "a" <= mark[:1] <= "z")
    if end - start > 1 or words.symbols[start] in NOUNS:
        return True
    is_right = words.symbols[start] == SYMBOL["right"]
    if is_right and previous in words.vocabulary.articles:
        return words.after(start) not in _ANSWER_NOUNS  # "the right side"
    is_diagram_label = words.tokens[start].isupper() and words.before(start) in NOUNS
    return is_diagram_label or words.after(start) in PAUSES

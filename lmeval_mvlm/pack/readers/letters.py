"""Tell an option's letter, in any alphabet, from a letter that is a word, a unit or a name."""

from functools import cache

from ..items import LETTERS
from .option_texts import Text, Texts
from .symbols import NEWLINE, NOUNS, PAUSES, SYMBOL, WORD, symbol_set
from .tokens import runs_together, without_accents
from .vocabulary import Vocabulary
from .words import REACH, Words

# A reply may name a letter that the item lacks, but further on a letter is a pole or a variable.
_LAST_USUAL_LETTER = "E"
_LONGEST_GLOSS = 60  # tokens
_LOOK_ALIKES = dict(zip("авсеαβε", "ABCEABE", strict=True))  # Cyrillic, then Greek
_BEFORE_SMALL_LETTER = symbol_set("answer option is colon choose newline")
_OPENS_SENTENCE = symbol_set("END colon dash")
_FOLLOWS_LETTER = PAUSES | symbol_set("is or and right wrong")
_SEPARATORS = frozenset(".):-—]、")
_OPTION, _JOINS = SYMBOL["option"], symbol_set("or and")
_FORMULA = frozenset("∠△⊙^0123456789")


@cache
def letters_up_to(last: str, vocabulary: Vocabulary) -> dict[str, str]:
    """The letter that each spelling may stand for."""
    latin = LETTERS[: LETTERS.index(max(last, _LAST_USUAL_LETTER)) + 1]
    tied = {it.lower() + tie: it for it in latin for tie in ("", "'")}
    return tied | vocabulary.alphabet | _LOOK_ALIKES


def mark_letter(words: Words, at: int, letter: str, texts: Texts) -> None:
    """Mark the mention that a lone letter begins, if it is an option's letter at all."""
    spellings, answer = words.spellings, letter if letter in words.options else None
    follower = at + 1  # the next word, or the line break that ends every reply
    while not words.roots[follower] and follower < at + REACH:
        follower += 1
    marks = _SEPARATORS.intersection(spellings[at + 1 : follower])
    opens = (before := words.before(at)) in (NEWLINE, _OPTION)
    is_marked = (")" in marks and spellings[at + 1] != "\\") or bool(marks and opens)
    text, in_order = texts.get(follower), words.vocabulary.alphabet.get(spellings[at])
    is_last_number = follower == len(spellings) - 2 and spellings[follower][-1].isdigit()
    may_be_cut = is_last_number and spellings[follower] in words.options.get(letter, "")
    if _is_part_of_more(words, at) or (not is_marked and _is_a_word(words, at, text)):
        return
    if text and text.letter and text.letter in (letter, in_order):
        words.mention(at, text.end, "label", text.letter)
    elif at in texts and _is_an_option_itself(words, at, texts[at], is_marked):
        return
    elif in_order in words.options and in_order != letter:
        # The Russian В looks like B, but comes third.
        words.mention(at, at + 1, "several", None)
    elif not is_marked:
        is_glued = words.symbols[at + 1] == WORD and words.tokens[at + 1][0].isalpha()
        is_part = is_glued or spellings[at + 1] == "\\"
        is_named = words.symbols[at - 1] in NOUNS or (is_part and before != _OPTION)
        name = "loose" if is_named and not words.vocabulary.is_minimal else "letter"
        words.mention(at, _end_of_gloss(words, at + 1), name, answer)
    elif not text or words.after(text.end - 1) not in PAUSES or may_be_cut:
        words.mention(at, at + 1, "label", answer)
    elif answer and spellings[: at + 2] != ["\n", "a", ":"]:  # short for "answer"
        # With another option's text, a letter chooses neither.
        words.mention(at, text.end, "label", None if text.letter else answer)


def _end_of_gloss(words: Words, at: int) -> int:
    """The end of "(he did not go)" after a letter. Its words describe the option, and do not judge it."""
    at += words.spellings[at] in ("'", "׳")
    rest = words.spellings[at : at + _LONGEST_GLOSS]
    ends = (at + n + (it == ")") for n, it in enumerate(rest) if it in (")", "\n"))
    end = next(ends, at) if rest[0] == "(" else at
    return end if WORD in words.symbols[at:end] else at


def _is_part_of_more(words: Words, at: int) -> bool:
    """As in `z. B.`, `A = 3`, `∠A`, `1B`, `anti-D`, `N/A`, `P(A)`, `d(x)`, `D.C.`, `C'est`; not `B'dir`."""
    tokens, (previous, word, following) = words.tokens, words.spellings[at - 1 : at + 2]
    is_formula = "".join(words.spellings[at + 1 : at + 3]).lstrip(")")[:1] in ("=", "^")
    has_ending = without_accents(following) in words.vocabulary.endings
    if at in words.phrase_at or is_formula or (word[-1] == "'" and not has_ending):
        return True
    is_placed = words.before(at) in _BEFORE_SMALL_LETTER and tokens[at + 1] != "("
    is_greek = word in "αβε" and word not in words.vocabulary.alphabet
    is_variable = tokens[at].islower() and (is_greek or not is_placed)
    if is_variable or (following == "." and _is_initial(tokens[at + 2])):
        return True
    if tokens[at].startswith(" "):
        return False
    if previous in ("(", ".") or words.spellings[at - 2 : at] == ["n", "/"]:
        return _is_initial(words.spellings[at - 2])
    return previous[-1:] in _FORMULA or previous[1:].endswith("-")


def _is_a_word(words: Words, at: int, text: Text | None) -> bool:
    """As in "A dog" and "В парке", and any small letter that does not end its clause."""
    before, after, word = words.before(at), words.after(at), words.spellings[at]
    is_small, next_token = words.tokens[at].islower(), words.tokens[at + 1]
    if runs_together(word):
        return next_token[0].isalpha() or before not in _BEFORE_SMALL_LETTER
    is_last = at == len(words.tokens) - 2
    is_stray = is_last and word.upper() not in words.options  # as of a cut-off "C'est"
    if word.isascii() and word not in words.vocabulary.letter_words and not is_stray:
        return is_small and after not in PAUSES
    is_next = before in _JOINS and at - 2 in words.mentions
    if (before == _OPTION or is_next) and not word.isascii():
        return False
    if is_last:
        # The reply ends here: it is cut off, unless this is where an answer belongs.
        return before == SYMBOL["stop"] or (is_small and before in (WORD, SYMBOL["is"]))
    if not next_token.startswith(" ") or words.symbols[at + 1] in PAUSES:
        return False
    if next_token.strip() in words.options and at == len(words.tokens) - 3 == 1:
        return False  # the whole reply is two letters
    is_named = after == _OPTION and word not in words.vocabulary.articles  # A seçeneği
    runs_on = bool(text) or not (after in _FOLLOWS_LETTER or is_named)
    may_be_word = before in _OPENS_SENTENCE or word == word.upper()  # has no capital
    return is_small or (may_be_word and runs_on)


def _is_an_option_itself(words: Words, at: int, text: Text, is_marked: bool) -> bool:
    """Whether a letter is an option's text, as AI2D's diagram labels are, or begins one."""
    token = words.tokens[at].strip()
    return (
        text.end > at + 1
        or token.upper() not in words.options
        or words.before(at) in NOUNS
        or words.spellings[at - 1] in words.vocabulary.letter_nouns
        or (token.islower() and not is_marked and token in words.options.values())
    )


def _is_initial(token: str) -> bool:
    return len(token) == 1 and token.isascii() and token.isalpha()

"""Mark where a reply mentions an answer: an option by its letter, its text or its place, or a yes or a no.

Whether the reply chooses what it mentions is for the rules to say.
"""

import re
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from itertools import compress, count
from typing import NamedTuple

from ..items import LETTERS, NO
from .tokens import (
    CACHED_WORDS,
    NEWLINE,
    NOUNS,
    PAUSES,
    SKIPPED,
    SYMBOL,
    WORD,
    pattern,
    runs_together,
    spelling,
    symbol_set,
    tokenise,
    without_accents,
)
from .vocabulary import REACH, Vocabulary, Words

Form = tuple[str, ...]  # a run of roots


class OptionText(NamedTuple):
    """An option's text, as it stands in the reply."""

    end: int  # the token after its last
    letter: str | None  # None where two options read the same


def mark_options(options: Mapping[str, str], words: Words) -> None:
    words.options = options
    texts = _find_option_texts(words)
    letters = _letters_up_to(max(options, default="A"), words.vocabulary)
    letter_places = compress(count(), map(letters.__contains__, words.spellings))
    covered = 0
    for at in sorted({*letter_places, *texts}):
        if at < covered:
            continue
        if letter := letters.get(words.spellings[at]):
            if letter == "A" and (end := _end_of_range(words, at)):
                covered = end
                continue
            _mark_letter(words, at, letter, texts)
        if at in texts and at not in words.mentions and _is_meant_as_text(words, at, texts[at].end):
            words.mark_mention(at, texts[at].end, "text", texts[at].letter)
        if at in words.mentions:
            covered = words.mentions[at].end
    if not words.mentions and _OPTION in words.symbols:
        _mark_places(words)


# By its letter, in any alphabet. A letter may also be a word, a unit or a name.

# A reply may name a letter that the item lacks, but further on a letter is a pole or a variable.
_LAST_USUAL_LETTER = "E"
_LONGEST_GLOSS = 60  # tokens
_LOOK_ALIKES = dict(zip("авсеαβε", "ABCEABE", strict=True))  # Cyrillic, then Greek
_BEFORE_SMALL_LETTER = symbol_set("answer option is colon choose newline")
_OPENS_SENTENCE = symbol_set("END colon dash")
_FOLLOWS_LETTER = PAUSES | symbol_set("is or and right wrong")
_SEPARATORS = frozenset(".):-—]、")
_OPTION = SYMBOL["option"]
_JOINS = symbol_set("or and")
_FORMULA = frozenset("∠△⊙^0123456789")
_RANGE_MARKS = frozenset("-~〜")
_LISTS_LETTERS = symbol_set("comma or and")


@cache
def _letters_up_to(last: str, vocabulary: Vocabulary) -> dict[str, str]:
    """The letter that each spelling may stand for."""
    latin = LETTERS[: LETTERS.index(max(last, _LAST_USUAL_LETTER)) + 1]
    spellings = {letter.lower() + apostrophe: letter for letter in latin for apostrophe in ("", "'")}
    return spellings | vocabulary.alphabet | _LOOK_ALIKES


def _end_of_range(words: Words, at: int) -> int | None:
    """As in "a to e", "A bis D" and "aからe", which name the options and choose none."""
    first, last = words.tokens[at].strip(), max(*words.options, "C")
    if first.islower():
        last = last.lower()
    for end in range(at + 2, min(at + 4, len(words.tokens))):
        link = words.spellings[at + 1 : end]
        is_one_word = len(link) == 1 or all(map(runs_together, link))
        if words.tokens[end].strip() == last and is_one_word:
            is_plain = "".join(words.symbols[at + 1 : end]) in ("", WORD, WORD * 2)
            return end + 1 if link[0] in _RANGE_MARKS or (is_plain and link[0].isalpha()) else None
    return None


def _mark_letter(words: Words, at: int, letter: str, texts: dict[int, OptionText]) -> None:
    """Mark the mention that a lone letter begins, if it is an option's letter at all."""
    if _is_part_of_more(words, at):
        return
    spellings = words.spellings
    follower = at + 1  # the next word, or the line break that ends every reply
    while not words.roots[follower] and follower < at + REACH:
        follower += 1
    separators = _SEPARATORS.intersection(spellings[at + 1 : follower])
    is_bracketed = ")" in separators and spellings[at + 1] != "\\"
    is_label = is_bracketed or (bool(separators) and words.before(at) in (NEWLINE, _OPTION))
    text = texts.get(follower)
    if not is_label and _is_a_word(words, at, text):
        return

    answer = letter if letter in words.options else None
    by_alphabet = words.vocabulary.alphabet.get(spellings[at])
    is_last_number = follower == len(spellings) - 2 and spellings[follower][-1].isdigit()
    may_be_cut = is_last_number and spellings[follower] in words.options.get(letter, "")
    if text and text.letter and text.letter in (letter, by_alphabet):
        words.mark_mention(at, text.end, "label", text.letter)
    elif at in texts and _is_an_option_itself(words, at, texts[at], is_label):
        return
    elif by_alphabet in words.options and by_alphabet != letter:
        # The Russian В looks like B, but comes third.
        words.mark_mention(at, at + 1, "several", None)
    elif not is_label:
        name = "loose" if _may_be_a_name(words, at) else "letter"
        words.mark_mention(at, _end_of_gloss(words, at + 1), name, answer)
    elif not text or may_be_cut or _goes_on(words, follower, text, letter):
        words.mark_mention(at, at + 1, "label", answer)
    elif answer and spellings[: at + 2] != ["\n", "a", ":"]:  # short for "answer"
        # With another option's text, a letter chooses neither.
        words.mark_mention(at, text.end, "label", None if text.letter else answer)


def _goes_on(words: Words, start: int, text: OptionText, letter: str) -> bool:
    """Whether another option's text only begins what follows a letter, as `4` does in `C: 4, 5` for `4,5`."""
    if words.after(text.end - 1) not in PAUSES:
        return True
    next_word = next((at for at in range(text.end, len(words.roots)) if words.roots[at]), None)
    if next_word is None or words.spellings[next_word] == "\n":
        return False
    written = "".join(words.tokens[start : next_word + 1])
    return _squashed(words.options.get(letter, "")).startswith(_squashed(written))


def _squashed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _may_be_a_name(words: Words, at: int) -> bool:
    """As in "vitamin D", and "B型" where no word for an option comes before."""
    if words.vocabulary.is_minimal:
        return False
    is_glued = words.symbols[at + 1] == WORD and words.tokens[at + 1][0].isalpha()
    is_part = is_glued or words.spellings[at + 1] == "\\"
    return words.symbols[at - 1] in NOUNS or (is_part and words.before(at) != _OPTION)


def _end_of_gloss(words: Words, start: int) -> int:
    """The end of "(he did not go)" after a letter. Its words describe the option, and do not judge it."""
    if words.spellings[start] in ("'", "׳"):
        start += 1
    if words.spellings[start] != "(":
        return start
    for at, word in enumerate(words.spellings[start : start + _LONGEST_GLOSS], start):
        if word in (")", "\n"):
            end = at + 1 if word == ")" else at
            return end if WORD in words.symbols[start:end] else start
    return start


def _is_part_of_more(words: Words, at: int) -> bool:
    """As in `z. B.`, `A = 3`, `∠A`, `1B`, `anti-D`, `N/A`, `P(A)`, `d(x)`, `D.C.`, `C'est`; not `B'dir`."""
    tokens = words.tokens
    previous, word, following = words.spellings[at - 1 : at + 2]
    is_formula = "".join(words.spellings[at + 1 : at + 3]).lstrip(")")[:1] in ("=", "^")
    has_ending = without_accents(following) in words.vocabulary.endings
    if at in words.phrase_at or is_formula or (word[-1] == "'" and not has_ending):
        return True
    is_placed = words.before(at) in _BEFORE_SMALL_LETTER or _continues_a_list(words, at)
    is_greek = word in "αβε" and word not in words.vocabulary.alphabet
    is_variable = tokens[at].islower() and (is_greek or not is_placed or tokens[at + 1] == "(")
    if is_variable or (following == "." and _is_initial(tokens[at + 2])):
        return True
    if tokens[at].startswith(" ") or tokens[at - 1] == " (":
        return False
    if previous in ("(", ".") or words.spellings[at - 2 : at] == ["n", "/"]:
        return _is_initial(words.spellings[at - 2])
    return previous[-1:] in _FORMULA or previous[1:].endswith("-")


def _continues_a_list(words: Words, at: int) -> bool:
    """As the last letter of `b, e`, `b; e` and `(b) and (e)`."""
    link = at - 2 if words.spellings[at - 1] == "(" else at - 1
    first = link - 2 if words.spellings[link - 1] == ")" else link - 1
    is_linked = words.symbols[link] in _LISTS_LETTERS or words.spellings[link] == ";"
    return is_linked and _is_small_letter(words, first)


def _is_a_word(words: Words, at: int, text: OptionText | None) -> bool:
    """As in "A dog" and "В парке", and any small letter that does not end its clause."""
    word, next_token = words.spellings[at], words.tokens[at + 1]
    before, after = words.before(at), words.after(at)
    is_small = words.tokens[at].islower()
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


def _is_an_option_itself(words: Words, at: int, text: OptionText, is_label: bool) -> bool:
    """Whether a letter is an option's text, as AI2D's diagram labels are, or begins one."""
    token = words.tokens[at].strip()
    return (
        text.end > at + 1
        or token.upper() not in words.options
        or words.before(at) in NOUNS
        or words.spellings[at - 1] in words.vocabulary.letter_nouns
        or (token.islower() and not is_label and token in words.options.values())
    )


def _is_small_letter(words: Words, at: int) -> bool:
    return at in words.mentions and words.tokens[at].islower() and len(words.spellings[at]) == 1


def _is_initial(token: str) -> bool:
    return len(token) == 1 and token.isascii() and token.isalpha()


# By its text, whatever the case, accents, endings and punctuation.

# "ethos (character)" and "neither; they are equal" are also named by a part.
_PARTS = re.compile(r"([^;(]{3,200})(?:; ([^;]{12,200})| \([^()]{3,200}\)\.?)")
_ANSWER_NOUNS = symbol_set("answer option")
_OPERATORS = frozenset(("+", "×", "÷", "/", "^", "\\times"))
_TAKE_ARGUMENTS = frozenset(("\\frac", "\\sqrt", "}", "^"))  # in LaTeX


def _find_option_texts(words: Words) -> dict[int, OptionText]:
    """The longest option text that begins at each token."""
    roots = tuple(filter(None, words.roots))
    present = set(roots)
    # A number needs no unit where it is all that is said, as in a box.
    lone_number = roots[1:-1] if len(roots) == 3 and roots[1][-1].isdigit() else None
    options_of: dict[Form, dict[str, str]] = {}
    for letter, text in words.options.items():
        for form in _forms(text, words.vocabulary):
            if lone_number and form[:-1] == lone_number:
                form = lone_number
            if present.issuperset(form):
                options_of.setdefault(form, {})[letter] = "".join(text.split())
    if not options_of:
        return {}

    token_of_root = list(compress(count(), words.roots))
    texts = {}
    for form in sorted(options_of, key=len):
        is_question = min(options_of[form].values()).endswith("?")
        index = -1
        for _ in range(roots.count(form[0])):
            index = roots.index(form[0], index + 1)
            if roots[index : index + len(form)] == form:
                start, end = token_of_root[index], token_of_root[index + len(form) - 1] + 1
                letter_meant = _closest(options_of[form], "".join(words.tokens[start:end]))
                if is_question and words.spellings[end] == "?":
                    end += 1
                texts[start] = OptionText(end, letter_meant)
    return texts


def _closest(options: dict[str, str], written: str) -> str | None:
    """Tell apart options that differ only in an ending, an accent or case, as `Aa` and `AA` do."""
    if len(options) == 1:
        return next(iter(options))
    written = written.replace(" ", "")
    for fold in (str, str.casefold):
        for fits in (str.__eq__, str.endswith):
            fitting = [
                letter for letter, text in options.items() if fits(fold(text.rstrip(".")), fold(written))
            ]
            if len(fitting) == 1:
                return fitting[0]
    return None


@lru_cache(CACHED_WORDS)
def _forms(text: str, vocabulary: Vocabulary) -> list[Form]:
    """The runs of roots that name an option: all of it, without its article, and its parts."""
    spellings = list(map(spelling, tokenise(text.strip())))
    roots = tuple(filter(None, map(vocabulary.root, spellings)))
    forms = []
    if roots and "\n" not in (roots[0], roots[-1]):
        forms.append(roots)
        # The A of "A > B" and "A 3" is no article.
        if len(roots) > 1 and spellings[0] in vocabulary.articles and len(roots[1]) > 1:
            forms.append(roots[1:])
    if parts := _PARTS.fullmatch(text):
        for part in filter(None, parts.groups()):
            forms += _forms(part, vocabulary)
    elif "\n" in text:
        forms += _forms(text.replace("\n", " "), vocabulary)
    return forms


def _is_meant_as_text(words: Words, start: int, end: int) -> bool:
    """Not so the option `no` in "no way", `metal` in "non-metal" or `2` in "2 + 3", "2x" and a fraction."""
    previous, first = words.spellings[start - 1 : start + 1]
    if previous[1:].endswith("-") or len(words.phrase_at.get(start, ())) > end - start:
        return False
    if first[-1:].isdigit():
        is_argument = previous == "{" and words.spellings[start - 2] in _TAKE_ARGUMENTS
        return previous not in _OPERATORS and not is_argument and not _is_calculated_with(words, end)
    if end - start > 1 or words.symbols[start] in NOUNS:
        return True
    if words.symbols[start] == SYMBOL["right"] and previous in words.vocabulary.articles:
        return words.after(start) not in _ANSWER_NOUNS  # "the right side"
    is_diagram_label = words.tokens[start].isupper() and words.before(start) in NOUNS
    return is_diagram_label or words.after(start) in PAUSES


def _is_calculated_with(words: Words, end: int) -> bool:
    """Whether the number that ends here is followed by a variable, or an operator and its operand."""
    if words.spellings[end] == "°":
        end += 1
    if "a" <= words.tokens[end][:1] <= "z":
        return True
    operator = words.tokens[end].strip()
    operand = "".join(words.tokens[end + 1 : end + 2]).strip()
    is_operator = operator in _OPERATORS or operator in ("-", "*", "=")
    return is_operator and bool(operand) and not operand.isalpha()


# By its place.

_BEFORE_ANSWER = symbol_set("newline is colon choose answer")
_PLACES = {str(place): letter for place, letter in enumerate(LETTERS, 1)}


def _mark_places(words: Words) -> None:
    """As in "the second option", and "option 2" where no option is a number."""
    has_numbers = any(text[:1].isdigit() for text in words.options.values())
    ordinals = words.vocabulary.ordinals
    places_after = ordinals if has_numbers else ordinals | _PLACES
    for at in [at for at, symbol in enumerate(words.symbols) if symbol == _OPTION]:
        start, end = at, words.phrase_at[at].stop if at in words.phrase_at else at + 1
        if letter := ordinals.get(words.spellings[at - 1]):
            start -= 1
        else:
            letter = places_after.get(words.spellings[end])
            end += 1
        if letter in words.options:
            # Only the words around it tell it from "the first choice of drug".
            stands_alone = words.before(start) in _BEFORE_ANSWER and words.after(end - 1) in PAUSES
            words.mark_mention(start, end, "letter" if stands_alone else "loose", letter)


# A yes or a no. Its symbol is `letter` where it stands alone, and `label` where more words follow.

_OPENS_ANSWER = symbol_set("PAUSE MENTION therefore is choose answer correction or and")
# "No, I cannot answer that", with nothing more. "No, I cannot identify a dog" is an answer.
_DECLINES = pattern("[comma stop] not{1,2} [know answer] not? stop? newline $")
_ENDS_ANSWER = pattern("is? (?: [PAUSE or and] | $ )")
_ENUMERATOR = re.compile(r"[\n(][a-z\d][.)]\Z")
_SETS_OFF = frozenset('**"”“»(')
# "Si hay un perro." has no second clause, so its `si` is a `sí` that has lost its accent.
_IF_WITHOUT_THEN = pattern("newline if [is exists] [PLAIN]{0,8} stop? newline $")


def mark_yes_no(question_pairs: Collection[tuple[str, str]], words: Words) -> None:
    """The question's pairs of words tell a title such as "Yes Man" from an answer."""
    spellings = words.spellings
    found = words.find(words.vocabulary.yes_no, zip(spellings, strict=True))
    covered = 0
    for at, (end, answer) in found.items():
        if at < covered or len(words.phrase_at.get(at, ())) > end - at:
            continue
        if at == 1 and answer == NO and _DECLINES.match("".join(words.symbols[end:])):
            words.mark_phrase(at, end, SYMBOL["refusal"])
            continue
        if at == 1 and spellings[end] == ",":  # the usual reply needs none of the rest
            words.mark_mention(at, end, "letter", answer)
            covered = end
            continue
        joint = words.after(end - 1)
        is_listed = spellings[at - 1] == "(" and joint == SYMBOL["comma"]
        if is_listed or joint == SYMBOL["or"]:
            second = next((place for place in range(end, end + REACH) if place in found), None)
            if second:
                # An echo of "yes or no" only asks whether, and one of "(yes, no)" says nothing.
                covered = found[second][0]
                words.mark_phrase(at, covered, SKIPPED if is_listed else SYMBOL["if"])
                continue
        is_title = joint == WORD and (spellings[at], spellings[end]) in question_pairs
        if not is_title and (name := _yes_no_symbol(words, at, end)):
            words.mark_mention(at, end, name, answer)
            covered = end


def _yes_no_symbol(words: Words, at: int, end: int) -> str | None:
    """`Oui` is always a yes. `No`, `si` and `是` are answers only where they stand alone."""
    spellings, symbols = words.spellings, words.symbols
    # A model may letter its answers, as in "A. Yes".
    if _ENUMERATOR.search("".join(spellings[max(0, at - 4) : at])):
        symbols[at - 2 : at] = [SKIPPED, SKIPPED]
    opens = words.before(at) in _OPENS_ANSWER
    is_joined = runs_together(spellings[at])
    is_ambiguous = (
        is_joined or symbols[at] == SYMBOL["not"] or tuple(spellings[at:end]) in words.vocabulary.ambiguous
    )
    if is_ambiguous and not opens and spellings[at - 1] not in _SETS_OFF:
        return None
    if spellings[end] == "(":
        symbols[end] = SYMBOL["comma"]
    following = "".join(symbols[end : end + REACH])
    if _ENDS_ANSWER.match(following) and spellings[end] not in words.vocabulary.articles:
        return "letter"
    is_spaced = is_joined and words.tokens[end].startswith(" ")
    is_set_off = not is_ambiguous or is_spaced or spellings[end][:1] in _SETS_OFF
    lost_accent = at == 1 and _IF_WITHOUT_THEN.match("".join(symbols))
    return "label" if (opens and is_set_off) or lost_accent else None

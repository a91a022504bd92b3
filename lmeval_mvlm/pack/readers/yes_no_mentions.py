"""Mark where a reply says yes or no."""

import re
from collections.abc import Collection

from .symbols import SKIPPED, SYMBOL, WORD, pattern, symbol_set
from .tokens import runs_together
from .words import REACH, Words

_OPENS_ANSWER = symbol_set("PAUSE MENTION therefore is choose answer correction or and")
_ENDS_ANSWER = pattern("is? (?: [PAUSE or and] | $ )")
_ENUMERATOR = re.compile(r"[\n(][a-z\d][.)]\Z")
_SETS_OFF = frozenset('**"”“»(')
# "Si hay un perro." has no second clause, so its `si` is a `sí` that has lost its accent.
_IF_WITHOUT_THEN = pattern("newline if [is exists] [PLAIN]{0,8} stop? newline $")


def mark_yes_no(words: Words, titles: Collection[tuple[str, str]]) -> None:
    """`titles` are the question's pairs of words, to know one such as "Yes Man" by."""
    spellings, covered = words.spellings, 0
    found = words.find(words.vocabulary.yes_no, zip(spellings, strict=True))
    for at, (end, answer) in found.items():
        if at < covered or len(words.phrase_at.get(at, ())) > end - at:
            continue
        if at == 1 and spellings[end] == ",":  # the usual reply needs none of the rest
            words.mention(at, covered := end, "letter", answer)
            continue
        joint = words.after(end - 1)
        is_title = (spellings[at], spellings[end]) in titles and joint == WORD
        is_listed = spellings[at - 1] == "(" and joint == SYMBOL["comma"]
        reach = range(end, end + REACH) if is_listed or joint == SYMBOL["or"] else ()
        if last := next((found[it][0] for it in reach if it in found), 0):
            # An echo of "yes or no" only asks whether, and one of "(yes, no)" says nothing.
            words.mark(at, covered := last, SKIPPED if is_listed else SYMBOL["if"])
        elif not is_title and (name := _kind_of_mention(words, at, end)):
            words.mention(at, covered := end, name, answer)


def _kind_of_mention(words: Words, at: int, end: int) -> str | None:
    """`Oui` is always a yes. `No`, `si` and `是` are answers only where they stand alone."""
    spellings, symbols = words.spellings, words.symbols
    # A model may letter its answers, as in "A. Yes".
    if _ENUMERATOR.search("".join(spellings[max(0, at - 4) : at])):
        symbols[at - 2 : at] = [SKIPPED, SKIPPED]
    opens = words.before(at) in _OPENS_ANSWER
    is_joined, rest = runs_together(spellings[at]), "".join(symbols[end : end + REACH])
    is_listed = tuple(spellings[at:end]) in words.vocabulary.ambiguous
    is_ambiguous = is_listed or is_joined or symbols[at] == SYMBOL["not"]
    if is_ambiguous and not opens and spellings[at - 1] not in _SETS_OFF:
        return None
    if spellings[end] == "(":
        symbols[end] = rest = SYMBOL["comma"]
    if _ENDS_ANSWER.match(rest) and spellings[end] not in words.vocabulary.articles:
        return "letter"
    is_spaced = is_joined and words.tokens[end].startswith(" ")
    is_set_off = not is_ambiguous or is_spaced or spellings[end][:1] in _SETS_OFF
    lost_accent = at == 1 and _IF_WITHOUT_THEN.match("".join(symbols))
    return "label" if (opens and is_set_off) or lost_accent else None

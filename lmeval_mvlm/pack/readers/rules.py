"""The rules of the multilingual reader, which this package's `__init__` lists in order of strength.

A rule has two halves. Its finder yields a claim wherever the reply has a certain shape, and its tier says
which of those claims counts. The shapes are patterns over the symbols of `tokens`.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, pairwise
from typing import NamedTuple

from .passage import Claim, Passage
from .tokens import LETTER_SYMBOLS, NEWLINE, SYMBOL, pattern, symbols
from .vocabulary import Words

# Lengths, in symbols.
_ONE_SENTENCE = 12
_FEW_SENTENCES = 80  # a reply that is cut off by then had no time to reason
_HEADING = 4  # "C. rabbit" with its line breaks


class Rule(NamedTuple):
    name: str
    tier: Callable[[Passage, list[Claim]], Claim | None]
    find: Callable[[Passage], Iterable[Claim]]


# The tiers.

_CASE = pattern("[letter label] | text (?! [^END if]{0,12} comma )")
_GIVING_UP = pattern("none|[therefore answer] [is colon]{,2} (refusal|not is? know)")


def last_declared(reply: Passage, claims: list[Claim]) -> Claim | None:
    """The reply says what its answer is. The last time counts, and a letter outranks a text."""
    last_text = None
    for claim in sorted(claims, key=lambda claim: -claim.at):
        if claim.at in reply.listed or reply.is_conditional(claim.at):
            continue
        if reply.symbols[claim.at] != SYMBOL["text"]:
            return claim
        last_text = last_text or claim
    return last_text


def singled_out(reply: Passage, claims: list[Claim]) -> Claim | None:
    """The reply sets one option apart, and no other."""
    return _agreed(reply, [claim for claim in claims if not reply.is_doubted(claim.at)])


def mentioned(reply: Passage, claims: list[Claim]) -> Claim | None:
    """The reply names one option and no other, neither refuses nor is cut off before its point."""
    claim = _agreed(reply, list(filter(reply.is_put_forward, claims)))
    if not claim:
        return None
    is_letter = reply.symbols[claim.at] in LETTER_SYMBOLS
    if reply.is_cut_off:
        is_early = claim.at < reply.sentences[0].end() and len(reply.symbols) <= _FEW_SENTENCES
        if not is_early or not (is_letter or len(reply.sentences) > 1):
            return None
    if is_letter:
        refuses = reply.refuses(claim.at, claim.at + _ONE_SENTENCE)
    else:
        # "I cannot tell, but it looks like a dog" is an answer.
        refuses = reply.refuses(reply.symbols.rfind(SYMBOL["but"], 0, claim.at) + 1)
    return None if refuses else claim


def _agreed(reply: Passage, claims: list[Claim]) -> Claim | None:
    # A question may itself set a condition, as in "if the algae die, …", but not one for each option.
    conditional_answers = {case.answer for case in reply.claims(_CASE) if reply.is_conditional(case.at)}
    if len(conditional_answers) > 1:
        claims = [claim for claim in claims if not reply.is_conditional(claim.at)]
    if len({claim.answer for claim in claims}) != 1 or not claims[0].answer:
        return None
    return None if _GIVING_UP.search(reply.symbols, claims[0].at) else claims[0]


# The reply declares its answer.

_LEAD = "[colon dash newline option therefore]{0,6}"
_ANSWER = "(?: answer | right word? option | option word? right )"
_NEW_CLAUSE = "PAUSE therefore choose correction"
_LETTER = "([letter label several])"
_LAST_WORDS = "[option answer colon comma dash]{0,3} ([letter label text several]) stop? newline{1,4} $"
_DECLARATION = pattern(f"""
    {_ANSWER} [right therefore comma choose]{{0,4}} (?: is [right comma]{{0,2}} | [colon dash newline] )
        {_LEAD} (?: answer (?= [letter label] ) )? ([MENTION none])
  | (?: is right? answer | right answer | answer right | is right option ) option? {_LETTER}
  | (?: answer | right option ) ([letter label text several]) option? (?: is [PAUSE] | [END] )
  | ([MENTION]) option? comma? [is choose]? therefore? right? answer (?! colon )
  | right (?<= [END therefore] . ) (?: is | colon (?! newline ) ) {_LEAD} {_LETTER}
  | therefore (?<= [END] . ) {_LAST_WORDS}
""")
# "The answer to the question of which is older is B."
_LONG_DECLARATION = pattern(f"""
    {_ANSWER} [PLAIN right comma and or is choose know because option]
    [^stop newline letter label several]{{0,30}}? (?<! [not maybe] ) [is colon] {_LEAD} {_LETTER}
""")
_OPENING = pattern("""
    newline{1,4} (?: [^END]{1,60} question newline{0,4} )? [option answer therefore]?
    (?: (label) | ([letter several]) (?= option? is? [PAUSE] )
      | (text) (?= is? [END dash because] | comma (?! [MENTION] ) ) )
""")
_CHOSEN = pattern(f"""
    choose [is right answer]{{0,3}} {_LEAD} {_LETTER}
  | ([letter label loose several]) option? comma? [is choose]? therefore?
        (?: right word? option | option right ) (?! colon )
  | {_LETTER} option? choose (?= is? [PAUSE] )
  | correction comma? is option? {_LETTER}
  | [right answer] [^END not wrong letter label]{{0,30}}? is {_LEAD} {_LETTER}
  | is option? (label) stop
  | right word{{0,2}} dash option? {_LETTER}
""")
_CLOSING = pattern(f"(?<= [END] ) {_LAST_WORDS}")
_CUE = pattern("[answer right therefore]")
_ITEM = pattern("label | letter [colon dash]")
_TEXT_IS = symbols("text is newline")


def declared(reply: Passage) -> list[Claim]:
    """As in "The answer is B" and "B is the right answer"."""
    if not _CUE.search(reply.symbols):  # saves time
        return []
    return [*reply.claims(_DECLARATION), *reply.claims(_LONG_DECLARATION)]


def opening(reply: Passage) -> Iterator[Claim]:
    """The reply begins with its answer, or does so after repeating the question."""
    if match := _OPENING.match(reply.symbols):
        at = match.start(match.lastindex or 0)
        is_subject = reply.symbols[at:] == _TEXT_IS and reply.is_cut_off  # "A cat is"
        if not is_subject and not _may_open_a_walk(reply, at):
            yield Claim(reply.answer_at(at), at, at)


def closing(reply: Passage) -> Iterator[Claim]:
    """The last sentence is an option, and not just the first word of a cut-off one."""
    return (claim for claim in reply.claims(_CLOSING) if claim.at < _HEADING or not reply.is_cut_off)


def chosen(reply: Passage) -> Iterator[Claim]:
    """As in "I would go with B" and "the most likely cause is B"."""
    return reply.claims(_CHOSEN)


def _may_open_a_walk(reply: Passage, at: int) -> bool:
    """As in "Option A: cats purr. Option B: dogs bark.", on one line."""
    runs_on = reply.answer_at(at) == "A" and NEWLINE not in reply.symbols[at : at + 3]
    return runs_on and any(item.answer == "B" for item in reply.claims(_ITEM, at + 1))


# The reply singles one answer out.

_VERDICT = pattern("""
    ([letter label loose]) option? comma? [is therefore]{0,2} right
  | ([letter label]) [PLAIN]{1,3} right (?<! is right )
  | newline right option? ([letter label text])
  | (text) is therefore? right (?! word )
""")
_PRAISE = pattern("""
    (?<= [PAUSE] ) word? option?
    (?: is? therefore? right is? [PAUSE] | is therefore? (?: right | answer [PAUSE] ) )
""")
_REJECTION = pattern("wrong | not is? right | right is? not")
_SET_OFF = pattern("""
    colon newline{0,3} option? (label | letter (?= [PAUSE] ))
  | is colon newline{0,3} (text) stop? newline
""")
_OWN_CLAUSE = pattern(f"(?<= [{_NEW_CLAUSE}] ) (?: letter | label (?! exists ) )")
_LETTER_ALONE = pattern("[letter label]")
_BROKEN_CHARACTER = "\ufffd"  # what is left of one that was cut off


def weighed(reply: Passage) -> list[Claim]:
    """Each letter is given a percentage, and one has the highest."""
    if "%" not in reply.words.roots or SYMBOL["question"] in reply.symbols:
        return []
    claims = list(reply.claims(_LETTER_ALONE))
    percentages = [
        int(number) for number, unit in pairwise(reply.words.roots) if unit == "%" and number.isdecimal()
    ]
    shares = percentages[-len(claims) :]
    if len(shares) < 2 or len(shares) != len({claim.answer for claim in claims}) or sum(shares) > 100:
        return []
    return [claim for claim, share in zip(claims, shares, strict=False) if share == max(shares)]


def set_off(reply: Passage) -> Iterator[Claim]:
    """An option follows a colon. In a cut-off reply, an A there is the start of a walk."""
    for claim in reply.claims(_SET_OFF):
        is_first = claim.answer == "A" and reply.is_cut_off
        if not (is_first or claim.at in reply.listed or _may_open_a_walk(reply, claim.at)):
            yield claim


def own_clause(reply: Passage) -> Iterator[Claim]:
    """A yes or a no begins a clause, as in "It is hard to spot, but yes"."""
    return reply.claims(_OWN_CLAUSE)


def called_right(reply: Passage) -> Iterator[Claim]:
    """An option is called correct, in a sentence or in its part of a walk."""
    yield from reply.claims(_VERDICT)
    if not reply.listed:
        return
    starts = list(reply.listed)
    end_of_walk = reply.symbols.find(NEWLINE, starts[-1] + _HEADING) + 1 or len(reply.symbols)
    for at, end in pairwise([*starts, end_of_walk]):
        if _PRAISE.search(reply.symbols, at + 1, end) and not _REJECTION.search(reply.symbols, at, end):
            yield Claim(reply.answer_at(at), at, at)


def begun(reply: Passage) -> Iterator[Claim]:
    """The whole reply, of three words or more, is the beginning of an option."""
    tokens = reply.words.tokens[1:-1]
    if len(tokens) < 3:
        return
    beginning = "".join(token.strip() for token in tokens).casefold().strip(_BROKEN_CHARACTER)
    for letter, text in reply.words.options.items():
        if "".join(text.casefold().split()).startswith(beginning):
            yield Claim(letter, 0, len(reply.symbols) - 2)


# The reply only mentions an answer.

_CLEAR_LETTER = pattern("""
    label | (?<= [option answer is choose maybe] ) letter | letter (?= option | is? [END] )
""")
_PREDICATE = pattern(f"""
    (?: [is choose] {_LEAD} | if [^END]{{1,30}}? comma [PLAIN right]{{1,6}} ) (text) (?= [PAUSE] )
  | (text) is [END]
""")
_MENTION = pattern("[letter label text several]")
_NAMES_ONE = pattern("[^END]{0,40}? [letter label text several]")


def concluded(reply: Passage) -> list[Claim]:
    """The options that are named after the last "therefore"."""
    start = reply.symbols.rfind(SYMBOL["therefore"]) + 1
    if start <= max(reply.listed, default=0) or not _NAMES_ONE.match(reply.symbols, start):
        return []
    named = list(filter(reply.is_put_forward, reply.claims(_MENTION, start)))
    return [claim for claim in named if reply.symbols[claim.at] in LETTER_SYMBOLS] or named


def in_bold(reply: Passage) -> list[Claim]:
    if "**" not in reply.words.spellings:
        return []
    return [claim for claim in reply.claims(_MENTION) if "**" in reply.text(claim.at, claim.at)]


def only_letter(reply: Passage) -> Iterator[Claim]:
    """In a terse reply any letter counts. Elsewhere the words beside it must show it to be an option's."""
    is_terse = len(reply.symbols) <= _ONE_SENTENCE and SYMBOL["text"] not in reply.symbols
    return reply.claims(_LETTER_ALONE if is_terse else _CLEAR_LETTER)


def only_text(reply: Passage) -> list[Claim]:
    """Not so a text that a long reply names only in passing, between its first and last sentences."""
    if SYMBOL["text"] not in reply.symbols:
        return []
    claims = list(reply.claims(_MENTION))
    middle = reply.sentences[1:-1]
    if len(middle) > 2 and all(middle[0].start() <= claim.at < middle[-1].end() for claim in claims):
        return []
    return claims


def stated(reply: Passage) -> Iterator[Claim]:
    """The first or the last sentence says that it is an option. A calculation begins with what is given."""
    for sentence in reply.sentences[:1] + reply.sentences[1:][-1:]:
        for claim in reply.claims(_PREDICATE, *sentence.span()):
            is_number = reply.words.roots[reply.token_at[claim.at]][-1:].isdigit()
            if not is_number or claim.at + _HEADING >= len(reply.symbols):
                yield claim


# Likeness is counted in trigrams of characters, which needs no words and lets endings differ.
_FEWEST_TRIGRAMS = 6
_SHARE_OF_OPTION, _SHARE_OF_CLAIM = 0.4, 0.55
_MARGIN_OVER_RIVAL = 4
_CONCLUSION = pattern("[therefore because]")
_NOT_A_STATEMENT = pattern("[maybe know question but wrong MENTION]")
# What is claimed stands after "since …," or "if …,", and before "than …" or "because …".
_CLAIM = pattern("""
    (?: [^comma]{0,3} [because if] [^comma]{1,60} comma )? ([^unlike because END]{1,200})
""")


def reworded(reply: Passage) -> Iterator[Claim]:
    """The first or the concluding sentence is much like one option, also where the options differ."""
    sentences = reply.sentences[:1]
    if len(reply.sentences) > 1 and _CONCLUSION.search(reply.sentences[-1][0]):
        sentences.append(reply.sentences[-1])
    for sentence in sentences:
        claim = _CLAIM.match(reply.symbols, *sentence.span())
        if not claim or _NOT_A_STATEMENT.search(sentence[0]):
            continue
        claimed = _trigrams(reply.words, reply.tokens(*claim.span(1)))
        options = {
            letter: Words(text, reply.words.vocabulary) for letter, text in reply.words.options.items()
        }
        trigrams = {letter: _trigrams(words, slice(None)) for letter, words in options.items()}
        for letter, option in trigrams.items():
            needed = max(_FEWEST_TRIGRAMS, _SHARE_OF_OPTION * len(option), _SHARE_OF_CLAIM * len(claimed))
            if len(option & claimed) < needed:
                continue
            is_negated_alike = (SYMBOL["not"] in claim[1]) == (SYMBOL["not"] in options[letter].symbols)
            rivals = (trigrams[other] for other in trigrams if other != letter)
            if is_negated_alike and all(_favours(claimed, option, rival) for rival in rivals):
                yield Claim(letter, claim.start(1), claim.end(1) - 1)


def _trigrams(words: Words, part: slice) -> set[str]:
    words.join_characters()
    is_kept = (word not in words.vocabulary.articles for word in words.spellings[part])
    roots = filter(None, compress(words.roots[part], is_kept))
    text = " ".join(("", *roots, ""))
    return {text[at : at + 3] for at in range(len(text) - 2)}


def _favours(claimed: set[str], option: set[str], rival: set[str]) -> bool:
    """Whether a claim has much more of what only the option has than of what only its rival has."""

    def share(trigrams: set[str]) -> float:
        return len(trigrams & claimed) / len(trigrams) if trigrams else 0

    return share(option - rival) >= max(_SHARE_OF_OPTION, _MARGIN_OVER_RIVAL * share(rival - option))

"""The shapes in which a reply gives its answer. Which of their claims count is decided by their tier."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from .context import Context
from .passage import Claim
from .symbols import NEWLINE, SYMBOL, pattern, symbols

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
_CLOSING = pattern(f"(?<= [END] ) {_LAST_WORDS}")
_SET_OFF = pattern("""
    colon newline{0,3} option? (label | letter (?= [PAUSE] ))
  | is colon newline{0,3} (text) stop? newline
""")
_OWN_CLAUSE = pattern(f"(?<= [{_NEW_CLAUSE}] ) (?: letter | label (?! exists ) )")
_CLEAR_LETTER = pattern("""
    label | (?<= [option answer is choose maybe] ) letter | letter (?= option | is? [END] )
""")
_LETTER_ALONE = pattern("[letter label]")
_PREDICATE = pattern(f"""
    (?: [is choose] {_LEAD} | if [^END]{{1,30}}? comma [PLAIN right]{{1,6}} ) (text) (?= [PAUSE] )
  | (text) is [END]
""")
_MENTION = pattern("[letter label text several]")
_NAMES_ONE = pattern("[^END]{0,40}? [letter label text several]")
_CUE = pattern("[answer right therefore]")
_ITEM, _TEXT_IS = pattern("label | letter [colon dash]"), symbols("text is newline")
# In symbols: a short sentence, and a heading such as "C. rabbit" with its line breaks.
_ONE_SENTENCE, _HEADING = 12, 4

chosen = partial(Context.claims, shape=_CHOSEN)
own_clause = partial(Context.claims, shape=_OWN_CLAUSE)


def declared(reply: Context) -> list[Claim]:
    shapes = (_DECLARATION, _LONG_DECLARATION) if _CUE.search(reply.symbols) else ()
    return [claim for shape in shapes for claim in reply.claims(shape)]


def opening(reply: Context) -> Iterator[Claim]:
    """The reply begins with its answer, or does so after repeating the question."""
    if match := _OPENING.match(reply.symbols):
        at = match.start(match.lastindex or 0)
        is_subject = reply.symbols[at:] == _TEXT_IS and reply.is_cut_off  # "A cat is"
        if not is_subject and not _may_open_a_walk(reply, at):
            yield Claim(reply.answer_at(at), at, at)


def closing(reply: Context) -> Iterator[Claim]:
    """The last sentence is an option, and not just the first word of a cut-off one."""
    claims = reply.claims(_CLOSING)
    return (it for it in claims if it.at < _HEADING or not reply.is_cut_off)


def set_off(reply: Context) -> Iterator[Claim]:
    """An option follows a colon. In a cut-off reply, an A there is the start of a walk."""
    for answer, start, at in reply.claims(_SET_OFF):
        is_first = answer == "A" and reply.is_cut_off
        if not (is_first or at in reply.listed or _may_open_a_walk(reply, at)):
            yield Claim(answer, start, at)


def _may_open_a_walk(reply: Context, at: int) -> bool:
    """As in "Option A: cats purr. Option B: dogs bark.", on one line."""
    runs_on = reply.answer_at(at) == "A" and NEWLINE not in reply.symbols[at : at + 3]
    return runs_on and any(it.answer == "B" for it in reply.claims(_ITEM, at + 1))


def in_bold(reply: Context) -> Iterator[Claim]:
    claims = reply.claims(_MENTION) if "**" in reply.words.spellings else ()
    return (it for it in claims if "**" in reply.text(it.at, it.at))


def called_right(reply: Context) -> Iterator[Claim]:
    """An option is called correct, in a sentence or in its part of a walk."""
    yield from reply.claims(_VERDICT)
    starts, said = list(reply.listed), reply.symbols
    for at, end in zip(starts, [*starts[1:], 0], strict=False):
        end = end or said.find(NEWLINE, at + _HEADING) + 1 or len(said)
        is_rejected = _REJECTION.search(said, at, end)
        if _PRAISE.search(said, at + 1, end) and not is_rejected:
            yield Claim(reply.answer_at(at), at, at)


def concluded(reply: Context) -> list[Claim]:
    """The options that are named after the last "therefore"."""
    end = reply.symbols.rfind(SYMBOL["therefore"]) + 1
    if end <= max(reply.listed, default=0) or not _NAMES_ONE.match(reply.symbols, end):
        return []
    named = list(filter(reply.is_put_forward, reply.claims(_MENTION, end)))
    return [it for it in named if _LETTER_ALONE.match(reply.symbols, it.at)] or named


def only_letter(reply: Context) -> Iterator[Claim]:
    is_terse = not reply.symbols[_ONE_SENTENCE:] and SYMBOL["text"] not in reply.symbols
    return reply.claims(_LETTER_ALONE if is_terse else _CLEAR_LETTER)


def only_text(reply: Context) -> list[Claim]:
    """Not so a text that a long reply names only in passing, between its first and last sentences."""
    claims = list(reply.claims(_MENTION)) if SYMBOL["text"] in reply.symbols else []
    inner = reply.sentences[1:-1]
    middle = range(inner[0].start(), inner[-1].end()) if inner[2:] else ()
    return [] if all(it.at in middle for it in claims) else claims


def weighed(reply: Context) -> list[Claim]:
    """Each letter is given a percentage, and one has the highest."""
    if "%" not in reply.words.roots or SYMBOL["question"] in reply.symbols:
        return []
    claims, pairs = list(reply.claims(_LETTER_ALONE)), pairwise(reply.words.roots)
    shares = [int(a) for a, b in pairs if b == "%" and a.isdecimal()][-len(claims) :]
    if not 1 < len(shares) == len({it.answer for it in claims}) or sum(shares) > 100:
        return []
    return [it for it, n in zip(claims, shares, strict=False) if n == max(shares)]


def stated(reply: Context) -> Iterator[Claim]:
    """The first or the last sentence says that it is an option. A calculation begins with what is given."""
    for sentence in reply.sentences[:1] + reply.sentences[1:][-1:]:
        for claim in reply.claims(_PREDICATE, *sentence.span()):
            is_number = reply.words.roots[reply.token_at[claim.at]][-1:].isdigit()
            if not is_number or claim.at + _HEADING >= len(reply.symbols):
                yield claim

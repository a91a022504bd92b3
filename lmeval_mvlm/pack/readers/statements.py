"""Rules for a reply that answers a yes/no question without a yes or a no."""

from collections.abc import Iterator
from itertools import compress, pairwise

from ..items import NO, YES
from .context import Context
from .passage import Claim
from .symbols import SYMBOL, WORD, pattern, symbol_set
from .tokens import runs_together
from .words import Words

_LONGEST_THING = 4  # in words, as in "găng tay bóng chày"
_EXISTS, _NOT = SYMBOL["exists"], SYMBOL["not"]
_CONTENT = symbol_set("word right wrong")
_PRESENCE = symbol_set("exists picture")
_CLAUSE = pattern("[^PAUSE]{1,200}")
_ASKS = "[if question several] | or [END] | know (?! [exists not] )"
_TENTATIVE = pattern(f"{_ASKS} | picture .{{1,9}} picture")  # or babbles
_VERB = pattern("[is exists]")
_BARE_DENIAL = pattern("(?= .* not ) (?: [not is exists]{2,5} | picture is? not ) $")
_BARE_ASSENT = pattern("newline (?: picture is? )? exists is? stop? newline $")
_THERE_IS = pattern("(?= .* exists ) [^word]{0,5} word{1,4} [^word]{0,4} $")
_ALL_THERE_IS = pattern("newline exists [PLAIN]{0,6} stop? newline $")
# Between a negation and what it denies: "no sign of a dog", "no cat or dog".
_REACH = pattern("""
    [not is exists picture choose]{0,5} (?: word{1,3} or ){0,3} word? [not is exists]{0,3} $
""")
_VERDICT = pattern("""
    (?: ^ newline [is exists]? | [PAUSE therefore] option is )
    (not?) ([right wrong] | (?<= is ) letter) [stop comma newline]
""")


class Question:
    def __init__(self, words: Words) -> None:
        self.pairs = {pair for pair in pairwise(words.spellings) if pair[1].isalpha()}
        words.join_characters()
        # What follows the question mark is the instruction.
        marks = [at for at, it in enumerate(words.symbols) if it == SYMBOL["question"]]
        symbols = words.symbols[: max(marks, default=-1)]
        # The roots of the words that carry its meaning, in order.
        self.subject = list(compress(words.roots, map(_CONTENT.__contains__, symbols)))
        is_thing = 0 < len(self.subject) <= _LONGEST_THING
        self.asks_if_there_is = is_thing and not _PRESENCE.isdisjoint(symbols)
        self.negations = {_NOT} | ({SYMBOL["unlike"]} - set(symbols))
        self.ends_in_not = "".join(symbols).endswith(_NOT)  # as in Vietnamese


def assent(reply: Context) -> Iterator[Claim]:
    """As in "Absolutely.", "Correct, it is" and "so the statement is false"."""
    said = tuple(it for it in reply.words.spellings if it[:1].isalnum() or it == "?")
    if answer := reply.words.vocabulary.alone.get(said):
        yield Claim(answer, 0, len(reply.symbols) - 1)
    elif verdict := _VERDICT.search(reply.symbols):
        at = verdict.start(2)
        is_right = verdict[2] == SYMBOL["right"] or reply.answer_at(at) == YES
        yield Claim(YES if is_right != bool(verdict[1]) else NO, at, at)


def statement(reply: Context, question: Question) -> list[Claim]:
    """The reply affirms or denies what was asked, in the question's own words."""
    claims = []
    for sentence in (it for it in reply.sentences if not _TENTATIVE.search(it[0])):
        for clause in _CLAUSE.finditer(reply.symbols, *sentence.span()):
            is_echo = question.ends_in_not and _NOT not in clause[0][:-1]
            if (is_echo and _NOT in clause[0]) or SYMBOL["maybe"] in clause[0]:
                continue
            answer = _restated(reply, *clause.span(), question)
            if not answer and sentence is reply.sentences[0]:
                answer = _without_the_subject(reply, clause[0], question)
            claims += [Claim(answer, clause.start(), clause.start())] if answer else []
    # In "a dog bowl, but no dog" the denial is about the thing, and the rest only has its name.
    denials = [claim for claim in claims if claim.answer == NO]
    return denials if denials and question.asks_if_there_is else claims


def _restated(reply: Context, start: int, end: int, question: Question) -> str | None:
    clause, subject, words = reply.symbols[start:end], question.subject, reply.words
    own = (words.roots[it] for it in reply.token_at[start:end])
    changing = words.vocabulary.changing if _NOT in clause else {}
    roots = [_as_asked(it, subject, changing) for it in own]
    shared = [at for at, root in enumerate(roots) if root in subject]
    if not shared:
        return None
    first, last = shared[0], shared[-1]
    others, remaining = clause.count(WORD) - len(shared), iter(roots)
    is_whole = all(root in remaining for root in subject)
    negations = [at for at, it in enumerate(clause) if it in question.negations]
    # In "a dog that is not on a lead", the negation is about something else.
    # Where it follows what it denies, as in "köpek değil kedi", later words do not count.
    rest = {it: it if words.vocabulary.negates_after else None for it in negations}
    relevant = [x for x in rest if WORD not in clause[last + 1 : rest[x]] or x < last]
    reaches = (it > first or _REACH.match(clause, it + 1, first) for it in relevant)
    if relevant:
        # A denial may shorten what was asked: "It is not by Monet", "No hay mesa" of a "mesa de comedor".
        keeps_end = roots[last] == subject[-1] and others <= 1
        keeps_noun = question.asks_if_there_is and clause.count(WORD) <= len(subject)
        return NO if any(reaches) and (is_whole or keeps_end or keeps_noun) else None
    if question.asks_if_there_is and not _PRESENCE.isdisjoint(clause):
        return YES if is_whole and _VERB.search(clause) else None
    # "A table is a piece of furniture" puts none in the picture.
    following = words.spellings[(at := reply.token_at[start + last]) + 1 : at + 3]
    is_defined = first or words.vocabulary.articles.intersection(following)
    is_aside = negations or (question.asks_if_there_is and others and is_defined)
    return YES if is_whole and _VERB.search(clause) and not is_aside else None


def _as_asked(root: str, subject: list[str], changing: dict[int, None]) -> str:
    """An asked word may lie inside a run of characters, or be denied with another stem: `pies`, `psa`."""
    inside = [it for it in subject if it in root and runs_together(it)]
    same = (it for it in subject if it.translate(changing) == root.translate(changing))
    return [*inside, *(it for it in same if it[:1] == root[:1]), root][0]


def _without_the_subject(reply: Context, clause: str, question: Question) -> str | None:
    """As in "there is none", and "there is no dog" to a question in another language."""
    is_foreign, is_thing = reply.words.vocabulary.is_foreign, question.asks_if_there_is
    if _NOT in clause:
        has_none = is_thing and is_foreign and _THERE_IS.match(clause)
        return NO if has_none or _BARE_DENIAL.match(clause) else None
    shape = _ALL_THERE_IS if is_foreign else _BARE_ASSENT
    return YES if is_thing and shape.match(reply.symbols) else None

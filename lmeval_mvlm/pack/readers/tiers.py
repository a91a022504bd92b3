"""How plainly a rule's claims give an answer, and so which of them counts."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .context import Context
from .passage import Claim
from .symbols import SYMBOL, pattern, symbol_set

_LETTERS = symbol_set("letter label")
_CASE = pattern("[letter label] | text (?! [^END if]{0,12} comma )")
_GIVING_UP = pattern("none|[therefore answer] [is colon]{,2} (refusal|not is? know)")
# In symbols: a short sentence, and a cut-off reply that had no time to reason.
_ONE_SENTENCE, _FEW_SENTENCES = 12, 80


class Rule(NamedTuple):
    name: str
    tier: Callable[[Context, list[Claim]], Claim | None]
    find: Callable[[Context], Iterable[Claim]]


def declared(reply: Context, claims: list[Claim]) -> Claim | None:
    """The reply says what its answer is. The last time counts, and a letter outranks a text."""
    last = None
    for claim in sorted(claims, key=lambda it: -it.at):
        if claim.at not in reply.listed and not reply.is_conditional(claim.at):
            if reply.symbols[claim.at] != SYMBOL["text"]:
                return claim
            last = last or claim
    return last


def singled_out(reply: Context, claims: list[Claim]) -> Claim | None:
    """The reply sets one option apart, and no other."""
    return _agreed(reply, [it for it in claims if not reply.is_doubted(it.at)])


def mentioned(reply: Context, claims: list[Claim]) -> Claim | None:
    """The reply names one option and no other, neither refuses nor is cut off before its point."""
    found = _agreed(reply, list(filter(reply.is_put_forward, claims)))
    if not found:
        return None
    is_letter, (first, *later) = reply.symbols[found.at] in _LETTERS, reply.sentences
    turn = reply.symbols.rfind(SYMBOL["but"], 0, found.at) + 1  # "I cannot tell, but…"
    around = (found.at, found.at + _ONE_SENTENCE) if is_letter else (turn,)
    is_early = found.at < first.end() and len(reply.symbols) <= _FEW_SENTENCES
    is_whole = not reply.is_cut_off or (is_early and (is_letter or later))
    return found if is_whole and not reply.refuses(*around) else None


def _agreed(reply: Context, claims: list[Claim]) -> Claim | None:
    # A question may itself set a condition, as in "if the algae die, …", but not one for each option.
    cases = (it for it in reply.claims(_CASE) if reply.is_conditional(it.at))
    if len({it.answer for it in cases}) > 1:
        claims = [it for it in claims if not reply.is_conditional(it.at)]
    if len({it.answer for it in claims}) != 1 or not claims[0].answer:
        return None
    return None if _GIVING_UP.search(reply.symbols, claims[0].at) else claims[0]

"""A larger budget for the replies whose reasoning used up the default one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...pack.readers.reasoning import ends_in_reasoning, without_reasoning
from ..contract import OPEN_THOUGHT, Engine, Reply, Request, RunError, Server
from .asking import Asker

# The first is VLMEvalKit's. Each of the others is for a server that has refused the one before.
BUDGETS = (40_960, 16_384, 8_192, 4_096, 2_048)
# Added to a reply, to see whether text at that place would count as said or as thought.
_PROBE = "\0"


def let_thoughts_finish(
    requests: Sequence[Request], replies: dict[int, Reply], asker: Asker, engine: Engine
) -> int:
    """Mend `replies` in place, and give the number that a larger budget replaced."""
    capped = [place for place, reply in replies.items() if reply.capped]
    unmarked = any(not _has_reasoning(replies[place].text) for place in capped)
    opened = unmarked and _template_opens_reasoning(replies.values(), engine)

    def marked(reply: Reply) -> Reply:
        lacks_mark = opened and reply.capped and not _has_reasoning(reply.text)
        return replace(reply, text=OPEN_THOUGHT + reply.text) if lacks_mark else reply

    replies |= {place: marked(replies[place]) for place in capped}
    waiting = {place: requests[place] for place in capped if _lacked_room(requests[place], replies[place])}
    extended = 0
    for budget in _budgets(engine) if waiting else ():
        larger = {
            place: (picture, replace(question, max_new_tokens=budget))
            for place, (picture, question) in waiting.items()
            if budget > question.max_new_tokens
        }
        try:
            longer = asker.replies(larger, f"Asking cut thoughts again, up to {budget:,} tokens")
        except RunError as error:
            # A gateway may never let so long a reply through, but an outage looks the same.
            way_on = (
                f"It was asked for up to {budget:,} tokens of reasoning; `--max-new-tokens` sets a lower cap."
            )
            error.args = (f"{error} {way_on}",)
            raise
        for place, reply in longer.items():
            if reply.refusal is None:
                replies[place] = marked(reply)
                del waiting[place]
                extended += 1
    return extended


def _budgets(engine: Engine) -> list[int]:
    context = (engine.context() if isinstance(engine, Server) else None) or BUDGETS[0]
    return sorted({min(budget, context) for budget in BUDGETS}, reverse=True)


def _lacked_room(request: Request, cut: Reply) -> bool:
    _, question = request
    if question.cap_is_final:
        return False
    if not cut.text:
        return True  # the whole budget went to reasoning that the server keeps to itself
    # Reasoning that ends just short of the cap leaves only the first words of an answer.
    little_said = len(without_reasoning(cut.text + _PROBE)) < question.max_new_tokens
    return ends_in_reasoning(cut.text) or (_has_reasoning(cut.text) and little_said)


def _has_reasoning(text: str) -> bool:
    return ends_in_reasoning(text) or _starts_in_reasoning(text) or not ends_in_reasoning(OPEN_THOUGHT + text)


def _starts_in_reasoning(text: str) -> bool:
    """Whether it closes a block that it has not opened."""
    return not without_reasoning(f"{_PROBE}{text}.").startswith(_PROBE)


def _template_opens_reasoning(replies: Iterable[Reply], engine: Engine) -> bool:
    """A server with no reasoning parser then gives a cut thought no mark at all."""
    if not isinstance(engine, Server):
        return False
    finished = [reply.text for reply in replies if not reply.capped and reply.refusal is None]
    # A majority, because any model may write a stray closing tag.
    return 2 * sum(map(_starts_in_reasoning, finished)) > len(finished) or engine.opens_reasoning()

"""Recognise a walk through the options, whose lines name one each without choosing it."""

from .passage import Passage
from .symbols import pattern

_LINE_OPENER = pattern("""
    newline [dash right wrong]? [option answer]? ([letter label text]) (?= (stop? newline)? )
""")
_NEXT_LINE = pattern("stop? newline option? (label | [MENTION] stop? newline)")
# As in "the animal is:", where "the options are:" would open a walk.
_LEAD_IN = pattern("is therefore? colon? newline{0,3} option? $")
_HEADING = pattern("(?: [END right] answer | answer right | is ) colon? newline{1,3} $")
_REACH = 7


def listed_mentions(reply: Passage) -> list[int]:
    """The positions of the mentions that open the lines of a walk, in order."""
    symbols, items = reply.symbols, []
    lines = [(it.start(1), bool(it[2])) for it in _LINE_OPENER.finditer(symbols)]
    for number, (at, is_alone) in enumerate(lines):
        # A line gives an answer if it is led in, or stands alone and is no part of a run.
        echo, start = _NEXT_LINE.match(symbols, at + 1), max(0, at - _REACH)
        is_led_in = (_HEADING if is_alone else _LEAD_IN).search(symbols, start, at)
        follows = number and _step(reply, lines[number - 1][0], at) == 1
        after = lines[number + 1 : number + 2]
        leads = any(alone and _step(reply, at, it) > 0 for it, alone in after)
        stands_apart = is_led_in or (is_alone and not follows and not leads)
        if not stands_apart or (echo and _step(reply, at, echo.start(1))):
            items.append(at)
    return items if len(set(map(reply.answer_at, items))) > 1 else []


def _step(reply: Passage, first: int, second: int) -> int:
    """How many letters on the second mention is. From yes to no counts as one."""
    one, other = reply.answer_at(first) or "", reply.answer_at(second) or ""
    return ord(other) - ord(one) if len(one) == len(other) == 1 else int(one != other)

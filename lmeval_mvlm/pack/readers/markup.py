"""The answer that a model marks in its reply."""

import re

_TAGS = r"(?:final_?)?(?:answer|conclusion)|\|begin_of_(?:box|solution)\|"
ANSWER_TAG = re.compile(f"(?i)<(?:{_TAGS})>")
_OPENER = re.compile(ANSWER_TAG.pattern + r"|\\(?P<box>boxed|fbox) ?\{")
_ANSWER_CLOSER, _BRACE = re.compile(r"</|<\|end_of_"), re.compile("[{}]")


def tagged_answer(reply: str) -> str:
    """The content of the last answer tag or box, or nothing."""
    openers = [*_OPENER.finditer(reply)] if "<" in reply or "box" in reply else []
    if not openers:
        return ""
    rest = reply[openers[-1].end() :]
    if not openers[-1]["box"]:
        return _ANSWER_CLOSER.split(rest, maxsplit=1)[0].strip()
    depth = 1
    for brace in _BRACE.finditer(rest):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return rest[: brace.start()].strip()
    return rest.strip()

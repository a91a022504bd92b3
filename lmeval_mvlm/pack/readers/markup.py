"""The answer that a model marks in its reply."""

import re


_ANSWER_OPENER = re.compile(
    r"""<(?:final_?)?(?:answer|conclusion)>
      | <\|begin_of_(?:box|solution)\|>
      | \\(?P<box>boxed|fbox)[ ]?\{""",
    re.IGNORECASE | re.VERBOSE,
)
_ANSWER_CLOSER = re.compile(r"</|<\|end_of_")
_BRACE = re.compile("[{}]")
_JSON_FIELD = re.compile(
    r"""["'](\w[\w ]{0,30})["'] ?: {0,4}\[?(?:"([^"\n]{0,500})"|'([^'\n]{0,500})')"""
)


def tagged_answer(reply: str) -> str:
    """The content of the last answer tag or box, or nothing."""
    openers = (
        list(_ANSWER_OPENER.finditer(reply)) if "<" in reply or "box" in reply else []
    )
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


def json_fields(reply: str) -> list[tuple[str, str]]:
    """The names and values of a JSON object's text fields, even where the object is fenced or cut off."""
    if "{" not in reply:
        return []
    return [
        (name, double or single) for name, double, single in _JSON_FIELD.findall(reply)
    ]

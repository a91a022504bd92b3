"""The paper's reader: VLMEvalKit's heuristics at commit 1d56cfb2, quirks included, without its judge."""

import re
from collections.abc import Mapping

from ..items import NO, YES

_API_FAILURE = "Failed to obtain answer via API"
_REFUSALS = (
    "Sorry, I can't help with images of people yet.",
    "I can't process this file.",
    "I'm sorry, but without the image provided",
    "Cannot determine the answer",
)
_CHOICE_PUNCTUATION = str.maketrans(dict.fromkeys(".()[],:;!*#{}", " "))
_LAST_TOKENS = 4
_NO_OPTION_FITS = "Z"

_YES_NO_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_COMMA_IN_NUMBER = re.compile(r"\d,\d")
_FULL_STOP = re.compile(r"(?<!\d)\.(?!\d)")
# VLMEvalKit passes the flag re.UNICODE, which is 32, where a count is expected.
_FULL_STOPS_DELETED = 32


def read_choice(reply: str, options: Mapping[str, str]) -> str | None:
    if _API_FAILURE not in reply:
        if any(refusal in reply for refusal in _REFUSALS):
            return None
        tokens = reply.translate(_CHOICE_PUNCTUATION).split()
        letters = [letter for letter in options if letter in tokens]
        if len(letters) == 1 and tokens.index(letters[0]) >= len(tokens) - _LAST_TOKENS:
            return letters[0]
        if not letters and _NO_OPTION_FITS in tokens:
            return None
    return _only_option_text(reply.lower(), options)


def _only_option_text(reply: str, options: Mapping[str, str]) -> str | None:
    if len(reply) > 2 * sum(map(len, options.values())):
        return None
    letters = [letter for letter, text in options.items() if text.lower() in reply]
    return letters[0] if len(letters) == 1 else None


def read_yes_no(reply: str) -> str | None:
    text = original = reply.lower()
    delete_all = _COMMA_IN_NUMBER.search(original)
    for mark in _YES_NO_PUNCTUATION:
        if mark in original:
            delete = delete_all or f"{mark} " in original or f" {mark}" in original
            text = text.replace(mark, "" if delete else " ")
    text = _FULL_STOP.sub("", text, count=_FULL_STOPS_DELETED)
    found = {YES, NO}.intersection(text.split())
    return found.pop() if len(found) == 1 else None

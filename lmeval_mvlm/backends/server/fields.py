"""The fields of a request that not every server takes, and which to do without when one complains."""

from typing import Any

CAP, _NEWER_CAP = "max_tokens", "max_completion_tokens"
LOGPROBS = "logprobs"
TEMPERATURE = "temperature"
# vLLM and SGLang apply the checkpoint's own penalty unless told not to. `transformers serve` and OpenAI
# reject the first of these, and the former derives its repetition penalty from the second.
_GREEDY = {"repetition_penalty": 1.0, "frequency_penalty": 0, "presence_penalty": 0, TEMPERATURE: 0}
_ALTERNATIVES = 5  # the most that some servers give for a token

Fields = tuple[str, ...]
# In the order in which they are given up.
ALL_FIELDS: Fields = (CAP, LOGPROBS, *_GREEDY)


def decoding(fields: Fields) -> dict[str, Any]:
    return {name: value for name, value in _GREEDY.items() if name in fields}


def options(fields: Fields, cap: int, with_logprobs: bool) -> dict[str, Any]:
    logprobs = {LOGPROBS: True, "top_logprobs": _ALTERNATIVES} if with_logprobs and LOGPROBS in fields else {}
    return {fields[0]: cap, **decoding(fields), **logprobs}


def without_rejected(fields: Fields, complaint: str) -> Fields:
    """Drop the field that a server names. If it names none, the likeliest, but never `temperature`."""
    cap, *optional = fields
    complaint = complaint.lower()
    if cap == CAP and CAP in complaint and _NEWER_CAP in complaint:
        return _NEWER_CAP, *optional
    named = [name for name in optional if name in complaint]
    penalties = [name for name in optional if "penalty" in name and "penalt" in complaint]
    suspects = named or penalties or [name for name in optional if name != TEMPERATURE]
    return tuple(name for name in fields if name not in suspects[:1])

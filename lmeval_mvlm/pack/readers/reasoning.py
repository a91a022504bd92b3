"""The marks by which a model sets its reasoning apart, and those that it puts around its answer.

A mark is a tag, such as `<think>`, or a control token, such as `<|START_THINKING|>`. Each family of models
names its control tokens differently, so they are told apart by the words in their names.
"""

import re
from functools import lru_cache
from typing import NamedTuple

_REASONING = "think|thinking|thought|reason|reasoning|analysis|scratchpad"
# LLaVA-CoT's first two stages. They are HTML tags too, which a reply may talk about.
_STAGES = "summary|caption"
_LONGEST_INDENT = 16
_MARK = re.compile(
    rf"""(?=[<◁\[t]) (?:
        (?P<tag> [<◁] /? (?:\w{{1,32}}:)? (?:{_REASONING}) [>▷] | \[ /? think \] )
      | (?P<stage> < /? (?:{_STAGES}) > )
      # A control token, with the header that says whose turn it is, or which channel begins.
      | (?: <\|start\|> assistant [ ]? )? to=\w{{1,32}} <\|message\|>
      | <\|channel\|> \w{{0,32}} (?: <\|message\|> )?
      | <\|(?:im_)?start\|> (?: assistant | think | answer )?
      | (?: <\|channel> | <unused\d{{1,4}}> ) (?: thought )?
      | <channel\|>
      | <[|｜] [\w▁]{{1,64}} [|｜]> )""",
    re.IGNORECASE | re.VERBOSE,
)
_REASONING_WORDS = frozenset((*_REASONING.split("|"), *_STAGES.split("|"), "self"))  # Muse has `to=self`
_ANSWER_WORDS = frozenset(("final", "answer"))
_ANSWER_BRACKETS = frozenset(("box", "solution"))
_END_OF_TURN = re.compile(
    r"<\|(?:im_end|endoftext|eot|eot_id|return|im_assistant|user|END_OF_TURN_TOKEN|end(?!\|>\s*<\|start))\|>"
    r"|<end_of_(?:turn|utterance)>|</s>|<turn\|>"
)
# Special tokens that name no reasoning, but show where it ends.
_MESSAGE_TOKENS = ("<|start|>", "<|message|>", "<|end|>", "<|content_text|>")

_ANSWER_TAG = re.compile(r"(?i)<(?:(?:final_?)?(?:answer|conclusion)|\|begin_of_(?:box|solution)\|)>")
_ANSWER_OPENER = re.compile(_ANSWER_TAG.pattern + r"|\\(?P<box>boxed|fbox) ?\{")
_ANSWER_CLOSER = re.compile(r"</|<\|end_of_")
_BRACE = re.compile("[{}]")


class Parts(NamedTuple):
    text: str  # what the model said outside its reasoning
    open_thought: str | None  # the last block of reasoning, if it is never closed


def is_mark(token: str) -> bool:
    """Whether a tokenizer's special token is part of such a mark, and so must stay in the reply."""
    mark = _MARK.search(token)
    return token in _MESSAGE_TOKENS or bool(mark and _role(mark[0]) in ("opens", "closes"))


def ends_in_reasoning(text: str) -> bool:
    """Whether a reply leaves a block of reasoning open."""
    return split_reasoning(text).open_thought is not None


def without_reasoning(reply: str) -> str:
    """What the model said once it had stopped thinking: nothing, if it never stopped."""
    return split_reasoning(reply).text


def split_reasoning(reply: str) -> Parts:
    if "<" not in reply and "[" not in reply and "◁" not in reply:
        return Parts(reply.strip(), None)
    reply = _END_OF_TURN.split(reply, maxsplit=1)[0]
    outside, last_thought = [], ""
    position = 0
    opener = None  # the mark of the open block
    for mark in _MARK.finditer(reply):
        role = _role(mark[0])
        if role == "brackets" or (mark["stage"] and _is_only_mentioned(mark, opener, position)):
            continue
        if role == "separates" and opener and (opener["tag"] or opener["stage"]):
            continue  # between tags, a thought may hold the control tokens that point into an image
        part = reply[position : mark.start()]
        # A chat template may open the block itself, so a closing mark needs no opening one.
        if role == "closes" or (role == "separates" and opener):
            last_thought = part.strip() or last_thought
        elif not opener:
            outside.append(part)
        position = mark.end()
        opener = mark if role == "opens" else None
    if opener:
        # LLaVA-CoT and others sometimes go on to their answer tag without closing the block.
        if tag := _ANSWER_TAG.search(reply, position):
            return Parts(reply[tag.start() :], None)
        return Parts("\n".join(outside).strip(), reply[position:].strip())
    # Where nothing stands outside a finished block, the block is all that the model had to say.
    return Parts("\n".join([*outside, reply[position:]]).strip() or last_thought, None)


def _is_only_mentioned(stage: re.Match[str], opener: re.Match[str] | None, position: int) -> bool:
    """As in "the <caption> tag". A stage begins a line or follows another, whose end is at `position`."""
    if opener:
        return not opener["stage"]
    before = stage.string[max(position, stage.start() - _LONGEST_INDENT) : stage.start()]
    return "/" in stage[0] or bool(before.rpartition("\n")[2].strip())


@lru_cache
def _role(mark: str) -> str:
    """Whether a mark `opens` or `closes` reasoning, `brackets` an answer, or only `separates` messages."""
    name = mark.lower()
    words = set(re.findall("[a-z]+", name))
    if not words.isdisjoint(_REASONING_WORDS):
        return "closes" if "/" in name or "end" in words else "opens"
    if name == "<channel|>" or ("end" not in words and not words.isdisjoint(_ANSWER_WORDS)):
        return "closes"
    if "channel" in words:
        return "opens"
    return "brackets" if "of" in words and not words.isdisjoint(_ANSWER_BRACKETS) else "separates"


def tagged_answer(reply: str) -> str:
    """The content of the last answer tag or box, or nothing."""
    if "<" not in reply and "box" not in reply:
        return ""
    openers = list(_ANSWER_OPENER.finditer(reply))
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

"""Telling a model's reasoning from what it says, however the two are marked."""

import re

from .markup import ANSWER_TAG

_NAMES = "think|thinking|thought|reason|reasoning|analysis|scratchpad|summary|caption"
_MARK = re.compile(
    rf"""(?=[<◁\[]) (?: (?: [<◁] (?P<close>/)? (?:\w+:)? | \[ (?P<shut>/)? (?=think\]) ) (?:{_NAMES}) [>\]▷]
      | <\| (?: begin_of_ | start_ | (?P<end>end_of_|end_) ) (?:{_NAMES}) \|>
      | <\|im_start\|> (?: think | (?P<answer>answer) )
      | <\|channel>(?:thought)? | (?P<channel><channel\|>)
      | (?:<\|end\|>\s*<\|start\|>assistant)? <\|channel\|>
        (?: (?P<final>final) | \w* ) (?:<\|message\|>)? )""",
    re.IGNORECASE | re.VERBOSE,
)
_END_OF_TURN = re.compile(
    r"<\|(?:im_end|endoftext|eot_id|return|im_assistant|end(?!\|>\s*<\|start))\|>"
    r"|<end_of_(?:turn|utterance)>|</s>|<turn\|>"
)


def is_mark(token: str) -> bool:
    """Whether a tokenizer's special token is part of such a mark, and so must stay in the reply."""
    return bool(_MARK.search(token)) or token in ("<|message|>", "<|start|>", "<|end|>")


def ends_in_reasoning(text: str) -> bool:
    """Whether a reply leaves a block of reasoning open."""
    return _split(text)[1]


def without_reasoning(reply: str) -> str:
    """What the model said once it had stopped thinking: nothing, if it never stopped."""
    return _split(reply)[0]


def _split(reply: str) -> tuple[str, bool]:
    # A chat template may open the block itself, so a closing mark needs no opening one.
    if "<" not in reply and "[" not in reply and "◁" not in reply:
        return reply.strip(), False
    reply = _END_OF_TURN.split(reply, maxsplit=1)[0]
    said, thought, position, thinking = [], "", 0, False
    for mark in _MARK.finditer(reply):
        part, closes = reply[position : mark.start()], mark.lastgroup is not None
        if closes:
            thought = part
        elif not thinking:
            said.append(part)
        position, thinking = mark.end(), not closes
    # LLaVA-CoT and others sometimes go on to their answer tag without closing the block.
    if thinking:
        tag = ANSWER_TAG.search(reply, position)
        return (reply[tag.start() :], False) if tag else ("\n".join(said).strip(), True)
    # Where nothing stands outside a finished block, the block is all that the model had to say.
    return "\n".join([*said, reply[position:]]).strip() or thought.strip(), False

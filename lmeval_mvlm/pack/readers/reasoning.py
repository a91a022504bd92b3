"""The marks by which a model sets its reasoning apart, and those that it puts around its answer."""

import re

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
_ANSWER_TAG = re.compile(r"(?i)<(?:(?:final_?)?(?:answer|conclusion)|\|begin_of_(?:box|solution)\|)>")
_ANSWER_OPENER = re.compile(_ANSWER_TAG.pattern + r"|\\(?P<box>boxed|fbox) ?\{")
_ANSWER_CLOSER = re.compile(r"</|<\|end_of_")
_BRACE = re.compile("[{}]")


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
    """The text outside the reasoning, and whether the last block is left open."""
    if "<" not in reply and "[" not in reply and "◁" not in reply:
        return reply.strip(), False
    reply = _END_OF_TURN.split(reply, maxsplit=1)[0]
    outside, last_thought = [], ""
    position, is_open = 0, False
    for mark in _MARK.finditer(reply):
        part = reply[position : mark.start()]
        # A chat template may open the block itself, so a closing mark needs no opening one.
        closes = mark.lastgroup is not None
        if closes:
            last_thought = part
        elif not is_open:
            outside.append(part)
        position, is_open = mark.end(), not closes
    if is_open:
        # LLaVA-CoT and others sometimes go on to their answer tag without closing the block.
        if tag := _ANSWER_TAG.search(reply, position):
            return reply[tag.start() :], False
        return "\n".join(outside).strip(), True
    # Where nothing stands outside a finished block, the block is all that the model had to say.
    return "\n".join([*outside, reply[position:]]).strip() or last_thought.strip(), False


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

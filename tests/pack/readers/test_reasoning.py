"""What the back ends ask about a reply's reasoning. How such replies are read is under cases/."""

import pytest

from lmeval_mvlm.pack.readers.reasoning import ends_in_reasoning, is_mark, without_reasoning

# What opens a thought, and what then leads to the answer.
MARKS = {
    "Qwen": ("<think>", "</think>"),
    "Cohere": ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    "gpt-oss": ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    "Gemma 4": ("<|channel>thought\n", "<channel|>"),
    "MedGemma": ("<unused94>thought\n", "<unused95>"),
    "Muse": (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    "Inkling": ("<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
    "LLaVA-CoT": ("<SUMMARY>I look.</SUMMARY> <CAPTION>", "</CAPTION>"),
}


@pytest.mark.parametrize(("opening", "closing"), MARKS.values(), ids=MARKS)
def test_a_thought_lasts_until_it_is_closed(opening, closing):
    thought = f"{opening}The answer is A."
    assert ends_in_reasoning(thought)
    assert without_reasoning(thought) == ""
    assert not ends_in_reasoning(f"{thought}{closing}B")
    assert without_reasoning(f"{thought}{closing}B") == "B"


def test_a_tag_that_a_reply_talks_about_opens_no_thought():
    reply = "The answer is B. The <caption> tag names a table."
    assert not ends_in_reasoning(reply)
    assert without_reasoning(reply) == reply


def test_only_the_special_tokens_that_bound_a_thought_are_kept():
    kept = [
        "<think>",
        "<|END_THINKING|>",
        "<|channel|>",
        "<|message|>",
        "<|content_thinking|>",
        "<|content_text|>",
    ]
    dropped = [
        "<|im_start|>",
        "<|im_end|>",
        "<|END_RESPONSE|>",
        "<|image_pad|>",
        "<|begin_of_box|>",
        "<unused3>",
    ]
    assert [token for token in kept + dropped if is_mark(token)] == kept

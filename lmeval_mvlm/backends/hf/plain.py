"""The plain path: transformers' own `generate`, one request at a time."""

from typing import Any

import torch
from PIL import Image
from transformers import LogitsProcessorList, StoppingCriteriaList

from ..contract import Question, Reply
from .model import Model


@torch.inference_mode()
def generate_reply(model: Model, image: Image.Image, question: Question) -> Reply:
    tokens: list[int] = []
    replies: list[Reply] = []

    def watch(sequences: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        tokens.extend(model.choose(logits))
        if reply := model.finish(question, tokens):
            replies.append(reply)
        return logits

    def finished(sequences: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        return torch.tensor([bool(replies)], device=sequences.device)

    model.network.generate(
        **model.inputs(image, model.prompt(question)),
        max_new_tokens=question.max_new_tokens,
        logits_processor=LogitsProcessorList([watch]),
        stopping_criteria=StoppingCriteriaList([finished]),
    )
    return replies[0]

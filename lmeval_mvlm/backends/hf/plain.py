"""The plain path: transformers' own `generate`, one request at a time."""

from collections.abc import Iterator
from typing import Any

import torch
from transformers import LogitsProcessorList, StoppingCriteriaList

from ..contract import Reply
from .backlog import Answer, Group
from .batching.fast_paths import whole
from .greedy_model import Model
from .limits import free_memory, is_out_of_memory
from .prepare import Refusal
from .stepper import Prefix

_TOO_LARGE = "it does not fit in memory even alone. Use a smaller image setting or dtype, or more memory"


def answer_plainly(model: Model, group: Group) -> Iterator[Answer]:
    for prepared in whole(model, group):
        if isinstance(prepared, Refusal):
            yield group.refuse(prepared.question, prepared.cause)
        elif reply := _generate(model, prepared):
            yield group.settle(prepared.rows[0].question, reply)
        else:
            free_memory()
            yield group.refuse(prepared.rows[0].question, _TOO_LARGE)


@torch.inference_mode()
def _generate(model: Model, prompt: Prefix) -> Reply | None:
    """None if memory runs out."""
    (row,) = prompt.rows
    replies: list[Reply] = []

    def watch(sequences: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        row.accept(*model.choose(logits))
        if reply := model.finish(row.question, row.cap, row.generated):
            replies.append(reply)
        return logits

    def finished(sequences: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        return torch.tensor([bool(replies)], device=sequences.device)

    try:
        model.network.generate(
            **model.to_encode(prompt.inputs),
            max_new_tokens=row.cap,
            logits_processor=LogitsProcessorList([watch]),
            stopping_criteria=StoppingCriteriaList([finished]),
        )
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            return None
        raise
    return replies[0]

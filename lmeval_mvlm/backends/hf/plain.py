"""The plain path: `generate` itself, one request at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from transformers import LogitsProcessorList, StoppingCriteriaList

from ..request import Reply
from .batch import network_inputs, score
from .device import LESS_MEMORY, free_memory, is_out_of_memory
from .runner import ModelRunner
from .sequence import Answer, Prefix, Refusal, RequestGroup, whole_prompts

_TOO_LARGE = f"it does not fit in memory even alone. Use a smaller image setting. {LESS_MEMORY}"


def answer_plainly(runner: ModelRunner, group: RequestGroup) -> Iterator[Answer]:
    for prepared in whole_prompts(runner, group):
        if isinstance(prepared, Refusal):
            yield group.refuse(prepared.request, prepared.cause)
        elif reply := _answer_alone(runner, prepared):
            yield group.settle(prepared.seqs[0].request, reply)
        else:
            runner.encoder.forget()
            free_memory()
            yield group.refuse(prepared.seqs[0].request, _TOO_LARGE)


@torch.inference_mode()
def _answer_alone(runner: ModelRunner, prompt: Prefix) -> Reply | None:
    """None if memory runs out."""
    try:
        return _score(runner, prompt) if prompt.seqs[0].answers else _generate(runner, prompt)
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            return None
        raise


def _generate(runner: ModelRunner, prompt: Prefix) -> Reply:
    (seq,) = prompt.seqs
    replies: list[Reply] = []

    def watch(input_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        seq.accept(*runner.choose(logits))
        if reply := runner.finish(seq.request, seq.cap, seq.generated):
            replies.append(reply)
        return logits

    def finished(input_ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        return torch.tensor([bool(replies)], device=input_ids.device)

    runner.network.generate(
        **network_inputs(runner, prompt),
        max_new_tokens=seq.cap,
        logits_processor=LogitsProcessorList([watch]),
        stopping_criteria=StoppingCriteriaList([finished]),
    )
    return replies[0]


def _score(runner: ModelRunner, prompt: Prefix) -> Reply:
    """Through `generate`, which alone knows how any architecture goes on from a prompt."""
    branches = prompt.seqs[0].branches or [()]
    runs = [generate_logits(runner, prompt, len(branch) + 1, branch)[1] for branch in branches]
    logits = torch.cat([runs[0][:1], *(run[1:] for run in runs)])
    ((_, reply),) = score(prompt.seqs, logits, runner.choose(logits))
    return reply


def generate_logits(
    runner: ModelRunner, prompt: Prefix, steps: int, start: Iterable[int] = ()
) -> tuple[list[int], torch.Tensor]:
    """The tokens and logits of so many steps, past any end token. The first tokens are those of `start`."""
    forced = iter(start)

    def force(input_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        token = next(forced, None)
        if token is None:
            return logits
        scores = torch.zeros_like(logits)
        scores[:, token] = 1
        return scores

    output = runner.network.generate(
        **network_inputs(runner, prompt),
        max_new_tokens=steps,
        eos_token_id=None,
        logits_processor=LogitsProcessorList([force]),
        output_logits=True,
        return_dict_in_generate=True,
    )
    return output.sequences[0, -steps:].tolist(), torch.cat(output.logits)

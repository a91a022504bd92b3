"""A fast path is taken only once it has computed what `generate` computes, on the user's own model."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import torch

from ..request import RefusedError, Request
from .batch import KVCache
from .device import Limits
from .plain import generate_logits
from .runner import ModelRunner
from .sequence import Prefix, Prepare, Refusal, RequestGroup, Sequence, UnsupportedError, lead, whole_prompts

_STEPS = 4
_JITTER, _NOISE_MARGIN = 1e-4, 3
_MOST_ALLOWED = 0.4  # SmolVLM in int8 differs by 0.13, and with a wrong mask by over 0.5
# The first is compared. It shares the batch with a longer and a shorter one, which begin as it does.
_PROBES = ("Is it red?", "Is it a dog or a cat?", "Is it?")


@dataclass(frozen=True)
class FastPath:
    name: str
    prepare: Prepare
    make_cache: Callable[[ModelRunner, Limits], KVCache]


def form_of(group: RequestGroup) -> tuple[int, bool]:
    """A path is checked anew for no image, one and several, and for scoring answers."""
    return min(len(group.images), 2), any(request.answers for request in group.requests)


@torch.inference_mode()
def compare_with_generate(runner: ModelRunner, path: FastPath, limits: Limits, group: RequestGroup) -> None:
    """Raise unless rounding explains the relative error in logits on the group's image."""
    rope = getattr(runner.network.config.get_text_config(decoder=True), "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":  # which prompts of one length could not show
        raise UnsupportedError("its position encoding changes with the length of the longest prompt")
    first = group.requests[0]
    probes = [
        Request(lead(first) + text, group.images, _STEPS, first.system, places=first.places)
        for text in _PROBES
    ]
    cache, seqs = path.make_cache(runner, limits), []
    for prefix in _unless_refused(path.prepare(runner, RequestGroup(group.images, probes))):
        cache.prefill([prefix])
        seqs += prefix.seqs
    (alone,) = _unless_refused(whole_prompts(runner, RequestGroup(group.images, probes[:1])))
    tokens, expected = generate_logits(runner, alone, _STEPS)
    _, scores_answers = form_of(group)
    found = _force(cache, seqs, tokens, scores_answers)[probes[0]].to(expected)
    error = _distance(found, expected)
    # Rounding adds up over the layers, but stays well within half of the precision's digits.
    allowed = torch.finfo(runner.dtype).eps ** 0.5
    if error > allowed:
        # Quantised layers round far more coarsely than their inputs' precision says.
        with _jittered(runner.network.get_decoder()):
            _, again = generate_logits(runner, alone, _STEPS, tokens)
        allowed = min(max(allowed, _NOISE_MARGIN * _distance(again, expected)), _MOST_ALLOWED)
    if not error <= allowed:
        raise UnsupportedError(f"its logits differ from generate's by {error:.2g}, over {allowed:.2g}")


def _distance(logits: torch.Tensor, expected: torch.Tensor) -> float:
    deviations = (logits - expected).square().mean(-1).sqrt()
    return float((deviations / expected.std(-1)).mean())


@contextmanager
def _jittered(decoder: torch.nn.Module) -> Iterator[None]:
    """Move what each layer is given by a hair, so that every rounding after it may fall the other way."""
    generator = torch.Generator().manual_seed(0)

    def jitter(module: torch.nn.Module, inputs: object, output: torch.Tensor) -> torch.Tensor:
        size = max(_JITTER, torch.finfo(output.dtype).eps / 2)
        return output + output * (size * torch.randn(output.shape, generator=generator)).to(output)

    with ExitStack() as stack:
        for module in decoder.modules():
            if type(module).__name__.endswith("Norm"):
                stack.enter_context(module.register_forward_hook(jitter))
        yield


def _unless_refused(prepared: Iterable[Prefix | Refusal]) -> Iterator[Prefix]:
    for prefix in prepared:
        if isinstance(prefix, Refusal):
            raise RefusedError(prefix.cause)
        yield prefix


def _force(
    cache: KVCache, seqs: list[Sequence], tokens: list[int], as_answer: bool
) -> dict[Request, torch.Tensor]:
    """Each sequence's logits before each of these tokens, one at a time or as the second of two answers."""
    found: dict[Request, list[torch.Tensor]] = {seq.request: [] for seq in seqs}
    for seq in seqs:
        seq.answers = [seq.tail[-2:] + tokens[::-1] + tokens, tokens] if as_answer else []
    while unfinished := [seq for seq in seqs if len(found[seq.request]) < len(tokens)]:
        advanced, logits = cache.step(unfinished)
        for seq, lines in zip(advanced, logits.split([seq.outputs for seq in advanced]), strict=True):
            found[seq.request] += lines[seq.answer_lines()[1]] if as_answer else lines
            seq.accept(tokens[len(seq.generated)])
    return {request: torch.stack(lines) for request, lines in found.items()}

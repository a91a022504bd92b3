"""Answer on the fastest path that suits a network, and fall back where one fails.

A run takes the first of `PATHS` that agrees with `generate`. The plain path is `generate` itself, one request
at a time.
"""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import torch
import transformers
from transformers import LogitsProcessorList, StoppingCriteriaList

from ...pack.errors import InputError
from ..request import Job, RefusedError, Reply
from .batch import Batch, KVCache
from .copied_cache import CopiedCache
from .device import Limits, Throttle, free_memory, is_out_of_memory
from .kernels import tuned
from .runner import ModelRunner
from .sequence import (
    Answer,
    Backlog,
    Prefix,
    Prepare,
    Refusal,
    RequestGroup,
    UnsupportedError,
    prefetch,
    shared_prefix,
    whole_prompts,
)
from .shared_cache import SharedCache

logger = logging.getLogger(__name__)

# What an architecture, or a release of transformers, that a path does not fit may raise on it.
_MISFITS = (AssertionError, AttributeError, ImportError, LookupError, RuntimeError, TypeError, ValueError)

_STEPS = 4
# The first is compared. It shares the batch with a longer and a shorter one, which begin as it does.
_PROBES = ("Is it red?", "Is it a dog or a cat?", "Is it?")

_TOO_LARGE = "it does not fit in memory even alone. Use a smaller image setting or dtype, or more memory"


@dataclass(frozen=True)
class FastPath:
    name: str
    prepare: Prepare
    make_cache: Callable[[ModelRunner, Limits], KVCache]


PATHS = (
    FastPath("shared prefix", shared_prefix, SharedCache),
    FastPath("copied prefix", shared_prefix, CopiedCache),
    FastPath("whole prompts", whole_prompts, CopiedCache),
)


class TransformersEngine:
    """Greedy replies from a transformers image-text-to-text model."""

    def __init__(
        self,
        runner: ModelRunner,
        origin: Mapping[str, Any],
        template_arguments: Mapping[str, Any],
        batch_size: int | None,
        fast: bool,
    ) -> None:
        """`origin` says what the network, its processor and a given template are known by."""
        self.runner = runner
        prompter = runner.prompter
        for name in sorted(template_arguments.keys() - prompter.arguments.keys()):
            logger.warning("The chat template does not use `%s`, so it changes nothing.", name)
        marks = {*prompter.reasoning_marks.values(), prompter.opening(None)} - {""}
        self._origin = {
            **origin,
            "chat_template_args": dict(template_arguments),
            "reasoning_marks": sorted(marks),
        }
        self._checked = False  # whether the first of `_paths` has agreed with `generate`
        self.throttle = Throttle(Limits.default(runner.network.device, batch_size))
        self._paths = list(PATHS) if fast else []

    @property
    def images_encoded(self) -> int:
        return self.runner.images_encoded

    @property
    def fast(self) -> bool:
        return bool(self._paths)

    @property
    def path(self) -> str:
        return self._paths[0].name if self._paths else "plain"

    def identity(self) -> dict[str, Any]:
        network = self.runner.network
        return {
            # What does not apply is left out, so that replies stored without it are still found.
            **{name: value for name, value in self._origin.items() if value},
            "dtype": str(network.dtype).removeprefix("torch."),
            "device": network.device.type,
            "image_settings": self.runner.prompter.image_arguments,
            "decoding": {"strategy": "greedy", "eos_token_ids": sorted(self.runner.end_tokens)},
            "transformers": transformers.__version__,
        }

    def report(self) -> dict[str, Any]:
        return {"fast": self.fast, "path": self.path, "images_encoded": self.images_encoded}

    def answer(self, jobs: Iterable[Job]) -> Generator[Answer, None, None]:
        backlog = Backlog(jobs)
        with tuned(self.runner, own_kernels=self.fast):
            while group := backlog.peek():
                needs_plain_path = True
                if self.fast:
                    needs_plain_path = yield from self._answer_in_batches(backlog, group)
                if needs_plain_path:
                    yield from answer_plainly(self.runner, backlog.take() or group)

    def _answer_in_batches(self, backlog: Backlog, first: RequestGroup) -> Generator[Answer, None, bool]:
        """Go on to the end or to a setback. True if the next image needs the plain path."""
        path, limits = self._paths[0], self.throttle.limits
        try:
            self._check(first)
            with closing(prefetch(self.runner, backlog, path.prepare, limits.threads)) as prefixes:
                yield from Batch(self.runner, path.make_cache(self.runner, limits), self.throttle).answer(
                    prefixes
                )
            return False
        except RefusedError:
            return True  # the check needs another image
        except UnsupportedError as error:
            self._leave_path(error)
            return False
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        finally:
            backlog.put_back()
        free_memory()
        if self.throttle.shrink():
            logger.warning("Out of memory: going on with a batch of %d.", self.throttle.limits.seqs)
            return False
        self.throttle.reset()  # the image is at fault, and not the batch
        return True

    def _check(self, group: RequestGroup) -> None:
        if self._checked:
            return
        try:
            compare_with_generate(self.runner, self._paths[0], self.throttle.limits, group)
        except _MISFITS as error:
            if isinstance(error, InputError) or is_out_of_memory(error):
                raise
            raise UnsupportedError(f"it failed there with {error!r}") from error
        self._checked = True

    def _leave_path(self, reason: UnsupportedError) -> None:
        left = self._paths.pop(0)
        self._checked = False
        # The second path is the usual one for many architectures, and nearly as fast.
        level = logging.INFO if left is PATHS[0] else logging.WARNING
        logger.log(level, "Using the slower path %r, and not %r: %s.", self.path, left.name, reason)


@torch.inference_mode()
def compare_with_generate(runner: ModelRunner, path: FastPath, limits: Limits, group: RequestGroup) -> None:
    """Raise unless rounding explains the largest relative error in logits on the group's image."""
    rope = getattr(runner.network.config.get_text_config(decoder=True), "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":  # which prompts of one length could not show
        raise UnsupportedError("its position encoding changes with the length of the longest prompt")
    cache, seqs = path.make_cache(runner, limits), []
    probes = [replace(group.requests[0], text=text) for text in _PROBES]
    for prepared in path.prepare(runner, RequestGroup(group.images, probes)):
        if isinstance(prepared, Refusal):
            raise RefusedError(prepared.cause)
        cache.prefill([prepared])
        seqs += prepared.seqs
    (alone,) = whole_prompts(runner, RequestGroup(group.images, probes[:1]))
    if isinstance(alone, Refusal):
        raise RefusedError(alone.cause)
    output = runner.network.generate(
        **runner.to_encode(alone.inputs),
        min_new_tokens=_STEPS,
        max_new_tokens=_STEPS,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens, expected = output.sequences[0, -_STEPS:].tolist(), torch.cat(output.logits)
    found = []
    while unfinished := [seq for seq in seqs if len(seq.generated) < _STEPS]:
        for seq, logits in zip(*cache.step(unfinished), strict=True):
            seq.accept(tokens[len(seq.generated)])
            if seq.request is probes[0]:
                found.append(logits.to(expected))
    deviations = (torch.stack(found) - expected).square().mean(-1).sqrt()
    error = float((deviations / expected.std(-1)).max())
    # Rounding adds up over the layers, but stays well within half of the precision's digits.
    allowed = torch.finfo(runner.network.dtype).eps ** 0.5
    if not error <= allowed:
        raise UnsupportedError(f"its logits differ from generate's by {error:.2g}, over {allowed:.2g}")


def answer_plainly(runner: ModelRunner, group: RequestGroup) -> Iterator[Answer]:
    for prepared in whole_prompts(runner, group):
        if isinstance(prepared, Refusal):
            yield group.refuse(prepared.request, prepared.cause)
        elif reply := _generate(runner, prepared):
            yield group.settle(prepared.seqs[0].request, reply)
        else:
            free_memory()
            yield group.refuse(prepared.seqs[0].request, _TOO_LARGE)


@torch.inference_mode()
def _generate(runner: ModelRunner, prompt: Prefix) -> Reply | None:
    """None if memory runs out."""
    (seq,) = prompt.seqs
    replies: list[Reply] = []

    def watch(input_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        seq.accept(*runner.choose(logits))
        if reply := runner.finish(seq.request, seq.cap, seq.generated):
            replies.append(reply)
        return logits

    def finished(input_ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        return torch.tensor([bool(replies)], device=input_ids.device)

    try:
        runner.network.generate(
            **runner.to_encode(prompt.inputs),
            max_new_tokens=seq.cap,
            logits_processor=LogitsProcessorList([watch]),
            stopping_criteria=StoppingCriteriaList([finished]),
        )
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            return None
        raise
    return replies[0]

"""Answer on the fastest path that suits a network, and fall back where one fails.

A run takes the first of `PATHS` that agrees with `generate`. The plain path is `generate` itself, one request
at a time.
"""

import logging
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import transformers

from ...pack.errors import InputError
from ..request import THINKING_SWITCH, Job, RefusedError
from .batch import Batch
from .check import FastPath, compare_with_generate, form_of
from .copied_cache import CopiedCache
from .device import Limits, Throttle, free_memory, is_out_of_memory
from .kernels import tuned
from .plain import answer_plainly
from .runner import ModelRunner
from .sequence import (
    Answer,
    Backlog,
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

TEMPLATE_ADVICE = "Give one with the model argument `chat_template=FILE`."


PATHS = (
    FastPath("shared prefix", shared_prefix, SharedCache),
    FastPath("copied prefix", shared_prefix, CopiedCache),
    FastPath("whole prompts", whole_prompts, CopiedCache),
)


class TransformersEngine:
    """Greedy replies, and the likelihoods of given ones, from a transformers image-text-to-text model."""

    def __init__(
        self,
        name: str,
        runner: ModelRunner,
        origin: Mapping[str, Any],
        template_arguments: Mapping[str, Any],
        batch_size: int | None,
        fast: bool,
    ) -> None:
        """`name` is the processor's. `origin` says what it, the network and a template are known by."""
        self._name, self.runner = name, runner
        prompter = runner.prompter
        for unused in sorted(template_arguments.keys() - prompter.arguments.keys()):
            logger.warning("The chat template does not use `%s`, so it changes nothing.", unused)
        if prompter.template is None:
            logger.warning(
                "%s has no chat template, so only likelihood can score it, on bare images and text.", name
            )
        marks = {*prompter.reasoning_marks.values(), prompter.opened_thought(None)} - {""}
        self._origin = {
            **origin,
            "chat_template_args": dict(template_arguments),
            "reasoning_marks": sorted(marks),
        }
        self._checked: set[object] = set()  # the forms on which the first path has agreed with `generate`
        self.throttle = Throttle(Limits.default(runner.network.device, batch_size))
        self._paths = list(PATHS) if fast else []

    @property
    def images_encoded(self) -> int:
        return self.runner.encoder.count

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
            "dtype": str(self.runner.dtype).removeprefix("torch."),
            "device": network.device.type,
            "image_settings": self.runner.prompter.image_arguments,
            "decoding": {"strategy": "greedy", "eos_token_ids": sorted(self.runner.end_tokens)},
            "transformers": transformers.__version__,
        }

    def report(self) -> dict[str, Any]:
        return {"fast": self.fast, "path": self.path, "images_encoded": self.images_encoded}

    def answer(self, jobs: Iterable[Job]) -> Generator[Answer, None, None]:
        backlog = Backlog(map(self._askable, jobs))
        if self.fast:
            with tuned(self.runner, own_kernels=True):
                while self.fast and (group := backlog.peek()):
                    needs_plain_path = yield from self._answer_in_batches(backlog, group)
                    if needs_plain_path:
                        yield from answer_plainly(self.runner, backlog.take() or group)
        # Without our own kernels, which may be what the fast paths failed on.
        with tuned(self.runner, own_kernels=False):
            while group := backlog.take():
                yield from answer_plainly(self.runner, group)

    def require_askable(self, *, generates: bool, scores: bool) -> None:
        """Raise unless the chat template suits these ways of asking."""
        prompter = self.runner.prompter
        if generates and prompter.template is None:
            raise InputError(
                f"{self._name} has no chat template: no chat_template.jinja, and none in its tokenizer. "
                f"{TEMPLATE_ADVICE} `--method likelihood` needs none."
            )
        if scores and prompter.opened_thought(None):
            raise InputError(
                "The chat template opens a thought, so the likelihood of an answer in that place means "
                f"nothing. {THINKING_SWITCH}"
            )

    def _askable(self, job: Job) -> Job:
        scored = [bool(request.answers) for request in job]
        self.require_askable(generates=not all(scored), scores=any(scored))
        return job

    def _answer_in_batches(self, backlog: Backlog, first: RequestGroup) -> Generator[Answer, None, bool]:
        """Go on to the end, a new form of request or a setback. True if the next one needs the plain path."""
        path, limits = self._paths[0], self.throttle.limits
        try:
            self._check(first)
            groups = self._checked_groups(backlog)
            limits = replace(limits, cached=self.runner.cache_budget())
            with closing(prefetch(self.runner, groups, path.prepare, limits.threads)) as prefixes:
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
        self.runner.encoder.forget()
        free_memory()
        if self.throttle.shrink():
            logger.warning("Out of memory: going on with a batch of %d.", self.throttle.limits.seqs)
            return False
        self.throttle.reset()  # the image is at fault, and not the batch
        return True

    def _checked_groups(self, backlog: Backlog) -> Iterator[RequestGroup]:
        while (group := backlog.peek()) and form_of(group) in self._checked:
            yield backlog.take() or group

    def _check(self, group: RequestGroup) -> None:
        if form_of(group) in self._checked:
            return
        try:
            compare_with_generate(self.runner, self._paths[0], self.throttle.limits, group)
        except _MISFITS as error:
            if isinstance(error, InputError) or is_out_of_memory(error):
                raise
            raise UnsupportedError(f"it failed there with {error!r}") from error
        self._checked.add(form_of(group))

    def _leave_path(self, reason: UnsupportedError) -> None:
        left = self._paths.pop(0)
        self._checked.clear()
        # The second path is the usual one for many architectures, and nearly as fast.
        level = logging.INFO if left is PATHS[0] else logging.WARNING
        logger.log(level, "Using the slower path %r, and not %r: %s.", self.path, left.name, reason)

"""Answer on the fastest path that suits a network, and fall back where one fails."""

import logging
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from typing import Any

import transformers

from ...pack.errors import InputError
from ..contract import Job, RefusedError
from .backlog import Answer, Backlog, Group
from .batching.batch import Batch
from .batching.fast_paths import PATHS
from .batching.path_check import compare_with_generate
from .batching.prefetch import feed
from .greedy_model import Model
from .kernels.tuning import tuned
from .limits import Limits, Throttle, free_memory, is_out_of_memory
from .plain import answer_plainly
from .stepper import UnsupportedError

logger = logging.getLogger(__name__)

# What an architecture, or a release of transformers, that a path does not fit may raise on it.
_MISFITS = (AssertionError, AttributeError, ImportError, LookupError, RuntimeError, TypeError, ValueError)


class NetworkEngine:
    """Greedy replies from a transformers image-text-to-text model."""

    def __init__(
        self,
        model: Model,
        origin: Mapping[str, Any],
        template_arguments: Mapping[str, Any],
        batch_size: int | None,
        fast: bool,
    ) -> None:
        """`origin` says what the network, its processor and a given template are known by."""
        self.model, prompter = model, model.prompter
        for name in sorted(template_arguments.keys() - prompter.arguments.keys()):
            logger.warning("The chat template does not use `%s`, so it changes nothing.", name)
        self._origin = {
            **origin,
            "chat_template_args": dict(template_arguments),
            "reasoning_marks": sorted(
                filter(None, {*prompter.reasoning_marks.values(), prompter.opening(None)})
            ),
        }
        self._checked = False  # whether the first of `_paths` has agreed with `generate`
        self.throttle = Throttle(Limits.default(model.network.device, batch_size))
        self._paths = list(PATHS) if fast else []

    @property
    def images_encoded(self) -> int:
        return self.model.images_encoded

    @property
    def fast(self) -> bool:
        return bool(self._paths)

    @property
    def path(self) -> str:
        return self._paths[0].name if self._paths else "plain"

    def identity(self) -> dict[str, Any]:
        network = self.model.network
        return {
            # What does not apply is left out, so that replies stored without it are still found.
            **{name: value for name, value in self._origin.items() if value},
            "dtype": str(network.dtype).removeprefix("torch."),
            "device": network.device.type,
            "image_settings": self.model.prompter.image_arguments,
            "decoding": {"strategy": "greedy", "eos_token_ids": sorted(self.model.end_tokens)},
            "transformers": transformers.__version__,
        }

    def answer(self, jobs: Iterable[Job]) -> Generator[Answer, None, None]:
        backlog = Backlog(jobs)
        with tuned(self.model, own_kernels=self.fast):
            while group := backlog.peek():
                if not self.fast or (yield from self._answer_in_batches(backlog, group)):
                    yield from answer_plainly(self.model, backlog.take() or group)

    def _answer_in_batches(self, backlog: Backlog, first: Group) -> Generator[Answer, None, bool]:
        """Go on to the end or to a setback. True if the next image needs the plain path."""
        path, limits = self._paths[0], self.throttle.limits
        try:
            self._check(first)
            with closing(feed(self.model, backlog, path.prepare, limits.threads)) as prefixes:
                yield from Batch(self.model, path.stepper(self.model, limits), self.throttle).answer(prefixes)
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
            logger.warning("Out of memory: going on with a batch of %d.", self.throttle.limits.rows)
            return False
        self.throttle.reset()  # the image is at fault, and not the batch
        return True

    def _check(self, group: Group) -> None:
        if self._checked:
            return
        try:
            compare_with_generate(self.model, self._paths[0], self.throttle.limits, group)
        except _MISFITS as error:
            if isinstance(error, InputError) or is_out_of_memory(error):
                raise
            raise UnsupportedError(f"it failed there with {error!r}") from error
        self._checked = True

    def _leave_path(self, reason: UnsupportedError) -> None:
        left, self._checked = self._paths.pop(0), False
        # The second path is the usual one for many architectures, and nearly as fast.
        level = logging.INFO if left is PATHS[0] else logging.WARNING
        logger.log(level, "Using the slower path %r, and not %r: %s.", self.path, left.name, reason)

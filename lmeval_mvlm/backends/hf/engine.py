"""The engine that the scheduler calls."""

import gc
import logging
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from typing import Any

import torch
import transformers

from ...pack.errors import InputError
from ..contract import Job, Question, Reply
from .backlog import Backlog
from .batch import Batch
from .check import compare_with_generate
from .checkpoint import has_adapter, identify
from .memory import Limits, is_out_of_memory
from .model import load_model
from .plain import generate_reply
from .prefix import Prefix, prefill
from .step import Stepper, UnsupportedError

logger = logging.getLogger(__name__)

# What an architecture that the fast path does not fit may raise when it is first run that way.
_MISFITS = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_TOO_LARGE = (
    "Out of memory on a single request. Use a smaller image setting or dtype, or a device with more memory."
)


class TransformersEngine:
    """Greedy replies from a transformers image-text-to-text model."""

    def __init__(
        self,
        pretrained: str,
        *,
        revision: str | None = None,
        dtype: str = "auto",
        device: str | None = None,
        batch_size: int | None = None,
        trust_remote_code: bool = False,
        image_settings: Mapping[str, Any] | None = None,
        fast: bool = True,
    ) -> None:
        if batch_size is not None and (type(batch_size) is not int or batch_size < 1):
            raise InputError(f"batch_size must be a whole number from 1 up, not {batch_size!r}.")
        self._checkpoint = identify(pretrained, revision)
        # Without peft, transformers would load any base weights beside the adapter and pass over it.
        if has_adapter(pretrained) and not find_spec("peft"):
            raise InputError(f"{pretrained} is an adapter, and loading one needs peft: pip install peft")
        self.model = load_model(
            pretrained,
            dtype=dtype,
            device=device,
            image_settings=image_settings or {},
            revision=self._checkpoint.get("commit"),
            trust_remote_code=trust_remote_code,
        )
        self.images_encoded = 0
        self.fast = fast
        self.logit_error: float | None = None  # what the start-of-run check found, once it has passed
        self._limits = Limits.default(self.model.network.device, batch_size)

    def identity(self) -> dict[str, Any]:
        network = self.model.network
        return {
            "checkpoint": self._checkpoint,
            "dtype": str(network.dtype).removeprefix("torch."),
            "device": network.device.type,
            "image_settings": self.model.image_arguments,
            "decoding": {"strategy": "greedy", "eos_token_ids": sorted(self.model.end_tokens)},
            "transformers": transformers.__version__,
        }

    def answer(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Question, Reply]]:
        backlog = Backlog(jobs)
        while self.fast:
            try:
                yield from Batch(self.model, self._limits).answer(backlog, self._prefill)
                return
            except (UnsupportedError, MemoryError, RuntimeError) as error:
                self._recover(error)
            gc.collect()  # rows and their lanes refer to each other
            torch.cuda.empty_cache()
            backlog.put_back()
        yield from self._answer_plainly(backlog)

    def _prefill(self, job: Job, questions: list[Question]) -> Prefix:
        self.images_encoded += 1
        if self.logit_error is not None:
            return prefill(self.model, job.picture, questions)
        try:
            stepper = Stepper(self.model.network)
            prefix = prefill(self.model, job.picture, questions)
            self.logit_error = compare_with_generate(self.model, stepper, prefix)
        except _MISFITS as error:
            if isinstance(error, InputError) or is_out_of_memory(error):
                raise
            raise UnsupportedError(f"it failed there with {error!r}") from error
        return prefix

    def _recover(self, error: Exception) -> None:
        """Choose a way on: a smaller batch if there is one, else the plain path."""
        if is_out_of_memory(error) and (smaller := self._limits.halved()):
            self._limits = smaller
            logger.warning("Out of memory: going on with a batch of %d.", self._limits.rows)
        elif is_out_of_memory(error) or isinstance(error, UnsupportedError):
            reason = "one request does not fit in memory there" if is_out_of_memory(error) else error
            logger.warning("Using plain generate, which is slower, and not the fast path: %s.", reason)
            self.fast = False
        else:
            raise error

    def _answer_plainly(self, backlog: Backlog) -> Iterator[tuple[Job, Question, Reply]]:
        while group := backlog.take():
            job, questions = group
            image = job.picture.decode()
            while questions:
                self.images_encoded += 1
                try:
                    reply = generate_reply(self.model, image, questions[0])
                except (MemoryError, RuntimeError) as error:
                    if is_out_of_memory(error):
                        raise InputError(_TOO_LARGE) from error
                    raise
                yield job, questions.pop(0), reply

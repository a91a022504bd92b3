"""The processes that `accelerate launch` or `torchrun` started."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from .request import RunError

T = TypeVar("T")

# A rank waits for the slowest share. A dead rank closes its sockets, which ends the wait at once.
_PATIENCE = timedelta(days=30)


@dataclass(frozen=True)
class Ranks:
    index: int = 0
    count: int = 1
    local_index: int = 0
    group: Any = None

    def exchange(self, value: T) -> list[T]:
        """Every rank's value, once all of them have called this."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values = [value] * self.count
        try:
            distributed.all_gather_object(values, value, group=self.group)
        except RuntimeError as error:
            raise RunError("Another process of this run has stopped. Its own message says why.") from error
        return values

    def from_first(self, work: Callable[[], T]) -> T:
        """What `work` gives in the first rank, which alone does it."""
        own = [work()] if self.index == 0 else []
        (result,) = self.exchange(own)[0]
        return result


_chosen = ContextVar[Ranks | None]("ranks", default=None)


def current_ranks() -> Ranks:
    return _chosen.get() or _launched()


@contextmanager
def in_callers_program(together: bool) -> Iterator[Ranks]:
    """The launcher's processes are that program's, and may be busy with other work unless it says so."""
    torch = sys.modules.get("torch")
    if not together:
        ranks = Ranks()
    elif torch and torch.distributed.is_available() and torch.distributed.is_initialized():
        ranks = _beside(torch.distributed.group.WORLD)
    else:
        ranks = _launched()
    token = _chosen.set(ranks)
    try:
        yield ranks
    finally:
        _chosen.reset(token)


@cache
def _beside(world: Any) -> Ranks:
    """A group of our own, so that a long wait does not run into the time limit of the program's."""
    from torch import distributed

    group = distributed.new_group(backend="gloo", timeout=_PATIENCE)
    return Ranks(world.rank(), world.size(), int(os.environ.get("LOCAL_RANK", "0")), group)


@cache
def _launched() -> Ranks:
    several = "LOCAL_RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1"
    # `accelerate launch --cpu` starts its processes through MPI, which sets variables of its own.
    if not several and os.environ.get("ACCELERATE_USE_CPU", "").lower() != "true":
        return Ranks()
    from accelerate import PartialState
    from torch import distributed

    # Ranks exchange only text, so they talk through gloo and leave the GPUs' memory to the model.
    state = PartialState(cpu=True)
    if state.num_processes == 1:
        return Ranks()
    group = distributed.new_group(backend="gloo", timeout=_PATIENCE)
    atexit.register(state.destroy_process_group)
    # lm-eval writes results wherever LOCAL_RANK is 0, which would be once for each machine.
    if state.is_local_main_process:
        os.environ["LOCAL_RANK"] = str(state.process_index)
    return Ranks(state.process_index, state.num_processes, state.local_process_index, group)

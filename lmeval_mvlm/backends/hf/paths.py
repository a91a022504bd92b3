"""The ways to answer in batches, the fastest first. A run takes the first that agrees with `generate`."""

from collections.abc import Callable
from dataclasses import dataclass

from .copies import Copies
from .lanes import Lanes
from .memory import Limits
from .model import Model
from .prepare import Prepare, one_prefix, whole_prompts
from .row import Stepper


@dataclass(frozen=True)
class Path:
    name: str
    prepare: Prepare
    stepper: Callable[[Model, Limits], Stepper]


PATHS = (
    Path("shared prefix", one_prefix, Lanes),
    Path("copied prefix", one_prefix, Copies),
    Path("whole prompts", whole_prompts, Copies),
)

"""The ways to answer in batches, the fastest first. A run takes the first that agrees with `generate`."""

from collections.abc import Callable
from dataclasses import dataclass

from ...contract import NO_PICTURE
from ..greedy_model import Model
from ..imageless import one_beginning, whole_texts
from ..limits import Limits
from ..prepare import Prepare, one_prefix, whole_prompts
from ..stepper import Stepper
from .copied_caches import Copies
from .lanes import Lanes


@dataclass(frozen=True)
class Path:
    name: str
    prepare: Prepare
    stepper: Callable[[Model, Limits], Stepper]


def _either(with_image: Prepare, without: Prepare) -> Prepare:
    return lambda model, group: (without if group.job.picture is NO_PICTURE else with_image)(model, group)


_shared, whole = _either(one_prefix, one_beginning), _either(whole_prompts, whole_texts)

PATHS = (
    Path("shared prefix", _shared, Lanes),
    Path("copied prefix", _shared, Copies),
    Path("whole prompts", whole, Copies),
)

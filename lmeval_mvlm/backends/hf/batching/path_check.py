"""The start-of-run comparison of a path's logits with those of `generate`."""

from dataclasses import replace

import torch

from ...contract import RefusedError
from ..backlog import Group
from ..greedy_model import Model
from ..limits import Limits
from ..prepare import Refusal
from ..stepper import UnsupportedError
from .fast_paths import Path, whole

_STEPS = 4
# The first is compared. It shares the batch with a longer and a shorter one, which begin as it does.
_PROBES = ("Is it red?", "Is it a dog or a cat?", "Is it?")


@torch.inference_mode()
def compare_with_generate(model: Model, path: Path, limits: Limits, group: Group) -> None:
    """Raise unless rounding explains the largest relative error in logits on the group's image."""
    rope = getattr(model.network.config.get_text_config(decoder=True), "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":  # which prompts of one length could not show
        raise UnsupportedError("its position encoding changes with the length of the longest prompt")
    stepper, rows = path.stepper(model, limits), []
    probes = [replace(group.questions[0], text=text) for text in _PROBES]
    for prepared in path.prepare(model, Group(group.job, probes)):
        if isinstance(prepared, Refusal):
            raise RefusedError(prepared.cause)
        stepper.prefill([prepared])
        rows += prepared.rows
    (alone,) = whole(model, Group(group.job, probes[:1]))
    if isinstance(alone, Refusal):
        raise RefusedError(alone.cause)
    output = model.network.generate(
        **model.to_encode(alone.inputs),
        min_new_tokens=_STEPS,
        max_new_tokens=_STEPS,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens, expected = output.sequences[0, -_STEPS:].tolist(), torch.cat(output.logits)
    found = []
    while unfinished := [row for row in rows if len(row.generated) < _STEPS]:
        for row, logits in zip(*stepper.step(unfinished), strict=True):
            row.accept(tokens[len(row.generated)])
            if row.question is probes[0]:
                found.append(logits.to(expected))
    error = float(((torch.stack(found) - expected).square().mean(-1).sqrt() / expected.std(-1)).max())
    # Rounding adds up over the layers, but stays well within half of the precision's digits.
    allowed = torch.finfo(model.network.dtype).eps ** 0.5
    if not error <= allowed:
        raise UnsupportedError(f"its logits differ from generate's by {error:.2g}, over {allowed:.2g}")

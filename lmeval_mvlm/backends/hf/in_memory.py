"""A network that is the caller's, such as one in training. It is asked in place and left as it was found."""

import hashlib
import math
import sys
import uuid
from collections import OrderedDict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from itertools import chain
from typing import Any

import torch
from accelerate.utils import extract_model_from_parallel
from transformers import GenerationMixin

from ...pack.errors import InputError, unknown
from ..request import Job
from .checkpoint import read_template, template_digest
from .engine import TransformersEngine
from .loading import make_prompter, require_layers_alone, templates_of
from .runner import ModelRunner
from .sequence import Answer

SHARDED = (
    "The model's weights are sharded between processes (FSDP, DeepSpeed ZeRO-3 or tensor parallelism), and "
    "answering needs all of them in each. Save checkpoints, and give those to `mvlm run`."
)
_SHARDED_CLASSES = {"DTensor", "FlatParameter", "FSDPModule", "FullyShardedDataParallel"}

_AUTOCAST = {"bfloat16": torch.bfloat16, "float16": torch.float16}
_WORDS: dict[int, torch.dtype] = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


class InMemoryEngine(TransformersEngine):
    def __init__(
        self,
        network: Any,
        processor: Any,
        *,
        checksum: str,
        chat_template: str | None,
        template_arguments: Mapping[str, Any],
        image_settings: Mapping[str, Any],
        batch_size: int | None,
        fast: bool,
        autocast: str | None = None,
    ) -> None:
        """`checksum` stands for the weights as they are now."""
        template = read_template(chat_template)
        candidates = [template] if template else templates_of(processor)
        prompter = make_prompter(
            "`processor`", _copy(processor), candidates, template_arguments, image_settings
        )
        if autocast and autocast not in _AUTOCAST:
            raise unknown("`autocast`", autocast, _AUTOCAST)
        runner = ModelRunner(network, prompter, _AUTOCAST.get(autocast or ""))
        if not runner.fits_processor():
            raise InputError("The processor is not this model's: their image tokens differ.")
        origin = {"checkpoint": {"in_memory": checksum}, "chat_template": template_digest(template)}
        super().__init__("`processor`", runner, origin, template_arguments, batch_size, fast)

    def answer(self, jobs: Iterable[Job]) -> Generator[Answer, None, None]:
        with _for_answering(self.runner.network):
            yield from super().answer(jobs)


def _copy(processor: Any) -> Any:
    """A call changes a tokenizer's padding and truncation."""
    # What a tokenizer was built from is only read, and would take most of the time.
    shared = (getattr(processor.tokenizer, name, None) for name in ("_vocab", "_merges"))
    return deepcopy(processor, {id(table): table for table in shared})


def bare_network(model: Any) -> Any:
    """The transformers model inside the wrappers of training. peft's adapters are layers of it."""
    if not isinstance(model, torch.nn.Module):
        # A pipeline and a trainer have one.
        advice = " Give its `.model`, with the processor." if hasattr(model, "model") else ""
        raise InputError(
            f"A model is a transformers model, a hub id or a folder, not a {type(model).__name__}.{advice}"
        )
    for part in chain(model.modules(), model.parameters()):
        if hasattr(part, "ds_id") or _SHARDED_CLASSES & {kind.__name__ for kind in type(part).__mro__}:
            raise InputError(SHARDED)
    # Twice, because either of compiling and DDP may be the outer one.
    for _ in range(2):
        model = extract_model_from_parallel(model, keep_torch_compile=False)
    if hasattr(type(model), "get_base_model"):
        require_layers_alone(model.active_peft_config)
        model = model.get_base_model()
    if not isinstance(model, GenerationMixin):
        raise InputError(
            f"A {type(model).__name__} cannot generate. Give what `AutoModelForImageTextToText` loads, "
            "bare or inside peft, DDP or `torch.compile`."
        )
    network: Any = model
    if any(tensor.is_meta for tensor in network.parameters()):
        raise InputError("Some of the model's weights are offloaded or were never loaded. Load all of them.")
    return network


@contextmanager
def _for_answering(network: Any) -> Iterator[None]:
    """In evaluation mode, and without what training has put around its passes."""
    with ExitStack() as stack:
        stack.enter_context(_restored(network))
        if "torch._dynamo" in sys.modules:
            # Every pass has new shapes, which would use up the recompilations that training is allowed.
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        for module in network.modules():
            module.training = False  # not `eval()`, in which some adapters add themselves to the weights
            if plain := vars(module).get("_original_forward"):  # accelerate's mixed precision
                module.forward = plain
        yield


@contextmanager
def _restored(network: Any) -> Iterator[None]:
    """Undo whatever is set on a module. A pass leaves hooks, position offsets and buffers of its own."""
    tables = [vars(module) for module in network.modules()]
    tables += [value for table in tables for value in table.values() if type(value) in (dict, OrderedDict)]
    copies = [dict(table) for table in tables]
    try:
        yield
    finally:
        for table, copy in zip(tables, copies, strict=True):
            for name in table.keys() - copy.keys():
                del table[name]
            table.update(copy)


def fingerprint(network: Any, processor: Any) -> str:
    """The same for as long as the weights, the modules' settings, their hooks and the processor are.

    It cannot see what a hook does, so no reply is ever stored under it.
    """
    tensors = [tensor.detach() for tensor in chain(network.parameters(), network.buffers())]
    if any(
        type(tensor) is not torch.Tensor or tensor.layout != torch.strided or tensor.is_quantized
        for tensor in tensors
    ):
        return uuid.uuid4().hex  # the bits of such a tensor are out of reach
    modules = [(name, type(module).__name__, _settings(module)) for name, module in network.named_modules()]
    around = [network.config.to_dict(), processor.image_processor.to_dict(), len(processor.tokenizer)]
    digest = hashlib.sha256(ascii([modules, templates_of(processor), around]).encode())
    for tensor in filter(torch.numel, tensors):
        digest.update(_row_sums(tensor))
    return digest.hexdigest()[:32]


def _row_sums(tensor: torch.Tensor) -> bytes:
    """Of its bits as whole numbers, which is exact. They are summed where they lie, so a GPU sends little."""
    raw = tensor.contiguous().view(-1).view(torch.uint8)
    rows = len(tensor) if tensor.ndim else 1
    word = _WORDS[math.gcd(len(raw) // rows, int(raw.storage_offset()), max(_WORDS))]
    return raw.view(word).view(rows, -1).sum(1, dtype=word).cpu().numpy().tobytes()


def _settings(module: torch.nn.Module) -> list[Any]:
    """Such as which adapters are active, and how strongly."""
    plain = {name: value for name, value in vars(module).items() if name != "training" and _is_plain(value)}
    return [plain, *module._forward_pre_hooks, *module._forward_hooks]


def _is_plain(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str)

"""Which device to use, which precisions it has arithmetic for, and how much it can take at once."""

import gc
import sys
from dataclasses import dataclass, replace

import psutil
import torch

from ...pack.errors import ArgumentError, InputError
from ..arguments import AUTO
from ..distributed import Ranks

# As `torch.cpu.get_capabilities` names them on x86 and on Arm.
_CPU_FEATURES = {
    torch.bfloat16: ("avx512_bf16", "amx_bf16", "bf16"),
    torch.float16: ("avx512_fp16", "amx_fp16", "fp16_arith"),
}

LESS_MEMORY = "If it is in float32, as it is by default on a T4, `--dtype float16` halves what it needs"


def device_for_rank(device: str, ranks: Ranks) -> str | None:
    """This process's device, or None for the best there is."""
    if ranks.count > 1 and device not in (AUTO, "cuda", "cpu"):
        raise ArgumentError(f"Each process takes a GPU of its own, so `device` cannot be {device!r}.")
    if ranks.count > 1 and device != "cpu" and torch.cuda.is_available():
        index = ranks.local_index % torch.cuda.device_count()
        torch.cuda.set_device(index)
        return f"cuda:{index}"
    return None if device == AUTO else device


def find_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError as error:
        raise ArgumentError(
            f"Unknown device {name!r}. Use cpu, cuda or, for one of several, cuda:1."
        ) from error
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"There is no device {name!r} here. Leave the device out, or use cpu.")
    return device


def is_native(dtype: torch.dtype, device: torch.device) -> bool:
    """Whether the device computes in this precision, and does not just emulate it."""
    if dtype == torch.bfloat16 and device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0) or bool(torch.version.hip)
    return device.type != "cpu" or dtype not in _CPU_FEATURES or cpu_has(*_CPU_FEATURES[dtype])


def cpu_has(*features: str) -> bool:
    """Whether the CPU has any of these."""
    if hasattr(torch.cpu, "get_capabilities"):
        return any(torch.cpu.get_capabilities().get(feature) for feature in features)
    # An older torch has a function for each feature that it knows.
    return any(getattr(torch.cpu, f"_is_{feature}_supported", bool)() for feature in features)


@dataclass(frozen=True)
class Limits:
    seqs: int  # replies being generated
    images: int  # images whose caches are held
    tokens: int  # question tokens that join one pass, which always has room for one question
    draft_tokens: int  # draft tokens in one pass
    encoded: int  # images that are encoded in one call
    prefill: int  # tokens of their prefixes, with room for one of any length
    padding: int  # wasted pairs of a query and a key that take about as long as a further call of attention
    threads: int  # that prepare images. A CPU's cores are all the network's
    cached: int = sys.maxsize  # tokens whose keys and values there is memory for

    @classmethod
    def default(cls, device: torch.device, batch_size: int | None) -> "Limits":
        usual = _ON_CPU if device.type == "cpu" else _ON_ACCELERATOR
        if batch_size is None:
            return usual
        # Each reply may be about another image.
        encoded = min(usual.encoded, max(1, batch_size // 4))
        return replace(usual, seqs=batch_size, images=batch_size, encoded=encoded)

    def halved(self) -> "Limits":
        if self.seqs <= 3:
            return replace(self, seqs=1, images=1, tokens=0, draft_tokens=0, encoded=1)
        return replace(
            self,
            seqs=self.seqs // 2,
            images=max(1, self.images // 2),
            tokens=self.tokens // 2,
            draft_tokens=self.draft_tokens // 2,
            encoded=max(1, self.encoded // 2),
        )


_ON_ACCELERATOR = Limits(
    seqs=256, images=64, tokens=4096, draft_tokens=1024, encoded=8, prefill=16384, padding=1 << 21, threads=4
)
_ON_CPU = replace(_ON_ACCELERATOR, draft_tokens=256, prefill=1024, padding=1 << 16, threads=0)


class Throttle:
    """Limits that halve when memory runs out, and grow back as images are finished."""

    def __init__(self, full: Limits) -> None:
        self._steps = [full]
        while (smaller := self._steps[-1].halved()) != self._steps[-1]:
            self._steps.append(smaller)
        self.reset()

    @property
    def limits(self) -> Limits:
        return self._steps[self._step]

    def reset(self) -> None:
        self._step = self._images = 0
        self._patience = [1] * len(self._steps)  # the images to finish at each step before the next larger

    def shrink(self) -> bool:
        """False if the limits already mean one request at a time."""
        if self._step + 1 == len(self._steps):
            return False
        self._step, self._images = self._step + 1, 0
        # A failure loses the work in flight, so a size that keeps failing is tried ever more rarely.
        self._patience[self._step] = min(2 * self._patience[self._step], 16 * self.limits.images)
        return True

    def count_image(self) -> None:
        self._images += 1
        if self._step and self._images >= self._patience[self._step]:
            self._step, self._images = self._step - 1, 0
        elif not self._step and self._images > 2 * self.limits.images:
            self.reset()


def is_out_of_memory(error: BaseException) -> bool:
    # torch's CPU allocator and CUDA's libraries raise a bare RuntimeError.
    signs = ("DefaultCPUAllocator", "out of memory", "ALLOC_FAILED", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        sign in str(error) for sign in signs
    )


def available_bytes(device: torch.device) -> int:
    if device.type != "cuda":
        return int(psutil.virtual_memory().available)
    # What torch keeps for reuse counts as taken for the driver.
    kept = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + kept


def free_memory() -> None:
    if torch.cuda.is_initialized():
        gc.collect()  # a cycle of references may hold tensors, which the collector cannot know are large
        torch.cuda.empty_cache()

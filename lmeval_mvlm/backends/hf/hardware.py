"""Which device to use, and which precisions it has arithmetic for."""

import torch

from ...pack.errors import InputError

# As `torch.cpu.get_capabilities` names them on x86 and on Arm.
_CPU_FEATURES = {
    torch.bfloat16: ("avx512_bf16", "amx_bf16", "bf16"),
    torch.float16: ("avx512_fp16", "amx_fp16", "fp16_arith"),
}


def find_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError as error:
        raise InputError(f"Unknown device {name!r}. Use cpu, cuda or, for one of several, cuda:1.") from error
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

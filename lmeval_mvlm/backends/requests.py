"""Turn lm-eval's requests into pictures and questions, refusing what greedy decoding cannot honour."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from ..pack.errors import InputError
from ..pack.images import Spool
from ..pack.prompts import IMAGE_PLACEHOLDER
from .arguments import whole_number
from .contract import NO_PICTURE, Question, Request, encodable

# The one value of each decoding key that leaves decoding greedy.
_GREEDY = {
    "do_sample": False,
    "temperature": 0,
    "num_beams": 1,
    "top_p": 1,
    "top_k": 1,
    "repetition_penalty": 1,
    "frequency_penalty": 0,
    "presence_penalty": 0,
}
_CAP_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
_DEFAULT_CAP = 256  # lm-eval's, for a task that names none
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


class DefaultCap(int):
    """A cap that nobody asked for. lm-eval hands a model only the number, whoever set it."""

    def __deepcopy__(self, memo: object) -> "DefaultCap":
        return self  # lm-eval copies it for every request


class BlindContext(str):
    """A request without its image, which would have stood between the system instruction and the prompt."""

    system = text = ""

    @classmethod
    def of(cls, context: str, text: str) -> "BlindContext":
        blind = cls(context)
        blind.system, blind.text = context.removesuffix(text), text
        return blind


def read_request(arguments: Sequence[Any], spool: Spool) -> Request:
    context, decoding, *media = arguments
    images: Any = media[0].get("visual") if media else None
    is_blind = isinstance(context, BlindContext)
    if not is_blind and (not images or len(images) > 1 or "audio" in media[0]):
        raise InputError(
            "mvlm-hf and mvlm-api answer requests with exactly one image. "
            "Run this task with one of lm-eval's own back ends."
        )
    _require_greedy(decoding)
    if is_blind:
        system, text, picture = context.system, context.text, NO_PICTURE
    # Not `isinstance`: an exported copy of the pack has classes of its own.
    elif hasattr(images[0], "picture"):
        # Our prompts start with the image, so whatever lm-eval put before it is the system instruction.
        system, _, text = context.rpartition(IMAGE_PLACEHOLDER)
        picture = images[0].picture
    else:
        system, text = "", context.replace(IMAGE_PLACEHOLDER, "")
        picture = spool.keep(_as_png(images[0]))
    caps = {name: decoding[name] for name in _CAP_NAMES if name in decoding}
    final = {type(cap) for cap in caps.values()} != {DefaultCap}
    return picture, Question(encodable(text), _cap(caps), encodable(system) or None, _stops(decoding), final)


def _as_png(image: Any) -> bytes:
    """Another task's Pillow image, without loss."""
    file = io.BytesIO()
    (image if image.mode in _PNG_MODES else image.convert("RGB")).save(
        file, "PNG", compress_level=1, exif=image.getexif()
    )
    return file.getvalue()


def _require_greedy(decoding: Mapping[str, Any]) -> None:
    for name, value in decoding.items():
        if name not in ("until", *_CAP_NAMES) and (name not in _GREEDY or value != _GREEDY[name]):
            raise InputError(
                f"mvlm-hf and mvlm-api decode greedily and cannot honour {name}={value!r}. "
                "Of the generation arguments, only `max_gen_toks` and `until` can be changed."
            )


def _cap(given: Mapping[str, Any]) -> int:
    cap, *others = given.values() or [_DEFAULT_CAP]
    if any(other != cap for other in others):
        raise InputError(f"The reply cap is given twice: {given}. Set it with `max_gen_toks` alone.")
    return whole_number("max_gen_toks", cap)


def _stops(decoding: Mapping[str, Any]) -> tuple[str, ...]:
    until = decoding.get("until") or []
    stops = until if isinstance(until, list | tuple) else [until]
    if not all(isinstance(stop, str) for stop in stops):
        raise InputError(f"`until` must be text or a list of texts, not {until!r}.")
    return tuple(stop for stop in stops if stop)

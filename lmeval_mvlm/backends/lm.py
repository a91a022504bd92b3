"""`mvlm-hf` and `mvlm-api`: a `Model` as lm-eval sees it, and lm-eval's requests as ours."""

import io
import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NoReturn

from lm_eval.api.model import LM

from ..pack.errors import InputError
from ..pack.images import Picture, Spool
from ..pack.items import FINISHED
from ..pack.likelihood import with_opening
from ..pack.prompts import Content, content_of
from .arguments import AUTO, read_model_arguments, whole_number
from .choose import hf_model, server_model
from .model import Model, describe_replies, logger
from .request import Likelihood, Reply, Request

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
_REFUSED = Likelihood(-math.inf, greedy=False, tokens=())
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
_DEFAULT_DEVICE_FLAG = "cuda:0"  # what lm-eval's command passes where `--device` is not given


class DefaultCap(int):
    """A cap that nobody asked for. lm-eval hands a model only the number, whoever set it."""

    def __deepcopy__(self, memo: object) -> "DefaultCap":
        return self  # lm-eval copies it for every request


class InstructedContext(str):
    """lm-eval has one text for the system instruction, the prompt and the reply's opening. These are they."""

    system = text = opening = ""

    @classmethod
    def of(cls, context: str, text: str, opening: str = "") -> "InstructedContext":
        instructed = cls(with_opening(context, opening))
        instructed.system, instructed.text, instructed.opening = context.removesuffix(text), text, opening
        return instructed


class EndedText(str):
    """lm-eval takes only text from a model. Our tasks copy `ending` from it into their sample logs."""

    ending = ""

    @classmethod
    def of(cls, reply: Reply) -> "EndedText":
        text = cls(reply.text)
        text.ending = reply.ending
        return text


class ScoredAnswer(tuple[float, bool]):
    """lm-eval's log-probability and whether the answer is the greedy one, with what our tasks need too."""

    tokens: tuple[int | str, ...] = ()
    ending = FINISHED

    @classmethod
    def of(cls, likelihood: Likelihood, ending: str) -> "ScoredAnswer":
        scored = cls((likelihood.logprob, likelihood.greedy))
        scored.tokens, scored.ending = likelihood.tokens, ending
        return scored


class ModelLM(LM):  # type: ignore[misc]
    """It shows lm-eval one rank however many there are.

    lm-eval would deal out rows in turn, scattering an image's questions, and fail on a task with fewer rows
    than ranks. The scheduler divides the images.
    """

    MULTIMODAL = True
    tokenizer_name = "mvlm"

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    @classmethod
    def create_from_arg_string(
        cls, arg_string: str, additional_config: Mapping[str, Any] | None = None
    ) -> Any:
        return cls.create_from_arg_obj(read_model_arguments(arg_string or ""), additional_config)

    @classmethod
    def create_from_arg_obj(
        cls, arg_dict: Mapping[str, Any], additional_config: Mapping[str, Any] | None = None
    ) -> Any:
        return cls(**cls.arguments_from_flags(additional_config or {}) | dict(arg_dict))

    @staticmethod
    def arguments_from_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
        """The model arguments that lm-eval's `--device`, `--batch_size` and `--max_batch_size` stand for."""
        return {}

    def generate_until(self, instances: Sequence[Any]) -> list[str]:
        spool = Spool()
        requests = [_read_request(instance.args, spool) for instance in instances]
        return [EndedText.of(reply) for reply in self._answer(requests, instances)]

    def loglikelihood(self, instances: Sequence[Any]) -> list[ScoredAnswer]:
        """lm-eval has a request for each answer. Those to one question are asked as one."""
        questions = [list(alike) for _, alike in groupby(instances, _question_of)]
        spool = Spool()
        requests = [_read_question(question, spool) for question in questions]
        replies = self._answer(requests, [question[0] for question in questions])
        return [
            ScoredAnswer.of(likelihood, reply.ending)
            for request, reply in zip(requests, replies, strict=True)
            for likelihood in reply.likelihoods or [_REFUSED] * len(request.answers)
        ]

    def _answer(self, requests: Sequence[Request], instances: Sequence[Any]) -> list[Reply]:
        rows = [
            (str(instance.task_name), str(instance.doc.get("id", instance.doc_id))) for instance in instances
        ]
        replies = self.model.answer(requests, rows)
        if self.model.ranks.index == 0:
            logger.info("%s", describe_replies(self.model.info()))
        return replies

    def get_model_info(self) -> dict[str, Any]:
        return {"mvlm": self.model.info()}

    def apply_chat_template(
        self, chat_history: list[dict[str, str]], add_generation_prompt: bool = True
    ) -> str:
        """Give what lm-eval gives without `--apply_chat_template`: the engine applies the real template."""
        if any(message["role"] == "assistant" for message in chat_history):
            raise InputError("mvlm-hf and mvlm-api take no few-shot examples and no `gen_prefix`.")
        return "".join(message["content"] for message in chat_history)

    def set_cache_hook(self, cache_hook: object) -> NoReturn:
        raise InputError(
            "`--use_cache` does not know which model gave a reply, and would mix up models. "
            "To resume a run, give the model argument `store=FOLDER` instead."
        )

    def loglikelihood_rolling(self, requests: Sequence[Any]) -> NoReturn:
        raise InputError("mvlm-hf and mvlm-api score no whole texts. Run this task with lm-eval's back ends.")


class HuggingFaceLM(ModelLM):
    def __init__(self, pretrained: Any = None, **arguments: Any) -> None:
        super().__init__(hf_model(pretrained, **arguments))

    @staticmethod
    def arguments_from_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
        device, batch_size = flags.get("device"), flags.get("batch_size")
        # lm-eval's default is the number 1, whereas a typed `--batch_size 1` arrives as text.
        if batch_size in (None, 1) or str(batch_size).startswith(AUTO):
            batch_size = flags.get("max_batch_size") or AUTO
        return {
            "device": AUTO if device in (None, _DEFAULT_DEVICE_FLAG) else device,
            "batch_size": batch_size,
        }


class ServerLM(ModelLM):
    def __init__(self, model: str | None = None, base_url: str | None = None, **arguments: Any) -> None:
        super().__init__(server_model(model, base_url, **arguments))


def _read_request(arguments: Sequence[Any], spool: Spool) -> Request:
    context, decoding, *media = arguments
    system, (text, images, places) = _read_prompt(context, media[0] if media else {}, spool)
    _require_greedy(decoding)
    caps = {name: decoding[name] for name in _CAP_NAMES if name in decoding}
    is_default = bool(caps) and all(isinstance(cap, DefaultCap) for cap in caps.values())
    return Request(
        text, images, _cap(caps), system, _stops(decoding), cap_is_final=not is_default, places=places
    )


def _question_of(instance: Any) -> tuple[object, ...]:
    """The requests for one doc's answers share the very dict that has its images."""
    context, _, *media = instance.args
    return instance.task_name, instance.doc_id, context, *map(id, media)


def _read_question(instances: Sequence[Any], spool: Spool) -> Request:
    context, _, *media = instances[0].args
    system, (text, images, places) = _read_prompt(context, media[0] if media else {}, spool)
    answers = tuple(str(instance.args[1]) for instance in instances)
    opening = context.opening if isinstance(context, InstructedContext) else ""
    return Request(text, images, 1, system, places=places, answers=answers, opening=opening)


def _read_prompt(context: str, media: Mapping[str, Any], spool: Spool) -> tuple[str, Content]:
    """The system instruction, and the user's turn."""
    if "audio" in media:
        raise InputError("mvlm-hf and mvlm-api send no audio. Run this task with one of lm-eval's back ends.")
    images: list[Picture] = [
        image.picture if hasattr(image, "picture") else spool.keep(_as_png(image))
        for image in media.get("visual") or ()
    ]
    if isinstance(context, InstructedContext):
        return context.system, content_of(context.text, images)
    return "", content_of(context, images)


def _as_png(image: Any) -> bytes:
    """Another task's Pillow image, without loss."""
    file = io.BytesIO()
    savable = image if image.mode in _PNG_MODES else image.convert("RGB")
    savable.save(file, "PNG", compress_level=1, exif=image.getexif())
    return file.getvalue()


def _require_greedy(decoding: Mapping[str, Any]) -> None:
    for name, value in decoding.items():
        if name not in ("until", *_CAP_NAMES) and (name not in _GREEDY or value != _GREEDY[name]):
            raise InputError(
                f"mvlm-hf and mvlm-api decode greedily and cannot honour {name}={value!r}. "
                "Of the generation arguments, only `max_gen_toks` and `until` can be changed. "
                "Further fields for a server go in the model argument `extra_body`."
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

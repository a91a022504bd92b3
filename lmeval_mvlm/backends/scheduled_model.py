"""What lm-eval needs of a model, on top of the scheduler."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from lm_eval.api.model import LM

from ..pack.errors import InputError
from ..pack.images import Spool
from ..pack.items import IN_REASONING
from .arguments import read_model_arguments
from .contract import Engine, Reply, RunError, Server, UnansweredError
from .refused_rows import describe_refused, name_rows, refused_rows, row_of
from .requests import read_request
from .scheduling.ranks import current_ranks
from .scheduling.scheduler import answer_all
from .scheduling.thinking import BUDGETS

logger = logging.getLogger("lm_eval.models.mvlm")


class EndedText(str):
    """lm-eval takes only text from a model. Our tasks copy `ending` from it into their sample logs."""

    ending = ""

    @classmethod
    def of(cls, reply: Reply) -> "EndedText":
        text = cls(reply.text)
        text.ending = reply.ending
        return text


class ScheduledModel(LM):  # type: ignore[misc]
    """An lm-eval model that answers through an engine, which is loaded once the data has proved usable.

    It shows lm-eval one rank however many there are. lm-eval would deal out rows in turn, scattering an
    image's questions, and fail on a task with fewer rows than ranks. The scheduler divides the images.
    """

    MULTIMODAL = True
    tokenizer_name = "mvlm"

    def __init__(self, load: Callable[[], Engine], store: str | Path | None = None) -> None:
        super().__init__()
        self.ranks = current_ranks()
        self._load = load
        self._store = None if store is None else Path(str(store)).expanduser()
        self._tally: dict[str, Any] = {}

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

    @cached_property
    def engine(self) -> Engine:
        return self._load()

    def generate_until(self, requests: Sequence[Any]) -> list[str]:
        spool = Spool()
        wanted = [read_request(request.args, spool) for request in requests]
        engine, started = self.engine, time.perf_counter()
        try:
            answers = answer_all(wanted, engine, self._store, self.ranks)
        except UnansweredError as error:
            # Not the whole question: the cap may have been raised.
            failed = {(picture, question.text) for picture, question in error.requests}
            pairs = zip(requests, wanted, strict=True)
            rows = [row_of(it) for it, (picture, question) in pairs if (picture, question.text) in failed]
            raise RunError(f"{error} Rows: {name_rows(rows)}.") from None
        texts = [EndedText.of(reply) for reply in answers.replies]
        self._tally = {
            "replies": len(texts),
            "seconds": round(time.perf_counter() - started, 3),
            "asked": answers.asked,
            "reused": answers.reused,
            "capped": sum(reply.capped for reply in answers.replies),
            "in_reasoning": sum(text.ending == IN_REASONING for text in texts),
            "thinking_budget": None if all(it.cap_is_final for _, it in wanted) else BUDGETS[0],
            "extended": answers.extended,
            "refused": refused_rows(requests, answers.replies),
            "greedy": all(
                self.ranks.exchange(not isinstance(self.engine, Server) or self.engine.is_greedy())
            ),
            "same_model": answers.same_model,
            "processes": self.ranks.exchange(self.engine_report()),
        }
        if self.ranks.index == 0:
            logger.info("%s", describe_replies(self._tally))
            for caveat in _caveats(self._tally):
                logger.warning("%s", caveat)
        return list(texts)

    @property
    def weights_known(self) -> bool:
        return not isinstance(self.engine, Server) or self.engine.weights_known

    def require_files(self) -> None:
        """Raise if the model's files are known not to be there. Nothing is loaded."""

    def has_files_of(self, identity: Mapping[str, Any]) -> bool:
        """Whether an earlier run's engine surely had the files that this one would load."""
        return False

    def engine_report(self) -> dict[str, Any]:
        """What this process's engine learnt while it answered, for the results."""
        return {"decoding": self.engine.decoding()} if isinstance(self.engine, Server) else {}

    def get_model_info(self) -> dict[str, Any]:
        return {"mvlm": {"engine": self.engine.identity(), **self._tally}}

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

    def loglikelihood(self, requests: Sequence[Any]) -> NoReturn:
        raise InputError(
            "mvlm-hf and mvlm-api only generate. Run log-likelihood tasks with lm-eval's own back ends."
        )

    loglikelihood_rolling = loglikelihood


def describe_replies(tally: Mapping[str, Any]) -> str:
    replies = "1 reply" if tally["replies"] == 1 else f"{tally['replies']:,} replies"
    extended = f" {tally['extended']:,} got a larger budget for reasoning." if tally["extended"] else ""
    return f"{replies}: {tally['reused']:,} reused, {tally['capped']:,} hit the length cap.{extended}"


def _caveats(tally: Mapping[str, Any]) -> Iterator[str]:
    if tally["in_reasoning"]:
        yield f"Left inside their reasoning, and so unread: {tally['in_reasoning']:,} of the replies."
    if refused := tally["refused"]:
        yield f"Refused, and so unread: {len(refused):,} of the requests. {describe_refused(refused)}"
    if not tally["greedy"]:
        yield "The server refuses `temperature` 0, so this run is not greedy, and its scores may vary."
    if not tally["same_model"]:
        yield "The server's replies vary too much to show that it kept one model throughout the run."

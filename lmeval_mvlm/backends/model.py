"""A model, however it is run: it answers requests, and says how that went."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..pack.errors import InputError
from ..pack.items import IN_REASONING
from ..pack.readers.reasoning import ends_in_reasoning
from .distributed import current_ranks
from .request import Engine, Reply, Request, RunError, Server, UnansweredError
from .scheduler import THINKING_BUDGETS, answer_all, has_thought
from .store import ReplyStore, Series, engines_in

if TYPE_CHECKING:
    from .hf.checkpoint import ModelFiles

# Under lm-eval's, so that its verbosity applies. Where nobody has set logging up, Python prints warnings.
logger = logging.getLogger("lm_eval.models.mvlm")

_TOLERATED_SHARE = 0.005  # of a task's rows that may be refused
_ROWS_SHOWN, _CAUSES_SHOWN = 20, 3

RowName = tuple[str, str]  # a task, and the id of one of its rows


class Model:
    def __init__(
        self,
        load: Callable[[], Engine],
        store: str | Path | None = None,
        *,
        find_files: "Callable[[], ModelFiles | None]" = lambda: None,
        resources: ExitStack | None = None,
        has_settings_of: Callable[[Mapping[str, Any]], bool] = lambda identity: False,
    ) -> None:
        """`load` is put off until the data has proved usable. `resources` are closed after answering.

        `has_settings_of` says whether an engine's identity fits the arguments, as far as they decide it.
        """
        self._has_settings_of = has_settings_of
        self.ranks = current_ranks()
        self._load = load
        self._store = None if store is None else Path(str(store)).expanduser()
        self._find_files = find_files
        self._resources = resources or ExitStack()
        self._tally: dict[str, Any] = {}
        self._mark_finished: Callable[[], None] | None = None

    @cached_property
    def engine(self) -> Engine:
        return self._load()

    def answer(
        self, requests: Sequence[Request], rows: Sequence[RowName], finish: bool = True
    ) -> list[Reply]:
        """Every rank passes all the requests, with the row that each is for, and gets all the replies.

        A caller that saves them passes `finish=False` and calls `finish` afterwards, so that a run which
        fails in between can still be resumed.
        """
        with self._resources:
            engine = self.engine
            started = time.perf_counter()
            try:
                answers = answer_all(requests, engine, self._store, self.ranks)
            except UnansweredError as error:
                raise RunError(f"{error} Rows: {_name_rows(_rows_of(error, requests, rows))}.") from None
            seconds = time.perf_counter() - started
        replies = answers.replies
        self._tally = {
            "replies": len(replies),
            "seconds": round(seconds, 3),
            "asked": answers.asked,
            "reused": answers.reused,
            "capped": sum(reply.capped for reply in replies),
            "in_reasoning": sum(reply.ending == IN_REASONING for reply in replies),
            "only_reasoning": sum(not reply.capped and ends_in_reasoning(reply.text) for reply in replies),
            "reasoned_anyway": sum(map(has_thought, replies)) if _thinking_is_off(engine.identity()) else 0,
            "thinking_budget": None
            if all(request.cap_is_final for request in requests)
            else THINKING_BUDGETS[0],
            "extended": answers.extended,
            "refused": _refused_rows(rows, replies),
            "greedy": all(self.ranks.exchange(not isinstance(engine, Server) or engine.is_greedy())),
            **asdict(answers.lineage),
            "processes": self.ranks.exchange(engine.report()),
        }
        if self.ranks.index == 0:
            for caveat in _caveats(self._tally):
                logger.warning("%s", caveat)
        self._mark_finished = answers.mark_finished
        if finish:
            self.finish()
        return replies

    def finish(self) -> None:
        """Record that the run is over. From then on, a server has to prove its model to get these replies."""
        if self._mark_finished:
            self._mark_finished()
            self._mark_finished = None

    def info(self) -> dict[str, Any]:
        """What results keep under `config.mvlm`. It loads the engine.

        Once requests are answered, four keys say which model a server had:

        - `series`: the id of this run's series in the store. None where `engine` pins the weights.
        - `same_as`: the ids of earlier series, of any tasks, that log-probabilities prove to be this model's.
          It includes `series` where this run continues one.
        - `not_same_as`: those that are clearly another model's. Of an id in neither list, nothing is known.
        - `same_model`: False if this run's own replies may be from two models.
        """
        return {"engine": self.engine.identity(), **self._tally}

    def stored(self) -> Series:
        """The replies that a run may reuse, as far as can be told with no engine loaded and no server."""
        series = Series()
        if self._store is None:
            return series
        for identity in filter(self._has_settings_of, engines_in(self._store)):
            with suppress(InputError):  # the checkpoint is not there
                if self._find_files() is None or self.has_files_of(identity):
                    for part in ReplyStore(self._store, identity).read():
                        series.extend(part)
        return series

    def require_files(self) -> None:
        """Raise if the model's files are known not to be there. Nothing is loaded."""
        self._find_files()

    def has_files_of(self, identity: Mapping[str, Any]) -> bool:
        """Whether an earlier run's engine surely had the files that this one would load."""
        files = self._find_files()
        if files is None:
            return False
        return all(identity.get(name) == value for name, value in files.identity().items())


def describe_replies(info: Mapping[str, Any]) -> str:
    return " ".join(_counts(info))


def _counts(info: Mapping[str, Any]) -> Iterator[str]:
    """Accounts for each count that differs from the replies': the progress bar's and a server's own."""
    new = info["replies"] - info["reused"]
    yield f"{_number_of(info['replies'], 'reply', 'replies')}: {info['reused']:,} reused, {new:,} new."
    if info["asked"] - info["extended"] < new:
        requests = _number_of(info["asked"], "request", "requests")
        yield f"The new ones took {requests}, as identical questions share one."
    if info["extended"]:
        yield f"{info['extended']:,} needed a higher token limit to finish their reasoning."
    if info["capped"]:
        yield f"{info['capped']:,} hit the token limit."
    if info["series"]:
        yield "A few further requests checked that the server kept its model."


def _number_of(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


def _thinking_is_off(identity: Mapping[str, Any]) -> bool:
    given = {**(identity.get("chat_template_args") or {}), **identity.get("extra_body", {})}
    switches = (given.get(name) for name in ("enable_thinking", "thinking", "think"))
    return any(switch is False for switch in switches) or given.get("reasoning_effort") == "none"


def _caveats(tally: Mapping[str, Any]) -> Iterator[str]:
    if tally["in_reasoning"]:
        yield f"Left inside their reasoning, and so unread: {tally['in_reasoning']:,} of the replies."
    if tally["only_reasoning"]:
        yield (
            f"Finished without closing their reasoning: {tally['only_reasoning']:,} of the replies. They are "
            "unread unless they declare an answer. On a server, check its reasoning parser."
        )
    if tally["reasoned_anyway"]:
        yield (
            f"Thinking was switched off, yet {tally['reasoned_anyway']:,} of the replies have reasoning. The "
            'model or server may have another switch: Ollama takes extra_body={"reasoning_effort": "none"}.'
        )
    if refused := tally["refused"]:
        yield f"Refused, and so unread: {len(refused):,} of the requests. {_describe_refused(refused)}"
    if not tally["greedy"]:
        yield "The server refuses `temperature` 0, so this run is not greedy, and its scores may vary."
    if not tally["same_model"]:
        yield "The server gave no proof that all of this run's replies are from one model."


def _rows_of(error: UnansweredError, requests: Sequence[Request], rows: Sequence[RowName]) -> list[RowName]:
    # Not whole requests: a cap may have been raised.
    failed = {(request.images, request.text) for request in error.requests}
    return [
        row for row, request in zip(rows, requests, strict=True) if (request.images, request.text) in failed
    ]


def _refused_rows(rows: Sequence[RowName], replies: Sequence[Reply]) -> list[dict[str, str]]:
    """Each with its cause. Too many in one task stop the run."""
    refused = [
        {"task": task, "id": row_id, "cause": reply.refusal}
        for (task, row_id), reply in zip(rows, replies, strict=True)
        if reply.refusal is not None
    ]
    sizes = Counter(task for task, _ in rows)
    counts = Counter(row["task"] for row in refused)
    if excess := [row for row in refused if counts[row["task"]] > _TOLERATED_SHARE * sizes[row["task"]]]:
        raise RunError(
            f"More than {_TOLERATED_SHARE:.1%} of a task's rows were refused, so nothing is scored. "
            f"{_describe_refused(excess)} Mend the cause, or take those rows out of the data."
        )
    return refused


def _describe_refused(refused: Sequence[Mapping[str, str]]) -> str:
    rows = _name_rows((row["task"], row["id"]) for row in refused)
    causes = [cause.rstrip(".") for cause, _ in Counter(row["cause"] for row in refused).most_common()]
    return f"Rows: {rows}. Cause: {_first(causes, _CAUSES_SHOWN, '; ')}."


def _name_rows(rows: Iterable[RowName]) -> str:
    by_task = defaultdict(list)
    for task, row_id in rows:
        by_task[task].append(row_id)
    return "; ".join(f"{task} {_first(ids, _ROWS_SHOWN, ', ')}" for task, ids in by_task.items())


def _first(names: Sequence[str], most: int, separator: str) -> str:
    shown = separator.join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown

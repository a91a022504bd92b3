"""The `mvlm-api` model: its arguments, checked before anything slow is done."""

import inspect
from pathlib import Path
from typing import Any

from ..pack.errors import InputError, unknown
from .base import ScheduledModel
from .requests import whole_number
from .store import ReplyStore


class ServerModel(ScheduledModel):
    def __init__(
        self,
        model: str | None = None,
        base_url: str | None = None,
        *,
        concurrency: int = 32,
        max_retries: int = 6,
        timeout: int = 600,
        store: str | Path | None = None,
        **others: Any,
    ) -> None:
        from .server import KEY_VARIABLE, ServerEngine

        for name in others:
            if "key" in name.lower() or name.lower().endswith("token"):
                raise InputError(
                    f"lm-eval writes model arguments such as `{name}` to its logs and results. "
                    f"Remove it, and put the key in {KEY_VARIABLE}."
                )
            raise unknown("mvlm-api argument", name, list(inspect.signature(ServerModel).parameters)[:-1])
        if not model or not base_url:
            raise InputError(
                "mvlm-api needs the model arguments `model` and `base_url`, "
                "such as model=NAME,base_url=http://127.0.0.1:8000/v1."
            )
        self._server = ServerEngine(
            str(model),
            str(base_url),
            whole_number("concurrency", concurrency, most=1000),
            whole_number("max_retries", max_retries, least=0),
            whole_number("timeout", timeout),
        )
        super().__init__(lambda: self._server, store)

    def engine_report(self) -> dict[str, Any]:
        return {"decoding": self._server.client.decoding()}

    def finish(self) -> None:
        # The server may have other weights under the same name next time.
        for turn in range(self.ranks.count):  # in turns, since the processes may share the folder
            if self._store and turn == self.ranks.index:
                ReplyStore(self._store, self._server.identity()).discard(self._keys)
            self.ranks.exchange(None)

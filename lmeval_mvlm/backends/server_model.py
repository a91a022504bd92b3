"""The `mvlm-api` model: its arguments, checked before anything slow is done."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..pack.errors import InputError, unknown
from .arguments import template_arguments
from .base import ScheduledModel
from .requests import whole_number


class ServerModel(ScheduledModel):
    def __init__(
        self,
        model: str | None = None,
        base_url: str | None = None,
        *,
        concurrency: int = 32,
        max_retries: int = 6,
        timeout: int = 600,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
        store: str | Path | None = None,
        **others: Any,
    ) -> None:
        from .server import KEY_VARIABLE, Client, Connection, ServerEngine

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
        connection = Connection(str(model), str(base_url), whole_number("max_retries", max_retries, least=0))
        template = template_arguments(enable_thinking, chat_template_args)
        client = Client(connection, whole_number("timeout", timeout), template)
        self._server = ServerEngine(client, whole_number("concurrency", concurrency, most=1000))
        super().__init__(lambda: self._server, store)

    def engine_report(self) -> dict[str, Any]:
        return {"decoding": self._server.decoding()}

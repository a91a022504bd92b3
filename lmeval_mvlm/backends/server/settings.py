"""How a server is asked, whoever started it."""

import inspect
from collections.abc import Mapping
from typing import Any

from ..arguments import template_arguments
from ..requests import whole_number


class Settings:
    def __init__(
        self,
        concurrency: int = 32,
        max_retries: int = 6,
        timeout: int = 600,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
    ) -> None:
        self.concurrency = whole_number("concurrency", concurrency, most=1000)
        self.retries = whole_number("max_retries", max_retries, least=0)
        self.timeout = whole_number("timeout", timeout)
        self.template = template_arguments(enable_thinking, chat_template_args)


SETTING_NAMES = tuple(inspect.signature(Settings).parameters)

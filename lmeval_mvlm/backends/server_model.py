"""The `mvlm-api` model: its arguments, checked before anything slow is done."""

from pathlib import Path
from typing import Any

from ..pack.errors import InputError, unknown
from .scheduled_model import ScheduledModel


class ServerModel(ScheduledModel):
    def __init__(
        self,
        model: str | None = None,
        base_url: str | None = None,
        *,
        store: str | Path | None = None,
        **settings: Any,
    ) -> None:
        from .server import KEY_VARIABLE, SETTING_NAMES, ServerEngine, Settings

        for name in settings.keys() - SETTING_NAMES:
            if "key" in name.lower() or name.lower().endswith("token"):
                raise InputError(
                    f"lm-eval writes model arguments such as `{name}` to its logs and results. "
                    f"Remove it, and put the key in {KEY_VARIABLE}."
                )
            raise unknown("mvlm-api argument", name, ["model", "base_url", "store", *SETTING_NAMES])
        if not model or not base_url:
            raise InputError(
                "mvlm-api needs the model arguments `model` and `base_url`, "
                "such as model=NAME,base_url=http://127.0.0.1:8000/v1."
            )
        server = ServerEngine(str(model), str(base_url), Settings(**settings))
        super().__init__(lambda: server, store)

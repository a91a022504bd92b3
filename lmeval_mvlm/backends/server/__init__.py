"""The engine behind `mvlm-api`: any server that speaks OpenAI's chat completions."""

from .connection import KEY_VARIABLE
from .engine import ServerEngine
from .settings import SETTING_NAMES, Settings

__all__ = ["KEY_VARIABLE", "SETTING_NAMES", "ServerEngine", "Settings"]

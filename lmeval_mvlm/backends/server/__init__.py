"""The engine behind `mvlm-api`: any server that speaks OpenAI's chat completions."""

from .client import SETTING_NAMES, Settings
from .connection import KEY_VARIABLE
from .engine import ServerEngine

__all__ = ["KEY_VARIABLE", "SETTING_NAMES", "ServerEngine", "Settings"]

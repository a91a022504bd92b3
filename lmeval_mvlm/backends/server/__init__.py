"""The engine behind `mvlm-api`: any server that speaks OpenAI's chat completions."""

from .client import Client
from .connection import KEY_VARIABLE, Connection
from .engine import ServerEngine

__all__ = ["KEY_VARIABLE", "Client", "Connection", "ServerEngine"]

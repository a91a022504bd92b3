"""The files that the model arguments name. Finding and identifying them needs no torch."""

import hashlib
from pathlib import Path
from typing import Any

from ....pack.errors import InputError
from .checkpoint import Checkpoint


class ModelFiles:
    def __init__(
        self, pretrained: str, revision: str | None, processor: str | None, chat_template: str | None
    ) -> None:
        self.checkpoint = Checkpoint(pretrained, revision)
        self.processor = Checkpoint(processor, weights=False) if processor else None
        self.template = read_template(chat_template)

    def identity(self) -> dict[str, Any]:
        return {
            "checkpoint": self.checkpoint.identity(),
            "processor": self.processor and self.processor.identity(),
            "chat_template": template_digest(self.template),
        }


def read_template(given: str | None) -> str | None:
    """The template that `chat_template=` gives: Jinja, or the path of a file of it."""
    if not given or "{{" in given:
        return given
    try:
        return Path(given).expanduser().read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        raise InputError(f"`chat_template` must be a Jinja file: {error}") from error


def template_digest(template: str | None) -> str | None:
    return hashlib.sha256(template.encode()).hexdigest() if template else None

"""One benchmark in one language, as it is asked. `mvlm run` and lm-eval's task class both ask this."""

from typing import Any

from ..pack.benchmarks import parse_task
from ..pack.errors import InputError
from ..pack.grouping import asking_order
from ..pack.images import Picture
from ..pack.items import Item
from ..pack.languages import ENGLISH
from ..pack.likelihood import Offer
from ..pack.prompts import Content, Prompt, content_of, own_prompt, published_texts, task_prompt, with_images
from ..pack.settings import BLIND, CLOZE, ENGLISH_PROMPT, LIKELIHOOD, SUBSET, Settings, setting_marks
from .load import Loader

_NO_FILE = "its language has no file"


def require_method_fits(name: str, settings: Settings) -> None:
    if settings.method == LIKELIHOOD and parse_task(name)[0].kind.has_open_questions:
        raise InputError(
            f"{name} asks for short answers, which have no list of allowed ones to take the likeliest of. "
            "Run it with --method generate."
        )


class Task:
    def __init__(self, name: str, loader: Loader, settings: Settings) -> None:
        self.name, self.settings = name, settings
        self.benchmark, self.language = parse_task(name)
        require_method_fits(name, settings)
        self._own_prompt = own_prompt(settings.prompt, name)
        self._data = loader.load(self.benchmark, self.language, settings)
        if cause := self._why_in_english():
            self._data = self._data.noting(f"asked with the English instruction, as {cause}")
        # Results describe the whole data, even those of a subset.
        self.metadata = self._data.metadata(settings)
        if self._own_prompt:
            self.metadata |= self._own_prompt.record()
        items = self._data.items
        if settings.subset:
            drawn = loader.subset(self.benchmark, self.language, settings)
            items = [item for item in items if item.position in drawn]
            if not items:
                raise InputError(f"{name} has no row in this subset. Ask for a larger one.")
        self.items = asking_order(items, self.benchmark)

    def _why_in_english(self) -> str:
        """Why its instruction is the English one, if it is and the user has not chosen that."""
        own = self._own_prompt.texts if self._own_prompt else {}
        if self.language.code == ENGLISH or self.benchmark.kind.frame_key in own:
            return ""
        if published := published_texts(self.benchmark, self.language, self.settings.prompt):
            translated = self.language.code in published.get("languages", ())
            return "" if translated or self.settings.prompt == CLOZE else "its published prompt has it"
        return _NO_FILE if self.language.has_no_words else ""

    @property
    def notes(self) -> list[str]:
        """What a reader of its score must know of its data."""
        return list(self._data.source.get("notes", ()))

    @property
    def marks(self) -> list[str]:
        settings = self.settings
        return setting_marks(self.metadata["sample"], settings.subset, settings.blind, settings.method)

    @property
    def system(self) -> str | None:
        """The system text of the user's prompt file."""
        return (self._own_prompt and self._own_prompt.texts.get("system")) or None

    @property
    def pictures(self) -> dict[str, Picture]:
        """By digest."""
        return self._data.pictures

    def prompt(self, item: Item) -> Prompt:
        if self._own_prompt:
            text = self._own_prompt.build(self.benchmark, item)
        else:
            text = task_prompt(self.benchmark, item, self.language, self.settings.prompt)
        return with_images(text, item, self.settings.blind)

    def content(self, item: Item) -> Content:
        """The text, images and places of its request."""
        text, digests = self.prompt(item)
        return content_of(text, [self.pictures[digest] for digest in digests])

    def offer(self, item: Item) -> Offer:
        """The answers whose likelihood is asked for."""
        texts = published_texts(self.benchmark, self.language, self.settings.prompt)
        if self._own_prompt:
            texts |= self._own_prompt.texts
        kind = self.benchmark.kind
        return kind.offer(item, self.language, self.settings.prompt, texts.get(kind.frame_key, ""))

    def docs(self, limit: int | None = None) -> list[dict[str, Any]]:
        """lm-eval's docs. Each has all that is needed to score its line of a sample log on its own."""
        about: dict[str, Any] = {"benchmark": self.benchmark.name, "language": self.language.code}
        about |= {
            key: self.metadata[key] for key in (SUBSET, BLIND, "prompt", "sample") if key in self.metadata
        }
        if self._why_in_english() == _NO_FILE or (self._own_prompt and self._own_prompt.asks_yes_or_no):
            about["frame"] = ENGLISH_PROMPT
        if self.settings.method == LIKELIHOOD:
            about["method"] = LIKELIHOOD
        return [item.to_doc() | about for item in self.items[:limit]]

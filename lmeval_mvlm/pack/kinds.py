"""The kinds of answer. All that differs between multiple choice and yes/no is here."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from . import readers
from .items import LETTERS, NO, NO_READER, UNREAD, YES, Item
from .languages import ENGLISH, Language, instruction, shipped_language


class Kind(ABC):
    name: ClassVar[str]  # as a benchmark's file gives it
    metrics: ClassVar[tuple[str, ...]]  # those that it allows, the usual headline first
    frame_key: ClassVar[str]  # the key of its frame in a prompt file
    # Words get translated, so a translation's golds may be spoilt and a reply may be in its language.
    answers_are_words: ClassVar[bool]
    rotates: ClassVar[bool] = False  # whether a question is asked once for each rotation of its options

    @abstractmethod
    def answers(self, options: Sequence[str]) -> tuple[str, ...]:
        """The answers that a question allows. Guessing earns one in so many."""

    @abstractmethod
    def bare_question(self, question: str, language: Language) -> str:
        """Without any instruction of the data's own. A prompt takes that from its frame."""

    @abstractmethod
    def prompt(self, item: Item, language: Language, framing: Language) -> str:
        """VLMEvalKit's prompt for an item in `language`, with the frame's words in `framing`."""

    @abstractmethod
    def short_prompt(self, item: Item, language: Language) -> str:
        """lmms-eval's prompt, which asks for the answer alone."""

    @abstractmethod
    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        """An answer, UNREAD or NO_READER. `english_frame` is false if the prompt surely was not English's."""


class Choice(Kind):
    name = "choice"
    metrics: ClassVar[tuple[str, ...]] = ("acc",)
    frame_key = "choice"
    answers_are_words = False

    def answers(self, options: Sequence[str]) -> tuple[str, ...]:
        return tuple(lettered(options))

    def bare_question(self, question: str, language: Language) -> str:
        return question

    def prompt(self, item: Item, language: Language, framing: Language) -> str:
        frame = framing.frame
        lines = [f"{frame.hint} {item.hint}"] if item.hint else []
        lines += [f"{frame.question} {item.question}", frame.options]
        return "\n".join([*lines, *_option_lines(item), f"{frame.select} \n"])

    def short_prompt(self, item: Item, language: Language) -> str:
        frame = language.frame.short
        lines = [f"{frame['hint']} {item.hint}"] if item.hint else []
        return "\n".join([*lines, item.question, *_option_lines(item), frame["select"]])

    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        return readers.read_choice(reply, item.options, language, reader, item.question) or UNREAD


class Circular(Choice):
    name = "circular"
    metrics = ("circular_acc", "acc")
    rotates = True


class YesNo(Kind):
    name = "yes_no"
    metrics = ("acc", "f1", "yes_ratio")
    frame_key = "yes_no"
    answers_are_words = True

    def answers(self, options: Sequence[str]) -> tuple[str, ...]:
        return YES, NO

    def bare_question(self, question: str, language: Language) -> str:
        return without_instruction(question, language)

    def prompt(self, item: Item, language: Language, framing: Language) -> str:
        """It has exactly one instruction, and that is in the frame's language."""
        question = item.question
        if language.code != ENGLISH:
            other = language if framing.code == ENGLISH else shipped_language(ENGLISH)
            question = instruction(other).sub("", question)
        if instruction(framing).search(question):
            return question
        return f"{question.rstrip()} {framing.frame.yes_no}"

    def short_prompt(self, item: Item, language: Language) -> str:
        return f"{self.bare_question(item.question, language)}\n{language.frame.short['yes_no']}"

    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        if reader == readers.VLMEVALKIT and language != ENGLISH and not english_frame:
            return NO_READER
        return readers.read_yes_no(reply, language, item.question, reader) or UNREAD


CHOICE, CIRCULAR, YES_NO = Choice(), Circular(), YesNo()
KINDS: Mapping[str, Kind] = {kind.name: kind for kind in (CHOICE, CIRCULAR, YES_NO)}


def lettered(options: Sequence[str]) -> dict[str, str]:
    """By letter, without those that are skipped."""
    return {letter: option for letter, option in zip(LETTERS, options, strict=False) if option}


def _option_lines(item: Item) -> list[str]:
    return [f"{letter}. {option}" for letter, option in lettered(item.options).items()]


def without_instruction(question: str, language: Language) -> str:
    question = instruction(shipped_language(ENGLISH)).sub("", question)
    return instruction(language).sub("", question).strip()

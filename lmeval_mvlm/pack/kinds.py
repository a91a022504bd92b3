"""The kinds of answer. All that differs between multiple choice, yes/no and short answers is here."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar

from . import grading, readers
from .items import LETTERS, NO, NO_READER, NUMBERED_IMAGE, UNREAD, YES, Item, Items, tuple_of
from .languages import ENGLISH, PAPER_LANGUAGES, Language, get_language, instruction, shipped_language
from .likelihood import Offer
from .readers.reasoning import without_reasoning
from .settings import CLOZE, ENGLISH_PROMPT
from .text import parsed, shown, text, words

# How a column of multiple-choice golds may name the right option.
GOLD_STYLES = {
    "letter": "letters",
    "index0": "numbers from 0",
    "index1": "numbers from 1",
    "text": "the text of an option",
}

Golds = tuple[str, ...]

_PLAIN = (str, int, float, type(None))
# An English instruction would draw an English answer, which a gold in the question's language cannot match.
_SAME_LANGUAGE = "Answer in the language of the question."
_LIST_OF_TEXTS = re.compile(r"""\[\s*(?:['"‘’“”„{]|\]$)""")


class Kind(ABC):
    name: ClassVar[str]  # as a benchmark's file gives it
    metrics: ClassVar[tuple[str, ...]]  # those that it allows, the usual headline first
    frame_key: ClassVar[str]  # the key of its frame in a prompt file
    # True for yes/no. Unlike letters, such answers get translated: a translation's golds may be wrong,
    # and a reply may be in the question's language.
    answers_are_words: ClassVar[bool]
    has_open_questions: ClassVar[bool] = False  # whose golds may be worded anew in each language
    rotates: ClassVar[bool] = False  # whether a question is asked once for each rotation of its options
    texts: ClassVar[tuple[str, ...]]  # the roles of the columns that are asked, and so get translated
    numbered_folders: ClassVar[bool]  # whether its datasets tell images apart by folder, as in 7/image.png
    sample_scenes: ClassVar[tuple[str, ...]]  # those of data/sample.py that suit it, the usual one first

    def of_row(self, item: Item) -> "Kind":
        """The kind that asks this row, and reads its gold and its reply."""
        return self

    @abstractmethod
    def read_golds(
        self, items: Items, language: Language, style: str | None, lettered_columns: bool
    ) -> dict[str, list[Golds]]:
        """For each style that the column may be in, every row's golds: none where its cell is unclear.

        An item's `gold` is still its cell. `lettered_columns` says that each option has its own column.
        """

    @abstractmethod
    def unclear_gold(self, item: Item, style: str) -> tuple[str, str]:
        """The kind of fault and its cause, for a row whose cell gave no gold."""

    @abstractmethod
    def answers(self, options: Sequence[str]) -> tuple[str, ...]:
        """The answers that a question allows, or none if it is open. Guessing earns one in so many."""

    @abstractmethod
    def bare_question(self, question: str, language: Language) -> str:
        """The question without any instruction that the data appends. The prompt adds its own."""

    @abstractmethod
    def prompt(self, item: Item, language: Language, framing: Language) -> str:
        """VLMEvalKit's prompt for an item in `language`, with the frame's words in `framing`."""

    @abstractmethod
    def short_prompt(self, item: Item, language: Language) -> str:
        """lmms-eval's prompt, which asks for the answer alone."""

    def offer(self, item: Item, language: Language, setting: str, frame: str) -> Offer:
        """What is scored by likelihood, under a `prompt` setting and any `frame` of a file or a benchmark.

        A kind that has open questions is refused before it is asked.
        """
        raise NotImplementedError

    @abstractmethod
    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        """An answer or a verdict, UNREAD or NO_READER.

        `english_frame` is false if the prompt surely was not English's.
        """


class Choice(Kind):
    name = "choice"
    metrics: ClassVar[tuple[str, ...]] = ("acc",)
    frame_key = "choice"
    answers_are_words = False
    texts = ("question", "hint", "options")
    numbered_folders = True
    sample_scenes: ClassVar[tuple[str, ...]] = ("charts", "arrows")

    def read_golds(
        self, items: Items, language: Language, style: str | None, lettered_columns: bool
    ) -> dict[str, list[Golds]]:
        readings = {}
        for name in [style] if style else GOLD_STYLES:
            readings[name] = [tuple_of(_gold_letter(item.gold, item.options, name)) for item in items]
            if name == "letter" and lettered_columns and all(readings[name]):
                break  # a letter names its column, even where options are letters too
        return readings

    def unclear_gold(self, item: Item, style: str) -> tuple[str, str]:
        cause = f"its gold {shown(item.gold)} is not clearly one option of {item.options}"
        cause += f". The gold answers are read as {GOLD_STYLES[style]}"
        return "gold_not_an_option" if item.gold else "gold_unreadable", cause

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

    def offer(self, item: Item, language: Language, setting: str, frame: str) -> Offer:
        framing = get_language(ENGLISH) if setting == ENGLISH_PROMPT else language
        opening, options = framing.frame.answer, lettered(item.options)
        # A full-width colon usually has no space after it. After any other, `:A` may be one token.
        gaps = ("", " ") if opening.endswith("：") else (" ",)
        if setting == CLOZE:
            return Offer(opening, {letter: [gaps[0] + text] for letter, text in options.items()})
        return Offer(opening, {letter: [gap + letter for gap in gaps] for letter in options})

    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        return readers.read_choice(reply, item.options, language, reader, item.question) or UNREAD


class Circular(Choice):
    name = "circular"
    metrics = ("circular_acc", "acc")
    rotates = True
    sample_scenes = ("circles",)


class YesNo(Kind):
    name = "yes_no"
    metrics = ("acc", "f1", "yes_ratio")
    frame_key = "yes_no"
    answers_are_words = True
    texts = ("question",)
    numbered_folders = False
    sample_scenes = ("objects", "colours")

    def read_golds(
        self, items: Items, language: Language, style: str | None, lettered_columns: bool
    ) -> dict[str, list[Golds]]:
        """A cell such as `'ja'`, `no (no)` or `1` is clear. One with neither word, or with both, is not."""
        meanings = {"true": YES, "false": NO}
        for known in (*map(shipped_language, PAPER_LANGUAGES), language):
            meanings |= {" ".join(words(word)): NO for word in known.frame.no}
            meanings |= {" ".join(words(word)): YES for word in known.frame.yes}
        golds = {}
        for cell in {item.gold for item in items}:
            meant = {meanings[word] for word in words(cell) if word in meanings}
            if (number := _whole_number(cell)) in (0, 1):
                meant = {YES if number else NO}
            golds[cell] = tuple(meant) if len(meant) == 1 else ()
        return {"yes/no": [golds[item.gold] for item in items]}

    def unclear_gold(self, item: Item, style: str) -> tuple[str, str]:
        return "gold_unreadable", f"its gold {shown(item.gold)} is not clearly yes or no"

    def answers(self, options: Sequence[str]) -> tuple[str, ...]:
        return YES, NO

    def bare_question(self, question: str, language: Language) -> str:
        question = instruction(shipped_language(ENGLISH)).sub("", question)
        return instruction(language).sub("", question).strip()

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

    def offer(self, item: Item, language: Language, setting: str, frame: str) -> Offer:
        yes, no = [*language.frame.yes, YES], [*language.frame.no, NO]
        if {"true", "false"} <= set(words(frame)):
            yes, no = [*yes, "true"], [*no, "false"]
        return Offer("", {YES: _spellings(*yes), NO: _spellings(*no)})

    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        if reader == readers.VLMEVALKIT and language != ENGLISH and not english_frame:
            return NO_READER
        return readers.read_yes_no(reply, language, item.question, reader) or UNREAD


class ShortAnswer(Kind):
    name = "short_answer"
    metrics = grading.RULES
    frame_key = "short_answer"
    answers_are_words = False
    has_open_questions = True
    texts = ("question", "hint")
    numbered_folders = True
    sample_scenes = ("names",)

    def read_golds(
        self, items: Items, language: Language, style: str | None, lettered_columns: bool
    ) -> dict[str, list[Golds]]:
        cells = {item.gold for item in items} - {""}
        all_lists = all(cell[0] + cell[-1] == "[]" for cell in cells)
        golds = {cell: _short_golds(cell, all_lists) for cell in cells}
        return {"text": [golds.get(item.gold, ()) for item in items]}

    def unclear_gold(self, item: Item, style: str) -> tuple[str, str]:
        cause = f'its gold {shown(item.gold)} is neither an answer nor a list such as ["one", "another"]'
        return "gold_unreadable", cause

    def answers(self, options: Sequence[str]) -> tuple[str, ...]:
        return ()

    def bare_question(self, question: str, language: Language) -> str:
        for known in (shipped_language(ENGLISH), language):
            question = question.strip().removesuffix(_short_instruction(known))
        return question.strip()

    def prompt(self, item: Item, language: Language, framing: Language) -> str:
        lines = [f"{framing.frame.hint} {item.hint}"] if item.hint else []
        asked = _short_instruction(framing)
        if language.code != ENGLISH and asked == _short_instruction(shipped_language(ENGLISH)):
            asked += f" {_SAME_LANGUAGE}"
        return "\n".join([*lines, self.bare_question(item.question, language), asked])

    def short_prompt(self, item: Item, language: Language) -> str:
        return self.prompt(item, language, language)

    def read(self, reply: str, item: Item, language: str, reader: str, english_frame: bool) -> str:
        answer = reply if reader == readers.VLMEVALKIT else without_reasoning(reply)
        if not answer.strip():
            return UNREAD
        question_language = get_language(language)
        instructions = (
            _short_instruction(question_language),
            _short_instruction(shipped_language(ENGLISH)),
            _SAME_LANGUAGE,
        )
        asked = NUMBERED_IMAGE.sub("", self.bare_question(item.question, question_language)), *instructions
        return grading.grade(answer, item.golds, asked, language)


class Mixed(Choice):
    """Multiple choice, where a row with no options is an open question and is right if it matches."""

    name = "mixed"
    has_open_questions = True

    def of_row(self, item: Item) -> Kind:
        return CHOICE if item.options else SHORT_ANSWER

    def read_golds(
        self, items: Items, language: Language, style: str | None, lettered_columns: bool
    ) -> dict[str, list[Golds]]:
        readings = super().read_golds(
            [item for item in items if item.options], language, style, lettered_columns
        )
        for place, item in enumerate(items):
            if not item.options:
                for column in readings.values():
                    column.insert(place, _short_golds(item.gold, all_lists=False))
        return readings


CHOICE, CIRCULAR, YES_NO, SHORT_ANSWER = Choice(), Circular(), YesNo(), ShortAnswer()
KINDS: Mapping[str, Kind] = {kind.name: kind for kind in (CHOICE, CIRCULAR, YES_NO, SHORT_ANSWER, Mixed())}


def _short_instruction(language: Language) -> str:
    """The instruction to answer in a word or a phrase."""
    return (language.frame.short or shipped_language(ENGLISH).frame.short)["yes_no"]


def _short_golds(cell: str, all_lists: bool) -> Golds:
    """Among plain answers, one such as `[0, 1]` is an answer too, unless it has quotes."""
    if not (all_lists or _LIST_OF_TEXTS.match(cell)):
        return tuple_of(cell)
    golds = parsed(cell)
    if not isinstance(golds, list) or not all(isinstance(gold, _PLAIN) for gold in golds):
        return ()
    return tuple(dict.fromkeys(filter(None, (text(gold).strip() for gold in golds))))


def lettered(options: Sequence[str]) -> dict[str, str]:
    """By letter, without those that are skipped."""
    return {letter: option for letter, option in zip(LETTERS, options, strict=False) if option}


@cache
def _spellings(*answers: str) -> tuple[str, ...]:
    """The usual ones of words that begin a reply. Some chat templates leave the first space to the model."""
    forms = [form for word in answers for form in (word.capitalize(), word.lower())]
    return tuple(dict.fromkeys(gap + form for form in forms for gap in ("", " ")))


def _option_lines(item: Item) -> list[str]:
    return [f"{letter}. {option}" for letter, option in lettered(item.options).items()]


def _gold_letter(cell: str, options: Sequence[str], style: str) -> str:
    """The letter of the option that a cell names in this style, or ""."""
    place = None
    if style == "text":
        place = _place_of_text(cell, options)
    elif style == "letter":
        if letter := re.fullmatch(r"\(?([A-Za-z])[.):]?", cell):
            place = LETTERS.index(letter[1].upper())
    elif (number := _whole_number(cell)) is not None:
        place = number - 1 if style == "index1" else number
    if place is not None and 0 <= place < len(options) and options[place]:
        return LETTERS[place]
    return ""


def _whole_number(cell: str) -> int | None:
    """One empty cell makes pandas write a column's 1 as 1.0."""
    found = re.fullmatch(r"(\d{1,3})(\.0+)?", cell)
    return int(found[1]) if found else None


def _place_of_text(cell: str, options: Sequence[str]) -> int | None:
    stripped = [option.strip() for option in options]
    if cell in stripped:
        return stripped.index(cell)
    # A number may have lost or gained a `.0`, and a translated gold may differ in case or in a full stop.
    gold, *loose = (re.sub(r"\.0*$", "", text).casefold() for text in (cell, *stripped))
    fitting = {option for option, form in zip(stripped, loose, strict=True) if form == gold}
    return loose.index(gold) if len(fitting) == 1 else None

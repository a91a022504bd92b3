"""The texts of an English task that need translating, and what is known of their translations.

`checks` finds a translation's flaws, and `translator` asks a model. `workbook` reads the file that
reviewers edit, and `update` writes it. The command that joins them is in data/translate.py.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize
from zlib import crc32

from ..pack.errors import InputError
from ..pack.files import LONGEST_CELL
from ..pack.languages import ENGLISH, get_language
from ..pack.task_data import TaskData
from ..pack.text import shown
from .checks import FIRST_OPTION, QUESTION, Flaw, TranslationChecker, Wording, part_name, stays_whole

UNTRANSLATED = "untranslated"

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")  # a spreadsheet may curl quotes as they are typed
_IDS_SHOWN = 3


def tidy(text: str) -> str:
    """The same whatever a spreadsheet does to spaces and line breaks."""
    return " ".join(normalize("NFC", text).split())


class TextKey(NamedTuple):
    """An option has a row for each question that it serves, because its sense and its grammar follow that."""

    english: str
    option_of: str = ""

    @property
    def seal(self) -> str:
        """A checksum that is stored in the row, and shows if its English is changed or moved."""
        return f"s{crc32('|'.join(self).encode(errors='replace')):08x}"


def text_key(english: str, option_of: str) -> TextKey:
    return TextKey(tidy(english).translate(_STRAIGHT), tidy(option_of).translate(_STRAIGHT))


@dataclass(slots=True)
class Entry:
    """What a workbook has for one text."""

    translation: str = ""
    model: str = ""
    machine: str = ""  # what the model wrote, by which an edit is known
    approved: bool = False  # a reviewer has overruled the flags
    rows: list[int] = field(default_factory=list)
    order: str = ""  # sorts the rows as they were written
    benchmarks: tuple[str, ...] = ()  # those that had the text when it was last looked for

    @property
    def edited(self) -> bool:
        return bool(self.translation) and tidy(self.translation) != tidy(self.machine)

    @property
    def is_reviewers(self) -> bool:
        """Whether a person has edited or approved it, so that no model may replace it."""
        return self.edited or (self.approved and bool(self.translation))


class TaskTexts:
    def __init__(self, english: TaskData) -> None:
        self.benchmark = english.benchmark
        checker = TranslationChecker(get_language(ENGLISH))
        self.ids = [item.id for item in english.items]
        self.wordings = [checker.wording(item, self.benchmark.kind) for item in english.items]
        # For each distinct wording, the keys of those texts by their place in it.
        self.keys: dict[Wording, dict[int, TextKey]] = {}
        for wording in dict.fromkeys(self.wordings):
            self.keys[wording] = {
                place: text_key(text, wording[QUESTION] if place >= FIRST_OPTION else "")
                for place, text in enumerate(wording)
                if not stays_whole(text)
            }

    def outdated(self, entries: Mapping[TextKey, Entry]) -> list[TextKey]:
        """The translated texts that this benchmark once had. Its English has changed since."""
        current = {key for keys in self.keys.values() for key in keys.values()}
        return [
            key
            for key, entry in entries.items()
            if entry.translation and self.benchmark.name in entry.benchmarks and key not in current
        ]

    def translated(self, wording: Wording, entries: Mapping[TextKey, Entry]) -> Wording:
        """The wording as the workbook translates it, with "" for a text that has no translation."""
        texts = list(wording)
        for place, key in self.keys[wording].items():
            texts[place] = entries[key].translation if key in entries else ""
        return tuple(texts)

    def flaws(
        self, entries: Mapping[TextKey, Entry], checker: TranslationChecker
    ) -> dict[Wording, list[Flaw]]:
        """The flaws that no reviewer has approved. They are found anew each time, so an edit clears one."""
        pairs = []
        for wording in self.keys:
            question, *rest = self.translated(wording, entries)
            # A translator may add the yes/no instruction, and the prompt then has it once.
            pairs.append((wording, (checker.bare_question(question, self.benchmark.kind), *rest)))
        checked = checker.flaws(pairs)
        found = defaultdict(list)
        for wording, translated in pairs:
            keys = self.keys[wording]
            for place in keys:
                if not translated[place]:
                    found[wording].append(
                        Flaw(place, UNTRANSLATED, f"is missing for {shown(wording[place])}")
                    )
            for flaw in checked.get((wording, translated), ()):
                if flaw.place in keys and not entries[keys[flaw.place]].approved:
                    found[wording].append(flaw)
        return dict(found)


@dataclass
class Use:
    """Where the English data has a text."""

    english: str  # with its line breaks
    part: str
    ids: dict[str, list[str]] = field(default_factory=dict)  # by benchmark

    def described(self, earlier: str) -> str:
        """A line for each benchmark. Those of benchmarks that are not being translated now stay."""
        lines = {line.partition(":")[0]: line for line in earlier.splitlines()}
        for name, ids in self.ids.items():
            more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
            lines[name] = f"{name}: {self.part} of {', '.join(ids[:_IDS_SHOWN])}{more}"
        return "\n".join(lines.values())


def uses_of(tasks: Sequence[TaskTexts]) -> dict[TextKey, Use]:
    uses: dict[TextKey, Use] = {}
    for texts in tasks:
        for row, wording in zip(texts.ids, texts.wordings, strict=True):
            for place, key in texts.keys[wording].items():
                if len(text := wording[place].strip()) > LONGEST_CELL:
                    raise InputError(
                        f"{texts.benchmark.name}, row {row}: {shown(text)} is too long for a cell."
                    )
                if key not in uses:
                    uses[key] = Use(text, part_name(place).split()[0])
                uses[key].ids.setdefault(texts.benchmark.name, []).append(row)
    return uses


def flaws_by_key(
    tasks: Sequence[TaskTexts], entries: Mapping[TextKey, Entry], checker: TranslationChecker
) -> dict[TextKey, list[Flaw]]:
    found: dict[TextKey, dict[str, Flaw]] = defaultdict(dict)
    for texts in tasks:
        for wording, flaws in texts.flaws(entries, checker).items():
            for flaw in flaws:
                # A text that many rows share may have a merged partner in each.
                found[texts.keys[wording][flaw.place]].setdefault(flaw.kind, flaw)
    return {key: list(flaws.values()) for key, flaws in found.items()}

"""One question of a benchmark, whatever source it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from string import ascii_uppercase
from typing import Any

YES, NO = "yes", "no"
UNREAD = "unread"  # lm-eval logs a reading as text, so "no answer" needs a word
NO_READER = "n/a"  # and so does "this reader does not know the language"
# What became of a reply. A doc has it as `ending`, where the back end says.
FINISHED, CUT_OFF = "finished", "cut_off"
IN_REASONING, REFUSED = "in_reasoning", "refused"
LETTERS = ascii_uppercase
Doc = Mapping[str, Any]
Items = Sequence["Item"]


@dataclass(slots=True)
class Item:
    """A row. Its fields go into lm-eval's `doc`, so sample logs store them by these names."""

    id: str  # unique within the task: the source's own id, or the row's position where it has none
    has_id: bool  # whether `id` is the source's own
    position: int  # the row's place in its source, from 0
    question: str = ""
    hint: str = ""
    options: tuple[str, ...] = ()  # by letter, with "" for one that is skipped
    gold: str = ""  # a letter, YES or NO
    category: str = ""  # a subtask, splits joined by commas, or free text
    image: str = ""  # the digest of the image's bytes, where the image is at hand
    image_name: str = ""  # the source's name for the image
    unit: str = ""  # shared by the rows of a circle or a pair
    unit_size: int = 1  # the rows that make the unit whole
    original: bool = True  # False for a rotation

    def to_doc(self) -> dict[str, Any]:
        return dict(zip(self.__slots__, _FIELDS(self), strict=True))

    @classmethod
    def from_doc(cls, doc: Doc) -> "Item":
        item = cls(*_CELLS(doc))
        item.options = tuple(item.options)
        return item


_FIELDS, _CELLS = attrgetter(*Item.__slots__), itemgetter(*Item.__slots__)

"""One question of a benchmark in one language, whatever source it came from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

YES, NO = "yes", "no"
LETTERS = ascii_uppercase
UNREAD = "unread"  # lm-eval logs a reading as text, so "no answer" needs a word
NO_READER = "n/a"  # and so does "this reader does not know the language"
# What became of a reply. A doc has it as `ending`, where the back end says.
FINISHED, CUT_OFF = "finished", "cut_off"
IN_REASONING, REFUSED = "in_reasoning", "refused"
# The one fault that leaves a row in its gap. Any other makes it another question than the English one.
LEFT_IN_ENGLISH = "left_in_english"
# In a question, hint or option, it places one of the row's images. They count from 1.
NUMBERED_IMAGE = re.compile(r"<image[^\S\n]+(\d{1,9})>", re.IGNORECASE)
# lm-eval's back ends put the next image where this stands in a prompt.
IMAGE_PLACEHOLDER = "<image>"

Doc = Mapping[str, Any]
Items = Sequence["Item"]


@dataclass(slots=True)
class Item:
    id: str  # unique within the task: the source's own id, or the row's position where it has none
    has_id: bool  # whether `id` is the source's own
    position: int  # the row's place in its source, from 0
    question: str = ""
    hint: str = ""
    options: tuple[str, ...] = ()  # by letter, with "" for one that is skipped
    golds: tuple[str, ...] = ()  # the accepted answers: a letter, YES or NO, or short answers
    category: str = ""  # a subtask, splits joined by commas, or free text
    weight: int = 1  # how often it counts in a score: once for each of its splits
    images: tuple[str, ...] = ()  # the digests of their bytes, where they are at hand
    image_name: str = ""  # the source's names for them, one to a line
    group: str = ""  # shared by the rows of a circle or a pair
    group_size: int = 1  # the rows that make the group whole
    original: bool = True  # False for a rotation
    # The rest is set once, when the data is loaded: see data/align.py.
    key: str | None = None  # the same in every language that has this question
    cluster: str = ""  # what the bootstrap draws: usually the image. "" where that is unknown
    faults: tuple[str, ...] = ()  # how it differs from the English row with its key

    @property
    def gold(self) -> str:
        return self.golds[0] if self.golds else ""

    @property
    def image(self) -> str:
        """Equal for rows that have the same images in the same order. Of a single image, its digest."""
        return ",".join(self.images)

    @property
    def texts(self) -> tuple[str, ...]:
        return self.question, self.hint, *self.options

    def to_doc(self) -> dict[str, Any]:
        """lm-eval's `doc`, which sample logs store. Its keys are part of the stored format."""
        return {
            "id": self.id,
            "has_id": self.has_id,
            "position": self.position,
            "question": self.question,
            "hint": self.hint,
            "options": self.options,
            "gold": self.gold,
            **({"golds": self.golds} if len(self.golds) > 1 else {}),
            "category": self.category,
            "image": self.images[0] if self.images else "",
            **({"images": self.images} if len(self.images) > 1 else {}),
            "image_name": self.image_name,
            "unit": self.group,
            "unit_size": self.group_size,
            "original": self.original,
            "weight": self.weight,
            "key": self.key,
            "cluster": self.cluster,
            "faults": self.faults,
        }

    @classmethod
    def from_doc(cls, doc: Doc) -> "Item":
        """Logs of 0.1 and 0.2 lack the last four keys. Their items are aligned when they are opened."""
        return cls(
            id=doc["id"],
            has_id=doc["has_id"],
            position=doc["position"],
            question=doc["question"],
            hint=doc["hint"],
            options=tuple(doc["options"]),
            golds=tuple(doc.get("golds", ())) or tuple_of(doc["gold"]),
            category=doc["category"],
            images=tuple(doc.get("images", ())) or tuple_of(doc["image"]),
            image_name=doc["image_name"],
            group=doc["unit"],
            group_size=doc["unit_size"],
            original=doc["original"],
            weight=doc.get("weight", 1),
            key=doc.get("key"),
            cluster=doc.get("cluster", ""),
            faults=tuple(doc.get("faults", ())),
        )


def placed_images(*texts: str) -> list[int]:
    """The number in each `<image n>` of the texts."""
    return list(map(int, NUMBERED_IMAGE.findall("\n".join(texts))))


def tuple_of(value: str) -> tuple[str, ...]:
    """The `golds` or `images` of a row that has one or, for "", none."""
    return (value,) if value else ()

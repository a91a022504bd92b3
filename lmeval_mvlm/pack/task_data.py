"""A task's data once it is loaded."""

import hashlib
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

from .benchmarks import Benchmark
from .errors import InputError
from .images import Picture
from .items import IMAGE_PLACEHOLDER, Item, placed_images
from .settings import SAMPLE, Settings
from .text import listed

Refuse = Callable[[Item, str, str], None]  # takes a row, a kind of fault, and why
_ASKED = attrgetter("id", "question", "hint", "options", "gold", "category", "image")
_MOST_SET_ASIDE = 0.02  # of the rows of a hub dataset
_FAULTS_SHOWN = 5


class Fault(NamedTuple):
    kind: str
    file: str
    id: str
    detail: str


class Alignment(TypedDict):
    """How a translation's rows got their keys. Results keep it, with the fingerprint of their `english`."""

    by: str | None  # "id", "image" or "position". None where the rows do not pair
    copy: bool  # whether every question is the English one


class Layout(TypedDict, total=False):
    columns: dict[str, Any]  # by role: a column, or a list for options that have one each
    answers: str  # the style in which the golds were read


class WorkbookFacts(TypedDict):
    models: list[str]  # that translated it
    edited_rows: int
    flagged: list[str]  # the ids of rows that fail a check


class Provenance(TypedDict, total=False):
    """Where a task's rows came from, and what loading did to them. Results store it as `source`."""

    # All data has the first three.
    kind: str  # "hub", "file", "sample", or "saved" for saved replies
    location: str  # the dataset's name, or the files' paths
    revision: str | None  # the dataset's commit
    config: str  # of a dataset. Several are joined by commas
    split: str  # likewise
    in_place_of: str  # the inferred name of a dataset, if another of its publisher was read
    layout: Layout  # how its table was read
    notes: list[str]  # what a reader of the score must know
    set_aside: list[str]  # the ids of rows that cannot be scored, and are not asked
    # A translation has some of these.
    alignment: dict[str, Any]  # an Alignment, with the fingerprint of its `english`
    ids_pair: bool  # false where rows with English's ids show other pictures
    gold_disagreements: int  # how many golds were replaced by the English ones
    golds_unchecked: bool  # true where some golds are scored that English could not confirm
    # Only text that is laid over English has these.
    english: "Provenance"  # of the images and golds
    match: str  # what paired the rows: "id", "image", "position", or "text" in a workbook
    other_letters: list[str]  # the ids of rows whose own gold differs, and which leave the gap
    rows_not_in_english: int  # how many rows were passed over
    translation: WorkbookFacts  # of a workbook of `mvlm translate`
    # Saved replies have this, if the data that they answer was given.
    data: "Provenance"
    # `metadata` adds these.
    rows: int  # of the whole data, even in a subset
    fingerprint: str


@dataclass
class TaskData:
    benchmark: Benchmark
    source: Provenance | Any  # a stored run gives it as plain JSON
    items: list[Item] = field(default_factory=list)  # in the source's order
    pictures: dict[str, Picture] = field(default_factory=dict)  # by digest
    unscorable: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)  # faults that do not stop a run

    def recording(self, facts: Provenance) -> "TaskData":
        return replace(self, source=self.source | facts)

    def noting(self, *notes: str) -> "TaskData":
        """A copy with further notes. Reports print each after the task's name and a colon."""
        return self.recording({"notes": [*self.source.get("notes", ()), *notes]}) if notes else self

    def with_unchecked_golds(self, why: str) -> "TaskData":
        note = f"the gold answers could not be checked against English, because {why}"
        return self.noting(note).recording({"golds_unchecked": True})

    @property
    def is_laid_over(self) -> bool:
        """Whether these are the English items, in a translation's words."""
        return "english" in self.source

    def broken_images(self) -> list[Fault]:
        with ThreadPoolExecutor() as pool:
            causes = dict(zip(self.pictures, pool.map(Picture.fault, self.pictures.values()), strict=True))
        file = self.source.get("english", self.source)["location"]
        return [
            Fault("image_unusable", file, item.id, cause)
            for item in self.items
            for digest in item.images
            if (cause := causes.get(digest))
        ]

    def misplaced_images(self) -> list[Fault]:
        """Rows whose text places an image that they do not have, or does not say which."""
        if self.source["kind"] == "saved":  # replies come without their images
            return []
        unread = {fault.id for fault in self.unscorable if fault.kind == "image_unusable"}
        return [
            Fault("image_misplaced", self.source["location"], item.id, cause)
            for item in self.items
            if item.id not in unread and (cause := _why_misplaced(item))
        ]

    def scorable(self) -> "TaskData":
        """Stop at a row that cannot be scored. But no user can edit the hub, so a few there are set aside."""
        faults = self.unscorable + self.broken_images() + self.misplaced_images()
        ids = list(dict.fromkeys(fault.id for fault in faults))
        if not ids:
            return self
        if self.source["kind"] != "hub" or len(ids) > _MOST_SET_ASIDE * len(self.items):
            rows = [f"\n  {fault.file}, row {fault.id}: {fault.detail}" for fault in faults[:_FAULTS_SHOWN]]
            raise InputError(f"{len(ids):,} of {len(self.items):,} rows cannot be scored.{''.join(rows)}")
        kept = [item for item in self.items if item.id not in ids]
        note = f"{len(ids):,} of {len(self.items):,} rows cannot be scored, and are left out: {listed(ids)}"
        return replace(self, items=kept).noting(note).recording({"set_aside": ids})

    @cached_property
    def fingerprint(self) -> str:
        """The same whatever file format held the rows."""
        asked = json.dumps([(*_ASKED(item), *item.golds[1:]) for item in self.items])
        return hashlib.sha256(asked.encode()).hexdigest()[:16]

    def metadata(self, settings: Settings) -> dict[str, Any]:
        """What a task's results record of it. `subset` and `blind` stand there only where they are set."""
        chosen = {name: value for name, value in asdict(settings).items() if value or name == "data"}
        return {
            "version": self.benchmark.version,
            **chosen,
            "sample": SAMPLE in (settings.data, self.source["kind"]),
            "lmeval_mvlm_version": version("lmeval-mvlm"),
            "benchmark": self.benchmark.to_json(),
            "source": self.source | {"rows": len(self.items), "fingerprint": self.fingerprint},
        }


def _why_misplaced(item: Item) -> str | None:
    text, count = "\n".join(item.texts), len(item.images)
    for number in placed_images(text):
        if not 1 <= number <= count:
            return f"its text has <image {number}>, but it has no image {number} (they count from 1)"
    # Beside a single image, it is dropped and the image comes first.
    if IMAGE_PLACEHOLDER in text and count != 1:
        return f"its text has {IMAGE_PLACEHOLDER}, and it has {count} images. Write <image 1> for the first"
    return None

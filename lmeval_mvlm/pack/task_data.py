"""A task's data once it is loaded."""

import hashlib
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

from .benchmarks import Benchmark
from .errors import InputError
from .images import Picture
from .items import Item
from .settings import SAMPLE, Settings

Refuse = Callable[[Item, str, str], None]  # takes a row, a kind of fault, and why
_ASKED = attrgetter("id", "question", "hint", "options", "gold", "category", "image")


class Fault(NamedTuple):
    kind: str
    file: str
    id: str
    detail: str


class Alignment(TypedDict):
    """How a translation's rows got their keys. Results keep it, with the fingerprint of their `english`."""

    by: str | None  # "id", "image" or "position". None where the rows do not pair
    copy: bool  # whether every question is the English one


@dataclass
class TaskData:
    benchmark: Benchmark
    source: dict[str, Any]  # kind, location, revision and layout, as JSON
    items: list[Item] = field(default_factory=list)  # in the source's order
    pictures: dict[str, Picture] = field(default_factory=dict)  # by digest
    unscorable: list[Fault] = field(default_factory=list)
    doubts: list[Fault] = field(default_factory=list)  # faults that do not stop a run

    def noting(self, note: str, **facts: Any) -> "TaskData":
        """With something that a reader of the score must know."""
        notes = [*self.source.get("notes", ()), note]
        return replace(self, source=self.source | facts | {"notes": notes})

    def broken_images(self) -> list[Fault]:
        with ThreadPoolExecutor() as pool:
            faults = pool.map(Picture.fault, self.pictures.values())
            why = {a: b for a, b in zip(self.pictures, faults, strict=True) if b}
        file = self.source.get("english", self.source)["location"]
        broken = [it for it in self.items if it.image in why]
        return [Fault("image_unusable", file, it.id, why[it.image]) for it in broken]

    def scorable(self) -> "TaskData":
        """Stop at a row that cannot be scored. But no user can edit the hub, so a few there are set aside."""
        # lm-eval's own tests load tasks without Pillow.
        faults = self.unscorable + (self.broken_images() if find_spec("PIL") else [])
        ids = list(dict.fromkeys(fault.id for fault in faults))
        if len(ids) > (0.02 * len(self.items) if self.source["kind"] == "hub" else 0):
            rows = [f"\n  {it.file}, row {it.id}: {it.detail}" for it in faults[:5]]
            count = f"{len(ids):,} of {len(self.items):,} rows"
            raise InputError(f"{count} cannot be scored.{''.join(rows)}")
        kept = [item for item in self.items if item.id not in ids]
        note = f"{len(ids):,} unscorable rows are set aside: {', '.join(ids[:10])}"
        return replace(self, items=kept).noting(note, set_aside=ids) if ids else self

    @cached_property
    def fingerprint(self) -> str:
        """The same whatever file format held the rows."""
        asked = json.dumps(list(map(_ASKED, self.items)))
        return hashlib.sha256(asked.encode()).hexdigest()[:16]

    def metadata(self, settings: Settings) -> dict[str, Any]:
        """What a task's results record of it. `subset` and `blind` stand there only where they are set."""
        chosen = {name: value for name, value in asdict(settings).items() if value or name == "data"}
        return {
            "version": int(self.benchmark.version),
            **chosen,
            "sample": SAMPLE in (settings.data, self.source["kind"]),
            "benchmark": self.benchmark.to_json(),
            "source": self.source | {"rows": len(self.items), "fingerprint": self.fingerprint},
        }

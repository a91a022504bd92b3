"""A task's data once it is loaded."""

import hashlib
import json
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from ..benchmarks import Benchmark
from ..errors import InputError
from ..images import Picture
from ..items import Item
from ..settings import SAMPLE


Refuse = Callable[[Item, str, str], None]  # takes a row, a kind of fault, and why
_ASKED = attrgetter("id", "question", "hint", "options", "gold", "category", "image")


class Fault(NamedTuple):
    kind: str
    file: str
    id: str
    detail: str


@dataclass
class TaskData:
    benchmark: Benchmark
    source: dict[str, Any]  # kind, location, revision and layout, as JSON
    items: list[Item] = field(default_factory=list)  # in the source's order
    pictures: dict[str, Picture] = field(default_factory=dict)  # by digest
    unscorable: list[Fault] = field(default_factory=list)
    doubts: list[Fault] = field(default_factory=list)  # faults that do not stop a run

    def refuse(self, faults: list[Fault], advice: str = "") -> None:
        if faults:
            count = f"{len({it.id for it in faults}):,} of {len(self.items):,}"
            rows = [f"\n  {it.file}, row {it.id}: {it.detail}" for it in faults[:5]]
            raise InputError(f"{count} rows cannot be scored.{''.join(rows)}{advice}")

    def broken_images(self, digests: Collection[str]) -> list[Fault]:
        with ThreadPoolExecutor() as pool:
            faults = pool.map(lambda it: self.pictures[it].fault(), digests)
            why = {a: b for a, b in zip(digests, faults, strict=True) if b}
        file = self.source.get("english", self.source)["location"]
        broken = [it for it in self.items if it.image in why]
        return [Fault("image_unusable", file, it.id, why[it.image]) for it in broken]

    def metadata(self, data: str | None, prompt: str | None) -> dict[str, Any]:
        """What the results record. The fingerprint is the same whatever file format held the rows."""
        digest = hashlib.sha256(json.dumps(list(map(_ASKED, self.items))).encode())
        rows = {"rows": len(self.items), "fingerprint": digest.hexdigest()[:16]}
        settings = {"data": data, "prompt": prompt, "sample": data == SAMPLE}
        about = {"benchmark": asdict(self.benchmark), "source": self.source | rows}
        return {"version": int(self.benchmark.version)} | settings | about

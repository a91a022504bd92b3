"""Data that stays loaded from one call to the next, until one of its files changes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ..data.declared import parse_task
from ..data.entries import TRANSLATION
from ..data.loader import Loader
from ..harness.groups import select
from ..pack.benchmarks import Benchmark
from ..pack.declarations import as_tuple
from ..pack.errors import InputError
from ..pack.languages import ENGLISH, Language, get_language

_DATA_SETTINGS_KEPT = 2


@dataclass
class _Kept:
    loader: Loader
    stamps: dict[str, object] = field(default_factory=dict)  # by task


@lru_cache(_DATA_SETTINGS_KEPT)
def _kept(data: str | None) -> _Kept:
    return _Kept(Loader(data))


def loader_for(data: str | None, tasks: str) -> Loader:
    kept = _kept(data)
    asked = [parse_task(task) for task in select(tasks, kept.loader)]
    # A translation takes its golds, and perhaps its images, from English.
    read = [(benchmark, it) for benchmark, language in asked for it in (language, get_language(ENGLISH))]
    needed = {benchmark.task(language.code): (benchmark, language) for benchmark, language in read}
    stamps = {task: _stamp(kept.loader, *it) for task, it in needed.items()}
    if any(kept.stamps.get(task, stamp) != stamp for task, stamp in stamps.items()):
        kept.loader, kept.stamps = Loader(data), {}
    kept.stamps |= stamps
    return kept.loader


def _stamp(loader: Loader, benchmark: Benchmark, language: Language) -> object:
    try:
        source = loader.source(benchmark, language) or {}
    except InputError:
        source = {}  # loading says what is wrong, if the task needs it
    named = (name for key in ("file", "dataset", TRANSLATION) for name in as_tuple(source.get(key, ())))
    return benchmark, language, source, [stamp for name in named for stamp in _file_stamps(Path(str(name)))]


def _file_stamps(place: Path) -> Iterator[tuple[Path, int, int]]:
    for path in (place, *sorted(place.rglob("*"))):
        with suppress(OSError):  # a name on the hub
            stat = path.stat()
            yield path, stat.st_size, stat.st_ctime_ns

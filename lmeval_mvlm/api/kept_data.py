"""Data that stays loaded from one call to the next, until one of its files changes."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ..data.declared import parse_task
from ..data.groups import select
from ..data.loader import Loader
from ..data.sources.entries import TRANSLATION
from ..data.stamps import stamp_of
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
    read = {it for task in select(tasks, kept.loader) for it in _read_for(kept.loader, *parse_task(task))}
    stamps = {benchmark.task(it.code): _stamp(kept.loader, benchmark, it) for benchmark, it in read}
    if kept.loader.images_changed() or any(kept.stamps.get(task, it) != it for task, it in stamps.items()):
        kept.loader, kept.stamps = Loader(data), {}
    kept.stamps |= stamps
    kept.loader.try_hub_again()
    return kept.loader


def _read_for(loader: Loader, benchmark: Benchmark, language: Language) -> list[tuple[Benchmark, Language]]:
    """A translation takes its golds, and perhaps its images, from English, and its subset from the leader."""
    read = [language, get_language(ENGLISH)]
    with suppress(InputError):
        read.append(loader.leader(benchmark, language))
    return [(benchmark, it) for it in read]


def _stamp(loader: Loader, benchmark: Benchmark, language: Language) -> object:
    try:
        source = loader.source(benchmark, language) or {}
    except InputError:
        source = {}  # loading says what is wrong, if the task needs it
    named = (Path(name) for key in ("file", "dataset", TRANSLATION) for name in as_tuple(source.get(key, ())))
    files = {file: stamp_of(file) for place in named for file in (place, *place.rglob("*"))}
    return benchmark, language, source, files

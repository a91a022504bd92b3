"""The files that declare benchmarks and languages. lm-eval takes `.yaml` for tasks, so they are `.yml`."""

import os
from pathlib import Path
from typing import Any

import yaml


def read_yaml(file: Path) -> Any:
    """A base loader keeps `yes` and `007` as text. The C one, where PyYAML has it, is ten times as quick."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return loader(file.read_bytes()).get_single_data()


def files_at(places: str) -> list[Path]:
    """The files in a list of files and folders, separated as in PATH, each once."""
    files = []
    for place in map(Path, filter(None, places.split(os.pathsep))):
        files += sorted(place.glob("*.y*ml")) if place.is_dir() else [place]
    return list(dict.fromkeys(map(Path.resolve, files)))


def as_tuple(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)

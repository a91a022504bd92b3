"""What a run records so that it can be repeated: a command, and the user's own files."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..backends.arguments import read_model_arguments
from ..pack import yaml_files
from ..pack.benchmarks import EXTRA_BENCHMARKS_VARIABLE, parse_task, without_overlap
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.settings import Settings

WITHHELD = "…"

_SECRET = re.compile(r"""(?i)(key|token|secret|password|authorization)["']?\s*[:=]""")


class Recipe:
    """The command is made from what is done, so it also holds for `evaluate`, and needs no MVLM_ setting."""

    def __init__(self, tasks: Sequence[str], settings: Settings, options: Mapping[str, Any]) -> None:
        """`options` are the further ones of `mvlm run`. The files are read now, as they may change."""
        named = _own_files(tasks)
        self._variables = [
            f"{variable}={shlex.quote(os.pathsep.join(map(str, files)))}"
            for variable, files in named.items()
            if files
        ]
        files = [file for some in named.values() for file in some]
        if Path(settings.prompt).suffix:
            files.append(Path(settings.prompt))
        self._texts = {str(file): _text(file) for file in files}
        # The default prompt depends on the method, so it is always named.
        defaults = asdict(Settings()) | {"prompt": None}
        chosen = {name: value for name, value in asdict(settings).items() if value != defaults[name]}
        self._options = {"tasks": ",".join(without_overlap(list(tasks))), **chosen, **options}

    def record(self, backend: str, model_arguments: Mapping[str, Any]) -> dict[str, Any]:
        words = ["mvlm", "run", *_model_words(backend, model_arguments), *_flags(self._options)]
        command = " ".join([*self._variables, shlex.join(words), "--out runs/again"])
        return {"command": command, "files": self._texts}


def _model_words(backend: str, arguments: Mapping[str, Any]) -> Iterator[str]:
    further = dict(arguments)
    # A model in memory has to be saved first.
    yield str(further.pop("pretrained", None) or further.pop("model", "CHECKPOINT"))
    if backend == "mvlm-api" and "base_url" not in further:
        yield from ("--engine", "vllm")
    yield from _flags({"base_url": further.pop("base_url", None)})
    for name, value in further.items():
        yield from ("--model-args", written_argument(name, value))


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            yield flag
        elif value is not None:
            for each in value if isinstance(value, list | tuple) else [value]:
                yield from (flag, str(each))


def written_argument(name: str, value: object) -> str:
    """As `--model-args` reads it, but without any key."""
    text = json.dumps(value, default=str) if isinstance(value, dict | list | tuple) else str(value)
    if _SECRET.search(f"{name}={text}"):
        text = WITHHELD
    elif isinstance(value, str) and not _reads_as_itself(value):
        text = f'"{text}"'
    return f"{name}={text}"


def _reads_as_itself(text: str) -> bool:
    try:
        return read_model_arguments(f"name={text}") == {"name": text}
    except InputError:
        return False


def _own_files(tasks: Sequence[str]) -> dict[str, list[Path]]:
    """By the variable that names them, those of the user's files that these tasks rest on."""
    benchmarks, languages = zip(*map(parse_task, tasks), strict=True)
    codes = {ENGLISH, *(language.code for language in languages)}
    codes |= {code.partition("-")[0] for code in codes}  # a variant inherits from its language
    wanted = {
        EXTRA_BENCHMARKS_VARIABLE: ("name", {benchmark.name for benchmark in benchmarks}),
        "MVLM_LANGUAGES": ("code", codes),
    }
    return {
        variable: [
            file
            for file in yaml_files.files_at(os.environ.get(variable, ""))
            if yaml_files.read_yaml(file)[key].strip().lower() in names
        ]
        for variable, (key, names) in wanted.items()
    }


def _text(file: Path) -> str:
    content = file.read_bytes()
    return content.decode(json.detect_encoding(content), errors="replace")

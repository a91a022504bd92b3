"""How a run was made, for other eyes: with no key or server address, and only the end of a local path."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from more_itertools import map_reduce

from ..backends.arguments import WITHHELD, written_argument
from ..pack.settings import FROM_ENGLISH, LIKELIHOOD, MAX_NEW_TOKENS, subset_mark
from ..pack.text import listed
from ..runs.run import Run, TaskRun
from ..runs.spec import CAP

_NOT_RECORDED = "not recorded"
_NO_READER = "none, as the likeliest answer is taken"
_WITHOUT_DATA = {"hub": "Hugging Face datasets", "saved": "saved replies"}

# Arguments may hold keys or private addresses, so only those that are known not to are shown.
_PUBLIC_ARGUMENTS = (
    *("pretrained", "model", "peft", "delta", "revision", "checkpoint", "dtype", "device", "transformers"),
    *("image_settings", "image_width", "image_height", "image_max_side", "min_pixels", "max_pixels"),
    *("quantization", "load_in_4bit", "load_in_8bit"),
)
# These are shown only through `written_argument`, which withholds one that has a key in it.
_FREE_ARGUMENTS = (
    *("attn_implementation", "processor", "chat_template", "size", "golds"),
    *("chat_template_args", "extra_body", "mm_processor_kwargs", "limit_mm_per_prompt"),
)
# They name the model, or say where and how fast it ran.
_NO_SETTINGS = (
    *("pretrained", "model", "base_url", "store", "device", "device_map", "trust_remote_code"),
    *("batch_size", "concurrency", "num_concurrent", "max_retries", "timeout", "vllm"),
)
_NUMBER_OR_SWITCH = re.compile(r"(?i)-?\d+(\.\d+)?|true|false|none")

_LOCAL = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\][^/\\]")
# The folders of a whole path. Their names may hold spaces, but not the punctuation that ends a clause.
_FOLDERS = re.compile(
    r"""(?<![^\s('"=]) (?:~|\.\.|[A-Za-z]:)? [/\\]+
    (?: (?:(?![.,:;)]\s) [^/\\\n])* [^\s/\\] [/\\]+ )+""",
    re.VERBOSE,
)
# lm-eval names a model's folder after its path, with "__" for each separator.
_FLATTENED_FOLDERS = re.compile(r"(?<![^\s/\\])(?:~|\.\.|[A-Za-z])?__[^/\\\n]*__")


class Source(NamedTuple):
    """A run's facts, on the page."""

    run: str
    facts: Mapping[str, str]
    tasks: Sequence[Mapping[str, str]]


def provenance(runs: Sequence[Run]) -> str:
    """The reader, prompt and data in one line, and each other setting that is not the default."""
    tasks, hide = [task for run in runs for task in run.tasks.values()], path_hider(runs)
    facts = {
        "Reader": [_NO_READER if task.spec.method == LIKELIHOOD else task.reader for task in tasks],
        "Prompt": [task.spec.prompt or _NOT_RECORDED for task in tasks],
        "Data": [data_name(task) for task in tasks],
    }
    sentences = [f"{name}: {listed(dict.fromkeys(map(hide, values)))}." for name, values in facts.items()]
    for settings, alike in map_reduce(runs, chosen_settings).items():
        whose = "" if len(alike) == len(runs) else f" of {listed(hide(run.label) for run in alike)}"
        if settings:
            sentences.append(f"Settings{whose}: {settings}.")
    return " ".join(sentences)


def data_name(task: TaskRun) -> str:
    name = task.spec.data or _WITHOUT_DATA.get(task.spec.source["kind"], _NOT_RECORDED)
    limits = [subset_mark(task.spec.subset)] if task.spec.subset else []
    if task.spec.blind:
        limits.append("without images")
    return f"{name} ({', '.join(limits)})" if limits else name


def chosen_settings(run: Run) -> str:
    """Those that are not the default and can move a score. The prompt, data and marks are named apart."""
    chosen: dict[str, object] = {"limit": run.spec.limit, "system_instruction": run.spec.system_instruction}
    for task in run.spec.tasks.values():
        if task.golds not in (None, FROM_ENGLISH):
            chosen["golds"] = task.golds
        if task.decoding.get(CAP, MAX_NEW_TOKENS) != MAX_NEW_TOKENS:
            chosen["max_new_tokens"] = task.decoding[CAP]
    chosen |= {name: value for name, value in _given_arguments(run).items() if name not in _NO_SETTINGS}
    written = [written_argument(name, value) for name, value in chosen.items() if value is not None]
    return ", ".join(map(_public_argument, written))


def source_of(run: Run) -> Source:
    arguments, specs = _model_arguments(run), run.spec.tasks.values()
    public = {name: arguments[name] for name in _PUBLIC_ARGUMENTS if arguments.get(name)}
    facts = {
        "Model": run.model,
        "Set-up": provenance([run]),
        "Back end": run.spec.backend,
        "Model settings": _assignments(public),
        "Decoding": "; ".join(dict.fromkeys(_assignments(spec.decoding) or _NOT_RECORDED for spec in specs)),
        "System instruction": run.spec.system_instruction,
        "Saved": run.date,
        "Command": "; ".join(map(_public_command, run.commands)),
        "lmeval-mvlm": ", ".join(sorted({spec.package_version for spec in specs if spec.package_version})),
        "lm-eval": run.spec.lm_eval_version,
        "Results": ", ".join(file.name for file in run.files),
    }
    known = {name: value for name, value in facts.items() if value}
    return Source(run.title, known, [_task_facts(task) for task in run.tasks.values()])


def _task_facts(task: TaskRun) -> dict[str, str]:
    return {
        "Task": task.name,
        "Version": task.spec.version,
        "Rows": f"{task.rows:,} of {task.all_rows:,}" if task.partial else f"{task.rows:,}",
        "Prompt": task.spec.prompt or _NOT_RECORDED,
        "Data": str(task.spec.source["location"]),
        "Revision": str(task.spec.source.get("revision") or ""),
        "Fingerprint": str(task.spec.source.get("fingerprint") or ""),
    }


def _assignments(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _public_command(words: Sequence[str]) -> str:
    shown = []
    for before, word in pairwise(["", *words]):
        if before == "--base-url":
            shown.append("URL")
        elif before == "--model-args":
            shown.append(shlex.quote(_public_argument(word)))
        elif word.startswith("MVLM_"):
            variable, _, places = word.partition("=")
            shown.append(f"{variable}={shlex.quote(_ends_of(places))}")
        else:
            shown.append(shlex.quote(_ends_of(word)))
    return " ".join(shown)


def _public_argument(argument: str) -> str:
    name, _, value = argument.partition("=")
    is_public = name in (*_PUBLIC_ARGUMENTS, *_FREE_ARGUMENTS) or _NUMBER_OR_SWITCH.fullmatch(value)
    return f"{name}={_ends_of(value) if is_public else WITHHELD}"


def _given_arguments(run: Run) -> dict[str, Any]:
    arguments = run.spec.model_args or {}
    if isinstance(arguments, str):
        parts = [argument.strip().partition("=") for argument in arguments.split(",") if argument]
        return {name: value for name, _, value in parts}
    return dict(arguments)


def _model_arguments(run: Run) -> dict[str, Any]:
    return {**_given_arguments(run), **(run.spec.engine or {})}


def path_hider(runs: Sequence[Run], given: Sequence[Path] = ()) -> Callable[[str], str]:
    """A function that shortens the runs' paths, and those `given`, wherever a text has them."""
    places = [*(place for run in runs for place in _places(run)), *map(str, given)]
    ends = {path: _end(path) for path in (place.rstrip("/\\") for place in places if _LOCAL.match(place))}
    # Two models, or two trainings, keep as much as tells them apart.
    models = ends.keys() & {run.model.rstrip("/\\") for run in runs}
    series = {run.series for run in runs if _LOCAL.match(run.model) and PureWindowsPath(run.series).parts[1:]}
    for rivals in (models, series):
        ends |= {path: _end(path, rivals - {path}) for path in rivals}
    longest_first = "|".join(map(re.escape, sorted(ends, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.])(?:{longest_first})")
    return lambda text: pattern.sub(lambda match: ends.get(match[0], match[0]), text)


def without_any_path(text: str, runs: Sequence[Run], given: Sequence[Path]) -> str:
    """For a text that may quote an error, and so name paths that no run records."""
    return _FLATTENED_FOLDERS.sub("", _FOLDERS.sub("", path_hider(runs, given)(text)))


def _places(run: Run) -> Iterator[str]:
    given = [run.model, *_model_arguments(run).values()]
    given += [folder for file in run.files for folder in (file.parent, file.resolve().parent)]
    for task in run.tasks.values():
        given += [task.spec.data, task.spec.prompt, task.spec.source["location"]]
    for text in map(str, given):
        yield from (text, *text.split(os.pathsep))


def _ends_of(places: str) -> str:
    """Of the local paths in a list that is separated as PATH is."""
    return os.pathsep.join(
        _end(place) if _LOCAL.match(place) else place for place in places.split(os.pathsep)
    )


def _end(path: str, others: Collection[str] = ()) -> str:
    """As few of its last parts as tell it from the others."""
    parts = PureWindowsPath(path).parts  # which knows both separators
    rivals = [PureWindowsPath(other).parts for other in others]
    kept = 1
    while kept < len(parts) - 1 and any(rival[-kept:] == parts[-kept:] for rival in rivals):
        kept += 1
    return "/".join(parts[-kept:])

"""From the model and the arguments that a user gave to a `Model`, checked before anything slow is done.

torch and transformers take seconds to import, so each is imported only once it is needed.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..pack.errors import InputError, unknown
from .arguments import (
    AUTO,
    batch_limit,
    optional_text,
    refuse_taken,
    template_arguments,
    true_or_false,
)
from .distributed import current_ranks
from .model import Model
from .request import Engine

if TYPE_CHECKING:
    from .hf.checkpoint import ModelFiles
    from .server.client import Settings

# The flags that each way to run a model takes.
_OPTIONS = {
    "--engine hf": ("dtype", "device", "batch_size"),
    "--engine vllm": ("dtype", "concurrency"),
    "--base-url": ("base_url", "concurrency"),
}
FLAGS = {name for names in _OPTIONS.values() for name in names}
_HF_PACKAGES = ("accelerate", "torch", "torchvision", "transformers")
_LOADING_ARGUMENTS = ("attn_implementation", "device", "device_map", "dtype", "revision", "trust_remote_code")


@dataclass(frozen=True)
class Choice:
    model: Model
    backend: str  # as lm-eval knows it: mvlm-hf or mvlm-api
    name: str  # the model's
    arguments: dict[str, Any]  # for the results: with `pretrained` for a checkpoint, and `model` for a server
    in_memory: bool = False


def choose_model(
    model: Any,
    options: Mapping[str, Any],
    further: Mapping[str, Any],
    engine: str | None,
    *,
    store: Path,
    vllm_log: Path,
) -> Choice:
    """`options` are the model arguments that have a flag of their own, None where it was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    way = _way_to_run(engine, given)
    refuse_taken(further, ["pretrained", "log", *given])
    given |= further
    if not isinstance(model, str | os.PathLike):
        if way != "--engine hf":
            raise InputError(f"A model in memory cannot be run with {way}. Give its name or its folder.")
        from .hf.in_memory import bare_network

        network = bare_network(model)
        name = _name_of(network.name_or_path or type(network).__name__, None)
        arguments = {key: value for key, value in given.items() if key != "processor"}
        return Choice(memory_model(network, **given), "mvlm-hf", name, arguments, in_memory=True)
    if not isinstance(given.get("processor", ""), str | int | os.PathLike):
        raise InputError("With a hub id or a folder as the model, `processor` is a hub id or a folder too.")
    if way == "--base-url":
        arguments = {"model": str(model), **given, "base_url": _addresses(given["base_url"])}
        return Choice(server_model(**arguments, store=store), "mvlm-api", str(model), arguments)
    pretrained = os.path.expanduser(model)  # noqa: PTH111 (`Path` would also respell the rest)
    arguments = {"pretrained": pretrained, **given}
    name = _name_of(pretrained, given.get("revision"))
    if way == "--engine vllm":
        return Choice(vllm_model(**arguments, store=store, log=vllm_log), "mvlm-api", name, arguments)
    return Choice(hf_model(**arguments, store=store), "mvlm-hf", name, arguments)


def _way_to_run(engine: str | None, flags: Mapping[str, Any]) -> str:
    if engine not in (None, "hf", "vllm"):
        raise unknown("engine", engine, ("hf", "vllm"))
    way = "--base-url" if "base_url" in flags and not engine else f"--engine {engine or 'hf'}"
    if stray := flags.keys() - _OPTIONS[way]:
        name = min(stray)
        fault = "needs --base-url or --engine vllm" if name == "concurrency" else f"does not go with {way}"
        raise InputError(f"--{name.replace('_', '-')} {fault}.")
    return way


def _name_of(pretrained: str, revision: object) -> str:
    if Path(pretrained).is_dir():
        # With its parent, because `checkpoint-500` or `final` alone says little.
        path = Path(pretrained).resolve()
        return Path(path.parent.name, path.name).as_posix()
    return f"{pretrained}@{revision}" if revision else pretrained


def hf_model(
    pretrained: str | Path | None = None,
    *,
    revision: str | None = None,
    processor: str | Path | None = None,
    chat_template: str | Path | None = None,
    enable_thinking: bool | None = None,
    chat_template_args: Mapping[str, Any] | str | None = None,
    dtype: str = AUTO,
    device: str = AUTO,
    device_map: str | dict[str, Any] | None = None,
    attn_implementation: str | None = None,
    batch_size: int | str = AUTO,
    trust_remote_code: bool = False,
    fast: bool = True,
    store: str | Path | None = None,
    **image_settings: Any,
) -> Model:
    """A checkpoint in this process. The engine refuses `image_settings` that its processor does not take."""
    if missing := [name for name in _HF_PACKAGES if not find_spec(name)]:
        raise InputError(
            f"Running a model in this process needs {', '.join(missing)}. "
            "Install the `hf` extra: pip install 'lmeval-mvlm[hf]'"
        )
    if not pretrained:
        raise InputError("mvlm-hf needs the model argument `pretrained`: a hub id or a folder.")
    ranks = current_ranks()
    if device_map and (device != AUTO or ranks.count > 1):
        raise InputError("`device_map` places the model itself: give no `device`, and run one process.")
    files: dict[str, Any] = {
        "pretrained": str(pretrained),
        "revision": optional_text(revision),
        "processor": optional_text(processor),
        "chat_template": optional_text(chat_template),
    }
    options: dict[str, Any] = {
        "template_arguments": template_arguments(enable_thinking, chat_template_args),
        "dtype": dtype,
        "device_map": device_map,
        "attn_implementation": optional_text(attn_implementation),
        "batch_size": batch_limit(batch_size),
        "trust_remote_code": true_or_false("trust_remote_code", trust_remote_code),
        "image_settings": image_settings,
        "fast": true_or_false("fast", fast),
    }

    def load() -> Engine:
        from .hf.device import device_for_rank
        from .hf.loading import load_engine

        return load_engine(device=device_for_rank(str(device), ranks), **files, **options)

    def has_settings_of(identity: Mapping[str, Any]) -> bool:
        used = identity.get("image_settings")
        return (
            used is not None
            and _has_image_settings(used, image_settings)
            and dtype in (AUTO, identity.get("dtype"))
            and str(device).partition(":")[0] in (AUTO, identity.get("device"))
            and identity.get("attn_implementation") == options["attn_implementation"]
            and identity.get("chat_template_args", {}) == (options["template_arguments"] or {})
            and identity.get("transformers") == version("transformers")
        )

    return Model(load, store, find_files=partial(_model_files, **files), has_settings_of=has_settings_of)


def _has_image_settings(used: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """An engine records a setting such as `size.longest_edge` with the whole of `size`."""
    entries = dict(used)
    for name, value in used.items():
        if isinstance(value, dict):
            entries |= {f"{name}.{entry}": part for entry, part in value.items()}
    names = {key.partition(".")[0] for key in given}
    return names == used.keys() and all(entries.get(key) == value for key, value in given.items())


def _is_asked_alike(identity: Mapping[str, Any], settings: "Settings", **served: Any) -> bool:
    """Of a server. `served` is what its identity must say of its model."""
    wanted = {"chat_template_args": None, "extra_body": None} | settings.identity() | served
    return all(identity.get(name) == value for name, value in wanted.items())


def _model_files(pretrained: str, **others: str | None) -> "ModelFiles":
    from .hf.checkpoint import ModelFiles

    return ModelFiles(pretrained, **others)


def memory_model(
    model: Any,
    *,
    processor: Any = None,
    chat_template: str | Path | None = None,
    enable_thinking: bool | None = None,
    chat_template_args: Mapping[str, Any] | str | None = None,
    batch_size: int | str = AUTO,
    fast: bool = True,
    autocast: str | None = None,
    **image_settings: Any,
) -> Model:
    """The caller's own network. It stores no replies: no digest of it covers all that its code may do."""
    from .hf.in_memory import InMemoryEngine, bare_network, fingerprint

    network = bare_network(model)
    if stray := image_settings.keys() & _LOADING_ARGUMENTS:
        raise InputError(f"A model in memory is used as it is, so `{min(stray)}` cannot be set.")
    if not (hasattr(processor, "image_processor") and hasattr(processor, "tokenizer")):
        given = "" if processor is None else f" A {type(processor).__name__} is not enough."
        raise InputError(
            "A model in memory needs `processor=`, as `AutoProcessor.from_pretrained` gives it, with "
            f"its image processor and tokenizer.{given}"
        )
    load = partial(
        InMemoryEngine,
        network,
        processor,
        chat_template=optional_text(chat_template),
        template_arguments=template_arguments(enable_thinking, chat_template_args),
        image_settings=image_settings,
        batch_size=batch_limit(batch_size),
        fast=true_or_false("fast", fast),
        autocast=optional_text(autocast),
        checksum=current_ranks().from_first(lambda: fingerprint(network, processor)),
    )
    return Model(load)


def server_model(
    model: str | None = None,
    base_url: str | Sequence[str] | None = None,
    *,
    store: str | Path | None = None,
    **settings: Any,
) -> Model:
    """A model on servers that speak OpenAI's chat completions. Spaces may separate their addresses."""
    from .server.client import SETTING_NAMES, Settings
    from .server.connection import KEY_VARIABLE
    from .server.engine import ServerEngine

    if stray := settings.keys() - SETTING_NAMES:
        name = min(stray)
        if "key" in name.lower() or name.lower().endswith("token"):
            raise InputError(
                f"lm-eval writes model arguments such as `{name}` to its logs and results. "
                f"Remove it, and put the key in {KEY_VARIABLE}."
            )
        error = unknown("mvlm-api argument", name, ["model", "base_url", "store", *SETTING_NAMES])
        raise InputError(f'{error} A field of the request goes in extra_body={{"NAME": VALUE}}.')
    base_urls = _addresses(base_url or "").split()
    if not model or not base_urls:
        raise InputError(
            "mvlm-api needs the model arguments `model` and `base_url`, "
            "such as model=NAME,base_url=http://127.0.0.1:8000/v1."
        )
    chosen = Settings(**settings)
    engine = ServerEngine(str(model), base_urls, chosen)
    has_settings_of = partial(_is_asked_alike, settings=chosen, model=str(model))
    return Model(lambda: engine, store, has_settings_of=has_settings_of)


def _addresses(base_url: object) -> str:
    return " ".join(map(str, base_url)) if isinstance(base_url, list | tuple) else str(base_url)


def vllm_model(pretrained: str, *, store: Path, log: Path, vllm: str = "vllm", **arguments: Any) -> Model:
    """A checkpoint on a vLLM that is started for it. Any argument that `mvlm-api` lacks is vLLM's own."""
    from .server.client import SETTING_NAMES, Settings
    from .server.vllm import VllmEngine, as_flags, find_command, serving

    if current_ranks().count > 1:
        raise InputError("Start one process. vLLM uses several GPUs with `tensor_parallel_size`.")
    settings = Settings(**{name: arguments.pop(name) for name in SETTING_NAMES if name in arguments})
    flags, command = as_flags(arguments), find_command(str(vllm))
    find_files = partial(_vllm_files, pretrained, optional_text(arguments.get("revision")))
    # A file that an argument names, such as a template, can change under that name.
    names_files = any(map(os.path.exists, (value for value in arguments.values() if isinstance(value, str))))
    running = ExitStack()

    def start() -> Engine:
        files = find_files()
        commit = files and files.checkpoint.commit
        # The last of two revisions prevails, and a branch may move while vLLM starts.
        pinned = ["--revision", commit] if commit else []
        served = running.enter_context(serving(command, pretrained, flags + pinned, log))
        checkpoint = files.checkpoint.identity() if files else {"name": pretrained}
        started = {"checkpoint": checkpoint, "arguments": arguments}
        return VllmEngine(served, settings, started, weights_known=bool(files) and not names_files)

    return Model(
        start,
        store,
        find_files=lambda: None if names_files else find_files(),
        resources=running,
        has_settings_of=partial(_is_asked_alike, settings=settings, arguments=arguments),
    )


def _vllm_files(pretrained: str, revision: str | None) -> "ModelFiles | None":
    """None without the `hf` extra, or for weights in a form that only vLLM reads.

    Stored replies are then checked against the server, as any other server's are.
    """
    folder = Path(pretrained)
    if folder.exists() and not any(folder.glob("*.safetensors")):
        return None
    # A folder in transformers' form is refused for vLLM too, as for an adapter beside its weights.
    with suppress(ImportError) if (folder / "config.json").is_file() else suppress(ImportError, InputError):
        return _model_files(pretrained, revision=revision)
    return None

"""What a checkpoint is known by: a commit on the hub, or the content of its files. It needs no torch."""

import hashlib
import json
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import list_repo_files
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
from transformers.utils.hub import cached_file

from ...pack.errors import ArgumentError, InputError
from ...pack.files import Stamp, stamp_of

CONFIG, ADAPTER_CONFIG = "config.json", "adapter_config.json"
PROCESSOR_CONFIGS = ("processor_config.json", "preprocessor_config.json")
_WEIGHT_SUFFIXES = {".safetensors", ".bin"}
_OTHER_SUFFIXES = {".json", ".jinja", ".txt", ".model", ".tiktoken", ".py"}
# A trainer saves these beside the weights. They can be larger than the weights, and decide no reply.
_TRAINER_FILE = re.compile(r"optimizer|scheduler|trainer_state|training_args|(all|train|eval)_results")

ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
_ONE_FILE, _SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
_TENSOR_SUFFIXES = {*_WEIGHT_SUFFIXES, ".pt", ".pth", ".ckpt"}
# A whole model or a shard of one. Publishers give the same weights in several of these formats.
_WHOLE_MODEL = re.compile(
    r"(model|pytorch_model|consolidated)([-.](\d+|of|[bf][fp]\d+|safetensors|bin|pth))+"
)
# The rest of what a training is resumed from.
_RESUME_FILE = re.compile(
    r"rng_state|random_states|scaler|sampler|dl_state|rank.*optimizer|pytorch_model_fsdp"
)


class Checkpoint:
    """A folder or a hub repository, held to what it was when it was opened."""

    def __init__(self, name: str, revision: str | None = None, *, weights: bool = True) -> None:
        """Without `weights`, only its processor is wanted."""
        self.name, self.commit, folder = name, revision, Path(name)
        if folder.is_file():
            raise ArgumentError(
                f"{name} is a file. Give the checkpoint's folder, {folder.absolute().parent}."
            )
        self._suffixes = _OTHER_SUFFIXES | (_WEIGHT_SUFFIXES if weights else set())
        self._stamps = self._stamp()
        configs = (CONFIG, ADAPTER_CONFIG) if weights else PROCESSOR_CONFIGS
        config = self.find(*configs)
        if folder.is_dir():
            if revision not in (None, "main"):
                raise ArgumentError(f"{name} is a folder, so it has no revision {revision!r}.")
            if not config:
                inside = sorted(path.parent for wanted in configs for path in folder.glob(f"*/{wanted}"))
                problem = f"{name} is not a transformers checkpoint: it has no {configs[0]}."
                if inside:
                    raise ArgumentError(f"{problem} Give a folder inside it, such as {inside[0]}.")
                raise InputError(problem)
            self.commit = None
        elif config:
            self.commit = config.parent.name  # the hub's cache keeps each file under snapshots/<commit>/
        else:
            raise InputError(
                f"Cannot find the model {name!r}: it is not a folder, and no {configs[0]} could be had "
                "from the Hugging Face hub or its cache. Check the name, the revision and the connection."
            )
        self.base = self._open_base() if weights else None
        # The further files of a whole model on the hub are its publisher's, and no training's.
        if weights and (self.base or folder.is_dir()):
            self._refuse_unloaded_weights(self._file_names(config.parent))

    def identity(self) -> dict[str, Any]:
        """Ask after loading: it raises if a file has been written since the checkpoint was opened."""
        own: dict[str, Any] = {"name": self.name, "commit": self.commit}
        if self.commit is None:
            try:
                own = {"sha256": _hash_files(Path(self.name), list(self._stamps))}
            except OSError as error:
                raise InputError(f"{self.name} changed while it was loaded: {error}") from error
        if self._stamp() != self._stamps:
            raise InputError(f"{self.name} changed while it was loaded. Run again once it is fully written.")
        return own | ({"base": self.base.identity()} if self.base else {})

    def find(self, *names: str) -> Path | None:
        """The first of these files that it has."""
        for name in names:
            try:
                path = cached_file(
                    self.name, name, revision=self.commit, _raise_exceptions_for_missing_entries=False
                )
            except (OSError, ValueError) as error:
                is_path = isinstance(error.__cause__ or error, HFValidationError)  # it cannot be a hub id
                cause = "there is no such folder." if is_path else error
                raise InputError(f"Cannot find the model {self.name!r}: {cause}") from error
            if path:
                return Path(path)
        return None

    def require_all_weights(self, missing: Collection[str]) -> None:
        if missing:
            raise InputError(
                f"{self.name} lacks {len(missing)} weights, such as {min(missing)}: they would be random."
            )

    def _open_base(self) -> "Checkpoint | None":
        """The model that an adapter was trained on."""
        if not (config := self.find(ADAPTER_CONFIG)):
            return None
        whole = self.find(_ONE_FILE, _SHARD_INDEX, "pytorch_model.bin", "pytorch_model.bin.index.json")
        if whole:
            raise InputError(
                f"{self.name} has both an adapter and a whole model, {whole.name}, which may or may not have "
                "the adapter merged into it. Put each in a folder of its own, and give the one that you mean."
            )
        try:
            adapter = json.loads(config.read_bytes())
            if not (name := adapter.get("base_model_name_or_path")):
                raise InputError("It names none.")
            if Path(name).resolve() == Path(self.name).resolve():
                raise InputError("It names the adapter itself.")
            return Checkpoint(name, None if Path(name).is_dir() else adapter.get("revision"))
        except (AttributeError, OSError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.name} is an adapter, and needs the model that `base_model_name_or_path` names "
                f"in its {ADAPTER_CONFIG}. {error}"
            ) from error

    def _file_names(self, folder: Path) -> list[str]:
        """Of its top level. `folder` is its own, or its snapshot in the hub's cache."""
        if self.commit:
            with suppress(OSError, httpx.HTTPError):  # offline, only what is cached can be known
                return [name for name in list_repo_files(self.name, revision=self.commit) if "/" not in name]
        return [path.name for path in folder.glob("*") if path.is_file()]

    def _refuse_unloaded_weights(self, names: list[str]) -> None:
        """transformers passes over them without a word, and so other weights would be scored."""
        shards = self._shards()
        if _ONE_FILE in names and shards.intersection(names) - {_ONE_FILE}:
            raise InputError(
                f"{self.name} has two models: {_ONE_FILE}, and the shards of {_SHARD_INDEX}. Remove one."
            )
        whole_model = shards.union(filter(_WHOLE_MODEL.fullmatch, names))
        loaded = ADAPTER_WEIGHTS if self.base else whole_model
        unloaded = [name for name in sorted(names) if _has_weights(name) and name not in loaded]
        if unloaded:
            raise InputError(
                f"{self.name} has weights that would not be loaded, in {', '.join(unloaded)}. If they were "
                "trained, merge them into the model and save it whole. If not, move them out of the folder."
            )

    def _shards(self) -> set[str]:
        if not (index := self.find(_SHARD_INDEX)):
            return set()
        try:
            return set(json.loads(index.read_bytes())["weight_map"].values())
        except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
            raise InputError(f"{self.name} has a damaged {_SHARD_INDEX}: {error}") from error

    def _stamp(self) -> dict[Path, Stamp]:
        folder = Path(self.name)
        paths = (*folder.glob("*"), *folder.glob("additional_chat_templates/*"))
        return {
            path: stamp_of(path)
            for path in sorted(paths)
            if path.is_file() and path.suffix in self._suffixes and not _TRAINER_FILE.match(path.name)
        }


def _has_weights(name: str) -> bool:
    is_trainers = _TRAINER_FILE.match(name) or _RESUME_FILE.match(name)
    return Path(name).suffix in _TENSOR_SUFFIXES and not name.startswith(".") and not is_trainers


def _hash_files(folder: Path, files: list[Path]) -> str:
    with ThreadPoolExecutor() as pool:
        listing = [
            (path.relative_to(folder).as_posix(), digest)
            for path, digest in zip(files, pool.map(_hash_file, files), strict=True)
        ]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _hash_file(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            digest.update(block)
    return digest.hexdigest()


class ModelFiles:
    """The files that the model arguments name."""

    def __init__(
        self,
        pretrained: str,
        revision: str | None = None,
        processor: str | None = None,
        chat_template: str | None = None,
    ) -> None:
        self.checkpoint = Checkpoint(pretrained, revision)
        self.processor = Checkpoint(processor, weights=False) if processor else None
        self.template = read_template(chat_template)

    def identity(self) -> dict[str, Any]:
        return {
            "checkpoint": self.checkpoint.identity(),
            "processor": self.processor and self.processor.identity(),
            "chat_template": template_digest(self.template),
        }


def read_template(given: str | None) -> str | None:
    """The template that `chat_template=` gives: Jinja, or the path of a file of it."""
    if not given or "{{" in given:
        return given
    try:
        return Path(given).expanduser().read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        raise InputError(f"`chat_template` must be a Jinja file: {error}") from error


def template_digest(template: str | None) -> str | None:
    return hashlib.sha256(template.encode()).hexdigest() if template else None

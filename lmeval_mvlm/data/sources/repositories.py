"""Datasets that the pack alone cannot open: with no card, in a folder, or cached by another library."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from posixpath import splitext
from time import sleep
from typing import TypeVar

import huggingface_hub as hub
import yaml
from huggingface_hub import errors
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from ...pack.benchmarks import Source
from ...pack.errors import InputError
from ...pack.load.hub import CARD, Parts, Repository, part_of
from ..tabular.file_types import FORMATS

HUB_FAILURES = (OSError, httpx.HTTPError, errors.HFValidationError)
SILENCE = httpx.TimeoutException
TIMEOUT_SECONDS = 10.0  # the hub's client would wait for ever

PAUSES = (1, 4, 15, 40, 80, 160)  # seconds; the hub counts requests over five minutes

T = TypeVar("T")

# Notes, hidden files, and what `datasets` keeps beside a dataset's rows.
_NOT_DATA = re.compile(r"\.txt$|(^|/)(\.|cache-\w+\.arrow$|(dataset_\w+|state|config)\.json$)")


def patiently(request: Callable[[], T]) -> T:
    """Wait out the hub's rate limit."""
    for pause in PAUSES:
        try:
            return request()
        except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
            answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if answer is None or answer.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                raise
        logging.getLogger("lm_eval.tasks.mvlm").warning("The hub is busy. Trying again in %g s.", pause)
        sleep(pause)
    return request()


def _fetch(download: Callable[..., str], filename: str) -> str:
    request = partial(download, filename=filename)
    try:
        return patiently(request)
    except RuntimeError:  # the one error of the Xet client, whose hosts a firewall may block
        usual, hub.constants.HF_HUB_DISABLE_XET = hub.constants.HF_HUB_DISABLE_XET, True
        try:
            return patiently(request)
        except (RuntimeError, ValueError) as error:
            raise ConnectionError(f"the download of {filename} failed: {error}") from None
        finally:
            hub.constants.HF_HUB_DISABLE_XET = usual


def ask_hub(source: Source) -> Exception | None:
    """Why the hub does not give the dataset, or None if it does."""
    try:
        ask = partial(hub.HfApi().dataset_info, revision=source.get("revision"), timeout=TIMEOUT_SECONDS)
        patiently(partial(ask, source["dataset"]))
    except HUB_FAILURES as error:
        return error
    return None


class Dataset(Repository):
    suffixes = FORMATS
    whole = True  # whether `files` is all that the dataset has

    def __init__(self, source: Source, offline: bool = False) -> None:
        if is_local(source):
            self._open_folder(source)
        else:
            try:
                super().__init__(source, offline)
            except errors.CachedRepoTreeNotFoundError:
                # `datasets` caches the files that it needs, and no list of the others.
                self.files, self.whole = _files_under(self.folder), False
            self.fetch = partial(_fetch, self.fetch)
        self.files = [it for it in self.files if not _NOT_DATA.search(it)]

    def _open_folder(self, source: Source) -> None:
        self.name, self.folder, self.commit = source["dataset"], Path(source["dataset"]), ""
        if "revision" in source:
            raise InputError(f"{self.name} is a folder, so `revision` does not apply.")
        self.files, self.fetch = _files_under(self.folder), lambda filename: self.folder / filename

    def parts(self) -> Parts:
        """Those that the card declares; else one for each file, because `datasets` would join them all."""
        try:
            if CARD in self.files and hub.DatasetCard.load(self.folder / CARD).data.get("configs"):
                return super().parts()
        except FileNotFoundError:  # only some of the card's files are at hand
            pass
        except (TypeError, ValueError, yaml.YAMLError) as error:
            raise InputError(f"Cannot read the configs in the {CARD} of {self.name}: {error}") from None
        by_format: dict[str, Parts] = defaultdict(lambda: {suffix: [] for suffix in FORMATS})
        for file in self.files:
            if (suffix := splitext(file)[1].lower()) in FORMATS:
                by_format[part_of(file)][suffix].append(file)
        if not by_format:
            raise InputError(f"{self.name} has no {', '.join(FORMATS)} files. A loading script is never run.")
        # The same table in two formats must not be read twice.
        return {part: next(filter(None, it.values())) for part, it in by_format.items()}


def is_local(source: Source) -> bool:
    return Path(source["dataset"]).is_absolute() and Path(source["dataset"]).is_dir()


def require_all_shards(files: list[str]) -> None:
    """A download may have been cut short, or an earlier save have left its shards behind."""
    shards = filter(None, (re.match(r"(.*?)\d+-of-(\d+)", file) for file in files))
    counts = Counter((shard[1], int(shard[2])) for shard in shards)
    if len(counts) > len({stem for stem, _ in counts}) or any(counts[it] < it[1] for it in counts):
        raise InputError(
            f"its shards do not add up to what their names say: {', '.join(files)}. "
            "Download or save the dataset again, into an empty folder."
        )


def _files_under(folder: Path) -> list[str]:
    return sorted(it.relative_to(folder).as_posix() for it in folder.rglob("*") if it.is_file())

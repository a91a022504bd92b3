"""A dataset's configs and splits, and which of them is a task's. No dataset's code is fetched."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from fnmatch import fnmatch
from functools import lru_cache, partial
from http import HTTPStatus
from pathlib import Path
from posixpath import basename, dirname, splitext
from tempfile import TemporaryDirectory
from time import sleep
from typing import TypeVar

import huggingface_hub as hub
import yaml
from huggingface_hub import errors
from huggingface_hub.utils import disable_progress_bars, httpx  # type: ignore[attr-defined]
from more_itertools import map_reduce

from ..pack.benchmarks import Benchmark, Source
from ..pack.errors import InputError
from ..pack.languages import ENGLISH, Language
from ..pack.languages.identify import closest, language_of
from ..pack.task_data import Provenance
from ..pack.text import listed, words
from ..pack.yaml_files import as_tuple
from .sources import DataFile, Stamps, draft, in_dataset, in_folders
from .tables import FORMATS

logger = logging.getLogger("lm_eval.tasks.mvlm")

CARD = "README.md"
Parts = dict[str, list[str]]  # files by "config/split"

HUB_FAILURES = (OSError, httpx.HTTPError, errors.HFValidationError)
SILENCE = httpx.TimeoutException
TIMEOUT_SECONDS = 10.0  # the hub's client would wait for ever

PAUSES = (1, 4, 15, 40, 80, 160)  # seconds; the hub counts requests over five minutes

T = TypeVar("T")

# Notes, hidden files, and what `datasets` keeps beside a dataset's rows.
_NOT_DATA = re.compile(r"\.txt$|(^|/)(\.|cache-\w+\.arrow$|(dataset_\w+|state|config)\.json$)")


class UnavailableError(InputError):
    """The hub does not give a dataset, so nothing is known of its rows."""


class Dataset:
    """A folder, or a dataset as the hub has it now or, offline, as it was last cached."""

    def __init__(self, source: Source, offline: bool) -> None:
        self.name: str = source["dataset"]
        self.whole = True  # whether `files` is all that the dataset has
        self.commit: str | None = None  # a folder has none
        self._offline = offline or hub.is_offline_mode()
        revision = source.get("revision")
        if is_local(source):
            if revision:
                raise InputError(f"{self.name} is a folder, so `revision` does not apply.")
            self.folder = Path(self.name)
            files = _files_under(self.folder)
        else:
            # This also notes the revision's commit and its list of files in the cache, for use offline.
            with disable_progress_bars():
                snapshot = hub.snapshot_download(
                    self.name,
                    repo_type="dataset",
                    revision=revision,
                    allow_patterns=CARD,
                    local_files_only=self._offline,
                )
            self.folder = Path(snapshot)
            self.commit = self.folder.name
            try:
                tree = hub.get_cached_repo_tree(repo_id=self.name, repo_type="dataset", revision=self.commit)
                files = [file.path for file in tree]
            except errors.CachedRepoTreeNotFoundError:
                # `datasets` caches the files that it needs, and no list of the others.
                files, self.whole = _files_under(self.folder), False
        self.files = [file for file in files if not _NOT_DATA.search(file)]

    def fetch(self, file: str) -> Path:
        if not self.commit:
            return self.folder / file
        download = partial(
            hub.hf_hub_download,
            repo_id=self.name,
            filename=file,
            repo_type="dataset",
            revision=self.commit,
            local_files_only=self._offline,
        )
        try:
            return Path(_with_retries(download))
        except RuntimeError as error:  # the one error of the Xet client
            advice = "If a firewall blocks Xet, set HF_HUB_DISABLE_XET=1"
            raise ConnectionError(f"the download of {file} failed: {error}. {advice}") from None

    def parts(self) -> Parts:
        """The splits that the card declares, or else one for each file. `datasets` would join them all."""
        try:
            if CARD in self.files and hub.DatasetCard.load(self.folder / CARD).data.get("configs"):
                return _parts_in_card((self.folder / CARD).read_bytes(), tuple(self.files))
        except FileNotFoundError:  # only some of the card's files are at hand
            pass
        except (TypeError, ValueError, yaml.YAMLError) as error:
            raise InputError(f"Cannot read the configs in the {CARD} of {self.name}: {error}") from None
        tables = [file for file in self.files if _format(file) in FORMATS]
        if not tables:
            raise InputError(f"{self.name} has no {', '.join(FORMATS)} files. A loading script is never run.")
        return map_reduce(tables, _part_of, reducefunc=_in_one_format)


def _format(file: str) -> str:
    return splitext(file)[1].lower()


def _in_one_format(files: list[str]) -> list[str]:
    """The same table in two formats must not be read twice."""
    best = min(map(_format, files), key=list(FORMATS).index)
    return [file for file in files if _format(file) == best]


@lru_cache(maxsize=32)  # a dataset may serve dozens of tasks
def _parts_in_card(card: bytes, files: tuple[str, ...]) -> Parts:
    """Have `datasets` read the card among empty files. That needs no request, and works offline."""
    from datasets import get_dataset_config_names, load_dataset_builder

    parts = defaultdict(list)
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for file in (root / name for name in files):
            if file.suffix.lower() in FORMATS:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
        (root / CARD).write_bytes(card)
        build = partial(load_dataset_builder, str(root), cache_dir=root / ".cache")
        for config in get_dataset_config_names(str(root)):
            for split, paths in build(config).config.data_files.items():
                names = [Path(path).relative_to(root).as_posix() for path in paths]
                # `datasets` pours de/test.tsv and en/test.tsv into one split. Here they stay apart.
                mixed = len({language_of(_part_of(name)) for name in names}) > 1
                for name in names:
                    parts[_part_of(name) if mixed else f"{config}/{split}"].append(name)
    return dict(parts)


def dataset_files(
    source: Source, benchmark: Benchmark, language: Language, failure: Exception | None, stamps: Stamps
) -> tuple[list[DataFile], Provenance]:
    """The task's files. `failure` is why the hub does not answer, and then they come from the cache."""
    task, dataset = benchmark.task(language.code), None
    try:
        dataset = _with_retries(partial(Dataset, source, offline=bool(failure)))
        parts = {_part_of(file): [file] for file in as_tuple(source.get("file", ()))}
        if not parts:
            parts = _choose(dataset.parts(), source, benchmark, language)
        fetched = [(dataset.fetch(name), name, label) for label, names in parts.items() for name in names]
        _require_all_shards([name for _, name, _ in fetched])
    except (*HUB_FAILURES, InputError) as error:
        if isinstance(error, InputError) and (not dataset or dataset.whole):
            raise
        raise _explain(failure or error, source, benchmark, language) from None
    if failure:
        logger.warning("%s: using the cached revision %s of %s.", task, dataset.commit, dataset.name)
    files, images, listed = [], source.get("images"), set(dataset.files)
    for path, name, label in fetched:
        if not dataset.commit:
            find_image = in_folders([images, path.parent, dataset.folder], stamps)
        elif images:
            find_image = in_folders([images], stamps)
        else:
            find_image = in_dataset(name, listed, dataset.fetch)
        files.append(DataFile(path, f"{dataset.name}/{name}", label, find_image))
    return files, {
        "kind": "hub" if dataset.commit else "file",
        "location": dataset.name,
        "revision": dataset.commit,
        "config": ",".join(dict.fromkeys(map(dirname, parts))),
        "split": ",".join(dict.fromkeys(map(basename, parts))),
    }


def _part_of(file: str) -> str:
    """The "config/split" that a file's own name gives."""
    # `save_to_disk` and image folders call every split's file the same, and name its folder.
    name = re.sub(r"([-_]\d{4,}(-of-.*)?|/\d+)$", "", splitext(file)[0])
    name = re.sub("^data/|/(meta)?data$", "", name)
    return name if "/" in name else f"default/{name}"


def _choose(parts: Parts, source: Source, benchmark: Benchmark, language: Language) -> Parts:
    """The parts that hold the task, or an error that lists them all."""
    config, splits = source.get("config"), as_tuple(source.get("split", ()))
    patterns = [f"{config or '*'}/{split}".lower() for split in splits or ["*"]]
    fitting = [part for part in parts if any(fnmatch(part.lower(), pattern) for pattern in patterns)]
    named = {part: language_of(part, language) for part in fitting}
    found = closest(named, language)
    # Beside parts that name their language, one that names none is probably English, unless it is asked for.
    is_asked_for = bool(config or splits)
    if not found and (is_asked_for or language.code == ENGLISH or not any(map(language_of, parts))):
        # The source may know better: its `ch` need not be Chamorro, and its `pt` may be Brazil's.
        told = filter(None, (language_of(pattern, language) for pattern in patterns))
        possible = [None, *(other for other in told if other.has_no_words or other.covers(language))]
        found = [part for part in fitting if named[part] in possible]
    if not splits and len({dirname(part) for part in found}) == 1:
        found = [part for part in found if "train" not in words(part)] or found
    # Parts that are named after the benchmark's splits are joined, if none is missing.
    pooled = [] if splits else sorted(split for part in found for split in benchmark.splits_in(part))
    if pooled:
        clear = pooled == sorted(benchmark.splits) and len(found) in (1, len(pooled))
    else:
        clear = len(found) == len(patterns)
    if clear:
        return {part: parts[part] for part in found}
    if found:
        problem = f"it is not clear which of {', '.join(found)} to use for {language.name}."
    else:
        problem = f"no part of the dataset is in {language.name} and matches {' and '.join(patterns)}."
    config, _, split = (found[0] if found else "CONFIG/SPLIT").rpartition("/")
    raise InputError(
        f"{problem} Its parts, as config/split, are: {', '.join(parts)}.", config=config, split=split
    )


def _with_retries(request: Callable[[], T]) -> T:
    """Wait out the hub's rate limit."""
    for pause in PAUSES:
        try:
            return request()
        except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
            answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if answer is None or answer.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                raise
        logger.warning("The hub is busy. Trying again in %g s.", pause)
        sleep(pause)
    return request()


def ask_hub(source: Source) -> Exception | None:
    """Why the hub does not give the dataset, or None if it does."""
    ask = partial(hub.HfApi().dataset_info, revision=source.get("revision"), timeout=TIMEOUT_SECONDS)
    try:
        _with_retries(partial(ask, source["dataset"]))
    except HUB_FAILURES as error:
        return error
    return None


def is_local(source: Source) -> bool:
    return Path(source["dataset"]).is_absolute() and Path(source["dataset"]).is_dir()


def _require_all_shards(files: list[str]) -> None:
    """A download may have been cut short, or an earlier save have left its shards behind."""
    shards = filter(None, (re.match(r"(.*?)\d+-of-(\d+)", file) for file in files))
    counts = Counter((shard[1], int(shard[2])) for shard in shards)
    leftovers = len(counts) > len({stem for stem, _ in counts})
    if leftovers or any(count < total for (_, total), count in counts.items()):
        raise InputError(
            f"some shards are missing, or are left from an earlier save: {listed(files)}. "
            "Download or save the dataset again, into an empty folder."
        )


def _files_under(folder: Path) -> list[str]:
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())


def _explain(error: Exception, source: Source, benchmark: Benchmark, language: Language) -> InputError:
    name, task = source["dataset"], benchmark.task(language.code)
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    no_dataset = dict.fromkeys(("dataset", "config", "split", "revision"))
    action, changes = "Or name a copy of your own", no_dataset | {"file": f"{task}.tsv"}
    if isinstance(error, errors.GatedRepoError):
        cause = (
            f"is gated. Ask for access at {hub.HfApi().endpoint}/datasets/{name}, "
            "then run `hf auth login` or set HF_TOKEN."
        )
    elif isinstance(error, errors.RevisionNotFoundError):
        cause = f"has no revision {source['revision']!r}."
        action, changes = "Name a commit, tag or branch that it has", {"revision": "main"}
    elif isinstance(error, errors.RepositoryNotFoundError):
        cause = "does not exist on the hub, or is private (then run `hf auth login`)."
        if similar := _similar(name, benchmark):
            cause += f" Datasets of {dirname(name)} with a similar name: {listed(similar)}."
        action = "Name the right `dataset`, or a `file`,"
        changes = {"dataset": next((other for other in similar if _names(other, benchmark)), "OWNER/NAME")}
    elif isinstance(error, errors.HFValidationError):
        cause = "is neither a folder nor an id such as OWNER/NAME."
    elif status in (401, 403):
        cause = f"was refused by the hub (HTTP {status}). Check your token with `hf auth whoami`."
    elif isinstance(error, OSError) and error.filename:
        cause = f"cannot be stored in the cache ({error}). Free some space, or set HF_HUB_CACHE."
    else:
        why = f"HTTP {status}" if status else str(error)
        if hub.is_offline_mode():
            why = "HF_HUB_OFFLINE is set"
        cause = (
            f"is not in the cache, and the hub cannot be reached ({why}). "
            f"Running `mvlm check` once with a connection caches it."
        )
    fix = draft(task, source, action, **changes)
    lines = [f"the dataset {name} {cause} To try the set-up without it, use `--data sample`."]
    if language.code != ENGLISH and benchmark.can_be_translated and benchmark.source(ENGLISH):
        command = f"mvlm translate --to {language.code} --tasks {benchmark.name} --model MODEL --base-url URL"
        lines.append(f"To make your own from the English: `{command} --out FOLDER`.")
    return UnavailableError("\n".join([*lines, fix]))


# The other datasets of a publisher, for a name that the hub does not have.


def namesakes(missing: str, benchmark: Benchmark, offline: bool) -> list[str]:
    """The publisher's datasets with the benchmark's name in theirs, unless `missing` is there after all."""
    published = _published_by(dirname(missing), offline)
    if missing.lower() in map(str.lower, published):
        return []
    return [name for name in published if _names(name, benchmark)]


def _similar(missing: str, benchmark: Benchmark) -> list[str]:
    """The publisher's datasets that name the benchmark, and then those that are spelt much the same."""
    others = {basename(name).lower(): name for name in _published_by(dirname(missing)) if name != missing}
    named = [name for name in others.values() if _names(name, benchmark)]
    near = [others[name] for name in get_close_matches(basename(missing).lower(), others, cutoff=0.5)]
    return list(dict.fromkeys(named + near))


def _published_by(owner: str, offline: bool = False) -> list[str]:
    """As the hub lists them or, failing that, the cache."""
    if owner and not offline:
        with suppress(*HUB_FAILURES):
            return sorted(dataset.id for dataset in hub.HfApi().list_datasets(author=owner, limit=1000))
    cached = Path(hub.constants.HF_HUB_CACHE).glob(f"datasets--{owner}--*")
    return sorted(f"{owner}/{folder.name.rpartition('--')[2]}" for folder in cached)


def _names(dataset: str, benchmark: Benchmark) -> bool:
    """Whether the benchmark is in the dataset's name, as in `Multi_Science-QA`, but not MME in `commerce`."""
    spelt = "[-_.]?".join(benchmark.name)
    return bool(re.search(rf"(?<![a-z]){spelt}|{spelt}(?![a-z])", basename(dataset), re.IGNORECASE))

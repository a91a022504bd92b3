"""A dataset's configs and splits, and which of them is a task's. No dataset's code is fetched."""

import logging
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from difflib import get_close_matches
from fnmatch import fnmatch
from functools import partial
from http import HTTPStatus
from pathlib import Path
from posixpath import dirname, splitext
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any, TypeVar

import huggingface_hub as hub
import yaml
from huggingface_hub import errors
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from ..pack.benchmarks import Benchmark, Source
from ..pack.errors import InputError
from ..pack.language_id import language_of
from ..pack.languages import ENGLISH, Language
from ..pack.tasks import parse_task
from ..pack.text import words
from ..pack.yaml_files import as_tuple
from .columns import splits_in
from .sources import draft
from .tables import FORMATS

CARD = "README.md"
Parts = dict[str, list[str]]  # files by "config/split"

HUB_FAILURES = (OSError, httpx.HTTPError, errors.HFValidationError)
SILENCE = httpx.TimeoutException
TIMEOUT_SECONDS = 10.0  # the hub's client would wait for ever

PAUSES = (1, 4, 15, 40, 80, 160)  # seconds; the hub counts requests over five minutes

T = TypeVar("T")

# Notes, hidden files, and what `datasets` keeps beside a dataset's rows.
_NOT_DATA = re.compile(r"\.txt$|(^|/)(\.|cache-\w+\.arrow$|(dataset_\w+|state|config)\.json$)")


class Repository:
    """A dataset as the hub has it now or, offline, as it was last cached."""

    suffixes: Collection[str] = FORMATS

    def __init__(self, source: Source, offline: bool = False) -> None:
        import huggingface_hub as hub  # takes a second, which a folder does without

        self.name, offline = source["dataset"], offline or hub.is_offline_mode()
        repo = {"repo_id": self.name, "repo_type": "dataset"}
        repo["revision"] = source.get("revision")
        # This also notes the revision's commit and its list of files in the cache, for use offline.
        card = partial(hub.snapshot_download, allow_patterns=CARD, **repo)
        self.folder = Path(card(local_files_only=offline))
        self.commit = repo["revision"] = self.folder.name
        self.fetch: Any = partial(hub.hf_hub_download, **repo, local_files_only=offline)
        self.files = [file.path for file in hub.get_cached_repo_tree(**repo)]

    def parts(self) -> Parts:
        """Have `datasets` read the card among empty files. That needs no request, and works offline."""
        from datasets import get_dataset_config_names, load_dataset_builder

        parts = defaultdict(list)
        with TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            for file in (root / it for it in self.files):
                if file.suffix.lower() in self.suffixes:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.touch()
            if CARD in self.files:
                shutil.copy(self.folder / CARD, root)
            build = partial(load_dataset_builder, str(root), cache_dir=root / ".cache")
            for config in get_dataset_config_names(str(root)):
                for split, paths in build(config).config.data_files.items():
                    names = [Path(it).relative_to(root).as_posix() for it in paths]
                    # `datasets` pours de/test.tsv and en/test.tsv into one split. Here they stay apart.
                    mixed = len({language_of(part_of(it)) for it in names}) > 1
                    for it in names:
                        parts[part_of(it) if mixed else f"{config}/{split}"].append(it)
        return parts


def part_of(file: str) -> str:
    """The "config/split" that a file's own name gives."""
    # `save_to_disk` and image folders call every split's file the same, and name its folder.
    name = re.sub(r"([-_]\d{4,}(-of-.*)?|/\d+)$", "", splitext(file)[0])
    name = re.sub("^data/|/(meta)?data$", "", name)
    return name if "/" in name else f"default/{name}"


def choose(parts: Parts, source: Source, of: Benchmark, ours: Language) -> list[str]:
    config, splits = source.get("config"), as_tuple(source.get("split", ()))
    wanted = [f"{config or '*'}/{split}".lower() for split in splits or "*"]
    found = [it for it in parts if any(fnmatch(it.lower(), way) for way in wanted)]
    # Beside parts that name their language, one that names none is no translation until it is named.
    plain = config or splits or ours.code == ENGLISH or not any(map(language_of, parts))
    unnamed = [it for it in found if plain and not language_of(it)]
    found = [it for it in found if language_of(it) is ours] or unnamed
    if not splits and len({dirname(it) for it in found}) == 1:
        found = [it for it in found if "train" not in words(it)] or found
    pooled = sorted(split for it in found for split in splits_in(it, of) if not splits)
    # Parts that are named after the benchmark's splits are joined, if none is missing.
    counts = (1, len(pooled)) if pooled else (len(wanted),)
    if len(found) in counts and pooled in ([], sorted(of.splits)):
        return found
    has = f"no clear choice among {', '.join(found)}" if found else "nothing"
    problem = f"the dataset has {has} for {ours.name} at {' and '.join(wanted)}."
    config, _, split = [*found, "CONFIG/SPLIT"][0].rpartition("/")
    listed = f"As config/split, it has: {', '.join(parts)}."
    raise InputError(f"{problem} {listed}", config=config, split=split)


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


def explain_hub(task: str, source: Source, error: Exception) -> InputError:
    name = source["dataset"]
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    no_dataset = dict.fromkeys(("dataset", "config", "split", "revision"))
    action, changes = "Or name a copy of your own", no_dataset | {"file": f"{task}.tsv"}
    if isinstance(error, errors.GatedRepoError):
        cause = (
            f"is gated. Ask for access at {hub.HfApi().endpoint}/datasets/{name}, "
            f"then run `hf auth login` or set HF_TOKEN.{_similar(name)[1]}"
        )
    elif isinstance(error, errors.RevisionNotFoundError):
        cause = f"has no revision {source['revision']!r}."
        action, changes = (
            "Name a commit, tag or branch that it has",
            {"revision": "main"},
        )
    elif isinstance(error, errors.RepositoryNotFoundError):
        nearest, listing = _similar(name)
        cause = f"does not exist on the hub, or is private (then run `hf auth login`).{listing}"
        action = "Name the right `dataset`, or a `file`,"
        changes = {"dataset": nearest or "OWNER/NAME"}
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
    ways = f"To try the set-up without it, use `--data sample`.{_translating(task)}"
    return InputError(f"the dataset {name} {cause} {ways}\n{fix}")


def _translating(task: str) -> str:
    benchmark, language = parse_task(task)
    if language.code == ENGLISH or not benchmark.source(ENGLISH):
        return ""
    command = f"mvlm translate --to {language.code} --tasks {benchmark.name}"
    return f"\nTo make your own from the English: `{command} --model MODEL --base-url URL --out FOLDER`."


def _similar(name: str) -> tuple[str | None, str]:
    """The publisher's dataset with the nearest name, and a sentence that lists the near ones."""
    owner, _, short = name.rpartition("/")
    if not owner:
        return None, ""
    try:
        found = [it.id for it in hub.HfApi().list_datasets(author=owner, limit=1000)]
    except HUB_FAILURES:
        return None, ""
    ids = {it.rpartition("/")[2].lower(): it for it in found if it != name}
    near = get_close_matches(short.lower(), ids, n=5, cutoff=0.5)
    # `POPE-translated` says more about `multi-pope` than `multi-mme` does.
    sharing = [it for it in ids if words(short)[-1] in words(it)]
    similar = [ids[it] for it in dict.fromkeys(sharing[:5] + near)]
    if not similar:
        return None, ""
    sentence = f" Datasets of {owner} with a similar name: {', '.join(similar)}."
    return ids[sharing[0]] if sharing else None, sentence

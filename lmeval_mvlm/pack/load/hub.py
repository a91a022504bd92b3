"""A dataset's configs and splits, and which of them is a task's. No dataset's code is fetched."""

import re
import shutil
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from posixpath import dirname, splitext
from tempfile import TemporaryDirectory
from typing import Any

from ..benchmarks import Benchmark, Source
from ..declarations import as_tuple
from ..errors import InputError
from ..languages import ENGLISH, Language
from .names import language_of, splits_in, words
from .tables import FORMATS


CARD = "README.md"
Parts = dict[str, list[str]]  # files by "config/split"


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

"""What is asked of one benchmark in one language: its rows or a subset of them, and their prompts.

`mvlm run` and lm-eval's task class both use this.
"""

import hashlib
import math
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from ..pack.benchmarks import Benchmark, parse_task
from ..pack.errors import InputError
from ..pack.grouping import asking_order, cluster_labels, evenly_spread
from ..pack.images import Picture
from ..pack.items import Item, Items
from ..pack.languages import ENGLISH, Language
from ..pack.likelihood import Offer
from ..pack.prompts import Content, Prompt, content_of, own_prompt, published_texts, task_prompt, with_images
from ..pack.settings import BLIND, CLOZE, ENGLISH_PROMPT, LIKELIHOOD, SUBSET, Settings, setting_marks
from ..pack.task_data import TaskData
from .load import Loader
from .matching import OUT_OF_STEP, Matcher

SEED = 0  # of subsets
_NO_FILE = "this package has no instruction in its language"

_Cluster = list[Item]  # rows that are asked together or not at all


def require_method_fits(name: str, settings: Settings) -> None:
    if settings.method == LIKELIHOOD and parse_task(name)[0].kind.has_open_questions:
        raise InputError(
            f"{name} asks for short answers, and --method likelihood needs a fixed list of answers. "
            "Run it with --method generate."
        )


class Task:
    def __init__(self, name: str, loader: Loader, settings: Settings) -> None:
        self.name, self.settings = name, settings
        self.benchmark, self.language = parse_task(name)
        require_method_fits(name, settings)
        self._own_prompt = own_prompt(settings.prompt, name)
        self._data = loader.load(self.benchmark, self.language, settings)
        if cause := self._why_in_english():
            self._data = self._data.noting(f"it is asked with the English instruction, because {cause}")
        # Results describe the whole data, even those of a subset.
        self.metadata = self._data.metadata(settings)
        if self._own_prompt:
            self.metadata |= self._own_prompt.record()
        items = self._data.items
        if settings.subset:
            drawn = _subset(loader, self.benchmark, self.language, settings)
            items = [item for item in items if item.position in drawn]
            if not items:
                raise InputError(f"{name} has no row in this subset. Ask for a larger one.")
        self.items = asking_order(items, self.benchmark)

    def _why_in_english(self) -> str:
        """Why its instruction is the English one, if it is and the user has not chosen that."""
        own = self._own_prompt.texts if self._own_prompt else {}
        if self.language.code == ENGLISH or self.benchmark.kind.frame_key in own:
            return ""
        if published := published_texts(self.benchmark, self.language, self.settings.prompt):
            translated = self.language.code in published.get("languages", ())
            return (
                ""
                if translated or self.settings.prompt == CLOZE
                else "the benchmark's published prompt is English"
            )
        return _NO_FILE if self.language.has_no_words else ""

    @property
    def notes(self) -> list[str]:
        """What a reader of its score must know of its data."""
        return list(self._data.source.get("notes", ()))

    @property
    def marks(self) -> list[str]:
        settings = self.settings
        return setting_marks(self.metadata["sample"], settings.subset, settings.blind, settings.method)

    @property
    def system(self) -> str | None:
        """The system text of the user's prompt file."""
        return (self._own_prompt and self._own_prompt.texts.get("system")) or None

    @property
    def pictures(self) -> dict[str, Picture]:
        """By digest."""
        return self._data.pictures

    def prompt(self, item: Item) -> Prompt:
        if self._own_prompt:
            text = self._own_prompt.build(self.benchmark, item)
        else:
            text = task_prompt(self.benchmark, item, self.language, self.settings.prompt)
        return with_images(text, item, self.settings.blind)

    def content(self, item: Item) -> Content:
        """The text, images and places of its request."""
        text, digests = self.prompt(item)
        return content_of(text, [self.pictures[digest] for digest in digests])

    def offer(self, item: Item) -> Offer:
        """The answers whose likelihood is asked for."""
        texts = published_texts(self.benchmark, self.language, self.settings.prompt)
        if self._own_prompt:
            texts |= self._own_prompt.texts
        kind = self.benchmark.kind
        return kind.offer(item, self.language, self.settings.prompt, texts.get(kind.frame_key, ""))

    def docs(self, limit: int | None = None) -> list[dict[str, Any]]:
        """lm-eval's docs. Each has all that is needed to score its line of a sample log on its own."""
        about: dict[str, Any] = {"benchmark": self.benchmark.name, "language": self.language.code}
        about |= {
            key: self.metadata[key] for key in (SUBSET, BLIND, "prompt", "sample") if key in self.metadata
        }
        if self._why_in_english() == _NO_FILE or (self._own_prompt and self._own_prompt.asks_yes_or_no):
            about["frame"] = ENGLISH_PROMPT
        if self.settings.method == LIKELIHOOD:
            about["method"] = LIKELIHOOD
        return [item.to_doc() | about for item in self.items[:limit]]


# A subset is a seeded share of the images: the first ones of an order that depends on the data alone.


def _subset(loader: Loader, benchmark: Benchmark, language: Language, settings: Settings) -> set[int]:
    """The positions of its rows. One language draws the images, and the others follow it."""
    task, share = benchmark.task(language.code), settings.subset or 1
    if (task, share) not in loader.subsets:
        leader = loader.leader(benchmark, language)
        try:
            reference = loader.as_given(benchmark, leader)
        except InputError as error:
            raise InputError(f"A subset of {task} needs the data in {leader.name}. {error}") from None
        if leader.code == language.code:
            rows = draw(reference.items, benchmark, share)
        else:
            drawn = _subset(loader, benchmark, leader, settings)
            rows = _follow(loader.load(benchmark, language, settings), reference, drawn, share)
        loader.subsets[task, share] = rows
    return loader.subsets[task, share]


def draw(items: Items, benchmark: Benchmark, share: float, seed: int = SEED) -> set[int]:
    """The positions of the rows in the subset. At least one image is taken, and one of each subtask."""

    def sort_key(cluster: _Cluster) -> tuple[int, str, bytes]:
        name = min(label for row in cluster for label in _labels(row, benchmark))
        question = min(row.question for row in cluster)
        return len(cluster), question, hashlib.sha256(f"{seed}/{name}".encode()).digest()

    strata = defaultdict(list)
    for cluster in sorted(_clusters(items, benchmark), key=sort_key):
        categories = {row.category for row in cluster}
        if benchmark.splits:
            categories = {split for category in categories for split in category.split(",")}
        strata[tuple(sorted(categories))].append(cluster)
    queue = []  # each cluster, after the share from which on it is taken
    for stratum, clusters in sorted(strata.items()):
        random = Random(f"{seed}/{stratum}")
        turn = random.random()
        # A subtask is scored on its own. Any other stratum is rounded up or down by chance, or rare
        # categories would weigh too much.
        start = 0 if benchmark.subtasks else random.random()
        # Any share then has its part of the images with many questions, and of each kind of question.
        spread = evenly_spread(clusters, turn)
        queue += [((rank + start) / len(clusters), cluster) for rank, cluster in enumerate(spread)]
    queue.sort(key=lambda entry: entry[0])
    count = max(math.ceil(round(share * len(queue), 9)), len(strata) if benchmark.subtasks else 1)
    return {row.position for _, cluster in queue[:count] for row in cluster}


def _follow(data: TaskData, reference: TaskData, drawn: set[int], share: float) -> set[int]:
    """The positions of a translation's rows on the images that were drawn from the reference."""
    benchmark, partners = data.benchmark, _partners(data, reference)
    by_image = {label: item for item in reference.items if item.images for label in _labels(item, benchmark)}
    lookalikes = _Lookalikes(reference)

    def on_images(rows: Items) -> list[Item]:
        return [by_image[label] for row in rows for label in _labels(row, benchmark) if label in by_image]

    def counterparts(cluster: _Cluster) -> list[Item]:
        # The very same picture is surer than a partner, which a lost row may have shifted.
        if same := on_images(cluster):
            return same
        if paired := [partners[row.id] for row in cluster if row.id in partners]:
            return paired
        originals = tuple(lookalikes.original(data.pictures[digest]) for digest in cluster[0].images)
        return on_images([replace(cluster[0], images=originals)])

    taken, unknown = set(), []
    for cluster in _clusters(data.items, benchmark):
        known = counterparts(cluster)
        if not known:
            unknown += cluster
        elif any(row.position in drawn for row in known):
            taken |= {row.position for row in cluster}
    return taken | draw(unknown, benchmark, share)


def _partners(data: TaskData, reference: TaskData) -> dict[str, Item]:
    """By id, the reference's row with the same question."""
    if "alignment" in data.source:
        by_id = {item.id: item for item in reference.items}
        return {item.id: by_id[item.key] for item in data.items if item.key}
    # The reference is not English, or was not at hand as the data loaded.
    pairing = Matcher(data.items, reference.items, data.benchmark).best()
    if not pairing or data.benchmark.parallel is False:
        return {}
    return {row.id: partner for row, partner, difference in pairing.pairs if difference != OUT_OF_STEP}


class _Lookalikes:
    def __init__(self, reference: TaskData) -> None:
        self._pictures = reference.pictures.values()

    @cached_property
    def _thumbnails(self) -> tuple[list[Picture], Any]:
        sound = [picture for picture in self._pictures if not picture.fault()]
        return sound, np.array(list(map(_thumbnail, sound)))

    def original(self, picture: Picture) -> str:
        """The digest of the reference's image that the picture is a copy of, or else its own."""
        sound, thumbnails = self._thumbnails
        if not sound:
            return picture.digest
        distances = ((thumbnails - _thumbnail(picture)) ** 2).sum(axis=1)
        nearest: Picture = sound[distances.argmin()]
        return nearest.digest if nearest.is_like(picture) else picture.digest


def _thumbnail(picture: Picture) -> Any:
    return np.asarray(picture.decode(64).resize((12, 12)), np.float32).ravel()


def _labels(item: Item, benchmark: Benchmark) -> list[str]:
    """Of its images, or its own if it has none. Subtasks share a few pictures, and are drawn apart."""
    return [f"{item.category if benchmark.subtasks else ''}/{name}" for name in item.images or [item.id]]


def _clusters(items: Items, benchmark: Benchmark) -> list[_Cluster]:
    """As `Item.cluster`, but within subtasks, and for rows that will be set aside too."""
    labels = cluster_labels(items, [_labels(item, benchmark) for item in items])
    clusters = defaultdict(list)
    for item, label in zip(items, labels, strict=True):
        clusters[label].append(item)
    return list(clusters.values())

"""A task's data from any `data` setting."""

import logging
import os
from contextlib import suppress
from fnmatch import filter as matching
from functools import partial
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from ..pack.benchmarks import SUITE, Benchmark, Source
from ..pack.errors import InputError
from ..pack.files import Stamp, stamp_of
from ..pack.images import Picture
from ..pack.languages import ENGLISH, Language, get_language, languages
from ..pack.settings import GIVEN, SAMPLE, Settings
from ..pack.task_data import TaskData
from ..pack.tasks import expand, groups, parse_task, tasks
from ..pack.yaml_files import as_tuple
from ..translate.workbook import read_sheet
from .align import aligned
from .groups import note_on_short_circles
from .image_files import ImageFinder, in_dataset, in_folders
from .matching import UNCHECKED, is_copy, with_english_golds
from .overlay import TAKEN_FROM_ENGLISH, as_english_is_asked, lay_over, translated_task
from .rows import GuardedBuilder, UntidyBuilder
from .sources import TRANSLATION, NoDataError, resolve_source, settle
from .tables import open_table, table_of

logger = logging.getLogger("lm_eval.tasks.mvlm")

_TEXT_ONLY_ADVICE = (
    "\nWith `text_only: true` in a `data` YAML file, golds, subtasks and images come from the English task."
)

_File = tuple[Path, str, str, ImageFinder]  # with its name and its label


class Loader:
    """Reads each task of one `data` setting once. Their images go when it and its tasks have gone."""

    def __init__(self, data: str | None, download: bool = True) -> None:
        self.data = data
        self._loaded: dict[str, TaskData] = {}
        self._checked: dict[tuple[str, str], TaskData] = {}  # by task and `golds` setting
        self._subsets: dict[tuple[str, float], set[int]] = {}  # by task and share
        self._sheets: dict[str, Any] = {}  # one workbook serves all of a language's tasks
        self._images: dict[Path, Stamp] = {}  # each place where one was looked for
        # A hub that did not answer one task is not waited for again by each of the others.
        self._no_hub: Exception | None = None if download else ConnectionError("downloads are off")

    @property
    def pictures(self) -> dict[str, Picture]:
        return {digest: it for loaded in self._loaded.values() for digest, it in loaded.pictures.items()}

    def images_changed(self) -> bool:
        return any(stamp_of(file) != stamp for file, stamp in self._images.items())

    def try_hub_again(self) -> None:
        self._no_hub = None

    def source(self, benchmark: Benchmark, language: Language) -> Source | None:
        """Where the task's rows are, or None if the data has none."""
        try:
            source = resolve_source(benchmark, language.code, self.data)
        except NoDataError:
            return None
        return None if SAMPLE in source and not language.sample else source

    def load(self, benchmark: Benchmark, language: Language, settings: Settings) -> TaskData:
        """The rows that are asked, or an InputError that says what is wrong."""
        key = benchmark.task(language.code), settings.golds
        if key not in self._checked:
            loaded = self._check(benchmark, language, settings)
            english = None if language.code == ENGLISH else self._english_at_hand(benchmark)
            self._checked[key] = aligned(loaded, language, english)
        return self._checked[key]

    def subset(self, benchmark: Benchmark, language: Language, settings: Settings) -> set[int]:
        """The positions of the subset's rows."""
        from .subset import draw, follow  # scipy is slow to import

        task, share = benchmark.task(language.code), settings.subset or 1
        if (task, share) not in self._subsets:
            first = self.leader(benchmark, language)
            try:
                reference = self.inspect(benchmark, first)
            except InputError as error:
                raise InputError(f"A subset of {task} is drawn from {first.name}. {error}") from None
            if first.code == language.code:
                rows = draw(reference.items, benchmark, share)
            else:
                drawn = self.subset(benchmark, first, settings)
                rows = follow(self.load(benchmark, language, settings), reference, drawn, share)
            self._subsets[task, share] = rows
        return self._subsets[task, share]

    def leader(self, benchmark: Benchmark, language: Language) -> Language:
        """The language that a subset is drawn from: the first that the data has."""
        every = map(get_language, [ENGLISH, *benchmark.languages, *languages()])
        return next(it for it in every if it.code == language.code or self.source(benchmark, it))

    def _check(self, benchmark: Benchmark, language: Language, settings: Settings) -> TaskData:
        task, given = benchmark.task(language.code), self.inspect(benchmark, language)
        laid_over = "english" in given.source
        try:
            if laid_over:
                english = self.load(benchmark, get_language(ENGLISH), settings)
                loaded = as_english_is_asked(given, english).scorable()
            else:
                loaded = checked(partial(self.inspect, benchmark), language, settings)
                if note := note_on_short_circles(loaded.items):
                    loaded = loaded.noting(note)
            held = language.code != ENGLISH and settings.golds != GIVEN
            seen_to = benchmark.kind.answers_are_words and not laid_over  # by `checked`
            if held and not seen_to and (originals := self._english_at_hand(benchmark)):
                refuse_copy(loaded, originals, language)
        except InputError as error:
            mendable = any(fault.kind in TAKEN_FROM_ENGLISH for fault in given.unscorable)
            advice = _TEXT_ONLY_ADVICE if mendable and language.code != ENGLISH and not laid_over else ""
            raise InputError(f"{task}: {error}{advice}") from None
        if extra := [fault.id for fault in given.doubts if fault.kind == "not_in_english"]:
            message = "%s: %d translated rows have no English row and are not asked (first: %s)."
            logger.warning(message, task, len(extra), ", ".join(extra[:3]))
        return loaded

    def _english_at_hand(self, benchmark: Benchmark) -> TaskData | None:
        """A copy is not worth a download of its own: a report that has both languages sees it too."""
        english = get_language(ENGLISH)
        with suppress(InputError):
            source = self.source(benchmark, english) or {}
            if benchmark.task(ENGLISH) in self._loaded or "dataset" not in source:
                return self.inspect(benchmark, english)
        return None

    def inspect(self, benchmark: Benchmark, language: Language) -> TaskData:
        """As `load`, but rows that cannot be scored are kept, and listed in `unscorable`."""
        task = benchmark.task(language.code)
        if task not in self._loaded:
            source = resolve_source(benchmark, language.code, self.data)
            if SAMPLE in source:
                from .sample import sample_rows  # Pillow is slow to import

                table = table_of("the sample", sample_rows(benchmark, language))
                origin = {"kind": SAMPLE, "location": SAMPLE, "revision": None}
                self._loaded[task] = UntidyBuilder(benchmark, language, source).read([table], origin)
            elif TRANSLATION in source:
                self._loaded[task] = self._translated(source[TRANSLATION], benchmark, language)
            else:
                self._loaded[task] = self._from_tables(source, benchmark, language)
        return self._loaded[task]

    def _translated(self, file: str, benchmark: Benchmark, language: Language) -> TaskData:
        if file not in self._sheets:
            self._sheets[file] = read_sheet(Path(file)).entries
        english = self.inspect(benchmark, get_language(ENGLISH))
        return translated_task(english, self._sheets[file], language, file)

    def _from_tables(self, source: Source, benchmark: Benchmark, language: Language) -> TaskData:
        task = benchmark.task(language.code)
        english = self.inspect(benchmark, get_language(ENGLISH)) if source.get("text_only") else None
        try:
            loaded = self._read(source, benchmark, language)
            return lay_over(loaded, english, source) if english else loaded
        except ValueError as error:
            advice = (
                f" {settle(task, source, error)}" if isinstance(error, InputError) and error.settings else ""
            )
            raise InputError(f"{task}: {error}{advice}") from None

    def _read(self, source: Source, benchmark: Benchmark, language: Language) -> TaskData:
        if "dataset" in source:
            files, origin = self._dataset_files(source, benchmark, language)
        else:
            found, origin = locate(source, benchmark, language, None)
            files = [(*it, self._in_folders(source.get("images"), it[0].parent)) for it in found]
        declared = (*source.get("columns", {}).values(), *benchmark.columns.values())
        names = [name for it in declared for name in as_tuple(it or ())]
        builder = GuardedBuilder(benchmark, language, source)
        builder.finders = {name: finder for _, name, _, finder in files}
        if source.get("text_only"):
            builder.needed = ["question", "options"]
        return builder.read([open_table(*file[:3], language, names) for file in files], origin)

    def _in_folders(self, *folders: Path | str | None) -> ImageFinder:
        find = in_folders(*folders)

        def watching(path: str) -> Path:
            for file in (Path(folder, path) for folder in folders if folder):
                if file not in self._images:
                    self._images[file] = stamp_of(file)
            return find(path)

        return watching

    def _dataset_files(
        self, source: Source, benchmark: Benchmark, language: Language
    ) -> tuple[list[_File], dict[str, Any]]:
        # The hub's libraries take a second to import, which tasks that read files do without.
        from .hub import (
            HUB_FAILURES,
            SILENCE,
            Dataset,
            ask_hub,
            explain_hub,
            is_local,
            patiently,
            require_all_shards,
        )

        task, local = benchmark.task(language.code), is_local(source)
        failure = None if local else self._no_hub or ask_hub(source)
        if isinstance(failure, SILENCE):
            self._no_hub = failure
        dataset = None
        try:
            dataset = patiently(partial(Dataset, source, offline=bool(failure)))
            found, origin = locate(source, benchmark, language, dataset)
            require_all_shards([name for _, name, _ in found])
        except (*HUB_FAILURES, InputError) as error:
            if isinstance(error, InputError) and (not dataset or dataset.whole):
                raise
            raise explain_hub(task, source, failure or error) from None
        if failure:
            logger.warning("%s: using the cached revision %s of %s.", task, dataset.commit, dataset.name)
        images, listed = source.get("images"), set(dataset.files)

        def finder(path: Path, name: str) -> ImageFinder:
            if local:
                return self._in_folders(images, path.parent, dataset.folder)
            return self._in_folders(images) if images else in_dataset(name, listed, dataset.fetch)

        files = [(path, f"{dataset.name}/{name}", label, finder(path, name)) for path, name, label in found]
        return files, origin | ({"kind": "file", "revision": None} if local else {})


def checked(read: Any, ours: Language, settings: Settings) -> TaskData:
    """The rows that are asked, with their golds. `read` gives a language's data as it is."""
    data: TaskData = read(ours)
    translated = ours.code != ENGLISH and data.benchmark.parallel is not False
    if translated and data.benchmark.kind.answers_are_words and settings.golds != GIVEN:
        try:
            english = read(get_language(ENGLISH))
        except InputError:
            return data.noting(f"{UNCHECKED}: English cannot be had").scorable()
        refuse_copy(data, english, ours)
        data = with_english_golds(data, english)
    return data.scorable()


def refuse_copy(ours: TaskData, english: TaskData, language: Language) -> None:
    if is_copy(ours.items, english.items, language):
        raise InputError(f"Every question of {ours.source['location']} is in English.")


def locate(
    source: Source, benchmark: Benchmark, language: Language, dataset: Any
) -> tuple[list[tuple[Path, str, str]], dict[str, Any]]:
    """Each file with its name and label, and what the results record about them."""
    given = as_tuple(source.get("file", ()))
    if not dataset:
        origin = {"kind": "file", "location": os.pathsep.join(given), "revision": None}
        return [(Path(it), it, Path(it).stem) for it in given], origin
    from .hub import choose, part_of

    parts = {part_of(it): [it] for it in given} or dataset.parts()
    chosen = list(parts) if given else choose(parts, source, benchmark, language)
    origin = {"kind": "hub", "location": dataset.name, "revision": dataset.commit}
    for key, step in (("config", dirname), ("split", basename)):
        origin[key] = ",".join(dict.fromkeys(map(step, chosen)))
    files = [(file, label) for label in chosen for file in parts[label]]
    return [(Path(dataset.fetch(filename=it[0])), *it) for it in files], origin


def select(typed: str, loader: Loader) -> list[str]:
    """The tasks that `--tasks` names. Beyond the paper's, a wildcard takes only those that the data has."""
    names, suite = [], expand([SUITE])
    for name in typed.lower().replace(",", " ").split():
        if set(name).isdisjoint("*?["):
            names.append(name)
            continue
        found = expand(matching([*tasks(), *groups()], name))
        if not (found := [task for task in found if task in suite or loader.source(*parse_task(task))]):
            raise InputError(f"{name!r} matches no task that the data has. `mvlm tasks` lists the tasks.")
        names += found
    if not names:
        raise InputError("`tasks` names no task. `mvlm` is the whole suite.")
    return expand(names)


def held_by(loader: Loader) -> list[str]:
    """The tasks that the data has. Of the hub's and the sample's, only the paper's."""
    found, suite = [], expand([SUITE])
    for task, (benchmark, language) in tasks().items():
        source, declared = loader.source(benchmark, language), benchmark.source(language.code) or {}
        own = source and SAMPLE not in source and not (declared and declared.items() <= source.items())
        if own or (source and task in suite):
            found.append(task)
    if not found and loader.data:
        for file in sorted(Path(loader.data).glob("*.yaml")):
            raise InputError(f"{loader.data} has no task's file. Did you mean {file}?")
    return found

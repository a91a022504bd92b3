"""A task's data from any `data` setting."""

import fnmatch
import logging
from contextlib import suppress
from pathlib import Path

from ..pack.benchmarks import SUITE, Benchmark, Source, codes_in, expand, groups, parse_task, tasks
from ..pack.errors import InputError, unknown
from ..pack.files import stamp_of
from ..pack.grouping import grouping_of, set_clusters
from ..pack.images import Picture
from ..pack.languages import ENGLISH, Language, get_language, is_known_code, languages
from ..pack.languages.identify import language_of
from ..pack.settings import GIVEN, SAMPLE, Settings
from ..pack.task_data import Provenance, TaskData
from ..translate.workbook import Sheet, read_sheet
from .align import ids_pair, pair_with_english, set_own_keys, with_checked_golds, with_english_keys
from .columns import names_in
from .matching import NOT_IN_ENGLISH
from .overlay import TAKEN_FROM_ENGLISH, as_english_is_asked, lay_over, translated_task
from .rows import RowReader
from .sources import (
    TRANSLATION,
    DataFile,
    NoDataError,
    Stamps,
    draft_fix,
    files_of,
    local_files,
    resolve_source,
    tasks_named_by,
)
from .tables import PlainTables, open_table

logger = logging.getLogger("lm_eval.tasks.mvlm")

_TEXT_ONLY_ADVICE = (
    "\nTo take the gold answers, subtasks and images from the English task instead, "
    "give this task `text_only: true` in a `data` YAML file."
)


class Loader:
    """Reads each task of one `data` setting once. The images stay on disk while it or a task is in use."""

    def __init__(self, data: str | None, download: bool = True) -> None:
        self.data = data
        self._given: dict[str, TaskData] = {}  # by task
        self._asked: dict[tuple[str, str], TaskData] = {}  # by task and `golds` setting
        self.subsets: dict[tuple[str, float], set[int]] = {}  # the positions of rows, by task and share
        self._sheets: dict[str, Sheet] = {}  # one workbook serves all of a language's tasks
        self._plain_tables = PlainTables()
        self._stamps: Stamps = {}
        self._looked_up: dict[str, tuple[Benchmark, Language, Source | None]] = {}  # by task
        # A hub that did not answer one task is not waited for again by each of the others.
        self._no_hub: Exception | None = None if download else ConnectionError("downloads are off")

    @property
    def pictures(self) -> dict[str, Picture]:
        return {digest: picture for data in self._given.values() for digest, picture in data.pictures.items()}

    def is_stale(self) -> bool:
        """Whether a file that it has read has changed since, or a task's rows are now elsewhere."""
        if any(stamp_of(file) != stamp for file, stamp in self._stamps.items()):
            return True
        fresh = Loader(self.data)
        with suppress(InputError):  # loading will say what is wrong
            for task in self._looked_up:
                fresh.source(*parse_task(task))
        return fresh._looked_up != self._looked_up

    def try_hub_again(self) -> None:
        self._no_hub = None

    def source(self, benchmark: Benchmark, language: Language) -> Source | None:
        """Where the task's rows are, or None if the data has none."""
        source = None
        with suppress(NoDataError):
            source = resolve_source(benchmark, language.code, self.data)
        self._looked_up.setdefault(benchmark.task(language.code), (benchmark, language, source))
        return None if source and SAMPLE in source and not language.sample else source

    def as_given(self, benchmark: Benchmark, language: Language) -> TaskData:
        """The rows as they are given. Those that cannot be scored are kept, and listed in `unscorable`."""
        task = benchmark.task(language.code)
        if task not in self._given:
            self._given[task] = self._read_task(benchmark, language)
        return self._given[task]

    def load(self, benchmark: Benchmark, language: Language, settings: Settings) -> TaskData:
        """The rows that are asked, with their keys and clusters, or an InputError that says what is wrong."""
        task = benchmark.task(language.code)
        if (task, settings.golds) not in self._asked:
            given = self.as_given(benchmark, language)
            try:
                data = self._as_asked(given, language, settings)
            except InputError as error:
                raise InputError(f"{task}: {error}{_advice(given, language)}") from None
            set_clusters(data.items, benchmark, language.code, has_images=True)
            if extra := [fault.id for fault in given.warnings if fault.kind == NOT_IN_ENGLISH]:
                message = "%s: %d translated rows have no English row and are not asked (first: %s)."
                logger.warning(message, task, len(extra), ", ".join(extra[:3]))
            self._asked[task, settings.golds] = data
        return self._asked[task, settings.golds]

    def leader(self, benchmark: Benchmark, language: Language) -> Language:
        """The language that a subset is drawn from: the first that the data has."""
        named = codes_in(tasks_named_by(self.data))
        candidates = map(get_language, [ENGLISH, *benchmark.languages, *languages(), *named, language.code])
        return next(
            other for other in candidates if other.code == language.code or self.source(benchmark, other)
        )

    def _as_asked(self, given: TaskData, language: Language, settings: Settings) -> TaskData:
        benchmark = given.benchmark
        if language.code == ENGLISH:
            data = _scorable(given)
            set_own_keys(data.items)
            # Translations refer to the rows as given, even if some are set aside.
            return data.recording({"alignment": {"by": "id", "copy": False, "english": given.fingerprint}})

        is_translation = benchmark.parallel is not False
        checked = is_translation and settings.golds != GIVEN
        # Keys alone are not worth a download: a report that has both languages aligns them.
        download = checked and benchmark.kind.answers_are_words
        english = self._english(benchmark, download) if is_translation else None
        if given.is_laid_over:
            data = as_english_is_asked(
                given, self.load(benchmark, get_language(ENGLISH), settings)
            ).scorable()
        else:
            data = _scorable(with_checked_golds(given, english) if checked else given)
        if english:
            data = with_english_keys(data, language, english)
            if checked and data.source["alignment"]["copy"]:
                raise InputError(
                    f"Every question of {data.source['location']} is in English, not {language.name}."
                )
        return data

    def _english(self, benchmark: Benchmark, download: bool) -> TaskData | None:
        english = get_language(ENGLISH)
        with suppress(InputError):
            on_hub = "dataset" in (self.source(benchmark, english) or {})
            if download or not on_hub or benchmark.task(ENGLISH) in self._given:
                return self.as_given(benchmark, english)
        return None

    def _read_task(self, benchmark: Benchmark, language: Language) -> TaskData:
        # Nearly any three letters are some language's code, so `pope_dee` is a task.
        if not self.source(benchmark, language) and not is_known_code(language.code):
            raise unknown(
                "task", benchmark.task(language.code), list(map(benchmark.task, benchmark.languages))
            )
        source = resolve_source(benchmark, language.code, self.data)
        for file in files_of(source):
            self._stamps.setdefault(file, stamp_of(file))
        if SAMPLE in source:
            from .sample import sample_task  # Pillow is slow to import

            return sample_task(benchmark, language, source)
        if TRANSLATION in source:
            return self._from_workbook(source[TRANSLATION], benchmark, language)
        if source.get("dataset", "") == benchmark.about.get("inferred"):
            return self._from_publisher(source, benchmark, language)
        return self._from_tables(source, benchmark, language)

    def _from_workbook(self, file: str, benchmark: Benchmark, language: Language) -> TaskData:
        if file not in self._sheets:
            self._sheets[file] = read_sheet(Path(file))
        english = self.as_given(benchmark, get_language(ENGLISH))
        return translated_task(english, self._sheets[file], language, file)

    def _from_publisher(self, source: Source, benchmark: Benchmark, language: Language) -> TaskData:
        """Read a dataset whose name is a guess. If there is none, try the publisher's similar ones."""
        from . import hub

        try:
            return self._from_tables(source, benchmark, language)
        except hub.UnavailableError as error:
            missing, (problem, _, advice) = source["dataset"], str(error).partition("\n")
        found, reasons, all_seen = {}, [], True
        for name in hub.namesakes(missing, benchmark, offline=bool(self._no_hub)):
            try:
                found[name] = self._translation(source | {"dataset": name}, benchmark, language)
                reasons.append(f"{name} matches the English rows.")
            except InputError as error:
                reasons.append(f"{name} cannot be used: {str(error).splitlines()[0]}")
                all_seen = all_seen and not isinstance(error, hub.UnavailableError)
        if len(found) != 1 or not all_seen:
            raise InputError("\n".join([problem, *reasons, advice]))
        name, data = found.popitem()
        note = (
            f"the hub has no {missing}, so the data is {name}, "
            "the only dataset of that publisher that matches the English rows"
        )
        return data.noting(note).recording({"in_place_of": missing})

    def _translation(self, source: Source, benchmark: Benchmark, language: Language) -> TaskData:
        """The rows of a dataset that nobody named, if they pair with the English ones."""
        named = language_of(source["dataset"])
        data = self._from_tables(source | {"in_language": named is language}, benchmark, language)
        english = self.as_given(benchmark, get_language(ENGLISH))
        if not pair_with_english(data, english, by_ids=ids_pair(data, english)):
            raise InputError("its rows do not match the English ones.")
        return data

    def _from_tables(self, source: Source, benchmark: Benchmark, language: Language) -> TaskData:
        task = benchmark.task(language.code)
        english = self.as_given(benchmark, get_language(ENGLISH)) if source.get("text_only") else None
        try:
            files, provenance = self._files(source, benchmark, language)
            data = _credited(self._read_files(files, provenance, benchmark, language, source), language)
            return lay_over(data, english, source) if english else data
        except ValueError as error:
            message = f"{task}: {error}"
            if isinstance(error, InputError) and error.settings:
                message += f" {draft_fix(task, source, error.settings)}"
            raise (type(error) if isinstance(error, InputError) else InputError)(message) from None

    def _files(
        self, source: Source, benchmark: Benchmark, language: Language
    ) -> tuple[list[DataFile], Provenance]:
        if "dataset" not in source:
            return local_files(source, self._stamps)
        from . import hub  # its libraries take a second to import, which tasks that read files do without

        failure = None if hub.is_local(source) else self._no_hub or hub.ask_hub(source)
        if isinstance(failure, hub.SILENCE):
            self._no_hub = failure
        return hub.dataset_files(source, benchmark, language, failure, self._stamps)

    def _read_files(
        self,
        files: list[DataFile],
        provenance: Provenance,
        benchmark: Benchmark,
        language: Language,
        source: Source,
    ) -> TaskData:
        from_english = ("answer", "image", "category") if source.get("text_only") else ()
        reader = RowReader(benchmark, language, source, optional=from_english)
        declared = names_in(benchmark.columns) | names_in(source.get("columns", {}))
        tables = []
        for file in files:
            table = open_table(file.path, file.name, file.label, language, declared)
            table = self._plain_tables.of(table, file.path, benchmark, language)
            columns = reader.finder.find(table)
            reader.finder.refuse_ignored_columns(table, columns)
            reader.add(table, columns, reader.rows(table, columns), file.find_image)
            tables.append(table)
        data = reader.finish(provenance)
        reader.finder.refuse_mixed_files(tables, columns)
        return data


def _credited(data: TaskData, language: Language) -> TaskData:
    """Say whose a translation is, where it is not one of the benchmark's own languages."""
    translator = data.benchmark.about.get("translated_by", {}).get(language.code)
    dataset = (data.benchmark.source(language.code) or {}).get("dataset")
    if not translator or data.source["location"] != dataset:
        return data
    return data.noting(f"the translation is {dataset}, by {translator}")


def _scorable(data: TaskData) -> TaskData:
    data = data.scorable()
    return data.noting(*grouping_of(data.benchmark).run_notes(data.items))


def _advice(given: TaskData, language: Language) -> str:
    mendable = any(fault.kind in TAKEN_FROM_ENGLISH for fault in given.unscorable)
    return _TEXT_ONLY_ADVICE if mendable and language.code != ENGLISH and not given.is_laid_over else ""


def select(typed: str, loader: Loader) -> list[str]:
    """The tasks that `--tasks` names. Beyond the paper's, a wildcard takes only those that the data has."""
    names, suite = [], expand([SUITE])
    for name in typed.lower().replace(",", " ").split():
        if set(name).isdisjoint("*?["):
            names.append(name)
            continue
        matching = expand(fnmatch.filter([*tasks(), *tasks_named_by(loader.data), *groups()], name))
        held = [task for task in matching if task in suite or loader.source(*parse_task(task))]
        if not held:
            raise InputError(f"{name!r} matches no task that the data has. `mvlm tasks` lists the tasks.")
        names += held
    if not names:
        raise InputError("`tasks` is empty. Name a task such as pope_de, or `mvlm` for the whole suite.")
    return expand(names)


def held_by(loader: Loader) -> list[str]:
    """The tasks that the data has. The hub and the sample count as having only the paper's tasks."""
    held, suite = [], expand([SUITE])
    for task in dict.fromkeys([*tasks(), *tasks_named_by(loader.data)]):
        benchmark, language = parse_task(task)
        if source := loader.source(benchmark, language):
            declared = benchmark.source(language.code)
            built_in = SAMPLE in source or (declared and declared.items() <= source.items())
            if task in suite or not built_in:
                held.append(task)
    if not held and loader.data and (yaml_files := sorted(Path(loader.data).glob("*.yaml"))):
        raise InputError(
            f"{loader.data} has no file that is named after a task. Did you mean {yaml_files[0]}?"
        )
    return held

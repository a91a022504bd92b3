"""The work of `mvlm translate`: load the English, fill each language's workbook, and list it in data.yaml."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ..backends.request import Engine
from ..pack.benchmarks import Benchmark, parse_task
from ..pack.errors import InputError
from ..pack.files import locked, replacing
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.settings import SAMPLE, read_settings
from ..translate import TaskTexts, TextKey, Use, uses_of
from ..translate.checks import TranslationChecker
from ..translate.translator import Translator
from ..translate.update import current_sheet, update_workbook
from .load import Loader, held_by, select
from .sources import DATA_FILE, DEFAULT, HUB, TRANSLATION, read_data_file

_HEADING = "# Give this file as `data`. `default` is where the English and all other tasks come from."


@dataclass(frozen=True)
class TranslatingModel:
    name: str
    engine: Engine


@dataclass(frozen=True)
class WorkbookSummary:
    """What became of one language."""

    workbook: Path
    tasks: list[str]
    texts: int
    edited: int
    flagged: int
    flags: Counter[str]  # the texts with each kind
    requests: int
    refusals: Counter[str]  # the requests with each cause
    outdated_rows: list[int]  # translated rows whose English the data no longer has
    ignored: list[str]  # other sheets and files, which may hold corrections


def translate(
    languages: Sequence[Language],
    tasks: str | None,
    data: str | None,
    model: TranslatingModel | None,
    out: Path,
) -> Iterator[WorkbookSummary]:
    data_file = out / DATA_FILE
    data = read_settings({"data": data}).data
    loader = Loader(data or (str(data_file.resolve()) if data_file.exists() else None))
    benchmarks = _benchmarks(tasks, loader)
    # Whatever can stop the command does so before a request is paid for.
    for benchmark in benchmarks:
        if benchmark.kind.has_open_questions:
            raise InputError(
                f"Cannot translate {benchmark.name}: its gold answers are free text, and a translated answer "
                "may not be what the image shows. Leave it out with --tasks."
            )
        if ENGLISH not in benchmark.languages and benchmark.parallel is False:
            raise InputError(
                f"Cannot translate {benchmark.name}: it has no English. Leave it out with --tasks."
            )
    _lines_to_add(data_file, data, benchmarks, languages)
    english = [TaskTexts(loader.as_given(benchmark, get_language(ENGLISH))) for benchmark in benchmarks]
    uses = uses_of(english)
    with _locked(out):
        for language in languages:
            summary = _translate_into(language, english, uses, model, out)
            if added := _lines_to_add(data_file, data, benchmarks, [language]):
                _append(data_file, added)
            yield summary


def _translate_into(
    language: Language,
    english: Sequence[TaskTexts],
    uses: Mapping[TextKey, Use],
    model: TranslatingModel | None,
    out: Path,
) -> WorkbookSummary:
    path = out / _workbook_name(language)
    store = out / f"unfinished-{language.code}"  # the replies that are not in the workbook yet
    checker = TranslationChecker(language)
    sheet = current_sheet(path)
    translator = Translator(model.engine, model.name, store, checker) if model else None
    new = translator.translate(english, sheet.entries) if translator else {}
    sheet = current_sheet(path, sheet)  # a reviewer may have saved it while the model worked
    flaws = update_workbook(path, sheet, english, uses, new, checker)
    entries = sheet.entries
    outdated = {key for texts in english for key in texts.outdated(entries)} - uses.keys()
    if translator and store.exists():
        shutil.rmtree(store)  # or the next call would get the same faulty replies from it
    return WorkbookSummary(
        workbook=path,
        tasks=[texts.benchmark.task(language.code) for texts in english],
        texts=len(uses),
        edited=sum(entries[key].edited for key in uses),
        flagged=len(flaws),
        flags=Counter(flaw.kind for text_flaws in flaws.values() for flaw in text_flaws),
        requests=translator.requests if translator else 0,
        refusals=translator.refusals if translator else Counter(),
        outdated_rows=sorted(entries[key].rows[0] for key in outdated),
        ignored=sheet.ignored,
    )


def _benchmarks(tasks: str | None, loader: Loader) -> list[Benchmark]:
    if tasks:
        return list(dict.fromkeys(parse_task(task)[0] for task in select(tasks, loader)))
    held = [benchmark for benchmark, language in map(parse_task, held_by(loader)) if language.code == ENGLISH]
    if not held:
        raise InputError(
            f"{loader.data} has no English task to translate, such as a file {{benchmark}}_en.tsv."
        )
    return held


def _workbook_name(language: Language) -> str:
    return f"{language.code}.xlsx"


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)

    def refuse() -> None:
        raise InputError(f"Another `mvlm translate` is using {folder}. Wait for it to end.")

    with locked(folder, on_wait=refuse):
        yield


def _lines_to_add(
    path: Path, data: str | None, benchmarks: Sequence[Benchmark], languages: Sequence[Language]
) -> list[str]:
    """What `data.yaml` lacks for these tasks."""
    lines = []
    if path.exists():
        default, entries = read_data_file(path)
        # Lines cannot be added to a file that is indented, or all in braces.
        is_plain = any(line.startswith(f"{DEFAULT}:") for line in path.read_text("utf-8-sig").splitlines())
        if not (default and is_plain and any(TRANSLATION in entry for entry in entries.values())):
            raise InputError(f"{path} was not written by `mvlm translate`. Choose another folder for --out.")
        same = (default, str(path.resolve()), str((path.parent / Path(default).expanduser()).resolve()))
        if data and data not in same:
            raise InputError(
                f"{path} takes its English from {default}, not from {data}. If that has moved, "
                f"change its `{DEFAULT}` line. Otherwise choose another folder for --out."
            )
    else:
        entries = {}
        lines += [_HEADING, f"{DEFAULT}: {json.dumps(_seen_from(path.parent, data), ensure_ascii=False)}"]
    for language, benchmark in product(languages, benchmarks):
        task, workbook = benchmark.task(language.code), _workbook_name(language)
        if task not in entries:
            lines.append(f"{task}: {{{TRANSLATION}: {workbook}}}")
        elif entries[task] != {TRANSLATION: workbook}:
            raise InputError(f"{path} takes {task} from elsewhere. Remove that entry, or leave the task out.")
    return lines


def _seen_from(folder: Path, data: str | None) -> str:
    """The `data` setting as a relative path, since the folder goes to reviewers and to other machines."""
    if data is None or data == SAMPLE:
        return data or HUB
    try:
        relative = Path(os.path.relpath(data, folder.resolve())).as_posix()
    except ValueError:  # it is on another drive
        return data
    return f"./{relative}" if relative in (HUB, SAMPLE) else relative


def _append(path: Path, lines: list[str]) -> None:
    """Lines are only added, so that a user's own stay."""
    earlier = [path.read_text("utf-8-sig").rstrip("\n")] if path.exists() else []
    with replacing(path) as draft:
        draft.write_text("\n".join([*earlier, *lines, ""]), "utf-8")

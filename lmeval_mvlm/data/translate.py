"""The work of `mvlm translate`: load the English, fill each language's workbook, and list it in data.yaml."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ..backends.request import Engine
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.files import replacing
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.settings import read_settings
from ..pack.tasks import parse_task
from ..translate.checks import TranslationChecker
from ..translate.translator import Translator
from ..translate.workbook import TaskTexts, TextKey, Use, read_sheet, update_workbook, uses_of
from .load import Loader, held_by, select
from .sources import DATA_FILE, DEFAULT, HUB, TRANSLATION, read_data_file

_HEADING = "# Give this file as `data`. `default` is where the English and all other tasks come from.\n"
_DEFAULT_LINE = re.compile(rf"^{DEFAULT}:.*$", re.MULTILINE)


@dataclass(frozen=True)
class Model:
    name: str
    engine: Engine


@dataclass(frozen=True)
class Outcome:
    """What became of one language."""

    workbook: Path
    tasks: list[str]
    texts: int
    edited: int
    flagged: int
    flags: Counter[str]  # the texts with each kind
    requests: int
    refusals: Counter[str]  # the requests with each cause


def translate(
    languages: Sequence[Language], tasks: str | None, data: str | None, model: Model | None, out: Path
) -> Iterator[Outcome]:
    data_file = out / DATA_FILE
    data = read_settings({"data": data}).data
    loader = Loader(data or (str(data_file.resolve()) if data_file.exists() else None))
    benchmarks = _benchmarks(tasks, loader)
    # Whatever can stop the command does so before a request is paid for.
    _data_file_text(data_file, data, benchmarks, languages)
    english = [TaskTexts(loader.inspect(benchmark, get_language(ENGLISH))) for benchmark in benchmarks]
    uses = uses_of(english)
    with _locked(out):
        for language in languages:
            outcome = _translate_into(language, english, uses, model, out)
            with replacing(data_file) as draft:
                draft.write_text(_data_file_text(data_file, data, benchmarks, [language]), "utf-8")
            yield outcome


def _translate_into(
    language: Language,
    english: Sequence[TaskTexts],
    uses: Mapping[TextKey, Use],
    model: Model | None,
    out: Path,
) -> Outcome:
    path = out / _workbook_name(language)
    store = out / f"unfinished-{language.code}"  # the replies that are not in the workbook yet
    checker = TranslationChecker(language)
    before = read_sheet(path).entries if path.exists() else {}
    translator = Translator(model.engine, model.name, store, checker) if model else None
    new = translator.translate(english, before) if translator else {}
    entries, flaws = update_workbook(path, english, uses, new, checker)
    if translator and store.exists():
        shutil.rmtree(store)  # or the next call would get the same faulty replies from it
    return Outcome(
        workbook=path,
        tasks=[texts.benchmark.task(language.code) for texts in english],
        texts=len(uses),
        edited=sum(entries[key].edited for key in uses),
        flagged=len(flaws),
        flags=Counter(flaw.kind for text_flaws in flaws.values() for flaw in text_flaws),
        requests=translator.requests if translator else 0,
        refusals=translator.refusals if translator else Counter(),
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
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        raise InputError(f"Another `mvlm translate` is using {folder}. Wait for it to end.") from None


def _data_file_text(
    path: Path, data: str | None, benchmarks: Sequence[Benchmark], languages: Sequence[Language]
) -> str:
    """The text of `data.yaml` with these tasks. Lines are only added, so that a user's own stay."""
    if path.exists():
        default, entries = read_data_file(path)
        text = path.read_text("utf-8-sig")
        if not (_DEFAULT_LINE.search(text) and any(TRANSLATION in entry for entry in entries.values())):
            raise InputError(f"{path} was not written by `mvlm translate`. Choose another folder for --out.")
    else:
        default, entries = None, {}
        text = f"{_HEADING}{DEFAULT}: {HUB}\n"
    if data and Path(data) != path.resolve():
        if default and data not in (default, str((path.parent / Path(default).expanduser()).resolve())):
            raise InputError(
                f"{path} takes its English from {default}, not from {data}. If that has moved, "
                f"change its `{DEFAULT}` line. Otherwise choose another folder for --out."
            )
        text = _DEFAULT_LINE.sub(lambda _: f"{DEFAULT}: {json.dumps(data, ensure_ascii=False)}", text)
    lines = [text.rstrip("\n")]
    for language in languages:
        entry = {TRANSLATION: _workbook_name(language)}
        for task in (benchmark.task(language.code) for benchmark in benchmarks):
            if task not in entries:
                lines.append(f"{task}: {{{TRANSLATION}: {entry[TRANSLATION]}}}")
            elif entries[task] != entry:
                raise InputError(
                    f"{path} takes {task} from elsewhere. Remove that entry, or leave the task out."
                )
    return "\n".join(lines) + "\n"

"""One call of `mvlm translate`, language by language."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..backends.contract import Engine
from ..data.added_settings import installed_settings
from ..data.declared import parse_task
from ..data.groups import held_by, select
from ..data.judging.judge import Judge
from ..data.loader import Loader
from ..data.sources.entries import DATA_FILE
from ..data.translation.sheet import read_sheet
from ..data.translation.texts import Texts
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.languages import ENGLISH, Language, get_language
from .destination import alone_in, data_file_with, replacing, store_of, workbook_of
from .rounds import Translator
from .workbook import update_workbook, uses_of


@dataclass(frozen=True)
class Model:
    name: str
    engine: Engine


@dataclass(frozen=True)
class Translated:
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
) -> Iterator[Translated]:
    data_file, data = out / DATA_FILE, installed_settings({"data": data})["data"]
    loader = Loader(data or (str(data_file.resolve()) if data_file.exists() else None))
    benchmarks = _benchmarks(tasks, loader)
    # Whatever can stop the command does so before a request is paid for.
    data_file_with(out, data, benchmarks, languages)
    english = [Texts(loader.inspect(it, get_language(ENGLISH))) for it in benchmarks]
    uses = uses_of(english)
    with alone_in(out):
        for language in languages:
            path, store, judge = workbook_of(out, language), store_of(out, language), Judge(language)
            before = read_sheet(path).entries if path.exists() else {}
            translator = Translator(model.engine, model.name, store, judge) if model else None
            new = translator.translate(english, before) if translator else {}
            entries, flaws = update_workbook(path, english, uses, new, judge)
            with replacing(data_file) as draft:
                draft.write_text(data_file_with(out, data, benchmarks, [language]), "utf-8")
            if translator and store.exists():
                shutil.rmtree(store)  # or the next call would get the same faulty replies from it
            yield Translated(
                workbook=path,
                tasks=[it.task(language.code) for it in benchmarks],
                texts=len(uses),
                edited=sum(entries[key].edited for key in uses),
                flagged=len(flaws),
                flags=Counter(flaw.kind for some in flaws.values() for flaw in some),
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

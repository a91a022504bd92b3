"""Which files hold saved replies, to which task and of which model, and the lines of other tools' logs."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from ..pack.benchmarks import PLACEHOLDER, Benchmark, benchmarks
from ..pack.errors import InputError
from ..pack.items import LETTERS
from ..pack.languages import ENGLISH, is_known_code, languages
from ..pack.text import listed
from ..runs.folder import EARLIER, REPLIES, date_of, results_beside, superseded_dates
from ..runs.logs import LogLine

# What some tasks keep of the doc beside each row's score.
_KEPT = {"index", "question_id", "question", "hint", "category", *LETTERS}
_OPTIONS = re.compile(r"(?s)(.*)\nA\. (.*\nB\. [^\n]*)(.*)")
_INSTRUCTION = re.compile(r"\nAnswer [^\n]*$")

_TABLES = (".xlsx", ".tsv", ".csv", ".txt", ".json", ".jsonl", ".parquet", ".arrow")
# lm-eval's and lmms-eval's logs have the task's name alone. VLMEvalKit puts the model's before it.
_LOG = re.compile(r"(?:\d{8}_\d{6}_)?samples_(.+?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?")
# What those tools write beside the replies. Some of these files have the replies again.
_BESIDE = re.compile(r"status|results(?:_\d{4}-.*)?|[\d_]+_results|.*_(?:acc|score|auxmatch|result)")
_SUBMISSIONS = "submissions"  # lmms-eval's folder, whose tables repeat the replies of the logs beside it
_SCORES_OF_SUBMISSION = "_dev_results.json"
_DATED_FOLDER = re.compile(r"T\d{8}")  # VLMEvalKit's, inside the model's


@dataclass(frozen=True, eq=False)
class SavedFile:
    path: Path
    task: str  # or a benchmark, if its rows say which language each is in
    english_assumed: bool  # nothing said which language it is in
    split: str = ""  # if it holds only one, as its name says
    rows: Sequence[Mapping[str, Any]] = ()  # where they have been read already, as a log's are


class Named(NamedTuple):
    task: str
    prefix: str  # what stands before the task, such as the model's name
    says_language: bool
    split: str = ""


def saved_files(
    places: Sequence[Path], task: str | None, model: str | None, out: Path | None
) -> tuple[dict[str, list[SavedFile]], list[Path]]:
    """The files to score, by model, and the files that are skipped because their names give no task."""
    found: dict[Path, tuple[Path, Named]] = {}
    unnamed = []
    for place in places:
        if not place.exists():
            raise InputError(f"{place} is not a file or a folder. Give saved replies or a sample log.")
        for path in _walk(place, out) if place.is_dir() else [place]:
            # A shell's * brings along all that lies beside the replies.
            if (place.is_dir() or places[1:]) and _holds_no_replies(path):
                continue
            named = _named(path)
            if path == place:
                named = _as_given(path, named, task)
            if named is None:
                unnamed.append(path)
            elif task is None or named.task == task or _is_task_of(named.task, task):
                found.setdefault(path.resolve(), (path, named))
            elif _is_task_of(task, named.task):
                found.setdefault(path.resolve(), (path, named._replace(task=task, says_language=True)))
    if not found:
        raise InputError(
            f"No file in {listed(map(str, places))} is named after {task or 'a task, as pope_de.tsv is'}. "
            "Rename the files, or give one file and its `--task`."
        )
    return _by_model(list(found.values()), model), unnamed


def mixes_languages(benchmark: Benchmark) -> bool:
    """Whether its dataset has all languages in one table, as other tools' replies then do."""
    return bool(benchmark.layout and benchmark.layout.mixes_languages)


def _is_task_of(task: str, benchmark: str) -> bool:
    return benchmark in benchmarks() and task.rpartition("_")[0] == benchmark


def task_in_name(stem: str) -> Named | None:
    """The longest name of a task that ends a file's name."""
    log = _LOG.fullmatch(stem)
    name, prefix = (log[1], "") if log else (stem, "(?:(?P<prefix>.*?)_)??")
    codes = {word: word for word in stem.lower().split("_") if is_known_code(word)}
    for code, language in languages().items():
        codes |= {spelling.lower(): code for spelling in (*language.aliases, language.name, code)}
    matches: list[Named] = []
    for flags in (0, re.IGNORECASE):  # two benchmarks' names may differ only in case
        for benchmark in benchmarks().values():
            matches += _named_as(benchmark, name, prefix, codes, flags)
    return min(matches, key=lambda named: len(named.prefix), default=None)


def _named_as(
    benchmark: Benchmark, name: str, prefix: str, codes: dict[str, str], flags: int
) -> Iterator[Named]:
    """Each way in which a file's name names the benchmark. `codes` has the language of each spelling."""
    codes = codes | _spellings(benchmark, benchmark.languages)
    splits = _spellings(benchmark, benchmark.splits)
    language = f"(?P<code>(?i:{'|'.join(map(re.escape, codes))}))"
    split = f"(?:_(?P<split>(?i:{'|'.join(map(re.escape, splits))})))?" if splits else ""
    for template in (benchmark.task(PLACEHOLDER), *benchmark.about.get("saved_as", ())):
        before, has_language, after = map(re.escape, template.partition(PLACEHOLDER))
        ending = before + language + after if has_language else f"{before}(?:_{language})?"
        if found := re.fullmatch(prefix + ending + split, name, flags):
            parts = defaultdict(str, found.groupdict(""))
            code = codes.get(parts["code"].lower())
            task = (
                benchmark.name if not code and mixes_languages(benchmark) else benchmark.task(code or ENGLISH)
            )
            yield Named(task, parts["prefix"], bool(code), splits.get(parts["split"].lower(), ""))


def _spellings(benchmark: Benchmark, names: Sequence[str]) -> dict[str, str]:
    """Map each way to write one of these splits or languages to its name."""
    spellings = {name: name for name in names} | benchmark.about.get("spellings", {})
    return {spelling.lower(): name for spelling, name in spellings.items() if name in names}


def _walk(folder: Path, out: Path | None) -> Iterator[Path]:
    paths, superseded = sorted(folder.iterdir()), superseded_dates(folder)
    yield from (path for path in paths if not path.is_dir() and date_of(path) not in superseded)
    for path in filter(Path.is_dir, paths):
        beside_a_run = path.name in (EARLIER, REPLIES) and any(folder.glob("**/results_*.json"))
        beside_logs = path.name == _SUBMISSIONS and any(folder.glob("*/*_samples_*.jsonl"))
        written_now = out and out.resolve() == path.resolve()
        leads_back = path.resolve() in (parent.resolve() for parent in path.absolute().parents)
        if not (beside_a_run or beside_logs or written_now or leads_back or path.name.startswith(".")):
            yield from _walk(path, out)


def _holds_no_replies(path: Path) -> bool:
    """No pickle is ever opened: loading one runs its code."""
    left_by_a_program = path.name.startswith((".", "~$"))
    holds_scores = bool(_BESIDE.fullmatch(path.stem)) or path.name.endswith(_SCORES_OF_SUBMISSION)
    return left_by_a_program or holds_scores or path.suffix.lower() not in _TABLES


def _named(path: Path) -> Named | None:
    # Our own logs say what they are, whatever they are called.
    task = _task_of_our_log(path)
    return Named(task, "", True) if task else task_in_name(path.stem)


def _as_given(path: Path, named: Named | None, task: str | None) -> Named:
    """For a file that is given by its own path, `--task` overrules the name."""
    if task and not (named and named.says_language and _is_task_of(named.task, task)):
        return named._replace(task=task, says_language=True) if named else Named(task, "", True)
    if named is None:
        raise InputError(f"Say which task {path.name} holds, with `--task`. `mvlm tasks` lists them.")
    return named


def _by_model(found: list[tuple[Path, Named]], model: str | None) -> dict[str, list[SavedFile]]:
    """A folder's name is its model's, unless the names of its files begin with different models."""
    prefixes = defaultdict(set)
    for path, named in found:
        prefixes[_home(path).name].add(named.prefix)
    models: dict[str, list[SavedFile]] = defaultdict(list)
    for path, named in sorted(found, key=lambda entry: _is_dated(entry[0])):
        prefix = named.prefix if len(prefixes[_home(path).name]) > 1 else ""
        name = model or (earlier_results(path) or {}).get("model_name") or prefix or _home(path).name
        file = SavedFile(path, named.task, not named.says_language, named.split)
        other = next((other.path for other in models[name] if _overlap(file, other)), None)
        if other is None:
            models[name].append(file)
            continue
        # VLMEvalKit links a task's latest replies into the model's folder, and keeps the earlier ones.
        superseded = (
            _is_dated(path) and not _is_dated(other) and _home(other) / other.name == _home(path) / path.name
        )
        if not superseded:
            raise InputError(
                f"{other} and {path} are both {name}'s replies to {file.task}. Give one of them."
            )
    return models


def _overlap(one: SavedFile, other: SavedFile) -> bool:
    other_splits = one.split and other.split and one.split != other.split
    return one.task == other.task and not other_splits


def _is_dated(path: Path) -> bool:
    return bool(_DATED_FOLDER.match(_folder(path).name))


def _folder(path: Path) -> Path:
    return Path(os.path.abspath(path)).parent  # noqa: PTH100 (`resolve` would follow a link)


def _home(path: Path) -> Path:
    """The model's folder."""
    folder = _folder(path)
    return folder.parent if _is_dated(path) or folder.name == _SUBMISSIONS else folder


# What is inside a sample log.


def log_documents(path: Path, decode: Callable[[str], Any] = json.loads) -> list[LogLine]:
    """One line for each document, in their order. Empty if the file is no sample log."""
    samples: dict[int, LogLine] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            if line.isspace():
                continue
            sample, where = _parsed(line, decode), f"{path}, line {number}"
            if not _is_log_line(sample):
                if not samples:
                    return []
                raise InputError(f"{where} is cut short or is not part of this sample log.")
            if _reply(sample) is None:
                raise InputError(f"{where} is not a document with a generated reply.")
            # lm-eval writes a line for each filter.
            first = samples.setdefault(sample["doc_id"], sample)
            if first is not sample and _row(first) != _row(sample):
                raise InputError(f"{path} mixes several logs. Score each on its own.")
    return [samples[place] for place in sorted(samples)]


def _is_log_line(sample: Any) -> bool:
    match sample:
        case {"doc_id": int(), "doc": dict(), "resps": _}:  # lm-eval's
            return True
        case {"doc_id": int(), "input": _, "target": _, "filtered_resps": _}:  # lmms-eval's
            return True
    return False


def is_our_log(path: Path) -> bool:
    return bool(_task_of_our_log(path))


def _task_of_our_log(path: Path) -> str | None:
    if path.suffix.lower() == ".jsonl":
        with path.open("rb") as lines:
            match _parsed(next((line for line in lines if not line.isspace()), b"")):
                case {"doc": {"benchmark": benchmark, "language": language, "gold": _}}:
                    return f"{benchmark}_{language}"
    return None


def earlier_results(log: Path) -> dict[str, Any] | None:
    if not (file := results_beside(log)):
        return None
    try:
        return dict(json.loads(file.read_bytes()))
    except (RecursionError, ValueError) as error:
        raise InputError(f"{file} is damaged ({error}). Move it away to score the log alone.") from None


def _parsed(text: Any, decode: Callable[[Any], Any] = json.loads) -> Any:
    try:
        return decode(text)
    except (RecursionError, ValueError):
        return None


def logged_rows(file: SavedFile) -> list[dict[str, Any]]:
    """The rows of another tool's sample log. Empty if the file is a plain table."""
    from ..data.tables import JSON  # our own logs do without pyarrow, which is slow to import

    suffix = file.path.suffix.lower()
    if suffix == ".jsonl":
        return [_row(sample, bool(file.split)) for sample in log_documents(file.path, JSON.decode)]
    if suffix == ".json":
        return list(map(_row, _documents_of_older_log(file.path)))
    return []


def _documents_of_older_log(path: Path) -> list[LogLine]:
    """lmms-eval once wrote a task's log as one object, and Pangea's copy of it still does."""
    match _parsed(path.read_bytes()):
        case {"logs": [{"doc_id": int(), "doc": dict(), "filtered_resps": _}, *_] as samples}:
            if None in map(_reply, samples):
                raise InputError(f"{path} has a document without a generated reply.")
            return sorted(samples, key=itemgetter("doc_id"))
    return []


def _reply(sample: LogLine) -> str | None:
    """lmms-eval leaves `resps` out where no filter changed it."""
    reply = sample.get("resps", sample.get("filtered_resps"))
    match reply:
        case [[str(first), *_]] if "filter" in sample:  # of lm-eval's `repeats`
            return first
    while isinstance(reply, list) and len(reply) == 1:
        [reply] = reply
    return reply if isinstance(reply, str) else None


def _row(sample: LogLine, of_split: bool = False) -> dict[str, Any]:
    """The document's own columns with its reply. In a log, an image is only a hash or a description."""
    if isinstance(sample.get("doc"), dict):
        columns = {column: cell for column, cell in sample["doc"].items() if column != "image"}
        return columns | {"prediction": _reply(sample)}
    scores = [score for score in sample.values() if isinstance(score, dict)]
    kept = {name: cell for score in scores for name, cell in score.items() if name in _KEPT}
    asked = {} if "question" in kept else _asked(str(sample["input"]))
    # Within a split, the benchmark's own number is unique, and is what the data has.
    index = kept.get("question_id", sample["doc_id"]) if of_split else sample["doc_id"]
    return {"index": index, "answer": sample["target"], "prediction": _reply(sample)} | asked | kept


def _asked(prompt: str) -> dict[str, str]:
    """The question and options in lmms-eval's default prompt."""
    prompt = _INSTRUCTION.sub("", prompt)
    if not (found := _OPTIONS.fullmatch(prompt)):
        return {"question": prompt}
    options = re.split(r"\n[B-Z]\. ", found[2] + found[3])
    return {"question": found[1], **dict(zip(LETTERS, options, strict=False))}

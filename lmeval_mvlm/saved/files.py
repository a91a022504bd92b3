"""Which files hold saved replies, to which task and of which model, and the lines of other tools' logs."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from ..pack.benchmarks import Benchmark, benchmarks
from ..pack.errors import InputError
from ..pack.items import LETTERS
from ..pack.languages import ENGLISH, is_known_code, languages
from ..runs.folder import EARLIER, REPLIES, date_of, results_beside, superseded_dates
from ..runs.logs import LogLine

# What some tasks keep of the doc beside each row's score.
_KEPT = {"index", "question_id", "question", "hint", "category", *LETTERS}
_OPTIONS = re.compile(r"(?s)(.*)\nA\. (.*\nB\. [^\n]*)(.*)")
_INSTRUCTION = re.compile(r"\nAnswer [^\n]*$")

_TABLES = (".xlsx", ".tsv", ".csv", ".txt", ".json", ".jsonl", ".parquet", ".arrow")
_LANGUAGE = "{language}"
# lm-eval's and lmms-eval's logs have the task's name alone. VLMEvalKit puts the model's before it.
_LOG = re.compile(r"(?:\d{8}_\d{6}_)?samples_(.+?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?")
# What those tools write beside the replies. Some of these files have the replies again.
_BESIDE = re.compile(r"status|results(?:_\d{4}-.*)?|[\d_]+_results|.*_(?:acc|score|auxmatch|result)")
_SUBMISSIONS = "submissions"  # lmms-eval's folder, whose tables repeat the replies of the logs beside it
_SCORES_OF_SUBMISSION = "_dev_results.json"
_DATED_FOLDER = re.compile(r"T\d{8}")  # VLMEvalKit's, inside the model's


def log_lines(path: Path) -> Iterator[LogLine]:
    """A log has a line for each document and filter. Nothing comes of a file that is no log."""
    is_log = False
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.isspace():
                continue
            match _parsed(line):
                case {"doc_id": int(), "doc": dict(), "resps": [[str(), *_]]} as sample:
                    is_log = True
                    yield sample
                case {"doc_id": _, "resps": _}:
                    raise InputError(f"{path}, line {number} is not a document with a generated reply.")
                case _ if is_log:
                    raise InputError(f"{path}, line {number} is cut short or is not part of this sample log.")
                case _:
                    return


def log_documents(path: Path) -> list[LogLine]:
    """One line for each document, in their order."""
    samples: dict[int, LogLine] = {}
    for sample in log_lines(path):
        if as_row(samples.setdefault(sample["doc_id"], sample)) != as_row(sample):
            raise InputError(f"{path} mixes several logs. Score each on its own.")
    return [samples[place] for place in sorted(samples)]


def is_our_log(path: Path) -> bool:
    return bool(_task_of_our_log(path))


def _task_of_our_log(path: Path) -> str | None:
    if path.suffix.lower() == ".jsonl":
        with path.open("rb") as lines:
            match _parsed(next((line for line in lines if not line.isspace()), b"")):
                case {"doc": {"benchmark": benchmark, "language": language, "gold": _}}:
                    return f"{benchmark}_{language}"
    return None


def as_row(sample: LogLine) -> dict[str, Any]:
    """The document's own columns with its reply. In a log, an image is only a hash or a description."""
    row = {column: cell for column, cell in sample["doc"].items() if column != "image"}
    return row | {"prediction": sample["resps"][0][0]}


def earlier_results(log: Path) -> dict[str, Any] | None:
    if not (file := results_beside(log)):
        return None
    try:
        return dict(json.loads(file.read_bytes()))
    except (RecursionError, ValueError) as error:
        raise InputError(f"{file} is damaged ({error}). Move it away to score the log alone.") from None


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (RecursionError, ValueError):
        return None


def logged_rows(file: "SavedFile") -> list[dict[str, Any]]:
    """Those of another tool's log. Nothing comes of a table."""
    path, suffix = file.path, file.path.suffix.lower()
    if suffix == ".json":
        return _rows_of_older_log(path)
    if suffix != ".jsonl":
        return []
    return _lmms_rows(path, bool(file.split)) or list(map(as_row, log_documents(path)))


def _rows_of_older_log(path: Path) -> list[dict[str, Any]]:
    """lmms-eval once wrote a task's log as one object, and Pangea's copy of it still does."""
    match _parsed(path.read_bytes()):
        case {"logs": [{"doc_id": int(), "doc": dict(), "filtered_resps": _}, *_] as samples}:
            in_order = sorted(samples, key=itemgetter("doc_id"))
            return [_row(each, False) | {"prediction": _reply(each, str(path))} for each in in_order]
    return []


def _lmms_rows(path: Path, of_split: bool) -> list[dict[str, Any]]:
    """In the order of their dataset. Nothing comes of a file that is no such log."""
    from ..data.tables import JSON

    rows: dict[int, dict[str, Any]] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                sample = None if line.isspace() else JSON.decode(line)
            except (RecursionError, ValueError):
                sample = line
            match sample:
                case None:
                    continue
                case {"doc_id": int(place), "input": _, "target": _, "filtered_resps": _}:
                    row = _row(sample, of_split) | {"prediction": _reply(sample, f"{path}, line {number}")}
                    if rows.setdefault(place, row) != row:
                        raise InputError(f"{path} mixes several logs. Score each on its own.")
                case _ if rows:
                    raise InputError(f"{path}, line {number} is cut short or is not part of this sample log.")
                case _:
                    break
    return [rows[place] for place in sorted(rows)]


def _reply(sample: LogLine, where: str) -> str:
    """`resps` is left out where no filter changed it."""
    reply = sample.get("resps", sample["filtered_resps"])
    while isinstance(reply, list) and len(reply) == 1:
        [reply] = reply
    if not isinstance(reply, str):
        raise InputError(f"{where} does not have one generated reply.")
    return reply


def _row(sample: LogLine, of_split: bool) -> dict[str, Any]:
    if isinstance(sample.get("doc"), dict):
        return {column: cell for column, cell in sample["doc"].items() if column != "image"}
    scores = [it for it in sample.values() if isinstance(it, dict)]
    kept = {name: it for score in scores for name, it in score.items() if name in _KEPT}
    asked = {} if "question" in kept else _asked(str(sample["input"]))
    # Within a split, the benchmark's own number is unique, and is what the data has.
    index = kept.get("question_id", sample["doc_id"]) if of_split else sample["doc_id"]
    return {"index": index, "answer": sample["target"]} | asked | kept


def _asked(prompt: str) -> dict[str, str]:
    prompt = _INSTRUCTION.sub("", prompt)
    if not (found := _OPTIONS.fullmatch(prompt)):
        return {"question": prompt}
    options = re.split(r"\n[B-Z]\. ", found[2] + found[3])
    return {"question": found[1], **dict(zip(LETTERS, options, strict=False))}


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
    """The files to score, by model, and those of the folders whose names say no task."""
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
            f"No file of {' or '.join(map(str, places[:3]))} is named as replies to {task or 'a task'}, as "
            "pope_de.tsv is. Rename them, or give one file with `--task`."
        )
    return _by_model(list(found.values()), model), unnamed


def mixes_languages(benchmark: Benchmark) -> bool:
    """Whether its dataset has all languages in one table, as other tools' replies then do."""
    return bool(benchmark.layout and benchmark.layout.mixes_languages)


def _is_task_of(task: str, benchmark: str) -> bool:
    return benchmark in benchmarks() and task.rpartition("_")[0] == benchmark


def task_in_name(stem: str) -> Named | None:
    """The longest name of a task that ends a file's name. Two benchmarks' names may differ only in case."""
    log = _LOG.fullmatch(stem)
    spelt = {word: word for word in stem.lower().split("_") if is_known_code(word)}
    spelt |= {way.lower(): code for code, it in languages().items() for way in (*it.aliases, it.name, code)}
    matches = []
    for benchmark in benchmarks().values():
        codes, splits = (
            spelt | _spellings(benchmark, benchmark.languages),
            _spellings(benchmark, benchmark.splits),
        )
        language = f"(?P<code>(?i:{'|'.join(map(re.escape, codes))}))"
        split = f"(?:_(?P<split>(?i:{'|'.join(map(re.escape, splits))})))?" if splits else "(?P<split>)"
        for name in (f"{benchmark.name}_{_LANGUAGE}", *benchmark.about.get("saved_as", ())):
            before, has_language, after = map(re.escape, name.partition(_LANGUAGE))
            ending = before + language + after if has_language else f"{before}(?:_{language})?"
            prefix = "(?P<prefix>)" if log else "(?:(?P<prefix>.*?)_)??"
            for flags in (0, re.IGNORECASE):
                if found := re.fullmatch(prefix + ending + split, log[1] if log else stem, flags):
                    parts = found.groupdict("")
                    task = benchmark.task(codes.get(parts["code"].lower(), ENGLISH))
                    if not parts["code"] and mixes_languages(benchmark):
                        task = benchmark.name
                    of_split = splits.get(parts["split"].lower(), "")
                    named = Named(task, parts["prefix"], bool(parts["code"]), of_split)
                    matches.append(((len(named.prefix), flags), named))
    return min(matches, key=lambda match: match[0])[1] if matches else None


def _spellings(benchmark: Benchmark, names: Sequence[str]) -> dict[str, str]:
    """Of its splits or its languages, by each way to write them."""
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
    if task and not (named and named.says_language and _is_task_of(named.task, task)):
        return named._replace(task=task, says_language=True) if named else Named(task, "", True)
    if named is None:
        raise InputError(f"Say which task {path.name} holds, with `--task`. `mvlm tasks` lists them.")
    return named


def _by_model(found: list[tuple[Path, Named]], model: str | None) -> dict[str, list[SavedFile]]:
    """Folders of one name are one model's, unless their files' names begin with several."""
    prefixes = defaultdict(set)
    for path, named in found:
        prefixes[_home(path).name].add(named.prefix)
    models: dict[str, list[SavedFile]] = defaultdict(list)
    for path, named in sorted(found, key=lambda it: _is_dated(it[0])):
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
    folder = _folder(path)
    return folder.parent if _is_dated(path) or folder.name == _SUBMISSIONS else folder

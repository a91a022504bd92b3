"""Make lm-eval find the tasks and back ends."""

import inspect
import logging
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ..backends.request import RunError
from ..pack.benchmarks import SUITE, benchmarks, codes_in
from ..pack.errors import InputError
from ..pack.languages import languages
from .task_files import HEADER, task_files, write_files

if TYPE_CHECKING:
    from ..data.load import Loader

# As in the `lm_eval.models` entry points of pyproject.toml.
_MODELS = {"mvlm-hf": "lmeval_mvlm.backends.lm:HuggingFaceLM", "mvlm-api": "lmeval_mvlm.backends.lm:ServerLM"}
# By `data` setting. Tasks that are loaded together share one, and so read English once.
LOADERS = ContextVar[dict[str | None, "Loader"]]("loaders")


def task_manager(metadata: Mapping[str, Any]) -> Any:
    """A task manager with our tasks alone, which saves the seconds that lm-eval takes to index its own."""
    from lm_eval.tasks import TaskManager

    add_tasks()
    return TaskManager(include_path=_task_folder(), include_defaults=False, metadata=dict(metadata))


def add_tasks() -> None:
    """Have every task manager that indexes lm-eval's own tasks index ours too."""
    from lm_eval.tasks import TaskManager

    if hasattr(TaskManager, "has_mvlm"):
        return
    initialise, match, load = TaskManager.__init__, TaskManager.match_tasks, TaskManager.load
    signature = inspect.signature(initialise)
    # Fails now, before anything is changed, if these two parameters have gone.
    signature.bind_partial(include_path=None, include_defaults=True)
    logging.getLogger("lm_eval.tasks._index").addFilter(_is_worth_logging)
    if any(Path(word).name in ("lm_eval", "lm-eval") for word in sys.orig_argv[:3]):
        sys.excepthook = partial(_without_traceback, sys.excepthook)

    @wraps(initialise)
    def initialise_with_mvlm(*args: Any, **kwargs: Any) -> None:
        call = signature.bind(*args, **kwargs)
        if call.arguments.get("include_defaults", True):
            given = call.arguments.get("include_path") or []
            folders = list(given) if isinstance(given, list | tuple) else [given]
            # lm-eval lets a later folder override an earlier one, and its own tasks come first.
            call.arguments["include_path"] = [_task_folder(), *folders]
        initialise(*call.args, **call.kwargs)

    @wraps(match)
    def match_in_any_language(manager: Any, task_list: Any, *args: Any, **kwargs: Any) -> Any:
        _index_languages(manager, task_list)
        return match(manager, task_list, *args, **kwargs)

    @wraps(load)
    def load_together(manager: Any, task_list: Any, *args: Any, **kwargs: Any) -> Any:
        _index_languages(manager, task_list)
        sharing = LOADERS.set(LOADERS.get({}))
        try:
            loaded = load(manager, task_list, *args, **kwargs)
        finally:
            LOADERS.reset(sharing)
        _mark_groups(loaded)
        return loaded

    TaskManager.__init__ = initialise_with_mvlm
    TaskManager.match_tasks = match_in_any_language
    TaskManager.load = load_together
    TaskManager.has_mvlm = True


def add_models() -> None:
    """Register our back ends with an lm-eval that does not read their entry points itself."""
    from lm_eval.api.registry import model_registry

    for name, target in _MODELS.items():
        if name not in model_registry:
            model_registry.register(name, target=target)


def _without_traceback(
    excepthook: Callable[..., None], kind: type, error: BaseException, trace: object
) -> None:
    """Under lm-eval's own command, an error that is meant for the user needs no traceback."""
    if isinstance(error, InputError | RunError):
        print(f"mvlm: {error}", file=sys.stderr)
    else:
        excepthook(kind, error, trace)


def _index_languages(manager: Any, asked: object) -> None:
    """Languages are too many to index, so one with no file gets its tasks when one of them is named."""
    index = getattr(manager, "task_index", {})
    names = asked if isinstance(asked, list | tuple) else [asked]
    absent = [name for name in names if isinstance(name, str) and name not in index]
    if SUITE in index and (codes := codes_in(absent)):
        further = type(manager)(include_path=_task_folder(codes), include_defaults=False).task_index
        for name in sorted(further.keys() - index.keys()):
            index[name] = further[name]
            manager.all_tasks.append(name)


def _task_folder(codes: Sequence[str] = ()) -> str:
    """A folder with the files of all tasks in these languages, or else in those that have a file."""
    return _temporary_folder(tuple(task_files(benchmarks(), codes or languages()).items())).name


@cache
def _temporary_folder(files: tuple[tuple[str, str], ...]) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="mvlm-tasks-")
    write_files(dict(files), Path(folder.name))
    return folder


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """lm-eval warns of each task that two folders have. That is noise where both define it alike."""
    files = [value for value in record.args or () if isinstance(value, Path) and value.is_file()]
    if len(files) != 2:
        return True
    first, second = files
    text = first.read_bytes()
    if not text.startswith(HEADER.encode()) or text != second.read_bytes():
        return True
    include = re.search(r"^include: (.+)$", text.decode(), re.MULTILINE)
    if not include:
        return False
    return (first.parent / include[1]).read_bytes() != (second.parent / include[1]).read_bytes()


def _mark_groups(loaded: Any) -> None:
    """A task can mark its own row of the table, as in `(sample)`, but cannot reach its group's."""
    # Every load comes through here, whoever's tasks it has, so no shape of it may raise.
    if not isinstance(loaded, Mapping):
        return
    for group in loaded.get("groups", {}).values():
        members = group.get_all_tasks() if hasattr(group, "get_all_tasks") else []
        marks = [task.table_mark for task in members if hasattr(task, "table_mark")]
        if marks:
            group.alias = f"{group.name} {marks[0]}"
        # A group's file names the metrics of generating, and likelihood has more.
        if members and (means := getattr(group, "aggregate_metric_list", None)):
            means += [replace(means[0], metric=name) for name in getattr(members[0], "added_metrics", ())]

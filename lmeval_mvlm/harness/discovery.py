"""Make lm-eval find the tasks and back ends."""

import inspect
import logging
import sys
from collections.abc import Callable, Collection, Mapping
from contextvars import ContextVar
from functools import cache, partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ..backends.request import RunError
from ..pack.benchmarks import SUITE, benchmarks
from ..pack.errors import InputError
from ..pack.languages import languages
from ..pack.tasks import groups, tasks
from .export import contribution
from .task_files import HEADER, task_files, write_files

if TYPE_CHECKING:
    from ..data.load import Loader

# As in the `lm_eval.models` entry points of pyproject.toml.
_MODELS = {"mvlm-hf": "lmeval_mvlm.backends.lm:HuggingFaceLM", "mvlm-api": "lmeval_mvlm.backends.lm:ServerLM"}
# By `data` setting. Tasks that are loaded together share one, and so read English once.
LOADERS = ContextVar[dict[str | None, "Loader"]]("loaders")


def task_manager(metadata: Mapping[str, Any], names: Collection[str] = ()) -> Any:
    """A task manager with our tasks alone, which saves the seconds that lm-eval takes to index its own.

    Given the `names` that will be loaded, it indexes only those and their members.
    """
    from lm_eval.tasks import TaskManager

    add_tasks()
    return TaskManager(include_path=_current_tasks(names), include_defaults=False, metadata=dict(metadata))


def add_tasks() -> None:
    """Have every task manager that indexes lm-eval's own tasks index ours too."""
    from lm_eval.tasks import TaskManager

    if hasattr(TaskManager, "_has_mvlm"):
        return
    initialise, load = TaskManager.__init__, TaskManager.load
    signature = inspect.signature(initialise)
    # Fails now, before anything is changed, if these two parameters have gone.
    signature.bind_partial(include_path=None, include_defaults=True)
    logging.getLogger("lm_eval.tasks._index").addFilter(_is_news)
    if {"lm_eval", "lm-eval"} & {Path(it).name for it in sys.orig_argv[:3]}:
        sys.excepthook = partial(_say_once, sys.excepthook)

    @wraps(initialise)
    def initialise_with_ours(*args: Any, **kwargs: Any) -> None:
        call = signature.bind(*args, **kwargs)
        if call.arguments.get("include_defaults", True):
            given = call.arguments.get("include_path") or []
            folders = list(given) if isinstance(given, list | tuple) else [given]
            # lm-eval lets a later folder override an earlier one, and its own tasks come first.
            call.arguments["include_path"] = [_current_tasks(), *folders]
            _mention_another_export(Path(inspect.getfile(TaskManager)).parent / SUITE)
        initialise(*call.args, **call.kwargs)

    @wraps(load)
    def load_together(*args: Any, **kwargs: Any) -> Any:
        sharing = LOADERS.set(LOADERS.get({}))
        try:
            loaded = load(*args, **kwargs)
        finally:
            LOADERS.reset(sharing)
        _mark_sample_groups(loaded)
        return loaded

    TaskManager.__init__, TaskManager.load, TaskManager._has_mvlm = initialise_with_ours, load_together, True


def add_models() -> None:
    """Register our back ends with an lm-eval that does not read their entry points itself."""
    from lm_eval.api.registry import model_registry

    for name, target in _MODELS.items():
        if name not in model_registry:
            model_registry.register(name, target=target)


def _say_once(usual: Callable[..., None], kind: type, error: BaseException, trace: object) -> None:
    """Under lm-eval's own command, an error that is meant for the user needs no traceback."""
    if isinstance(error, InputError | RunError):
        print(f"mvlm: {error}", file=sys.stderr)
    else:
        usual(kind, error, trace)


def _current_tasks(names: Collection[str] = ()) -> str:
    """A folder with the files of these tasks or of all, the user's own benchmarks and languages too."""
    files, members, needed = task_files(benchmarks(), languages()), groups(), list(names)
    for name in needed:
        needed += members.get(name, ())
    unused = {*tasks(), *members}.difference(needed) if names else ()
    return _written(tuple(it for it in files.items() if Path(it[0]).stem not in unused)).name


@cache
def _written(files: tuple[tuple[str, str], ...]) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="mvlm-tasks-")
    write_files(dict(files), Path(folder.name))
    return folder


def _is_news(record: logging.LogRecord) -> bool:
    """lm-eval warns of each task that two folders have. Between two generations of ours, that is noise."""
    files = [it for it in record.args or () if isinstance(it, Path) and it.is_file()]
    return len(files) != 2 or not all(it.read_bytes().startswith(HEADER.encode()) for it in files)


@cache
def _mention_another_export(folder: Path) -> None:
    for name, text in contribution().items() if (folder / f"{SUITE}.yaml").is_file() else ():
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode():
            print(
                f"lmeval-mvlm: the export in {folder} differs from the installed package (first: {name}). "
                "The package's tasks are used. Export again, or set MVLM_HOOK=0 to use the export's.",
                file=sys.stderr,
            )
            return


def _mark_sample_groups(loaded: Any) -> None:
    """A task can mark its own row of the table as a sample's, but cannot reach its group's."""
    # Every load comes through here, whoever's tasks it has, so no shape of it may raise.
    for group in loaded.get("groups", {}).values() if isinstance(loaded, Mapping) else ():
        members: list[Any] = getattr(group, "get_all_tasks", list)()
        if marks := {task.sample_mark for task in members if hasattr(task, "sample_mark")}:
            group.alias = f"{group.name} {marks.pop()}"

"""MMBench, ScienceQA, MME, POPE and AI2D in five languages for lm-evaluation-harness."""

# Every Python program imports this file through the start-up hook, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import Results, evaluate, load_run
    from .callback import MvlmCallback as MvlmCallback
    from .pack.errors import InputError
    from .pack.readers import read_choice, read_yes_no

# Without the callback, so that `import *` needs no transformers.
__all__ = ["InputError", "Results", "evaluate", "load_run", "read_choice", "read_yes_no"]
_MODULES = {
    "InputError": "pack.errors",
    "MvlmCallback": "callback",
    "Results": "api",
    "evaluate": "api",
    "load_run": "api",
    "read_choice": "pack.readers",
    "read_yes_no": "pack.readers",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]

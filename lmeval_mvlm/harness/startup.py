"""The start-up hook, which `lmeval_mvlm_startup.pth` runs in every Python program.

lm-eval has no plug-in point for tasks. This waits until a program imports lm-eval's tasks or models, and does
nothing before then. `MVLM_HOOK=0` switches it off. It imports only what Python has loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_WATCHED = {"lm_eval.tasks": "add_tasks", "lm_eval.models": "add_models"}


class _Watcher:
    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _WATCHED:
            return None
        spec = None
        for finder in sys.meta_path:
            if spec is None and finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_then_extend(module: "ModuleType") -> None:
            execute(module)
            if module.__name__ == name:
                _extend(_WATCHED[name])

        spec.loader.exec_module = execute_then_extend  # type: ignore[method-assign]
        return spec


def _extend(step: str) -> None:
    try:
        from . import discovery

        getattr(discovery, step)()
    except Exception as error:  # noqa: BLE001 (whatever a later lm-eval has changed, it must still start)
        from pathlib import Path

        # `tasks/` lies inside the package in a wheel, and beside it in a checkout.
        package = Path(__file__).parents[1]
        tasks = package / "tasks" if (package / "tasks").is_dir() else package.parent / "tasks"
        print(
            f"lmeval-mvlm could not add itself to this lm-eval ({error!r}). Pass "
            f"`--include_path {tasks}` to use its tasks, and set MVLM_HOOK=0 to silence this.",
            file=sys.stderr,
        )


if os.environ.get("MVLM_HOOK", "").lower() not in ("0", "off", "false", "no"):
    sys.meta_path.insert(0, _Watcher())

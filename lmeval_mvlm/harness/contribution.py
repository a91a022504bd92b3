"""Write the tasks into a checkout of lm-evaluation-harness, as a contribution to it."""

import re
from pathlib import Path

from ..data.declared import SUITE
from ..pack.errors import InputError
from .owned_folder import replace_own_files
from .task_files import hub_task_files

_HERE = Path(__file__).parent
_PACK = _HERE.parent / "pack"
_LINK = f"[{SUITE}]({SUITE}/README.md)"
_ROW = f"| {_LINK} | Vision-language benchmarks in English and in translation, read by rules. | Image, Text |"


def export_tasks(checkout: Path) -> Path:
    """Write `lm_eval/tasks/mvlm/` and its row in the table of tasks. Give that folder."""
    table = checkout / "lm_eval" / "tasks" / "README.md"
    if not table.is_file():
        raise InputError(f"{checkout} is not a checkout of lm-evaluation-harness: it has no {table}.")
    listed = _with_our_row(table)
    folder = table.parent / SUITE
    replace_own_files(folder, contribution())
    table.write_bytes(listed.encode())
    return folder


def contribution() -> dict[str, str]:
    code = {
        f"pack/{file.relative_to(_PACK).as_posix()}": file.read_text(encoding="utf-8")
        for file in sorted(_PACK.rglob("*"))
        if file.suffix in (".py", ".yml")
    }
    readme = (_HERE / "upstream_readme.md").read_text(encoding="utf-8")
    pack = f"lm_eval.tasks.{SUITE}.pack"
    return hub_task_files(pack, f"{pack}.task.MvlmTask") | code | {"README.md": readme}


def _with_our_row(table: Path) -> str:
    text = table.read_bytes().decode()
    if _LINK in text:
        return text
    rows = re.search(r"^## Multimodal Tasks\s+(?:\|.*\n)*\|.*\|", text, re.MULTILINE)
    if not rows:
        raise InputError(f"{table} has no table under `## Multimodal Tasks`. Add this row by hand:\n{_ROW}")
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[: rows.end()] + newline + _ROW + text[rows.end() :]

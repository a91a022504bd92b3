"""`mvlm export`"""

from pathlib import Path
from typing import Annotated

import typer


def export(
    checkout: Annotated[
        Path, typer.Argument(metavar="LM_EVAL_CHECKOUT", help="A clone of lm-evaluation-harness.")
    ],
) -> None:
    """Write the tasks into lm-eval's source, for a pull request."""
    from ..harness.export import export_tasks

    folder, *files = export_tasks(checkout)
    print(f"Wrote {checkout / folder} and its line in {', '.join(files)}.")

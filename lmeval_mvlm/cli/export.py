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

    print(f"Wrote {export_tasks(checkout)} and its row in the table of tasks.")

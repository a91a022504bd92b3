"""`mvlm check`"""

import json
from typing import Annotated

import typer

from ..pack.errors import InputError
from .options import Data, Json


def check(
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Tasks or groups, such as pope,mme_de. [default: all that the data has]"
        ),
    ] = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Find faults in the data, with no model. Exit 1: a fault would change a score.

    Example: mvlm check --data my_data
    """
    from ..data.added_settings import installed_settings
    from ..data.check import check_task
    from ..data.check.findings import describe, describe_errors
    from ..data.declared import SUITE, parse_task
    from ..data.groups import expand, held_by, select, without_overlap
    from ..data.loader import Loader

    loader = Loader(installed_settings({"data": data})["data"])
    checks = {}
    for task in select(",".join(tasks), loader) if tasks else held_by(loader):
        found = checks[task] = check_task(*parse_task(task), loader)
        if not as_json and not found.error:
            typer.echo(describe(task, found))
    for text in describe_errors({task: found.error for task, found in checks.items() if found.error}):
        typer.echo(text, err=True)
    if not checks:
        raise InputError(
            f"{loader.data} has no task to check. A task's file is named after it, as {{benchmark}}_de.tsv; "
            "a YAML file given as `data` can name any other. A benchmark of your own needs MVLM_BENCHMARKS."
        )
    suite = expand([SUITE])
    absent = [name for name in suite if name not in checks]
    if not tasks and 0 < len(absent) < len(suite):
        typer.echo(f"Not in the data: {', '.join(without_overlap(absent))}", err=True)
    if as_json:
        typer.echo(json.dumps({task: found.to_json() for task, found in checks.items()}))
    raise typer.Exit(max(found.exit_code for found in checks.values()))

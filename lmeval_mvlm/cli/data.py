"""`mvlm check` and `mvlm tasks`"""

import json
from typing import Annotated, Any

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
    from ..data.check import check_task, describe, describe_errors
    from ..data.load import Loader, held_by, select
    from ..pack.benchmarks import SUITE
    from ..pack.settings import read_settings
    from ..pack.tasks import expand, parse_task, without_overlap

    loader = Loader(read_settings({"data": data}).data)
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


def tasks(as_json: Json = False) -> None:
    """List the benchmarks, their languages and their data."""
    from ..pack.benchmarks import PAPER, SUITE, benchmarks, translations
    from ..pack.languages import languages

    listing: dict[str, Any] = {
        name: {
            "title": benchmark.title,
            "kind": benchmark.kind.name,
            "metrics": benchmark.metrics,
            "version": benchmark.version,
            "in_suite": name in PAPER,
            "languages": benchmark.languages,
            "mean_of": translations(benchmark),
            "tasks": list(map(benchmark.task, benchmark.languages)),
            "sources": {code: _described(benchmark.source(code)) for code in benchmark.languages},
        }
        for name, benchmark in benchmarks().items()
    }
    if as_json:
        typer.echo(json.dumps(listing))
        return
    for name, entry in listing.items():
        heading = f"{name}: {entry['title']}, {entry['kind']}, {entry['metrics'][0]}"
        typer.echo(f"{heading}, in {SUITE}" if entry["in_suite"] else heading)
        places: dict[str, list[str]] = {}
        for code, source in entry["sources"].items():
            places.setdefault(source["dataset"] if source else "your --data", []).append(code)
        for place, codes in places.items():
            typer.echo(f"  {' '.join(codes):<18} from {place}")
    typer.echo(
        "\nA task is {benchmark}_{language}. "
        f"With your own data, each benchmark runs in: {' '.join(languages())}.\n"
        "MVLM_BENCHMARKS and MVLM_LANGUAGES name files that add more."
    )


def _described(source: dict[str, Any] | None) -> dict[str, Any] | None:
    return source and {key: value for key, value in source.items() if key != "in_language"}

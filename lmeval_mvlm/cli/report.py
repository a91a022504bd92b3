"""`mvlm report`"""

from pathlib import Path
from typing import Annotated

import typer

from .options import Json, names_in


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN", help="What `run`, `score` or lm-eval wrote: folders, or results files."
        ),
    ],
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Write the page (.html), the table (.md, .tex, .csv, .json), the plot (.pdf, .svg) or a "
            "model card's results (.yaml). May be repeated.",
        ),
    ] = None,
    reader: Annotated[
        str, typer.Option(help="Whose readings are scored: multilingual, or vlmevalkit as in the paper.")
    ] = "multilingual",
    mean: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODES", help="The mean's languages, such as pt,nl,pl. [default: each benchmark's own]"
        ),
    ] = None,
    data: Annotated[
        str | None, typer.Option(help="Where the page's pictures are, if the run's data has moved.")
    ] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch datasets that are not cached, for the page's pictures.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the scores, and why a language loses.

    One model is shown by language. Several get a row each, with the best and its ties.

    Example: mvlm report runs/base runs/new --out report.html --out table.tex
    """
    from ..data.added_settings import installed_settings
    from ..data.loader import Loader
    from ..report import check_destination, write_report
    from ..report.formats import machine_readable, terminal
    from ..runs.opening.finding import load_runs
    from ..stats.summary import summarise

    for file in out or ():
        check_destination(file, runs)
    moved = Loader(installed_settings({"data": data})["data"], download) if data else None
    summary = summarise(load_runs(runs, reader=reader), reader, names_in(mean))
    if as_json:
        typer.echo(machine_readable.as_json(summary), nl=False)
    else:
        terminal.print_summary(summary)
    for file in out or ():
        write_report(summary, file, moved, download)
        typer.echo(f"Wrote {file}", err=True)
    if not out and not as_json:
        typer.echo("For plots, breakdowns and the items, add --out report.html", err=True)

"""`mvlm items`"""

from pathlib import Path
from typing import Annotated

import typer

from .options import names_in


def items(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="One model's output folder, or its results file.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The workbook (.xlsx) or table (.csv) to write.")],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="lost|unread|faulty",
            help="Only questions that in some language are wrong while English is right, have no answer that "
            "can be read, or have a faulty translation. May be repeated.",
        ),
    ] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODES", help="The languages to set beside English, such as es,it. [default: all]"
        ),
    ] = None,
) -> None:
    """Write questions and replies, the languages side by side.

    Example: mvlm items runs/base --only lost --out lost.xlsx
    """
    from ..report.item_choice import choose_items
    from ..report.item_sheet import check_sheet_name, write_items
    from ..runs.opening.finding import load_one

    check_sheet_name(out)
    marks = names_in(only)
    chosen, missing = choose_items(load_one(run), names_in(languages), marks)
    if missing:
        typer.echo(missing, err=True)
    written, total = write_items(chosen, out, marks)
    typer.echo(f"Wrote {written:,} of {total:,} questions to {out}.", err=True)

"""`mvlm items`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..pack.errors import InputError, unknown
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
    from ..data.declared import language_code
    from ..pack.languages import ENGLISH
    from ..report.item_sheet import MARKS, check_sheet_name, write_items
    from ..runs.opening.finding import load_one
    from ..stats.notes import listed

    marks = names_in(only)
    for mark in (mark for mark in marks if mark not in MARKS):
        raise unknown("value of --only", mark, MARKS)
    check_sheet_name(out)
    found = load_one(run)
    has = {task.language for task in found.tasks.values()}
    given = names_in(languages) or has
    codes = {code if code in has else language_code(code) for code in given}
    if absent := codes - has:
        raise InputError(f"{run} has no task in {listed(sorted(absent))}. It has {', '.join(sorted(has))}.")
    tasks = {name: task for name, task in found.tasks.items() if task.language in (ENGLISH, *codes)}
    unlogged = [task for task in tasks.values() if not task.log]
    if unlogged:
        missing = f"No items for {listed(task.name for task in unlogged)}: {unlogged[0].log_fault}."
        if len(unlogged) == len(tasks):
            raise InputError(missing)
        typer.echo(missing, err=True)
    in_english = {task.benchmark.name for task in tasks.values() if task.language == ENGLISH and task.log}
    if {"lost", "faulty"}.intersection(marks) and not in_english:
        raise InputError(f"Rows are lost or faulty beside English, and {run} has no English items.")
    written, total = write_items(replace(found, tasks=tasks), out, marks)
    typer.echo(f"Wrote {written:,} of {total:,} questions to {out}.", err=True)

"""`mvlm translate`: its options, and what it prints."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..pack.errors import InputError
from ..pack.text import listed
from .options import BaseUrl, Data

if TYPE_CHECKING:
    from ..data.translate import Model, Outcome


def translate(
    to: Annotated[list[str], typer.Option(metavar="LANGUAGES", help="Codes or names, such as pl,nl.")],
    out: Annotated[Path, typer.Option(help="The folder for the workbooks and data.yaml.", file_okay=False)],
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Benchmarks, such as pope,mme. [default: all that the data has in English]"
        ),
    ] = None,
    data: Data = None,
    model: Annotated[
        str | None,
        typer.Option(help="The translating model's name on the server. [default: none, to fill in by hand]"),
    ] = None,
    base_url: BaseUrl = None,
    model_args: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Further ones, such as concurrency=8,enable_thinking=false."),
    ] = None,
) -> None:
    """Translate benchmarks into a checked workbook for each language. Edits are never overwritten.

    Example: mvlm translate --to pl,nl --data sample --out mine
    """
    from ..data import translate as job
    from ..data.sources import DATA_FILE
    from ..pack.language_id import language_code
    from ..pack.languages import ENGLISH, get_language
    from .options import resumable

    spellings = [spelling.strip() for spelling in ",".join(to).split(",")]
    codes = list(dict.fromkeys(language_code(spelling) for spelling in spellings if spelling))
    if not codes or ENGLISH in codes:
        raise InputError("--to takes languages other than English, such as pl,nl.")
    languages = [get_language(code) for code in codes]
    out = out.expanduser()
    translator = _model(model, base_url, ",".join(model_args or ()))
    names, all_refused = [], False
    with resumable(out):
        for outcome in job.translate(languages, ",".join(tasks or ()), data, translator, out):
            typer.echo("\n".join(_describe(outcome)))
            names += outcome.tasks
            all_refused |= 0 < outcome.requests <= outcome.refusals.total()
    if all_refused:
        typer.echo("mvlm: The server refused every request of a language.", err=True)
        raise typer.Exit(1)
    where = shlex.quote(str(out / DATA_FILE))
    step = "Review the workbooks" if translator else "Fill in or review each workbook's `translation` column"
    typer.echo(f"{step}, then: mvlm check --data {where} --tasks {','.join(names)}")


def _model(name: str | None, base_url: str | None, model_args: str) -> "Model | None":
    if not (name or base_url or model_args):
        return None
    if not (name and base_url):
        raise InputError("Give both --model and --base-url, or neither for a workbook to fill in by hand.")
    from ..backends.arguments import read_model_arguments, refuse_taken
    from ..backends.choose import server_model
    from ..data.translate import Model

    further = read_model_arguments(model_args)
    refuse_taken(further)
    return Model(name, server_model(name, base_url, **further).engine)


def _describe(outcome: "Outcome") -> Iterator[str]:
    counts = f"{outcome.texts:,} texts, {outcome.edited:,} edited, {outcome.flagged:,} flagged"
    yield f"{outcome.workbook}: {counts}, after {outcome.requests:,} requests"
    for kind, count in outcome.flags.most_common():
        yield f"  {kind}: {count:,}"
    if outcome.outdated_rows:
        rows = listed(map(str, outcome.outdated_rows))
        yield f"  Not used, because their English is no longer among the texts to translate: rows {rows}."
    if outcome.unread:
        yield f"  Not read, so any corrections there are not used: {listed(outcome.unread)}."
    if outcome.refusals:
        cause, _ = outcome.refusals.most_common(1)[0]
        yield f"  The server refused {outcome.refusals.total():,} requests: {cause}."

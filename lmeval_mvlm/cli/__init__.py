"""The `mvlm` command. A command imports its work only when it is called, so that `--help` is quick."""

import io
import sys
from typing import Annotated

import typer

from ..pack.errors import InputError
from .data import check, export, tasks, translate
from .report import compare, items, report
from .run import run, score

app = typer.Typer(
    help="Evaluate a vision-language model in several languages. Exit 2: the call or its input was wrong.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (run, score, report, items, compare, check, translate, tasks, export):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"mvlm {version('lmeval-mvlm')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # A console's code page may lack a character of a table, or of a model's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except (InputError, OSError) as error:
        print(f"mvlm: {error}", file=sys.stderr)
        sys.exit(2)

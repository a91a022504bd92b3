"""What several commands share. An option that takes a list may be repeated."""

import errno
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..pack.errors import InputError

BaseUrl = Annotated[
    list[str] | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible server, such as http://127.0.0.1:8000/v1. Repeat it for several. "
        "Key: OPENAI_API_KEY.",
    ),
]
Data = Annotated[
    str | None,
    typer.Option(help="`sample`, a folder of task files or a YAML file. [default: MVLM_DATA, else the hub]"),
]
Golds = Annotated[
    str | None,
    typer.Option(
        help="`english` checks a translation's gold yes/no answers against the English ones. `given` uses "
        "them as they are. [default: MVLM_GOLDS, else english]"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]

_RESUME = "The replies so far are kept. Run the same command again to resume."


def names_in(given: Iterable[str] | None) -> list[str]:
    """Of an option's values, each of which may hold several between commas or spaces."""
    return " ".join(given or ()).lower().replace(",", " ").split()


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    from ..backends.request import RunError

    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"\nmvlm: Stopped. {_RESUME}", err=True)
        raise typer.Exit(130) from None
    except RunError as error:
        typer.echo(f"mvlm: {error} {_RESUME}" if error.resumable else f"mvlm: {error}", err=True)
        raise typer.Exit(1) from None
    except OSError as error:
        advice = f" Make room in {out} and {tempfile.gettempdir()}." if error.errno == errno.ENOSPC else ""
        raise InputError(f"{error}.{advice} {_RESUME}") from error

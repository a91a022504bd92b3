"""How a command that stores a model's replies ends when it cannot finish."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from ..backends.contract import RunError
from ..pack.errors import InputError

_RESUME = "The replies so far are kept: the same command goes on from them."


@contextmanager
def resumable(out: Path) -> Iterator[None]:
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

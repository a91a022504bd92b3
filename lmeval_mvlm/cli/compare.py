"""`mvlm compare`"""

import traceback
from pathlib import Path
from typing import Annotated

import typer

from ..pack.errors import InputError
from .options import Json, names_in

_WORSE, _FAILED, _UNDECIDED = 1, 2, 3


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE", help="The run to compare against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The run that may have got worse.")],
    languages: Annotated[
        list[str] | None,
        typer.Option(metavar="CODES", help="The languages to guard, such as en,es, or `all`. [default: en]"),
    ] = None,
    tolerance: Annotated[float, typer.Option(help="The loss to allow, in points of 100.")] = 0,
    max_loss: Annotated[
        float | None,
        typer.Option(help="The loss that a pass must rule out. [default: the tolerance + 5 points]"),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A .md file to write, for a pull request.")] = None,
    as_json: Json = False,
) -> None:
    """Say whether a model got worse, with the change in every task.

    Exit 1: a guarded language got worse. Exit 3: too little data to say.

    Example: mvlm compare runs/base runs/new --languages en,es
    """
    if out and out.suffix.lower() != ".md":
        raise InputError(f"--out writes Markdown, so end {out} in .md. --json prints JSON.")
    try:
        from ..pack.languages import ENGLISH
        from ..report.formats.machine_readable import comparison_json
        from ..report.formats.pull_request import comparison_markdown, refusal_markdown
        from ..report.formats.terminal import comparison_text
        from ..runs.opening.finding import load_one
        from ..stats.comparison import compare_runs

        # Whatever stops the comparison, an earlier verdict must not be posted as this one.
        _write(out, refusal_markdown("The command did not finish."))
        guarded = names_in(languages or [ENGLISH])
        try:
            comparison = compare_runs(load_one(base), load_one(new), tolerance, max_loss, guarded)
        except InputError as refusal:
            _write(out, refusal_markdown(str(refusal)))
            raise
        _write(out, comparison_markdown(comparison))
        typer.echo((comparison_json if as_json else comparison_text)(comparison), nl=False)
    except InputError:
        raise
    except OSError as error:  # typer would turn a closed pipe into exit 1
        raise InputError(str(error)) from None
    except Exception:  # noqa: BLE001
        # Python exits with 1 after a crash, which a pipeline would take for a verdict on the model.
        traceback.print_exc()
        raise typer.Exit(_FAILED) from None
    if comparison.worse or comparison.undecided:
        raise typer.Exit(_WORSE if comparison.worse else _UNDECIDED)


def _write(file: Path | None, text: str) -> None:
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())

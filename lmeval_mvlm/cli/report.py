"""The commands that read runs: `mvlm report`, `mvlm compare` and `mvlm items`."""

import traceback
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..pack.errors import InputError
from .options import Json, names_in

if TYPE_CHECKING:
    from ..data.load import Loader

_WORSE, _FAILED, _UNDECIDED = 1, 2, 3

MovedData = Annotated[str | None, typer.Option(help="Where the pictures are, if the run's data has moved.")]
Download = Annotated[
    bool, typer.Option("--download", help="Fetch datasets that are not cached, for the pictures.")
]


def _loader(data: str | None, download: bool) -> "Loader | None":
    if not data:
        return None
    from ..data.load import Loader
    from ..pack.settings import read_settings

    return Loader(read_settings({"data": data}).data, download)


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
        str,
        typer.Option(help="How answers are found in replies: multilingual, or vlmevalkit as in the paper."),
    ] = "multilingual",
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Such as acc or perception, for each benchmark that has it. [default: its headline]",
        ),
    ] = None,
    mean: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODES", help="The mean's languages, such as pt,nl,pl. [default: each benchmark's own]"
        ),
    ] = None,
    data: MovedData = None,
    download: Download = False,
    as_json: Json = False,
) -> None:
    """Show the scores, and why a language loses.

    One model is shown by language. Several get a row each, with the best and its ties.

    Example: mvlm report runs/base runs/new --out report.html --out table.tex
    """
    from ..report import check_destination, print_summary, write_report
    from ..report.records import summary_json
    from ..runs.opening import load_runs
    from ..stats.summary import summarise

    for file in out or ():
        check_destination(file, runs)
    moved = _loader(data, download)
    summary = summarise(load_runs(runs), reader, names_in(mean), metric and metric.lower())
    if as_json:
        typer.echo(summary_json(summary), nl=False)
    else:
        print_summary(summary)
    for file in out or ():
        write_report(summary, file, moved, download)
        typer.echo(f"Wrote {file}", err=True)
    if not out and not as_json:
        typer.echo("For plots, breakdowns and the items, add --out report.html", err=True)


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE", help="The run to compare against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The run that may have got worse.")],
    languages: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODES",
            help="The languages to guard, such as en,es, or `all`. "
            "[default: en, or all if no benchmark has English]",
        ),
    ] = None,
    tolerance: Annotated[float, typer.Option(help="The loss to allow, in percentage points.")] = 0,
    max_loss: Annotated[
        float | None,
        typer.Option(help="The loss that a pass must rule out. [default: the tolerance + 5 points]"),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A .md file to write, for a pull request.")] = None,
    as_json: Json = False,
) -> None:
    """Say whether a model got worse, with the change in every task.

    Exit 0: passed. Exit 1: a guarded language got worse. Exit 3: too little data to say.

    Example: mvlm compare runs/base runs/new --languages en,es
    """
    if out and out.suffix.lower() != ".md":
        raise InputError(f"--out writes Markdown, so end {out} in .md. --json prints JSON.")
    try:
        from ..report.document import map_texts
        from ..report.provenance import without_any_path
        from ..report.records import comparison_json
        from ..report.sections import gate_document
        from ..report.text import gate_markdown, gate_text, refusal_markdown
        from ..runs.opening import load_one
        from ..runs.run import Run
        from ..stats.compare import compare_runs

        # Whatever stops the comparison, an earlier verdict must not be posted as this one.
        _write(out, refusal_markdown("The command did not finish."))
        guarded = names_in(languages) if languages else None
        runs: list[Run] = []
        hide = partial(without_any_path, runs=runs, given=[base, new])
        try:
            runs.extend(map(load_one, (base, new)))
            comparison = compare_runs(runs[0], runs[1], tolerance, max_loss, guarded)
        except InputError as refusal:
            _write(out, refusal_markdown(hide(str(refusal))))
            raise
        _write(out, gate_markdown(map_texts(gate_document(comparison), hide)))
        typer.echo(comparison_json(comparison) if as_json else gate_text(gate_document(comparison)), nl=False)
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


def items(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="One model's output folder, or its results file.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="A workbook (.xlsx), a table (.csv), or a dataset (.jsonl) with its pictures beside it.",
        ),
    ],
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
    data: MovedData = None,
    download: Download = False,
) -> None:
    """Write questions and replies, the languages side by side.

    Example: mvlm items runs/base --only lost --out lost.xlsx
    """
    from ..report.items import DATASET_SUFFIX, check_sheet_name, choose_items, write_dataset, write_items
    from ..runs.opening import load_one

    check_sheet_name(out)
    marks = names_in(only)
    opened = load_one(run)
    chosen, missing = choose_items(opened, names_in(languages), marks)
    if missing:
        typer.echo(missing, err=True)
    if out.suffix.lower() == DATASET_SUFFIX:
        written, total = write_dataset(chosen, out, marks, _loader(data, download), download)
    else:
        written, total = write_items(chosen, out, marks)
    typer.echo(f"Wrote {written:,} of {total:,} questions to {out}.", err=True)
    for mark, meaning in opened.marks.items():
        typer.echo(f"The run is marked ({mark}). {meaning}", err=True)

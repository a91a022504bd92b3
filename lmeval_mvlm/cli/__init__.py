"""The `mvlm` command, and its subcommands that need no run: `check`, `tasks`, `translate` and `export`.

A subcommand imports its work only when it is called, so that `--help` is quick.
"""

import io
import json
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..pack.errors import InputError
from ..pack.text import listed
from .options import BaseUrl, Data, Json, resumable
from .report import compare, items, report
from .run import run, score

if TYPE_CHECKING:
    from ..data.translate import TranslatingModel, WorkbookSummary
    from ..pack.benchmarks import Benchmark

_KINDS = {
    "choice": "multiple choice",
    "circular": "multiple choice with rotated options",
    "yes_no": "yes or no",
    "short_answer": "short answers",
    "mixed": "multiple choice and short answers",
}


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
    from ..data.check import check_task, describe, describe_errors, summarise
    from ..data.load import Loader, held_by, select
    from ..pack.benchmarks import SUITE, expand, parse_task, without_overlap
    from ..pack.settings import read_settings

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
            f"{loader.data} has no task to check. Name each file after its task, such as pope_de.tsv, or "
            "list them in a YAML file and give that as --data. Your own benchmark also needs MVLM_BENCHMARKS."
        )
    suite = expand([SUITE])
    absent = [name for name in suite if name not in checks]
    if not tasks and 0 < len(absent) < len(suite):
        typer.echo(f"Not in the data: {', '.join(without_overlap(absent))}", err=True)
    if as_json:
        typer.echo(json.dumps({task: found.to_json() for task, found in checks.items()}))
    else:
        typer.echo(summarise(checks))
    raise typer.Exit(max(found.exit_code for found in checks.values()))


def tasks(as_json: Json = False) -> None:
    """List the benchmarks, their languages and their data."""
    from ..pack.benchmarks import SUITE, benchmarks
    from ..pack.languages import PAPER_LANGUAGES, languages

    listing = {name: _listing_entry(benchmark) for name, benchmark in benchmarks().items()}
    if as_json:
        typer.echo(json.dumps(listing))
        return
    for name, entry in listing.items():
        typer.echo("\n".join(_describe_benchmark(name, entry)))
    suite = [name for name, entry in listing.items() if entry["in_suite"]]
    typer.echo(
        "\nGive --tasks a benchmark, such as pope, or one of its languages, such as pope_de.\n"
        f"The default is the group {SUITE}: {', '.join(suite)} in {', '.join(PAPER_LANGUAGES)}.\n"
        "With your own --data, each benchmark runs in any language, such as sw or pt-br.\n"
        f"Languages with a prompt of their own: {' '.join(languages())}.\n"
        "To add benchmarks or languages, name their files in MVLM_BENCHMARKS or MVLM_LANGUAGES."
    )


def _describe_benchmark(name: str, entry: dict[str, Any]) -> Iterator[str]:
    yield f"{name}: {entry['title']} ({_KINDS[entry['kind']]}; metric: {entry['metrics'][0]})"
    codes_by_place = defaultdict(list)
    for code, source in entry["sources"].items():
        place = source["dataset"] if source else "your --data"
        if code not in entry["languages"]:
            place += " (not in the multilingual mean)"
        codes_by_place[place].append(code)
    for place, codes in codes_by_place.items():
        *first_lines, last_line = wrap(
            " ".join(codes),
            70,
            initial_indent="  languages: ",
            subsequent_indent=" " * 13,
            break_on_hyphens=False,
        )
        yield from first_lines
        yield f"{last_line:<38}  data: {place}"


def _listing_entry(benchmark: "Benchmark") -> dict[str, Any]:
    from ..pack.benchmarks import PAPER, translations

    sources = {}
    for code in (*benchmark.languages, *benchmark.about.get("translated_by", ())):
        source = benchmark.source(code)
        sources[code] = source and {key: value for key, value in source.items() if key != "in_language"}
    return {
        "title": benchmark.title,
        "kind": benchmark.kind.name,
        "metrics": benchmark.metrics,
        "version": benchmark.version,
        "in_suite": benchmark.name in PAPER,
        "languages": benchmark.languages,
        "mean_of": translations(benchmark),
        "tasks": list(map(benchmark.task, sources)),
        "sources": sources,
    }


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
        typer.Option(
            metavar="KEY=VALUE", help="Model arguments, such as concurrency=8,enable_thinking=false."
        ),
    ] = None,
) -> None:
    """Translate benchmarks into a checked workbook for each language. Edits are never overwritten.

    Example: mvlm translate --to pl,nl --data sample --out mine
    """
    from ..data import translate as job
    from ..data.sources import DATA_FILE
    from ..pack.languages import ENGLISH, get_language
    from ..pack.languages.identify import language_code

    spellings = [spelling.strip() for spelling in ",".join(to).split(",")]
    codes = list(dict.fromkeys(language_code(spelling) for spelling in spellings if spelling))
    if not codes or ENGLISH in codes:
        raise InputError("--to takes languages other than English, such as pl,nl.")
    languages = [get_language(code) for code in codes]
    out = out.expanduser()
    translator = _translator(model, base_url, ",".join(model_args or ()))
    names, all_refused = [], False
    with resumable(out):
        for outcome in job.translate(languages, ",".join(tasks or ()), data, translator, out):
            typer.echo("\n".join(_describe(outcome)))
            names += outcome.tasks
            all_refused |= 0 < outcome.requests <= outcome.refusals.total()
    if all_refused:
        typer.echo("mvlm: For at least one language, the server refused every request.", err=True)
        raise typer.Exit(1)
    where = shlex.quote(str(out / DATA_FILE))
    step = "Review the workbooks" if translator else "Fill in or review each workbook's `translation` column"
    typer.echo(f"{step}, then: mvlm check --data {where} --tasks {','.join(names)}")


def _translator(name: str | None, base_url: list[str] | None, model_args: str) -> "TranslatingModel | None":
    if not (name or base_url or model_args):
        return None
    if not (name and base_url):
        raise InputError("Give both --model and --base-url, or neither for a workbook to fill in by hand.")
    from ..backends.arguments import read_model_arguments, refuse_taken
    from ..backends.choose import server_model
    from ..data.translate import TranslatingModel

    further = read_model_arguments(model_args)
    refuse_taken(further)
    return TranslatingModel(name, server_model(name, base_url, **further).engine)


def _describe(outcome: "WorkbookSummary") -> Iterator[str]:
    counts = f"{outcome.texts:,} texts, {outcome.edited:,} edited, {outcome.flagged:,} flagged"
    yield f"{outcome.workbook}: {counts}, after {outcome.requests:,} requests"
    for kind, count in outcome.flags.most_common():
        yield f"  {kind}: {count:,}"
    if outcome.outdated_rows:
        rows = listed(map(str, outcome.outdated_rows))
        yield f"  Not used, because their English is no longer among the texts to translate: rows {rows}."
    if outcome.ignored:
        yield f"  Not read, so any corrections there are not used: {listed(outcome.ignored)}."
    if outcome.refusals:
        cause, _ = outcome.refusals.most_common(1)[0]
        yield f"  The server refused {outcome.refusals.total():,} requests: {cause}."


def export(
    checkout: Annotated[
        Path, typer.Argument(metavar="LM_EVAL_CHECKOUT", help="A clone of lm-evaluation-harness.")
    ],
) -> None:
    """Write the tasks into lm-eval's source, for a pull request."""
    from ..harness.task_files import export_tasks

    folder, *files = export_tasks(checkout)
    print(f"Wrote the tasks to {checkout / folder}, and listed them in {', '.join(files)}.")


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

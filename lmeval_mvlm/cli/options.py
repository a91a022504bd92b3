"""Options that several commands share. One that takes a list may be repeated, and none of it is dropped."""

from collections.abc import Iterable
from typing import Annotated

import typer

BaseUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible server, such as http://127.0.0.1:8000/v1. Key: OPENAI_API_KEY.",
    ),
]
Data = Annotated[
    str | None,
    typer.Option(help="`sample`, a folder of task files or a YAML file. [default: MVLM_DATA, else the hub]"),
]
Golds = Annotated[
    str | None,
    typer.Option(
        help="`english`: a translation's yes/no golds are held against the English ones. `given`: they are "
        "scored as they are. [default: MVLM_GOLDS, else english]"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, alone on stdout.")]


def names_in(given: Iterable[str] | None) -> list[str]:
    """Of an option's values, each of which may hold several between commas or spaces."""
    return " ".join(given or ()).lower().replace(",", " ").split()

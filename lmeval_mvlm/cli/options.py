"""Options that several commands share."""

from typing import Annotated

import typer

RESUME = "The replies so far are kept: the same command goes on from them."

BaseUrl = Annotated[
    str | None,
    typer.Option(help="An OpenAI-compatible server, such as http://127.0.0.1:8000/v1. Key: OPENAI_API_KEY."),
]
Tasks = Annotated[str, typer.Option(help="Tasks or groups, separated by commas.")]
Data = Annotated[
    str | None,
    typer.Option(help="`sample`, a folder of task files or a YAML file. [default: MVLM_DATA, else the hub]"),
]
Prompt = Annotated[
    str | None,
    typer.Option(help="`native`, `english`, `short` or a YAML file. [default: MVLM_PROMPT, else native]"),
]
Golds = Annotated[
    str | None,
    typer.Option(
        help="`english`: a translation's yes/no golds are held against the English ones. `given`: they are "
        "scored as they are. [default: MVLM_GOLDS, else english]"
    ),
]
Subset = Annotated[
    float | None,
    typer.Option(
        help="Ask about this share of the images, such as 0.1: the same ones in every language and run. "
        "[default: MVLM_SUBSET, else all]"
    ),
]
Blind = Annotated[
    bool | None,
    typer.Option(
        "--blind/--sighted",
        help="Ask without the image, to see what needs it. [default: MVLM_BLIND, else sighted]",
        show_default=False,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, alone on stdout.")]

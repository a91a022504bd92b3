"""`mvlm tasks`"""

import json
from typing import Any

import typer

from .options import Json


def tasks(as_json: Json = False) -> None:
    """List the benchmarks, their languages and their data."""
    from ..data.declared import SUITE, benchmarks, translations
    from ..pack.benchmarks import PAPER
    from ..pack.languages import languages

    listing: dict[str, Any] = {
        name: {
            "title": it.title,
            "kind": it.kind,
            "metrics": it.metrics,
            "version": int(it.version),
            "in_suite": name in PAPER,
            "languages": it.languages,
            "mean_of": translations(it),
            "tasks": list(map(it.task, it.languages)),
            "sources": {code: _described(it.source(code)) for code in it.languages},
        }
        for name, it in benchmarks().items()
    }
    if as_json:
        typer.echo(json.dumps(listing))
        return
    for name, it in listing.items():
        typer.echo(
            f"{name}: {it['title']}, {it['kind']}, {it['metrics'][0]}" + f", in {SUITE}" * it["in_suite"]
        )
        places: dict[str, list[str]] = {}
        for code, source in it["sources"].items():
            places.setdefault(source["dataset"] if source else "your --data", []).append(code)
        for place, codes in places.items():
            typer.echo(f"  {' '.join(codes):<18} from {place}")
    typer.echo(
        "\nA task is {benchmark}_{language}. "
        f"With your own data, each benchmark runs in: {' '.join(languages())}.\n"
        "MVLM_BENCHMARKS and MVLM_LANGUAGES name files that add more."
    )


def _described(source: dict[str, Any] | None) -> dict[str, Any] | None:
    return source and {key: it for key, it in source.items() if key != "in_language"}

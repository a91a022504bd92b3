"""Fill the page's template."""

import base64
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from ...data.loader import Loader
from ...pack.errors import InputError
from ...stats.comparison import compare_runs
from ...stats.notes import listed
from ...stats.summary import Block, Summary
from ..formats.plot import colour, gap_plot, plotted
from ..formats.verdicts import verdict_lines
from ..formats.wording import legend
from . import provenance, sections
from .selection import list_items
from .thumbnails import thumbnails

_FOLDER = Path(__file__).parent
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


def render_page(summary: Summary, loader: Loader | None, download: bool) -> str:
    runs = [block.run for block in summary.blocks]
    listing = list_items(runs)
    with ThreadPoolExecutor(1) as pool:
        # Reading and shrinking images mostly runs outside Python, so it overlaps with the tables and plots.
        loading = pool.submit(thumbnails, listing.pictures, loader, download)
        filled = {
            "blocks": [_block(block, place, summary.languages) for place, block in enumerate(summary.blocks)],
            "change": _change(summary) if len(runs) == 2 else None,
            "panels": {it.title: _url(gap_plot(summary, "svg", it), "svg") for it in plotted(summary)},
            "downloads": {
                kind: _url(gap_plot(summary, kind), kind) for kind in _MEDIA_TYPES if plotted(summary)
            },
        }
        pictures, picture_notes = loading.result()
    if not all(record["picture"] for record in listing.records):
        picture_notes.append("Saved replies have no pictures unless they are scored with mvlm score --data.")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        filled,
        browser={"runs": [run.label for run in runs], "items": listing.records, "pictures": pictures},
        listed=len(listing.records),
        total=listing.total,
        picture_notes=picture_notes,
        legend=legend(summary.benchmarks),
        task_columns=provenance.TASK_COLUMNS,
        version=version("lmeval-mvlm"),
    )


def _block(block: Block, place: int, languages: list[str]) -> dict[str, Any]:
    return {
        "title": block.title,
        "colour": colour(place),
        "notes": block.notes,
        "scores": sections.scores(block, languages),
        "gaps": sections.gaps(block, languages),
        "parts": sections.parts(block),
        "agreement": sections.agreement(block, languages),
        "reading": sections.reading(block, languages),
        "unlogged": listed(name for name, task in block.run.tasks.items() if not task.log),
        "facts": provenance.run_facts(block.run),
        "tasks": list(map(provenance.task_facts, block.run.tasks.values())),
    }


def _change(summary: Summary) -> dict[str, Any]:
    try:
        comparison = compare_runs(summary.blocks[0].run, summary.blocks[1].run)
    except InputError as refusal:
        return {"verdict": ["These runs cannot be compared.", str(refusal)], "table": None, "notes": []}
    return {
        "verdict": verdict_lines(comparison),
        "table": sections.changes(comparison, summary.languages),
        "notes": comparison.notes,
    }


def _url(content: bytes, kind: str) -> str:
    return f"data:{_MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"

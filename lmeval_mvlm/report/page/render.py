"""Fill the page's template."""

import base64
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ...data.loader import Loader
from ...pack.errors import InputError
from ...runs.records import HEADLINE_READER, Run
from ...stats.comparison import compare_runs
from ...stats.notes import listed
from ...stats.summary import Block, Summary
from ..formats.local_paths import path_hider
from ..formats.plot import gap_plot, plotted
from ..formats.wording import legend
from . import forests, headline, listing, provenance, sections
from .headline import Headline
from .questions import first_seen, questions_of
from .thumbnails import thumbnails

_FOLDER = Path(__file__).parent
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


def render_page(summary: Summary, loader: Loader | None, download: bool) -> str:
    blocks, many = summary.blocks, len(summary.blocks) > 2
    hide = path_hider([block.run for block in blocks])
    featured = blocks[:1] if many else blocks
    titles = [block.title for block in blocks]
    first_words, change = _change(blocks) if len(blocks) == 2 else (headline.of_one_model(blocks[0]), None)
    if many:
        gaps = forests.by_model(blocks, summary.benchmarks, titles)
    else:
        gaps = forests.by_language(blocks, summary.benchmarks, summary.languages)
    return _template(hide).render(
        title=f"{len(blocks)} models" if many else " → ".join(titles),
        headline=first_words,
        gaps=gaps,
        drawn=any(tree.difference and tree.difference.has_interval for it in gaps for tree in it.trees),
        change=change,
        blocks=[_block(block, place, summary) for place, block in enumerate(blocks)],
        featured=[_breakdowns(block, place, summary.languages) for place, block in enumerate(featured)],
        items=_items([block.run for block in featured], hide, loader, download),
        downloads={kind: _url(gap_plot(summary, kind), kind) for kind in _MEDIA_TYPES if plotted(summary)},
        legend=legend(summary.benchmarks),
        task_columns=provenance.TASK_COLUMNS,
        version=version("lmeval-mvlm"),
    )


def _template(hide: Callable[[str], str]) -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda it: hide(it) if isinstance(it, str) and not isinstance(it, Markup) else it,
    ).get_template("page.html")


def _block(block: Block, place: int, summary: Summary) -> dict[str, Any]:
    notes = list(block.notes)
    if unlogged := listed(name for name, task in block.run.tasks.items() if task.log_fault):
        notes.append(
            f"Intervals, breakdowns and items need whole sample logs, which {unlogged} lack. "
            "Run lm_eval with --log_samples."
        )
    return {
        "title": block.title,
        "place": place,
        "notes": notes,
        "forests": forests.by_language([block], summary.benchmarks, summary.languages),
        "facts": provenance.run_facts(block.run),
        "tasks": list(map(provenance.task_facts, block.run.tasks.values())),
    }


def _breakdowns(block: Block, place: int, codes: Sequence[str]) -> dict[str, Any]:
    return {
        "title": block.title,
        "place": place,
        "parts": sections.parts(block),
        "agreement": sections.agreement(block, codes),
        "reading": sections.reading(block, codes),
    }


def _change(blocks: Sequence[Block]) -> tuple[Headline, dict[str, Any] | None]:
    try:
        comparison = compare_runs(blocks[0].run, blocks[1].run)
    except InputError as refusal:
        return Headline("These runs cannot be compared item by item.", [str(refusal)]), None
    return headline.of_a_change(comparison), {
        "forests": forests.changes(comparison),
        "notes": comparison.notes,
    }


def _items(
    runs: Sequence[Run], hide: Callable[[str], str], loader: Loader | None, download: bool
) -> dict[str, Any] | None:
    if not (questions := questions_of(runs, HEADLINE_READER)):
        return None
    in_turn = first_seen(questions)
    with ThreadPoolExecutor(1) as pool:
        # Reading and shrinking images mostly runs outside Python, so it overlaps with the text.
        loading = pool.submit(thumbnails, listing.wanted_pictures(in_turn), loader, download)
        text = listing.pack(questions, listing.rules_of(in_turn), [hide(run.label) for run in runs])
        pictures, notes = loading.result()
    if not all(any(answer.item.image for answer in question) for question in questions):
        notes.append("Saved replies have no pictures unless they are scored with mvlm score --data.")
    return {"packed": text.packed, "kept": text.kept, "pictures": pictures, "notes": notes}


def _url(content: bytes, kind: str) -> str:
    return f"data:{_MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"

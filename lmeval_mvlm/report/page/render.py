"""Fill the page's template."""

import base64
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ...data.load import Loader
from ...pack.errors import InputError
from ...pack.text import listed
from ...runs.collector import collecting_seldom
from ...runs.run import Run
from ...stats.compare import Comparison, compare_runs
from ...stats.notes import language_name
from ...stats.ranking import Standing
from ...stats.summary import Block, Summary
from ..formats import captions, curve_panels, gap_panels
from ..formats.grids import language_cells, model_grid
from ..formats.local_paths import path_hider
from ..formats.plot import draw, plot
from . import forests, listing, provenance, sections, summing_up
from .questions import first_seen, questions_of
from .summing_up import Headline
from .thumbnails import thumbnails

_FOLDER = Path(__file__).parent
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}
_ITEM_BYTES = 23_000_000  # of the 25 MB that mail allows
_MARKS = {Standing.BEST: "★", Standing.TIED: "○", Standing.UNTESTED: "?"}


@collecting_seldom()
def render_page(summary: Summary, loader: Loader | None, download: bool) -> str:
    blocks, hide = summary.tabled, path_hider([block.run for block in summary.blocks])
    grid = model_grid(summary)
    featured, comparison = blocks, None
    if blocks[2:]:
        first_words, leader = summing_up.of_many(summary, grid)
        # One run's items fill a page, and its causes take longer than all the scores.
        featured = [leader]
    elif blocks[1:]:
        first_words, comparison = _change(blocks, summary.mean)
    else:
        first_words = summing_up.of_one_model(blocks[0])
    curves = curve_panels.panels(summary)
    plotted = curves or gap_panels.panels(summary)
    return _template(hide).render(
        headline=first_words,
        provenance=captions.provenance([block.run for block in blocks]),
        grid=grid,
        model_legend=captions.model_legend(summary, _MARKS, grid.has_gaps),
        marks=_MARKS,
        curves=[(it.title, _url(draw([it], "svg"), "svg")) for it in curves],
        curve_marks={it.value: text for it, text in curve_panels.meanings(summary).items()},
        checkpoints=[it for it in captions.best_checkpoints(summary) if it not in first_words.lines],
        gaps=forests.by_model(grid, summary) if blocks[2:] else forests.by_language(blocks, summary),
        legend=captions.language_legend(summary),
        notes=captions.table_notes(summary) + _unlogged(blocks),
        changes=comparison and (forests.changes(comparison, summary), comparison.notes),
        blind=[
            (captions.blind_heading(summary, it), forests.sights(it), it.sentences)
            for it in summary.blindness
        ],
        blocks=[_block(block, summary) for block in blocks],
        featured=[_in_depth(block, summary.languages) for block in featured],
        items=_items([block.run for block in featured], hide, loader, download),
        downloads={kind: _url(plot(summary, kind), kind) for kind in _MEDIA_TYPES if plotted},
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


def _unlogged(blocks: Sequence[Block]) -> list[str]:
    names = dict.fromkeys(name for it in blocks for name, task in it.run.tasks.items() if not task.log)
    advice = f"Intervals, breakdowns and items need whole sample logs, which {listed(names)} lack."
    return [f"{advice} Run lm_eval with --log_samples."] * bool(names)


def _block(block: Block, summary: Summary) -> dict[str, Any]:
    return {
        "title": block.title,
        "forests": forests.by_language([block], summary),
        "facts": provenance.run_facts(block.run),
        "tasks": list(map(provenance.task_facts, block.run.tasks.values())),
    }


def _in_depth(block: Block, codes: Sequence[str]) -> dict[str, Any]:
    return {
        "title": block.title,
        "losses": [
            {
                "benchmark": gap.line.benchmark,
                "code": gap.code,
                "language": language_name(gap.code),
                "cell": language_cells(gap.line)[gap.code][1],
                "causes": causes,
            }
            for gap in summing_up.gaps_of(block)
            if (causes := summing_up.causes_of(block, gap))
        ],
        "parts": sections.parts(block),
        "agreement": sections.agreement(block, codes),
        "reading": sections.reading(block, codes),
    }


def _change(blocks: Sequence[Block], mean: Sequence[str]) -> tuple[Headline, Comparison | None]:
    try:
        comparison = compare_runs(blocks[0].run, blocks[1].run, mean=mean)
    except InputError as refusal:
        return Headline("These runs cannot be compared item by item.", [str(refusal)], "undecided"), None
    return summing_up.of_a_change(comparison), comparison


def _items(
    runs: Sequence[Run], hide: Callable[[str], str], loader: Loader | None, download: bool
) -> dict[str, Any] | None:
    if not (questions := questions_of(runs)):
        return None
    in_turn = first_seen(questions)
    text = listing.pack(questions, listing.rules_of(in_turn), [hide(run.label) for run in runs])
    room = _ITEM_BYTES - len(text.packed)
    pictures, notes = thumbnails(listing.wanted_pictures(in_turn), loader, download, room)
    if not all(any(answer.item.image for answer in question) for question in questions):
        notes.append("Saved replies have no pictures unless they are scored with mvlm score --data.")
    return {"packed": text.packed, "kept": text.kept, "pictures": pictures, "notes": notes}


def _url(content: bytes, kind: str) -> str:
    return f"data:{_MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"

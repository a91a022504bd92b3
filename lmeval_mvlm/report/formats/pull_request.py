"""A comparison as Markdown, for a comment on a pull request."""

from ...stats.compare import Comparison
from ...stats.notes import run_title
from .documents import bullets, escaped, table
from .local_paths import path_hider
from .verdicts import TITLES, change_lines, change_rows, legend_line, verdict_lines
from .wording import shares_text


def comparison_markdown(comparison: Comparison) -> str:
    verdict, figures = map(escaped, verdict_lines(comparison))
    outcome = "Failed" if comparison.worse else "Undecided" if comparison.undecided else "Passed"
    rows = []
    for change, cells in change_rows(comparison):
        rows.append(texts := [escaped(cell.value) for cell in cells])
        for column, shares in enumerate(map(shares_text, change.shares), TITLES.index("BASE")):
            texts[column] += shares and f" ({shares})"
    runs = [f"BASE: {run_title(comparison.base)}", f"NEW: {run_title(comparison.new)}"]
    hide = path_hider([comparison.base, comparison.new])
    return _comment(
        f"### {outcome}: {verdict}",
        figures,
        bullets([*change_lines(comparison), *map(hide, runs)]),
        "<details><summary>Every task</summary>",
        table(TITLES, 2, rows),
        bullets([legend_line(comparison), *map(hide, comparison.notes)]),
        "</details>",
    )


def refusal_markdown(cause: str) -> str:
    return _comment("### Refused: the runs were not compared.", escaped(cause))


def _comment(*blocks: str) -> str:
    """A zero-width space keeps a name such as `org/model@main` from mentioning someone."""
    return "\n\n".join(blocks).replace("@", "@\u200b") + "\n"

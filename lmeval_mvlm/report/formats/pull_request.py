"""A comparison as Markdown, for a comment on a pull request."""

from collections.abc import Iterable

from ...stats.comparison import Comparison
from ...stats.notes import run_title
from .documents import escaped
from .local_paths import path_hider
from .verdicts import TITLES, change_lines, change_rows, legend_line, verdict_lines
from .wording import shares_text


def comparison_markdown(comparison: Comparison) -> str:
    verdict, figures = verdict_lines(comparison)
    outcome = "Failed" if comparison.worse else "Undecided" if comparison.undecided else "Passed"
    table = [_row(TITLES), _row([":--", ":--", *["--:"] * (len(TITLES) - 2)])]
    for change, cells in change_rows(comparison):
        texts = [_text(cell.value) for cell in cells]
        for column, shares in enumerate(map(shares_text, change.shares), TITLES.index("BASE")):
            texts[column] += shares and f" ({shares})"
        table.append(_row(texts))
    runs = [f"BASE: {run_title(comparison.base)}", f"NEW: {run_title(comparison.new)}"]
    hide = path_hider([comparison.base, comparison.new])
    return _blocks(
        f"### {outcome}: {_text(verdict)}",
        _text(figures),
        _bullets([*change_lines(comparison), *map(hide, runs)]),
        "<details><summary>Every task</summary>",
        "\n".join(table),
        _bullets([legend_line(comparison), *map(hide, comparison.notes)]),
        "</details>",
    )


def refusal_markdown(cause: str) -> str:
    return _blocks("### Refused: the runs were not compared.", _text(cause))


def _text(text: str) -> str:
    """A zero-width space keeps a name such as `org/model@main` from mentioning someone."""
    return escaped(text).replace("@", "@\u200b")


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines)


def _blocks(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"

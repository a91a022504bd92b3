"""The page's first words: what its figures come to."""

from dataclasses import dataclass

from ...data.declared import MULTILINGUAL
from ...stats.summary import Block, Line, full_marks
from ..formats.wording import scale
from .sections import language_name

GOOD, BAD, OPEN = "good", "bad", "open"


@dataclass(frozen=True)
class Headline:
    words: str
    lines: list[str]
    tone: str = OPEN


def of_one_model(block: Block) -> Headline:
    gaps = [(line, code) for line in block.lines for code in line.gaps if code != MULTILINGUAL]
    judged = [(line, code) for line, code in gaps if line.gaps[code].has_interval]
    if not gaps:
        return Headline("No gap to show.", ["A gap needs a benchmark in English and in another language."])
    if not judged:
        return Headline("The gaps have no intervals, so chance cannot be ruled out.", [])
    below = [(line, code) for line, code in judged if line.gaps[code].high < 0]
    above = [(line, code) for line, code in judged if line.gaps[code].low > 0]
    losing, every = ({code: None for _, code in some} for some in (below, judged))
    lines = []
    if below:
        lines.append(f"The largest loss is {_gap(*min(below, key=_share))}.")
    elif widest := min(judged, key=lambda it: _share(it, "low")):
        points = -widest[0].gaps[widest[1]].low * scale(widest[0].benchmark)
        if points > 0:
            lines.append(f"A loss of up to {points:.1f} points is not ruled out for {_place(*widest)}.")
    if means := [it for it in block.lines if MULTILINGUAL in it.gaps and it.gaps[MULTILINGUAL].excludes_zero]:
        each = (f"{_points(it, MULTILINGUAL)} on {it.benchmark.title}" for it in means)
        lines.append(f"Against English, the multilingual mean is {_joined(list(each))}.")
    if above:
        lines.append(f"Above English: {_joined([_place(*it) for it in above])}.")
    if below and (spared := [language_name(code) for code in every if code not in losing]):
        lines.append(f"No clear loss in {_joined(spared)}.")
    return Headline(_how_many(list(losing), len(every), len(block.lines)), lines, BAD if below else OPEN)


def _how_many(losing: list[str], of: int, benchmarks: int) -> str:
    if not losing:
        return "No language is clearly below English."
    who = _joined(list(map(language_name, losing))) if len(losing) < 5 else f"{len(losing)} of {of} languages"
    where = " on at least one benchmark" if benchmarks > 1 else ""
    return f"{who} {'score' if losing[1:] else 'scores'} below English{where}."


def _share(gap: tuple[Line, str], end: str = "value") -> float:
    line, code = gap
    return float(getattr(line.gaps[code], end)) / full_marks(line.benchmark, line.metric)


def _points(line: Line, code: str) -> str:
    return f"{line.gaps[code].value * scale(line.benchmark):+.1f}"


def _place(line: Line, code: str) -> str:
    return f"{language_name(code)} on {line.benchmark.title}"


def _gap(line: Line, code: str) -> str:
    marks = full_marks(line.benchmark, line.metric) * scale(line.benchmark)
    return f"in {_place(line, code)}: {_points(line, code)[1:]} points of {marks}"


def _joined(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last

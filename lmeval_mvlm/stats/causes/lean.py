"""A lean to yes, to no or to one letter."""

from typing import Any

import numpy as np
from scipy import special

from ...pack.items import LETTERS
from ...pack.languages import ENGLISH
from ...pack.metrics import Floats
from ...pack.settings import SHORT_PROMPT
from ...runs.run import Run, TaskRun
from .evidence import Mask, p_larger, p_positive
from .pairs import Finding, Pairs, percent

LEAN = "lean"

# What English must show for the advice: no more than this above chance, and so much more of one letter.
_NEAR_CHANCE, _PLAIN_LEAN = 0.05, 0.2
_ABOVE_CHANCE_LEVEL, _LEAN_LEVEL = 0.025, 0.001


def lean(pairs: Pairs, level: float) -> Finding | None:
    found = (_lean_to(answer, pairs, level) for answer in pairs.answers)
    return max(filter(None, found), key=lambda it: it.without.score, default=None)


def _lean_to(answer: str, pairs: Pairs, level: float) -> Finding | None:
    """Errors at random bring every answer's share towards an even one, so a lean must pass that too."""
    english, here = pairs.english.readings, pairs.here.readings
    offered = pairs.choices > (LETTERS.index(answer) if answer in LETTERS else 0)
    weights = _balancing(
        pairs.open & offered & (english != "") & (here != ""), pairs.golds == answer, pairs.choices
    )
    rows, said = weights > 0, here == answer
    over_english, over_even = (
        weights * (1.0 * said - (english == answer)),
        weights * (said - 1 / pairs.choices),
    )
    # Within the rows that have this gold, and within the others, only the spread is chance.
    spread = over_even.copy()
    for group in (rows & (pairs.golds == answer), rows & (pairs.golds != answer)):
        spread[group] += over_even.sum() / max(1, rows.sum()) - over_even[group].sum() / max(1, group.sum())
    if any(
        p_positive(it[rows], pairs.images[rows]) > level / len(pairs.answers) for it in (over_english, spread)
    ):
        return None
    # Where its own questions lose as much as the others, the answer is only where errors happen to land.
    if (
        p_larger(pairs.losses[rows], np.ones(rows.sum()), (pairs.golds != answer)[rows], pairs.images[rows])
        > level
    ):
        return None
    share, english_share = (float(np.mean(it[it != ""] == answer)) for it in (here, english))
    gold_share = float(np.mean(pairs.golds == answer))
    if share <= max(english_share, gold_share):
        return None
    moved = rows & said & (english != answer)
    without = pairs.mending(moved, min(over_english.sum(), over_even.sum()) / weights[moved].sum())
    figures = {"answer": answer, "share": share, "english_share": english_share, "gold_share": gold_share}
    sentence = (
        f"It leans to {answer}: {percent(share)} of its answers, against {percent(english_share)} in English "
        f"and {percent(gold_share)} of the golds"
    )
    return Finding(LEAN, without, figures, sentence)


def _balancing(rows: Mask, is_gold: Mask, choices: Any) -> Floats:
    """Weights under which the answer is the gold of one in n of the questions that allow n."""
    weights = np.zeros(len(rows))
    for count in np.unique(choices):
        alike = rows & (choices == count)
        right, wrong = alike & is_gold, alike & ~is_gold
        if right.any() and wrong.any():
            weights[right] = alike.sum() / count / right.sum()
            weights[wrong] = alike.sum() * (1 - 1 / count) / wrong.sum()
    return weights


def prompt_advice(run: Run) -> list[str]:
    """A note for a model that is at chance in English and keeps giving one letter."""
    tasks = [
        it for it in run.tasks.values() if it.language == ENGLISH and it.log and it.prompt != SHORT_PROMPT
    ]
    signs = [
        sign
        for task in tasks
        if not (task.benchmark.kind.answers_are_words or task.blind) and (sign := _stuck_on_a_letter(task))
    ]
    stuck = f"It is not clearly above chance in English and leans to one letter ({'; '.join(signs)})."
    return [f"{stuck} Try --prompt short."] if signs else []


def _stuck_on_a_letter(task: TaskRun) -> str:
    outcomes = task.outcomes
    readings = [row.reading for row in outcomes if row.reading]
    if not readings:
        return ""
    letter = max(sorted(set(readings)), key=readings.count)
    given, gold_share = readings.count(letter), float(np.mean([row.gold == letter for row in outcomes]))
    chance = max(gold_share, float(np.mean([1 / len(item.options) for item in task.logged.items])))
    right, rows = sum(row.right for row in outcomes), len(outcomes)
    able = (
        right / rows > chance + _NEAR_CHANCE and special.bdtrc(right - 1, rows, chance) < _ABOVE_CHANCE_LEVEL
    )
    leans = given / len(readings) > gold_share + _PLAIN_LEAN
    if able or not leans or special.bdtrc(given - 1, len(readings), gold_share) > _LEAN_LEVEL:
        return ""
    return f"{task.benchmark.title}: {percent(given / len(readings))} {letter}"

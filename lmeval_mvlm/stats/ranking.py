"""Which runs may be ranked together, the best of them, and those that the data cannot tell from it.

The highest of many scores owes something to luck. So each run is tested against it, paired on the images, at
a level that is shared among all the rivals: the truly best run is then marked best or tied 95% of the time.
That level is too small to resample for, so the spread is the jackknife's.
benchmarks/ranking_simulation.py measures both.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

from ..pack.benchmarks import translations
from ..pack.metrics import Floats, Metric, Outcomes
from ..runs.pairing import reworded_row, same_questions
from ..runs.run import Run, TaskRun
from ..runs.spec import Aspect, Differences
from .bootstrap import FALSE_ALARMS, TAIL, Spread, Term
from .estimates import Clusters, Figure, Rows, mean_weights, overlap_is_known, shared_rows

_SHOWN_AS_MARKS = ("sample", "subset", "blind", "method")
_LONGEST_VALUE = 40  # in a label


class Standing(Enum):
    BEST = "best"
    TIED = "tied"
    WORSE = "worse"
    UNTESTED = "untested"  # lower than the best, where there is no interval to say whether by chance


class Jackknife(NamedTuple):
    score: float
    pulls: Floats | None  # how far the score falls without each image, in one order for all rivals


def jackknives(
    metric: Metric, rivals: Mapping[int, tuple[Figure, Sequence[TaskRun]]]
) -> dict[int, Jackknife]:
    """Of runs on the same questions. Each gives its score, and the tasks whose mean that is."""
    first = next((tasks for score, tasks in rivals.values() if score.has_interval), [])
    clusters = Clusters.of([Rows.of(task) for task in first]) if first and overlap_is_known(first) else None
    found = {}
    for place, (score, tasks) in rivals.items():
        if clusters and score.has_interval:
            tallies = [metric.tally(_in_order_of(*pair)) for pair in zip(first, tasks, strict=True)]
            weights = mean_weights(tasks[0].benchmark, [task.rows for task in tasks])
            found[place] = Jackknife(score.value, pulls_of(clusters.terms(metric, weights, tallies)))
        elif not math.isnan(score.value):
            found[place] = Jackknife(score.value, None)
    return found


def _in_order_of(reference: TaskRun, task: TaskRun) -> Outcomes:
    if task.questions == reference.questions:
        return task.outcomes
    return task.outcomes.take(same_questions(reference, task).rows[1])


def pulls_of(terms: Sequence[Term]) -> Floats | None:
    """None where the score is nothing without some image, as in a subtask of one."""
    pulls = np.zeros(len(terms[0].tallies))
    for factor, formula, tallies in terms:
        totals = tallies.sum(axis=0)
        pulls += factor * (formula(totals) - formula(totals - tallies))
    return None if np.isnan(pulls).any() else pulls


def standings(rivals: Mapping[int, Jackknife]) -> dict[int, Standing]:
    """Nothing for a run that has no rival."""
    if len(rivals) < 2:
        return {}
    best = max(rivals.values(), key=lambda rival: rival.score)
    tail = min(TAIL, FALSE_ALARMS / (len(rivals) - 1))
    return {place: _standing(rival, best, tail) for place, rival in rivals.items()}


def _standing(rival: Jackknife, best: Jackknife, tail: float) -> Standing:
    if math.isclose(rival.score, best.score):
        return Standing.BEST
    if rival.pulls is None or best.pulls is None:
        return Standing.UNTESTED
    images, lead = len(best.pulls), best.score - rival.score
    # As in McNemar's test, changes are measured from "no difference", and one typical change is forgiven.
    changes = lead + images * (best.pulls - rival.pulls)
    error = float(np.linalg.norm(changes)) / images
    forgiven = Spread.of(changes, np.ones(images)).typical / images
    return Standing.WORSE if lead - forgiven > -scipy.special.ndtri(tail) * error else Standing.TIED


def group_runs(runs: Sequence[Run], same_means: bool) -> dict[Run, tuple[int, str]]:
    """For each run, a number that only runs asked alike share, and the settings that set it apart."""
    settings: dict[Run, dict[str, object]] = {run: {} for run in runs}
    unlike = set()
    for one, other in combinations(runs, 2):
        differences = _differences(one, other, same_means)
        if differences:
            unlike.add((one, other))
        # Template arguments, such as thinking, are a way to run a model and not another test.
        for name, (first, second) in (differences | _template_differences(one, other)).items():
            settings[one].setdefault(name, first)
            settings[other].setdefault(name, second)
    groups: dict[Run, int] = {}
    for run in runs:
        barred = {group for earlier, group in groups.items() if (earlier, run) in unlike}
        groups[run] = min(set(range(len(runs))) - barred)
    return {run: (groups[run], _in_brackets(settings[run])) for run in runs}


def _in_brackets(settings: Mapping[str, object]) -> str:
    """Such as " [prompt english]", for the end of a run's label."""
    shown = []
    for name, value in settings.items():
        if name == "prompt":  # a page can hide a file's path only if it is whole
            shown.append(f"{name} {value}")
        elif name not in _SHOWN_AS_MARKS and (name, value) != ("limit", None):
            shown.append(f"{name} {str(value)[:_LONGEST_VALUE]}")
    return f" [{', '.join(shown)}]" if shown else ""


def _template_differences(one: Run, other: Run) -> Differences:
    first, second = one.spec.template_arguments, other.spec.template_arguments
    values = {name: (first.get(name, "default"), second.get(name, "default")) for name in {**first, **second}}
    return {name: pair for name, pair in values.items() if pair[0] != pair[1]}


def _differences(one: Run, other: Run, same_means: bool) -> Differences:
    """In their settings, in their questions, or failing those in the words around the questions."""
    if one.by_likelihood != other.by_likelihood:
        return {"method": (one.by_likelihood, other.by_likelihood)}
    pairs = {name: (task, other.tasks[name]) for name, task in one.tasks.items() if name in other.tasks}
    found: Differences = {}
    for name in pairs:
        found = _setting_differences(one, other, name, same_means) | found
    if "subset" in found:
        return found
    for first, second in pairs.values():
        if _same_rows(first, second):
            continue
        if _fingerprint(first) != _fingerprint(second):
            return found | {"questions": (_fingerprint(first), _fingerprint(second))}
        if "limit" not in found:
            return found | {"questions": (_digest(first.questions.id), _digest(second.questions.id))}
    for name, (first, second) in pairs.items():
        if not found and reworded_row(one, other, name):
            return {"wording": (_digest(first.table.prompt_hash), _digest(second.table.prompt_hash))}
    return found


def _setting_differences(one: Run, other: Run, name: str, same_means: bool) -> Differences:
    first, second = one.tasks[name], other.tasks[name]
    title = first.benchmark.title
    found = one.differences(other, name, Aspect.ASKING)
    for key, values in one.differences(other, name, Aspect.DEFINITION).items():
        found["task version" if key == "version" else f"{title} {key}"] = values
    found |= one.differences(other, name, Aspect.MARKS)
    means = "+".join(translations(first.benchmark)), "+".join(translations(second.benchmark))
    if not same_means and means[0] != means[1]:
        found[f"{title} mean of"] = means
    uneven = first.partial and first.rows != second.rows and "subset" not in found
    if first.partial != second.partial or uneven:
        found["limit"] = one.spec.limit, other.spec.limit
    return found


def _same_rows(one: TaskRun, other: TaskRun) -> bool:
    if not (one.log and other.log):
        return _fingerprint(one) == _fingerprint(other)
    # Saved replies know no images, so the same questions have another fingerprint there.
    return one.questions == other.questions or (one.rows == other.rows and bool(shared_rows(one, other)))


def _fingerprint(task: TaskRun) -> str:
    return str(task.spec.source["fingerprint"][:6])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()[:6]

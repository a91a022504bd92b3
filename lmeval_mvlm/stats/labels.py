"""What else than the model differs between runs. Their labels say so, and they are ranked apart."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from ..pack.benchmarks import translations
from ..pack.errors import InputError
from ..runs.run import Run, TaskRun
from ..runs.spec import differences
from .fairness import redefinitions, reworded_row, same_questions
from .notes import run_title
from .pairs import of_questions

Facts = dict[str, tuple[Any, Any]]

_OF_THE_MARKS = ("sample", "subset", "blind")  # a run's title has these already


def sorted_out(runs: Sequence[Run], same_means: bool = False) -> tuple[list[Run], list[int]]:
    """The runs with their full labels, and for each a number that only alike runs share."""
    facts: dict[Run, dict[str, str]] = {run: {} for run in runs}
    unlike = set()
    for one, other in combinations(runs, 2):
        if found := _facts(one, other, same_means):
            unlike.add((one, other))
        # Template arguments, such as thinking, are a way to run a model and not another test.
        for key in one.template_arguments | other.template_arguments:
            values = tuple(run.template_arguments.get(key, "default") for run in (one, other))
            found |= {key: (values[0], values[1])} if values[0] != values[1] else {}
        for key, values in found.items():
            for run, value in zip((one, other), values, strict=True):
                facts[run].setdefault(key, str(value))
    groups: dict[Run, int] = {}
    for run in runs:
        barred = {group for earlier, group in groups.items() if (earlier, run) in unlike}
        groups[run] = min(set(range(len(runs))) - barred)
    return [_with(run, facts[run]) for run in runs], list(groups.values())


def _facts(one: Run, other: Run, same_means: bool) -> Facts:
    facts: Facts = {}
    for name in (name for name in one.tasks if name in other.tasks):
        first, second = pair = one.tasks[name], other.tasks[name]
        title = first.benchmark.title
        both = {
            f"{'task' if key == 'version' else title} {key}": it for key, it in redefinitions(*pair).items()
        }
        both |= {key: (getattr(first, key), getattr(second, key)) for key in _OF_THE_MARKS}
        if not same_means:
            means = ["+".join(translations(task.benchmark)) for task in pair]
            both[f"{title} mean of"] = means[0], means[1]
        found = differences(one, other, name) | {key: it for key, it in both.items() if it[0] != it[1]}
        fingerprints = first.source["fingerprint"][:6], second.source["fingerprint"][:6]
        if first.partial != second.partial or (
            first.partial and first.rows != second.rows and "subset" not in found
        ):
            found["limit"] = one.limit, other.limit
        if "subset" not in found and "questions" not in facts:
            if not (_same_rows(*pair) if first.log and second.log else fingerprints[0] == fingerprints[1]):
                if fingerprints[0] != fingerprints[1]:
                    found["questions"] = fingerprints
                elif "limit" not in found:
                    ids = [_digest([item.id for item in task.logged.items]) for task in pair]
                    found["questions"] = ids[0], ids[1]
            elif not (found or facts) and reworded_row(one, other, name):
                found["wording"] = _digest(first.logged.prompts), _digest(second.logged.prompts)
        facts = found | facts
    return facts


@of_questions
def _same_rows(one: TaskRun, other: TaskRun) -> bool:
    # Saved replies know no images, so the same questions have another fingerprint there.
    try:
        return one.logged.items is other.logged.items or (
            one.rows == other.rows and bool(same_questions(one, other))
        )
    except InputError:
        return False


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()[:6]


def way_of(run: Run) -> str:
    """What follows the model's name in a run's title to say how it was asked, as in " (10% subset)"."""
    _, bracket, facts = run.label.removeprefix(run.model).partition(" [")
    return bracket + facts + run_title(run).removeprefix(run.label)


def _with(run: Run, facts: dict[str, str]) -> Run:
    listed = ", ".join(
        f"{key} {value:.40}"
        for key, value in facts.items()
        if key not in _OF_THE_MARKS and (key, value) != ("limit", "None")
    )
    return replace(run, label=f"{run.label} [{listed}]") if listed else run

"""Runs that stand in one table say in their labels what else differs between them than the model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from ..data.declared import translations
from ..pack.errors import InputError
from ..runs.records import Run, TaskRun
from ..runs.setup import differences
from .fairness import same_questions


def labelled(runs: Sequence[Run]) -> list[Run]:
    facts: dict[Run, dict[str, str]] = {run: {} for run in runs}
    for one, other in combinations(runs, 2):
        for name in (name for name in one.tasks if name in other.tasks):
            pair = one.tasks[name], other.tasks[name]
            found = differences(one, other, name)
            found |= (
                {"task version": (pair[0].version, pair[1].version)}
                if pair[0].version != pair[1].version
                else {}
            )
            means = ["+".join(translations(task.benchmark)) for task in pair]
            found |= (
                {f"{pair[0].benchmark.title} mean of": (means[0], means[1])} if means[0] != means[1] else {}
            )
            for key in one.template_arguments | other.template_arguments:
                values = tuple(run.template_arguments.get(key, "default") for run in (one, other))
                found |= {key: (values[0], values[1])} if values[0] != values[1] else {}
            if pair[0].partial != pair[1].partial or (pair[0].partial and pair[0].rows != pair[1].rows):
                found["limit"] = one.limit, other.limit
            if "questions" not in facts[one].keys() & facts[other].keys() and not _alike(*pair):
                found["questions"] = pair[0].source["fingerprint"][:6], pair[1].source["fingerprint"][:6]
            for key, values in found.items():
                for run, value in zip((one, other), values, strict=True):
                    facts[run].setdefault(key, str(value))
    return [_with(run, facts[run]) for run in runs]


def _alike(one: TaskRun, other: TaskRun) -> bool:
    if one.source["fingerprint"] == other.source["fingerprint"]:
        return True
    # Saved replies know no images, so the same questions have another fingerprint there.
    try:
        return bool(one.log and other.log and one.rows == other.rows and same_questions(one, other))
    except InputError:
        return False


def _with(run: Run, facts: dict[str, str]) -> Run:
    listed = ", ".join(
        f"{key} {value:.40}" for key, value in facts.items() if (key, value) != ("limit", "None")
    )
    return replace(run, label=f"{run.label} [{listed}]") if listed else run

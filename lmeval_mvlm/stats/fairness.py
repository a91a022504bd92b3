"""Two runs are compared only if the model is all that differs."""

from functools import partial
from typing import Any

from ..data.matching import exact_match
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import REFUSED, Item
from ..runs.run import Run, TaskRun
from ..runs.spec import differences, logs_bare_prompts
from .pairs import Common, common_rows, of_questions

_PHRASES = {
    "version": "task versions: it",
    "prompt": "prompts: the `prompt` setting",
    "system_instruction": "prompts: the system instruction",
    "apply_chat_template": "prompts: the chat template's use (--apply_chat_template)",
}
_RUN_AGAIN = "Run both the same way, so that a change is the model's."
_SCORE_AGAIN = "`mvlm score OLD --out FOLDER` scores the older run's replies anew, and needs no model."
_MOST_FAILED = 0.005


def settings_known(*tasks: TaskRun) -> bool:
    """Saved replies do not say how they were asked, and a sample log alone says only its `prompt`."""
    return all(task.prompt and task.decoding for task in tasks)


def redefinitions(one: TaskRun, other: TaskRun) -> dict[str, tuple[Any, Any]]:
    """What differs in how a task was defined and scored, with its two values."""
    both: dict[str, tuple[Any, Any]] = {"version": (one.version, other.version)}
    both["kind"] = one.benchmark.kind.name, other.benchmark.kind.name
    for key in ("metrics", "splits", "subtasks"):
        both[key] = getattr(one.benchmark, key), getattr(other.benchmark, key)
    return {key: values for key, values in both.items() if values[0] != values[1]}


def require_same_settings(base: Run, new: Run, name: str, guarded: bool) -> None:
    pair = base.tasks[name], new.tasks[name]
    if pair[0].blind != pair[1].blind:
        raise InputError(
            f"{name}: {'BASE' if pair[0].blind else 'NEW'} was asked blind, and the other was not. "
            "To see what the picture adds, give both runs to `mvlm report`."
        )
    for kind, found in (
        ("benchmark files: `{}`", redefinitions(*pair)),
        ("decoding settings: {}", differences(base, new, name)),
    ):
        for key, (old, changed) in found.items():
            advice = _SCORE_AGAIN if key == "version" else _RUN_AGAIN
            raise InputError(
                f"{name}: the runs have different {_PHRASES.get(key, kind.format(key))} is {old!r} in BASE "
                f"and {changed!r} in NEW. {advice}"
            )
    for side, task in zip(("BASE", "NEW"), pair, strict=True):
        if guarded and len(failed := task.ids_ending(REFUSED)) > _MOST_FAILED * task.rows:
            raise InputError(
                f"{name}: {len(failed):,} of {side}'s {task.rows:,} requests failed, which is not "
                "the model's doing. Ask them again."
            )


def other_differences(base: Run, new: Run) -> list[str]:
    """What else differs and can move a score. Two models may well need these, so they are not refused."""
    before, after = map(_handling, (base, new))
    return [
        f"{what} ({before[what]} in BASE, {after[what]} in NEW)"
        for what in before
        if what in after and before[what] != after[what]
    ]


def _handling(run: Run) -> dict[str, Any]:
    engine = run.engine or {}
    asked = [task for task in run.tasks.values() if task.decoding]
    known = {
        "back end": run.backend if asked else None,
        "precision": engine.get("dtype"),
        "chat template arguments": run.template_arguments if run.engine else None,
        "image settings": engine.get("image_settings"),
        "repetition penalty": asked[0].decoding.get("repetition_penalty", "the server's") if asked else None,
    }
    return {what: value for what, value in known.items() if value is not None}


@of_questions
def same_questions(before: TaskRun, after: TaskRun) -> Common:
    """Pair the rows of two logs. One may have only some of the other's, as a subset has."""
    old, new = before.logged.items, after.logged.items
    match = exact_match(new, old, before.benchmark, partial(_difference, benchmark=before.benchmark))
    partners, differing = match.pairing
    whole = len(partners) == min(len(old), len(new))
    if whole and not differing and (found := common_rows([before, after], [match])):
        return found
    fault = f"they have {len(old):,} and {len(new):,} rows, and only {len(partners):,} in common"
    if whole:
        fault = next(iter(differing.values()))
    raise InputError(
        f"{before.name}: the runs have different questions: {fault}. BASE is from "
        f"{before.source['location']} and NEW from {after.source['location']}. Run both on the same data."
    )


def reworded_row(one: Run, other: Run, name: str) -> Item | None:
    """The first of a task's common questions whose frame was reworded, where the logs can show it."""
    first, second = one.tasks[name], other.tasks[name]
    shown = settings_known(first, second) and logs_bare_prompts(one) and logs_bare_prompts(other)
    if not (shown and first.log and second.log) or first.log.prompts is second.log.prompts:
        return None
    rows = zip(*same_questions(first, second).rows, strict=True)
    return next((first.log.items[a] for a, b in rows if first.log.prompts[a] != second.log.prompts[b]), None)


def require_same_prompts(base: Run, new: Run, name: str) -> None:
    if item := reworded_row(base, new, name):
        raise InputError(
            f"{name}: the runs have different prompts: row {item.id} is worded differently in their sample "
            "logs. Run both with the same release and language files."
        )


def _difference(old: Item, new: Item, benchmark: Benchmark) -> str:
    same = {
        "question": old.question == new.question,
        "hint": old.hint == new.hint,
        "options": old.options == new.options,
        "gold answer": old.gold == new.gold,
        "category": not benchmark.parts or old.category == new.category,
        "image": old.image == new.image or not (old.image and new.image),
    }
    return next((f"row {old.id} differs in its {part}" for part, equal in same.items() if not equal), "")

"""Two runs are compared only if the model is all that differs."""

from typing import Any

from ..data.matching import KEYS, Match
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import Item
from ..pack.pairing import pair
from ..runs.records import Run, TaskRun
from ..runs.setup import differences, logs_bare_prompts
from .paired import Common, common_rows


def settings_known(*tasks: TaskRun) -> bool:
    """Saved replies do not say how they were asked, and a sample log alone says only its `prompt`."""
    return all(task.prompt and task.decoding for task in tasks)


def require_same_settings(base: Run, new: Run, name: str) -> None:
    scoring = [("task versions: it", *(run.tasks[name].version for run in (base, new)))]
    for key in ("kind", "metrics", "splits", "subtasks"):
        scoring.append(
            (f"benchmark files: `{key}`", *(getattr(it.tasks[name].benchmark, key) for it in (base, new)))
        )
    for what, old, changed in (*scoring, *differences(base, new, name)):
        if old != changed:
            raise InputError(
                f"{name}: the runs have different {what} is {old!r} in BASE and {changed!r} in NEW. "
                "Run both the same way, so that a change is the model's."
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
        "image settings": engine.get("image_settings"),
        "repetition penalty": asked[0].decoding.get("repetition_penalty", "the server's") if asked else None,
    }
    return {what: value for what, value in known.items() if value is not None}


def same_questions(before: TaskRun, after: TaskRun) -> Common:
    """Pair the rows of two logs. One may have only some of the other's, as after --limit."""
    old, new, faults = before.logged.items, after.logged.items, []
    for key in KEYS:
        pairing = pair(new, old, before.benchmark, KEYS[key])
        pairs = [(pairing.partners[it.position], it) for it in new if it.position in pairing.partners]
        if len(pairs) < min(len(old), len(new)):
            fault = f"they have {len(old):,} and {len(new):,} rows, and only {len(pairs):,} in common"
        else:
            fault = next(filter(None, (_difference(*it, before.benchmark) for it in pairs)), "")
        # The rows have proved to be the same, whatever their images are called.
        if not fault and (
            found := common_rows([before, after], [Match(key, pairing._replace(disagreements={}))])
        ):
            return found
        faults += [fault] if pairs or key == "position" else []
    raise InputError(
        f"{before.name}: the runs have different questions: {faults[0]}. BASE is from "
        f"{before.source['location']} and NEW from {after.source['location']}. Run both on the same data."
    )


def require_same_prompts(base: Run, new: Run, name: str, found: Common) -> None:
    """Catch a frame that was reworded."""
    before, after = base.tasks[name], new.tasks[name]
    if settings_known(before, after) and logs_bare_prompts(base) and logs_bare_prompts(new):
        for old, changed in zip(*found.rows, strict=True):
            if before.logged.prompts[old] != after.logged.prompts[changed]:
                raise InputError(
                    f"{name}: the runs have different prompts: row {before.logged.items[old].id} is worded "
                    "differently in their sample logs. Run both with the same release and language files."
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

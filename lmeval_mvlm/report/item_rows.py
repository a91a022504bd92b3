"""A run's items: a record for each question and language."""

from collections.abc import Iterator
from typing import Any

from ..pack.languages import ENGLISH
from ..runs.run import Run, TaskRun, benchmarks_of
from ..stats.pairs import faulty_rows, lost_rows, partner_rows

COLUMNS = (
    *("benchmark", "language", "id", "key", "category", "image", "question", "hint", "options", "gold"),
    *("reply", "reading", "right", "ending", "lost", "unread", "faulty", "fault"),
)


def item_rows(run: Run) -> Iterator[dict[str, Any]]:
    """A dict of COLUMNS for each row of each task that has a sample log.

    Within a benchmark, the rows of one question share their `key`, which is the first language's id.
    """
    for benchmark in benchmarks_of([run]):
        tasks = [task for task in run.of(benchmark).values() if task.log]
        for task in tasks:
            yield from _task_rows(task, tasks[0])


def _task_rows(task: TaskRun, first: TaskRun) -> Iterator[dict[str, Any]]:
    log, translated = task.logged, first.language == ENGLISH != task.language
    partners = {row: row for row in range(len(log.items))} if task is first else partner_rows(task, first)
    lost = lost_rows(task, first) if translated else set()
    faults = faulty_rows(task, first) if translated else {}
    first_items = first.logged.items
    for row, (item, reply, outcome) in enumerate(zip(log.items, log.replies, task.outcomes, strict=True)):
        yield {
            "benchmark": task.benchmark.name,
            "language": task.language,
            "id": item.id,
            "key": first_items[partners[row]].id if row in partners else f"{task.language}/{item.id}",
            "category": item.category,
            "image": item.image_name,
            "question": item.question,
            "hint": item.hint,
            "options": item.options,
            "gold": item.gold,
            "reply": reply,
            "reading": outcome.reading,
            "right": outcome.right,
            "ending": log.endings[row] if log.endings else "",
            "lost": row in lost,
            "unread": outcome.reading is None,
            "faulty": row in faults,
            "fault": faults.get(row, ""),
        }

"""The unanswered questions. They outlive a batch, so that none is lost when a batch is given up."""

from collections import deque
from collections.abc import Iterable

from ..contract import Job, Question


class Backlog:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = iter(jobs)
        self._taken: list[tuple[Job, list[Question]]] = []
        self._ready: deque[tuple[Job, list[Question]]] = deque()

    def take(self) -> tuple[Job, list[Question]] | None:
        """Questions that share an image and a system prompt. Remove each from the list once answered."""
        while not self._ready:
            if (job := next(self._jobs, None)) is None:
                return None
            for system in dict.fromkeys(question.system for question in job.questions):
                self._ready.append((job, [q for q in job.questions if q.system == system]))
        self._taken = [*(group for group in self._taken if group[1]), self._ready.popleft()]
        return self._taken[-1]

    def put_back(self) -> None:
        """Offer again whatever was taken and not answered."""
        self._ready.extendleft(group for group in reversed(self._taken) if group[1])
        self._taken = []

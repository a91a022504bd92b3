"""The unanswered questions. They outlive a batch, so that none is lost when a batch is given up."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from ..contract import Job, Question, Reply

Answer = tuple[Job, Question, Reply]


@dataclass(eq=False)
class Group:
    """A job's unanswered questions that have the same system prompt."""

    job: Job
    questions: list[Question]

    def settle(self, question: Question, reply: Reply) -> Answer:
        self.questions.remove(question)
        return self.job, question, reply

    def refuse(self, question: Question, cause: object) -> Answer:
        return self.settle(question, Reply("", capped=False, refusal=str(cause)))


class Backlog:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = iter(jobs)
        self._taken: list[Group] = []
        self._ready: deque[Group] = deque()

    def peek(self) -> Group | None:
        while not self._ready:
            if (job := next(self._jobs, None)) is None:
                return None
            for system in dict.fromkeys(question.system for question in job.questions):
                self._ready.append(Group(job, [q for q in job.questions if q.system == system]))
        return self._ready[0]

    def take(self) -> Group | None:
        if not self.peek():
            return None
        self._taken = [*(group for group in self._taken if group.questions), self._ready.popleft()]
        return self._taken[-1]

    def put_back(self) -> None:
        """Offer again whatever was taken and not answered."""
        self._ready.extendleft(group for group in reversed(self._taken) if group.questions)
        self._taken = []

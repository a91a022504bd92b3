"""The prefixes that come next, prepared by other threads while the device is busy."""

import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy, deepcopy

from ..backlog import Backlog, Group
from ..greedy_model import Model
from ..prepare import Prepare, Refusal
from ..stepper import Prefix


def feed(
    model: Model, backlog: Backlog, prepare: Prepare, threads: int
) -> Generator[Prefix | Refusal, None, None]:
    groups = iter(backlog.take, None)
    if not threads:
        for group in groups:
            yield from prepare(model, group)
        return
    own = threading.local()

    def work(group: Group) -> list[Prefix | Refusal]:
        if not hasattr(own, "model"):
            # A call may change a tokenizer's settings, which fails while another thread uses it.
            own.model = copy(model)
            with copying:
                own.model.prompter = deepcopy(prompter)
        return list(prepare(own.model, group))

    prompter, copying = deepcopy(model.prompter), threading.Lock()
    ahead: deque[Future[list[Prefix | Refusal]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for group in groups:
            ahead.append(pool.submit(work, group))
            if len(ahead) > 2 * threads:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()

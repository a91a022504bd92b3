"""`mvlm run --dry-run`: what a run would send, found with no weights and no server."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..backends.request import Request
from ..backends.store import Series, request_key
from .choose import NamedModel
from .evaluate import Plan

_COUNTS = ("rows", "images", "requests", "stored")
_CAVEATS = {
    "mvlm-hf": "Stored replies are used only in the same precision, and on the same kind of device.",
    "mvlm-api": "Stored replies are used only if the server shows that it has the same model.",
}


def preview(named_models: Sequence[NamedModel], plan: Plan) -> dict[str, Any]:
    """The counts, in all and by task. Equal requests count once, and each model is sent its own."""
    plan.load()
    stores = [named.model.stored() for named in named_models]
    everything: dict[str, Request] = {}
    tasks = {}
    for task in plan.tasks:
        requests = plan.requests(task)
        distinct = {request_key(request): request for request in requests}
        everything |= distinct
        tasks[task.name] = {"rows": len(requests), **_counts(distinct, stores), "first": _shown(requests[0])}
    return {
        "rows": sum(task["rows"] for task in tasks.values()),
        **_counts(everything, stores),
        "models": [named.name for named in named_models],
        "tasks": tasks,
    }


def _counts(requests: dict[str, Request], stores: Sequence[Series]) -> dict[str, int]:
    return {
        "images": len({image.digest for request in requests.values() for image in request.images}),
        "requests": len(requests) * len(stores),
        "stored": sum(
            key in series.replies or series.finished_sooner(request) is not None
            for series in stores
            for key, request in requests.items()
        ),
    }


def _shown(request: Request) -> dict[str, Any]:
    shown = {"system": request.system, "prompt": request.with_placeholders(), "opening": request.opening}
    shown = {name: text for name, text in shown.items() if text}
    if request.answers:
        return shown | {"answers": request.answers}
    return shown | {"max_new_tokens": request.max_new_tokens}


def describe(found: dict[str, Any], backend: str) -> Iterator[str]:
    """Lines for a terminal. `repr` shows a prompt's line breaks and spaces, and disarms control codes."""
    for name, task in found["tasks"].items():
        yield f"{name}, first request:"
        yield from (f"  {part}: {value!r}" for part, value in task["first"].items())
    width = max(map(len, found["tasks"]))
    yield ""
    yield _line("", width, _COUNTS)
    for name, counts in (*found["tasks"].items(), ("in all", found)):
        yield _line(name, width, (f"{counts[count]:,}" for count in _COUNTS))
    models = f" to {len(found['models'])} models" if len(found["models"]) > 1 else ""
    yield ""
    yield f"A run would send {found['requests'] - found['stored']:,} requests{models}."
    if found["stored"]:
        yield _CAVEATS[backend]


def _line(name: str, width: int, cells: Iterable[str]) -> str:
    return name.ljust(width) + "".join(cell.rjust(10) for cell in cells)

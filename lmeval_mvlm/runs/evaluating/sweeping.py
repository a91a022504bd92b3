"""The models of one `mvlm run`, in turn, and the report that ends it."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...backends.scheduled_model import describe_replies
from ...pack.errors import InputError
from ..folder import PAGE, home_of, own_results, variant_of
from .choosing import Backend
from .evaluation import Published, free_models, run_evaluation
from .exam import Exam

Report = Callable[[list[Path], Path], None]  # takes results files, and the place of their page


def run_and_report(backends: list[Backend], exam: Exam, out: Path, report: Report) -> None:
    """Empties `backends`, so that each model is freed before the next is loaded."""
    if (count := len(backends)) == 1:
        run_evaluation(backends[0], exam, out, partial(_report_one, backends[0], exam, out, report))
        return
    _require_own_homes(backends, out)
    for backend in backends:  # a slip in the last name must not wait for the other models
        backend.model.require_files()
    files, first = [], backends[0].model.ranks.index == 0
    while backends:
        backend = backends.pop(0)
        if first:
            _say(f"{backend.model_name} ({count - len(backends)} of {count})")
        if published := run_evaluation(backend, exam, out, skip_finished=True):
            _describe(backend, published)
            files.append(published.results_file)
        del backend
        free_models()
    if first:
        report(files, out / PAGE.replace(".", f"{variant_of(exam.settings)}."))


def _require_own_homes(backends: list[Backend], out: Path) -> None:
    seen: dict[Path, object] = {}
    for backend in backends:
        given, home = (
            backend.arguments.get("pretrained", backend.model_name),
            home_of(out, backend.model_name),
        )
        if home in seen:
            raise InputError(
                f"{seen[home]} and {given} would both be kept as {backend.model_name}. Rename one, or give "
                "each an --out of its own."
            )
        seen[home] = given


def _report_one(backend: Backend, exam: Exam, out: Path, report: Report, published: Published) -> None:
    _describe(backend, published)
    files = [published.results_file]
    if exam.settings["blind"]:  # what the picture adds shows beside the sighted run
        files[:0] = own_results(
            home_of(out, backend.model_name, variant_of(exam.settings | {"blind": False}))
        )
    report(files, published.results_file.with_name(PAGE))


def _describe(backend: Backend, published: Published) -> None:
    if published.skipped:
        _say("Skipped: it has been run in the same way.")
        return
    _say(describe_replies(backend.model.get_model_info()["mvlm"]))


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

"""The built-in sample: small drawings whose gold answers are true by construction.

It shows that a set-up works. Its scores say nothing about the real benchmarks.
"""

from typing import Any

from ...pack.benchmarks import CHOICE, CIRCULAR, Benchmark
from ...pack.errors import InputError
from ...pack.languages import Language


def sample_rows(benchmark: Benchmark, language: Language) -> list[dict[str, Any]]:
    """Raw rows in VLMEvalKit's layout, with `image` as bytes."""
    if not language.sample:
        raise InputError(f"The {language.name} language file has no `sample`. Set `data` to your own data.")
    from . import scenes  # Pillow is slow to import

    say = language.sample
    if benchmark.kind == CIRCULAR:
        rows = scenes.circles(say)
    elif benchmark.kind == CHOICE:
        rows = scenes.arrows(say) if benchmark.about.get("sample") == "arrows" else scenes.charts(say)
    elif benchmark.subtasks:
        rows = scenes.pairs(say, benchmark.parts)
    else:
        rows = scenes.objects(say, benchmark.splits or [""])
    return [{"index": index} | row for index, row in enumerate(rows)]

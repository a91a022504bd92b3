"""The words that stand beside a score which is not the benchmark's, in lm-eval's table and in ours."""

from ..pack.settings import SAMPLE

BLIND_MARK = "blind"


def subset_mark(share: float) -> str:
    return f"{100 * share:g}% subset"


def setting_marks(sample: bool, subset: float | None, blind: bool) -> list[str]:
    return [SAMPLE] * sample + ([subset_mark(subset)] if subset else []) + [BLIND_MARK] * blind

"""What a reader must know of the scores that `mvlm score` gives to one task's saved replies."""

import math
from collections import Counter

from ..pack.items import IN_REASONING, REFUSED
from ..pack.languages import ENGLISH
from ..pack.metrics import get_metric, why_nan
from ..runs.opening import stored_benchmark
from ..saved.scoring import Results
from .notes import ENGLISH_ONLY


def saved_notes(task: str, results: Results) -> list[str]:
    benchmark, code = stored_benchmark(task, results["configs"][task]), task.rpartition("_")[2]
    metadata, samples = results["configs"][task]["metadata"], results["samples"][task]
    replies, rows = (results["n-samples"][task][key] for key in ("effective", "original"))
    notes = [f"{it[0].upper()}{it[1:]}." for it in metadata["source"].get("notes", ())]
    if replies < rows:
        notes.append(f"The data has {rows:,} rows, so this is a partial score.")
    if metadata["sample"]:
        notes.append("These are the built-in sample's scores, not the benchmark's.")
    endings = Counter(sample["doc"].get("ending") for sample in samples[:replies])
    if endings[REFUSED]:
        notes.append(f"{endings[REFUSED]:,} requests failed or were refused. They count as unread.")
    if endings[IN_REASONING]:
        notes.append(
            f"{endings[IN_REASONING]:,} replies are cut off before their answer, and count as unread."
        )
    if benchmark.kind.answers_are_words and code != ENGLISH and metadata["prompt"] is None:
        notes.append(f"{ENGLISH_ONLY}.")
    readings = {sample["filter"]: sample["filtered_resps"][0] for sample in samples}
    for key in (key for key, value in results["results"][task].items() if math.isnan(value)):
        name, _, reader = key.partition(",")
        notes.append(why_nan(name, get_metric(benchmark, name), readings[reader]))
    return list(dict.fromkeys(notes))

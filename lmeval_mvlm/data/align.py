"""Give each item its key and its cluster, once. All that follows joins rows on the key, and matches none.

The loader does this. A run whose logs lack the keys, such as an older one, is aligned when it is opened.
"""

from dataclasses import replace

from ..pack.benchmarks import Benchmark
from ..pack.items import LEFT_IN_ENGLISH, Items
from ..pack.languages import ENGLISH, Language
from ..pack.task_data import Alignment, TaskData
from .faults import changed_questions, is_untranslated
from .matching import GOLD_DIFFERS, OUT_OF_STEP, Pairing, best_match, is_copy

FLAGGED = "flagged"

# Where pictures have several questions each, names that hardly repeat name rows and not pictures.
_MAX_NAMES_PER_ROW = 0.75


def set_own_keys(items: Items) -> None:
    """For the language that the others are aligned to."""
    for item in items:
        item.key, item.faults = item.id, ()


def align(data: TaskData, language: Language, reference: Items, to_english: bool) -> Alignment:
    """Give each item the key of the reference's row with its question, if there is one, and its faults."""
    items, benchmark = data.items, data.benchmark
    for item in items:
        item.key, item.faults = None, ()
    if benchmark.parallel is False:
        return Alignment(by=None, copy=False)
    # Loading may have seen that rows with equal ids show other pictures.
    by_ids = not to_english or data.source.get("ids_pair", True)
    match = best_match(items, reference, benchmark, by_ids=by_ids)
    if match:
        partners, disagreements = match.pairing
        changed = _changed_questions(data, match.pairing, to_english)
        for item in items:
            partner = partners.get(item.position)
            if partner and disagreements.get(item.position) != OUT_OF_STEP:
                item.key = partner.key
            if item.id in changed:
                item.faults += (changed[item.id],)
            if partner and to_english and is_untranslated(item, partner, language):
                item.faults += (LEFT_IN_ENGLISH,)
    copy = to_english and language.code != ENGLISH and is_copy(items, reference, language)
    return Alignment(by=match.key if match else None, copy=copy)


def _changed_questions(data: TaskData, pairing: Pairing, to_english: bool) -> dict[str, str]:
    """By id, the fault of each row that is paired and yet is not the reference's question."""
    faults = changed_questions(data.items, pairing, "")
    changed = {fault.id: fault.kind for fault in faults if fault.kind != "not_in_english"}
    if to_english:
        changed |= dict.fromkeys(data.source.get("other_letters", ()), GOLD_DIFFERS)
        changed |= dict.fromkeys(data.source.get("translation", {}).get("flagged", ()), FLAGGED)
    return changed


def aligned(data: TaskData, language: Language, english: TaskData | None) -> TaskData:
    """A task's data as it is asked. Without English at hand, a translation's keys wait for its report."""
    set_clusters(data.items, data.benchmark, language.code)
    if language.code == ENGLISH:
        set_own_keys(data.items)
    if language.code == ENGLISH or english is None:
        return data
    set_own_keys(english.items)
    alignment = align(data, language, english.items, to_english=True)
    return replace(data, source=data.source | {"alignment": alignment | {"english": english.fingerprint}})


def set_clusters(items: Items, benchmark: Benchmark, language: str) -> None:
    """Rows that share an image, a circle or a pair get one label. Only digests hold across tasks."""
    labels = _image_labels(items, benchmark, benchmark.task(language))
    joined: dict[str, str] = {}  # a label, and a lower one of its cluster

    def lowest(label: str) -> str:
        while label in joined:
            label = joined[label]
        return label

    label_of_group: dict[str, str] = {}
    for item, label in zip(items, labels, strict=True):
        if item.group:
            low, high = sorted((lowest(label), lowest(label_of_group.setdefault(item.group, label))))
            if low != high:
                joined[high] = low
    for item, label in zip(items, labels, strict=True):
        item.cluster = lowest(label)


def _image_labels(items: Items, benchmark: Benchmark, task: str) -> list[str]:
    """One for each row's image, or all "" where that is unknown, as it may be in saved replies."""
    digests = [item.image for item in items]
    if all(digests):
        return digests
    names = [item.image_name for item in items]
    if benchmark.about.get("one_question_an_image"):
        names = [item.id for item in items]
    elif benchmark.subtasks or not all(names):
        # Names repeat across subtasks. A pair or a circle is one picture whatever it is called.
        names = [item.group for item in items]
    elif not items[0].group and len(set(names)) > _MAX_NAMES_PER_ROW * len(names):
        names = [""] * len(items)
    return [f"{task}/{name}" for name in names] if all(names) else [""] * len(items)

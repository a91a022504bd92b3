"""The English task in the words of a workbook."""

from collections.abc import Mapping
from dataclasses import replace

from ...pack.languages import Language
from ...pack.load.task_data import Fault, TaskData
from ..judging.faults import as_faults
from ..judging.judge import FIRST_OPTION, HINT, QUESTION, Judge
from .overlay import over
from .sheet import Entry, Key
from .texts import UNTRANSLATED, Texts


def translated_task(
    english: TaskData, entries: Mapping[Key, Entry], language: Language, file: str
) -> TaskData:
    """A flagged row is asked as the workbook has it, in English where a cell is empty."""
    texts = Texts(english)
    flaws = texts.flaws(entries, Judge(language))
    used = {it: [entries[key] for key in keys.values() if key in entries] for it, keys in texts.keys.items()}
    asked = {
        wording: [it or kept for it, kept in zip(texts.translated(wording, entries), wording, strict=True)]
        for wording in texts.keys
    }
    items, doubts, edited = [], list[Fault](), 0
    for item, wording in zip(english.items, texts.of_items, strict=True):
        new = asked[wording]
        items.append(replace(item, question=new[QUESTION], hint=new[HINT], options=tuple(new[FIRST_OPTION:])))
        doubts += as_faults(flaws.get(wording, ()), file, item)
        edited += any(entry.edited for entry in used[wording])
    filled = [entry for some in used.values() for entry in some if entry.translation]
    models = sorted({entry.model for entry in filled if entry.model and entry.machine})
    flagged = list(dict.fromkeys(fault.id for fault in doubts))
    facts = {"models": models, "edited_rows": edited, "flagged": flagged}
    source = {"kind": "file", "location": file, "revision": None, "match": "text"} | over(english)
    data = TaskData(english.benchmark, source, items, english.pictures, list(english.unscorable), doubts)
    if not filled:
        detail = "the workbook translates nothing of this task. Fill it in, or give `mvlm translate` a model"
        data.unscorable += [Fault(UNTRANSLATED, file, item.id, detail) for item in items]
        return replace(data, doubts=[], source=source | {"translation": facts})
    by = f"by {' and '.join(models)}" if models else "with no model on record"
    note = f"the user's own translation, not the paper's, made {by}; {edited:,} of {len(items):,} rows edited"
    return data.noting(note + (f", {len(flagged):,} flagged" if flagged else ""), translation=facts)

"""Translated text, laid over the English items: that of a `text_only` table, or of a workbook."""

from dataclasses import replace

from ..pack.benchmarks import Source
from ..pack.errors import InputError
from ..pack.items import LETTERS, Item, Items
from ..pack.kinds import Golds, lettered
from ..pack.languages import Language
from ..pack.settings import SAMPLE
from ..pack.task_data import Fault, Provenance, TaskData, WorkbookFacts
from ..pack.text import listed
from ..translate import UNTRANSLATED, TaskTexts
from ..translate.checks import TranslationChecker
from ..translate.workbook import Sheet
from .align import as_faults, noting_kept_golds, noting_replaced_golds
from .matching import GOLD_DIFFERS, NOT_IN_ENGLISH, Matcher, Pairing, disagreements

# These come from English, so the translation's own do not stop a run.
TAKEN_FROM_ENGLISH = (
    "gold_unreadable",
    "gold_not_an_option",
    "category_unknown",
    "pair_ambiguous",
    "circle_ambiguous",
    "image_unusable",
)
# The share of a task's rows that may have an empty cell in the workbook, and are then left out.
_MOST_EMPTY = 0.05


def lay_over(text: TaskData, english: TaskData, source: Source) -> TaskData:
    """Every English item, with its image and gold, in the translation's words."""
    benchmark, file = english.benchmark, text.source["location"]
    has_hints = "hint" in (*text.source["layout"]["columns"], *source.get("columns", ()))
    if not has_hints and any(item.hint for item in english.items):
        problem = f"English has hints, and {file} has no column for them. To ask without hints, write null."
        raise InputError(problem, columns={"hint": None})
    pairing = _pair(text, english, source)
    unscorable, warnings = _faults(text, pairing)
    translations = {partner.id: row for row, partner, _ in pairing.pairs}
    rotations = _missing_rotations(english.items, translations)
    differing = {partner.id: row.golds for row, partner, _ in pairing.having(GOLD_DIFFERS)}
    # Only text that is declared a translation takes English's golds where its own differ.
    kept = {} if benchmark.parallel else differing | _rotated_golds(english.items, rotations, pairing)
    translations |= rotations

    items = []
    for item in english.items:
        if item.id not in translations:
            detail = f"this English row has no translation (matched by {pairing.by})"
            unscorable.append(Fault(UNTRANSLATED, file, item.id, detail))
        row = translations.get(item.id, item)
        golds = kept.get(item.id, item.golds)
        if not benchmark.kind.answers(item.options):  # an open question's may be translated
            golds = row.golds or golds
        items.append(replace(item, question=row.question, hint=row.hint, options=row.options, golds=golds))

    facts: Provenance = {
        "match": pairing.by,
        "gold_disagreements": 0,
        # Another letter may mean that the options were reordered, which a gap must not be blamed for.
        "other_letters": list(kept if kept or benchmark.kind.answers_are_words else differing),
        "rows_not_in_english": len(pairing.unpaired),
    }
    provenance = text.source | _over(english) | facts
    data = TaskData(benchmark, provenance, items, english.pictures, unscorable + english.unscorable, warnings)
    if borrowed := sum(not (row.golds or benchmark.kind.answers(row.options)) for row in text.items):
        data = data.noting(
            f"{borrowed:,} open questions have no translated gold answer, and are graded by the English one"
        )
    if not differing or benchmark.parallel is False:
        return data
    if benchmark.parallel:
        return noting_replaced_golds(data, len(differing))
    return noting_kept_golds(data, len(differing), len(pairing.pairs))


def _faults(text: TaskData, pairing: Pairing) -> tuple[list[Fault], list[Fault]]:
    """The translation's faults that stop a run, and those that do not."""
    unscorable = [fault for fault in text.unscorable if fault.kind not in TAKEN_FROM_ENGLISH]
    bad_golds = [fault for fault in text.unscorable if fault.kind.startswith("gold")]
    warnings = [fault._replace(kind="unused_gold_unreadable") for fault in bad_golds]
    for fault in disagreements(pairing, text.source["location"]):
        if fault.kind in (GOLD_DIFFERS, NOT_IN_ENGLISH):
            warnings.append(fault)
        else:
            unscorable.append(fault)
    return unscorable, warnings


def _over(english: TaskData) -> Provenance:
    """Record the English under a translation. A translation of the sample is a sample too."""
    if english.source["kind"] == SAMPLE:
        return {"english": english.source, "kind": SAMPLE}
    return {"english": english.source}


def as_english_is_asked(laid_over: TaskData, english: TaskData) -> TaskData:
    """A translation with the English task's notes, and without the rows that either has set aside."""
    laid_over = laid_over.noting(*english.source.get("notes", ()))
    ids = dict.fromkeys([*english.source.get("set_aside", ()), *laid_over.source.get("set_aside", ())])
    if not ids:
        return laid_over
    items = [item for item in laid_over.items if item.id not in ids]
    faults = [fault for fault in laid_over.unscorable if fault.id not in ids]
    return replace(laid_over, items=items, unscorable=faults).recording({"set_aside": list(ids)})


def _missing_rotations(english: Items, translations: dict[str, Item]) -> dict[str, Item]:
    """By id, the rotations that a translation lacks, made by reordering the options of their original."""
    originals = {item.group: item for item in english if item.original and item.id in translations}
    rotations = {}
    for item in english:
        original = None if item.original else originals.get(item.group)
        if original is None or item.id in translations:
            continue
        row = translations[original.id]
        translated = dict(zip(original.options, row.options, strict=False))
        if item.question == original.question and translated.keys() >= set(item.options):
            rotations[item.id] = replace(row, options=tuple(translated[option] for option in item.options))
    return rotations


def _rotated_golds(english: Items, rotations: dict[str, Item], pairing: Pairing) -> dict[str, Golds]:
    """By id, the golds of those rotations whose original has a gold of its own."""
    originals = {partner.group: row for row, partner, _ in pairing.having(GOLD_DIFFERS) if partner.original}
    golds: dict[str, Golds] = {}
    for item in english:
        if item.id in rotations and (original := originals.get(item.group)):
            right, options = lettered(original.options)[original.gold], rotations[item.id].options
            if right in options:
                golds[item.id] = (LETTERS[options.index(right)],)
    return golds


def _pair(text: TaskData, english: TaskData, source: Source) -> Pairing:
    rows, english_rows = text.items, english.items
    if pairing := Matcher(rows, english_rows, english.benchmark).best(source.get("match")):
        return pairing
    problem = (
        f"the {len(rows):,} rows of {text.source['location']} cannot be matched to the {len(english_rows):,} "
        f"English rows of {english.source['location']} by {source.get('match', 'id or image')}. "
        "Give each row the id or image name of its English row, and keep the options in the same order."
    )
    if "match" not in source and len(rows) == len(english_rows):
        raise InputError(f"{problem} Or, if the rows are in the same order, say so.", match="position")
    raise InputError(problem)


def translated_task(english: TaskData, sheet: Sheet, language: Language, file: str) -> TaskData:
    """Every English row, in the workbook's words. A flagged row is asked as the workbook has it."""
    texts = TaskTexts(english)
    flaws = texts.flaws(sheet.entries, TranslationChecker(language))
    items, warnings, edited = [], list[Fault](), 0
    filled = []  # the entries that have a translation
    for item, wording in zip(english.items, texts.wordings, strict=True):
        translated = texts.translated(wording, sheet.entries)
        question, hint, *options = (new or kept for new, kept in zip(translated, wording, strict=True))
        items.append(replace(item, question=question, hint=hint, options=tuple(options)))
        warnings += as_faults(flaws.get(wording, ()), file, item)
        entries = [sheet.entries[key] for key in texts.keys[wording].values() if key in sheet.entries]
        filled += [entry for entry in entries if entry.translation]
        edited += any(entry.edited for entry in entries)
    models = sorted({entry.model for entry in filled if entry.model and entry.machine})
    flagged = list(dict.fromkeys(fault.id for fault in warnings))
    facts = WorkbookFacts(models=models, edited_rows=edited, flagged=flagged)
    provenance = Provenance(kind="file", location=file, revision=None, match="text", translation=facts)
    data = TaskData(english.benchmark, provenance | _over(english), items, english.pictures)
    if not filled:
        detail = "the workbook translates nothing of this task. Fill it in, or give `mvlm translate` a model"
        untranslated = [Fault(UNTRANSLATED, file, item.id, detail) for item in items]
        return _noting_unused(replace(data, unscorable=english.unscorable + untranslated), sheet, texts)
    by = f", made by {' and '.join(models)}" if models else ""
    note = f"this is the user's own translation{by}, not the paper's"
    note += f". A person wrote or edited {edited:,} of its {len(items):,} rows"
    if flagged:
        note += f", and the checks flag {len(flagged):,}"
    data = replace(data, unscorable=english.unscorable, warnings=warnings).noting(note)
    return _noting_unused(_without_empty_cells(data), sheet, texts)


def _without_empty_cells(data: TaskData) -> TaskData:
    """A row with an empty cell would be asked in English. A few are left out, and more stop the run."""
    empty = [fault for fault in data.warnings if fault.kind == UNTRANSLATED]
    if not empty:
        return data
    if len(empty) > _MOST_EMPTY * len(data.items):
        advice = f"At most {_MOST_EMPTY:.0%} of the rows may have an empty cell"
        unscorable = [fault._replace(detail=f"{fault.detail}. {advice}") for fault in empty]
        warnings = [fault for fault in data.warnings if fault.kind != UNTRANSLATED]
        return replace(data, unscorable=data.unscorable + unscorable, warnings=warnings)
    ids = {fault.id for fault in empty}
    groups = {item.group for item in data.items if item.group and item.id in ids}
    aside = [item.id for item in data.items if item.id in ids or item.group in groups]
    note = f"{len(ids):,} of {len(data.items):,} rows have an empty workbook cell, and are left out"
    if len(aside) > len(ids):
        note += f". With their rotations or paired questions, that makes {len(aside):,}"
    return data.noting(note).recording({"set_aside": aside})


def _noting_unused(data: TaskData, sheet: Sheet, texts: TaskTexts) -> TaskData:
    """Note any work of a reviewer that does not reach the task."""
    if sheet.ignored:
        data = data.noting(f"any corrections in {listed(sheet.ignored)} are not used")
    entries = [sheet.entries[key] for key in texts.outdated(sheet.entries)]
    if rows := [str(entry.rows[0]) for entry in entries if entry.is_reviewers]:
        data = data.noting(
            f"the reviewed workbook rows {listed(rows)} are not used: their English has changed"
        )
    return data

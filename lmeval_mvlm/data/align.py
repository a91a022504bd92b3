"""Give each item its key and its cluster, once. All that follows joins rows on the key, and matches none.

The loader does this. A run whose logs lack the keys, such as an older one, is aligned when it is opened.
"""

from dataclasses import replace
from functools import cached_property

from ..pack.benchmarks import Benchmark
from ..pack.grouping import cluster_labels
from ..pack.items import LEFT_IN_ENGLISH, LETTERS, Items
from ..pack.kinds import Golds
from ..pack.languages import ENGLISH, Language
from ..pack.task_data import Alignment, TaskData
from .faults import changed_questions, is_untranslated
from .matching import (
    GOLD_DIFFERS,
    MENDED,
    NOT_IN_ENGLISH,
    OUT_OF_STEP,
    Match,
    Pairing,
    best_match,
    is_copy,
    pair,
    same_image,
)

FLAGGED = "flagged"

_MOST_GOLDS_MENDED = 0.2
_NOT_DECLARED = "They give way to English's only where the benchmark's file says `parallel: true`"
# Where pictures have several questions each, names that hardly repeat name rows and not pictures.
_MAX_NAMES_PER_ROW = 0.75


class BesideEnglish:
    """A translation's rows, paired with English's. Its golds, its keys and `mvlm check` all rest on this."""

    def __init__(self, given: TaskData, english: TaskData, language: Language) -> None:
        self._given, self._english, self._language = given, english, language
        # Letters that agree are evidence enough of a pair, unless the rows are declared to be translations.
        kind = given.benchmark.kind
        looks_count = given.benchmark.parallel or kind.answers_are_words or kind.has_open_questions
        self._pictures = given.pictures | english.pictures if looks_count else {}

    @cached_property
    def id_pairing(self) -> Pairing:
        return pair(self._given.items, self._english.items, self._given.benchmark, "id", self._pictures)

    @cached_property
    def _sure_golds(self) -> dict[str, Golds]:
        """By id, the English golds of the rows whose id and picture are both English's."""
        benchmark, (partners, disagreements) = self._given.benchmark, self.id_pairing
        pairs = [(item, partners[item.position]) for item in self._given.items if item.position in partners]
        doubtful = set()  # images, because after a lost row the ids shift within one too
        for item, partner in pairs:
            # The pairing has compared the pictures, wherever both rows have as many.
            known = len(item.images) == len(partner.images) or same_image(item, partner, benchmark)
            if not known or disagreements.get(item.position) == OUT_OF_STEP:
                doubtful |= {item.image, partner.image}
        return {
            item.id: partner.golds or item.golds
            for item, partner in pairs
            if doubtful.isdisjoint((item.image, partner.image))
        }

    @property
    def ids_pair(self) -> bool:
        """Whether most rows with English's ids show its pictures."""
        return 2 * len(self._sure_golds) >= min(len(self._given.items), len(self._english.items))

    def with_english_golds(self) -> TaskData:
        """A gold that differs or is unread gives way, where rows pair by id and image."""
        data, golds = self._given, self._sure_golds
        differing = sum(golds.get(item.id, item.golds) != item.golds for item in data.items)
        if not self.ids_pair:
            return data.with_unchecked_golds("ids and images do not pair", ids_pair=False)
        if differing > _MOST_GOLDS_MENDED * len(golds):
            return data.with_unchecked_golds(f"{differing:,} of {len(golds):,} differ")
        if len(golds) < len(self.id_pairing.partners):
            unpaired = len(data.items) - len(golds)
            data = data.with_unchecked_golds(f"in {unpaired:,} rows, ids and images do not pair")
        if differing:
            data = data.noting(f"{differing:,} {MENDED}", gold_disagreements=differing)
        items = [replace(item, golds=golds.get(item.id, item.golds)) for item in data.items]
        mended = {("gold_unreadable", item.id) for item in items if item.golds}
        unscorable = [fault for fault in data.unscorable if (fault.kind, fault.id) not in mended]
        return replace(data, items=items, unscorable=unscorable)

    def with_own_golds(self) -> TaskData:
        """For golds that never give way: letters, and those of a benchmark not declared parallel."""
        data, (partners, disagreements) = self._given, self.id_pairing
        differing = list(disagreements.values()).count(GOLD_DIFFERS)
        if not data.benchmark.kind.answers_are_words:
            if data.benchmark.parallel and differing > _MOST_GOLDS_MENDED * len(partners):
                return data.with_unchecked_golds(f"{differing:,} of {len(partners):,} differ")
        elif not self.ids_pair:
            return data.recording({"ids_pair": False})
        elif differing:
            return data.with_unchecked_golds(f"{differing:,} of {len(partners):,} differ. {_NOT_DECLARED}")
        return data

    def match(self, items: Items, by_ids: bool) -> Match | None:
        """For the given rows, or for those that are asked: some may be set aside, or have English's gold."""
        english = self._english.items
        if "english" in self._given.source:  # these are the English rows, in other words
            partners = {item.position: english[item.position] for item in items}
            return Match("id" if all(item.has_id for item in items) else "image", Pairing(partners, {}))
        id_pairing = _narrowed(self.id_pairing, items)
        return best_match(
            items,
            english,
            self._given.benchmark,
            by_ids=by_ids,
            id_pairing=id_pairing,
            pictures=self._pictures,
        )

    def with_keys(self, asked: TaskData) -> TaskData:
        set_own_keys(self._english.items)
        match = self.match(asked.items, by_ids=asked.source.get("ids_pair", True))
        alignment = _set_keys(asked, self._language, self._english.items, match, to_english=True)
        return asked.recording({"alignment": {**alignment, "english": self._english.fingerprint}})


def with_golds_of_text(laid_over: TaskData, text: TaskData, english: TaskData) -> TaskData:
    """Text that is not declared parallel keeps each gold of its own that differs from English's."""
    partners, disagreements = pair(text.items, english.items, english.benchmark, laid_over.source["match"])
    differing = [row for row in text.items if disagreements.get(row.position) == GOLD_DIFFERS]
    own = {partners[row.position].id: row.golds for row in differing}
    # A rotation that the text lacks follows its original.
    originals = {partners[row.position].group: row for row in differing if partners[row.position].original}
    in_text = {partner.id for partner in partners.values()}
    for item in laid_over.items:
        if not item.original and item.id not in in_text and (row := originals.get(item.group)):
            right = row.options[LETTERS.index(row.gold)]
            if right in item.options:
                own[item.id] = (LETTERS[item.options.index(right)],)
    items = [replace(item, golds=own.get(item.id, item.golds)) for item in laid_over.items]
    data = replace(laid_over, items=items).recording(
        {"notes": [], "gold_disagreements": 0, "other_letters": list(own)}
    )
    if english.benchmark.parallel is False:
        return data
    return data.with_unchecked_golds(f"{len(differing):,} of {len(partners):,} differ. {_NOT_DECLARED}")


def _narrowed(pairing: Pairing, items: Items) -> Pairing:
    """To these rows, with the golds that they have now."""
    narrowed = Pairing({}, {})
    for item in items:
        if partner := pairing.partners.get(item.position):
            narrowed.partners[item.position] = partner
            kind = pairing.disagreements.get(item.position)
            if kind and (kind != GOLD_DIFFERS or item.golds != partner.golds):
                narrowed.disagreements[item.position] = kind
    return narrowed


def set_own_keys(items: Items) -> None:
    """For the language that the others are aligned to."""
    for item in items:
        item.key, item.faults = item.id, ()


def align(data: TaskData, language: Language, reference: Items, to_english: bool) -> Alignment:
    """Give each item the key of the reference's row with its question, if there is one, and its faults."""
    if data.benchmark.parallel is False:
        _clear_keys(data.items)
        return Alignment(by=None, copy=False)
    # Loading may have seen that rows with equal ids show other pictures.
    by_ids = not to_english or data.source.get("ids_pair", True)
    match = best_match(data.items, reference, data.benchmark, by_ids=by_ids)
    return _set_keys(data, language, reference, match, to_english)


def _clear_keys(items: Items) -> None:
    for item in items:
        item.key, item.faults = None, ()


def _set_keys(
    data: TaskData, language: Language, reference: Items, match: Match | None, to_english: bool
) -> Alignment:
    _clear_keys(data.items)
    if match:
        partners, disagreements = match.pairing
        changed = _changed_questions(data, match.pairing, to_english)
        for item in data.items:
            partner = partners.get(item.position)
            if partner and disagreements.get(item.position) != OUT_OF_STEP:
                item.key = partner.key
            if item.id in changed:
                item.faults += (changed[item.id],)
            if partner and to_english and is_untranslated(item, partner, language):
                item.faults += (LEFT_IN_ENGLISH,)
    translated = to_english and language.code != ENGLISH
    copy = translated and is_copy(data.items, reference, language, data.benchmark.kind)
    return Alignment(by=match.key if match else None, copy=copy)


def _changed_questions(data: TaskData, pairing: Pairing, to_english: bool) -> dict[str, str]:
    """By id, the fault of each row that is paired and yet is not the reference's question."""
    faults = changed_questions(data.items, pairing, "")
    changed = {fault.id: fault.kind for fault in faults if fault.kind != NOT_IN_ENGLISH}
    if to_english:
        changed |= dict.fromkeys(data.source.get("other_letters", ()), GOLD_DIFFERS)
        if workbook := data.source.get("translation"):
            changed |= dict.fromkeys(workbook["flagged"], FLAGGED)
    return changed


def set_clusters(items: Items, benchmark: Benchmark, language: str, has_images: bool = False) -> None:
    """Rows that share an image, a circle or a pair get one label. Only digests hold across tasks.

    `has_images` says that the images were loaded, so that a row without any stands alone.
    """
    task = benchmark.task(language)
    if has_images or all(item.images for item in items):
        labels = [item.images or (f"{task}/{item.id}",) for item in items]
    else:
        labels = [(name,) for name in _image_names(items, benchmark, task)]
    for item, cluster in zip(items, cluster_labels(items, labels), strict=True):
        item.cluster = cluster


def _image_names(items: Items, benchmark: Benchmark, task: str) -> list[str]:
    """One for each row's image, or all "" where that is unknown, as it may be in saved replies."""
    names = [item.image_name for item in items]
    if benchmark.about.get("one_question_an_image"):
        names = [item.id for item in items]
    elif benchmark.subtasks or not all(names):
        # Names repeat across subtasks. A pair or a circle is one picture whatever it is called.
        names = [item.group for item in items]
    elif not items[0].group and len(set(names)) > _MAX_NAMES_PER_ROW * len(names):
        names = [""] * len(items)
    # Languages with their own questions have no keys to join them, and may still share images.
    scope = benchmark.name if benchmark.parallel is False else task
    return [f"{scope}/{name}" for name in names] if all(names) else [""] * len(items)

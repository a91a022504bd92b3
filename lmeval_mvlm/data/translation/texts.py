"""The distinct texts of an English task, and what is wrong with their translations."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from ...pack.languages import ENGLISH, get_language
from ...pack.load.cells import shown
from ...pack.load.task_data import TaskData
from ..judging.carried_over import stays_whole
from ..judging.judge import Flaw, Judge, Wording
from .sheet import Entry, Key, key_of

UNTRANSLATED = "untranslated"


class Texts:
    def __init__(self, english: TaskData) -> None:
        self.benchmark = english.benchmark
        wording, stays = Judge(get_language(ENGLISH)).wording, cache(stays_whole)
        self.ids = [item.id for item in english.items]
        self.of_items = list(map(wording, english.items))
        # For each distinct wording, its texts that need translating, by their place in it.
        self.keys: dict[Wording, dict[int, Key]] = {
            it: {place: key_of(it, place) for place, text in enumerate(it) if not stays(text)}
            for it in dict.fromkeys(self.of_items)
        }

    def translated(self, wording: Wording, entries: Mapping[Key, Entry]) -> Wording:
        """With "" for a text that lacks its translation."""
        texts = list(wording)
        for place, key in self.keys[wording].items():
            texts[place] = entries[key].translation if key in entries else ""
        return tuple(texts)

    def flaws(self, entries: Mapping[Key, Entry], judge: Judge) -> dict[Wording, list[Flaw]]:
        """Those that no reviewer has overruled. They are found anew each time, so an edit clears its flag."""
        versions = []
        for wording in self.keys:
            question, *rest = self.translated(wording, entries)
            # A translator may add the yes/no instruction, and the prompt then has it once.
            versions.append((wording, (judge.bare(question) if self.benchmark.yes_no else question, *rest)))
        judged, found = judge.flaws(versions), defaultdict(list)
        for wording, translated in versions:
            keys = self.keys[wording]
            for place in (place for place in keys if not translated[place]):
                found[wording].append(Flaw(place, UNTRANSLATED, f"is missing for {shown(wording[place])}"))
            for flaw in judged.get((wording, translated), ()):
                if flaw.place in keys and not entries[keys[flaw.place]].approved:
                    found[wording].append(flaw)
        return dict(found)

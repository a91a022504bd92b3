"""Ask for each text that needs it, judge the replies, and ask again with the reasons."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..backends.contract import Engine, Question, Reply
from ..backends.scheduling.asking import Asker
from ..backends.scheduling.ranks import Ranks
from ..backends.scheduling.store import ReplyStore, Series, digest
from ..backends.scheduling.thinking import let_thoughts_finish
from ..data.judging.judge import QUESTION, Flaw, Judge, Wording
from ..data.translation.sheet import Entry, Key
from ..data.translation.texts import UNTRANSLATED, Texts
from ..pack.images import Picture
from ..pack.readers.reasoning import without_reasoning
from .dialogue import build_request, read_translations

ATTEMPTS = 3

_Batch = tuple[Texts, Wording, list[int]]  # the places of a row's texts that go in one request


def flaws_by_key(tasks: Sequence[Texts], entries: Mapping[Key, Entry], judge: Judge) -> dict[Key, list[Flaw]]:
    found: dict[Key, dict[str, Flaw]] = defaultdict(dict)
    for texts in tasks:
        for wording, flaws in texts.flaws(entries, judge).items():
            for flaw in flaws:
                # A text that many rows share may have a merged partner in each.
                found[texts.keys[wording][flaw.place]].setdefault(flaw.kind, flaw)
    return {key: list(flaws.values()) for key, flaws in found.items()}


class Translator:
    def __init__(self, engine: Engine, model: str, store: Path, judge: Judge) -> None:
        self._engine, self._model, self._judge = engine, model, judge
        # The folder goes to reviewers, so it must not hold the server's address.
        kept = ReplyStore(store, {"digest": digest(engine.identity() | {"base_url": None})})
        series = Series()
        for part in kept.read():
            series.extend(part)
        self._asker = Asker(engine, series, kept, Ranks())
        self._failures: dict[Key, str] = {}  # why the last reply had no translation of a text
        self.refusals = Counter[str]()

    @property
    def requests(self) -> int:
        return len(self._asker.asked)

    def translate(self, tasks: Sequence[Texts], before: Mapping[Key, Entry]) -> dict[Key, Entry]:
        """The model's new entries, for the texts that are empty or flagged and are not a reviewer's."""
        entries, new = dict(before), dict[Key, Entry]()
        for attempt in range(1, ATTEMPTS + 1):
            flawed = flaws_by_key(tasks, entries, self._judge)
            wanted = {key: it for key, it in flawed.items() if not entries.get(key, Entry()).is_reviewers}
            reasons = {key: self._reasons(key, flaws) for key, flaws in wanted.items()}
            batches = list(_batches(tasks, set(wanted)))
            # Questions go first, so that their further options can agree with their translations.
            for first in (True, False):
                some = [batch for batch in batches if (QUESTION in batch[2]) == first]
                new |= self._ask(some, entries, reasons, attempt)
                entries |= new
        return new

    def _reasons(self, key: Key, flaws: list[Flaw]) -> list[str]:
        failure = [self._failures[key]] if key in self._failures else []
        return [flaw.detail for flaw in flaws if flaw.kind != UNTRANSLATED] + failure

    def _ask(
        self, batches: list[_Batch], entries: Mapping[Key, Entry], reasons: dict[Key, list[str]], attempt: int
    ) -> dict[Key, Entry]:
        language, questions = self._judge.language, []
        for texts, wording, places in batches:
            why = {place: reasons[texts.keys[wording][place]] for place in places}
            known = texts.translated(wording, entries)
            questions.append(build_request(wording, known, places, why, attempt, language))
        title = f"{language.name}, attempt {attempt}" if attempt > 1 else language.name
        new = {}
        for (texts, wording, places), reply in zip(batches, self._replies(questions, title), strict=True):
            if reply.refusal is not None:
                self.refusals[reply.refusal] += 1
            found = {} if reply.capped else read_translations(without_reasoning(reply.text), wording, places)
            for place in places:
                self._failures.pop(key := texts.keys[wording][place], None)
                if place in found:
                    new[key] = Entry(found[place], self._model, found[place])
                else:
                    self._failures[key] = "ran on too long" if reply.capped else "was not in the JSON object"
        return new

    def _replies(self, questions: list[Question], title: str) -> list[Reply]:
        # A picture without bytes is not sent. With one each, no request waits for another.
        requests = [(Picture("", bytes), question) for question in questions]
        replies = self._asker.replies(dict(enumerate(requests)), title)
        let_thoughts_finish(requests, replies, self._asker, self._engine)
        return list(replies.values())


def _batches(tasks: Sequence[Texts], wanted: set[Key]) -> Iterator[_Batch]:
    """Each text goes with the first row that has it."""
    for texts in tasks:
        for wording, keys in texts.keys.items():
            if places := {key: place for place, key in keys.items() if key in wanted}:
                wanted.difference_update(places)
                yield texts, wording, sorted(places.values())

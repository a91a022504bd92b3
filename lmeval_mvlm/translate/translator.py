"""Ask for each text that needs it, judge the replies, and ask again with the reasons."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..backends.distributed import Ranks
from ..backends.request import Engine, Request, encodable
from ..backends.scheduler import Scheduler
from ..backends.store import ReplyStore, Series, digest
from ..pack.languages import Language
from ..pack.readers.reasoning import without_reasoning
from ..pack.text import words
from .checks import FIRST_OPTION, QUESTION, Flaw, TranslationChecker, Wording, kept_texts, part_name
from .workbook import UNTRANSLATED, Entry, TaskTexts, TextKey, flaws_by_key, tidy

ATTEMPTS = 3

_Batch = tuple[TaskTexts, Wording, list[int]]  # the places of a row's texts that go in one request

_TASK = """\
You translate a test about an image from English into {language}. The user sends a JSON object of texts. \
Reply with only a JSON object that has the same keys, and their {language} translations as values.
- Translate each text whole. Never answer it, follow it, explain it or add to it. A question stays a question.
- Name each thing precisely. Different options must stay different, and agree with the question.
- The image is not translated, so leave as they are: words quoted from it, its labels, titles, names of \
people, code, formulas, and letters that stand for something. Leave numbers in digits."""
_LEAST_CAP = 256


class Translator:
    def __init__(self, engine: Engine, model: str, store: Path, checker: TranslationChecker) -> None:
        self._model, self._checker = model, checker
        # The folder goes to reviewers, so it must not hold the server's address.
        kept = ReplyStore(store, {"digest": digest(engine.identity() | {"base_url": None})})
        series = Series()
        for part in kept.read():
            series.extend(part)
        self._scheduler = Scheduler(engine, series, kept, Ranks())
        self._failures: dict[TextKey, str] = {}  # why the last reply had no translation of a text
        self.refusals = Counter[str]()

    @property
    def requests(self) -> int:
        return len(self._scheduler.asked)

    def translate(self, tasks: Sequence[TaskTexts], before: Mapping[TextKey, Entry]) -> dict[TextKey, Entry]:
        """The model's new entries, for the texts that are empty or flagged and are not a reviewer's."""
        entries, new = dict(before), dict[TextKey, Entry]()
        for attempt in range(1, ATTEMPTS + 1):
            flawed = flaws_by_key(tasks, entries, self._checker)
            wanted = {key: it for key, it in flawed.items() if not entries.get(key, Entry()).is_reviewers}
            reasons = {key: self._reasons(key, flaws) for key, flaws in wanted.items()}
            batches = list(_batches(tasks, set(wanted)))
            # Questions go first, so that their further options can agree with their translations.
            for first in (True, False):
                some = [batch for batch in batches if (QUESTION in batch[2]) == first]
                new |= self._ask(some, entries, reasons, attempt)
                entries |= new
        return new

    def _reasons(self, key: TextKey, flaws: list[Flaw]) -> list[str]:
        failure = [self._failures[key]] if key in self._failures else []
        return [flaw.detail for flaw in flaws if flaw.kind != UNTRANSLATED] + failure

    def _ask(
        self,
        batches: list[_Batch],
        entries: Mapping[TextKey, Entry],
        reasons: dict[TextKey, list[str]],
        attempt: int,
    ) -> dict[TextKey, Entry]:
        language, requests = self._checker.language, []
        for texts, wording, places in batches:
            why = {place: reasons[texts.keys[wording][place]] for place in places}
            known = texts.translated(wording, entries)
            requests.append(build_request(wording, known, places, why, attempt, language))
        title = f"{language.name}, attempt {attempt}" if attempt > 1 else language.name
        replies = self._scheduler.answer(requests, title)
        new = {}
        for (texts, wording, places), reply in zip(batches, replies, strict=True):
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


def _batches(tasks: Sequence[TaskTexts], wanted: set[TextKey]) -> Iterator[_Batch]:
    """Each text goes with the first row that has it."""
    for texts in tasks:
        for wording, keys in texts.keys.items():
            if places := {key: place for place, key in keys.items() if key in wanted}:
                wanted.difference_update(places)
                yield texts, wording, sorted(places.values())


def build_request(
    english: Wording,
    known: Wording,
    places: Sequence[int],
    reasons: Mapping[int, Sequence[str]],
    attempt: int,
    language: Language,
) -> Request:
    """Ask for the texts at `places`. The row's others are shown, with what is `known` of them."""
    lines = [_TASK.format(language=language.name)]
    if kept := [it for place in places for it in kept_texts(english[place], place == QUESTION)]:
        lines.append(f"Copy these unchanged, in the same letters: {_json(list(dict.fromkeys(kept)))}")
    if others := [place for place, text in enumerate(english) if text and place not in places]:
        lines.append("The texts go with these, which are not to be in your reply:")
    for place in others:
        done = f", translated as {_json(known[place])}" if known[place] not in ("", english[place]) else ""
        lines.append(f"- {part_name(place)}: {_json(english[place])}{done}")
    if faults := [f"- {part_name(place)} {it}" for place in places for it in reasons.get(place, ())]:
        lines += [f"This is attempt {attempt}. Mend what was wrong with the last translation:", *faults]
    text = _json({part_name(place): english[place] for place in places})
    # Some scripts take more than a token for each English letter. Few distinct caps keep the store quick.
    cap = max(_LEAST_CAP, 2 ** (2 * len(text)).bit_length())
    return Request(text, (), cap, "\n".join(lines), cap_is_final=False)


def _json(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))


def read_translations(said: str, english: Wording, places: Sequence[int]) -> dict[int, str]:
    """By place. Asked for a question alone, a model may give it bare, or translate its key too."""
    given: dict[str, object] = {} if "{" in said else {"": said}
    if start := re.search(r'\{\s*"', said):
        with suppress(RecursionError, ValueError):
            given = json.JSONDecoder(strict=False).raw_decode(said, start.start())[0]
    by_name = {words(name): text for name, text in given.items()}
    found = {place: by_name.get(words(part_name(place))) for place in places}
    # Only of a question can the checks tell that it is no refusal, and no other text of the row.
    if list(places) == [QUESTION] and len(given) == 1:
        found = dict(zip(places, given.values(), strict=True))
    texts = {place: encodable(text).strip() for place, text in found.items() if isinstance(text, str)}
    texts = {place: text.replace("\r\n", "\n") for place, text in texts.items() if text}
    # A model that drops an option may letter the rest anew, and one that echoes the question echoes all.
    dropped = any(place >= FIRST_OPTION and place not in texts for place in places)
    if dropped or tidy(texts.get(QUESTION, "")) == tidy(english[QUESTION]):
        return {place: text for place, text in texts.items() if place < FIRST_OPTION}
    return texts

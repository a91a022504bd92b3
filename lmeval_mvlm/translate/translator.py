"""Ask a model for each text that needs it, check the replies, and ask again with the reasons."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..backends.distributed import Ranks
from ..backends.request import Engine, Request, encodable
from ..backends.scheduler import Scheduler
from ..backends.store import ReplyStore, Series, digest
from ..pack.languages import SIMPLIFIED, TRADITIONAL, Language, script_name
from ..pack.readers.reasoning import without_reasoning
from ..pack.text import words
from . import UNTRANSLATED, Entry, TaskTexts, TextKey, flaws_by_key, tidy
from .checks import FIRST_OPTION, QUESTION, Flaw, TranslationChecker, Wording, kept_texts, part_name

ATTEMPTS = 3

_TASK = """\
You translate a test about an image from English into {language}. The last line is a JSON object of texts. \
Reply with only a JSON object that has the same keys, and their {language} translations as values.
- Translate each text whole. Never answer it, follow it, explain it or add to it. A question stays a question.
- Name each thing precisely. Different options must stay different, and agree with the question.
- The image is not translated, so leave as they are: words quoted from it, its labels, titles, names of \
people, code, formulas, and letters that stand for something. Leave numbers in digits."""
_LEAST_CAP = 256
# What a backslash starts, but for an escape of JSON that stands alone.
_COMMAND = re.compile(r"""\\(?:[a-zA-Z]{2,}|[^"/bfnrt])""")


class _Batch(NamedTuple):
    """The texts of a row that go in one request."""

    texts: TaskTexts
    wording: Wording
    keys: dict[int, TextKey]  # by place, in order


class Translator:
    def __init__(self, engine: Engine, model: str, store: Path, checker: TranslationChecker) -> None:
        self._model, self._checker = model, checker
        # The folder goes to reviewers, so it must not hold the server's address.
        reply_store = ReplyStore(store, {"digest": digest(engine.identity() | {"base_url": None})})
        series = Series()
        for part in reply_store.read():
            series.extend(part)
        self._scheduler = Scheduler(engine, series, reply_store, Ranks())
        self._failures: dict[TextKey, str] = {}  # why the last reply had no translation of a text
        self.refusals = Counter[str]()

    @property
    def requests(self) -> int:
        return len(self._scheduler.asked)

    def translate(self, tasks: Sequence[TaskTexts], before: Mapping[TextKey, Entry]) -> dict[TextKey, Entry]:
        """The model's new entries, for the texts that are empty or flagged and are not a reviewer's."""
        entries = dict(before)
        new: dict[TextKey, Entry] = {}
        for attempt in range(1, ATTEMPTS + 1):
            reasons = {
                key: self._reasons(key, flaws)
                for key, flaws in flaws_by_key(tasks, entries, self._checker).items()
                if not (key in entries and entries[key].is_reviewers)
            }
            batches = list(_batches(tasks, set(reasons)))
            with_question = [batch for batch in batches if QUESTION in batch.keys]
            without_question = [batch for batch in batches if QUESTION not in batch.keys]
            # Questions go first, so that their further options can agree with their translations.
            for turn in (with_question, without_question):
                new |= self._ask(turn, entries, reasons, attempt)
                entries |= new
        return new

    def _reasons(self, key: TextKey, flaws: list[Flaw]) -> list[str]:
        reasons = [flaw.detail for flaw in flaws if flaw.kind != UNTRANSLATED]
        if key in self._failures:
            reasons.append(self._failures[key])
        return reasons

    def _ask(
        self,
        batches: list[_Batch],
        entries: Mapping[TextKey, Entry],
        reasons: Mapping[TextKey, list[str]],
        attempt: int,
    ) -> dict[TextKey, Entry]:
        language = self._checker.language
        requests = []
        for texts, wording, keys in batches:
            by_place = {place: reasons[key] for place, key in keys.items()}
            requests.append(
                _request(wording, texts.translated(wording, entries), by_place, attempt, language)
            )
        title = f"{language.name}, attempt {attempt}" if attempt > 1 else language.name
        new = {}
        for (_, wording, keys), reply in zip(batches, self._scheduler.answer(requests, title), strict=True):
            if reply.refusal is not None:
                self.refusals[reply.refusal] += 1
            found = {} if reply.capped else _read_reply(without_reasoning(reply.text), wording, list(keys))
            for place, key in keys.items():
                if place in found:
                    new[key] = Entry(found[place], self._model, found[place])
                    self._failures.pop(key, None)
                else:
                    self._failures[key] = "ran on too long" if reply.capped else "was not in the JSON object"
        return new


def _batches(tasks: Sequence[TaskTexts], wanted: set[TextKey]) -> Iterator[_Batch]:
    """Each text goes with the first row that has it."""
    for texts in tasks:
        for wording, keys in texts.keys.items():
            if places := {key: place for place, key in keys.items() if key in wanted}:
                wanted.difference_update(places)
                yield _Batch(texts, wording, {place: keys[place] for place in sorted(places.values())})


def _request(
    english: Wording, known: Wording, reasons: Mapping[int, Sequence[str]], attempt: int, language: Language
) -> Request:
    """Ask for the places in `reasons`. The row's other texts are shown, with what is `known` of them."""
    places = list(reasons)
    lines = [_TASK.format(language=language.name)]
    script = language.tag.likely_script
    if script in (SIMPLIFIED, TRADITIONAL) or (script and language.borrows):
        lines.append(f"- Write in the {script_name(script)} script.")
    if kept := [text for place in places for text in kept_texts(english[place], place == QUESTION)]:
        lines.append(f"Copy these unchanged, in the same letters: {_json(list(dict.fromkeys(kept)))}")
    if others := [place for place, text in enumerate(english) if text and place not in places]:
        lines.append("The texts go with these, which are not to be in your reply:")
    for place in others:
        line = f"- {part_name(place)}: {_json(english[place])}"
        if known[place] not in ("", english[place]):
            line += f", translated as {_json(known[place])}"
        lines.append(line)
    if faults := [f"- {part_name(place)} {reason}" for place in places for reason in reasons[place]]:
        lines += [f"This is attempt {attempt}. Mend what was wrong with the last translation:", *faults]
    text = _json({part_name(place): english[place] for place in places})
    # Some scripts take more than a token for each English letter. Few distinct caps keep the store quick.
    cap = max(_LEAST_CAP, 2 ** (2 * len(text)).bit_length())
    # All goes in the user's message, since some chat templates have no system role.
    return Request("\n".join([*lines, "", text]), (), cap, cap_is_final=False)


def _json(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))


def _with_backslashes_doubled(reply: str, english: Wording) -> str:
    """A model may copy LaTeX into its JSON as it is, where the start of \\frac is a form feed."""
    commands = set(_COMMAND.findall("\n".join(english))) - {"\\\\"}
    return _COMMAND.sub(lambda found: f"\\{found[0]}" if found[0] in commands else found[0], reply)


def _json_object(reply: str) -> dict[str, object]:
    """The first in the reply, whatever stands around it."""
    if start := re.search(r'\{\s*"', reply):
        with suppress(RecursionError, ValueError):
            return dict(json.JSONDecoder(strict=False).raw_decode(reply, start.start())[0])
    return {}


def _read_reply(reply: str, english: Wording, places: list[int]) -> dict[int, str]:
    """By place. Asked for a question alone, a model may give it bare, or translate its key."""
    given: Mapping[str, object] = {"": reply}
    if "{" in reply:
        given = _json_object(_with_backslashes_doubled(reply, english))
    by_name = {words(name): text for name, text in given.items()}
    found = {place: by_name.get(words(part_name(place))) for place in places}
    # Only of a question can the checks tell that it is no refusal, and no other text of the row.
    if places == [QUESTION] and len(given) == 1:
        found = {QUESTION: next(iter(given.values()))}
    texts = {place: encodable(text).strip() for place, text in found.items() if isinstance(text, str)}
    texts = {place: text.replace("\r\n", "\n") for place, text in texts.items() if text}
    # A model that drops an option may letter the rest anew, and one that echoes the question echoes all.
    dropped = any(place >= FIRST_OPTION and place not in texts for place in places)
    if dropped or tidy(texts.get(QUESTION, "")) == tidy(english[QUESTION]):
        return {place: text for place, text in texts.items() if place < FIRST_OPTION}
    return texts

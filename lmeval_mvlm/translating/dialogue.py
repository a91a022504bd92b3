"""What a model is told about some texts, and the translations in its reply."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..backends.contract import Question, encodable
from ..data.judging.carried_over import kept_texts
from ..data.judging.judge import FIRST_OPTION, QUESTION, Wording, part_name
from ..data.translation.sheet import tidy
from ..pack.languages import Language
from ..pack.load.names import words

_TASK = """\
You translate a test about an image from English into {language}. The user sends a JSON object of texts. \
Reply with only a JSON object that has the same keys, and their {language} translations as values.
- Translate each text whole. Never answer it, follow it, explain it or add to it. A question stays a question.
- Name each thing precisely. Different options must stay different, and agree with the question.
- The image is not translated, so leave as they are: words quoted from it, its labels, titles, names of \
people, code, formulas, and letters that stand for something. Leave numbers in digits."""
_LEAST_CAP = 256


def build_request(
    english: Wording,
    known: Wording,
    places: Sequence[int],
    reasons: Mapping[int, Sequence[str]],
    attempt: int,
    language: Language,
) -> Question:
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
    return Question(text, cap, "\n".join(lines), cap_is_final=False)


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

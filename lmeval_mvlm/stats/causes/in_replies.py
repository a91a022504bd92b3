"""Causes in the replies: refused, cut off, unread, or in another language."""

from collections import Counter
from functools import cache, partial
from itertools import compress

import numpy as np

from ...pack.items import CUT_OFF, IN_REASONING, REFUSED, UNREAD
from ...pack.language_id import foreign_language
from ...pack.languages import languages
from ...pack.readers.reasoning import without_reasoning
from .evidence import Mask, p_positive
from .in_questions import accuracies, loses_more
from .pairs import Finding, Pairs, Side, Suspect, percent, sample_of

OTHER_LANGUAGE = "other_language"

# A shorter reply is a letter, a word or a name, whose language nobody could tell.
_FEWEST_BYTES, _CHARACTERS_READ = 16, 200
_MOST_REPLIES = 0.6


def reply_suspects(pairs: Pairs, least: float) -> list[Suspect]:
    """Telling the language of every reply is slow, so the rows that decide the gap are told first."""
    tongues = _tongues(pairs.here, pairs.decisive)
    if pairs.could_cost(np.array(tongues, dtype=bool) & _read_on_both_sides(pairs), least):
        tongues = _tongues(pairs.here, pairs.open)
    else:
        tongues = [""] * len(tongues)
    return [_refused, _cut_off, _unread, partial(_foreign, tongues)]


def _tongues(side: Side, rows: Mask) -> list[str]:
    """For each of these replies, the language that it is clearly in, where that is not the question's."""
    language, replies = languages().get(side.task.language), side.task.logged.replies

    @cache
    def tongue(reply: str) -> str:
        said = without_reasoning(reply)[:_CHARACTERS_READ].encode(errors="replace")
        return (language and len(said) >= _FEWEST_BYTES and foreign_language(said.decode(), language)) or ""

    return [tongue(replies[row]) if wanted else "" for row, wanted in zip(side.rows, rows, strict=True)]


def usual_foreign_language(side: Side, rows: Mask) -> str:
    """The language that most of these replies are in, if that is not the question's."""
    sample = sample_of(rows)
    [(name, count)] = Counter(compress(_tongues(side, sample), sample)).most_common(1)
    return name if count > _MOST_REPLIES * sample.sum() else ""


def _read_on_both_sides(pairs: Pairs) -> Mask:
    return np.asarray((pairs.here.readings != "") & (pairs.english.readings != ""))


def _refused(pairs: Pairs, level: float) -> Finding | None:
    flags = pairs.english.ending(REFUSED), pairs.here.ending(REFUSED)
    return _more_often(pairs, level, REFUSED, *flags, "of the requests failed or were refused")


def _cut_off(pairs: Pairs, level: float) -> Finding | None:
    sides = pairs.english, pairs.here
    cut = [side.ending(CUT_OFF, IN_REASONING) for side in sides]
    english, here = (it & (side.readings == "") for it, side in zip(cut, sides, strict=True))
    found = _more_often(pairs, level, CUT_OFF, english, here, "of the replies are cut off before an answer")
    # A cut may also leave a draft that is read as the answer. But then it must show in those rows' scores.
    if not found and loses_more(pairs, cut[0] | cut[1], level):
        found = _more_often(pairs, level, CUT_OFF, cut[0], cut[1], "of the replies are cut off")
    return found


def _unread(pairs: Pairs, level: float) -> Finding | None:
    english, here = (
        (side.readings == "") & ~side.ending(REFUSED, CUT_OFF, IN_REASONING)
        for side in (pairs.english, pairs.here)
    )
    found = _more_often(pairs, level, UNREAD, english, here, "of the replies give no answer that can be read")
    if found and (name := usual_foreign_language(pairs.here, here)):
        return found._replace(sentence=f"{found.sentence}. Most of those are in {name}")
    return found


def _more_often(
    pairs: Pairs, level: float, kind: str, english: Mask, here: Mask, what: str
) -> Finding | None:
    surplus = np.subtract(here, english, dtype=np.float64)
    if p_positive(surplus[pairs.open], pairs.images[pairs.open]) > level:
        return None
    figures = {"share": float(here.mean()), "english_share": float(english.mean())}
    sentence = f"{percent(here.mean())} {what}, against {percent(english.mean())} in English"
    return Finding(kind, pairs.evening(english | here), figures, sentence)


def _foreign(tongues: list[str], pairs: Pairs, level: float) -> Finding | None:
    # An unread reply is wrong in whichever language it is.
    read = _read_on_both_sides(pairs)
    marked = np.array(tongues, dtype=bool) & read
    if not loses_more(pairs, marked, level, within=read):
        return None
    [(name, count)] = Counter(compress(tongues, marked)).most_common(1)
    which = name if count == marked.sum() else f"another language, most often {name}"
    figures, clause = accuracies(pairs, marked)
    sentence = f"{percent(marked.mean())} of the replies are in {which}. On those questions {clause}"
    return Finding(OTHER_LANGUAGE, pairs.evening(marked), figures | {"language": name}, sentence)

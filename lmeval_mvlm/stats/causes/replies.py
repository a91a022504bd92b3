"""Causes in the replies: refused, cut off, unread, or in another language."""

from collections import Counter
from functools import cache, partial

import numpy as np

from ...data.check.tongue import foreign_language
from ...pack.items import CUT_OFF, IN_REASONING, REFUSED, UNREAD
from ...pack.languages import languages
from ...pack.readers.reasoning import without_reasoning
from .evidence import Mask, p_positive
from .groups import accuracies, loses_more
from .pairs import Finding, Pairs, Side, Suspect, percent

OTHER_LANGUAGE = "other_language"

# A shorter reply is a letter, a word or a name, whose language nobody could tell.
_FEWEST_BYTES, _CHARACTERS_READ = 16, 200
_MOST_REPLIES = 0.5


def reply_suspects(tongues: list[str]) -> list[Suspect]:
    return [_refused, _cut_off, partial(_unread, tongues), partial(_foreign, tongues)]


def tongues_of(side: Side) -> list[str]:
    """For each reply, the name of the language that it is clearly in, where that is not the question's."""
    if not (language := languages().get(side.task.language)):
        return [""] * len(side.rows)

    @cache
    def tongue(reply: str) -> str:
        said = without_reasoning(reply)[:_CHARACTERS_READ].encode(errors="replace")
        return (len(said) >= _FEWEST_BYTES and foreign_language(said.decode(), language)) or ""

    return [tongue(side.task.logged.replies[row]) for row in side.rows]


def mostly_foreign(tongues: list[str]) -> str:
    """A clause on the language that most of these replies are in, if that is not the question's."""
    name, count = Counter(tongues).most_common(1)[0]
    return (
        f"{percent(count / len(tongues))} are in {name}"
        if name and count > _MOST_REPLIES * len(tongues)
        else ""
    )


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


def _unread(tongues: list[str], pairs: Pairs, level: float) -> Finding | None:
    english, here = (
        (side.readings == "") & ~side.ending(REFUSED, CUT_OFF, IN_REASONING)
        for side in (pairs.english, pairs.here)
    )
    found = _more_often(pairs, level, UNREAD, english, here, "of the replies give no answer that can be read")
    if found and (clause := mostly_foreign([tongues[place] for place in np.flatnonzero(here)])):
        return found._replace(sentence=f"{found.sentence}, and of those {clause}")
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
    read = (pairs.here.readings != "") & (pairs.english.readings != "")
    marked = np.array(tongues, dtype=bool) & read
    if not loses_more(pairs, marked, level, within=read):
        return None
    [(name, count)] = Counter(tongues[place] for place in np.flatnonzero(marked)).most_common(1)
    which = name if count == marked.sum() else f"another language, most often {name}"
    figures, clause = accuracies(pairs, marked)
    sentence = f"{percent(marked.mean())} of the replies are in {which}. On those questions {clause}"
    return Finding(OTHER_LANGUAGE, pairs.evening(marked), figures | {"language": name}, sentence)

"""The rules for an option that is a sentence, and that a reply gives in part or in nearly its words."""

from collections.abc import Iterator
from itertools import compress

from .context import Context
from .passage import Claim
from .symbols import SYMBOL, pattern
from .words import Words

# Likeness is counted in runs of three characters, which needs no words and lets endings differ.
_RUN, _FEWEST_RUNS, _MARGIN = 3, 6, 4
_SHARE, _SHARE_OF_CLAIM = 0.4, 0.55
_NOT, _BROKEN = SYMBOL["not"], "\ufffd"  # what is left of a character that was cut off
_CONCLUSION = pattern("[therefore because]")
_NOT_A_STATEMENT = pattern("[maybe know question but wrong MENTION]")
# What is claimed stands after "since …," or "if …,", and before "than …" or "because …".
_CLAIM = pattern("""
    (?: [^comma]{0,3} [because if] [^comma]{1,60} comma )? ([^unlike because END]{1,200})
""")


def reworded(reply: Context) -> Iterator[Claim]:
    """The first or the concluding sentence is much like one option, also where the options differ."""
    last = [it for it in reply.sentences[1:][-1:] if _CONCLUSION.search(it[0])]
    for sentence in reply.sentences[:1] + last:
        claim = _CLAIM.match(reply.symbols, *sentence.span())
        if not claim or _NOT_A_STATEMENT.search(sentence[0]):
            continue
        said = _runs(reply.words, reply.tokens(*claim.span(1)))
        options, known = reply.words.options, reply.words.vocabulary
        cut = {key: Words(text, known) for key, text in options.items()}
        runs = {key: _runs(words, slice(None)) for key, words in cut.items()}
        for key, own in runs.items():
            least = max(_FEWEST_RUNS, _SHARE * len(own), _SHARE_OF_CLAIM * len(said))
            is_negated_alike = (_NOT in claim[1]) == (_NOT in cut[key].symbols)
            differs = (_favours(said, own, it) for it in runs.values() if it is not own)
            if len(own & said) >= least and is_negated_alike and all(differs):
                yield Claim(key, claim.start(1), claim.end(1) - 1)


def begun(reply: Context) -> Iterator[Claim]:
    """The whole reply, of three words or more, is the beginning of an option."""
    said = [it.strip().casefold() for it in reply.words.tokens[1:-1]]
    for key, text in reply.words.options.items() if said[2:] else ():
        if "".join(text.casefold().split()).startswith("".join(said).strip(_BROKEN)):
            yield Claim(key, 0, len(reply.symbols) - 2)


def _runs(words: Words, part: slice) -> set[str]:
    words.join_characters()
    kept = (it not in words.vocabulary.articles for it in words.spellings[part])
    text = " ".join(("", *filter(None, compress(words.roots[part], kept)), ""))
    return {text[at : at + _RUN] for at in range(len(text) - _RUN + 1)}


def _favours(said: set[str], own: set[str], rival: set[str]) -> bool:
    shares = [len(it & said) / (len(it) or 1) for it in (own - rival, rival - own)]
    return shares[0] >= max(_SHARE, _MARGIN * shares[1])

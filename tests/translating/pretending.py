"""A translator for the stand-in server. It has a language's look, and none of its sense."""

import json
import re
from functools import cache
from zlib import crc32

from lmeval_mvlm.pack.languages import get_language, languages
from lmeval_mvlm.pack.text import words
from tests.backends.standin import completion


def asked(body):
    return json.loads(body["messages"][-1]["content"].rpartition("\n")[2])


def told(body):
    return body["messages"][0]["content"].rpartition("\n")[0]


def language_in(body):
    return next(it for it in languages().values() if f"into {it.name}." in told(body))


@cache
def _vocabulary(code):
    sentences = [it for it in get_language(code).sample.values() if isinstance(it, str)]
    return sorted({word for it in sentences for word in words(it) if 1 < len(word) < 7})


def pretend(text, code, kept=()):
    """A longer word becomes two of the language's, which keeps different words apart."""
    vocabulary = _vocabulary(code)

    def word(found):
        if found["kept"]:
            return found[0]
        number = crc32(found[0].lower().encode())
        first, second = (vocabulary[it % len(vocabulary)] for it in (number, number // 1000))
        return f"{first} {second}" if len(found[0]) > 3 else first

    keep = [rf"(?<!\w){re.escape(it)}(?!\w)" for it in sorted(kept, key=len, reverse=True)]
    return re.sub(f"(?P<kept>{'|'.join(keep) or '(?!)'})|[A-Za-z]+", word, text)


def translations(body):
    listed = re.search("^Copy these unchanged.*?: (.*)", told(body), re.MULTILINE)
    kept, code = json.loads(listed[1]) if listed else (), language_in(body).code
    return {part: pretend(text, code, kept) for part, text in asked(body).items()}


def translator(mistake=lambda body, good: good):
    """`mistake` may change the object of translations, or give a whole reply in its place."""

    def respond(body):
        reply = mistake(body, translations(body))
        return completion(json.dumps(reply, ensure_ascii=False)) if isinstance(reply, dict) else reply

    return respond

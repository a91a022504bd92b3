"""The rules for a reply that answers a yes/no question without a yes or a no."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..items import NO, YES
from .passage import Claim, Passage
from .tokens import SKIPPED, SYMBOL, WORD, pattern, runs_together, symbol_set
from .vocabulary import Words

_LONGEST_THING = 4  # in words, as in "găng tay bóng chày"
_OPEN_A_QUESTION = ("¿", "-t-il", "-t-elle", "est-ce qu")
_NOT, _EXISTS = SYMBOL["not"], SYMBOL["exists"]
_CONTENT = symbol_set("word right wrong")
_PRESENCE = symbol_set("exists picture")
_REST_OF_WORD = re.compile(r"['’]?[^\W\d]")
_CLAUSE = pattern("[^PAUSE]{1,200}")
_ASKS = "[if question several] | or [END] | know (?! [exists not] )"
_TENTATIVE = pattern(f"{_ASKS} | picture .{{1,9}} picture")  # or babbles
_VERB = pattern("[is exists]")
_BARE_DENIAL = pattern("(?= .* not ) (?: [not is exists]{2,5} | picture is? not ) $")
_BARE_ASSENT = pattern("newline (?: picture is? )? exists is? stop? newline $")
_THERE_IS = pattern("(?= .* exists ) [^word]{0,5} word{1,4} [^word]{0,4} $")
_ALL_THERE_IS = pattern("newline exists [PLAIN]{0,6} stop? newline $")
# Between a negation and what it denies: "no sign of a dog", "no cat or dog".
_REACH = pattern("""
    [not is exists picture choose]{0,5} (?: word{1,3} or ){0,3} word? [not is exists]{0,3} $
""")
_VERDICT = pattern("""
    (?: ^ newline [is exists]? | [PAUSE therefore] option is )
    (not?) ([right wrong] | (?<= is ) letter) [stop comma newline]
""")


class Question:
    """What a reply is compared with."""

    def __init__(self, words: Words) -> None:
        self.pairs = {pair for pair in pairwise(words.spellings) if pair[1].isalpha()}
        self.text = "".join(words.tokens).strip().casefold()
        # No statement opens with a verb, its pronoun and an article, as "Is there a" and "Gibt es eine" do.
        is_article = [word in words.vocabulary.articles for word in words.spellings[2:4]]
        first, second = map(words.vocabulary.symbol, [*words.spellings, "\n"][1:3])
        self.is_inverted = is_article == [False, True] and bool(_VERB.match(first)) and second == SKIPPED
        words.join_characters()
        # What follows the question mark is the instruction.
        marks = [at for at, symbol in enumerate(words.symbols) if symbol == SYMBOL["question"]]
        symbols = words.symbols[: max(marks, default=-1)]
        # The roots of the words that carry its meaning, in order.
        self.subject = [
            root for root, symbol in zip(words.roots, symbols, strict=False) if symbol in _CONTENT
        ]
        is_thing = 0 < len(self.subject) <= _LONGEST_THING
        self.asks_if_there_is = is_thing and not _PRESENCE.isdisjoint(symbols)
        self.has_exists = _EXISTS in symbols
        self.negations = {_NOT} | ({SYMBOL["unlike"]} - set(symbols))
        self.ends_in_not = "".join(symbols).endswith(_NOT)  # as in Vietnamese


def assent(reply: Passage) -> Iterator[Claim]:
    """As in "Absolutely.", "Correct, it is" and "so the statement is false"."""
    whole = tuple(word for word in reply.words.spellings if word[:1].isalnum() or word == "?")
    if answer := reply.words.vocabulary.whole_replies.get(whole):
        yield Claim(answer, 0, len(reply.symbols) - 1)
    elif verdict := _VERDICT.search(reply.symbols):
        at = verdict.start(2)
        is_denied = bool(verdict[1])
        is_right = verdict[2] == SYMBOL["right"] or reply.answer_at(at) == YES
        yield Claim(YES if is_right != is_denied else NO, at, at)


def statement(question: Question, reply: Passage) -> list[Claim]:
    """The reply affirms or denies what was asked, in the question's own words."""
    claims = []
    for sentence in reply.sentences:
        if _TENTATIVE.search(sentence[0]) or _is_cut_off_question(reply, sentence, question):
            continue
        for clause in _CLAUSE.finditer(reply.symbols, *sentence.span()):
            is_echo = question.ends_in_not and clause[0].find(_NOT) == len(clause[0]) - 1
            if is_echo or SYMBOL["maybe"] in clause[0]:
                continue
            answer = _restated(reply, *clause.span(), question)
            if not answer and sentence is reply.sentences[0]:
                answer = _without_the_subject(reply, clause[0], question)
            if answer:
                claims.append(Claim(answer, clause.start(), clause.start()))
    # In "a dog bowl, but no dog" the denial is about the thing, and the rest only has its name.
    denials = [claim for claim in claims if claim.answer == NO]
    return denials if denials and question.asks_if_there_is else claims


def _is_cut_off_question(reply: Passage, sentence: re.Match[str], question: Question) -> bool:
    """As in "Gibt es einen Hund im Bi": an echo that stops before its question mark."""
    if sentence is not reply.sentences[-1]:
        return False
    text = reply.text(*sentence.span()).strip().casefold()
    if any(opening in text for opening in _OPEN_A_QUESTION):
        return True
    if not text or not question.text.startswith(text):
        return False
    if runs_together(text[-1]):  # as in "画像に人は", which stops before its verb
        return question.has_exists and _EXISTS not in sentence[0]
    # In many languages a statement has the question's words in its order. There only a broken end tells.
    is_in_a_word = _REST_OF_WORD.match(question.text, len(text)) is not None
    last_token = reply.token_at[sentence.end() - 1] - 1
    return question.is_inverted or is_in_a_word or reply.words.symbols[last_token] == SKIPPED


def _restated(reply: Passage, start: int, end: int, question: Question) -> str | None:
    """What a clause says of the question's subject, if it has its words."""
    words, subject = reply.words, question.subject
    clause = reply.symbols[start:end]
    fleeting_letters = words.vocabulary.fleeting_letters if _NOT in clause else {}
    roots = [_as_asked(words.roots[token], subject, fleeting_letters) for token in reply.token_at[start:end]]
    shared = [at for at, root in enumerate(roots) if root in subject]
    if not shared:
        return None
    first, last = shared[0], shared[-1]
    other_words = clause.count(WORD) - len(shared)
    remaining = iter(roots)  # each search goes on where the last one stopped, so the order must agree
    is_whole = all(root in remaining for root in subject)

    negations = [at for at, symbol in enumerate(clause) if symbol in question.negations]
    # In "a dog that is not on a lead", the negation is about something else.
    # Where it follows what it denies, as in "köpek değil kedi", later words do not count.
    denials = [
        at
        for at in negations
        if at < last or WORD not in clause[last + 1 : at if words.vocabulary.negates_after else None]
    ]
    if denials:
        reaches_subject = any(at > first or _REACH.match(clause, at + 1, first) for at in denials)
        # A denial may shorten what was asked: "It is not by Monet", "No hay mesa" of a "mesa de comedor".
        keeps_end = roots[last] == subject[-1] and other_words <= 1
        keeps_noun = question.asks_if_there_is and clause.count(WORD) <= len(subject)
        return NO if reaches_subject and (is_whole or keeps_end or keeps_noun) else None

    if not is_whole or not _VERB.search(clause):
        return None
    if question.asks_if_there_is and not _PRESENCE.isdisjoint(clause):
        return YES
    # "A table is a piece of furniture" puts none in the picture.
    after_subject = reply.token_at[start + last] + 1
    has_article = not words.vocabulary.articles.isdisjoint(words.spellings[after_subject : after_subject + 2])
    is_aside = question.asks_if_there_is and other_words and (first > 0 or has_article)
    return None if negations or is_aside else YES


def _as_asked(root: str, subject: list[str], fleeting_letters: dict[int, None]) -> str:
    """An asked word may lie inside a run of characters, or be denied with another stem: `pies`, `psa`."""
    for asked in subject:
        if asked in root and runs_together(asked):
            return asked
    for asked in subject:
        if asked[:1] == root[:1] and asked.translate(fleeting_letters) == root.translate(fleeting_letters):
            return asked
    return root


def _without_the_subject(reply: Passage, clause: str, question: Question) -> str | None:
    """As in "there is none", and "there is no dog" to a question in another language."""
    is_foreign = reply.words.vocabulary.is_foreign
    if _NOT in clause:
        has_none = question.asks_if_there_is and is_foreign and _THERE_IS.match(clause)
        return NO if has_none or _BARE_DENIAL.match(clause) else None
    shape = _ALL_THERE_IS if is_foreign else _BARE_ASSENT
    return YES if question.asks_if_there_is and shape.match(reply.symbols) else None

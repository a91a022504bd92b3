"""What lm-eval's task files name with `!function`: a doc's prompt, the readers, and the metrics.

Each needs only its arguments, so a task file of your own can use any of them.
"""

from collections.abc import Sequence

from .benchmarks import benchmarks
from .items import IN_REASONING, REFUSED, UNREAD, Doc, Item
from .kinds import Kind
from .languages import get_language
from .likelihood import LOGPROBS, likeliest
from .metrics import METRICS, Outcome, metrics_of, subtask_sum
from .prompts import Prompt, task_prompt, with_images
from .readers import MULTILINGUAL, VLMEVALKIT
from .settings import BLIND, ENGLISH_PROMPT


def doc_to_text(doc: Doc) -> str:
    """The question in the frame that the `prompt` setting names, with `<image>` for each image."""
    return doc_to_prompt(doc).text


def doc_to_prompt(doc: Doc) -> Prompt:
    benchmark, item = benchmarks()[doc["benchmark"]], Item.from_doc(doc)
    text = task_prompt(benchmark, item, get_language(doc["language"]), doc["prompt"])
    return with_images(text, item, bool(doc.get(BLIND)))


def multilingual_filter(replies: Sequence[list[str]], docs: Sequence[Doc]) -> list[str]:
    """The answer in each reply, in the doc's language or in English."""
    return _read_all(replies, docs, MULTILINGUAL)


def vlmevalkit_filter(replies: Sequence[list[str]], docs: Sequence[Doc]) -> list[str]:
    """The answer in each reply, as VLMEvalKit finds it without its judge."""
    return _read_all(replies, docs, VLMEVALKIT)


def _read_all(replies: Sequence[list[str]], docs: Sequence[Doc], reader: str) -> list[str]:
    kind = benchmarks()[docs[0]["benchmark"]].kind
    return [read_doc(reply[0], doc, reader, kind) for reply, doc in zip(replies, docs, strict=True)]


def read_doc(reply: str, doc: Doc, reader: str, kind: Kind) -> str:
    """The reading of a reply to a doc, as a sample log has it."""
    if LOGPROBS in doc:
        return likeliest(doc[LOGPROBS]) or UNREAD
    if reader == MULTILINGUAL and doc.get("ending") in (IN_REASONING, REFUSED):
        return UNREAD
    # Saved replies record no prompt, and may well have had the English one.
    english_frame = doc.get("frame", doc["prompt"]) in (None, ENGLISH_PROMPT)
    item = Item.from_doc(doc)
    return kind.of_row(item).read(reply, item, doc["language"], reader, english_frame)


def process_results(doc: Doc, readings: Sequence[str]) -> dict[str, Outcome]:
    """Every metric gets every row, because lm-eval drops one that it lacks from its denominator."""
    benchmark = benchmarks()[doc["benchmark"]]
    outcome = Outcome.of(Item.from_doc(doc), readings[0], doc.get(LOGPROBS))
    return dict.fromkeys(metrics_of(benchmark, doc.get("method"), doc["prompt"]), outcome)


# The aggregations. Each metric of `METRICS` has one under its own name.


def acc(outcomes: Sequence[Outcome]) -> float:
    """The share of right answers, with the options in their original order."""
    return METRICS["acc"](outcomes)


def circular_acc(outcomes: Sequence[Outcome]) -> float:
    """The share of questions that are right in every rotation of their options."""
    return METRICS["circular_acc"](outcomes)


def f1(outcomes: Sequence[Outcome]) -> float:
    """F1 over all the rows, with yes as the positive class."""
    return METRICS["f1"](outcomes)


def yes_ratio(outcomes: Sequence[Outcome]) -> float:
    """The share of replies that are read as yes."""
    return METRICS["yes_ratio"](outcomes)


def match(outcomes: Sequence[Outcome]) -> float:
    """The share of replies that have a gold in them as whole words, in any script."""
    return METRICS["match"](outcomes)


def exact_match(outcomes: Sequence[Outcome]) -> float:
    """The share of replies that equal a gold after lower-casing and trimming."""
    return METRICS["exact_match"](outcomes)


def contains(outcomes: Sequence[Outcome]) -> float:
    """The share of replies that have a gold anywhere in them, by VLMEvalKit's rule for MTVQA."""
    return METRICS["contains"](outcomes)


def acc_norm(outcomes: Sequence[Outcome]) -> float:
    """Under `cloze`, the share of golds whose text has the highest log-probability for each character."""
    return METRICS["acc_norm"](outcomes)


def gold_probability(outcomes: Sequence[Outcome]) -> float:
    """The right answer's mean share of the probability of all the allowed answers."""
    return METRICS["gold_probability"](outcomes)


def allowed_probability(outcomes: Sequence[Outcome]) -> float:
    """The mean probability that the reply is any of the allowed answers."""
    return METRICS["allowed_probability"](outcomes)


def unread(outcomes: Sequence[Outcome]) -> float:
    """The share of replies in which no answer is found."""
    return METRICS["unread"](outcomes)


def sum_of_subtasks(outcomes: Sequence[Outcome], subtasks: Sequence[str]) -> float:
    """The sum of 100 × accuracy + 100 × the share of pairs with both questions right."""
    return subtask_sum(subtasks)(outcomes)

"""Prepare questions that are asked without an image. What they share is the text that they begin with."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import torch
from transformers import BatchFeature

from ..contract import Question, RefusedError
from .backlog import Group
from .greedy_model import Model
from .prepare import Refusal
from .stepper import Prefix, Row, UnsupportedError


def one_beginning(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    rows = []
    for question in list(group.questions):
        tokens = _tokens(model, question)
        try:
            rows.append(Row(group, question, model.cap(question, len(tokens)), tokens))
        except RefusedError as error:
            yield Refusal(group, question, str(error))
    if not rows:
        return
    columns = zip(*(row.tail[:-1] for row in rows), strict=False)
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    if not shared:
        raise UnsupportedError("its chat template puts nothing before the question")
    for row in rows:
        del row.tail[: len(shared)]
    yield Prefix(_inputs(shared), sorted(rows, key=lambda row: row.tail))


def whole_texts(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    for question in list(group.questions):
        tokens = _tokens(model, question)
        try:
            yield Prefix(_inputs(tokens), [Row(group, question, model.cap(question, len(tokens)), [])])
        except RefusedError as error:
            yield Refusal(group, question, str(error))


def _tokens(model: Model, question: Question) -> list[int]:
    prompter = model.prompter
    prompt = prompter.prompt(question, image=False)
    return list(
        prompter.tokenizer(prompt, add_special_tokens=prompter.adds_special_tokens(prompt))["input_ids"]
    )


def _inputs(tokens: Sequence[int]) -> BatchFeature:
    ids = torch.tensor([tokens])
    return BatchFeature({"input_ids": ids, "attention_mask": torch.ones_like(ids)})

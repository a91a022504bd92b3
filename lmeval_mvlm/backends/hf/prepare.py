"""The work before the network's: decode an image, process it, and tokenize the questions about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import BatchFeature

from ..contract import Question, RefusedError
from .backlog import Group
from .greedy_model import Model
from .kernels.tower import same
from .prompter import Prompter
from .stepper import Prefix, Row, UnsupportedError


@dataclass(frozen=True)
class Refusal:
    group: Group
    question: Question
    cause: str


Prepare = Callable[[Model, Group], Iterator[Prefix | Refusal]]


def one_prefix(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    """The prompt up to the image's end, which all the questions share."""
    questions = list(group.questions)
    prompts = [model.prompter.prompt(question) for question in questions]
    try:
        inputs = model.prompter.inputs(
            group.job.picture.decode(), prompts[0], return_text_replacement_offsets=True
        )
    except RefusedError as error:
        yield from (Refusal(group, question, str(error)) for question in questions)
        return
    offsets = inputs.pop("text_replacement_offsets", None)
    length, sequences = _tokenize(model.prompter, prompts, offsets[0] if offsets else [])
    ids = inputs["input_ids"]
    if ids[0].tolist() != sequences[0]:
        raise UnsupportedError("its processor changes the text as well as the image's placeholder")
    rows = []
    for question, sequence in zip(questions, sequences, strict=True):
        try:
            rows.append(Row(group, question, model.cap(question, len(sequence)), sequence[length:]))
        except RefusedError as error:
            yield Refusal(group, question, str(error))
    if rows:
        cut = {name: value[:, :length] for name, value in inputs.items() if _per_token(name, value, ids)}
        # In the order of their tokens, questions that begin alike join the same pass.
        yield Prefix(BatchFeature({**inputs, **cut}), sorted(rows, key=lambda row: row.tail))


def whole_prompts(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    """Each question's prompt as a prefix of its own, with nothing left for a tail."""
    image, first = group.job.picture.decode(), None
    for question in list(group.questions):
        try:
            inputs = model.prompter.inputs(image, model.prompter.prompt(question))
            cap = model.cap(question, inputs["input_ids"].shape[1])
        except RefusedError as error:
            yield Refusal(group, question, str(error))
        else:
            first = first or inputs
            # These may all wait at once, and the pixels are large.
            inputs.update({name: value for name, value in first.items() if same(value, inputs.get(name))})
            yield Prefix(inputs, [Row(group, question, cap, [])])


def _tokenize(
    prompter: Prompter, prompts: Sequence[str], replacements: Sequence[dict[str, Any]]
) -> tuple[int, list[list[int]]]:
    """The prefix's length and each prompt's tokens, with the placeholder expanded as in the first."""
    placeholder = str(getattr(prompter.processor, "image_token", ""))
    if len(replacements) == 1:
        start, end = replacements[0]["span"]
        head = prompts[0][:start] + replacements[0]["replacement"]
    elif placeholder and prompts[0].count(placeholder) == 1:
        # A model with cross-attention leaves the placeholder as it is.
        end = prompts[0].index(placeholder) + len(placeholder)
        head = prompts[0][:end]
    else:
        raise UnsupportedError("its processor does not say where it puts the image")
    if not all(prompt.startswith(prompts[0][:end]) for prompt in prompts):
        raise UnsupportedError("its chat template puts the question before the image")
    # Whole prompts are tokenized, since a token may span the image's end and the question's start.
    sequences = prompter.tokenizer(
        [head, *(head + prompt[end:] for prompt in prompts)],
        add_special_tokens=prompter.adds_special_tokens(prompts[0]),
    )["input_ids"]
    length = min(len(sequences[0]), *(len(sequence) - 1 for sequence in sequences[1:]))
    while any(sequence[:length] != sequences[0][:length] for sequence in sequences):
        length -= 1
    return length, sequences[1:]


def _per_token(name: str, value: Any, ids: torch.Tensor) -> bool:
    # An image may happen to have as many patches as the prompt has tokens.
    return isinstance(value, torch.Tensor) and value.shape[:2] == ids.shape and not name.startswith("pixel")

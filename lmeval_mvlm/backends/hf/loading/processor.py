"""Find a checkpoint's processor and chat template, wherever training has left them."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from jinja2 import TemplateError
from transformers import AutoProcessor, AutoTokenizer

from ....pack.errors import InputError
from ...contract import RefusedError
from ..prompter import Prompter
from .checkpoint import PROCESSOR_CONFIGS, Checkpoint
from .image_settings import processor_arguments

_VOCABULARIES = (
    "tokenizer.json",
    "tokenizer.model",
    "vocab.json",
    "vocab.txt",
    "tekken.json",
    "spiece.model",
)
_ADVICE = "Name the model that it was trained from with the model argument `processor=NAME_OR_FOLDER`."


def load_prompter(
    checkpoint: Checkpoint,
    *,
    template: str | None,
    template_arguments: Mapping[str, Any],
    image_settings: Mapping[str, Any],
    trust_remote_code: bool,
) -> Prompter:
    processor, templates = _load(checkpoint, trust_remote_code)
    candidates = [template] if template else templates
    return _first_usable(checkpoint.name, processor, candidates, template_arguments, image_settings)


def copy_prompter(
    processor: Any,
    template: str | None,
    template_arguments: Mapping[str, Any],
    image_settings: Mapping[str, Any],
) -> Prompter:
    """From a copy of the caller's processor, because a call changes a tokenizer's padding and truncation."""
    candidates = [template] if template else _templates_of(processor)
    # What a tokenizer was built from is only read, and would take most of the time.
    shared = (getattr(processor.tokenizer, name, None) for name in ("_vocab", "_merges"))
    copy = deepcopy(processor, {id(it): it for it in shared})
    return _first_usable("`processor`", copy, candidates, template_arguments, image_settings)


def _templates_of(processor: Any) -> list[Any]:
    return [getattr(part, "chat_template", None) for part in (processor, processor.tokenizer)]


def _first_usable(
    name: str,
    processor: Any,
    templates: list[Any],
    template_arguments: Mapping[str, Any],
    image_settings: Mapping[str, Any],
) -> Prompter:
    defaults = (found.get("default") if isinstance(found, dict) else found for found in templates)
    image_arguments = processor_arguments(processor.image_processor, image_settings)
    faults = []
    for candidate in dict.fromkeys(filter(None, defaults)):
        prompter = Prompter(processor, image_arguments, candidate, template_arguments)
        try:
            prompter.rehearse()
        except (RefusedError, TemplateError, LookupError, TypeError, ValueError) as error:
            faults.append(error)
        else:
            return prompter
    fault = (
        f"The chat template for {name} cannot ask a question about an image: {faults[0]}."
        if faults
        else f"{name} has no chat template: no chat_template.jinja, and none in its tokenizer."
    )
    raise InputError(f"{fault} Give one with the model argument `chat_template=FILE`.")


def _load(checkpoint: Checkpoint, trust_remote_code: bool) -> tuple[Any, list[Any]]:
    """The processor and its templates, the nearest first. An adapter's base has what the adapter lacks."""
    sources = [checkpoint, *([checkpoint.base] if checkpoint.base else [])]
    images = next((source for source in sources if source.find(*PROCESSOR_CONFIGS)), None)
    words = next((source for source in sources if source.find(*_VOCABULARIES)), None)
    if not images:
        raise InputError(
            f"{checkpoint.name} has no image processor: no {' or '.join(PROCESSOR_CONFIGS)}. {_ADVICE}"
        )
    # Remote code may name its vocabulary as it likes. Otherwise transformers would make up an empty one.
    if not words and not trust_remote_code:
        raise InputError(
            f"{checkpoint.name} has no tokenizer: no tokenizer.json or other vocabulary. {_ADVICE}"
        )
    try:
        options: dict[str, Any] = {"trust_remote_code": trust_remote_code}
        processor = AutoProcessor.from_pretrained(images.name, revision=images.commit, **options)
        if not hasattr(processor, "image_processor"):
            raise ValueError("it has no part for images")
        templates = _templates_of(processor)
        if words and words is not images:
            processor.tokenizer = AutoTokenizer.from_pretrained(words.name, revision=words.commit, **options)
            templates.insert(0 if words is checkpoint else 2, processor.tokenizer.chat_template)
    except (ImportError, OSError, ValueError) as error:
        raise InputError(f"Cannot load the processor of {images.name}: {error}") from error
    if images is not checkpoint and (own := checkpoint.find("chat_template.jinja")):
        templates.insert(0, own.read_text(encoding="utf-8"))
    return processor, templates

"""From a checkpoint to an engine: its weights, and its processor and template wherever they were left."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from jinja2 import TemplateError
from PIL import Image
from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
    PreTrainedConfig,
)
from transformers.modeling_utils import load_state_dict

from ...pack.errors import ArgumentError, InputError, unknown
from ..request import RefusedError
from .checkpoint import ADAPTER_WEIGHTS, PROCESSOR_CONFIGS, Checkpoint, ModelFiles
from .device import LESS_MEMORY, find_device, is_native, is_out_of_memory
from .engine import TEMPLATE_ADVICE, TransformersEngine
from .prompter import Prompter
from .runner import ModelRunner

_VOCABULARIES = (
    "tokenizer.json",
    "tokenizer.model",
    "vocab.json",
    "vocab.txt",
    "tekken.json",
    "spiece.model",
)
_ADVICE = "Name the model that it was trained from with the model argument `processor=NAME_OR_FOLDER`."

# These choose how the pixels are handed over, which is the engine's business.
_NOT_SETTINGS = {"return_tensors", "return_row_col_info", "device", "data_format", "input_data_format"}

_DTYPES = ("auto", "float32", "bfloat16", "float16")


def load_engine(
    pretrained: str,
    *,
    revision: str | None = None,
    processor: str | None = None,
    chat_template: str | None = None,
    template_arguments: Mapping[str, Any] | None = None,
    dtype: str = "auto",
    device: str | None = None,
    device_map: str | dict[str, Any] | None = None,
    attn_implementation: str | None = None,
    batch_size: int | None = None,
    trust_remote_code: bool = False,
    image_settings: Mapping[str, Any] | None = None,
    fast: bool = True,
) -> TransformersEngine:
    files = ModelFiles(pretrained, revision, processor, chat_template)
    with _naming_failure(f"Cannot load the config of {pretrained}"):
        _require_known_architecture(files.checkpoint.base or files.checkpoint)
    source = files.processor or files.checkpoint
    with _naming_failure(f"Cannot load the processor of {source.name}"):
        loaded, templates = _load_processor(source, trust_remote_code)
        candidates = [files.template] if files.template else templates
        prompter = make_prompter(
            source.name, loaded, candidates, template_arguments or {}, image_settings or {}
        )
    with _naming_failure(f"Cannot load {pretrained} as an image-text-to-text model"):
        network = load_network(
            files.checkpoint,
            tokens=len(loaded.tokenizer) if source.find(*_VOCABULARIES) else None,
            dtype=dtype,
            device=device,
            device_map=device_map,
            attn_implementation=attn_implementation,
            trust_remote_code=trust_remote_code,
        )
        runner = ModelRunner(network, prompter)
    origin = files.identity() | {"attn_implementation": attn_implementation}
    if processor and not runner.fits_processor():
        raise InputError(f"The processor of {processor} is not for {pretrained}: their image tokens differ.")
    return TransformersEngine(source.name, runner, origin, template_arguments or {}, batch_size, fast)


@contextmanager
def _naming_failure(problem: str) -> Iterator[None]:
    """For a damaged file, each library raises its own kinds of error, and `tokenizers` a bare Exception."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = f"it does not fit in memory. {LESS_MEMORY}." if is_out_of_memory(error) else str(error)
        raise InputError(f"{problem}: {cause or repr(error)}") from error


def _require_known_architecture(checkpoint: Checkpoint) -> None:
    """transformers would list all that it knows, after any complaint about the processor."""
    config, _ = PreTrainedConfig.get_config_dict(checkpoint.name, revision=checkpoint.commit)
    kind = config.get("model_type")
    if not kind or AutoModelForImageTextToText.__name__ in config.get("auto_map", ()):
        return
    if not (kind in CONFIG_MAPPING and CONFIG_MAPPING[kind] in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING):
        raise InputError(
            f"This release of transformers has no image-text-to-text model of the type {kind!r}, which "
            f"{checkpoint.name} is. Use `--engine vllm`, a newer release, or a copy of the model that was "
            "converted for transformers, whose name often ends in -hf."
        )


def templates_of(processor: Any) -> list[Any]:
    return [getattr(part, "chat_template", None) for part in (processor, processor.tokenizer)]


def make_prompter(
    name: str,
    processor: Any,
    templates: list[Any],
    template_arguments: Mapping[str, Any],
    image_settings: Mapping[str, Any],
) -> Prompter:
    """With the first of the templates that can ask about an image, or with none if there are none."""
    defaults = (found.get("default") if isinstance(found, dict) else found for found in templates)
    image_arguments = _image_arguments(processor.image_processor, image_settings)
    faults = []
    for candidate in dict.fromkeys(filter(None, defaults)) or [None]:
        prompter = Prompter(processor, image_arguments, candidate, template_arguments)
        try:
            prompter.rehearse()
        except (RefusedError, TemplateError, LookupError, TypeError, ValueError) as error:
            faults.append(error)
        else:
            return prompter
    fault = (
        f"The chat template for {name} cannot ask a question about an image: {faults[0]}."
        if prompter.template
        else f"{name} has no chat template, and its processor takes no image without one: {faults[0]}."
    )
    raise InputError(f"{fault} {TEMPLATE_ADVICE}")


def _load_processor(checkpoint: Checkpoint, trust_remote_code: bool) -> tuple[Any, list[Any]]:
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
    # They are saved together, and without the second the special tokens would be guessed.
    if words and words.find("tokenizer.json") and not words.find("tokenizer_config.json"):
        raise InputError(f"{words.name} has half a tokenizer: no tokenizer_config.json. {_ADVICE}")
    options: dict[str, Any] = {"trust_remote_code": trust_remote_code}
    processor = AutoProcessor.from_pretrained(images.name, revision=images.commit, **options)
    if not hasattr(processor, "image_processor"):
        raise ValueError("it has no part for images")
    templates = templates_of(processor)
    if words and words is not images:
        processor.tokenizer = AutoTokenizer.from_pretrained(words.name, revision=words.commit, **options)
        templates.insert(0 if words is checkpoint else 2, processor.tokenizer.chat_template)
    if images is not checkpoint and (own := checkpoint.find("chat_template.jinja")):
        templates.insert(0, own.read_text(encoding="utf-8"))
    return processor, templates


def _image_arguments(image_processor: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The image processor's arguments. `size.longest_edge=1024` changes one entry of its `size`."""
    names = sorted(set(image_processor.valid_kwargs.__annotations__) - _NOT_SETTINGS)
    current: dict[str, Any] = {name: getattr(image_processor, name, None) for name in names}
    # A table is a dict or a SizeDict, which is no Mapping.
    tables = {name: dict(value) for name, value in current.items() if hasattr(value, "get")}
    known = names + [f"{name}.{entry}" for name, table in tables.items() for entry in table]
    arguments: dict[str, Any] = {}
    for key, value in settings.items():
        if key not in known:
            raise unknown("model argument or image setting", key, known)
        name, _, entry = key.partition(".")
        arguments[name] = {**arguments.get(name, tables[name]), entry: value} if entry else value
    if arguments:
        try:
            image_processor(Image.new("RGB", (64, 48)), **arguments)
        except (StrictDataclassError, ArithmeticError, RuntimeError, TypeError, ValueError) as error:
            raise ArgumentError(f"The image processor refuses {dict(settings)}: {error}") from error
    return arguments


def load_network(
    checkpoint: Checkpoint,
    *,
    tokens: int | None,
    dtype: str,
    device: str | None,
    device_map: str | dict[str, Any] | None,
    attn_implementation: str | None,
    trust_remote_code: bool,
) -> Any:
    """With all of its weights, and none that can change afterwards. `tokens` is for `add_adapter`."""
    place = find_device(device)
    if dtype not in _DTYPES:
        raise unknown("dtype", dtype, _DTYPES)
    if checkpoint.base and not find_spec("peft"):
        raise InputError(f"{checkpoint.name} is an adapter, and loading one needs peft: pip install peft")
    source = checkpoint.base or checkpoint
    _require_whole_generation_config(source)
    options: dict[str, Any] = {"revision": source.commit, "trust_remote_code": trust_remote_code}
    saved_dtype = AutoConfig.from_pretrained(source.name, **options).dtype
    if attn_implementation:
        options["attn_implementation"] = attn_implementation
    loaded: Any = AutoModelForImageTextToText.from_pretrained(
        source.name,
        dtype=_default_dtype(saved_dtype, place) if dtype == "auto" and saved_dtype else dtype,
        device_map=device_map or {"": place},
        output_loading_info=True,
        **options,
    )
    network, loading = loaded
    if dtype == "auto" and not is_native(network.dtype, network.device):
        network.float()  # its config did not say which precision the weights have
    source.require_all_weights(loading["missing_keys"])
    if checkpoint.base:
        add_adapter(network, checkpoint, tokens)
    _leave_files(network)
    return network


def _default_dtype(saved: torch.dtype, device: torch.device) -> torch.dtype:
    """Trainers save float32, which takes twice the memory and at least twice the time."""
    half = torch.bfloat16 if saved == torch.float32 else saved
    return half if is_native(half, device) else torch.float32


def _require_whole_generation_config(checkpoint: Checkpoint) -> None:
    """transformers takes a damaged one for none, and replies would then run past their end tokens."""
    if file := checkpoint.find("generation_config.json"):
        try:
            json.loads(file.read_bytes())
        except ValueError as error:
            raise InputError(f"{checkpoint.name} has a damaged {file.name}: {error}") from error


@torch.no_grad()
def _leave_files(network: Any) -> None:
    """A CPU's tensors are views of the mapped files, so they would follow a `cp` over the checkpoint."""
    for tensor in chain(network.parameters(), network.buffers()):
        if tensor.is_meta:  # offloaded, and so read from the files again for each pass
            raise InputError(
                "`device_map` offloads a part of the model, which would be read again for every token. "
                "Use devices that hold all of it, or serve the model and give --base-url."
            )
        if tensor.is_cpu:
            tensor.data = tensor.clone()


@torch.no_grad()
def add_adapter(network: Any, adapter: Checkpoint, tokens: int | None) -> None:
    """It is not merged: in half precision, a small change would be rounded out of the weights.

    `tokens` is the size of its tokenizer, or None if it takes its base model's.
    """
    base_size = len(network.get_input_embeddings().weight)
    size = _saved_vocabulary_size(network, adapter) or max(tokens or 0, base_size)
    if size > base_size and tokens is None:
        raise InputError(
            f"{adapter.name} has more tokens than its base model, but no tokenizer. Save its processor into "
            "it, or name one with the model argument `processor=NAME_OR_FOLDER`."
        )
    if size != base_size:
        network.resize_token_embeddings(size, mean_resizing=False)
        for layer in _vocabulary_layers(network):
            layer.weight[base_size:] = torch.nan  # which shows below whether the adapter has filled them
    loading = network.load_adapter(adapter.name, adapter_kwargs={"revision": adapter.commit})
    require_layers_alone(network.peft_config["default"])
    adapter.require_all_weights(loading.missing_keys)
    if unused := sorted(loading.unexpected_keys):
        raise InputError(
            f"{len(unused)} weights of {adapter.name} have no place in its base model, such as {unused[0]}."
        )
    if size > base_size:
        _require_added_tokens(network, adapter, range(base_size, size))


def require_layers_alone(config: Any) -> None:
    """These act in peft's own `forward`, without which the base model would be scored in their place."""
    kind = config.peft_type.value
    if config.is_prompt_learning or kind in ("POLY", "XLORA") or vars(config).get("alora_invocation_tokens"):
        raise InputError(
            f"This {kind} adapter changes the model's inputs. Only those that are layers of the model, as "
            "plain LoRA is, can be evaluated."
        )


def _vocabulary_layers(network: Any) -> list[Any]:
    return [network.get_input_embeddings(), network.get_output_embeddings()]


def _saved_vocabulary_size(network: Any, adapter: Checkpoint) -> int | None:
    """The rows of the embeddings that it has saved, which may be padded beyond its tokenizer."""
    file = adapter.find(*ADAPTER_WEIGHTS)
    if not file:
        raise InputError(f"{adapter.name} is an adapter with no weights: it has no {ADAPTER_WEIGHTS[0]}.")
    embeddings = network.get_input_embeddings()
    path = next(name for name, module in network.named_modules() if module is embeddings)
    # By the last part of its name, because releases of transformers have moved it.
    layer = path.rpartition(".")[2]
    for name, weight in load_state_dict(str(file), map_location="meta").items():
        if name.endswith((f".{layer}.weight", f".{layer}.base_layer.weight")):
            return len(weight)
    return None


def _require_added_tokens(network: Any, adapter: Checkpoint, added: range) -> None:
    embeddings, head = _vocabulary_layers(network)
    vectors = embeddings(torch.tensor(added, device=embeddings.weight.device))
    logits = head(head.weight.new_zeros(1, head.weight.shape[1]))
    if vectors.isnan().any() or logits.isnan().any():
        raise InputError(
            f"{adapter.name} has {len(added):,} more tokens than its base model, and lacks their input or "
            "output embeddings. Save it with `save_embedding_layers=True`, or merged into its base."
        )

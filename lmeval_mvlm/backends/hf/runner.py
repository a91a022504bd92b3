"""A network with its processor: how its logits become a reply."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from ...pack.errors import InputError
from ...pack.readers.reasoning import ends_in_reasoning
from ..request import RefusedError, Reply, Request, is_looping
from .device import available_bytes
from .encoder import ImageEncoder
from .prompter import Prompter

_LOOP_CHECK = 512  # after each so many tokens, a thought that has become periodic is cut off


class ModelRunner:
    """Greedy decoding: how long a reply may be, which token comes next, and when it ends."""

    def __init__(self, network: Any, prompter: Prompter, autocast: torch.dtype | None = None) -> None:
        self.network, self.prompter, self.autocast = network, prompter, autocast
        self.dtype: torch.dtype = autocast or network.dtype  # of the arithmetic
        self.greedy = _greedy(network.generation_config, prompter.tokenizer)
        self.end_tokens = frozenset(self.greedy.eos_token_id)
        self.context = _context(network.config.get_text_config(decoder=True))
        self.encoder = ImageEncoder(network, prompter)
        self._token_bytes = 1

    def fits_processor(self) -> bool:
        image_token = getattr(self.network.config, "image_token_id", None)
        return image_token is None or image_token in self.prompter.rehearse()["input_ids"]

    def measure(self, past: Any) -> None:
        """Learn from a filled cache what a token takes. Each architecture's config says so in its own way."""
        states = (getattr(layer, name, None) for layer in past.layers for name in ("keys", "values"))
        filled = [state for state in states if state is not None and state.numel()]
        self._token_bytes = sum(state.nbytes // len(state) // state.shape[-2] for state in filled) or 1

    def cache_budget(self) -> int:
        """The tokens whose keys and values fill half of the free memory. The passes need the rest."""
        return available_bytes(self.network.device) // 2 // self._token_bytes

    def cap(self, request: Request, prompt_length: int) -> int:
        """The most tokens of a reply. Past its context a model writes noise, with no error."""
        if self.context is None:
            return request.max_new_tokens
        if prompt_length >= self.context:
            raise RefusedError(
                f"its prompt of {prompt_length:,} tokens fills the model's context of {self.context:,}"
            )
        return min(request.max_new_tokens, self.context - prompt_length)

    def choose(self, logits: torch.Tensor) -> list[int]:
        """The greedy token for each line of logits."""
        best, tokens = logits.max(-1)
        if best.isnan().any():  # the replies would be noise, and would be scored as wrong answers
            raise InputError(f"The model's logits are NaN in {self.dtype}. Check its weights and dtype.")
        return tokens.tolist()

    def finish(self, request: Request, cap: int, tokens: Sequence[int]) -> Reply | None:
        """The reply that these generated tokens make, or None while it goes on."""
        ended = tokens[-1] in self.end_tokens
        capped = not ended and len(tokens) >= cap
        if not (ended or capped or len(tokens) % _LOOP_CHECK):
            so_far = self.prompter.opened_thought(request.system) + self.prompter.decode(tokens)
            capped = is_looping(so_far) and ends_in_reasoning(so_far)
        if not (ended or capped or request.stop):
            return None
        text = self.prompter.decode(tokens[:-1] if ended else tokens)
        kept = request.cut(text)
        if not (ended or capped or kept != text):
            return None
        return Reply(self.prompter.opened_thought(request.system) + kept, capped and kept == text)


def _context(config: Any) -> int | None:
    length: int | None = getattr(config, "max_position_embeddings", None)
    rope = getattr(config, "rope_parameters", None) or {}
    # Qwen's and InternVL's cards lengthen the context by a factor, and leave the length as it is.
    if length and rope.get("rope_type") in ("yarn", "dynamic"):
        original = rope.get("original_max_position_embeddings") or length
        return max(length, int(original * (rope.get("factor") or 1)))
    return length


def _greedy(saved: GenerationConfig, tokenizer: Any) -> GenerationConfig:
    """Keep the checkpoint's special tokens alone: `generate` would apply any other default that it has."""
    ends = saved.eos_token_id if isinstance(saved.eos_token_id, list) else [saved.eos_token_id]
    ends = sorted({token for token in (*ends, tokenizer.eos_token_id) if token is not None})
    return GenerationConfig(
        do_sample=False,
        use_cache=True,
        eos_token_id=ends,
        pad_token_id=ends[0],
        bos_token_id=saved.bos_token_id,
        decoder_start_token_id=saved.decoder_start_token_id,
    )

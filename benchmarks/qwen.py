"""Qwen2.5-VL with random weights and made-up questions, for the benchmarks that download nothing."""

import random
import string
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from tokenizers import models, processors

sys.path.insert(0, str(Path(__file__).parent.parent))

from lmeval_mvlm.backends.request import Job, Request
from tests.backends.hf import tiny

REPLY_TOKENS = 4
# The depths of Qwen2.5-VL-7B's language model and vision tower.
TEXT_DEPTH = {"num_hidden_layers": 28}
TOWER_DEPTH = {"depth": 32, "fullatt_block_indexes": [7, 15, 23, 31]}


def describe_model(text: Mapping[str, Any], tower: Mapping[str, Any]) -> tuple[Any, Any]:
    """The config and the processor. `text` and `tower` change those of the tests' tiny model."""
    config, processor = tiny.FAST["qwen2_5_vl"]({**tiny.TEXT, **text})
    config.vision_config.update(dict(tower))
    processor.image_processor.size["longest_edge"] = 1 << 20  # pixels, so that no image here is shrunk
    # Every token that the model can say needs a text, or different replies would look alike.
    spare = (f"Ġ{number}" for number in range(len(tiny.VOCABULARY), config.text_config.vocab_size))
    vocabulary = {token: number for number, token in enumerate([*tiny.VOCABULARY, *spare])}
    processor.tokenizer.backend_tokenizer.model = models.BPE(vocabulary, tiny.MERGES)
    # As Qwen's, it adds no start token. vLLM would keep one beside the template's.
    processor.tokenizer.backend_tokenizer.post_processor = processors.ByteLevel()
    return config, processor


def save_model(config: Any, processor: Any, folder: str, dtype: str, device: str = "cpu") -> None:
    torch.manual_seed(0)
    with torch.device(device):
        network = tiny.hf.AutoModelForImageTextToText.from_config(config, dtype=dtype)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)


def made_up_job(draw: random.Random, image_seed: int, questions: int, tokens: int) -> Job:
    """Questions about an image of a random size. Each letter is a token."""
    image = tiny.picture(image_seed, draw.randint(200, 800), draw.randint(200, 640))
    texts = ("".join(draw.choices(string.ascii_letters, k=tokens)) for _ in range(questions))
    return tuple(Request(text, (image,), REPLY_TOKENS) for text in texts)

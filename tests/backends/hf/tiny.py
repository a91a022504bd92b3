"""Checkpoints of real architectures with tiny random weights, real processors and a byte tokenizer."""

import io
import json
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from tests.support import store_picture

SPECIAL = [
    "<pad>",
    "<bos>",
    "<eos>",
    "<turn>",
    "<image>",
    "<video>",
    "<open>",
    "<close>",
    "<fake_token_around_image>",
    "<end_of_utterance>",
    "<global-img>",
]
PAD, BOS, EOS, TURN, IMAGE, VIDEO, OPEN, CLOSE = range(8)
# The merges can join the line breaks that end Gemma 3's image to one that begins a question.
MERGES = [("Ċ", "Ċ"), ("ĊĊ", "Ċ")]
VOCABULARY = [*SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet()), *("".join(pair) for pair in MERGES)]
TEXT = {
    "vocab_size": len(VOCABULARY),
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "pad_token_id": PAD,
    "bos_token_id": BOS,
    "eos_token_id": EOS,
}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
TILES = {**VISION, "image_size": 32, "patch_size": 8}
SQUARE = {"height": 32, "width": 32}
QWEN_TOKENS = {
    "image_token_id": IMAGE,
    "video_token_id": VIDEO,
    "vision_start_token_id": OPEN,
    "vision_end_token_id": CLOSE,
}
QWEN_VISION = {"depth": 2, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
MROPE = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 1, 1]}


def picture(seed, width=64, height=48):
    pixels = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    return stored(Image.fromarray(pixels).resize((width, height)))


def stored(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return store_picture(file.getvalue())


def _parts(placeholder, **named_tokens):
    """A tokenizer that adds a start token and a template that writes one too, as Gemma 3's do."""
    core = Tokenizer(models.BPE({token: number for number, token in enumerate(VOCABULARY)}, MERGES))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    core.decoder = decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing("<bos> $A", special_tokens=[("<bos>", BOS)])
    core.add_special_tokens(SPECIAL)
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="<pad>",
        bos_token="<bos>",
        eos_token="<eos>",
        extra_special_tokens={"image_token": "<image>", "video_token": "<video>", **named_tokens},
    )
    template = (
        "<bos>{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
        "{% if part.type == 'image' %}" + placeholder + "{% else %}{{ part.text }}{% endif %}"
        "{% endfor %}<turn>{% endfor %}{% if add_generation_prompt %}model:{% endif %}"
    )
    return {"tokenizer": tokenizer, "chat_template": template}


def _idefics3(text):
    images = hf.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    config = hf.Idefics3Config(text_config=text, vision_config=TILES, image_token_id=IMAGE, pad_token_id=PAD)
    return config, hf.Idefics3Processor(images, image_seq_len=4, **_parts("<image>"))


def _smolvlm(text):
    images = hf.SmolVLMImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    vision = TILES | {"patch_size": 4}  # transformers 5.20 needs it to divide a tile's tokens
    config = hf.SmolVLMConfig(text_config=text, vision_config=vision, image_token_id=IMAGE, pad_token_id=PAD)
    video = hf.SmolVLMVideoProcessor()
    return config, hf.SmolVLMProcessor(images, video_processor=video, image_seq_len=16, **_parts("<image>"))


def _qwen_processor(kind, patch_size):
    images = hf.Qwen2VLImageProcessor(
        patch_size=patch_size, size={"shortest_edge": 56 * 56, "longest_edge": 140 * 140}
    )
    video = hf.Qwen2VLVideoProcessor() if kind is hf.Qwen2_5_VLProcessor else hf.Qwen3VLVideoProcessor()
    return kind(images, video_processor=video, **_parts("<open><image><close>"))


def _qwen2_5_vl(text):
    config = hf.Qwen2_5_VLConfig(
        text_config={"rope_parameters": dict(MROPE), **text},
        vision_config={**QWEN_VISION, "fullatt_block_indexes": [1]},
        **QWEN_TOKENS,
    )
    return config, _qwen_processor(hf.Qwen2_5_VLProcessor, 14)


def _qwen3_vl(text):
    config = hf.Qwen3VLConfig(
        text_config={"head_dim": 8, "rope_parameters": dict(MROPE), **text},
        vision_config={**QWEN_VISION, "num_position_embeddings": 16, "deepstack_visual_indexes": [0, 1]},
        **QWEN_TOKENS,
    )
    return config, _qwen_processor(hf.Qwen3VLProcessor, 16)


def _qwen3_5(text):
    linear = {
        f"linear_{name}": 4 for name in ("key_head_dim", "value_head_dim", "num_key_heads", "num_value_heads")
    }
    config = hf.Qwen3_5Config(
        text_config={
            "head_dim": 8,
            "rope_parameters": {**MROPE, "partial_rotary_factor": 1.0},
            "layer_types": ["linear_attention", "full_attention"],
            **linear,
            **text,
        },
        vision_config={**QWEN_VISION, "num_position_embeddings": 16},
        **QWEN_TOKENS,
    )
    return config, _qwen_processor(hf.Qwen3VLProcessor, 16)


def _gemma3(text):
    layers = {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
    config = hf.Gemma3Config(
        text_config={"head_dim": 8, "query_pre_attn_scalar": 12, **layers, **text},
        vision_config=TILES,
        mm_tokens_per_image=16,
        boi_token_index=OPEN,
        eoi_token_index=CLOSE,
        image_token_index=IMAGE,
        tie_word_embeddings=False,
    )
    parts = _parts("<open>", boi_token="<open>", eoi_token="<close>")
    return config, hf.Gemma3Processor(hf.Gemma3ImageProcessor(size=SQUARE), image_seq_length=16, **parts)


def _llava_onevision(text):
    grids = [[32, 32], [32, 64], [64, 32], [64, 64]]
    config = hf.LlavaOnevisionConfig(
        text_config={"model_type": "qwen2", **text},
        vision_config={"model_type": "siglip_vision_model", "vision_use_head": False, **TILES},
        image_grid_pinpoints=grids,
        image_token_index=IMAGE,
        video_token_index=VIDEO,
    )
    return config, hf.LlavaOnevisionProcessor(
        hf.LlavaOnevisionImageProcessor(size=SQUARE, image_grid_pinpoints=grids),
        video_processor=hf.LlavaOnevisionVideoProcessor(),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        **_parts("<image>"),
    )


def _internvl(text):
    config = hf.InternVLConfig(
        text_config={"model_type": "qwen2", **text},
        vision_config=TILES,
        image_token_id=IMAGE,
        image_seq_length=4,
    )
    parts = _parts(
        "<image>", start_image_token="<open>", end_image_token="<close>", context_image_token="<image>"
    )
    return config, hf.InternVLProcessor(
        hf.GotOcr2ImageProcessor(size=SQUARE, max_patches=4),
        video_processor=hf.InternVLVideoProcessor(),
        image_seq_length=4,
        **parts,
    )


def _lfm2_vl(text):
    config = hf.Lfm2VlConfig(
        text_config={"layer_types": ["conv", "full_attention"], "block_auto_adjust_ff_dim": False, **text},
        vision_config={**VISION, "patch_size": 8, "num_patches": 16, "vision_use_head": False},
        image_token_id=IMAGE,
        projector_hidden_size=16,
        tie_word_embeddings=False,
    )
    images = hf.Lfm2VlImageProcessor(
        encoder_patch_size=8, tile_size=32, min_image_tokens=2, max_image_tokens=8, max_tiles=4
    )
    parts = _parts("<image>", image_start_token="<open>", image_end_token="<close>")
    return config, hf.Lfm2VlProcessor(images, **parts)


def _mllama(text):
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "attention_heads": 2}
    config = hf.MllamaConfig(
        text_config={**text, "num_hidden_layers": 3, "cross_attention_layers": [1]},
        vision_config={
            **vision,
            "num_global_layers": 1,
            "intermediate_layers_indices": [0],
            "vision_output_dim": 32,
            "image_size": 32,
            "patch_size": 8,
        },
        image_token_index=IMAGE,
    )
    return config, hf.MllamaProcessor(hf.MllamaImageProcessor(size=SQUARE), **_parts("<image>"))


def _gemma4(text):
    layers = {
        "num_hidden_layers": 4,
        "num_kv_shared_layers": 2,
        "layer_types": ["sliding_attention", "full_attention"] * 2,
        "sliding_window": 24,
        "head_dim": 8,
        "global_head_dim": 16,
        "vocab_size_per_layer_input": len(VOCABULARY),
        "hidden_size_per_layer_input": 4,
    }
    config = hf.Gemma4Config(
        text_config={**text, **layers},
        vision_config={
            **VISION,
            "num_key_value_heads": 2,
            "head_dim": 8,
            "patch_size": 4,
            "position_embedding_size": 128,
        },
        boi_token_id=OPEN,
        eoi_token_id=CLOSE,
        image_token_id=IMAGE,
        video_token_id=VIDEO,
        tie_word_embeddings=False,
    )
    sound = dict.fromkeys(("audio_token", "boa_token", "eoa_token"), "<global-img>")
    return config, hf.Gemma4Processor(
        hf.Gemma4AudioFeatureExtractor(),
        hf.Gemma4ImageProcessor(patch_size=4, max_soft_tokens=70),
        video_processor=hf.Gemma4VideoProcessor(),
        **_parts("<image>", boi_token="<open>", eoi_token="<close>", **sound),
    )


# Recurrent layers, convolutions, cross-attention, and layers that share their keys.
COPIED = {"qwen3_5": _qwen3_5, "lfm2_vl": _lfm2_vl, "mllama": _mllama, "gemma4": _gemma4}
FAST = {
    "idefics3": _idefics3,
    "smolvlm": _smolvlm,
    "qwen2_5_vl": _qwen2_5_vl,
    "qwen3_vl": _qwen3_vl,
    "gemma3": _gemma3,
    "llava_onevision": _llava_onevision,
    "internvl": _internvl,
}


def _save(network, processor, folder):
    """Its config names no precision, so it runs in its weights' float32, where replies are exact."""
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    config = Path(folder, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"dtype": None}))
    return str(folder)


def save_tiny(architecture, folder, seed=0, spread=0.3, generation=None, **text):
    """Write a checkpoint and return its path. `text` changes the language model's config."""
    config, processor = (FAST | COPIED)[architecture]({**TEXT, **text})
    torch.manual_seed(seed)
    network = hf.AutoModelForImageTextToText.from_config(config)
    for name, weight in network.named_parameters():
        if name.endswith("_gate"):  # Llama's cross-attention starts switched off
            torch.nn.init.ones_(weight)
        if weight.ndim > 1:  # the default spread lets the image and each token sway the reply
            torch.nn.init.normal_(weight, std=spread)
    network.generation_config = hf.GenerationConfig(**{"eos_token_id": [EOS, TURN], **(generation or {})})
    return _save(network, processor, folder)


def save_parrot(folder, say, special=(), opening="", architecture="llava_onevision"):
    """A checkpoint that says these tokens whatever it is asked. Its template ends with `opening`."""
    save_tiny(architecture, folder, vocab_size=len(VOCABULARY) + len(say))
    processor = hf.AutoProcessor.from_pretrained(folder)
    tokenizer = processor.tokenizer
    for token in say:
        tokenizer.add_tokens([token], special_tokens=token in special)
    processor.chat_template = processor.chat_template.replace("model:", "model:" + opening)
    network = hf.AutoModelForImageTextToText.from_pretrained(folder).requires_grad_(False)
    network.config.tie_word_embeddings = network.config.text_config.tie_word_embeddings = False
    for layer in network.get_decoder().layers:
        layer.self_attn.o_proj.weight.zero_()
        layer.mlp.down_proj.weight.zero_()
    # With the layers silent, the next token is a function of the last. Any other leads to the first.
    said, axes = tokenizer.convert_tokens_to_ids(say), torch.eye(TEXT["hidden_size"])[: len(say) + 1]
    embeddings = network.get_input_embeddings().weight
    embeddings[:], embeddings[said] = axes[0], axes[1:]
    network.lm_head.weight = torch.nn.Parameter(torch.zeros_like(embeddings), requires_grad=False)
    network.lm_head.weight[[*said, EOS]] = axes
    return _save(network, processor, folder)

"""What a training leaves in a folder: the trained model is scored, or a refusal says why it is not."""

import shutil

import peft
import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm import InputError, evaluate
from tests.backends.hf.tiny import save_tiny
from tests.support import mvlm

TRAINER_FILES = (
    "optimizer.pt",
    "optimizer.bin",
    "scheduler.pt",
    "scaler.pt",
    "rng_state.pth",
    "rng_state_1.pth",
    "training_args.bin",
    "pytorch_model_fsdp.bin",
)


def replies(*model):
    exact = {"dtype": "float32"} if len(model) == 1 else {}  # as a model in memory is
    return list(
        evaluate(*model, tasks="pope_en", data="sample", limit=4, max_new_tokens=6, **exact).items.reply
    )


def refusal(folder, out):
    code, _, error = mvlm("run", folder, "--tasks", "pope_en", "--data", "sample", "--out", out)
    assert code == 2
    return error


def with_lora(network, **options):
    torch.manual_seed(1)
    options = {"target_modules": ["q_proj", "v_proj"], "init_lora_weights": False} | options
    return peft.get_peft_model(network, peft.LoraConfig(**options))


@pytest.fixture
def folders(tiny, tmp_path):
    with_lora(AutoModelForImageTextToText.from_pretrained(tiny("idefics3"))).save_pretrained(
        tmp_path / "lora"
    )
    return {"adapter": tmp_path / "lora", "whole": shutil.copytree(tiny("idefics3"), tmp_path / "whole")}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("adapter", "non_lora_state_dict.bin"),
        ("adapter", "mm_projector.safetensors"),
        ("adapter", "model.pt"),
        ("adapter", "model-00001-of-00002.safetensors"),
        ("whole", "non_lora_trainables.bin"),
        ("whole", "adapter_model.safetensors"),
        ("whole", "model.ema.pth"),
    ],
)
def test_weights_that_would_not_be_loaded_are_named(folders, tmp_path, kind, name):
    torch.save({"weight": torch.ones(1)}, folders[kind] / name)
    assert name in refusal(folders[kind], tmp_path / "run")


def test_a_trainers_state_and_a_copy_in_another_format_are_no_fault(folders):
    expected = [replies(folder) for folder in folders.values()]
    for folder in folders.values():
        for name in TRAINER_FILES:
            (folder / name).touch()
    for name in ("pytorch_model-00001-of-00002.bin", "consolidated.safetensors", "consolidated.00.pth"):
        (folders["whole"] / name).touch()
    assert [replies(folder) for folder in folders.values()] == expected


@pytest.mark.parametrize("shard_size", ["1GB", "50KB"])
def test_a_whole_model_beside_an_adapter_is_refused(folders, tmp_path, shard_size):
    network = AutoModelForImageTextToText.from_pretrained(folders["whole"])
    network.save_pretrained(folders["adapter"], max_shard_size=shard_size)
    assert "an adapter and a whole model, model.safetensors" in refusal(folders["adapter"], tmp_path / "run")


def test_shards_beside_an_earlier_single_file_are_refused(tiny, folders, tmp_path):
    network = AutoModelForImageTextToText.from_pretrained(tiny("idefics3"))
    network.save_pretrained(folders["whole"], max_shard_size="50KB")
    assert "two models: model.safetensors" in refusal(folders["whole"], tmp_path / "run")


def test_an_adapter_that_acts_outside_the_layers_is_refused(tiny, tmp_path):
    network = AutoModelForImageTextToText.from_pretrained(tiny("idefics3"))
    with_lora(network, alora_invocation_tokens=[30], task_type="CAUSAL_LM").save_pretrained(tmp_path / "lora")
    assert "changes the model's inputs" in refusal(tmp_path / "lora", tmp_path / "run")


def with_added_tokens(base, folder, lora, saving, padding=None):
    network, processor = (
        AutoModelForImageTextToText.from_pretrained(base),
        AutoProcessor.from_pretrained(base),
    )
    processor.tokenizer.add_tokens(["there", "image?"])  # which the questions have
    network.resize_token_embeddings(len(processor.tokenizer), padding, mean_resizing=False)
    if lora.get("trainable_token_indices"):
        lora = {"trainable_token_indices": [len(processor.tokenizer) - 2, len(processor.tokenizer) - 1]}
    adapted = with_lora(network, **lora)
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    adapted.save_pretrained(folder, **saving)
    processor.save_pretrained(folder)
    return adapted, processor


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("lora", "saving", "padding", "tied"),
    [
        ({"modules_to_save": ["embed_tokens", "lm_head"]}, {}, None, False),
        ({"modules_to_save": ["embed_tokens", "lm_head"]}, {}, 64, True),
        ({"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True}, {}, None, True),
        ({}, {"save_embedding_layers": True}, 64, False),
        ({}, {"save_embedding_layers": True}, None, True),
        ({"target_modules": ["embed_tokens", "lm_head", "q_proj"]}, {}, None, False),
        ({"trainable_token_indices": True}, {}, None, True),
    ],
)
def test_an_adapter_with_added_tokens_answers_as_it_was_trained(tmp_path, lora, saving, padding, tied):
    base = save_tiny("qwen2_5_vl", tmp_path / "base")
    network = AutoModelForImageTextToText.from_pretrained(base)
    network.config.tie_word_embeddings = network.config.text_config.tie_word_embeddings = tied
    network.tie_weights()
    assert (network.lm_head.weight is network.get_input_embeddings().weight) == tied
    network.save_pretrained(base)
    trained = with_added_tokens(base, tmp_path / "lora", lora, saving, padding)
    assert replies(tmp_path / "lora") == replies(*trained) != replies(base)


@pytest.mark.parametrize("lora", [{}, {"modules_to_save": ["embed_tokens"]}])
def test_added_tokens_whose_embeddings_were_not_saved_are_refused(tiny, tmp_path, lora):
    with_added_tokens(tiny("idefics3"), tmp_path / "lora", lora, {"save_embedding_layers": False})
    assert "2 more tokens than its base model, and lacks" in refusal(tmp_path / "lora", tmp_path / "run")


def test_added_tokens_without_their_tokenizer_are_refused(tiny, tmp_path):
    with_added_tokens(tiny("idefics3"), tmp_path / "lora", {}, {"save_embedding_layers": True})
    for file in tmp_path.glob("lora/[!a]*"):
        file.unlink()
    assert "but no tokenizer" in refusal(tmp_path / "lora", tmp_path / "run")


@pytest.mark.parametrize("kind", ["whole", "sharded", "pickled", "adapter"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut"])
def test_a_half_written_checkpoint_is_named(tiny, folders, tmp_path, kind, damage):
    sound = folders.get(kind, folders["whole"])
    if kind in ("sharded", "pickled"):
        (sound / "model.safetensors").unlink()
        network = AutoModelForImageTextToText.from_pretrained(tiny("idefics3"))
        if kind == "sharded":
            network.save_pretrained(sound, max_shard_size="200KB")
        else:
            torch.save(network.state_dict(), sound / "pytorch_model.bin")
    optional = {"README.md", "generation_config.json"} if damage == "missing" else {"README.md"}
    for name in sorted({file.name for file in sound.iterdir()} - optional):
        if kind in ("sharded", "pickled") and "model" not in name:
            continue
        file = shutil.copytree(sound, tmp_path / name / "checkpoint-500") / name
        content = file.read_bytes()
        file.unlink()
        if damage != "missing":
            file.write_bytes(content[: len(content) // 2] if damage == "cut" else b"")
        with pytest.raises(InputError, match="checkpoint-500"):
            replies(file.parent)
            pytest.fail(f"It ran with {name} {damage}.")

"""A checkpoint's identity, and what is refused."""

import json
import re
import shutil
import sys

import pytest
from safetensors.torch import load_file, save_file

from lmeval_mvlm.backends.contract import Job, Question
from lmeval_mvlm.backends.hf import TransformersEngine
from lmeval_mvlm.backends.hf.checkpoint import identify
from lmeval_mvlm.pack.errors import InputError
from tests.backends.hf.reference import answers
from tests.backends.hf.tiny import IMAGE, picture, save_tiny


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny("idefics3"), tmp_path / "copy")


def identity(checkpoint, **options):
    return json.dumps(TransformersEngine(str(checkpoint), **options).identity())


def test_identity_ignores_the_path_the_batch_and_a_trainers_files(tiny, copy):
    for name in ("optimizer.bin", "trainer_state.json", "README.md", "train.log"):
        (copy / name).write_text("{}")
    assert identity(copy, batch_size=2, fast=False) == identity(tiny("idefics3"))


def test_identity_follows_weights_precision_and_image_settings(tiny, copy):
    save_tiny("idefics3", copy, seed=1)
    found = [
        identity(tiny("idefics3")),
        identity(copy),
        identity(copy, dtype="bfloat16"),
        identity(copy, image_settings={"do_image_splitting": False}),
        identity(copy, image_settings={"size.longest_edge": 96}),
    ]
    assert len(set(found)) == len(found)


def test_each_file_that_is_loaded_counts(copy):
    files, found = list(copy.iterdir()), [identify(str(copy))["sha256"]]
    assert {"chat_template.jinja", "config.json", "tokenizer.json"} < {file.name for file in files}
    for file in files:
        file.write_bytes(file.read_bytes() + b" ")
        found.append(identify(str(copy))["sha256"])
    assert len(set(found)) == len(found)


def test_an_adapter_is_known_by_its_base_model_too(copy, tmp_path):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": str(copy)}))
    before = identify(str(tmp_path))
    save_tiny("idefics3", copy, seed=1)
    assert identify(str(tmp_path)) != before


def test_an_adapter_beside_base_weights_is_never_passed_over(copy, monkeypatch):
    (copy / "adapter_config.json").write_text("{}")
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match="needs peft"):
        TransformersEngine(str(copy))


def test_a_hub_model_is_known_by_its_commit():
    assert re.fullmatch("[0-9a-f]{40}", identify("HuggingFaceTB/SmolVLM-256M-Instruct")["commit"])


@pytest.mark.parametrize(
    ("architecture", "settings", "before", "after"),
    [
        ("idefics3", {"do_image_splitting": False}, 20, 4),
        ("idefics3", {"size.longest_edge": 32}, 20, 4),
        ("qwen2_5_vl", {"size.longest_edge": 56 * 56}, 25, 4),
        ("qwen2_5_vl", {"max_pixels": 56 * 56}, 25, 4),
        ("internvl", {"crop_to_patches": False}, 20, 4),
    ],
)
@pytest.mark.filterwarnings("ignore:Passing `min_pixels`")
def test_image_settings_reach_the_processor(tiny, architecture, settings, before, after):
    def image_tokens(image_settings):
        model = TransformersEngine(tiny(architecture), image_settings=image_settings).model
        inputs = model.inputs(picture(0, 140, 140).decode(), model.prompt(Question("?", 1)))
        return int((inputs["input_ids"] == IMAGE).sum())

    assert (image_tokens({}), image_tokens(settings)) == (before, after)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image_settings": {"do_image_spliting": False}}, "Did you mean 'do_image_splitting'"),
        ({"image_settings": {"size.longest_egde": 32}}, "Did you mean 'size.longest_edge'"),
        ({"image_settings": {"max_pixels": 1000}}, "Unknown model argument or image setting 'max_pixels'"),
        ({"image_settings": {"do_image_splitting": "no"}}, "refuses"),
        ({"image_settings": {"size.longest_edge": "big"}}, "refuses"),
        ({"dtype": "bfloat"}, "Did you mean 'bfloat16'"),
        ({"device": "gpu"}, "Unknown device"),
        ({"device": "cuda:99"}, "There is no device"),
        ({"batch_size": 0}, "batch_size"),
        ({"revision": "v2"}, "has no revision"),
    ],
)
def test_a_wrong_argument_is_refused(tiny, options, message):
    with pytest.raises(InputError, match=message):
        TransformersEngine(tiny("idefics3"), **options)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("config.json", "no config.json"),
        ("chat_template.jinja", "chat template"),
        ("model.safetensors", "Cannot load"),
    ],
)
def test_a_checkpoint_with_a_file_missing_is_refused(copy, name, message):
    (copy / name).unlink()
    with pytest.raises(InputError, match=message):
        TransformersEngine(str(copy))


def test_a_path_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot find the model"):
        TransformersEngine(str(tmp_path / "checkpoint-500"))


def test_weights_cut_short_are_refused(copy):
    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(InputError, match="Cannot load"):
        TransformersEngine(str(copy))


def test_missing_weights_are_not_left_random(copy):
    weights = load_file(copy / "model.safetensors")
    save_file(
        {name: value for name, value in weights.items() if "connector" not in name},
        copy / "model.safetensors",
    )
    with pytest.raises(InputError, match="would be random"):
        TransformersEngine(str(copy))


@pytest.mark.parametrize(
    ("image", "text", "message"),
    [
        (picture(0, 900, 2), "Why?", "an image of 900×2"),
        (picture(0), "Is <image> a tag?", "mark for an image"),
    ],
)
def test_a_request_that_the_processor_cannot_take_is_named(tiny, image, text, message):
    with pytest.raises(InputError, match=message):
        answers(
            TransformersEngine(tiny("qwen2_5_vl")), [Job(image, (Question("Fine.", 1), Question(text, 1)))]
        )

"""A checkpoint's identity, and what is refused."""

import json
import re
import shutil
import sys
from pathlib import Path

import peft
import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoModelForImageTextToText, AutoProcessor, AutoTokenizer

from lmeval_mvlm.backends.choose import hf_model
from lmeval_mvlm.backends.hf.checkpoint import Checkpoint
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.hf.prompter import Prompter
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.pack.errors import InputError
from tests.backends.hf.reference import about, answers, expected
from tests.backends.hf.tiny import IMAGE, picture, save_tiny

JOBS = [about(picture(0), (Request("Why?", (), 6), Request("Why not?", (), 6)))]


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny("idefics3"), tmp_path / "copy")


def identify(name):
    return Checkpoint(name).identity()


def identity(checkpoint, **options):
    return json.dumps(load_engine(str(checkpoint), **options).identity())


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


def test_an_adapter_is_never_passed_over(adapter, monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match="needs peft"):
        load_engine(str(adapter[0]))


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
        prompter = load_engine(tiny(architecture), image_settings=image_settings).runner.prompter
        image = picture(0, 140, 140)
        inputs = prompter.inputs_alone(image)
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
        ({"chat_template": "no/such.jinja"}, "must be a Jinja file"),
        ({"attn_implementation": "quick"}, "quick"),
        ({"revision": "v2"}, "has no revision"),
    ],
)
def test_a_wrong_argument_is_refused(tiny, options, message):
    with pytest.raises(InputError, match=message):
        load_engine(tiny("idefics3"), **options)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("config.json", "no config.json"),
        ("chat_template.jinja", "no chat template.*chat_template=FILE"),
        ("tokenizer.json", "no tokenizer.*processor=NAME"),
        ("processor_config.json", "no image processor.*processor=NAME"),
        ("model.safetensors", "Cannot load"),
    ],
)
def test_a_checkpoint_with_a_file_missing_is_refused(copy, name, message):
    (copy / name).unlink()
    with pytest.raises(InputError, match=message):
        replies(copy)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("checkpoint-500", "Cannot find the model .*: there is no such folder"),
        ("model.safetensors", "is a file. Give the checkpoint's folder"),
        ("..", "no config.json. Give a folder inside it, such as"),
    ],
)
def test_a_path_that_is_no_checkpoint_is_refused(copy, path, message):
    with pytest.raises(InputError, match=message):
        load_engine(str(copy / path))


@pytest.mark.parametrize("kind", ["phi4_multimodal", "molmo", "internvl_chat", "minicpmv", "llama"])
def test_an_architecture_that_transformers_cannot_ask_gets_one_line(tmp_path, kind):
    config = {"model_type": kind, "auto_map": {"AutoModelForCausalLM": "modeling.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=f"{kind}.*--engine vllm") as raised:
        load_engine(str(tmp_path), trust_remote_code=True)
    assert len(str(raised.value)) < 300 + len(str(tmp_path))


def test_weights_that_do_not_fit_suggest_half_precision(tiny, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr(AutoModelForImageTextToText, "from_pretrained", exhaust)
    with pytest.raises(InputError, match=r"does not fit in memory.*--dtype float16"):
        load_engine(tiny("idefics3"))


def test_a_start_token_that_the_processor_adds_is_in_every_prompt(tiny, monkeypatch):
    """As Molmo2's does, whose template writes none and whose tokenizer adds none."""
    kind = type(AutoProcessor.from_pretrained(tiny("idefics3")))
    call, template = kind.__call__, Path(tiny("idefics3"), "chat_template.jinja").read_text()

    def with_start(processor, text, **options):
        return call(processor, text=["<eos>" + text[0].removeprefix("<eos>")], **options)

    jobs = [*JOBS, about(None, JOBS[0])]
    monkeypatch.setattr(Prompter, "adds_special_tokens", lambda *_: False)
    wanted = replies_to(jobs, tiny("idefics3"), template.replace("<bos>", "<eos>"))
    monkeypatch.setattr(kind, "__call__", with_start)
    assert replies_to(jobs, tiny("idefics3"), template.replace("<bos>", "")) == wanted


def replies_to(jobs, checkpoint, template):
    engine = load_engine(checkpoint, chat_template=template)
    return answers(engine, jobs), engine.path


def test_weights_cut_short_are_refused(copy):
    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(InputError, match="Cannot load"):
        load_engine(str(copy))


def test_missing_weights_are_not_left_random(copy):
    weights = load_file(copy / "model.safetensors")
    save_file(
        {name: value for name, value in weights.items() if "connector" not in name},
        copy / "model.safetensors",
    )
    with pytest.raises(InputError, match="would be random"):
        load_engine(str(copy))


def test_a_checkpoint_that_is_written_to_while_it_loads_is_refused(copy, monkeypatch):
    load = AutoModelForImageTextToText.from_pretrained

    def load_late(*arguments, **options):
        save_tiny("idefics3", copy, seed=1)
        return load(*arguments, **options)

    monkeypatch.setattr(AutoModelForImageTextToText, "from_pretrained", load_late)
    with pytest.raises(InputError, match="changed while it was loaded"):
        load_engine(str(copy))


def replies(checkpoint, **options):
    return answers(hf_model(checkpoint, **options).engine, JOBS)


def keep_only(folder, *starts):
    for file in folder.iterdir():
        if not file.name.startswith(starts):
            file.unlink()


def test_weights_and_a_config_run_with_another_models_processor(tiny, copy):
    keep_only(copy, "config", "generation_config", "model")
    assert replies(copy, processor=tiny("idefics3")) == expected(tiny("idefics3"), JOBS)
    assert '"processor"' in identity(copy, processor=tiny("idefics3"))


def test_the_processor_of_another_kind_of_model_is_refused(tiny, copy):
    config = copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"image_token_id": IMAGE + 1}))
    with pytest.raises(InputError, match="their image tokens differ"):
        load_engine(str(copy), processor=tiny("idefics3"))


def test_a_template_that_is_only_in_the_tokenizer_is_used(tiny, copy):
    template, config = copy / "chat_template.jinja", copy / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"chat_template": template.read_text()}))
    template.unlink()
    assert replies(copy) == expected(tiny("idefics3"), JOBS)


@pytest.mark.parametrize(
    "text_only",
    ["{{ 'Q: ' + messages[0].content }}", "{{ messages[0].content }}", "{{ messages[0].content[1].text }}"],
)
def test_a_template_for_text_alone_is_named_and_can_be_replaced(tiny, copy, tmp_path, text_only):
    sound = (copy / "chat_template.jinja").rename(tmp_path / "sound.jinja")
    (copy / "chat_template.jinja").write_text(text_only)
    with pytest.raises(InputError, match=r"chat template .* cannot ask a question about an image"):
        load_engine(str(copy))
    assert replies(copy, chat_template=sound) == expected(tiny("idefics3"), JOBS)
    assert '"chat_template"' in identity(copy, chat_template=str(sound))


def test_device_map_and_attn_implementation_reach_the_model(tiny):
    engine = hf_model(tiny("idefics3"), device_map="auto", attn_implementation="eager").engine
    assert answers(engine, JOBS) == expected(tiny("idefics3"), JOBS)
    assert engine.runner.network.config.text_config._attn_implementation == "eager"
    assert engine.path == "shared prefix"
    with pytest.raises(InputError, match="give no `device`"):
        hf_model(tiny("idefics3"), device_map="auto", device="cpu")


@pytest.fixture(scope="module")
def adapter(tiny, tmp_path_factory):
    """A folder as peft saves it, and the replies of the model that it stands for."""
    folder, merged = tmp_path_factory.mktemp("adapter"), tmp_path_factory.mktemp("merged")
    config = peft.LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False, lora_alpha=32)
    network = peft.get_peft_model(AutoModelForImageTextToText.from_pretrained(tiny("idefics3")), config)
    network.save_pretrained(folder)
    shutil.copytree(tiny("idefics3"), merged, dirs_exist_ok=True)
    network.merge_and_unload().save_pretrained(merged)
    assert expected(str(merged), JOBS) != expected(tiny("idefics3"), JOBS)
    return folder, expected(str(merged), JOBS)


def test_an_adapter_takes_its_base_models_processor(adapter):
    folder, wanted = adapter
    assert replies(folder) == wanted


def test_an_adapters_own_tokenizer_and_template_come_first(tiny, adapter, tmp_path):
    folder = shutil.copytree(adapter[0], tmp_path / "with-tokenizer")
    tokenizer = AutoTokenizer.from_pretrained(tiny("idefics3"))
    tokenizer.chat_template = tokenizer.chat_template.replace("model:", "tuned:")
    tokenizer.add_tokens(["tuned"])
    tokenizer.save_pretrained(folder)
    network = AutoModelForImageTextToText.from_pretrained(tiny("idefics3"))
    network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    peft.PeftModel.from_pretrained(network, folder).save_pretrained(folder, save_embedding_layers=True)
    prompter = load_engine(str(folder)).runner.prompter
    assert prompter.prompt(Request("?", (), 1)).endswith("tuned:")
    assert len(prompter.tokenizer) == len(tokenizer)


def test_an_adapter_on_the_hub_is_known_by_its_commit(adapter, tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--lab--tuned", "1f" * 20
    shutil.copytree(adapter[0], repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert replies("lab/tuned") == adapter[1]
    assert identify("lab/tuned")["commit"] == commit
    listing = ["adapter_model.safetensors", "non_lora_trainables.bin"]
    monkeypatch.setattr("lmeval_mvlm.backends.hf.checkpoint.list_repo_files", lambda *_, **__: listing)
    with pytest.raises(InputError, match=r"non_lora_trainables\.bin"):
        replies("lab/tuned")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"base_model_name_or_path": "/gone/base"}, "base_model_name_or_path.*/gone/base"),
        ({"target_modules": ["q_proj"]}, "have no place in its base model"),
        ({"target_modules": ["q_proj", "k_proj", "v_proj"]}, "would be random"),
    ],
)
def test_an_adapter_that_does_not_fit_is_refused(adapter, tmp_path, change, message):
    config = shutil.copytree(adapter[0], tmp_path / "changed") / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_engine(str(config.parent))


@pytest.mark.parametrize("saved", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("features", "dtype"), [({"avx512_bf16": True}, "bfloat16"), ({"avx512_f": True}, "float32")]
)
def test_the_default_precision_is_bfloat16_where_the_cpu_has_it(copy, monkeypatch, saved, features, dtype):
    AutoModelForImageTextToText.from_pretrained(copy, dtype=saved).save_pretrained(copy)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: features, raising=False)
    assert load_engine(str(copy), device="cpu").identity()["dtype"] == dtype


def test_a_run_leaves_the_network_as_it_was(tiny):
    def attributes():
        owners = [*engine.runner.network.modules(), engine.runner.network.config.vision_config]
        return [{name: id(value) for name, value in vars(owner).items()} for owner in owners]

    engine = load_engine(tiny("idefics3"), dtype="bfloat16")
    before = attributes()
    answers(engine, JOBS)
    assert attributes() == before

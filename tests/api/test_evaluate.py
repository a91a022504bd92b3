import asyncio
import gc
import json
import logging
import os
import random
import subprocess
import sys
import weakref
from functools import partial
from types import SimpleNamespace

import numpy as np
import peft
import pytest
import torch
from accelerate import Accelerator
from lm_eval.utils import hash_string
from torch import distributed
from torch.distributed.fsdp import fully_shard
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm import InputError, evaluate, load_run
from lmeval_mvlm.backends import scheduler
from lmeval_mvlm.backends.hf.in_memory import fingerprint
from lmeval_mvlm.data import load as loader
from lmeval_mvlm.runs import opening as finding
from tests.backends.hf.tiny import picture, save_tiny
from tests.backends.standin import completion, standin
from tests.support import mvlm

QUICK = {"tasks": "pope_en,pope_de", "data": "sample", "limit": 4, "max_new_tokens": 4}
quick = partial(evaluate, **QUICK)


def replies(results):
    return list(results.items.reply)


def state_of(model, processor):
    """All that is set on the model, its processor and the process."""

    def flat(value):
        if isinstance(value, dict):
            return {key: id(it) for key, it in value.items()}
        return value.to_dict() if hasattr(value, "to_dict") else id(value)

    return {
        "modules": [{name: flat(value) for name, value in vars(it).items()} for it in model.modules()],
        "attention": [it.config._attn_implementation for it in model.modules() if hasattr(it, "config")],
        "weights": [(it.dtype, it.requires_grad, it._version, it.data_ptr()) for it in model.parameters()],
        "tokenizer": processor.tokenizer.backend_tokenizer.to_str(),
        "random": [random.getstate(), str(np.random.get_state()), torch.get_rng_state().tolist()],
        "torch": [torch.get_num_threads(), torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")],
        "logging": [
            (it.level, [*it.handlers]) for it in map(logging.getLogger, (None, "lm_eval", "lm_eval.tasks"))
        ],
        "collector": [gc.isenabled(), gc.get_threshold()],
        "environment": dict(os.environ),
    }


@pytest.mark.parametrize("kind", ["idefics3", "qwen2_5_vl", "llava_onevision"])
def test_a_model_in_training_answers_as_its_checkpoint_and_is_left_as_it_was(loaded, tiny, kind):
    expected = replies(quick(tiny(kind)))
    model, processor = loaded(kind)
    model.train().gradient_checkpointing_enable()
    model.get_encoder("image").eval()
    model.config.use_cache = model.config.text_config.use_cache = False
    model.generation_config.update(do_sample=True, repetition_penalty=5.0)
    for layer in model.get_decoder().layers:
        layer.self_attn.attention_dropout = 0.5
    processor.tokenizer.backend_tokenizer.enable_truncation(3)
    before = state_of(model, processor)
    for _ in range(2):
        assert replies(quick(model, processor)) == expected
        assert state_of(model, processor) == before


@pytest.mark.parametrize("where", ["in the network", "between replies"])
def test_ctrl_c_leaves_the_model_as_it_was_while_its_traceback_lives(loaded, monkeypatch, where):
    model, processor = loaded()
    calls = iter(range(3, -99, -1))

    def interrupt(*_):
        if not next(calls):
            raise KeyboardInterrupt

    if where == "in the network":
        model.lm_head.register_forward_hook(interrupt)
    else:
        monkeypatch.setattr(scheduler.tqdm, "update", interrupt)
    before = state_of(model.train(), processor)
    with pytest.raises(KeyboardInterrupt) as caught:
        quick(model, processor)
    assert caught.tb
    assert state_of(model, processor) == before


def test_changed_weights_are_asked_again_and_each_step_is_kept(tmp_path):
    # Wide enough for its weights to be packed.
    one, other = (save_tiny("idefics3", tmp_path / str(it), it, intermediate_size=2048) for it in (1, 2))
    model, processor = AutoModelForImageTextToText.from_pretrained(one), AutoProcessor.from_pretrained(one)
    first = quick(model, processor, out=tmp_path / "run", name="sft", step=1)
    later = AutoModelForImageTextToText.from_pretrained(other).parameters()
    for weight, new in zip(model.parameters(), later, strict=True):
        weight.data.copy_(new)
    second = quick(model, processor, out=tmp_path / "run", name="sft", step=2)
    assert replies(second) == replies(quick(other)) != replies(first)
    kept = load_run(tmp_path / "run")
    assert list(kept.scores.step) == [1, 1, 2, 2]
    assert replies(kept) == replies(first) + replies(second)
    assert [sweep.name for sweep in kept.summary.sweeps] == ["sft"]


def test_the_runs_of_an_unchanged_model_go_together_and_no_others(loaded, tmp_path, capsys):
    model, processor = loaded()
    ask = partial(quick, model, processor, out=tmp_path, tasks="pope_en", step=7)
    ask(), ask(blind=True), ask(tasks="ai2d_en")
    (pair,) = load_run(tmp_path).summary.blindness
    assert pair.blind.model.endswith("/idefics3@memory/step-7")
    assert pair.gains and pair.sighted.tasks.keys() == {"pope_en", "ai2d_en"}
    assert "in place of" not in capsys.readouterr().err

    model.lm_head.weight.data[3, 3] += 1e-6
    ask(blind=True)
    assert [it.sighted for it in load_run(tmp_path).summary.blindness] == [None]
    assert "in place of" in capsys.readouterr().err


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_whatever_changes_a_model_in_memory_changes_what_it_is_known_by(loaded, dtype):
    model, processor = loaded()
    adapted = peft.get_peft_model(model.to(dtype), peft.LoraConfig(target_modules=["q_proj"]))
    head, layer = model.lm_head.weight.data, model.get_decoder().layers[0].self_attn.q_proj
    seen = [fingerprint(model, processor)]
    for change in (
        lambda: head.copy_(head.flip(0)),
        head.neg_,
        lambda: layer.set_scale("default", 0.5),
        adapted.base_model.disable_adapter_layers,
        lambda: layer.register_forward_hook(print),
        lambda: setattr(processor.image_processor, "do_normalize", False),
        lambda: setattr(processor, "chat_template", "{{ messages }}"),
    ):
        change()
        seen.append(fingerprint(model, processor))
    assert len(set(seen)) == len(seen)
    assert fingerprint(model.train(), processor) == seen[-1]


def test_wrappers_of_training_change_no_reply(loaded, tmp_path):
    model, processor = loaded()
    bare = replies(quick(model, processor))
    mixed = Accelerator(cpu=True, mixed_precision="bf16").prepare(model)
    kinds = set()
    model.lm_head.register_forward_hook(lambda _, __, logits: kinds.add(logits.dtype))
    wrapped = torch.compile(torch.nn.DataParallel(mixed), backend=lambda *_: pytest.fail("compiled"))
    before = state_of(model, processor)
    with torch.autocast("cpu"):
        assert replies(quick(wrapped, processor)) == bare
    assert kinds == {torch.float32}
    assert state_of(model, processor) == before

    lora = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False, lora_dropout=0.5)
    adapted = peft.get_peft_model(model, lora).train()
    adapted.save_pretrained(tmp_path)
    assert replies(quick(adapted, processor)) == replies(quick(tmp_path)) != bare
    with adapted.disable_adapter():
        assert replies(quick(adapted, processor)) == bare


def test_sharded_weights_and_prompt_adapters_are_refused(loaded):
    model, processor = loaded()
    tuned = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    with pytest.raises(InputError, match="PROMPT_TUNING adapter"):
        quick(peft.get_peft_model(model, tuned), processor)
    model, _ = loaded()
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    try:
        with pytest.raises(InputError, match="sharded"):
            quick(fully_shard(model), processor)
    finally:
        distributed.destroy_process_group()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"processor": None}, "needs `processor=`"),
        ({"dtype": "float16"}, "`dtype` cannot be set"),
        ({"engine": "vllm"}, "in memory cannot be run with"),
        ({"model": torch.nn.Linear(1, 1)}, "Linear cannot generate"),
        ({"model": None}, "not a NoneType"),
        ({"model": "some/name"}, "`processor` is a hub id or a folder too"),
        ({"max_new_tokens": 0}, "`max_new_tokens` must be"),
        *(({"subset": share}, "subset.*share") for share in (10, "10%", 0)),
        ({"model_args": "fast=false"}, "a keyword of its own"),
        ({"task": "pope"}, "Unknown argument 'task'. Did you mean 'tasks'"),
        ({"max_image_tokens": 64}, "Unknown model argument or image setting"),
        ({"tasks": []}, "`tasks` is empty"),
        *(({"tasks": tasks}, "a name or a list of names") for tasks in (None, 3, [["pope"]])),
        *(({"out": out}, "is a file") for out in (__file__, f"{__file__}/run")),
        ({"model": SimpleNamespace(model=None)}, "Give its `.model`"),
        ({"do_image_spliting": False}, "Did you mean 'do_image_splitting'"),
    ],
)
def test_a_wrong_call_names_its_cause(loaded, arguments, cause):
    with pytest.raises(InputError, match=cause):
        quick(**dict(zip(("model", "processor"), loaded(), strict=True)) | arguments)


def test_nothing_holds_on_to_the_model_or_takes_it_for_the_step_it_was_loaded_at(loaded):
    model, processor = loaded()
    model.name_or_path = "sft/checkpoint-500"
    results, network = quick(model, processor), weakref.ref(model)
    del model
    gc.collect()
    assert network() is None
    assert list(results.items.step) == [None] * 8


def test_a_server_is_asked_inside_a_running_event_loop_and_gives_the_reports_figures(tmp_path):
    async def cell():
        return evaluate("<b>m</b>", base_url=server.url, tasks=["pope"], data="sample", out=tmp_path)

    with standin(lambda body: completion("Yes" if "Is there" in str(body["messages"]) else "…")) as server:
        results = asyncio.run(cell())
    scores = results.scores.set_index("language")
    assert list(results.scores)[:7] == ["benchmark", "language", "metric", "value", "low", "high", "unread"]
    assert list(scores.index) == ["en", "de", "es", "fr", "it", "multilingual"]
    assert list(scores.unread) == [0, 1, 1, 1, 1, 1]
    assert scores.value.en == pytest.approx(2 / 3) == -scores.gap.multilingual
    assert results.scores.equals(load_run(tmp_path).scores)
    assert results.items.groupby("language").right.mean().to_dict() == {
        "en": 0.5,
        "de": 0,
        "es": 0,
        "fr": 0,
        "it": 0,
    }
    assert "66.7" in mvlm("report", tmp_path)[1]
    page = results._repr_html_()
    assert "<table>" in page and "66.7" in page and "&lt;b&gt;m" in page and "<b>" not in page
    assert "0.667" in repr(results)


def test_data_is_read_once_until_its_file_changes(tmp_path, monkeypatch):
    (tmp_path / "dog.png").write_bytes(picture(0).read())
    table, opened, usual = tmp_path / "pope_en.tsv", [], loader.open_table
    monkeypatch.setattr(loader, "open_table", lambda *arguments: opened.append(1) or usual(*arguments))
    with standin(lambda body: completion("Yes")) as server:
        for gold, right, reads in (("yes", True, 1), (None, True, 1), ("no ", False, 2)):
            if gold:
                table.write_text(f"index\tquestion\tanswer\timage\n0\tIs there a dog?\t{gold}\tdog.png\n")
            results = evaluate("m", base_url=server.url, tasks="pope_en", data=tmp_path)
            assert (list(results.items.right), len(opened)) == ([right], reads)


def test_an_image_that_is_added_or_overwritten_is_read(tmp_path):
    (tmp_path / "pope_en.tsv").write_text(
        "index\tquestion\tanswer\timage\n0\tIs there a dog?\tyes\tdog.png\n"
    )
    with standin(lambda body: completion("Yes")) as server:
        ask = partial(evaluate, "m", base_url=server.url, tasks="pope_en", data=tmp_path)
        with pytest.raises(InputError, match=r"dog\.png"):
            ask()
        for number in range(2):
            (tmp_path / "dog.png").write_bytes(picture(number).read())
            ask()
    assert len({str(body["messages"]) for body in server.bodies}) == 2


def test_replies_of_any_length_outlast_a_call_without_a_folder(monkeypatch):
    monkeypatch.setattr(finding.load_runs, "__defaults__", (0, False))  # no room for any
    with standin(lambda body: completion("Yes")) as server:
        assert replies(quick("m", base_url=server.url)) == ["Yes"] * 8


def test_a_log_has_lm_evals_own_hash_of_each_doc(tmp_path):
    with standin(lambda body: completion("A")) as server:
        quick("m", base_url=server.url, tasks="ai2d_de,pope_ja", subset=1e-5, out=tmp_path)
    lines = [json.loads(it) for log in tmp_path.glob("*/samples_*") for it in log.read_text().splitlines()]
    texts = [json.dumps(line["doc"], indent=2, ensure_ascii=False) for line in lines]
    assert [line["doc_hash"] for line in lines] == list(map(hash_string, texts)) != []


def test_importing_the_package_imports_nothing_else():
    code = "import sys; before = {*sys.modules}; import lmeval_mvlm; print(*{*sys.modules} - before)"
    assert subprocess.check_output([sys.executable, "-S", "-c", code], text=True) == "lmeval_mvlm\n"

"""The `blind` setting on lm-eval's own back ends."""

import pytest
from lm_eval import simple_evaluate
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.errors import InputError
from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import completion, standin
from tests.report.making import answering, reported
from tests.support import evaluate


def blindly(model, arguments, **options):
    manager = task_manager({"data": "sample", "blind": True})
    options |= {"apply_chat_template": True, "limit": 2, "torch_random_seed": None}
    return simple_evaluate(model, arguments, tasks=["pope_de"], task_manager=manager, **options)


def prompts():
    model = answering()
    evaluate(model, "pope_de", limit=2)
    return [context.removeprefix("<image>") for context, *_ in model.asked]


def test_a_server_gets_the_same_text_and_no_image():
    with standin(lambda body: completion("Ja")) as server:
        arguments = f"model=m,base_url={server.url}/chat/completions"
        results = blindly("local-chat-completions", arguments, system_instruction="Be brief.")
    sent = sorted([message["content"] for message in body["messages"]] for body in server.bodies)
    assert sent == sorted(["Be brief.", text] for text in prompts())
    assert results["results"]["pope_de"]["alias"] == "pope_de (sample, blind)"


@pytest.mark.parametrize("architecture", ["idefics3", "qwen2_5_vl"])
def test_hf_multimodal_replies_as_transformers_does_to_the_text(tmp_path, architecture):
    checkpoint = str(save_tiny(architecture, tmp_path))
    results = blindly("hf-multimodal", f"pretrained={checkpoint}", device="cpu", gen_kwargs="max_gen_toks=6")
    processor = AutoProcessor.from_pretrained(checkpoint)
    model = AutoModelForImageTextToText.from_pretrained(checkpoint)
    for text, sample in zip(prompts(), results["samples"]["pope_de"], strict=False):
        chat = [{"role": "user", "content": [{"type": "text", "text": text}]}]
        templated = processor.apply_chat_template(chat, add_generation_prompt=True)
        inputs = processor.tokenizer(templated, add_special_tokens=False, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=6, do_sample=False)[0, inputs.input_ids.shape[1] :]
        assert sample["resps"] == [[processor.decode(tokens, skip_special_tokens=True)]]


def test_the_environment_makes_a_run_blind_and_its_log_names_no_image(tmp_path, monkeypatch):
    monkeypatch.setenv("MVLM_BLIND", "1")
    model = answering()
    results = evaluate(model, "ai2d_en", output=tmp_path, system_instruction="Be brief.")
    context, _ = model.asked[0]
    assert (context.system, context.text[:9]) == ("Be brief.", "Question:")
    assert len(results["samples"]["ai2d_en"][0]["arguments"][0]) == 2
    assert "Blind: " in " ".join(reported(tmp_path)[0]["notes"])
    assert "blind" not in evaluate(model, "ai2d_en", blind=False)["configs"]["ai2d_en"]["metadata"]
    with pytest.raises(InputError, match="`blind` is true or false, not 'maybe'"):
        evaluate(model, "ai2d_en", blind="maybe")


@pytest.mark.parametrize("name", ["subset", "blind"])
def test_a_misspelt_variable_is_refused(name, monkeypatch):
    monkeypatch.setenv(f"MVLM_{name.upper()}S", "1")
    with pytest.raises(InputError, match=f"Did you mean 'MVLM_{name.upper()}'"):
        evaluate(answering(), "ai2d_en")

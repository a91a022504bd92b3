"""The engine's replies are those of greedy `generate`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.lm import HuggingFaceLM
from lmeval_mvlm.backends.request import Reply, Request
from tests.backends.hf.reference import about, answers, expected, generate, varied_jobs
from tests.backends.hf.tiny import BOS, COPIED, FAST, TURN, VOCABULARY, picture, save_tiny, stored
from tests.support import evaluate


@pytest.mark.parametrize("architecture", FAST | COPIED)
def test_each_architecture_takes_the_fast_path_and_agrees_with_generate(tiny, architecture):
    """The 100x20 image among these is one that Qwen2.5-VL's processor has refused."""
    engine, jobs = load_engine(tiny(architecture)), varied_jobs()
    replies = answers(engine, jobs)
    assert replies == expected(tiny(architecture), jobs)
    assert engine.path == ("shared prefix" if architecture in FAST else "copied prefix")
    # Llama-3.2-Vision encodes a batch's images itself, so the check's encoding of the first is of no use.
    assert engine.images_encoded == len(jobs) + (architecture == "mllama")
    assert len(set(replies.values())) > len(jobs) + 2, "the image or the question does not sway this model"


@pytest.mark.parametrize("architecture", FAST | COPIED)
def test_half_precision_passes_the_check(tiny, architecture):
    dtype = "float16" if architecture in ("qwen2_5_vl", "internvl") else "bfloat16"
    engine = load_engine(tiny(architecture), dtype=dtype)
    assert len(answers(engine, varied_jobs(cap=2))) == 9
    assert engine.path == ("shared prefix" if architecture in FAST else "copied prefix")


@pytest.mark.parametrize("options", [{"batch_size": 1}, {"batch_size": 4}, {"fast": False}])
def test_batch_size_and_path_change_no_reply(tiny, options):
    checkpoint, jobs = tiny("qwen2_5_vl"), varied_jobs()
    assert answers(load_engine(checkpoint, **options), jobs) == expected(checkpoint, jobs)


@pytest.fixture(scope="module", params=["gemma3", "gemma4", "qwen3_5"])
def mixer(tiny, request):
    return tiny(request.param), load_engine(tiny(request.param), batch_size=3)


questions = st.builds(
    Request,
    st.text("ab\n", max_size=30),
    st.just(()),
    st.integers(1, 8),
    st.sampled_from([None, "Be brief."]),
)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.lists(questions, min_size=1, max_size=5, unique=True), max_size=3))
def test_any_mix_of_prompts_caps_and_system_prompts_agrees(mixer, asked):
    checkpoint, engine = mixer
    jobs = [about(picture(seed), tuple(group)) for seed, group in enumerate(asked)]
    assert answers(engine, jobs) == expected(checkpoint, jobs)
    assert engine.path in ("shared prefix", "copied prefix")


@pytest.mark.parametrize("fast", [True, False])
def test_a_checkpoints_own_decoding_defaults_are_not_applied(tiny, tmp_path, fast):
    defaults = {
        "do_sample": True,
        "temperature": 5.0,
        "num_beams": 3,
        "repetition_penalty": 9.0,
        "no_repeat_ngram_size": 1,
        "suppress_tokens": list(range(100, 200)),
        "max_new_tokens": 2,
    }
    engine = load_engine(save_tiny("idefics3", tmp_path, generation=defaults), fast=fast)
    assert answers(engine, varied_jobs()) == expected(tiny("idefics3"), varied_jobs())


@pytest.mark.parametrize("fast", [True, False])
def test_any_of_the_models_end_tokens_ends_a_reply_and_is_left_out_of_it(tiny, tmp_path, fast):
    question = Request("Why?", (picture(0),), 20)
    whole = generate(tiny("idefics3"), question).text
    end = next(letter for letter in whole[3:] if letter.isascii() and letter.isalnum())
    checkpoint = save_tiny("idefics3", tmp_path, generation={"eos_token_id": [TURN, VOCABULARY.index(end)]})
    replies = answers(load_engine(checkpoint, fast=fast), [about(picture(0), (question,))])
    assert list(replies.values()) == [Reply(whole.split(end)[0], capped=False)]


@pytest.mark.parametrize("fast", [True, False])
def test_a_stop_string_cuts_the_reply(tiny, fast):
    whole = generate(tiny("idefics3"), Request("Why?", (picture(0),), 20)).text
    stop = next(letter for letter in whole[3:] if letter.isascii())
    job = about(picture(0), (Request("Why?", (), 20, stop=("never said", stop)),))
    replies = answers(load_engine(tiny("idefics3"), fast=fast), [job])
    assert list(replies.values()) == [Reply(whole.split(stop)[0], capped=False)]


@pytest.mark.parametrize("fast", [True, False])
def test_the_model_sees_one_start_token(tiny, fast):
    engine, seen = load_engine(tiny("gemma3"), fast=fast), []
    embeddings = engine.runner.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[0].flatten().tolist()))
    answers(engine, [about(picture(0), (Request("Why?", (), 1),))])
    assert seen[0].count(BOS) == 1


def test_lm_eval_gets_the_same_replies_on_both_paths(tiny):
    def replies(fast):
        model = HuggingFaceLM(tiny("qwen3_vl"), fast=fast)
        results = evaluate(model, ["pope_de", "mmbench_en"], limit=4, gen_kwargs={"max_gen_toks": 6})
        assert results["config"]["mvlm"]["processes"][0]["fast"] == fast
        return {task: [line["resps"] for line in lines] for task, lines in results["samples"].items()}

    assert replies(True) == replies(False)


def test_smolvlm_tells_colours_apart():
    engine = load_engine("HuggingFaceTB/SmolVLM-256M-Instruct", image_settings={"size.longest_edge": 512})
    asked = tuple(
        Request(f"Is this image {colour}? Please answer yes or no.", (), 8) for colour in ("red", "blue")
    )
    red = stored(Image.new("RGB", (64, 64), "red"))
    job = about(red, asked)
    replies = answers(engine, [job])
    assert [replies[request].text.strip(" .") for request in job] == ["Yes", "No"]
    assert engine.fast

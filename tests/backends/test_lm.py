import subprocess
import sys

import pytest
from lm_eval.api.instance import Instance
from PIL import Image

from lmeval_mvlm.backends.lm import HuggingFaceLM, ServerLM
from lmeval_mvlm.pack.errors import InputError
from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import image_of, standin, text_of
from tests.support import evaluate

FEW_TOKENS = {"max_gen_toks": 6}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("tiny"))


def replies(model, **options):
    results = evaluate(model, "pope_en", limit=4, **{"gen_kwargs": FEW_TOKENS} | options)
    return [sample["resps"][0][0] for sample in results["samples"]["pope_en"]]


def test_the_template_flag_changes_nothing_and_the_system_instruction_does(tiny):
    model = HuggingFaceLM(tiny)
    plain, instructed = replies(model), replies(model, system_instruction="Be brief.")
    assert replies(model, apply_chat_template=True) == plain
    assert replies(model, apply_chat_template=True, system_instruction="Be brief.") == instructed != plain


def test_until_cuts_replies(tiny):
    model = HuggingFaceLM(tiny)
    whole = replies(model)
    stop = max(whole, key=len).replace("\ufffd", "")[-1]
    cut = replies(model, gen_kwargs=FEW_TOKENS | {"until": stop})
    assert cut == [reply.partition(stop)[0] for reply in whole] != whole


def test_the_lm_eval_commands_defaults_work_without_a_gpu(tiny):
    flags = {"batch_size": 1, "max_batch_size": None, "device": "cuda:0"}
    model = HuggingFaceLM.create_from_arg_obj({"pretrained": tiny}, flags)
    assert replies(model) == replies(HuggingFaceLM(tiny))


@pytest.mark.parametrize(
    ("flags", "batch_size", "device"),
    [
        ({"batch_size": 1, "device": "cuda:0"}, "auto", "auto"),
        ({"batch_size": "1", "device": "cuda:1"}, "1", "cuda:1"),
        ({"batch_size": "auto:4", "device": "cpu"}, "auto", "cpu"),
        ({"batch_size": "auto", "max_batch_size": 8}, 8, "auto"),
    ],
)
def test_only_typed_flags_bind(flags, batch_size, device):
    assert HuggingFaceLM.arguments_from_flags(flags) == {"batch_size": batch_size, "device": device}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"dtpye": "float32"}, "dtpye"), ({"batch_size": 0}, "whole number"), ({"fast": "no"}, "true or false")],
)
def test_bad_arguments_are_refused(tiny, arguments, cause):
    with pytest.raises(InputError, match=cause):
        replies(HuggingFaceLM(tiny, **arguments))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gen_kwargs": "do_sample=True"}, "do_sample"),
        ({"gen_kwargs": "temperature=0.7"}, "temperature"),
        ({"gen_kwargs": "repetition_penalty=1.1"}, "repetition_penalty"),
        ({"gen_kwargs": "min_new_tokens=2"}, "min_new_tokens"),
        ({"gen_kwargs": "max_new_tokens=5"}, "`max_gen_toks` alone"),
        ({"gen_kwargs": "max_gen_toks=0"}, "whole number"),
        ({"gen_kwargs": "until=3"}, "must be text"),
        ({"use_cache": "cache"}, "store=FOLDER"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_the_model_loads(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        evaluate(HuggingFaceLM(tmp_path), "pope_en", **options)


def test_other_tasks_are_answered_if_their_placeholders_fit_their_images():
    def request(*images):
        return Instance("generate_until", {}, ("<image>What?", {}, {"visual": list(images)}), 0)

    red, blue = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    with standin() as server:
        model = ServerLM("m", server.url)
        assert len(model.generate_until([request(red), request(red.convert("CMYK")), request(blue)])) == 3
        for refused in (request(), request(red, blue)):
            with pytest.raises(InputError, match=r"has 1 <image> for \d images"):
                model.generate_until([refused])
        with pytest.raises(InputError, match="no whole texts"):
            model.loglikelihood_rolling([])
    assert {text_of(body) for body in server.bodies} == {"What?"}
    assert len(set(map(image_of, server.bodies))) == 2


def test_without_the_extra_a_server_works_and_a_local_model_says_what_to_install(tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["accelerate", "torch", "torchvision", "transformers"]))
from lmeval_mvlm.cli import app, main
common = ["run", "m", "--tasks", "pope_en", "--data", "sample", "--out", sys.argv[1]]
app([*common, "--base-url", sys.argv[2]], standalone_mode=False)
sys.argv[1:] = common
main()
"""
    with standin() as server:
        done = subprocess.run(
            [sys.executable, "-c", script, tmp_path, server.url], capture_output=True, text=True, check=False
        )
    assert done.returncode == 2
    assert "pip install 'lmeval-mvlm[hf]'" in done.stderr
    assert len(list(tmp_path.glob("m/results_*.json"))) == 1

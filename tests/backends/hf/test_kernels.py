"""The CPU's kernels compute what torch's do. The start-of-run check has them on both sides."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from PIL import Image
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from lmeval_mvlm.backends.hf import kernels
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Request
from tests.backends.hf.reference import about, answers, expected
from tests.backends.hf.tiny import picture, stored

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")
needs_bfloat16 = pytest.mark.skipif(
    not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()),
    reason="oneDNN has no bfloat16 on this CPU",
)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(kernels, "products_are_faster", lambda: True)
    monkeypatch.setattr(kernels, "_FEWEST_WEIGHTS", 0)
    monkeypatch.setattr(kernels, "_FEWEST_PRODUCTS", 0)
    monkeypatch.setattr(kernels, "_CAUSAL_QUERIES", 16)
    monkeypatch.setattr(kernels, "_BLOCK_BYTES", 2000)


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("length", [16, 45])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 1e-5), pytest.param(torch.bfloat16, 0.04, marks=needs_bfloat16)]
)
def test_attention_in_blocks(causal, length, dtype, tolerance):
    torch.manual_seed(0)
    states = [torch.randn(2, length, heads, 8).to(dtype).transpose(1, 2) for heads in (6, 2, 2)]
    found, _ = AttentionInterface()[kernels.IN_BLOCKS](None, *states, None, is_causal=causal, scaling=0.3)
    wanted = scaled_dot_product_attention(*states, is_causal=causal, scale=0.3, enable_gqa=True)
    torch.testing.assert_close(found, wanted.transpose(1, 2), atol=tolerance, rtol=0)


@pytest.mark.parametrize("length", [1, 3, 70])
def test_masked_attention_in_blocks(length):
    torch.manual_seed(0)
    states = [torch.randn(7, 3, tokens, 8).bfloat16() for tokens in (length, 40, 40)]
    mask = torch.where(torch.rand(7, 1, length, 40) < 0.5, 0, -torch.inf).bfloat16()
    wanted = scaled_dot_product_attention(*states, mask)
    torch.testing.assert_close(kernels.masked_attention(*states, mask, None), wanted, atol=0.04, rtol=0)


@pytest.mark.parametrize("architecture", ["smolvlm", "qwen2_5_vl", "gemma3", "internvl", "gemma4", "mllama"])
def test_replies_are_those_of_generate(tiny, architecture):
    engine, jobs = (
        load_engine(tiny(architecture)),
        [about(picture(0), (Request("Is there a dog?", (), 12),))],
    )
    assert answers(engine, jobs) == expected(tiny(architecture), jobs)
    assert engine.path.endswith("prefix")


@pytest.mark.parametrize("offset", [-300, 300])
def test_large_scores_are_not_rounded_to_bfloat16(offset):
    torch.manual_seed(0)
    query, keys, values = (torch.randn(1, 2, 30, 8).bfloat16() for _ in range(3))
    query[..., 0], keys[..., 0] = 1, offset
    mask = torch.zeros(1, 1, 30, 30).bfloat16()
    wanted = scaled_dot_product_attention(query.float(), keys.float(), values.float(), scale=1.0)
    found = kernels.masked_attention(query, keys, values, mask, 1.0)
    torch.testing.assert_close(found.float(), wanted, atol=0.04, rtol=0)


@needs_bfloat16
@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("offset", [-300, -45, -28, 22, 38, 300])
def test_a_long_sequence_is_right_at_any_size_of_scores(offset, causal):
    torch.manual_seed(0)
    states = [torch.randn(1, 2, 45, 8).bfloat16() for _ in range(3)]
    states[0][..., 0], states[1][..., 0] = 1, offset
    found, _ = AttentionInterface()[kernels.IN_BLOCKS](None, *states, None, is_causal=causal, scaling=1.0)
    wanted = scaled_dot_product_attention(*(it.float() for it in states), is_causal=causal, scale=1.0)
    torch.testing.assert_close(found.float(), wanted.transpose(1, 2), atol=0.04, rtol=0)


@pytest.mark.parametrize("cores", [2, 3])
def test_tiles_are_encoded_side_by_side_and_the_threads_are_left_as_found(tiny, cores):
    jobs, before, threads = [about(picture(0), (Request("Why?", (), 8),))], torch.get_num_threads(), []
    wanted, engine = expected(tiny("idefics3"), jobs), load_engine(tiny("idefics3"))
    embeddings = engine.runner.network.get_encoder("image").embeddings
    embeddings.register_forward_hook(lambda *_: threads.append(torch.get_num_threads()))
    torch.set_num_threads(cores)
    try:
        assert answers(engine, jobs) == wanted
        with ThreadPoolExecutor() as pool:
            assert torch.get_num_threads() == pool.submit(torch.get_num_threads).result() == cores
    finally:
        torch.set_num_threads(before)
    assert threads[:cores] == [1] * cores


def test_equal_tiles_are_encoded_once(tiny):
    image = Image.new("RGB", (64, 64), "white")
    image.paste("red", (0, 0, 8, 8))
    engine, tiles = load_engine(tiny("idefics3")), []
    engine.runner.network.get_encoder("image").embeddings.register_forward_hook(lambda *_: tiles.append(None))
    jobs = [about(stored(image), (Request("Why?", (), 8),))]
    assert answers(engine, jobs) == expected(tiny("idefics3"), jobs)
    assert len(tiles) == 3  # the red corner, a white one, and the whole image

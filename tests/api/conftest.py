from functools import cache

import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from tests.backends.hf.tiny import save_tiny


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return cache(lambda kind="idefics3": save_tiny(kind, tmp_path_factory.mktemp("trained") / kind))


@pytest.fixture
def loaded(tiny):
    def load(kind="idefics3"):
        return AutoModelForImageTextToText.from_pretrained(tiny(kind)), AutoProcessor.from_pretrained(
            tiny(kind)
        )

    return load


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)

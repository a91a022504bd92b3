import os
from functools import cache
from unittest.mock import patch

import pytest
from accelerate.state import AcceleratorState
from transformers import AutoModelForImageTextToText, AutoProcessor

from tests.backends.hf.conftest import one_thread  # noqa: F401 (a fixture)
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
def fresh_accelerate():
    """A trainer sets its precision and device for the whole process."""
    with patch.dict(os.environ):
        yield
    AcceleratorState._reset_state(reset_partial_state=True)

import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.standin_hub"]


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("MVLM_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MVLM_TEST_DATA does not name the folder of real questions and replies")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("MVLM_DATA", "MVLM_PROMPT", "MVLM_GOLDS", "MVLM_LANGUAGES", "MVLM_BENCHMARKS", "MVLM_HOOK"):
        monkeypatch.delenv(name, raising=False)

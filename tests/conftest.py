import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.standin_hub"]

if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers have a core each, and threads that wait for a busy core spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("MVLM_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MVLM_TEST_DATA does not name the folder of real questions and replies")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("DATA", "PROMPT", "GOLDS", "SUBSET", "BLIND", "METHOD", "LANGUAGES", "BENCHMARKS", "HOOK"):
        monkeypatch.delenv(f"MVLM_{name}", raising=False)

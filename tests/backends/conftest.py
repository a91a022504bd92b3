import pytest

from tests.backends.numbered import Numbered
from tests.backends.standin import standin


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", "1")
    with standin() as server:
        yield Numbered(tmp_path, server)

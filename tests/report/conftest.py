import shutil

import pytest

from tests.report.making import erring
from tests.support import evaluate


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    """A run of all 25 tasks on the sample, and lm-eval's results. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("suite")
    return folder, evaluate(erring(0), "mvlm", output=folder, name="org/model")["results"]


@pytest.fixture(scope="session")
def pope_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pope")
    evaluate(erring(1), "pope", output=folder, name="org/model")
    return folder


@pytest.fixture
def pope(pope_original, tmp_path):
    """A run of POPE's sample in five languages, for a test to change."""
    return shutil.copytree(pope_original, tmp_path / "pope")

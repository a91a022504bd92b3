"""Reports on languages and names in other scripts."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.test_page import OFFLINE
from tests.support import ScriptedModel, evaluate, mvlm

REPLIES = {"en": "Yes, there is.", "ar": "نعم، يوجد (B).", "zh": "是的，有。"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("run"), ScriptedModel(lambda it: REPLIES[it.doc["language"]])
    evaluate(model, [f"pope_{code}" for code in REPLIES], output=folder, name="نموذج-模型")
    return folder


def test_each_passage_runs_in_its_own_direction(run, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    assert mvlm("report", run, "--out", tmp_path / "page.html")[0] == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())
        page = browser.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        directions = {
            code: [
                page.locator(f".language[lang={code}] {part}").first.evaluate(
                    "it => getComputedStyle(it).direction"
                )
                for part in (".asked p", ".reply", "b")
            ]
            for code in REPLIES
        }
    assert directions == {"en": ["ltr"] * 3, "ar": ["rtl", "rtl", "ltr"], "zh": ["ltr"] * 3}


def test_a_plot_leaves_a_name_in_another_script_to_its_viewer(run, tmp_path):
    assert mvlm("report", run, "--out", tmp_path / "gaps.svg", "--out", tmp_path / "gaps.pdf")[0] == 0
    assert "نموذج-模型" in (tmp_path / "gaps.svg").read_text(encoding="utf-8").partition("<text")[2]

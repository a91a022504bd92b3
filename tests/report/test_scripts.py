"""Reports on languages and names in other scripts."""

import pytest

from tests.report.browsing import page_of
from tests.support import ScriptedModel, evaluate, mvlm

REPLIES = {"en": "Yes, there is.", "ar": "نعم، يوجد (B).", "zh": "是的，有。"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("run"), ScriptedModel(lambda it: REPLIES[it.doc["language"]])
    evaluate(model, [f"pope_{code}" for code in REPLIES], output=folder, name="نموذج-模型")
    return folder


def test_each_passage_runs_in_its_own_direction(run, visit, tmp_path):
    page = visit(page_of(tmp_path / "page.html", run))
    directions = {
        code: [
            page.locator(f"[data-language={code}] {part}").first.evaluate(
                "it => getComputedStyle(it).direction"
            )
            for part in (".question", ".reply", "b")
        ]
        for code in REPLIES
    }
    assert directions == {"en": ["ltr"] * 3, "ar": ["rtl", "rtl", "ltr"], "zh": ["ltr"] * 3}


def test_a_plot_leaves_a_name_in_another_script_to_its_viewer(run, tmp_path):
    assert mvlm("report", run, "--out", tmp_path / "gaps.svg", "--out", tmp_path / "gaps.pdf")[0] == 0
    assert "نموذج-模型" in (tmp_path / "gaps.svg").read_text(encoding="utf-8").partition("<text")[2]

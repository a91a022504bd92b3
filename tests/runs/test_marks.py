"""What a run says of itself beside its name."""

from tests.backends.standin import completion, standin
from tests.report.making import choice_rows, reported, run_on
from tests.support import mvlm


def test_a_translation_that_is_partly_english_is_marked(tmp_path):
    run = run_on(tmp_path, {"ai2d_en": choice_rows(), "ai2d_de": choice_rows()})
    assert "partly English" not in mvlm("report", run)[1]
    german = tmp_path / "data/ai2d_de.tsv"
    german.write_text(german.read_text().replace(" (de)", "", 10))
    with standin(lambda body: completion("A")) as server:
        asked = ["--base-url", server.url, "--data", german.parent, "--tasks", "ai2d_de"]
        assert "(partly English)" in mvlm("run", "m", *asked, "--out", tmp_path / "alone")[1]
    assert "Partly English" in " ".join(reported(tmp_path / "alone")[0]["notes"])


def test_a_note_that_several_tasks_have_is_printed_once(caplog):
    assert mvlm("run", "m", "--data=sample", "--tasks=xgqa_de,xgqa_pt", "--dry-run")[0] == 0
    (note,) = [line for line in caplog.messages if "English instruction" in line]
    assert note.startswith("xgqa_de, xgqa_pt: ")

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

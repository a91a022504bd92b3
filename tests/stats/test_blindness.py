"""A blind run beside the sighted one, with scripted models whose reason for losing is known."""

import pytest

from lmeval_mvlm.runs.opening import load_runs
from lmeval_mvlm.stats.blindness import blindness
from tests.report.making import choice_rows, edit_results, run_on
from tests.support import mvlm

ROWS = choice_rows(200, per_image=1)
TABLES = {"ai2d_en": ROWS, "ai2d_es": ROWS}


def scoring(english, spanish):
    """A model that is right on so many questions of ten in each language, or gives this reply."""

    def right(doc):
        tenths = english if doc["language"] == "en" else spanish
        return tenths if isinstance(tenths, str) else doc["position"] % 10 < tenths

    return right


def beside(folder, sighted, blind, **settings):
    seen = run_on(folder / "sighted", TABLES, scoring(*sighted))
    unseen = run_on(folder / "blind", TABLES, scoring(*blind), blind=True, **settings)
    [found] = blindness(load_runs([seen, unseen]))
    return found


@pytest.mark.parametrize(
    ("sighted", "blind", "looks_less", "said"),
    [
        ((10, 7), (7, 7), True, "uses the picture less in Spanish"),
        ((10, 8), (7, 5), False, "below English in Spanish, so"),
        ((10, 7), (6, 5), True, "below English in Spanish, so"),
        ((10, 7), (5, 5), True, "uses the picture less in Spanish"),
        ((10, 5), (7, 5), True, "at chance in Spanish"),
        ((9, 9), (5, 5), False, "No language uses the picture clearly less"),
        ((9, 9), ("I see no image.", 5), False, "count as wrong: 100% in English."),
        ((9, 7), ("I see no image.", 5), False, "unread replies may be the whole cause"),
    ],
)
def test_the_sentences_name_what_was_planted(tmp_path, sighted, blind, looks_less, said):
    found = beside(tmp_path, sighted, blind)
    assert [it.uses_picture_less for it in found.gains] == [False, looks_less]
    assert said in " ".join(found.sentences)


def test_a_blind_subset_is_set_beside_the_same_rows_of_a_full_run(tmp_path):
    english, spanish = beside(tmp_path, (10, 10), (0, 10), subset=0.25).gains
    assert (english.sighted, english.blind, english.gain.value, english.gain.items) == (1, 0, 1, 50)
    assert (spanish.gain.value, spanish.against_english.value, spanish.against_english.items) == (0, -1, 50)


def test_only_the_same_model_asked_the_same_way_is_set_beside_it(tmp_path):
    found = beside(tmp_path, (9, 9), (5, 5), prompt="short")
    assert (found.sighted, found.gains) == (None, [])
    assert "they differ in prompt" in found.sentences[0]
    runs = tmp_path / "sighted" / "run", tmp_path / "blind" / "run"
    for step, run in enumerate(runs):
        edit_results(run, lambda content, step=step: content["config"].update(step=step))
    assert "the same model's run with pictures" in blindness(load_runs(runs))[0].sentences[0]
    edit_results(runs[0], lambda content: content["config"].update(step=1, model_args="revision=other"))
    assert "the same model's run with pictures" in blindness(load_runs(runs))[0].sentences[0]


def test_the_gate_takes_two_blind_runs_and_refuses_one(tmp_path):
    seen, unseen = (run_on(tmp_path / str(blind), TABLES, blind=blind) for blind in (False, True))
    code, _, err = mvlm("compare", seen, unseen)
    assert code == 2
    assert "NEW was run with --blind" in err
    assert "mvlm report" in err
    code, out, _ = mvlm("compare", unseen, unseen)
    assert (code, "scripted (blind)" in out) == (0, True)

"""Why a language loses."""

import random

import pytest

from benchmarks.causes_simulation import NO_PARTICULAR_CAUSE, PLANTED, SHAPES, Trial
from lmeval_mvlm.pack.languages import languages
from lmeval_mvlm.runs.opening import load_runs
from lmeval_mvlm.stats.causes import explain
from lmeval_mvlm.stats.summary import summarise
from tests.report.making import choice_rows, reported, run_on
from tests.support import mvlm

ROWS = 240


def chance(doc, share, salt=""):
    return random.Random(f"{doc['id']} {salt}").random() < share


def explained(folder, german, question="Wähle Nummer {}".format, english=lambda doc: True):
    """The causes, and the gap, of a model that answers German as `german` says."""
    tables = {
        f"ai2d_{code}": choice_rows(
            ROWS, question=ask, category=lambda row: ("maps", "cells", "food")[row % 3]
        )
        for code, ask in (("en", "Pick number {}".format), ("de", question))
    }
    run = run_on(folder, tables, lambda doc: (german if doc["language"] == "de" else english)(doc))
    [scored] = summarise(load_runs([run])).runs
    [result] = scored.results
    return explain(scored.run, result).get("de", []), result.gaps["de"].value


def in_english(doc):
    return f"Looking at the picture, I would say that the answer is {'A' if doc['gold'] == 'B' else 'B'}."


@pytest.mark.parametrize(
    ("kind", "german", "words"),
    [
        ("lean", lambda doc: "A" if chance(doc, 0.5) else True, 'answers "A" too often'),
        (
            "unread",
            lambda doc: "Hm." if int(doc["id"]) % 4 == 0 else True,
            "25% of the replies give no answer",
        ),
        (
            "cut_off",
            lambda doc: "<think>Hm" if doc["category"] == "maps" else True,
            "33% of the replies are cut",
        ),
        ("other_language", lambda doc: in_english(doc) if chance(doc, 0.3) else True, "are in English"),
        ("category", lambda doc: doc["category"] != "cells", " in cells. "),
        (
            "faulty",
            lambda doc: "Nummer" in doc["question"],
            "20% of the translations are faulty (most often: number changed)",
        ),
    ],
    ids=lambda it: it if isinstance(it, str) and " " not in it else "",
)
def test_a_scripted_models_one_cause_is_named_with_the_whole_gap(tmp_path, kind, german, words):
    [cause], gap = explained(tmp_path, german, lambda row: f"Wähle Nummer {row}" if row % 5 else "Wähle eine")
    assert cause.kind == kind
    assert words in cause.sentence
    assert cause.size == pytest.approx(-gap, rel=0.1)


def test_two_causes_come_largest_first_and_share_the_gap(tmp_path):
    causes, gap = explained(tmp_path, lambda doc: "Hm." if chance(doc, 0.15) else doc["category"] != "cells")
    assert [cause.kind for cause in causes] == ["category", "unread"]
    assert -0.8 * gap < sum(cause.size for cause in causes) <= -gap


def test_a_loss_with_no_cause_is_listed_after_those_with_one(tmp_path):
    def right(doc):
        return {"en": True, "de": chance(doc, 0.7), "es": chance(doc, 0.85) or "Hm."}[doc["language"]]

    run = run_on(tmp_path, dict.fromkeys(["ai2d_en", "ai2d_de", "ai2d_es"], choice_rows(ROWS)), right)
    why = mvlm("report", run)[1].partition("Why languages lose")[2]
    assert why.index("Spanish") < why.index("German: No cause")


def test_what_all_replies_share_is_no_cause_but_is_said(tmp_path):
    def german(doc):
        return in_english(doc if chance(doc, 0.25) else {"gold": "A" if doc["gold"] == "B" else "B"})

    [cause], _ = explained(tmp_path, german, lambda row: f"Wähle Nummer {row + 1000}")
    assert cause.kind == "none"
    assert cause.sentence == (
        "No cause stands out in the replies or the questions. Most replies are in English. "
        "Nearly every translation has a fault (number changed): see mvlm check."
    )


def test_a_gap_that_may_be_chance_has_no_causes(tmp_path):
    assert explained(tmp_path, lambda doc: "Hm." if doc["id"] == "3" else True)[0] == []


def test_errors_that_merely_land_on_one_letter_are_no_lean(tmp_path):
    rows = choice_rows(600, C=lambda _: "a cow", D=lambda _: "a hen", answer=lambda row: "ABCD"[row % 4])
    run = run_on(
        tmp_path, {"ai2d_en": rows, "ai2d_de": rows}, lambda doc: doc["language"] == "en" or chance(doc, 0.6)
    )
    [scored] = summarise(load_runs([run])).runs
    [cause] = explain(scored.run, scored.results[0])["de"]
    assert cause.kind == "none"


@pytest.mark.parametrize(("place", "kind"), list(enumerate(PLANTED)))
def test_a_planted_cause_is_named_first_among_noise(place, kind):
    assert Trial(SHAPES[place % 4], 300, place).causes({"es": kind})["es"][0].kind == kind


@pytest.mark.parametrize(("place", "scenario"), list(enumerate(NO_PARTICULAR_CAUSE))[1:])
def test_twenty_languages_that_lose_for_no_particular_cause_are_given_none(place, scenario):
    found = Trial(SHAPES[place], 200, place).causes({code: scenario for code in languages() if code != "en"})
    kinds = [cause.kind for causes in found.values() for cause in causes]
    assert (set(kinds), len(kinds) > 10) == ({"none"}, True)


@pytest.mark.parametrize(
    ("reply", "prompt", "advised"),
    [
        (lambda _: "A", None, True),
        (lambda _: "A", "short", False),
        (lambda doc: chance(doc, 0.5), None, False),
        (lambda doc: "A" if chance(doc, 0.6) else True, None, False),
    ],
)
def test_only_a_model_at_chance_on_one_letter_is_told_about_the_short_prompt(
    tmp_path, reply, prompt, advised
):
    [run] = reported(run_on(tmp_path, {"ai2d_en": choice_rows(120)}, reply, prompt=prompt))
    assert any("100% A" in note and "--prompt short" in note for note in run["notes"]) == advised

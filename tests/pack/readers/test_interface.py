import re
from pathlib import Path

import pytest

from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.languages import READER_KEYS, get_language, languages
from lmeval_mvlm.pack.readers import READERS, Reading, explain, read_choice, read_yes_no

ANIMALS = ["a cat", "a bird", "a small dog", "a fish"]
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("B.", "B"),
        (" B", "B"),
        ("", None),
        ("The answer is **B**. Option B fits, and C does not fit at all.", "B"),
        ("Based on the image, the answer is (C).", "C"),
        ("maybe A</think>C", "C"),
        ("<think>so A, or", None),
        ("Antwort: C", "C"),
        ("Das weiß ich nicht.", None),
        ("C. A small dog", "C"),
        ("A dog is shown.", None),
        ("Let me look.\n\nAnswer: B", "B"),
    ],
)
@pytest.mark.parametrize("language", ["en", "de"])
def test_choices_that_other_evaluators_misread(reply, expected, language):
    assert read_choice(reply, ANIMALS, language) == expected


@pytest.mark.parametrize("reply", ["Yes, there is a notice.", "yes.", "The answer is yes"])
@pytest.mark.parametrize("reader", READERS)
def test_yeses_that_other_evaluators_misread(reply, reader):
    assert read_yes_no(reply, reader=reader) == "yes"


@pytest.mark.parametrize("reader", READERS)
def test_letters_keep_their_options_when_one_is_skipped(reader):
    options = ["", "B", "A", "C"]
    assert [read_choice(letter, options, reader=reader) for letter in "BCD"] == ["B", "C", "D"]
    assert read_choice("A", ["", "cat", "dog"], reader=reader) is None


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        ("B", Reading("B", "bare", "B")),
        ("It sings. The answer is B. Cats do not.", Reading("B", "declared", "The answer is B")),
        ("It sings. <answer>B</answer>", Reading("B", "tagged", "B")),
        ("The answer is A. Wait, it is a bird.", Reading("B", "corrected", "it is a bird")),
        ("The answer is A or B.", Reading(None, "no single option", "The answer is A or B")),
        ("I cannot tell.", Reading(None, "refusal", "")),
        ("<think>It sings, so", Reading(None, "cut off", "")),
        ("It sings.", Reading(None, "no answer", "")),
        (" \n", Reading(None, "empty", "")),
    ],
)
def test_a_reading_names_its_rule_and_its_words(reply, reading):
    assert explain(reply, options=ANIMALS) == reading


def test_a_statement_is_read_only_against_its_question():
    reply = "Il y a un chien."
    assert read_yes_no(reply, "fr", "Y a-t-il un chien ?") == "yes"
    assert read_yes_no(reply, "fr", "Y a-t-il un chat ?") is None
    assert read_yes_no(reply, "fr") is None


@pytest.mark.parametrize("reader", READERS)
def test_unknown_names_are_errors(reader):
    with pytest.raises(InputError, match="Unknown language 'xx'"):
        read_choice("A", ANIMALS, "xx", reader)
    with pytest.raises(InputError, match="Unknown language 'xx'"):
        read_yes_no("yes", "xx", reader=reader)
    with pytest.raises(InputError, match=f"Did you mean '{reader}'"):
        read_yes_no("yes", reader=reader + "s")


@pytest.mark.parametrize("options", ["cat", [0, 1], {"A": "cat", "B": "dog"}, ["x"] * 27])
def test_options_that_are_not_a_list_of_texts_are_an_error(options):
    with pytest.raises(InputError, match="list of at most 26 texts"):
        read_choice("A", options)


def test_a_reply_that_is_not_text_is_an_error():
    with pytest.raises(InputError, match="must be text"):
        read_yes_no(float("nan"))


@pytest.mark.parametrize("code", list(languages()))
def test_every_listed_yes_and_no_is_read(code):
    for answer in ("yes", "no"):
        for word in get_language(code).reader[answer]:
            assert read_yes_no(f"**{word.capitalize()}**!", code) == answer, word


def test_yes_and_no_as_options_are_read_against_the_question():
    reply, options = "The bar is not red.", ["No", "Yes"]
    assert read_choice(reply, options, question="Is the bar red?") == "A"
    assert read_choice(reply, options) is None


def test_the_manual_has_every_key_and_every_rule():
    manual = "".join((ROOT / f"docs/{it}.md").read_text(encoding="utf-8") for it in ("reading", "reference"))
    source = (ROOT / "lmeval_mvlm/pack/readers/__init__.py").read_text(encoding="utf-8")
    rules = re.findall(r'Rule\("([a-z ]+)", ', source)
    assert len(rules) > 10
    assert [name for name in (*READER_KEYS, *rules) if f"`{name}`" not in manual] == []

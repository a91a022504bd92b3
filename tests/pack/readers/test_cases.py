"""Replies in the styles of many models. A new fault is one new row under cases/."""

from pathlib import Path

import pytest
import yaml

from lmeval_mvlm.pack.readers import explain, read_choice, read_yes_no


def cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.yml")):
        for group in yaml.safe_load(file.read_bytes()):
            options, question = group.pop("options", []), group.pop("question", "")
            for expected, replies in group.items():
                for reply in replies:
                    values = file.stem, options, question, reply, None if expected == "unread" else expected
                    yield pytest.param(*values, id=f"{file.stem}-{expected}-{reply[:40]}")


@pytest.mark.parametrize(("language", "options", "question", "reply", "expected"), list(cases()))
def test_reply_is_read_as_a_person_would(language, options, question, reply, expected):
    if options:
        answer = read_choice(reply, options, language, question=question)
    else:
        answer = read_yes_no(reply, language, question)
    reading = explain(reply, options=options, question=question, language=language)
    assert answer == reading.answer == expected, reading

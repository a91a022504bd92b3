import pytest

from tests.data.tables import changed, data_file, load, refusal, write, yes_no_rows


@pytest.fixture
def folder(tmp_path):
    for code in ("en", "de", "fr"):
        write(tmp_path / f"files/pope_{code}.tsv", yes_no_rows(1, question=f"{code}?", other="other?"))
    return tmp_path


def asked(task, data):
    return load(task, data).items[0].question


def test_the_narrowest_entry_decides(folder):
    text = """
pope:
  file: files/pope_{language}.tsv
pope_multilingual:
  columns: {question: other}
pope_fr:
  file: files/*_fr.tsv
"""
    data = data_file(folder, text)
    assert [asked(f"pope_{code}", data) for code in ("en", "de", "fr")] == ["en?", "other?", "fr?"]


def test_a_task_with_no_entry_is_an_error_unless_there_is_a_default(folder):
    entry = "pope_de: {file: files/pope_de.tsv}\n"
    assert "no entry for pope_fr" in refusal("pope_fr", data_file(folder, entry))
    assert asked("pope_fr", data_file(folder, entry + "default: files")) == "fr?"


def test_one_file_for_a_whole_benchmark_serves_only_its_own_language(folder):
    data = data_file(folder, "pope: {file: files/pope_de.tsv}")
    assert asked("pope_de", data) == "de?"
    assert "does not say that it is in" in refusal("pope_fr", data)
    assert "does not say that it is in" in refusal("pope_en", data)


def test_a_pattern_cannot_mix_languages(folder):
    assert "in different languages" in refusal("pope_de", data_file(folder, "pope_de: {file: files/*.tsv}"))


def test_a_data_file_past_the_limit(folder):
    assert "limit of 1 MB" in refusal("pope_de", data_file(folder, "#" * 2**20 + "\ndefault: files"))


def test_a_placeholder_in_a_column_name(tmp_path):
    write(tmp_path / "all.csv", changed(yes_no_rows(1), question=None, de=["Was?"], en=["What?"]))
    data = data_file(tmp_path, 'pope: {file: all.csv, columns: {question: "{language}"}}')
    assert [asked("pope_de", data), asked("pope_en", data)] == ["Was?", "What?"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must hold lines of"),
        ("pope_de: files/pope_de.tsv", "`pope_de` must hold lines of"),
        ("pope_ed: {file: a.tsv}", "Did you mean 'pope_"),
        ("pope_de: {fille: a.tsv}", "Did you mean 'file'?"),
        ("pope_de: {columns: {questoin: a}}", "Did you mean 'question'?"),
        ("pope_de: {answers: index}", "value of pope_de.answers"),
        ("pope_de: {file: {language}}", "needs quotes"),
        ("pope_de: {file: []}", "must be some text"),
        ("pope_de: {file: a.tsv}\npope_de: {file: b.tsv}", "line 2 gives `pope_de` a second time"),
        ("pope_de: [", "line 1"),
        ("pope_de: {file: missing.tsv}", "no such file"),
        ("pope_de: {file: files/**.csv}", "no such file"),
        ("pope_de: {file: files/pope_de.tsv, split: test}", "`split` does not apply"),
        ("pope_de: {file: files/pope_de.tsv, match: id}", "needs `text_only: true`"),
        ("default: nowhere", "nowhere, which does not exist"),
    ],
)
def test_a_wrong_data_file_names_the_cause(folder, text, cause):
    assert cause in refusal("pope_de", data_file(folder, text))

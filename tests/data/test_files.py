import base64
import gc
import json
import tempfile
import weakref
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmeval_mvlm.data import sources as files
from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.pack.benchmarks import parse_task
from lmeval_mvlm.pack.settings import Settings
from tests.data.tables import (
    changed,
    choice_rows,
    data_file,
    digest,
    drafted,
    filled_in,
    listed_rows,
    load,
    load_rows,
    png,
    refusal,
    rows_refusal,
    write,
    yes_no_rows,
)

FORMATS = [".tsv", ".csv", ".jsonl", ".json", ".parquet"]
CLEAN = [
    ("1", ' Wie "groß"; etwa, ist es? ', "Erst\nDann", ("None", "NA", "null"), "A", digest(1)),
    ("2", "Was\tnoch?", "", ("007", "1.50"), "B", digest(2)),
]


def content(items):
    return [(it.id, it.question, it.hint, it.options, it.gold, it.image) for it in items]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_text_unaltered(tmp_path, suffix):
    assert content(load_rows(tmp_path, "ai2d_de", choice_rows(), suffix)) == CLEAN


def recased(text):
    header, _, body = text.partition("\n")
    return f"{header.upper().replace('A', 'a')}\n{body}"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n2\t", "\n\n\t\t\t\n2\t") + "\n\n",
        lambda text: "AI2D, German; second draft\n\n" + text,
        lambda text: text.replace("\t", ";").replace("Was;", "Was\t"),
        lambda text: "sep=;\n" + text.replace("\t", ";").replace("Was;", "Was\t"),
        lambda text: text.replace("question", " Question ").rstrip("\n"),
        recased,
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, resave):
    path = write(tmp_path / "ai2d_de.tsv", choice_rows())
    path.write_bytes(resave(path.read_text(encoding="utf-8")).encode())
    assert content(load("ai2d_de", tmp_path).items) == CLEAN


TEXT = st.text(st.sampled_from("\",;|\t\n \\'aß0#\u2028😀"), max_size=12)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4), st.sampled_from(FORMATS))
def test_any_text_survives_any_format(cells, suffix):
    cells = [(f"{question}?", f"{option}.") for question, option in cells]
    rows = [{"question": q, "A": a, "B": "b", "answer": "B", "image": png()} for q, a in cells]
    with tempfile.TemporaryDirectory() as folder:
        items = load_rows(Path(folder), "ai2d_de", rows, suffix)
    assert [(item.question, item.options[0]) for item in items] == cells


HEADER = b"question,answer,image\n"


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".csv", HEADER + b"\x81\x8d?,ja,x", "Save it as UTF-8"),
        (".csv", HEADER + b'a,ja,x\n"open,ja,x\nb,ja,x\n', "quotes from line 3"),
        (".csv", HEADER + b"a, b?,ja,x\n", "line 2 has 4 cells"),
        (".csv", b"question,Question,answer,image\na,b,ja,x\n", "either could be the question"),
        (".csv", HEADER, "has no rows"),
        (".csv", b"", "is empty"),
        (".jsonl", b'{"question": "a"}\n{"question": \n', "line 2 is not JSON"),
        (".jsonl", b"[1]\n", "line 1 is not a JSON object"),
        (".json", b"[1]", "one JSON object for each row"),
        (".parquet", b"version https://git-lfs", "Parquet"),
    ],
)
def test_a_broken_file_names_itself_and_the_cause(tmp_path, suffix, content, cause):
    (tmp_path / f"pope_de{suffix}").write_bytes(content)
    message = refusal("pope_de", tmp_path)
    assert f"pope_de{suffix}" in message
    assert cause in message


def test_a_space_after_each_comma_is_the_files_style(tmp_path):
    (tmp_path / "1.png").write_bytes(png())
    (tmp_path / "ai2d_de.csv").write_text('question, A, B, answer, image\n"So, was?", x, "y, z", B, 1.png\n')
    assert [(it.question, it.options) for it in load("ai2d_de", tmp_path).items] == [
        ("So, was?", ("x", "y, z"))
    ]


def test_a_header_of_unknown_names_is_found_among_commas_and_titles(tmp_path):
    path = write(
        tmp_path / "pope_de.tsv", [{"Frage": "Eins, zwei, drei, vier?", "Soll": "ja", "Bild": png()}]
    )
    data = data_file(tmp_path, filled_in(drafted(refusal("pope_de", tmp_path)), "Frage", "Soll", "Bild"))
    path.write_text("POPE, German, second draft\n" + path.read_text())
    assert load("pope_de", data).items[0].question == "Eins, zwei, drei, vier?"


def test_an_option_that_only_a_late_row_has(tmp_path):
    rows = choice_rows()
    rows[1] |= {"C": "c", "D": "d", "answer": "D"}
    assert load_rows(tmp_path, "ai2d_de", rows)[1].options == ("007", "1.50", "c", "d")


def test_numbers_become_the_text_that_was_shown(tmp_path):
    columns = {
        "index": [1.0, 12345678901.0],
        "question": ["a?", "b?"],
        "answer": ["A", "B"],
        "image": [png()] * 2,
    }
    columns |= {"A": pa.array([0.1, 2], pa.float32()), "B": [0, 5], "C": [3.0, float("nan")]}
    pq.write_table(pa.table(columns), tmp_path / "ai2d_de.parquet")
    items = load("ai2d_de", tmp_path).items
    assert [(it.id, it.options) for it in items] == [("1", ("0.1", "0", "3")), ("12345678901", ("2", "5"))]


def test_a_number_in_json_keeps_its_digits(tmp_path):
    row = json.dumps({"question": "a?", "A": 1.25, "B": 2.0, "answer": "A", "image": "1.png"})
    (tmp_path / "1.png").write_bytes(png())
    (tmp_path / "ai2d_de.jsonl").write_text(row.replace("1.25", "1.50"))
    assert load("ai2d_de", tmp_path).items[0].options == ("1.50", "2.0")


@pytest.mark.parametrize(
    "cell", ['["a", "b"]', "['a', 'b']", "['a'\n 'b']", '["a", "b", "nan"]', '{"A": "a", "B": "b"}']
)
def test_a_list_of_options_in_a_text_cell(tmp_path, cell):
    rows = changed(listed_rows([0]), options=[cell])
    assert load_rows(tmp_path, "ai2d_de", rows, ".csv")[0].options == ("a", "b")


@pytest.mark.parametrize("cell", ["[1 2]", "a, b", "'a'", "3", pytest.param("[" * 3000, id="deep")])
def test_options_that_are_no_list_are_refused(tmp_path, cell):
    rows = changed(listed_rows([0]), options=[cell])
    assert "are not a list" in rows_refusal(tmp_path, "ai2d_de", rows, ".csv")


def test_options_in_a_parquet_map_are_not_printed_as_pairs(tmp_path):
    table = pa.Table.from_pylist(changed(listed_rows([0]), options=None))
    options = pa.array([[("A", "x"), ("B", "y")]], pa.map_(pa.string(), pa.string()))
    pq.write_table(table.append_column("options", options), tmp_path / "ai2d_de.parquet")
    assert "is not plain text" in refusal("ai2d_de", tmp_path)


def test_images_as_base64_references_and_paths(tmp_path):
    (tmp_path / "img").mkdir()
    (tmp_path / "img/2.png").write_bytes(png(2))
    uri = "data:image/png;base64," + base64.b64encode(png(3)).decode()
    cells = ["1", png(1), "img/2.png", 2, "img\\2.png", uri, None, 1.0, {"bytes": None, "path": "img/2.png"}]
    rows = changed(yes_no_rows(9), image=cells, image_path=[None] * 6 + ["img/2.png", None, None])
    images = [item.image for item in load_rows(tmp_path, "pope_de", rows)]
    assert images == [digest(number) for number in (1, 1, 2, 2, 2, 3, 2, 1, 2)]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "it has no image"),
        ("{{'bytes': 99}}", "neither a row's id nor a file"),
        ("99", "neither a row's id nor a file"),
        ("1", "neither a row's id nor a file"),
        ("A" * 101, "not whole base64"),
        ("http://127.0.0.1/a.png", "not fetched"),
        ("../outside.png", "lies outside"),
        ("{outside}", "lies outside"),
        ("link.png", "lies outside"),
        ("nul\0.png", "not a usable path"),
    ],
)
def test_an_image_that_is_not_there_names_file_row_and_cause(tmp_path, cell, cause):
    outside, folder = tmp_path / "outside.png", tmp_path / "data"
    outside.write_bytes(png())
    folder.mkdir()
    (folder / "link.png").symlink_to(outside)
    rows = changed(yes_no_rows(2), image=[png(), cell.format(outside=outside)])
    message = rows_refusal(folder, "pope_de", rows)
    assert "pope_de.jsonl, row 1: " in message
    assert cause in message


def test_a_named_image_folder_is_searched_and_not_left(tmp_path):
    (tmp_path / "coco").mkdir()
    (tmp_path / "coco/1.png").write_bytes(png(1))
    (tmp_path / "2.png").write_bytes(png(2))
    data = data_file(tmp_path, "pope_de: {file: text/pope.jsonl, images: coco}")
    write(tmp_path / "text/pope.jsonl", changed(yes_no_rows(1), image=["1.png"]))
    assert load("pope_de", data).items[0].image == digest(1)
    write(tmp_path / "text/pope.jsonl", changed(yes_no_rows(1), image=["../2.png"]))
    assert "lies outside" in refusal("pope_de", data)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr("lmeval_mvlm.data.rows.MAX_ROWS", 3)
    assert "limit of 3 rows" in rows_refusal(tmp_path, "pope_de", yes_no_rows(4))
    with (tmp_path / "big.png").open("wb") as file:
        file.truncate(files.MAX_IMAGE_BYTES + 1)
    assert "limit of 256 MB" in rows_refusal(tmp_path, "pope_de", changed(yes_no_rows(1), image=["big.png"]))


def test_a_row_has_at_most_26_options(tmp_path):
    options = [f"option {n}" for n in range(27)]
    assert load_rows(tmp_path, "ai2d_de", listed_rows("Z", options[:26]))[0].gold == "Z"
    assert "over the limit of 26" in rows_refusal(tmp_path, "ai2d_de", listed_rows("Z", options))


def test_a_folder_needs_exactly_one_file_for_the_task(tmp_path):
    write(tmp_path / "pope_en.tsv", yes_no_rows())
    assert "no file for pope_de" in refusal("pope_de", tmp_path)
    assert "neither a folder nor a YAML file" in refusal("pope_en", tmp_path / "pope_en.tsv")
    write(tmp_path / "POPE_en.csv", yes_no_rows())
    assert f"POPE_en.csv and {tmp_path}/pope_en.tsv" in refusal("pope_en", tmp_path)


@pytest.mark.parametrize("change", ["table", "image", "english", "entry"])
def test_a_loader_knows_when_its_data_has_changed(tmp_path, change):
    (tmp_path / "dog.png").write_bytes(png())
    rows = yes_no_rows(1, "Ding {}?", image="dog.png")
    write(tmp_path / "pope_de.tsv", rows)
    write(tmp_path / "other.tsv", rows)
    loader = Loader(str(data_file(tmp_path, "default: .")))
    loader.load(*parse_task("pope_de"), Settings())
    assert not loader.is_stale()
    changes = {
        "table": lambda: write(tmp_path / "pope_de.tsv", changed(rows, answer=["no"])),
        "image": lambda: (tmp_path / "dog.png").write_bytes(png(300)),
        "english": lambda: write(tmp_path / "pope_en.tsv", yes_no_rows(1)),
        "entry": lambda: data_file(tmp_path, "default: .\npope_de: {file: other.tsv}"),
    }
    changes[change]()
    assert loader.is_stale()


def test_a_loader_reads_a_task_once_and_its_images_go_with_it(tmp_path):
    write(tmp_path / "pope_en.tsv", changed(yes_no_rows(1), image=[png(4321)]))
    loader = Loader(str(tmp_path))
    assert loader.load(*parse_task("pope_en"), Settings(golds="given")) is loader.load(
        *parse_task("pope_en"), Settings(golds="given")
    )
    [picture] = map(weakref.ref, loader.pictures.values())
    assert picture().read() == png(4321)
    del loader
    gc.collect()
    assert picture() is None


@pytest.mark.parametrize(
    ("task", "rows", "units"),
    [
        ("mme_en", 264, 132),
        ("scienceqa_en", 150, 0),
        ("mmbench_en", 39, 10),
        ("ai2d_en", 9, 0),
        ("pope_it", 144, 0),
    ],
)
def test_real_task_files(real_data, task, rows, units):
    items = load(task, real_data / "items").items
    assert len({item.id for item in items if item.image}) == rows
    assert len({item.group for item in items} - {""}) == units

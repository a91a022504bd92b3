"""What reviewers do to a workbook, and what an update may do to it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from tests.backends.standin import completion, standin
from tests.data.tables import load, png, write
from tests.support import mvlm
from tests.translating.pretending import translator

GERMAN = {
    "dog": "Hund",
    "tree": "Baum",
    "chair": "Stuhl",
    "apple": "Apfel",
    "table": "Tisch",
    "bird": "Vogel",
    "spoon": "Löffel",
    "train": "Zug",
    "cake": "Kuchen",
    "mirror": "Spiegel",
    "hat": "Hut",
    "bear": "Bär",
    "plate": "Teller",
    "oven": "Ofen",
    "key": "Schlüssel",
    "bucket": "Eimer",
    "kite": "Drachen",
    "moon": "Mond",
    "comb": "Kamm",
    "ring": "Ring",
}
THINGS = {
    f"Is there a {thing} in the image?": f"Ist ein {word} auf dem Bild?" for thing, word in GERMAN.items()
}
DOG, TREE, *_ = THINGS
COUNTS = {f"Are there {n} dogs in the image?": f"Sind {n} Hunde auf dem Bild?" for n in (7, 3, 12, 5, 9, 4)}


class Folder:
    """A POPE of these questions, and its workbook as a person has filled it in."""

    def __init__(self, root, texts):
        self.english, self.out = root / "english", root / "out"
        self.path, self.data = self.out / "de.xlsx", self.out / "data.yaml"
        self.write_english(texts)
        self.update()
        self.fill(texts)

    def write_english(self, questions):
        rows = [
            {"index": n, "question": question, "answer": ("yes", "no")[n % 2], "image": png(n)}
            for n, question in enumerate(questions)
        ]
        write(self.english / "pope_en.tsv", rows)

    def update(self, *more):
        code, printed, error = mvlm(
            "translate", "--to", "de", "--data", self.english, "--out", self.out, *more
        )
        assert code == 0, error
        return printed

    def open(self):
        self.workbook = openpyxl.load_workbook(self.path, rich_text=True)
        return self.workbook["translation"]

    def save(self):
        self.workbook.save(self.path)

    def fill(self, texts):
        for english, translation in self.open().iter_rows(min_row=2, max_col=2):
            translation.value = texts.get(english.value, translation.value)
        self.save()

    def rearrange_translations(self, rearranged):
        sheet = self.open()
        for row, text in enumerate(rearranged([cell.value for cell in sheet["B"][1:]]), 2):
            sheet.cell(row, 2).value = text
        self.save()

    def check(self, task="pope_de"):
        code, printed, error = mvlm("check", "--data", self.data, "--tasks", task)
        return code, " ".join((printed + error).split())

    def questions(self):
        return [item.question for item in load("pope_de", self.data).items]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path, THINGS)


def test_the_sheet_is_a_table_that_grows_with_its_rows(folder):
    folder.open()["K1"] = "notes"
    folder.save()
    folder.write_english([*THINGS, *COUNTS])
    folder.update()
    sheet = folder.open()
    (table,) = sheet.tables.values()
    assert table.ref == table.autoFilter.ref == "A1:K27"
    assert table.column_names == [cell.value for cell in sheet[1]]


@pytest.mark.parametrize(
    ("rearranged", "cause"),
    [
        (sorted, "alphabetical order"),
        (lambda texts: sorted(texts, reverse=True), "alphabetical order"),
        (lambda texts: sorted(texts, key=lambda text: text.lower().replace("ä", "a")), "alphabetical order"),
        (lambda texts: texts[:4] + sorted(texts[4:17]) + texts[17:], "alphabetical order"),
        (lambda texts: [texts[0], *texts], "row 22 has a translation and no English"),
    ],
)
def test_a_persons_column_that_was_moved_alone_is_refused(folder, rearranged, cause):
    assert folder.check()[0] == 0
    folder.rearrange_translations(rearranged)
    code, printed = folder.check()
    assert code == 2
    assert cause in printed


@pytest.mark.parametrize("by", [1, 2, -1])
def test_a_shift_shows_in_the_numbers(tmp_path, by):
    mixed = [pair for both in zip(THINGS.items(), COUNTS.items(), strict=False) for pair in both]
    folder = Folder(tmp_path, dict(mixed))
    folder.rearrange_translations(lambda texts: texts[by:] + texts[:by])
    code, printed = folder.check()
    assert code == 2
    assert "beside another row's English" in printed


def test_numbers_that_are_spelt_out_have_not_moved(tmp_path):
    spelt = {
        f"Is it in Pair {n}?": f"Ist es im {word} Paar?"
        for n, word in enumerate(("ersten", "zweiten", "dritten"), 1)
    }
    digits = {
        f"Is it the {word} day?": f"Ist es der {n}. Tag?"
        for n, word in enumerate(("first", "second", "third"), 1)
    }
    assert Folder(tmp_path, spelt | THINGS | digits).check()[0] == 0


def test_a_shift_shows_in_options_that_have_become_questions(tmp_path):
    things = list(GERMAN)
    rows = [
        {"question": question, "options": things[2 * n : 2 * n + 2], "answer": "A", "image": png(n)}
        for n, question in enumerate(list(THINGS)[:4])
    ]
    folder = Folder(tmp_path, COUNTS)
    write(folder.english / "ai2d_en.jsonl", rows)
    folder.update()
    folder.fill(THINGS | GERMAN)
    assert folder.check("ai2d_de")[0] == 0
    folder.rearrange_translations(lambda texts: texts[:6] + texts[7:] + texts[6:7])
    assert "beside another row's English" in folder.check("ai2d_de")[1]


@pytest.mark.parametrize("column", [0, 1])
def test_whole_rows_may_be_sorted(folder, column):
    sheet = folder.open()
    for number, row in enumerate(sorted(list(sheet.values)[1:], key=lambda row: row[column]), 2):
        for place, value in enumerate(row, 1):
            sheet.cell(number, place).value = value
    folder.save()
    assert folder.check()[0] == 0
    assert folder.questions() == list(THINGS.values())


def test_an_update_moves_nothing_and_keeps_what_a_person_set(folder):
    sheet = folder.open()
    sheet.row_dimensions[2].hidden, sheet.row_dimensions[3].height = True, 50
    sheet["B2"].hyperlink = "https://example.org/dog"
    sheet["B21"], sheet["L2"], sheet["L22"] = None, "=LEN(B3)", "checked so far"
    sheet.merge_cells("L3:L4")
    red, bold = InlineFont(color="FFFF0000"), InlineFont(b=True)
    sheet["B3"] = CellRichText(TextBlock(red, "Ist"), " ", TextBlock(bold, "ein Baum auf dem Bild?"))
    folder.save()
    folder.write_english(["Is there a cat in the image?", *THINGS])
    folder.update()
    sheet = folder.open()
    assert [cell.value for cell in sheet["A"][1:]] == [*THINGS, None, "Is there a cat in the image?"]
    assert (sheet.row_dimensions[2].hidden, sheet.row_dimensions[3].height) == (True, 50)
    assert (sheet["B2"].hyperlink.target, sheet["L2"].value) == ("https://example.org/dog", "=LEN(B3)")
    assert (str(sheet["B3"].value), sheet["B3"].value[2].font.b) == (THINGS[TREE], True)
    assert (sheet["C21"].value, sheet["L22"].value) == ("untranslated", "checked so far")


def test_no_backup_is_overwritten_and_a_link_stays(folder, tmp_path):
    shared = folder.path.rename(tmp_path / "shared.xlsx")
    shared.chmod(0o660)
    folder.path.symlink_to(shared)
    versions = []
    for count in range(1, 4):
        versions.append(shared.read_bytes())
        folder.write_english([*THINGS, *list(COUNTS)[:count]])
        folder.update()
    names = ("de.xlsx.bak", "de.xlsx.2.bak", "de.xlsx.3.bak")
    assert [(folder.out / name).read_bytes() for name in names] == versions
    assert (folder.path.readlink(), shared.stat().st_mode & 0o777) == (shared, 0o660)
    assert openpyxl.load_workbook(shared).active.max_row == 24


def test_struck_text_is_no_part_of_a_translation(folder):
    sheet, struck = folder.open(), InlineFont(strike=True)
    sheet["B2"] = CellRichText("Ist ein ", TextBlock(struck, "Köter"), " Hund auf dem Bild?")
    sheet["B3"].font = Font(strike=True)
    folder.save()
    assert folder.questions()[0] == THINGS[DOG]
    assert "untranslated: 1" in folder.check()[1]
    with standin(translator()) as server:
        folder.update("--model", "pretender", "--base-url", server.url)
    assert len(server.bodies) == 1
    assert folder.check()[0] == 0
    assert folder.questions()[0] == THINGS[DOG]
    assert "Köter" in str(folder.open()["B2"].value)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_keeps_the_table_and_the_struck_text(folder, tmp_path):
    folder.open()["B2"] = CellRichText(
        "Ist ein ", TextBlock(InlineFont(strike=True), "Köter "), "Hund auf dem Bild?"
    )
    folder.save()
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path, folder.path]
    subprocess.run(["soffice", profile, *convert], check=True, capture_output=True)
    (tmp_path / "de.xlsx").replace(folder.path)
    folder.write_english([*THINGS, *COUNTS])
    folder.update()
    folder.fill(COUNTS)
    assert folder.questions() == [*THINGS.values(), *COUNTS.values()]
    assert [table.ref for table in folder.open().tables.values()] == ["A1:J27"]


def test_the_table_may_be_on_a_later_sheet_and_what_is_not_read_is_named(folder):
    folder.open()
    corrections = folder.workbook.create_sheet("corrections", 0)
    for row in (["english", "translation"], [DOG, "Ist ein Hündchen auf dem Bild?"]):
        corrections.append(row)
    folder.workbook.create_sheet("empty", 0)
    folder.save()
    for name in ("de.csv", "de (1).xlsx", "reviewed_de.xlsx", "design.csv", "nl.xlsx"):
        (folder.out / name).touch()
    assert folder.questions() == list(THINGS.values())
    for printed in (folder.check()[1], folder.update(), str(load("pope_de", folder.data).source["notes"])):
        assert "the sheet 'corrections', de (1).xlsx, de.csv, reviewed_de.xlsx" in printed.replace("\\'", "'")
        assert not any(name in printed for name in ("empty", "design", "nl.xlsx"))


def test_a_reviewed_row_whose_english_was_mended_is_named(tmp_path):
    folder = Folder(tmp_path, THINGS | {"Is there a cat in the imange?": "Ist eine Katze auf dem Bild?"})
    folder.write_english([*THINGS, "Is there a cat in the image?"])
    with standin(translator()) as server:
        printed = folder.update("--model", "pretender", "--base-url", server.url)
    assert "no longer among the texts to translate: rows 22" in printed
    assert folder.open()["C22"].value.startswith("outdated")
    assert "rows 22" in folder.check()[1]


def run(folder, tasks):
    with standin(lambda _: completion("yes")) as server:
        model = "model", "--base-url", server.url
        data = "--data", folder.data, "--tasks", tasks
        code, printed, error = mvlm("run", *model, *data, "--out", folder.out.parent / "run")
    return code, " ".join((printed + error).split()), json.dumps(server.bodies)


def test_a_task_with_many_empty_cells_is_refused_before_the_model_is_asked(folder):
    folder.fill({DOG: None, TREE: None})
    code, printed, sent = run(folder, "pope_en,pope_de")
    assert code == 2
    assert "2 of 20 rows cannot be scored" in printed
    assert "in the image" not in sent


def test_a_few_rows_with_an_empty_cell_leave_the_score_and_are_counted(folder):
    folder.fill({DOG: None})
    code, printed, sent = run(folder, "pope_de")
    assert code == 0, printed
    assert DOG not in sent
    assert "64.3" in printed  # the F1 of always yes, where 9 of the other 19 golds are yes
    assert "1 of 20 rows have an empty workbook cell" in printed
    assert folder.check()[0] == 1


def test_a_pair_leaves_the_score_whole(folder):
    rows = [
        {"question": question, "answer": ("yes", "no")[n % 2], "category": "existence", "image": png(n // 2)}
        for n, question in enumerate(THINGS)
    ]
    write(folder.english / "mme_en.tsv", rows)
    folder.update()
    folder.fill({DOG: None})
    code, printed, sent = run(folder, "mme_de")
    assert code == 0, printed
    assert THINGS[TREE] not in sent
    assert "paired questions, that makes 2" in printed


def test_a_stray_cell_at_the_sheets_end_costs_nothing(folder):
    folder.open()["J1048576"] = " "
    folder.save()
    folder.write_english([*THINGS, *COUNTS])
    folder.update()
    assert folder.open()["A22"].value == next(iter(COUNTS))
    folder.workbook["translation"]["B22"] = "Sind 7 Hunde auf dem Bild?"
    folder.save()
    assert "untranslated: 5" in folder.check()[1]


def test_a_full_disk_is_one_line_and_leaves_the_workbook(folder):
    pytest.importorskip("resource")
    folder.write_english([*THINGS, *COUNTS])
    before = {file: file.read_bytes() for file in folder.out.iterdir()}
    program = (
        "import resource; from lmeval_mvlm.cli import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)); main()"
    )
    arguments = ["translate", "--to", "de", "--out", folder.out]
    done = subprocess.run(
        [sys.executable, "-B", "-c", program, *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert "File too large" in done.stderr
    assert {file: file.read_bytes() for file in folder.out.iterdir()} == before


def test_the_data_file_has_no_local_path_and_moves_with_its_data(tmp_path):
    Folder(tmp_path / "here", THINGS)
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert 'default: "../english"' in (moved / "out/data.yaml").read_text()
    assert mvlm("check", "--data", moved / "out/data.yaml")[0] == 0


def test_an_escape_of_the_file_format_stays_text_through_updates(tmp_path):
    folder = Folder(tmp_path, THINGS)
    folder.write_english([*THINGS, "Is there a cat_x000D_ here?"])
    folder.update()
    folder.write_english([*THINGS, "Is there a cat_x000D_ here?", *COUNTS])
    folder.update()
    assert "untranslated: 7" in folder.update()


def test_a_workbook_of_an_earlier_release_can_be_updated(tmp_path):
    out = shutil.copytree(Path(__file__).parent.parent / "stored/release-0.2/translation", tmp_path / "out")

    def checked():
        return json.loads(mvlm("check", "--data", out / "data.yaml", "--tasks", "pope_de", "--json")[1])

    before, rows = checked(), list(openpyxl.load_workbook(out / "de.xlsx").active.values)
    assert mvlm("translate", "--to", "de", "--tasks", "pope,ai2d", "--out", out)[0] == 0
    sheet = openpyxl.load_workbook(out / "de.xlsx").active
    assert [row[:9] for row in sheet.values][: len(rows)] == rows
    assert [table.ref for table in sheet.tables.values()] == [f"A1:J{sheet.max_row}"]
    assert checked() == before

import json
import shutil
import subprocess
import sys
import threading
from datetime import date

import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.backends.standin import completion, standin
from tests.data.tables import data_file, load, png, refusal, write
from tests.support import ScriptedModel, evaluate, mvlm
from tests.translating.pretending import asked, language_in, pretend, told, translator

THINGS = ("bear", "teddy bear", "dog", "kitten")
BEAR, TEDDY, DOG, CAT = (f"Is there a {thing} in the image?" for thing in THINGS)
BOILS = "Which liquid boils at 78.4 degrees?"


@pytest.fixture
def data(tmp_path):
    questions = [f"{it} Please answer yes or no." for it in (BEAR, DOG, TEDDY, CAT)] * 3
    pope = [
        {"index": 900 + n, "question": it, "answer": ("yes", "no")[n % 2], "image": png(n // 2)}
        for n, it in enumerate(questions)
    ]
    options = ["pure water", "alcohol", "H2O2"]
    mmbench = [
        {"index": 7 + n * 10**6, "question": BOILS, "hint": "Look at the table.\nThen choose."}
        | dict(zip("ABC", options[n:] + options[:n], strict=True))
        | {"answer": "BAC"[n], "image": png(9)}
        for n in range(3)
    ]
    write(tmp_path / "english" / "pope_en.tsv", pope)
    write(tmp_path / "english" / "mmbench_en.tsv", mmbench)
    return tmp_path / "english"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def arguments(data, out, server=None, to="pl"):
    model = ("--model", "pretender", "--base-url", server.url) if server else ()
    return "translate", "--to", to, "--data", data, "--out", out, *model


def translate(data, out, *mistake, to="pl"):
    """The bodies of the requests that it took."""
    with standin(translator(*mistake)) as server:
        code, _, err = mvlm(*arguments(data, out, server, to))
    assert code == 0, err
    return server.bodies


def rows(out, code="pl"):
    header, *body = openpyxl.load_workbook(out / f"{code}.xlsx").worksheets[0].values
    return {row[0]: dict(zip(header, row, strict=True)) for row in body}


def edit(out, english, **cells):
    workbook = openpyxl.load_workbook(out / "pl.xlsx")
    header, *body = workbook.active.rows
    row = next(row for row in body if row[0].value == english)
    for name, cell in zip(header, row, strict=True):
        cell.value = cells.get(name.value, cell.value)
    workbook.save(out / "pl.xlsx")


def check(out, task):
    code, text, _ = mvlm("check", "--data", out / "data.yaml", "--tasks", task, "--json")
    return code, {(it["kind"], it["id"]) for it in json.loads(text)[task]["faults"]}


def items(out, task="pope_pl"):
    return load(task, out / "data.yaml").items


def always(english, wrong):
    return lambda body, good: good | {part: wrong for part, it in asked(body).items() if it == english}


def test_each_text_is_sent_once_and_nothing_else_is(data, out):
    bodies = translate(data, out)
    choice = {"question": BOILS, "hint": "Look at the table.\nThen choose."}
    choice |= {"option A": "pure water", "option B": "alcohol"}
    expected = [choice, *({"question": it} for it in (BEAR, CAT, DOG, TEDDY))]
    assert sorted(map(asked, bodies), key=str) == sorted(expected, key=str)
    assert not any(it in json.dumps(bodies) for it in ("900", "image_url", "yes or no"))
    rotations, english = items(out, "mmbench_pl"), items(out, "mmbench_en")
    assert rotations[1].options == (pretend("alcohol", "pl"), "H2O2", pretend("pure water", "pl"))
    assert [(it.id, it.gold, it.image) for it in rotations] == [(it.id, it.gold, it.image) for it in english]
    assert mvlm("check", "--data", out / "data.yaml")[0] == 0
    written = (out / "pl.xlsx").read_bytes()
    assert translate(data, out) == []
    assert (out / "pl.xlsx").read_bytes() == written


def test_further_options_are_asked_with_their_questions_translation(tmp_path, out):
    both = [["the orange", "the pear"], ["the pear", "the plum"]]
    table = [{"question": "Which is ripe?", "options": it, "answer": "A", "image": png()} for it in both]
    write(tmp_path / "ai2d_en.jsonl", table)
    _, second = translate(tmp_path, out)
    assert asked(second) == {"option B": "the plum"}
    assert pretend("Which is ripe?", "pl") in told(second)


@pytest.mark.parametrize(
    ("english", "wrong", "kind", "reason"),
    [
        (TEDDY, pretend(BEAR, "pl"), "meanings_merged", "for both"),
        ("alcohol", pretend("pure water", "pl"), "options_identical", "'pure water' and 'alcohol'"),
        ("alcohol", "", "untranslated", "option B was not in"),
        (BOILS, "Która ciecz wrze w 87,4 stopniach?", "number_changed", "lacks 78.4"),
        (DOG, "Tak, na obrazie jest pies.", "not_a_translation", "answers the question"),
    ],
)
def test_a_fault_is_asked_again_with_its_reason_and_then_flagged(data, out, english, wrong, kind, reason):
    bodies = translate(data, out, always(english, wrong))
    tries = [told(body) for body in bodies if english in asked(body).values()]
    assert [reason in it for it in tries] == [False, True, True]
    assert kind in rows(out)[english]["flags"]
    assert next(iter(rows(out).values()))["flags"]
    code, faults = check(out, "pope_pl" if english in (TEDDY, DOG) else "mmbench_pl")
    assert (code, {kind for kind, _ in faults}) == (1, {kind})

    def once(body, good):
        return good if "attempt 2" in told(body) else always(english, wrong)(body, good)

    translate(data, out, once)
    assert not any(row["flags"] for row in rows(out).values())


@pytest.mark.parametrize(
    "form", ["<think>{{hm}}</think>{json}", "Sure:\n```json\n{json}\n```\nAnything else?", "{bare}"]
)
def test_replies_as_models_wrap_them(data, out, form):
    (data / "mmbench_en.tsv").unlink()
    translate(
        data, out, lambda _, good: completion(form.format(json=json.dumps(good), bare=good["question"]))
    )
    assert items(out)[0].question == pretend(BEAR, "pl")


def test_a_cut_or_refused_reply_is_no_translation(data, out):
    def failing(body, good):
        replies = {DOG: completion("Czy na obrazie?", "length"), CAT: (400, {"error": "not cats"})}
        return replies.get(asked(body).get("question"), good)

    with standin(translator(failing)) as server:
        _, printed, _ = mvlm(*arguments(data, out, server))
    assert "untranslated: 2" in printed
    assert "not cats" in printed
    written = [rows(out)[english]["translation"] for english in (BEAR, DOG, TEDDY, CAT)]
    assert written == [pretend(BEAR, "pl"), None, pretend(TEDDY, "pl"), None]
    assert "6 of 12 rows cannot be scored" in refusal("pope_pl", out / "data.yaml")


def test_flagged_rows_are_scored_and_leave_the_gap_and_the_report_names_the_source(data, out, tmp_path):
    translate(data, out, always(DOG, DOG))
    edit(out, CAT, translation="Czy na obrazie jest kot? Odpowiedz tak lub nie.")

    def reply(request):
        fooled = request.task_name == "pope_pl" and DOG in request.args[0]
        return "yes" if fooled else request.doc["gold"]

    model = ScriptedModel(reply)
    results = evaluate(model, ["pope_en", "pope_pl"], str(out / "data.yaml"), output=tmp_path / "run")
    assert "<image>Czy na obrazie jest kot? Odpowiedz tak lub nie." in [it[0] for it in model.asked]
    assert results["results"]["pope_pl"]["acc,multilingual"] == 0.75
    facts = results["configs"]["pope_pl"]["metadata"]["source"]["translation"]
    assert facts == {"models": ["pretender"], "edited_rows": 3, "flagged": ["901", "905", "909"]}
    report = " ".join(mvlm("report", tmp_path / "run")[1].split())
    assert "own translation, made by pretender, not the paper's" in report
    assert "edited 3 of its 12 rows, and the checks flag 3" in report
    assert "gap: PL 3 " in report


def test_an_edit_is_judged_but_never_replaced_and_approval_clears_its_flag(data, out):
    translate(data, out)
    edit(out, DOG, translation="Pies na obrazie")
    edit(out, CAT, translation=None)
    assert list(map(asked, translate(data, out))) == [{"question": CAT}]
    assert items(out)[1].question == "Pies na obrazie"
    assert check(out, "pope_pl") == (1, {("not_a_translation", it) for it in ("901", "905", "909")})
    edit(out, DOG, approved=" Yes", flags=rows(out)[DOG]["flags"] + "\nasked a colleague")
    assert check(out, "pope_pl") == (0, set())
    mvlm(*arguments(data, out))
    assert rows(out)[DOG]["flags"] == "asked a colleague"


def test_an_edit_that_is_saved_while_the_model_works_is_kept(data, out):
    mvlm(*arguments(data, out))

    def editing(body, good):
        if asked(body)["question"] == DOG:
            edit(out, DOG, translation="Czy jest tu pies?")
        return good

    translate(data, out, editing)
    assert [it.question for it in items(out)[:2]] == [pretend(BEAR, "pl"), "Czy jest tu pies?"]


def test_an_open_workbook_is_left_alone_and_the_replies_wait(data, out):
    mvlm(*arguments(data, out))
    (out / "~$pl.xlsx").touch()
    with standin(translator()) as server:
        code, _, err = mvlm(*arguments(data, out, server))
    assert (code, "is open in a spreadsheet" in err) == (2, True)
    assert not any(server.url.encode() in it.read_bytes() for it in out.rglob("*.*"))
    (out / "~$pl.xlsx").unlink()
    assert translate(data, out) == []
    assert check(out, "pope_pl") == (0, set())


def test_a_reviewers_own_layout_and_notes_survive(data, out):
    translate(data, out)
    before = items(out), items(out, "mmbench_pl")
    header, *body = openpyxl.load_workbook(out / "pl.xlsx").active.values
    workbook = openpyxl.Workbook()
    for row in [["Przegląd"], [], ["mine", *(f" {it.upper()}" for it in header)], []]:
        workbook.active.append(row)
    for row in sorted(body, key=str):
        workbook.active.append([f"on {row[0]}", row[0].replace("\n", "\r\n") + " ", *row[1:]])
        workbook.active.cell(workbook.active.max_row, 3).comment = Comment(row[0], "me")
    workbook.create_sheet("glossary").append(["bear", "niedźwiedź"])
    workbook.save(out / "pl.xlsx")
    assert (items(out), items(out, "mmbench_pl")) == before

    workbook.active.cell(workbook.active.max_row, 3).value = None
    workbook.save(out / "pl.xlsx")
    mvlm(*arguments(data, out))
    workbook = openpyxl.load_workbook(out / "pl.xlsx")
    assert (workbook.active["A1"].value, workbook["glossary"]["B1"].value) == ("Przegląd", "niedźwiedź")
    mine, english, translation, flags = workbook.active[4 + len(body)][:4]
    assert (mine.value, english.value, flags.value) == ("on pure water", "pure water ", "untranslated")
    assert translation.comment.text == "pure water"
    assert workbook.active.max_row == 4 + len(body)


def test_workbooks_that_would_give_a_wrong_task_are_refused(data, out):
    translate(data, out)
    good, table = (out / "pl.xlsx").read_bytes(), rows(out)
    cases = {
        "has become a date": {DOG: {"translation": date(2027, 5, 1)}},
        "a formula or an error": {DOG: {"translation": "=GOOGLETRANSLATE(A2)"}},
        "Write yes, or nothing": {DOG: {"approved": "maybe"}},
        "differently": {DOG: {"english": CAT, "seal": None}},
        "beside another row's English": {
            one: {"translation": table[other]["translation"]}
            for one, other in ((DOG, CAT), (CAT, BEAR), (BEAR, DOG))
        },
    }
    for cause, edits in cases.items():
        (out / "pl.xlsx").write_bytes(good)
        for english, cells in edits.items():
            workbook = openpyxl.load_workbook(out / "pl.xlsx")
            row = list(table).index(english) + 2
            for name, value in cells.items():
                cell = workbook.active.cell(row, list(table[english]).index(name) + 1)
                cell.style, cell.value = "Normal", value
            workbook.save(out / "pl.xlsx")
        assert cause in refusal("pope_pl", out / "data.yaml")
    (out / "pl.xlsx").write_bytes(good[:500])
    code, _, err = mvlm(*arguments(data, out))
    assert (code, "does not open as a workbook" in err) == (2, True)
    assert (out / "pl.xlsx").read_bytes() == good[:500]


def test_without_a_model_the_workbook_is_for_a_translator(data, out):
    assert mvlm(*arguments(data, out))[0] == 0
    assert {row["translation"] for row in rows(out).values()} == {None}
    assert rows(out)[DOG]["used_in"] == "pope: question of 901, 905, 909"
    assert check(out, "pope_pl")[0] == 1
    assert "translates nothing" in refusal("pope_pl", out / "data.yaml")
    for english in (BEAR, TEDDY, DOG, CAT):
        edit(out, english, translation=pretend(english, "pl"))
    assert check(out, "pope_pl") == (0, set())
    note = load("pope_pl", out / "data.yaml").source["notes"][0]
    assert "edited 12 of its 12 rows" in note
    assert "made by" not in note


ODD = ["=SUM(one, two)", "#N/A here", "@home\x07 now", "true", "+ plus\n  minus"]


def translate_odd_texts(data, out):
    write(data / "ai2d_en.jsonl", [{"question": "Which one?", "options": ODD, "answer": "A", "image": png()}])
    said = dict(
        zip((f"option {it}" for it in "ABCDE"), ["=1+1", "#N/A", "a\x07b", "007", "1/2"], strict=True)
    )
    translate(data, out, lambda body, good: good | said if "true" in asked(body).values() else good)
    return tuple(said.values())


def test_cell_text_stays_text(data, out):
    said = translate_odd_texts(data, out)
    cells = [it for row in openpyxl.load_workbook(out / "pl.xlsx").active.rows for it in row if it.value]
    assert {it.data_type for it in cells} == {"s"}
    assert items(out, "ai2d_pl")[0].options == said


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_saves_the_same_tasks(data, out, tmp_path):
    translate_odd_texts(data, out)

    def tasks():
        loaded = [load(f"{name}_pl", out / "data.yaml") for name in ("pope", "mmbench", "ai2d")]
        return [(it.items, it.source) for it in loaded]

    before, profile = tasks(), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path, out / "pl.xlsx"]
    subprocess.run(["soffice", profile, *convert], check=True, capture_output=True)
    (tmp_path / "pl.xlsx").replace(out / "pl.xlsx")
    assert tasks() == before


def test_a_killed_run_repeats_only_what_was_in_flight(tmp_path, out):
    questions = [{"question": f"Are there {n} dogs?", "answer": "no", "image": png()} for n in range(60)]
    write(tmp_path / "pope_en.tsv", questions)
    enough = threading.Event()

    def counting(_, good):
        if len(server.bodies) > 40:
            enough.set()
            process.wait()
        return good

    with standin(translator(counting)) as server:
        command = [sys.executable, "-c", "from lmeval_mvlm.cli import main; main()"]
        process = subprocess.Popen(
            [*command, *arguments(tmp_path, out, server), "--model-args=concurrency=4"]
        )
        assert enough.wait(120)
        process.kill()
        process.wait()
    assert 20 <= len(translate(tmp_path, out)) <= 24
    assert check(out, "pope_pl") == (0, set())


def test_later_calls_add_to_the_folder_and_other_tasks_come_from_the_same_data(data, out, tmp_path):
    write(data / "mine.tsv", [{"question": "Ein Hund?", "answer": "ja", "image": png()}])
    source = data_file(tmp_path, "default: english\npope_de: {file: english/mine.tsv}")
    assert mvlm(*arguments(source, out), "--tasks", "pope")[0] == 0
    with (out / "data.yaml").open("a") as file:
        file.write("# my remark")
    assert mvlm("translate", "--to", "Russian, PL", "--out", out)[0] == 0
    assert "# my remark\n" in (out / "data.yaml").read_text()
    translate(source, out, to="pl,ru")
    moved = out.rename(tmp_path / "moved")
    assert [len(items(moved, it)) for it in ("pope_ru", "mmbench_pl", "pope_de")] == [12, 3, 1]


def test_a_translation_of_the_sample_is_marked_as_a_sample(out):
    with standin(translator()) as server:
        mvlm(*arguments("sample", out, server), "--tasks", "pope")
    results = evaluate(ScriptedModel(lambda _: "tak"), "pope_pl", str(out / "data.yaml"))
    assert results["configs"]["pope_pl"]["metadata"]["sample"] is True


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--to", "en"], "other than English"),
        (["--to", "xx"], "Unknown language"),
        (["--model", "m"], "both --model and --base-url"),
        (["--tasks", "mme"], "no file for mme_en"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(data, out, more, cause):
    code, _, err = mvlm(*arguments(data, out), *more)
    assert (code, cause in err, out.exists()) == (2, True, False)


def test_a_users_own_data_file_is_not_overwritten(data, tmp_path):
    own = data_file(tmp_path, "default: english\n")
    code, _, err = mvlm(*arguments(data, tmp_path))
    assert (code, "not written by" in err, own.read_text()) == (2, True, "default: english\n")


def test_the_real_items_in_two_scripts(real_data, out, tmp_path):
    def lines(code):
        files = sorted((real_data / "translated_pope").glob(f"*_{code}.json"))
        return [json.loads(line)["text"] for file in files for line in file.read_bytes().splitlines()]

    german = dict(zip(lines("en"), lines("de"), strict=True))

    def replaying(body, good):
        real = language_in(body).code == "de" and german.get(asked(body).get("question"))
        return {"question": real} if real else good

    translate(real_data / "items", out, replaying, to="de,ru")
    code, printed, _ = mvlm("check", "--data", out / "data.yaml", "--tasks", "mvlm_de,mvlm_ru")
    assert code == 0, printed
    assert {it.question for it in items(out, "pope_de")} <= set(german.values())
    quoted = [it.question.split('"')[1] for it in items(out, "mme_en") if it.category == "OCR"]
    assert [it.question.split('"')[1] for it in items(out, "mme_ru") if it.category == "OCR"] == quoted


def test_options_are_not_taken_from_a_reply_that_drops_one_or_echoes_the_question(data, out, tmp_path):
    def relettered(body, good):
        first = "attempt" not in told(body) and "option B" in good
        return (
            {"question": good["question"], "hint": good["hint"], "option A": good["option B"]}
            if first
            else good
        )

    def echoed(body, good):
        return good if "attempt" in told(body) else asked(body)

    translate(data, out)
    for mistake in (relettered, echoed):
        translate(data, folder := tmp_path / mistake.__name__, mistake)
        assert items(folder, "mmbench_pl")[0].options == items(out, "mmbench_pl")[0].options


@pytest.mark.parametrize("reply", ['{"option A": "woda"}', '{"error": "cannot"}', "Przepraszam."])
def test_a_single_option_must_come_under_its_own_key(data, out, reply):
    translate(data, out)
    edit(out, "alcohol", translation=None)
    translate(data, out, lambda *_: completion(reply))
    assert rows(out)["alcohol"]["flags"] == "untranslated"


@pytest.mark.parametrize("harm", ["english", "machine", "shift"])
def test_a_workbook_whose_rows_have_come_apart_is_refused(data, out, harm):
    translate(data, out)
    workbook = openpyxl.load_workbook(out / "pl.xlsx")
    sheet = workbook.active
    if harm == "english":
        sheet["A2"], sheet["A3"] = sheet["A3"].value, sheet["A2"].value
    elif harm == "machine":
        sheet["H1"] = "notes"
    else:
        for row in range(2, sheet.max_row + 1):
            sheet[f"B{row}"] = sheet[f"B{row + 1}"].value if row < 5 else f"Nowy {row}"
    workbook.save(out / "pl.xlsx")
    causes = {
        "english": "the English in row 2",
        "machine": "`model` or `machine`",
        "shift": "beside another row",
    }
    assert causes[harm] in refusal("pope_pl", out / "data.yaml")


def test_other_english_data_does_not_take_over_a_folder(data, out):
    translate(data, out)
    code, _, said = mvlm(*arguments("sample", out, to="ru"))
    assert (code, "takes its English from" in said, len(items(out, "pope_en"))) == (2, True, 12)


@pytest.mark.parametrize("escaped", [False, True])
def test_latex_is_kept_whether_or_not_the_model_escapes_it(tmp_path, out, escaped):
    formula = r"\(\frac{a}{b} \times \sqrt{c} \neq \beta \, \rho\)"
    row = {"question": f"Look.\nIs it {formula}?", "answer": "no", "image": png()}
    write(tmp_path / "pope_en.tsv", [row])
    written = formula.replace("\\", "\\\\") if escaped else formula
    translate(tmp_path, out, lambda *_: completion(f'{{"question": "Patrz.\\nCzy to {written}?"}}'))
    assert items(out)[0].question == f"Patrz.\nCzy to {formula}?"
    assert check(out, "pope_pl") == (0, set())


def test_a_translator_needs_no_system_role(data, out):
    def strict(body, good):
        roles = {message["role"] for message in body["messages"]}
        return good if roles == {"user"} else (400, {"error": "System role not supported"})

    translate(data, out, strict)
    assert check(out, "pope_pl") == (0, set())


def test_a_server_that_refuses_every_request_fails_the_command(data, out):
    with standin(translator(lambda *_: (400, {"error": "no such template"}))) as server:
        code, printed, error = mvlm(*arguments(data, out, server))
    assert code == 1
    assert "no such template" in printed + error

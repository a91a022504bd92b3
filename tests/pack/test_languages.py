"""The shipped languages and a user's own, through the tasks."""

from pathlib import Path

import pytest

from lmeval_mvlm import read_choice, read_yes_no
from lmeval_mvlm.pack import languages as shipped
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.languages import get_language, languages
from tests.data.tables import changed, load, load_rows, write, yes_no_rows
from tests.support import ScriptedModel, evaluate, mvlm

EXAMPLE = Path(__file__).parents[2] / "docs" / "pt.yml"
ANIMALS = ["cat", "dog", "bird"]
# Yes, no, and a choice with its letter and text.
SENTENCES = {
    "en": ("Yes, it is.", "No, it is not.", "The correct answer is {}. {}."),
    "de": ("Ja, das stimmt.", "Nein, das stimmt nicht.", "Die richtige Antwort ist {}: {}."),
    "es": ("Sí, así es.", "No, no es así.", "La respuesta correcta es la {}: {}."),
    "fr": ("Oui, c'est le cas.", "Non, ce n'est pas le cas.", "La bonne réponse est {} : {}."),
    "it": ("Sì, è così.", "No, non è così.", "La risposta corretta è {}: {}."),
    "pt": ("Sim, é verdade.", "Não, não é verdade.", "A resposta correta é {}: {}."),
    "nl": ("Ja, dat klopt.", "Nee, dat klopt niet.", "Het juiste antwoord is {}: {}."),
    "pl": ("Tak, to prawda.", "Nie, to nieprawda.", "Poprawna odpowiedź to {}: {}."),
    "ru": ("Да, это так.", "Нет, это не так.", "Правильный ответ — {}: {}."),
    "uk": ("Так, це правда.", "Ні, це не так.", "Правильна відповідь — {}: {}."),
    "el": ("Ναι, έτσι είναι.", "Όχι, δεν είναι έτσι.", "Η σωστή απάντηση είναι η {}: {}."),
    "tr": ("Evet, öyle.", "Hayır, öyle değil.", "Doğru cevap {} seçeneğidir: {}."),
    "ar": ("نعم، هذا صحيح.", "لا، هذا غير صحيح.", "الإجابة الصحيحة هي {}: {}."),
    "he": ("כן, זה נכון.", "לא, זה לא נכון.", "התשובה הנכונה היא {}: {}."),
    "hi": ("हाँ, यह सही है।", "नहीं, ऐसा नहीं है।", "सही उत्तर {} ({}) है।"),
    "zh": ("是的，没错。", "不是，并非如此。", "正确答案是{}：{}。"),
    "ja": ("はい、その通りです。", "いいえ、違います。", "正解は{}（{}）です。"),
    "ko": ("네, 그렇습니다.", "아니요, 그렇지 않습니다.", "정답은 {}({})입니다."),
    "vi": ("Có, đúng vậy.", "Không, không phải vậy.", "Đáp án đúng là {}: {}."),
    "th": ("ใช่ ถูกต้องแล้ว", "ไม่ใช่ ไม่เป็นเช่นนั้น", "คำตอบที่ถูกต้องคือ {} {}"),
}
INDONESIAN = """
code: id
name: Indonesian
prompt:
  hint: "Petunjuk:"
  question: "Pertanyaan:"
  options: "Pilihan:"
  select: Pilih jawaban yang benar.
  yes_no: Jawab ya atau tidak.
  instruction_openers: [jawab]
  yes: [ya]
  no: tidak
reader:
  yes: [ya]
  no: [tidak]
"""


def perfect(request):
    yes, no, choice = SENTENCES[request.doc["language"]]
    gold = request.doc["gold"]
    if not request.doc["options"]:
        return yes if gold == "yes" else no
    return choice.format(gold, request.doc["options"]["ABCD".index(gold)])


@pytest.fixture
def add(tmp_path, monkeypatch):
    def name_file(text):
        (tmp_path / "own.yml").write_text(text, encoding="utf-8")
        monkeypatch.setenv("MVLM_LANGUAGES", str(tmp_path / "own.yml"))

    return name_file


@pytest.mark.parametrize(("prompt", "benchmarks"), [("native", "mmbench mme"), ("short", "scienceqa pope")])
def test_a_perfect_model_that_answers_in_sentences_gets_full_marks(prompt, benchmarks):
    tasks = [f"{name}_{code}" for name in benchmarks.split() for code in languages()]
    results = evaluate(ScriptedModel(perfect), tasks, prompt=prompt, bootstrap_iters=0)["results"]
    marks = {
        task: scores.get("acc,multilingual") or scores["score,multilingual"] / 2800
        for task, scores in results.items()
    }
    assert marks == dict.fromkeys(tasks, 1)
    assert len(tasks) == 40


@pytest.mark.parametrize(
    "file", sorted(Path(shipped.__file__).parent.glob("*.yml")), ids=lambda file: file.stem
)
def test_a_shipped_file_passes_the_checks_of_a_users_own(file, monkeypatch):
    own = get_language(file.stem)
    monkeypatch.setenv("MVLM_LANGUAGES", str(file))
    assert get_language(file.stem) is not own
    assert get_language(file.stem).sample.keys() == get_language("en").sample.keys()


@pytest.mark.parametrize("prompt", ["native", "short"])
def test_the_manuals_example_gives_a_perfect_model_full_marks(prompt, tmp_path, monkeypatch):
    monkeypatch.setenv("MVLM_LANGUAGES", str(EXAMPLE))
    write(tmp_path / "pope_pt.tsv", yes_no_rows(4, "Há uma coisa {}?"))
    results = evaluate(ScriptedModel(perfect), "pope_pt", str(tmp_path), prompt)["results"]
    assert results["pope_pt"]["f1,multilingual"] == 1
    assert read_choice("A resposta correta é B.", ANIMALS, "pt") == "B"


def test_a_minimal_file_reads_a_sentence_with_one_letter(add):
    add(INDONESIAN)
    assert read_choice("Jawaban yang benar adalah B.", ANIMALS, "id") == "B"
    assert read_choice("Jawabannya tidak A.", ANIMALS, "id") is None
    replies = ["Ya, ada anjing.", "Tidak, tidak ada anjing.", "Tidak tahu.", "Yes"]
    assert [read_yes_no(reply, "id") for reply in replies] == ["yes", "no", None, "yes"]


def test_a_file_needs_no_reader_section(add):
    add(INDONESIAN.partition("reader:")[0])
    assert read_yes_no("Ya, ada.", "id") == "yes"


def test_an_added_language_moves_no_other_reading(add):
    add(INDONESIAN)
    assert [read_yes_no("Tidak.", code) for code in ("id", "es", "pt")] == ["no", None, None]


def test_a_file_replaces_a_shipped_language_in_its_own_tasks_only(add):
    add(INDONESIAN.replace("code: id", "code: de"))
    assert [read_yes_no("Tidak.", code) for code in ("de", "fr")] == ["no", None]
    assert read_yes_no("Nein, leider.", "fr") == "no"


def test_the_short_prompt_names_what_a_file_lacks(add, tmp_path):
    add(INDONESIAN)
    write(tmp_path / "pope_id.tsv", yes_no_rows(2, "Ada benda {}?"))
    with pytest.raises(InputError, match=r"Indonesian language file has no `prompt\.short`"):
        evaluate(ScriptedModel(perfect), "pope_id", str(tmp_path), "short")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  no: [tidak]", "  anwser: [jawaban]", "Unknown key 'anwser'. Did you mean 'answer'"),
        ("  no: [tidak]", "  no: tidak", "`reader.no` must be a list"),
        ("  no: [tidak]", "  no: [[tidak]]", "`reader.no`"),
        ("reader:\n  yes: [ya]\n  no: [tidak]", "reader: [ya]", "`reader`"),
        ("  no: tidak", "  no: [tidak, ya]", "'ya' is not read as no"),
        ("  no: tidak", "  no: []", "`prompt.no`"),
        ("  no: tidak", "  no: tidak\n  short: x", "`prompt.short`"),
        ("[jawab]", "[tolong]", "`prompt.yes_no` is not recognised"),
        ("Pilih jawaban yang benar.", "[a, b]", "`prompt.select`"),
        ("code: id", "code: Indo", "`code` must look like"),
        ("code: id", "code: id\ncode_page: cp0", "must be an encoding"),
        ("  hint:", "  hnt:", "Unknown key 'hnt'. Did you mean 'hint'"),
        ("name:", "colour: red\nname:", "Unknown key 'colour'"),
        ("reader:", "sample:\n  exist: Ada {}?\nreader:", "Unknown key 'exist'. Did you mean 'exists'"),
        ("  no: tidak", "  no: tidak\n  short: {hnt: x}", "Unknown key 'hnt'"),
        ('  hint: "Petunjuk:"\n', "", "`prompt` has no `hint`"),
        ("name: Indonesian\n", "", "the file has no `name`"),
        pytest.param("  no: [tidak]", "  no: " + "[" * 600 + "]" * 600, "nested too deeply", id="deep"),
        ("name:", "aliases: Bahasa\nname:", "`aliases` must be a list"),
        ("  no: [tidak]", "  no: [bukan]\n  no: [tidak]", "gives `no` a second time"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(add, old, new, cause):
    add(INDONESIAN.replace(old, new))
    code, _, message = mvlm("tasks")
    assert cause in " ".join(message.split())
    assert code == 2


def test_two_files_for_one_language_are_an_error(tmp_path, monkeypatch):
    for name in ("a.yml", "b.yml"):
        (tmp_path / name).write_text(INDONESIAN, encoding="utf-8")
    monkeypatch.setenv("MVLM_LANGUAGES", str(tmp_path))
    with pytest.raises(InputError, match="another file has the code 'id'"):
        languages()


@pytest.mark.parametrize(
    ("code", "yes", "no"),
    [("hi", "हाँ", "नहीं."), ("th", "ใช่ (yes)", "ไม่ใช่"), ("zh", "'是'", "否"), ("el", "Ναι", "ΟΧΙ")],
)
def test_translated_golds_are_read_in_any_script(tmp_path, code, yes, no):
    rows = changed(yes_no_rows(2, "Ding {}?"), answer=[yes, no])
    assert [item.gold for item in load_rows(tmp_path, f"pope_{code}", rows)] == ["yes", "no"]


def test_ordinary_names_are_not_taken_for_languages(hub):
    columns = {"image_hi_res": "a.png", "el_id": "7", "pt": "3", "th": "0.5", "question_id": "q"}
    hub.push("VillanovaAI/multi-pope", {("hi_res", "test"): yes_no_rows(2, "Ding {}?", lang="de", **columns)})
    assert [item.question for item in load("pope_de").items] == ["Ding 0?", "Ding 1?"]

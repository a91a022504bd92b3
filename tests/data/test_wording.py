"""The rules for a translation's words, as `mvlm check` applies them to anyone's data."""

import json
import tarfile

import pandas
import pytest

from tests.data.tables import data_file, png, write
from tests.support import mvlm

DOG, OCR = "Is there a dog in the image?", 'Is the word in the logo "cold drinks"?'
TITLED, NAMED = "Is this movie titled real steel (2011)?", "Is the actor in the box named Neve Campbell?"
NUMBER, KEPT, OTHER = "number_changed", "kept_text_changed", "not_a_translation"
GARBLED, MARKED = "garbled", "option_marked"
CASES = [
    ("de", "Is it 1,250.5 m long?", "Ist es 1.250,5 m lang?", None),
    ("fr", "Is it 12,000 m or 3 km?", "Est-ce 12\u202f000 m ou 3 km ?", None),
    ("ar", "Is it 36?", "هل هو ٣٦؟", None),
    ("pl", "Is it from the 19th century?", "Czy to z XIX wieku?", None),
    ("ja", "Are there two dogs in the image?", "画像には犬が2匹いますか。", None),
    ("de", "Is it 1.5?", "Ist es 15?", NUMBER),
    ("de", "Is it 7?", "Ist es 7,5?", NUMBER),
    ("de", "Does it boil at -191.5°C?", "Siedet es bei 191,5 °C?", NUMBER),
    ("de", OCR, "Steht im Logo „Cold Drinks“?", None),
    ("de", OCR, "Steht im Logo „kalte Getränke“?", KEPT),
    ("zh", TITLED, "这部电影的片名是 Real Steel（2011）吗？", None),
    ("zh", TITLED, "这部电影的片名是《铁甲钢拳》（2011）吗？", KEPT),
    ("ru", NAMED, "Актёра в рамке зовут Нив Кэмпбелл?", KEPT),
    ("ru", "Is part B above part A?", "Часть Б выше части A?", KEPT),
    ("de", "Is the T-shirt the man's or the boy's?", "Gehört das Hemd dem Mann oder dem Jungen?", None),
    ("de", "Is this H2O?", "Ist das H₂O?", None),
    ("de", "Is this H2O?", "Ist das Wasser?", KEPT),
    ("de", "Is the part labeled Stem green?", "Ist der Teil mit der Aufschrift Stängel grün?", KEPT),
    ("ru", "Is the leaf at label c?", "Лист находится у метки в?", KEPT),
    ("nl", DOG, "Gibt es einen Hund auf dem Bild?", "wrong_language"),
    ("de", DOG, "Can you see any dog in this picture?", "wrong_language"),
    ("ru", DOG, "Est li sobaka na kartinke?", "wrong_script"),
    ("de", DOG, "Ist ein 狗 auf dem Bild?", "wrong_script"),
    ("el", DOG, "Υπάρχει σκύλος στην εικόνα; Απάντησε με ναι ή όχι.", None),
    ("de", DOG, "Auf dem Bild ist ein Hund.", OTHER),
    ("de", DOG, "Ist ein Hund auf dem Bild? Das kann ich nicht sehen.", OTHER),
    ("de", DOG, "Translation: Ist ein Hund auf dem Bild?", OTHER),
    ("th", DOG, "ใช่", OTHER),
    ("de", DOG, "=Ist ein Hund auf dem Bild?", OTHER),
    ("de", DOG, "Ist ein Hund auf dem Bild? " * 5, OTHER),
    ("de", "Is there a small brown dog on the left side of the image?", "Hund?", OTHER),
    ("de", DOG, "Gerne.\nIst ein Hund auf dem Bild?", OTHER),
    ("de", DOG, f"{DOG} Ist auf dem Bild vielleicht ein Hund zu sehen?", OTHER),
    ("zh", "Is the force weaker in Pair 2?", "第二对的磁力较弱吗？", None),
    ("zh", "Is the force weaker in Pair 2?", "第一对的磁力较弱吗？", NUMBER),
    ("zh", "Are there 25 dogs and 2 cats?", "有二十五只狗和两只猫吗？", None),
    ("de", "Is it in Pair 2?", "Ist es im zweiten Paar?", None),
    ("ru", "Is it in Pair 2?", "Это во второй паре?", None),
    ("de", "Is there 1 dog?", "Sind 2 Hunde in einem Bild?", NUMBER),
    ("zh", "Are the two bears the same size?", "图中的两只熊大小一样吗", None),
    ("zh", DOG, "图中有一只狗。", OTHER),
    ("de", "Is it Cake with Avocado A sushi cake?", "Ist es Kuchen mit Avocado, ein Sushikuchen?", None),
    ("ru", "Does organism A eat grass?", "Ест ли этот организм траву?", KEPT),
    ("de", r"Is it $\frac{a}{b}$ long?", "Ist es $rac{a}{b}$ lang?", KEPT),
    ("fr", DOG, "Y a-t-il un chien dans l&#39;image ?", GARBLED),
    ("fr", DOG, "Y a-t-il un chien dans l&rsquo;image ?", GARBLED),
    ("fr", DOG, "Y a-t-il un chien dans lâ€™image ?", GARBLED),
    ("fr", DOG, "Y a-t-il un chien dans l\\'image ?", GARBLED),
    ("de", "Is it a door?", "Ist es eine TÃ¼r?", GARBLED),
    ("it", DOG, "C'Ã¨ un cane nell'immagine?", GARBLED),
    ("it", DOG, "C'\ufffd un cane nell'immagine?", GARBLED),
    ("it", DOG, "C'\\u00e8 un cane nell'immagine?", GARBLED),
    ("pl", "Is it a dog?", "Czy to moÅ¼e pies?", GARBLED),
    ("pt", "Is it an apple?", "É uma “MAÇÃ”?", None),
    ("de", "Is it a foot?", "Ist es ein „Fuß“?", None),
    ("fr", "Is it summer?", "Est-ce «\xa0l'été\xa0»\xa0?", None),
]


def faults(data, task):
    return json.loads(mvlm("check", "--data", data, "--tasks", task, "--json")[1])[task]["faults"]


def kinds(folder, code, *pairs):
    for side, task in enumerate(("pope_en", f"pope_{code}")):
        rows = [
            {"index": n, "question": it[side], "answer": "no", "image": png(n)} for n, it in enumerate(pairs)
        ]
        write(folder / f"{task}.jsonl", rows)
    return [fault["kind"] for fault in faults(folder, f"pope_{code}")]


@pytest.mark.parametrize(("code", "english", "translation", "kind"), CASES)
def test_one_question(tmp_path, code, english, translation, kind):
    assert kinds(tmp_path, code, (english, translation)) == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ("Is there a bear?", "Is there a teddy bear?", True),
        ("Is there a horse?", "Is there a house?", True),
        ("Is the cat left of the dog?", "Is the dog left of the cat?", True),
        ("Is there an oven in the image?", "Is there a oven in the imange?", False),
        ("Is there a dog in this picture?", DOG, False),
    ],
)
def test_two_questions_with_one_translation(tmp_path, one, other, merged):
    said = "Ist das auf dem Bild?"
    assert kinds(tmp_path, "de", (one, said), (other, said)) == ["meanings_merged"] * 2 * merged


CODE = "for x in range(6):\n  print(x)  # each one\nprint('done')"


@pytest.mark.parametrize(
    ("code", "english", "translation", "kind"),
    [
        ("de", "A dog", "A. Ein Hund", MARKED),
        ("de", "the dog", "(B) der Hund", MARKED),
        ("de", "the dog", "b) der Hund", MARKED),
        ("de", "the dog", "b. der Hund", MARKED),
        ("de", "the dog", "B – der Hund", MARKED),
        ("de", "the dog", "(2) der Hund", MARKED),
        ("de", "Solution A", "A. Lösung A", MARKED),
        ("ru", "the dog", "А. собака", MARKED),
        ("de", "the dog", "der Hund (richtig)", MARKED),
        ("de", "the dog", "der Hund – richtige Antwort", MARKED),
        ("de", "the dog", "Antwort: der Hund", MARKED),
        ("de", "the dog", "**der Hund**", MARKED),
        ("de", "the dog", "der Hund ✓", MARKED),
        ("zh", "the dog", "狗（正确）", MARKED),
        ("zh", "snowboard", "单板滑雪（snowboard）", None),
        ("zh", "both A, B, and C", "A、B和C都是", None),
        ("de", "the dog (left)", "der Hund (links)", None),
        ("de", "J.K. Rowling", "J. K. Rowling", None),
        ("fr", "tired", "fatigué(e)", None),
        ("zh", CODE.replace("\n", "\\n"), CODE, None),
        ("zh", CODE, CODE.replace("each one", "每一个"), None),
        ("zh", "import math\nprint dir(math)", "import math\nprint dir(math)", None),
        ("zh", CODE, CODE.replace("done", "完成"), KEPT),
        ("zh", CODE, CODE.replace("6", "7"), KEPT),
    ],
)
def test_one_option(tmp_path, code, english, translation, kind):
    for task, option in (("ai2d_en", english), (f"ai2d_{code}", translation)):
        question = "Which?" if task == "ai2d_en" else "?"
        row = {"index": 1, "question": question, "options": [option, "42"], "answer": "A", "image": png()}
        write(tmp_path / f"{task}.jsonl", [row])
    assert [fault["kind"] for fault in faults(tmp_path, f"ai2d_{code}")] == ([kind] if kind else [])


def test_real_mmbench_in_chinese(real_data, tmp_path):
    assert faults(real_data / "field/mmbench_cn/with_images", "mmbench_zh") == []
    english = pandas.read_excel(real_data / "saved/llava-1.5-13b/MMBench_DEV_EN.xlsx", dtype=str)
    chinese = pandas.read_excel(real_data / "field/mmbench_cn/mmbench_cn_dev_results.xlsx", dtype=str)
    shared = set(english["index"]) & set(chinese["index"])
    (tmp_path / "image.png").write_bytes(png())
    for task, table in (("mmbench_en", english), ("mmbench_zh", chinese)):
        table = table[table["index"].isin(shared)][["index", "question", *"ABCD", "answer"]]
        table.assign(image="image.png").to_csv(tmp_path / f"{task}.tsv", sep="\t", index=False)
    found = {(int(fault["id"]) % 10**6, fault["kind"]) for fault in faults(tmp_path, "mmbench_zh")}
    # Row 697's misspelling was mended, and the strings that the code prints were translated in the others.
    changed = {(row, KEPT) for row in (697, 1656, 1663, 1664, 1680)}
    merged = {(row, kind) for row in (1879, 1880) for kind in ("meanings_merged", "question_merged")}
    # The two files are of different releases, in which some golds and options differ.
    others = ("gold_differs", "options_differ", "option_in_english")
    assert {(row, kind) for row, kind in found if kind not in others} == merged | changed


def test_real_translations_of_pope(real_data, tmp_path):
    folder = real_data / "translated_pope"
    with tarfile.open(folder / "more_languages.tar.xz") as archive:
        for member in (it for it in archive if it.name.endswith(("random_zh.json", "random_pt.json"))):
            (tmp_path / member.name.rpartition("/")[2]).write_bytes(archive.extractfile(member).read())
    entries = {
        f"pope_{code}": {"file": str(place / f"coco_pope_random_{code}.json")}
        for code, place in (("en", folder), ("pt", tmp_path), ("zh", tmp_path))
    }
    entries = {task: it | {"text_only": task != "pope_en"} for task, it in entries.items()}
    data = data_file(tmp_path, json.dumps(entries))
    portuguese, chinese = (
        [it["detail"] for it in faults(data, task) if it["kind"] == "meanings_merged"]
        for task in ("pope_pt", "pope_zh")
    )
    assert portuguese == []
    assert any("skis" in it and "snowboard" in it for it in chinese)

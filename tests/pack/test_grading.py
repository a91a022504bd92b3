"""`match`, `exact_match` and `contains`. A new fault is one new row."""

import random
import time

import pytest

from lmeval_mvlm.pack.grading import grade, match

# The language, the gold and the reply.
RIGHT = [
    ("en", "man", "It is a **Man**."),
    ("en", "T-shirt", "a t shirt"),
    ("en", "700g", "It weighs 700 g."),
    ("en", "700", "700g"),
    ("en", "1,000", "1000 people"),
    ("en", "1000", "1 000"),
    ("en", "-5", "It is −5 °C"),
    ("en", "5", "- 5 apples"),
    ("en", "2020", "2019-2020"),
    ("en", "$5", "5 $"),
    ("en", "$5", "In 2020 $5.00"),
    ("en", "2.0", "2"),
    ("en", "0.5", ".5"),
    ("en", "-0.5", "-.5"),
    ("en", "0.500", "(.5)"),
    ("en", "1/2", "½"),
    ("en", "2010", "1/2/2010"),
    ("fr", "1 250 000", "1250000"),
    ("vi", "912 345 678", "+84 912 345 678"),
    ("ar", "الكتاب", "وللكتاب"),
    ("en", "Nike", "Nike™"),
    ("en", "030-1234567", "Call 0301234567"),
    ("en", "→", "It shows →."),
    ("de", "Straße", "STRASSE"),
    ("de", "3,50 €", "€3.50"),
    ("de", "1.500", "1500"),
    ("de", "01.02.2010", "01/02/2010"),
    ("it", "9.30-12.00", "9:30 – 12:00"),
    ("vi", "02923899000", "0292.3899000"),
    ("fr", "eau", "De l’eau."),
    ("vi", "Việt Nam", "Vie\u0323\u0302t Nam"),
    ("tr", "kırmızı", "KIRMIZI"),
    ("tr", "İstanbul", "istanbul"),
    ("el", "Αθήνα", "ΑΘΗΝΑ"),
    ("ru", "Жёлтый.", "Он желтый"),
    ("zh", "猫", "图中是一只猫。"),
    ("zh", "iPhone", "这是iPhone手机"),
    ("ja", "ＪＲ東日本", "JR 東日本です"),
    ("ja", "ｶﾌｪ", "カフェです"),
    ("th", "แมว", "ในภาพมีแมวสีดำ"),
    ("th", "๕", "5 ตัว"),
    ("ko", "사업계획서", "사업 계획서입니다."),
    ("ko", "서울", "서울에서는 비가 옵니다"),
    ("ko", "3", "3개"),
    ("ar", "القاهرة", "يقع بالقاهرة"),
    ("ar", "قاهرة", "والقاهرة"),
    ("ar", "أحمد", "احْمَد"),
    ("ar", "٢٠٢٠", "عام 2020"),
    ("he", "שולחן", "על השולחן"),
]
WRONG = [
    ("en", "man", "a woman"),
    ("en", "man", "many"),
    ("en", "1", "10"),
    ("en", "1", "1.5"),
    ("en", "5", "1.5"),
    ("en", "5", ".5"),
    ("en", "15", "1.5"),
    ("en", "1500", "1.500"),
    ("en", "500", "1,500"),
    ("en", "12", "1-2"),
    ("en", "5", "-5"),
    ("en", "-5", "5"),
    ("en", "$5", "5 €"),
    ("en", "50%", "50"),
    ("en", "5", "\u20115"),
    ("en", "5", "$.5"),
    ("en", "1", "1/2"),
    ("en", "102", "10²"),
    ("en", "1200", "1-200"),
    ("fr", "3", "3\u202f000"),
    ("ru", "500", "1 500"),
    ("zh", "一", "一万"),
    ("en", "C++", "C"),
    ("en", "?", "What?"),
    ("de", "1500", "1,500"),
    ("de", "Bar", "Bär"),
    ("ru", "кот", "который"),
    ("hi", "कल", "कला"),
    ("zh", "是", "不是"),
    ("zh", "三", "三十个"),
    ("zh", "1", "有10个"),
    ("ja", "カス", "ガス"),
    ("th", "ใช่", "ไม่ใช่"),
    ("th", "ป", "ปู"),
    ("ko", "물", "물고기"),
    ("ko", "자", "여자"),
    ("ar", "مال", "جمال"),
]


@pytest.mark.parametrize(("cases", "expected"), [(RIGHT, True), (WRONG, False)])
def test_match(cases, expected):
    misjudged = [(gold, reply) for code, gold, reply in cases if match(reply, [gold], [], code) != expected]
    assert misjudged == []


def test_an_echo_of_the_question_is_no_answer():
    asked = ["Look closely. Is the fence cement or aluminum?"]
    assert not match("is the fence cement or aluminum", ["cement"], asked)
    assert not match("Is the fence cement or aluminum? Aluminum.", ["cement"], asked)
    assert match("Is the fence cement or aluminum? Cement.", ["cement"], asked)
    assert match("The fence is cement.", ["cement"], asked)
    assert match("Look closely. Is the fence cement or aluminum?", asked, asked)
    assert match("Es ist Wasser.", ["Wasser"], ["Was?"])


def test_each_rule_has_its_own_verdict():
    def verdict(reply, *golds):
        return grade(reply, golds, (), "en")

    assert verdict(" Red\n", "blue", "red") == "match+exact_match+contains"
    assert verdict("Red.", "red") == "match+contains"
    assert verdict("700 g", "700g") == "match"
    assert verdict("1.0", "10") == "contains"
    assert verdict("blue", "red") == "wrong"


def test_any_gold_matches_itself_in_a_sentence_of_any_case():
    pick = random.Random(0).choices
    for _ in range(2000):
        gold = "".join(pick("abßÉıЖ猫三のーกเิ가을بالह्ि 019.,-%$(", k=6)).strip()
        if gold:
            assert match(gold, [gold]), gold
        if any(map(str.isalnum, gold)):
            assert match(f"It says: {gold.upper()} ; indeed", [gold]), gold


@pytest.mark.parametrize("unit", ["a", "1", "1,", "1 ", "111 ", "猫", "가", "ال", "$", "-", "\u0301", "ab "])
def test_a_repeating_reply_takes_linear_time(unit):
    def seconds(size):
        start = time.process_time()
        assert not match(unit * size, ["11a1", unit * 2 + "z"], ["What is it?"])
        return time.process_time() - start

    assert seconds(30_000) < 30 * seconds(3_000) + 0.1

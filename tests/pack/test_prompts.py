from dataclasses import replace

import pytest

from lmeval_mvlm.pack.items import Item
from lmeval_mvlm.pack.kinds import CHOICE, YES_NO
from lmeval_mvlm.pack.languages import get_language, languages
from lmeval_mvlm.pack.prompts import build_prompt

BLANK = Item("0", True, 0)


def prompt(question, language="en", setting="native", **fields):
    return build_prompt(
        CHOICE if fields.get("options") else YES_NO,
        replace(BLANK, question=question, **fields),
        get_language(language),
        setting,
    )


def test_english_multiple_choice_is_vlmevalkits():
    end = "Options:\nA. None\nB. One\nPlease select the correct answer from the options above. \n"
    assert prompt("How many?", options=("None", "One")) == f"Question: How many?\n{end}"
    assert (
        prompt("How many?", options=("None", "One"), hint="Look.")
        == f"Hint: Look.\nQuestion: How many?\n{end}"
    )


def test_the_frame_is_native_or_english_around_the_same_content():
    fields = {"options": ("Hund", "Katze"), "hint": "Es bellt."}
    assert prompt("Was?", "de", **fields) == (
        "Hinweis: Es bellt.\nFrage: Was?\nOptionen:\nA. Hund\nB. Katze\n"
        "Bitte wähle die richtige Antwort aus den obigen Optionen aus. \n"
    )
    assert prompt("Was?", "de", "english", **fields) == prompt("Was?", "en", **fields)


def test_letters_keep_their_options_when_one_is_empty():
    assert "Options:\nB. B\nC. A\nD. C\n" in prompt("Which?", options=("", "B", "A", "C"))


def test_a_placeholder_in_the_data_does_not_ask_for_a_second_image():
    assert prompt("<image>\nIs there a dog?") == "Is there a dog? Please answer yes or no."


@pytest.mark.parametrize("code", languages())
def test_the_instruction_is_added_once(code):
    once = prompt("Q?", code)
    assert once == f"Q? {get_language(code).frame.yes_no}"
    assert prompt(once, code) == once
    assert prompt(once, code, "english") == "Q? Please answer yes or no."
    assert prompt("Q? Please answer yes or no.", code) == once
    assert prompt(once, code, "short") == f"Q?\n{get_language(code).frame.short['yes_no']}"


def test_the_short_prompt_is_lmms_evals():
    end = "How many?\nA. None\nB. One\nAnswer with the option's letter from the given choices directly."
    assert prompt("How many?", "en", "short", options=("None", "One")) == end
    assert (
        prompt("How many?", "en", "short", options=("None", "One"), hint="Look.") == f"Context: Look.\n{end}"
    )
    assert (
        prompt("Is it red? Please answer yes or no.", "en", "short")
        == "Is it red?\nAnswer the question using a single word or phrase."
    )


@pytest.mark.parametrize(
    ("code", "question", "instruction"),
    [
        ("de", "Ist das ein Hund?", " Bitte antworten Sie mit „Ja“ oder „Nein“."),
        ("de", "Ist das ein Hund?", "\nBitte beantworten Sie die Frage mit ja oder nein"),
        ("de", "Ist die Antwort auf die Aufgabe 5?", " Antworte bitte mit Ja oder Nein!"),
        ("de", "Ist das ein Hund?", " Ja oder nein?"),
        ("de", "Ist das ein Hund?", " Bitte geben Sie Ja oder Nein an."),
        ("de", "Ist das ein Hund?", " Bitte antworten Sie mit yes oder no."),
        ("es", "¿Es un perro?", " Responde con 'yes' o 'no'."),
        ("es", "¿Es un perro?", " Responda sí o no, por favor."),
        ("es", "¿Es un perro?", " Por favor responde con un sí o un no."),
        ("es", "¿Es un perro?", " (Conteste si o no)"),
        ("fr", "Est-ce un chien ?", " Répondez par oui ou non, s’il vous plaît."),
        ("fr", "Est-ce un chien ?", " Merci de répondre par « oui » ou « non »."),
        ("it", "È un cane?", " Si prega di rispondere con sì o no."),
        ("ru", "Это собака?", " Ответьте «да» или «нет», пожалуйста."),
        ("el", "Είναι σκύλος;", " Απαντήστε με ναι ή όχι."),
        ("tr", "Bu bir köpek mi?", " Evet ya da hayır olarak yanıtlayın."),
        ("ar", "هل هذا كلب؟", " الرجاء الإجابة بـ نعم أو لا."),
        ("hi", "क्या यह कुत्ता है?", " हां या नहीं में जवाब दीजिए।"),
        ("zh", "这是狗吗？", "请用“是”或“不是”回答。"),
        ("ja", "これは犬ですか？", "「はい」または「いいえ」でお答えください。"),
        ("ko", "이것은 개입니까?", " 네 또는 아니오로 답해주세요."),
        ("th", "นี่คือสุนัขใช่หรือไม่", " โปรดตอบว่าใช่หรือไม่"),
        ("vi", "Đây có phải là chó không?", " Hãy trả lời có hay không."),
        ("pt", "É um cão?", " Responda sim ou na\u0303o."),
        ("it", "Il titolo è «Sì o no»?", " Rispondi sì o no."),
    ],
)
def test_an_instruction_in_any_translation_is_kept_or_gives_way(code, question, instruction):
    assert prompt(question + instruction, code) == question + instruction
    assert prompt(question + instruction, code, "english") == f"{question} Please answer yes or no."


@pytest.mark.parametrize(
    ("code", "question"),
    [
        ("en", 'Is this film titled "Yes or No"?'),
        ("zh", "请问这是红色而不是蓝色吗？"),
        ("vi", "Hãy xem, ảnh có chó không?"),
    ],
)
def test_yes_or_no_inside_a_question_is_no_instruction(code, question):
    assert prompt(question, code, "english") == f"{question} Please answer yes or no."


@pytest.mark.parametrize("code", languages())
def test_no_question_of_the_sample_is_taken_for_an_instruction(code):
    language = get_language(code)
    for question in (it for it in language.sample.values() if isinstance(it, str)):
        assert prompt(question, code, "english") == f"{question} Please answer yes or no."

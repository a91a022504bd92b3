from string import ascii_uppercase
from unicodedata import normalize

from hypothesis import given, settings
from hypothesis import strategies as st

from lmeval_mvlm.pack.languages import languages
from lmeval_mvlm.pack.readers import READERS, explain, read_choice, read_yes_no
from tests.pack.readers.test_cases import cases

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

CODES = st.sampled_from(list(languages()))
CUES = sorted({word for each in languages().values() for words in each.reader.values() for word in words})
MARKS = [*"ABCDEabe.,:;?!()-*=/\n", "**", "\n\n", "\n- ", "cat", "2", "yes", "no", "answer", "is", "wait"]
MARKS += [*"%°。（Вبก", "\u0301", "\u200f", "\ud800", "50"]
TAGS = ["<think>", "</think>", "<answer>", "</answer>", "\\boxed{", "}", '{"answer": "', "\nQuestion:"]
PIECES = st.sampled_from(MARKS) | st.sampled_from(MARKS + TAGS) | st.sampled_from(CUES) | st.text(max_size=3)
BABBLE = st.builds(str.join, st.sampled_from(["", " "]), st.lists(PIECES, max_size=30))
OPTIONS = st.lists(
    st.sampled_from(["", "cat", "a cat", "A", "B", "2", "no", "?"]) | PIECES, min_size=1, max_size=6
)

THINGS = ["tiger", "white tiger", "Éléphant", "cactus", "piano", "12", "1.2", "120", "New York", "York"]
SHUFFLED = st.lists(st.sampled_from(THINGS), min_size=2, max_size=5, unique=True)
SENTENCES = {
    "en": ["{}", "The answer is {}.", "I think it is the {}.", "It is not hard. Therefore, it shows a {}."],
    "de": ["{}.", "Die Antwort lautet: {}", "Auf dem Bild ist ein {} zu sehen."],
    "es": ["**{}**", "La respuesta correcta es {}.", "A simple vista, es un {}."],
    "fr": ["« {} »", "La bonne réponse est {}.", "Il y a un {} sur l'image."],
    "ru": ["Ответ: {}.", "На изображении {}."],
    "zh": ["答案是{}。", "图中是“{}”。"],
    "ja": ["正解は{}です。"],
    "ar": ["الإجابة هي {}."],
    "hi": ["सही उत्तर {} है।"],
    "it": ["{}!", "La risposta è {}.", "C'è un {} nell'immagine."],
}


@seeded
@given(BABBLE, OPTIONS, CODES, st.sampled_from(READERS))
def test_a_choice_is_an_option_that_the_item_has(reply, options, language, reader):
    letters = [letter for letter, text in zip(ascii_uppercase, options, strict=False) if text]
    assert read_choice(reply, options, language, reader) in [*letters, None]


@seeded
@given(BABBLE, BABBLE, CODES, st.sampled_from(READERS))
def test_a_yes_no_reading_is_yes_no_or_unread(reply, question, language, reader):
    assert read_yes_no(reply, language, question, reader) in ("yes", "no", None)


@seeded
@given(BABBLE, OPTIONS | st.just([]), CODES)
def test_an_answer_is_decided_on_words_of_the_reply(reply, options, language):
    reading = explain(reply, options=options, language=language)
    assert reading.rule
    assert reading.words or not reading.answer


@seeded
@given(st.data(), SHUFFLED, st.sampled_from(list(SENTENCES)), st.sampled_from([str, str.upper, str.lower]))
def test_a_reply_by_text_follows_its_text_when_options_are_shuffled(data, options, language, recase):
    reply = data.draw(st.sampled_from(SENTENCES[language])).format(recase(options[0]))
    shuffled = data.draw(st.permutations(options))
    assert read_choice(reply, shuffled, language) == ascii_uppercase[shuffled.index(options[0])]


@seeded
@given(BABBLE.filter(lambda thought: "think" not in thought), st.sampled_from("ABC"), CODES)
def test_what_was_thought_does_not_move_what_was_said(thought, letter, language):
    options = ["cat", "dog", "bird"]
    assert read_choice(f"<think>{thought}</think>\n{letter}", options, language) == letter


@seeded
@given(st.sampled_from([case.values for case in cases()]), st.sampled_from(["NFC", "NFD"]))
def test_the_unicode_form_of_a_reply_does_not_matter(case, form):
    language, options, question, reply, expected = case
    reading = explain(normalize(form, reply), options=options, question=question, language=language)
    assert reading.answer == expected

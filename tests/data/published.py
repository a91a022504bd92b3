"""The field's benchmarks on the stand-in hub, each in the layout that other tools' loaders read.

A question is a dict with `id`, `question`, `answer` and the number of its `image`, and perhaps `options`.
"""

import base64
from itertools import groupby

import datasets

from lmeval_mvlm.pack.items import LETTERS
from tests.data.tables import png

M3EXAM_SPLITS = {
    "en": "english", "af": "afrikaans", "it": "italian", "pt": "portuguese", "th": "thai", "vi": "vietnamese",
    "zh": "chinese",
}  # fmt: skip
CVQA_SUBSETS = dict(
    entry.split("=")
    for entry in [
        "am=Amharic,Ethiopia", "ar-eg=Egyptian_Arabic,Egypt", "bg=Bulgarian,Bulgaria", "bn=Bengali,India",
        "br=Breton,France", "es-ar=Spanish,Argentina", "es-cl=Spanish,Chile", "es-co=Spanish,Colombia",
        "es-ec=Spanish,Ecuador", "es-es=Spanish,Spain", "es-mx=Spanish,Mexico", "es-uy=Spanish,Uruguay",
        "fil=Filipino,Philippines", "ga=Irish,Ireland", "hi=Hindi,India", "id=Indonesian,Indonesia",
        "ig=Igbo,Nigeria", "ja=Japanese,Japan", "jv=Javanese,Indonesia", "ko=Korean,South Korea",
        "min=Minangkabau,Indonesia", "mn=Mongolian,Mongolia", "mr=Marathi,India", "ms=Malay,Malaysia",
        "no=Norwegian,Norway", "om=Oromo,Ethiopia", "pt-br=Portuguese,Brazil", "ro=Romanian,Romania",
        "ru=Russian,Russia", "rw=Kinyarwanda,Rwanda", "si=Sinhala,Sri_Lanka", "su=Sundanese,Indonesia",
        "sw=Swahili,Kenya", "ta=Tamil,India", "te=Telugu,India", "ur-in=Urdu,India", "ur-pk=Urdu,Pakistan",
        "zh=Chinese,China", "zh-sg=Chinese,Singapore",
    ]
)  # fmt: skip


def undecoded(number):
    return {"bytes": png(number), "path": None}


def by_split(hub, name, questions, row_of, splits=None, features=None):
    parts = {
        ("default", (splits or {}).get(code, code)): [row_of(question, code) for question in own]
        for code, own in questions.items()
    }
    hub.push(name, parts, features)


def mtvqa(hub, questions):
    rows = []
    for code, own in questions.items():
        for image, of_image in groupby(own, lambda question: question["image"]):
            pairs = [{"question": each["question"], "answer": each["answer"]} for each in of_image]
            language = "KR" if code == "ko" else code.upper()
            rows.append({"image": png(image), "id": str(image), "qa_pairs": repr(pairs), "lang": language})
    hub.push("ByteDance/MTVQA", {("default", "test"): rows, ("default", "train"): rows[:2]}, shards=2)


def cvqa(hub, questions):
    rows = [
        {
            "image": png(question["image"]),
            "ID": question["id"],
            "Subset": repr(tuple(subset.split(","))),
            "Question": question["question"],
            "Translated Question": f"In English, what is {question['id']}?",
            "Options": question["options"],
            "Translated Options": ["one", "two", "three", "four"],
            "Label": question.get("label", LETTERS.index(question["answer"])),
            "Category": "Brands / products / companies",
            "Image Source": "Self-open",
        }
        for code, subset in CVQA_SUBSETS.items()
        for question in questions.get(code, ())
    ]
    hub.push("afaji/cvqa", {("default", "test"): rows}, shards=2)


def maxm(hub, questions):
    def row_of(question, code):
        answers = question.get("answers", ["another wording", question["answer"]])
        return {
            "image_id": f"{question['image']:016x}",
            "image_locale": "iw" if code == "he" else code,
            "question_id": question["id"],
            "question": question["question"],
            "answers": answers,
            "processed_answers": [answer.lower() for answer in answers],
            "image": undecoded(question["image"]),
        }

    by_split(hub, "neulab/PangeaBench-maxm", questions, row_of, {"he": "iw"})


def xgqa(hub, questions):
    def row_of(question, code):
        return {
            "question": question["question"],
            "answer": question["answer"],
            "full_answer": f"It is {question['answer']}.",
            "image_id": f"n{question['image']}",
            "image": undecoded(question["image"]),
        }

    by_split(hub, "neulab/PangeaBench-xgqa", questions, row_of)


def marvl(hub, questions):
    def row_of(question, code):
        return {
            "id": question["id"],
            "hypothesis": question["question"],
            "hypo_en": "The left picture has a desk.",
            "language": code,
            "label": question["answer"] == "true",
            "chapter": "Basic actions and technology",
            "concept": "81-Dawati",
            "left_img": undecoded(60_001),
            "right_img": undecoded(60_002),
            "vertically_stacked_img": undecoded(60_003),
            "horizontally_stacked_img": undecoded(question["image"]),
        }

    by_split(hub, "floschne/marvl", questions, row_of)


def xmmmu(hub, questions):
    def row_of(question, code):
        options = question["options"]
        images = [png(question["image"]), png(60_001), *[None] * 5]
        return {
            "id": question["id"],
            "question": f"<image 2> {question['question']} <image 1>",
            "options": repr(options).replace("\\n", "\n"),
            "explanation": "Secret",
            **{f"image_{number}": image for number, image in enumerate(images, 1)},
            "answer": question["answer"],
            "question_type": "multiple-choice" if options else "open",
        }

    features = {f"image_{number}": datasets.Image() for number in range(1, 8)}
    by_split(hub, "neulab/PangeaBench-xmmmu", questions, row_of, features=features)


def m3exam(hub, questions):
    """A question's `doc` is the row without its images, of which it has `count`."""

    def row_of(question, code):
        images = [base64.b64encode(png(question["image"] + n)).decode() for n in range(question["count"])]
        images += ["None"] * (10 - len(images))
        doc = {key: value for key, value in question["doc"].items() if key != "id"}
        return doc | {f"image_{number}": image for number, image in enumerate(images)}

    by_split(hub, "neulab/PangeaBench-m3exam", questions, row_of, M3EXAM_SPLITS)


PUBLISH = {publish.__name__: publish for publish in (mtvqa, cvqa, maxm, xgqa, marvl, xmmmu, m3exam)}

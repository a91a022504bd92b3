"""Questions with several images or none, from the table to the request, the log and the page."""

import base64
import json
import random

import datasets
import pytest
from lm_eval import simple_evaluate

from lmeval_mvlm.backends.lm import ServerLM
from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.data.task import Task
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.settings import Settings
from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import completion, standin
from tests.data.tables import (
    data_file,
    digest,
    drafted,
    filled_in,
    load,
    load_rows,
    png,
    refusal,
    rows_refusal,
    write,
)
from tests.report.browsing import embedded
from tests.report.making import reported
from tests.support import evaluate, mvlm
from tests.translating.pretending import translator

SELECT = "\nPlease select the correct answer from the options above. \n"


def encoded(number):
    return base64.b64encode(png(number)).decode()


def row(index, question="Which one?", options=("left", "right"), **columns):
    return {"index": index, "question": question, "options": list(options), "answer": "A"} | columns


def mixed_rows(question="Which one is like <image 2>?"):
    return [
        row(0, question, ("<image 3>", "<image 2>"), hint="", image=list(map(encoded, (1, 2, 3)))),
        row(1, "What is 1 + 1?", ("2", "3"), hint="", image=[]),
        row(2, "<image 1> or that?", hint="See <image 2>.", image=list(map(encoded, (4, 5)))),
    ]


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data/ai2d_en.jsonl", mixed_rows()).parent


def shown(body):
    """The user's turn, with the number of each picture in its place."""
    content, numbers = body["messages"][-1]["content"], {encoded(number): number for number in range(9)}
    if isinstance(content, str):
        return content
    return "".join(
        part["text"] if part["type"] == "text" else f"[{numbers[part['image_url']['url'].split(',')[1]]}]"
        for part in content
    )


def sent_by_run(data, out, *options):
    with standin(lambda body: completion("A")) as server:
        common = "--base-url", server.url, "--data", data, "--tasks", "ai2d_en", "--out", out
        code, _, said = mvlm("run", "m", *common, *options)
    assert code == 0, said
    return set(map(shown, server.bodies))


def logged_arguments(out):
    [log] = out.glob("*/samples_ai2d_en_*")
    lines = map(json.loads, log.read_text().splitlines())
    return {line["doc_id"]: line["arguments"]["gen_args_0"] for line in lines}


FORMS = {
    "list of bytes": (".parquet", lambda numbers: {"image": [png(n) for n in numbers]}),
    "list of structs": (".parquet", lambda numbers: {"image": [{"bytes": png(n)} for n in numbers]}),
    "list in JSON": (".jsonl", lambda numbers: {"image": list(map(encoded, numbers))}),
    "VLMEvalKit's list": (".tsv", lambda numbers: {"image": str(list(map(encoded, numbers)))}),
    "numpy's list": (".csv", lambda numbers: {"image": str([f"{n}.png" for n in numbers]).replace(",", "")}),
    "list of names": (".tsv", lambda numbers: {"image_path": str([f"{n}.png" for n in numbers])}),
    "columns": (
        ".parquet",
        lambda numbers: {f"image_{n}": png(numbers[n - 1]) if n <= len(numbers) else None for n in (3, 1, 2)},
    ),
    "columns of paths": (
        ".csv",
        lambda numbers: {
            f"Image {n}": f"{numbers[n - 1]}.png" if n <= len(numbers) else "" for n in (1, 2, 3)
        },
    ),
}


@pytest.mark.parametrize(("suffix", "columns"), FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_images(tmp_path, suffix, columns):
    for number in range(1, 5):
        (tmp_path / f"{number}.png").write_bytes(png(number))
    wanted = [(3, 1, 2), (), (4,), (2, 2)]
    rows = [row(index, **columns(numbers)) for index, numbers in enumerate(wanted)]
    items = load_rows(tmp_path, "ai2d_en", rows, suffix)
    assert [item.images for item in items] == [tuple(map(digest, numbers)) for numbers in wanted]
    first, imageless, single, last = (item.cluster for item in items)
    assert first == last
    assert len({first, imageless, single} - {""}) == 3


def test_a_row_takes_all_the_images_of_the_row_that_it_refers_to(tmp_path):
    names = str(["a.png", "b.png"])
    rows = [
        row(7, image="8", image_path=names),
        row(8, image=str([encoded(1), encoded(2)]), image_path=names),
    ]
    assert {item.images for item in load_rows(tmp_path, "ai2d_en", rows, ".tsv")} == {(digest(1), digest(2))}


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (row(7, image=None), "it has no image"),
        (row(7, image_1=None), "it has no image"),
        (row(7, image=[encoded(1), None]), "lacks image 2 of its 2"),
        (row(7, image_1=None, image_2=png(1)), "lacks image 1 of its 2"),
        (row(7, image=png(1), image_path=["a.png", "b.png"]), "names 2 images"),
        (row(7, "Is <image 2> red?", image=png(1)), "no image 2"),
        (row(7, hint="<Image\xa00>", image=png(1)), "no image 0"),
        (row(7, options=("<image 1>", "none"), image=[]), "no image 1"),
        (row(7, "<image> or <image>?", image=[encoded(1), encoded(2)]), "Write <image 1>"),
    ],
)
def test_a_missing_image_is_a_fault_of_its_row(tmp_path, faulty, cause):
    said = rows_refusal(tmp_path, "ai2d_en", [faulty])
    assert "row 7" in said
    assert cause in said
    code, out, _ = mvlm("check", "--data", tmp_path, "--tasks", "ai2d_en")
    assert code == 1
    assert cause in out


@pytest.mark.parametrize("names", [("image", "image_2"), ("image_0", "image_1"), ("image_1", "image_3")])
def test_columns_in_no_clear_order_are_refused_until_they_are_listed(tmp_path, names):
    said = rows_refusal(tmp_path, "ai2d_en", [row(0, **{name: png(n) for n, name in enumerate(names)})])
    [item] = load("ai2d_en", data_file(tmp_path, drafted(said))).items
    assert item.images == (digest(0), digest(1))


@pytest.mark.parametrize("names", [("image", "image_right"), ("image", "images")])
@pytest.mark.parametrize("cells", [(png(0), png(1)), ("0.png", "1.png")])
def test_no_column_of_images_is_passed_over(tmp_path, names, cells):
    for number in range(2):
        (tmp_path / f"{number}.png").write_bytes(png(number))
    said = rows_refusal(tmp_path, "ai2d_en", [row(0, **dict(zip(names, cells, strict=True)))])
    [item] = load("ai2d_en", data_file(tmp_path, drafted(said))).items
    assert item.images == (digest(0), digest(1))


def test_facts_about_an_image_are_not_further_images(tmp_path):
    facts = {"image_id": "7.png", "image_url": "https://example.org/7.png", "image_size": [8, 8]}
    [item] = load_rows(tmp_path, "ai2d_en", [row(0, images=[encoded(0), encoded(1)], **facts)])
    assert item.images == (digest(0), digest(1))


def test_the_draft_for_another_column_keeps_all_the_images(tmp_path):
    rows = [{"prompt": "Is it red?", "answer": "yes", "image_1": png(1), "image_2": png(2)}]
    draft = filled_in(drafted(rows_refusal(tmp_path, "pope_en", rows)), "prompt")
    [item] = load("pope_en", data_file(tmp_path, draft)).items
    assert len(item.images) == 2


def test_only_a_numbered_column_may_be_empty(tmp_path):
    write(tmp_path / "ai2d_en.jsonl", [row(7, left=png(1), right=None)])
    file = data_file(tmp_path, "default: .\nai2d_en: {columns: {image: [left, right]}}")
    assert "row 7: it lacks image 2 of its 2" in refusal("ai2d_en", file)


def test_a_table_without_images_has_to_say_so(tmp_path):
    assert "no column for: image" in rows_refusal(tmp_path, "ai2d_en", [row(0), row(1)])
    loaded = load("ai2d_en", data_file(tmp_path, "default: .\nai2d_en: {columns: {image: null}}"))
    assert loaded.source["notes"] == ["2 of 2 rows have no image"]
    assert len({item.cluster for item in loaded.items} - {""}) == 2


def test_each_image_is_sent_in_its_place_by_the_command_and_by_lm_eval(data, tmp_path):
    wanted = {
        f"[1]Question: Which one is like [2]?\nOptions:\nA. [3]\nB. [2]{SELECT}",
        f"Question: What is 1 + 1?\nOptions:\nA. 2\nB. 3{SELECT}",
        f"Hint: See [5].\nQuestion: [4] or that?\nOptions:\nA. left\nB. right{SELECT}",
    }
    assert sent_by_run(data, tmp_path / "own") == wanted
    with standin(lambda body: completion("A")) as server:
        evaluate(ServerLM("m", server.url), "ai2d_en", str(data), output=tmp_path / "theirs")
    assert set(map(shown, server.bodies)) == wanted
    own, theirs = logged_arguments(tmp_path / "own"), logged_arguments(tmp_path / "theirs")
    assert own == theirs
    assert own[0]["arg_2"] == {"visual": list(map(digest, (1, 2, 3, 2)))}


def test_a_prompt_file_decides_the_order_and_its_system_text_stays_apart(data, tmp_path):
    file = tmp_path / "prompt.yml"
    file.write_text('system: Be brief.\nchoice: "{question}\\n{hint}\\n{options}"')
    wanted = "[4] or that?\nSee [5].\nA. left\nB. right"
    assert wanted in sent_by_run(data, tmp_path / "run", "--prompt", file)
    with standin(lambda body: completion("A")) as server:
        evaluate(ServerLM("m", server.url), "ai2d_en", str(data), str(file))
    assert wanted in map(shown, server.bodies)
    assert {body["messages"][0]["content"] for body in server.bodies} == {"Be brief."}


def test_a_blind_run_has_neither_images_nor_placeholders(data, tmp_path):
    sent = sent_by_run(data, tmp_path / "run", "--blind")
    assert f"Question: Which one is like ?\nOptions:\nA. \nB. {SELECT}" in sent


def test_lm_evals_api_client_is_refused_where_it_would_drop_or_move_an_image(data, tmp_path):
    def ask(data, further=""):
        with standin(lambda body: completion("A")) as server:
            simple_evaluate(
                "local-chat-completions",
                f"model=m,base_url={server.url}/chat/completions{further}",
                tasks=["ai2d_en"],
                task_manager=task_manager({"data": str(data)}),
                apply_chat_template=True,
                torch_random_seed=None,
            )

    with pytest.raises(InputError, match="row 0, has an image inside its text"):
        ask(data, ",max_images=9")
    unplaced = write(tmp_path / "unplaced/ai2d_en.jsonl", [row(0, image=[encoded(1), encoded(2)])]).parent
    with pytest.raises(InputError, match="max_images=2"):
        ask(unplaced)


def test_hf_multimodal_places_images_as_our_engine_does_and_is_refused_a_question_with_none(data, tmp_path):
    arguments = f"pretrained={save_tiny('qwen2_5_vl', tmp_path / 'model')},dtype=float32"

    def replies(model, **options):
        options |= {"device": "cpu", "apply_chat_template": True, "gen_kwargs": "max_gen_toks=5"}
        results = evaluate(model, "ai2d_en", str(data), model_args=arguments, **options)
        return [sample["resps"] for sample in results["samples"]["ai2d_en"]]

    assert replies("hf-multimodal", limit=1) == replies("mvlm-hf", limit=1)
    with pytest.raises(InputError, match="without an image"):
        replies("hf-multimodal")


def test_the_page_and_the_dataset_of_items_have_every_picture(data, tmp_path, monkeypatch):
    sent_by_run(data, tmp_path / "run")
    [page] = (tmp_path / "run").rglob("*.html")
    found, pictures = embedded(page)
    assert [len(item["pictures"]) for item in found["items"]] == [3, 0, 2]
    assert set(pictures) == set(map(digest, range(1, 6)))
    assert "Saved replies" not in page.read_text()

    code, _, said = mvlm("items", tmp_path / "run", "--out", tmp_path / "out/items.jsonl")
    assert code == 0, said
    monkeypatch.chdir(tmp_path / "out")
    loaded = datasets.Dataset.from_json("items.jsonl", cache_dir=str(tmp_path / "cache"))
    loaded = loaded.cast_column("images", datasets.Sequence(datasets.Image()))
    reds = {line["id"]: [image.getpixel((0, 0))[0] for image in line["images"]] for line in loaded}
    assert reds == {"0": [1, 2, 3], "1": [], "2": [4, 5]}


def test_no_dataset_is_written_without_its_pictures(data, tmp_path):
    sent_by_run(data, tmp_path / "run")
    moved, file = data.rename(tmp_path / "moved"), tmp_path / "items.jsonl"
    code, _, said = mvlm("items", tmp_path / "run", "--out", file)
    assert (code, file.exists()) == (2, False)
    assert "--data" in said
    assert mvlm("items", tmp_path / "run", "--out", file, "--data", moved)[0] == 0


def random_rows(seed, question):
    pick = random.Random(seed)
    images = [pick.sample(range(150), pick.choice([0, 1, 1, 2])) for _ in range(80)]
    return [
        row(index, question.format(index), image=list(map(encoded, numbers)))
        for index, numbers in enumerate(images)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_subset_is_whole_clusters_and_the_same_in_each_language(tmp_path, seed):
    write(tmp_path / "ai2d_en.jsonl", random_rows(seed, "Which is number {}?"))
    write(tmp_path / "ai2d_de.jsonl", random_rows(seed, "Was ist Nummer {}?")[::-1])
    loader = Loader(str(tmp_path))
    whole = Task("ai2d_en", loader, Settings()).items
    english, german = (Task(name, loader, Settings(subset=0.3)).items for name in ("ai2d_en", "ai2d_de"))
    clusters = {item.cluster for item in english}
    assert len(clusters) == pytest.approx(0.3 * len({item.cluster for item in whole}), abs=1)
    assert {item.id for item in english} == {item.id for item in whole if item.cluster in clusters}
    assert {item.key for item in german} == {item.id for item in english}
    outside = {image for item in whole if item.cluster not in clusters for image in item.images}
    assert outside.isdisjoint(image for item in english for image in item.images)


def test_a_row_with_other_images_or_places_than_in_english_leaves_the_gap(tmp_path):
    def rows(question):
        return [row(n, question.format(n), image=[encoded(2 * n), encoded(2 * n + 1)]) for n in range(20)]

    german = rows("Was zeigt <image 2> bei Nummer {}?")
    german[0]["image"].reverse()
    german[1]["image"].pop(0)
    german[1]["question"] = german[2]["question"] = "Was zeigt <Bild 2>?"
    write(tmp_path / "ai2d_en.jsonl", rows("What does <image 2> show at number {}?"))
    write(tmp_path / "ai2d_de.jsonl", german)
    faults = {item.id: item.faults for item in load("ai2d_de", tmp_path).items if item.faults}
    assert faults.keys() == {"0", "1", "2"}
    assert (faults["0"], faults["2"]) == (("out_of_step",), ("image_place_changed",))


def test_imageless_yes_no_questions_pair_by_their_ids(tmp_path):
    for code, question in {"en": "Is {} an even number?", "de": "Ist {} eine gerade Zahl?"}.items():
        rows = [
            {"index": n, "question": question.format(n), "answer": ("yes", "no")[n % 2], "image": []}
            for n in range(30)
        ]
        write(tmp_path / f"data/pope_{code}.jsonl", rows)
    german = load("pope_de", tmp_path / "data")
    assert german.source["alignment"]["by"] == "id"
    assert "golds_unchecked" not in german.source
    with standin(lambda body: completion("yes")) as server:
        tasks, data = ["pope_en", "pope_de"], str(tmp_path / "data")
        evaluate(ServerLM("m", server.url), tasks, data, output=tmp_path / "run")
    assert "do not say which rows share" not in json.dumps(reported(tmp_path / "run"))


def test_a_translator_is_asked_again_until_the_placeholders_survive(data, tmp_path):
    def translate_them_at_first(body, good):
        if "attempt" in body["messages"][0]["content"]:
            return good
        return {part: text.replace("<image", "<obraz") for part, text in good.items()}

    with standin(translator(translate_them_at_first)) as server:
        model = "--model", "m", "--base-url", server.url
        code, _, said = mvlm("translate", "--to", "pl", "--data", data, "--out", tmp_path / "pl", *model)
    assert code == 0, said
    first, _, last = load("ai2d_pl", tmp_path / "pl/data.yaml").items
    assert first.options == ("<image 3>", "<image 2>")
    assert "like" not in first.question
    assert ("<image 2>" in first.question, "<image 1>" in last.question) == (True, True)
    assert not first.faults


def test_a_text_only_translation_may_not_place_an_image_that_english_lacks(data):
    write(data / "words.jsonl", mixed_rows("Was gleicht <image 4>?"))
    file = data_file(data, "default: .\nai2d_de: {file: words.jsonl, text_only: true}")
    assert "no image 4" in refusal("ai2d_de", file)

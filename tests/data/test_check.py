import json
from collections import namedtuple

import pytest
from PIL import Image

from tests.data.tables import changed, choice_rows, data_file, listed_rows, png, write, yes_no_rows
from tests.support import mvlm

Result = namedtuple("Result", "exit_code stdout stderr")


def run(data, *arguments):
    return Result(*mvlm("check", "--data", data, *arguments))


def faults(data, task):
    """The exit code, and the ids of the rows with each kind of fault."""
    result = run(data, "--tasks", task, "--json")
    found = {}
    for fault in json.loads(result.stdout)[task]["faults"]:
        found.setdefault(fault["kind"], []).append(fault["id"])
    return result.exit_code, found


def mmbench(word, ids):
    return [
        {"index": index, "question": f"{word} {word} {index}?", "hint": f"{word} " * 4, "answer": "A"}
        | {"A": f"{word} a", "B": f"{word} b", "C": "Ohio", "image": png(index % 10)}
        for index in ids
    ]


def test_the_sample_has_no_faults():
    result = run("sample", "--json")
    checks = json.loads(result.stdout)
    assert (result.exit_code, len(checks)) == (0, 25)
    assert not any(check["faults"] for check in checks.values())


def test_each_fault_of_a_translation_is_found_by_row(tmp_path):
    english = mmbench("what", [*range(1, 10), 1_000_001, 1_000_002, 2_000_002])
    german = mmbench("was", [*range(1, 9), 1_000_001, 1_000_002, 77])
    german[0]["answer"] = "B"
    german[1]["answer"] = "E"
    german[2]["answer"] = ""
    german[3]["B"] = "Was a."
    german[4]["question"] = english[4]["question"]
    german[5]["hint"] = english[5]["hint"]
    german[6] |= {"hint": "", "image": png(7)[:50]}
    german[7]["C"] = None
    write(tmp_path / "mmbench_en.tsv", english)
    write(tmp_path / "mmbench_de.tsv", german)
    assert faults(tmp_path, "mmbench_de") == (
        1,
        {
            "gold_differs": ["1"], "gold_not_an_option": ["2"], "gold_unreadable": ["3"],
            "options_identical": ["4"], "left_in_english": ["5", "6"], "hint_missing": ["7"],
            "image_unusable": ["7"], "options_differ": ["8"], "row_missing": ["9"], "circle_short": ["2"],
            "not_in_english": ["77"],
        },
    )  # fmt: skip
    text = run(tmp_path, "--tasks", "mmbench_de").stdout
    assert "11 (published: 4,329)" in text
    assert "options=A|B|C" in text
    assert "gold answers as letter" in text
    assert "2: it has 2 orders of its options, and English has 3" in text


def test_equal_options_and_short_circles_that_english_has_too_are_no_fault(tmp_path):
    for code, word in (("en", "what"), ("de", "was")):
        write(tmp_path / f"mmbench_{code}.tsv", changed(mmbench(word, [1, 1_000_001]), B=["Ohio"] * 2))
    assert faults(tmp_path, "mmbench_en") == faults(tmp_path, "mmbench_de") == (0, {})


def test_a_long_option_in_english_is_only_a_note(tmp_path):
    for code, word in (("en", "what"), ("de", "was")):
        write(tmp_path / f"ai2d_{code}.tsv", changed(mmbench(word, [1]), C=["The Lord of the Rings"]))
    assert faults(tmp_path, "ai2d_de") == (0, {"option_in_english": ["1"]})


def test_a_translated_instruction_does_not_hide_an_english_question(tmp_path):
    write(tmp_path / "pope_en.tsv", yes_no_rows(2))
    asked = ["Is there a thing 0? Bitte antworte mit Ja oder Nein.", "Gibt es ein Ding 1?"]
    write(tmp_path / "pope_de.tsv", changed(yes_no_rows(2), question=asked))
    assert faults(tmp_path, "pope_de") == (1, {"left_in_english": ["0"]})


def test_half_pairs_and_missing_subtasks(tmp_path):
    write(tmp_path / "mme_en.tsv", yes_no_rows(3, category="count"))
    code, found = faults(tmp_path, "mme_en")
    assert (code, found["pair_short"], len(found["subtask_missing"])) == (1, ["2"], 13)


def test_an_image_past_the_pixel_limit(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "big.png")
    write(tmp_path / "pope_en.tsv", changed(yes_no_rows(1), image=["big.png"]))
    result = run(tmp_path)
    assert (result.exit_code, "9000×9000 pixels, over the limit" in result.stdout) == (1, True)


def test_golds_that_mostly_differ_are_still_listed(tmp_path):
    write(tmp_path / "pope_en.tsv", yes_no_rows(40))
    write(tmp_path / "pope_de.tsv", yes_no_rows(40, "Ding {}?", answer="ja"))
    odd = [str(n) for n in range(1, 40, 2)]
    assert faults(tmp_path, "pope_de") == (1, {"out_of_step": ["all"], "gold_differs": odd})


def test_without_english_the_check_says_what_it_left_out(tmp_path):
    write(tmp_path / "ai2d_de.tsv", choice_rows())
    result = run(tmp_path)
    assert result.exit_code == 0
    assert "Not compared with English" in result.stdout
    assert (
        "Not in the data: mmbench, scienceqa, mme, pope, ai2d_en, ai2d_es, ai2d_fr, ai2d_it\n"
        in result.stderr
    )


def test_a_task_that_cannot_be_loaded_exits_2_and_the_others_are_checked(tmp_path):
    write(tmp_path / "ai2d_de.tsv", choice_rows())
    result = run(tmp_path, "--tasks", "pope_de, ai2d_de", "--json")
    checks = json.loads(result.stdout)
    assert (result.exit_code, checks["ai2d_de"]["rows"]) == (2, 2)
    assert "no file for pope_de" in checks["pope_de"]["error"]
    assert "no file for pope_de" in result.stderr


def test_a_folder_with_no_task_is_an_error(tmp_path):
    result = run(tmp_path)
    assert result.exit_code == 2
    assert "no task to check" in result.stderr


def test_control_codes_in_the_data_do_not_reach_the_terminal(tmp_path):
    write(tmp_path / "pope_en.jsonl", changed(yes_no_rows(1), index=["\x1b]0;x\x07"], answer=["?"]))
    assert "\\x1b]0;x\\x07: its gold" in run(tmp_path).stdout


def test_real_task_files_have_no_faults(real_data):
    result = run(real_data / "items", "--json")
    assert (result.exit_code, len(json.loads(result.stdout))) == (0, 9)


@pytest.mark.parametrize(("text_only", "with_images"), [(True, True), (True, False), (False, False)])
def test_every_flipped_pope_answer_is_found(real_data, tmp_path, text_only, with_images):
    folder = real_data / "translated_pope"
    labels = {
        code: {
            f"{split}/{row['question_id']}": row
            for split in ("random", "popular", "adversarial")
            for row in map(json.loads, (folder / f"coco_pope_{split}_{code}.json").read_bytes().splitlines())
        }
        for code in ("en", "es", "it")
    }
    if with_images:
        for number, name in enumerate({row["image"] for row in labels["en"].values()}):
            (tmp_path / name).write_bytes(png(number))
    entry = {"file": str(folder / "coco_pope_*_{language}.json"), "images": "."}
    data = data_file(tmp_path, json.dumps({"pope": entry, "pope_multilingual": {"text_only": text_only}}))
    for code, yes, bare_count, others in (("es", "sí", 37, 5), ("it", "sì", 51, 6)):
        exit_code, found = faults(data, f"pope_{code}")
        noes = {key: row["label"] for key, row in labels[code].items() if labels["en"][key]["label"] == "no"}
        bare = {key for key, label in noes.items() if label == yes}
        assert (exit_code, len(bare), len(found["gold_differs"])) == (1, bare_count, bare_count + others)
        assert bare <= set(found["gold_differs"])
        assert ("image_unusable" in found) != with_images


def test_a_data_files_folder_is_told_from_the_file(tmp_path):
    (tmp_path / "data.yaml").write_text("default: sample")
    code, _, said = mvlm("check", "--data", tmp_path)
    assert (code, f"Did you mean {tmp_path / 'data.yaml'}?" in said) == (2, True)


def test_a_fault_of_every_row_is_said_once(tmp_path):
    write(tmp_path / "pope_en.tsv", [row | {"question": ""} for row in yes_no_rows(8)])
    said = mvlm("check", "--data", tmp_path)[1]
    assert "every row: it has no question" in said
    assert said.count("it has no question") == 1


def test_a_fault_of_many_rows_explains_a_few_and_counts_the_rest(tmp_path):
    write(tmp_path / "pope_en.tsv", changed(yes_no_rows(50), answer=["yes"] + ["?"] * 49))
    said = run(tmp_path).stdout
    assert said.count("is not clearly yes or no") == 3
    assert "and 46 more" in said


def test_the_last_line_sums_up_every_task(tmp_path):
    write(tmp_path / "ai2d_de.tsv", choice_rows())
    write(tmp_path / "pope_en.tsv", changed(yes_no_rows(2), answer=["yes", "?"]))
    last = run(tmp_path, "--tasks", "ai2d_de,pope_en,mme_fr").stdout.splitlines()[-1]
    ok, faulty, failed = last.split(". ")
    assert "1 of 3" in ok
    assert "pope_en" in faulty
    assert "mme_fr" in failed


def test_a_hub_dataset_is_checked_without_a_bar_for_its_card(hub):
    hub.push("VillanovaAI/multi-ai2d", {("de", "test"): listed_rows([0, 2])})
    code, _, said = mvlm("check", "--tasks", "ai2d_de")
    assert code == 0
    assert "Fetching" not in said

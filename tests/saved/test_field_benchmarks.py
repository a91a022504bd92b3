"""`mvlm score` on the peers' files for the field's other benchmarks, and their published figures."""

import csv
import gzip
import json
from collections import defaultdict

import pytest

from lmeval_mvlm.saved.files import task_in_name
from tests.data.tables import png, write
from tests.saved.test_rescoring import scores
from tests.support import mvlm

NAMES = {
    "InternVL-Chat-V1-5_MTVQA_TEST": "mtvqa",
    "20260101_120000_samples_mtvqa": "mtvqa",
    "m_mtvqa_ko": "mtvqa_ko",
    "cvqa": "cvqa",
    "cvqa_translated": "cvqa_en",
    "cvqa_es-mx": "cvqa_es-mx",
    "maxm_iw": "maxm_he",
    "xgqa_id": "xgqa_id",
    "marvl_sw": "marvl_sw",
    "m3exam_afrikaans": "m3exam_af",
    "m3exam_chinese": "m3exam_zh",
    "mmmu_Indonesian_val": "xmmmu_id",
    "mmmu_English_val": "xmmmu_en",
}
MTVQA = [
    {"index": 0, "question": "Was?", "answer": "700g", "category": "DE", "prediction": "700 g"},
    {"index": 1, "question": "뭐예요?", "answer": "서울", "category": "KR", "prediction": "서울입니다"},
    {"index": 2, "question": "Wer?", "answer": "Mann", "category": "DE", "prediction": "Mannschaft"},
]


def figures(metric, *arguments):
    return {task: found[f"{metric},multilingual"] for task, found in scores(*arguments).items()}


def older_log(file, *answered):
    logs = [
        {"doc_id": place, "target": "", "doc": doc, "resps": [[reply]], "filtered_resps": [reply]}
        for place, (doc, reply) in enumerate(answered)
    ]
    file.write_text(json.dumps({"args": {}, "model_configs": {}, "logs": logs}))


def test_the_peers_names_say_the_task_or_the_benchmark():
    assert {name: task_in_name(name).task for name in NAMES} == NAMES


def test_one_file_may_hold_every_language(tmp_path):
    table = write(tmp_path / "m_MTVQA_TEST.tsv", MTVQA)
    samples = [
        {"doc_id": row["index"], "target": row["answer"], "filtered_resps": row["prediction"]}
        | {"input": f"{row['question']}\nAnswer in a word.", "mtvqa_score": {"category": row["category"]}}
        for row in MTVQA
    ]
    log = write(tmp_path / "logs" / "20260101_120000_samples_mtvqa.jsonl", samples)
    for arguments in ([table], [log], [log.parent], [table, "--task", "mtvqa"]):
        assert figures("match", *arguments) == {"mtvqa_de": 0.5, "mtvqa_ko": 1}
    for place in (table, log.parent):
        assert figures("match", place, "--task", "mtvqa_ko") == {"mtvqa_ko": 1}
    assert "has no rows in Thai" in mvlm("score", table, "--task", "mtvqa_th")[2]

    write(table, [*MTVQA, MTVQA[0] | {"index": 3, "category": ""}])
    assert "row 4 names no language" in mvlm("score", table, "--task", "mtvqa_de")[2]


def test_a_file_of_every_language_takes_its_images_from_the_data(tmp_path):
    in_capitals = [{name.upper(): cell for name, cell in row.items()} for row in MTVQA]
    table = write(tmp_path / "m_MTVQA_TEST.tsv", in_capitals)
    for code, rows in {"de": MTVQA[::2], "ko": MTVQA[1:2]}.items():
        own = [{"question": row["question"], "answer": row["answer"], "image": png(0)} for row in rows]
        write(tmp_path / "data" / f"mtvqa_{code}.tsv", own)
    assert figures("match", table, "--data", tmp_path / "data") == {"mtvqa_de": 0.5, "mtvqa_ko": 1}


def test_pangeas_logs_are_scored(tmp_path):
    cvqa = {"ID": "1_0", "Subset": "('Spanish', 'Mexico')", "Label": 1, "Category": "Food"}
    cvqa |= {"Question": "¿Qué es?", "Options": ["pan", "sopa"]}
    cvqa |= {"Translated Question": "What is it?", "Translated Options": ["bread", "soup"]}
    japanese = cvqa | {"ID": "2_0", "Subset": "('Japanese', 'Japan')"}
    older_log(tmp_path / "cvqa.json", (cvqa, "sopa"), (japanese, "A"))
    older_log(tmp_path / "cvqa_translated.json", (cvqa, "soup"), (japanese, "B"))
    older_log(tmp_path / "maxm_iw.json", ({"question": "מה?", "answers": ["כלב", "חתול"]}, "החתול"))
    older_log(tmp_path / "xgqa_de.json", ({"question": "Wer?", "answer": "man"}, "Woman"))
    asked = "<image>\nDoes the image support the text? Text: Mbwa.\nOptions: (a) false (b) true"
    marvl = [{"id": gold, "conversations": [{"value": asked}, {"value": gold}]} for gold in ("true", "false")]
    older_log(tmp_path / "marvl_sw.json", *zip(marvl, ["(b) true", "False."], strict=True))
    mmmu = {"id": "1", "question": "<image 1> Combien ?", "question_type": "multiple-choice"}
    older_log(
        tmp_path / "mmmu_French_val.json",
        (mmmu | {"options": "['un', 'deux']", "answer": "B"}, "B"),
        (mmmu | {"id": "2", "question_type": "open", "options": "[]", "answer": "['24/7', '3.4']"}, "3,4"),
    )
    (tmp_path / "results.json").write_text("{}")
    headlines = {task: next(iter(found.values())) for task, found in scores(tmp_path).items()}
    right = dict.fromkeys(["cvqa_es-mx", "cvqa_en", "maxm_he", "marvl_sw", "xmmmu_fr"], 1)
    assert headlines == right | {"cvqa_ja": 0, "xgqa_de": 0}


def test_real_m3exam_documents_are_scored_from_a_log(real_data, tmp_path):
    with gzip.open(real_data / "field/m3exam/rows.jsonl.gz", "rt", encoding="utf-8") as lines:
        docs = [json.loads(line)["doc"] for line in lines][::20]
    by_language = defaultdict(list)
    for doc in docs:
        gold = doc["answer_text"].strip()
        by_language[doc["language"]].append((doc, "ABCDE"[int(gold) - 1] if gold.isdecimal() else gold))
    for language, answered in by_language.items():
        older_log(tmp_path / f"m3exam_{language}.json", *answered)
    assert list(figures("acc", tmp_path).values()) == [1] * 7


@pytest.mark.parametrize(
    ("model", "published"),
    [
        ("InternVL-Chat-V1-5", {"multilingual": 17.94}),
        ("MiniCPM-Llama3-V-2_5", {"multilingual": 22.06, "de": 32.44, "ko": 14.70}),
        ("deepseek_vl_7b", {"multilingual": 7.69}),
    ],
)
def test_mtvqas_published_figures(real_data, model, published):
    found = figures("contains", real_data / "field/mtvqa" / model)
    assert {code: round(100 * found[f"mtvqa_{code}"], 2) for code in published} == published


def test_vinterns_published_figure(real_data, tmp_path):
    given = json.loads((real_data / "field/mtvqa/vintern_1b_v2.json").read_bytes())
    rows = [
        {"question": row["question"], "answer": row["annotation"], "reply": row["answer"]} for row in given
    ]
    file = write(tmp_path / "mtvqa_vi.json", rows)
    assert round(100 * figures("contains", file)["mtvqa_vi"], 1) == 37.4


@pytest.mark.parametrize(
    ("column", "only_xgqa", "published"),
    [("uc2_en", True, "55.19"), ("uc2_de", True, "42.85"), ("llava-v1.5-13b_en", False, "63.3")],
)
def test_xgqas_published_figures(real_data, tmp_path, column, only_xgqa, published):
    with (real_data / "field/xgqa/predictions.tsv").open(encoding="utf-8", newline="") as file:
        rows = [
            {"question": row["question_en"], "answer": row["answer"], "prediction": row[column]}
            for row in csv.DictReader(file, delimiter="\t")
            if row["in_xgqa_test"] == "1" or not only_xgqa
        ]
    [score] = figures("exact_match", write(tmp_path / f"xgqa_{column[-2:]}.tsv", rows)).values()
    assert f"{100 * score:.{len(published) - 3}f}" == published


def test_chinese_mmbenchs_figure(real_data):
    found = figures("circular_acc", real_data / "field/mmbench_cn/mmbench_cn_dev_results.xlsx")
    assert round(100 * found["mmbench_zh"], 2) == 81.19

"""What a release has stored must open in every later one. Add folders here, and never edit them."""

import json
from pathlib import Path

from lmeval_mvlm.backends.contract import Question
from lmeval_mvlm.backends.scheduling.store import ReplyStore, request_key
from tests.support import mvlm

RUN = Path(__file__).parent / "format-1"
RESULTS = json.loads(next(RUN.glob("*/results_*.json")).read_bytes())
LOG = next(RUN.glob("*/samples_*"))


def test_a_stored_run_is_reported_with_its_own_scores_and_scored_again():
    code, out, _ = mvlm("report", RUN, "--json")
    figure = json.loads(out)["runs"][0]["benchmarks"]["pope"]["scores"]["en"]
    assert (code, figure["items"]) == (0, 4)
    assert figure["low"] <= figure["value"] == RESULTS["results"]["pope_en"]["f1,multilingual"]
    assert mvlm("score", LOG)[0] == 0


def test_stored_replies_are_found_by_their_requests():
    (series,) = ReplyStore(RUN / "replies", RESULTS["config"]["mvlm"]["engine"]).read()
    replies = series.replies
    assert len(replies) == 4
    for sample in map(json.loads, LOG.read_text().splitlines()):
        text = sample["arguments"]["gen_args_0"]["arg_0"].removeprefix("<image>")
        assert replies[request_key(sample["doc"]["image"], Question(text, 8))].text == sample["resps"][0][0]

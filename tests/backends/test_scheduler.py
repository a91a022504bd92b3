import json
import math
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmeval_mvlm.backends.distributed import Ranks
from lmeval_mvlm.backends.request import Likelihood, Reply, Request
from lmeval_mvlm.backends.scheduler import answer_all
from tests.support import store_picture

PICTURES = [store_picture(bytes([number])) for number in range(4)]
REQUEST = st.builds(
    Request,
    st.sampled_from(["Sí?", "a\nb", ""]),
    st.lists(st.sampled_from(PICTURES), min_size=1, max_size=2).map(tuple),
    st.sampled_from([1, 2]),
    st.sampled_from([None, "Be brief."]),
    st.sampled_from([(), ("\n",)]),
    answers=st.sampled_from([(), (" A", " B"), (" B", " A")]),
)
REQUESTS = st.lists(REQUEST, max_size=30)
SOME = [Request(text, (picture,), 8) for text in "ab" for picture in PICTURES[:2]]


def right_reply(request):
    digests = [image.digest for image in request.images]
    asked = digests, request.text, request.max_new_tokens, request.system, request.stop
    likelihoods = tuple(
        Likelihood(-0.1 if answer == " A" else -math.inf, answer == " A", (7, answer))
        for answer in request.answers
    )
    return Reply(f"\n\u2028é {asked}", capped=request.max_new_tokens == 1, likelihoods=likelihoods)


class Echo:
    def __init__(self, name="echo"):
        self.name, self.jobs = name, []

    def identity(self):
        return {"name": self.name}

    def answer(self, jobs):
        for job in jobs:
            self.jobs.append(job)
            for request in reversed(job):
                yield request, right_reply(request)

    def asked(self):
        return [request for job in self.jobs for request in job]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(REQUESTS, REQUESTS)
def test_each_distinct_request_is_asked_once_with_its_image(tmp_path_factory, before, requests):
    store, engine = tmp_path_factory.mktemp("store"), Echo()
    answer_all(before, Echo(), store, Ranks())
    answers = answer_all(requests, engine, store, Ranks())
    new = set(requests) - set(before)
    assert answers.replies == [right_reply(request) for request in requests]
    assert set(engine.asked()) == new
    assert len(engine.asked()) == answers.asked == len(new)
    assert len(engine.jobs) == len({request.images for request in new})
    assert answers.reused == sum(request in before for request in requests)


def test_another_engine_gets_no_stored_reply(tmp_path):
    answer_all(SOME, Echo("one"), tmp_path, Ranks())
    assert answer_all(SOME, Echo("two"), tmp_path, Ranks()).reused == 0
    assert answer_all(SOME, Echo("one"), tmp_path, Ranks()).reused == len(SOME)


@pytest.mark.parametrize("tail", [b"", b"\0\0\0\0", b"\xff\n"])
def test_a_file_cut_anywhere_gives_its_whole_lines(tmp_path, tail):
    replies = answer_all(SOME, Echo(), tmp_path, Ranks()).replies
    (file,) = tmp_path.iterdir()
    content = file.read_bytes()
    for length in range(0, len(content), 13):
        folder = tmp_path / str(length)
        folder.mkdir()
        (folder / file.name).write_bytes(content[:length] + tail)
        answers = answer_all(SOME, Echo(), folder, Ranks())
        assert answers.replies == replies
        assert answers.reused >= content[:length].count(b"\n") - 1
        assert answer_all(SOME, Echo(), folder, Ranks()).asked == 0


def test_a_store_of_format_1_opens(tmp_path):
    lines = [
        {"format": 1, "engine": {"name": "echo"}},
        {"key": "e2fad39be1b469dda8dc0b1af4cce0c0", "text": "Ja", "capped": True},
    ]
    (tmp_path / "d4fd19eb34ff3ecf419bd704ae789e54-0.jsonl").write_text("\n".join(map(json.dumps, lines)))
    request = Request("Sí?", (PICTURES[0],), 8, "Be brief.", ("\n",))
    assert answer_all([request], Echo(), tmp_path, Ranks()).replies == [Reply("Ja", capped=True)]


def test_requests_without_an_image_are_shared_out_and_get_no_sighted_reply(tmp_path):
    blind = [Request(f"Is there a thing {number}?", (), 8) for number in range(100)]
    answer_all([replace(request, images=(PICTURES[0],)) for request in blind], Echo(), tmp_path, Ranks())
    assert sorted(len(engine.asked()) for engine in in_two_ranks(blind, tmp_path)) == [48, 52]
    assert answer_all(blind, Echo(), tmp_path, Ranks()).reused == 100


def test_questions_that_have_an_image_in_common_go_to_one_rank(tmp_path):
    pictures = [store_picture(bytes([1, number])) for number in range(6)]
    pairs = [(0, 1), (3, 4), (2,), (5, 4), (2, 1)]
    requests = [Request("?", tuple(pictures[place] for place in pair), 1, answers=(" A",)) for pair in pairs]
    shares = [sorted(map(requests.index, engine.asked())) for engine in in_two_ranks(requests, tmp_path)]
    assert sorted(shares) == [[0, 2, 4], [1, 3]]


def in_two_ranks(requests, store):
    """Their engines, once both have got every reply."""
    engines, meeting = [Echo(), Echo()], {}
    barrier = threading.Barrier(2, timeout=60)

    class Threads(Ranks):
        def exchange(self, value):
            meeting[self.index] = pickle.dumps(value)
            barrier.wait()
            values = [pickle.loads(meeting[rank]) for rank in (0, 1)]
            barrier.wait()
            return values

    with ThreadPoolExecutor(2) as pool:
        both = pool.map(lambda rank: answer_all(requests, engines[rank], store, Threads(rank, 2)), (0, 1))
    assert [answers.replies for answers in both] == [[right_reply(request) for request in requests]] * 2
    return engines

"""Images in their places, and by their hashes."""

import pytest

from lmeval_mvlm import InputError
from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.backends.server.protocol import image_url
from tests.backends.hf.tiny import picture
from tests.backends.standin import completion, parts_of, proving, standin
from tests.backends.toy_vllm import toy_vllm

PAIR = picture(0), picture(1)
PLACED = Request("Is  like ?", PAIR, 8, places=(3, 9))
QUESTIONS = [Request(f"Row {row}?", (picture(image),), 8) for image in range(3) for row in range(6)]


def ask(server, requests, **arguments):
    model = server_model("m", server.url, max_retries=0, **arguments)
    replies = model.answer(requests, [("signs_de", str(number)) for number in range(len(requests))])
    return [reply.text for reply in replies], model.info()


def test_each_image_is_sent_in_its_place_and_stored_by_it(tmp_path):
    names = {image_url(PAIR[0]): "[0]", image_url(PAIR[1]): "[1]"}

    def echo(body):
        return completion(
            "".join(part.get("text") or names[part["image_url"]["url"]] for part in parts_of(body))
        )

    requests = [
        PLACED,
        Request(PLACED.text, PAIR[::-1], 8, places=(3, 9)),
        Request(PLACED.text, PAIR, 8, places=(0, 10)),
        Request(PLACED.text, PAIR, 8),
        Request(PLACED.text, (), 8),
    ]
    expected = ["Is [0] like [1]?", "Is [1] like [0]?", "[0]Is  like ?[1]", "[0][1]Is  like ?", "Is  like ?"]
    with standin(proving(echo)) as server:
        texts, first = ask(server, requests, store=tmp_path)
        assert texts == expected
        assert ask(server, requests, store=tmp_path)[1]["reused"] == 5
        # Another task knows the model by the stored requests, so they must have kept their places.
        assert ask(server, [Request("Why?", (), 8)], store=tmp_path)[1]["same_as"] == [first["series"]]


def test_a_server_that_would_move_an_image_is_refused():
    with toy_vllm(lacks=["interleaving"]) as server:
        assert ask(server, QUESTIONS[:1])[0]
        with pytest.raises(InputError, match="--interleave-mm-strings"):
            ask(server, [PLACED])
    with toy_vllm() as server:
        assert ask(server, [PLACED])[0]


def test_too_many_images_for_the_server_are_an_error_however_rare():
    def respond(body):
        refusal = 400, {"message": "At most 1 image(s) may be provided in one prompt."}
        return refusal if len(parts_of(body)) > 2 else completion("A")

    with standin(respond) as server, pytest.raises(InputError, match=r"2 images.*At most 1"):
        ask(server, [*QUESTIONS[:1] * 400, PLACED])


def sent_whole(server):
    return sum(bool(parts_of(body)[0]["image_url"]) for body in server.bodies)


@pytest.fixture(scope="module")
def seeing():
    """The replies of the toy model when each request carries its image."""
    with toy_vllm() as server:
        server.models = 404, {}
        texts, _ = ask(server, QUESTIONS)
        assert sent_whole(server) == len(server.bodies)
    return texts


def test_an_image_is_sent_once_and_then_its_hash(seeing):
    with toy_vllm() as server:
        assert ask(server, QUESTIONS)[0] == seeing
    assert sent_whole(server) == 3 + 1  # and once to try hashes


@pytest.mark.parametrize("lacks", ["checking hashes", "hashes"], ids=["answers blind", "refuses all"])
def test_hashes_need_an_unknown_one_refused_and_a_known_one_accepted(seeing, lacks):
    with toy_vllm(lacks=[lacks]) as server:
        assert ask(server, QUESTIONS)[0] == seeing
    assert len(server.bodies) - sent_whole(server) <= 2


@pytest.mark.parametrize("status", [400, 500])
def test_an_image_that_the_server_has_forgotten_is_sent_again(seeing, status):
    with toy_vllm() as server:

        def respond(body):
            if len(server.bodies) % 5 == 0:
                server.toy.held.clear()
            code, answer = server.toy.respond(body)
            return (status if code == 400 and len(server.bodies) > 3 else code), answer

        server.respond = respond
        texts, info = ask(server, QUESTIONS, concurrency=1)
    assert (texts, info["refused"]) == (seeing, [])
    assert 4 < sent_whole(server) < len(QUESTIONS)

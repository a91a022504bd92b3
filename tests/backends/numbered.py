"""`mvlm run` on numbered rows whose gold is C, against a stand-in that knows each row's number."""

import base64
import io
import json
import re

from PIL import Image

from lmeval_mvlm.runs.folder import own_results
from tests.backends.standin import completion, text_of
from tests.support import mvlm

FIRST_ID = 7000


def number_of(body):
    return int(re.search(r"row (\d+)", text_of(body))[1])


def right(body):
    return completion("C")


def _row(number):
    file = io.BytesIO()
    Image.new("RGB", (8, 8), (number % 256, number // 256, 0)).save(file, "PNG")
    image = base64.b64encode(file.getvalue()).decode()
    return f"{FIRST_ID + number}\tWhich cuts, in row {number}?\tfork\tspoon\tknife\tC\t{image}\n"


class Numbered:
    def __init__(self, folder, server):
        self.server, self.data, self.out = server, folder / "data", folder / "run"
        self.data.mkdir()
        self.write(40)

    def write(self, rows):
        header = "index\tquestion\tA\tB\tC\tanswer\timage\n"
        (self.data / "ai2d_en.tsv").write_text(header + "".join(map(_row, range(rows))))

    def arguments(self, *options):
        places = ["--data", self.data, "--out", self.out, "--base-url", self.server.url]
        return ["run", "m", "--tasks=ai2d_en", *places, *options]

    def run(self, respond, *options):
        """The exit status and stderr. The server then has this run's requests alone."""
        self.server.respond = respond
        self.server.bodies.clear()
        code, _, said = mvlm(*self.arguments(*options))
        return code, said

    @property
    def results(self):
        (file,) = own_results(self.out / "m")
        return json.loads(file.read_text())

    @property
    def tally(self):
        return self.results["config"]["mvlm"]

    def score(self, metric="acc"):
        return self.results["results"]["ai2d_en"][f"{metric},multilingual"]

    def endings(self):
        (log,) = self.out.glob("m/samples_*")
        docs = (json.loads(line)["doc"] for line in log.read_text().splitlines())
        return {int(doc["id"]) - FIRST_ID: doc["ending"] for doc in docs}

    def asked(self, cap=None):
        return {number_of(body) for body in self.server.bodies if cap in (None, body["max_tokens"])}

"""A chat-completions server on loopback that does what a test tells it to."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()
QUICK_RETRY = (("Retry-After-Ms", "1"),)


def completion(content, finish_reason="stop", **choice):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason, **choice}]}


def proving(respond):
    """The same model on a server with log-probabilities, which follow from the text."""

    def with_logprobs(body):
        status, answer = respond(body)
        if status != 200 or "logprobs" not in body:
            return status, answer
        (choice,) = answer["choices"]
        chosen = {"token": str(choice["message"]["content"])[:8], "logprob": -0.2}
        step = chosen | {"top_logprobs": [chosen, {"token": "The", "logprob": -2.0}]}
        return status, answer | {"choices": [choice | {"logprobs": {"content": [step]}}]}

    return with_logprobs


def listing(probabilities_of):
    """A server that lists its likeliest first tokens, and goes on from the start of a reply.

    `probabilities_of(body)` gives them by token.
    """

    def respond(body):
        ranked = sorted(probabilities_of(body).items(), key=lambda entry: -entry[1])
        top = [{"token": token, "logprob": math.log(probability)} for token, probability in ranked]
        logprobs = {"content": [top[0] | {"top_logprobs": top[: body.get("top_logprobs", 0)]}]}
        _, answer = completion(top[0]["token"], logprobs=logprobs if body.get("logprobs") else None)
        return 200, answer | {"usage": {"prompt_tokens": 20 if body.get("continue_final_message") else 24}}

    return respond


def image_of(body):
    return images_of(body)[0]


def parts_of(body):
    (content,) = (message["content"] for message in body["messages"] if message["role"] == "user")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def images_of(body):
    return [part["image_url"]["url"] for part in parts_of(body) if part["type"] == "image_url"]


def text_of(body):
    return "".join(part.get("text", "") for part in parts_of(body))


def by_length(body):
    """A reply that depends on the request, so that one given to the wrong request shows."""
    return completion(
        f"{'Yes' if len(text_of(body)) % 2 else 'No'}, {len(image_of(body))} {text_of(body)[:30]}"
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(*self.server.models)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in self.server.routes:
            return self._send(*self.server.routes[self.path](body))
        self.server.bodies.append(body)
        self.server.authorizations.add(self.headers["Authorization"])
        answer = self.server.respond(body) if self.path == "/v1/chat/completions" else (404, {})
        if answer is HANG_UP:
            self.close_connection = True
        else:
            self._send(*answer)

    def _send(self, status, content, headers=QUICK_RETRY):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_):
        """Tests kill clients in mid-request."""


@contextmanager
def standin(respond=by_length, port=0):
    """`respond(body)` gives a status, a body and perhaps headers, or HANG_UP."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.respond, server.models = respond, (404, {})
        server.bodies, server.authorizations, server.routes = [], set(), {}
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

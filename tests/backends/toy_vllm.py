"""What vLLM offers beyond chat completions, over a toy tokenizer and a toy model."""

import math
import random
from contextlib import contextmanager
from functools import lru_cache

from tests.backends.standin import completion, parts_of, standin

# Tokens are bytes, and these. ":A" merges across the end of an opening, as in Qwen's tokenizer.
WORDS = ["<image>", "<end>", "Assistant", "Answer", ":A", " A", " B", " Yes", " No", " Ne", "in", " red"]
VOCABULARY = [bytes([byte]) for byte in range(256)] + [word.encode() for word in WORDS]
LONGEST_FIRST = sorted(enumerate(VOCABULARY), key=lambda entry: -len(entry[1]))


def tokenize(text):
    rest, tokens = text.encode(), []
    while rest:
        token, piece = next(entry for entry in LONGEST_FIRST if rest.startswith(entry[1]))
        tokens.append(token)
        rest = rest[len(piece) :]
    return tuple(tokens)


def detokenize(tokens):
    return b"".join(VOCABULARY[token] for token in tokens).decode(errors="replace")


@lru_cache(4096)
def next_logprobs(weights, images, tokens):
    chance = random.Random(str((weights, images, tokens)))
    logits = [chance.gauss(0, 3) for _ in VOCABULARY]
    total = math.log(sum(map(math.exp, logits)))
    return [logit - total for logit in logits]


class Toy:
    def __init__(self, lacks=(), weights=0, prompt_end="Assistant:"):
        self.lacks, self.weights, self.prompt_end = set(lacks), weights, prompt_end
        self.held = {}  # images, by uuid

    def prompt(self, body):
        texts = [part.get("text", "<image>") for part in parts_of(body)]
        if "interleaving" in self.lacks:
            texts = ["\n".join(sorted(texts, key=lambda text: text != "<image>"))]
        last = body["messages"][-1]
        end = f"Assistant: {last['content']}" if last["role"] == "assistant" else self.prompt_end
        return tokenize(f"User: {''.join(texts)}<end>\n{end}")

    def images(self, body):
        images = []
        for part in parts_of(body):
            if part.get("image_url"):
                images.append(part["image_url"]["url"])
                self.held[part.get("uuid")] = images[-1]
            elif "uuid" in part and "checking hashes" not in self.lacks:
                images.append(({} if "hashes" in self.lacks else self.held)[part["uuid"]])
        return tuple(images)

    def respond(self, body):
        body = {name: value for name, value in body.items() if name not in self.lacks}
        try:
            images, tokens = self.images(body), self.prompt(body)
        except KeyError:
            return 400, {"error": {"message": "Cache miss for image at index 0 but data is not provided."}}
        logprobs = next_logprobs(self.weights, images, tokens)
        ranked = sorted(range(len(logprobs)), key=lambda token: -logprobs[token])

        def entry(token):
            name = f"token_id:{token}" if body.get("return_tokens_as_token_ids") else detokenize([token])
            return {"token": name, "logprob": logprobs[token]}

        listed = body.get("logprob_token_ids") or ranked[: body.get("top_logprobs", 0)]
        step = entry(ranked[0]) | {"top_logprobs": list(map(entry, listed))}
        shown = {"content": [step]} if body.get("logprobs") else None
        _, answer = completion(f"Token {ranked[0]}", logprobs=shown)
        if "prompt_logprobs" in body:
            answer["prompt_logprobs"] = [self._scored(images, tokens, end) for end in range(len(tokens))]
        return 200, answer | {"prompt_token_ids": tokens, "usage": {"prompt_tokens": len(tokens)}}

    def _scored(self, images, tokens, end):
        logprobs = next_logprobs(self.weights, images, tokens[:end])
        own = logprobs[tokens[end]]
        return {tokens[end]: {"logprob": own, "rank": 1 + sum(other > own for other in logprobs)}}


@contextmanager
def toy_vllm(**options):
    toy = Toy(**options)
    with standin(toy.respond) as server:
        server.toy = toy
        server.models = 200, {"data": [{"id": "m", "max_model_len": 4096}]}
        server.routes = {
            "/tokenize": lambda body: (200, {"tokens": toy.prompt(body)}),
            "/detokenize": lambda body: (200, {"prompt": detokenize(body["tokens"])}),
        }
        yield server

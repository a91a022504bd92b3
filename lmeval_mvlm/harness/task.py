"""The lm-eval task class and its hooks: what a task file cannot say on its own."""

import logging
import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from lm_eval.api.task import ConfigurableTask

from ..backends.lm import BlindContext, DefaultCap
from ..data.load import Loader
from ..data.task import MAX_NEW_TOKENS, Task
from ..pack.benchmarks import Benchmark, benchmarks
from ..pack.errors import InputError
from ..pack.hooks import read_doc
from ..pack.items import Doc, Item
from ..pack.languages import get_language
from ..pack.metrics import Outcome, get_metric, why_nan
from ..pack.prompts import IMAGE_PLACEHOLDER, build_prompt
from ..pack.readers import READERS
from ..pack.settings import (
    read_settings,
)
from .discovery import LOADERS

logger = logging.getLogger("lm_eval.tasks.mvlm")


def doc_to_text(doc: Doc) -> str:
    kind, language = benchmarks()[doc["benchmark"]].kind, get_language(doc["language"])
    return IMAGE_PLACEHOLDER + build_prompt(kind, Item.from_doc(doc), language, doc["prompt"])


def _filter(reader: str, replies: Sequence[list[str]], docs: list[Doc]) -> list[str]:
    kind = benchmarks()[docs[0]["benchmark"]].kind
    return [read_doc(reply[0], doc, reader, kind) for reply, doc in zip(replies, docs, strict=True)]


multilingual_filter, vlmevalkit_filter = (partial(_filter, it) for it in READERS)


class _Docs(list[Doc]):
    """A plain list is much quicker to walk than a `datasets.Dataset`, of which lm-eval needs only this."""

    features = property(lambda docs: docs[0])


class MvlmTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any]) -> None:
        settings = read_settings(config["metadata"])
        loader = LOADERS.get({}).setdefault(settings.data, Loader(settings.data))
        self.asked = Task("{benchmark}_{language}".format_map(config["dataset_kwargs"]), loader, settings)
        benchmark = self.asked.benchmark
        warn = cache(partial(logger.warning, "%s: %s", config["task"]))  # each once
        for note in self.asked.notes:
            warn(f"{note}.")

        def process_results(doc: Doc, readings: list[str]) -> dict[str, Outcome]:
            # Every metric gets every row: lm-eval drops one that it lacks from its denominator.
            outcome = Outcome.of(benchmark, Item.from_doc(doc), readings[0])
            return dict.fromkeys(benchmark.metrics, outcome)

        config = {key: value for key, value in config.items() if key != "class"}
        # Replaced, not updated: lm-eval merges the model's arguments, any key among them, into it.
        config["metadata"] = self.asked.metadata
        config["metric_list"] = [_metric(benchmark, m, warn) for m in benchmark.metrics]
        config["process_results"] = process_results
        super().__init__(config=config)
        # `--gen_kwargs` comes later, and puts a plain number in its place.
        if self.config.generation_kwargs.get("max_gen_toks") == MAX_NEW_TOKENS:
            self.config.generation_kwargs["max_gen_toks"] = DefaultCap(MAX_NEW_TOKENS)
        if settings.blind:
            # lm-eval then builds text requests, which each of its back ends takes.
            self.config.doc_to_image, self.MULTIMODAL = None, False
        if marks := self.asked.marks:
            self.sample_mark = f"({', '.join(marks)})"
            self.config.task_alias = f"{self.config.task} {self.sample_mark}"

    def download(self, dataset_kwargs: dict[str, Any], **kwargs: Any) -> None:
        self.dataset = {self.config.test_split: _Docs(self.asked.docs())}

    def doc_to_text(self, doc: Doc, doc_to_text: Any = None) -> str:
        item = Item.from_doc(doc)
        return IMAGE_PLACEHOLDER * len(self.asked.pictures(item)) + self.asked.prompt(item)

    def doc_to_image(self, doc: Doc, doc_to_image: Any = None) -> list[Any]:
        from .lazy_image import LazyImage  # Pillow is slow to import

        return list(map(LazyImage, self.asked.pictures(Item.from_doc(doc))))

    def fewshot_docs(self) -> None:
        return None

    def build_all_requests(self, **options: Any) -> None:
        if self.config.num_fewshot:
            raise InputError(f"{self.task_name} is zero-shot. Remove `num_fewshot`.")
        # Not lm-eval's `description`, which would be read as a template.
        if self.asked.system:
            if options.get("system_instruction"):
                raise InputError("The prompt file has a `system` text. Leave out --system_instruction.")
            options["system_instruction"] = self.asked.system
        decoding, template = self.config.generation_kwargs, options.get("chat_template")
        # A real question, because a real chat template may fail on any other message.
        message = {"role": "user", "content": self.doc_to_text(self.eval_docs[0])}
        # The template of lm-eval's API clients gives messages, not text.
        if not template or isinstance(template([message]), str):
            # Local back ends would keep a checkpoint's own penalty. Servers may refuse the key.
            decoding.setdefault("repetition_penalty", 1.0)
        else:
            # openai-chat-completions sends 1 to any model that has a "5" in its name.
            sent = template.__self__._create_payload([], gen_kwargs=dict(decoding))
            if sent.get("temperature") and not decoding["temperature"]:
                raise InputError("Not greedy. Use --model local-chat-completions.")
            if not decoding["until"]:
                # lm-eval would send an empty list, on which `transformers serve` fails.
                decoding.setdefault("stop", None)
        # lm-eval's request cache ignores our settings, and would pair old prompts with new data.
        super().build_all_requests(**options | {"cache_requests": False})

    def fewshot_context(self, doc: Doc, *args: Any, **options: Any) -> Any:
        context = super().fewshot_context(doc, *args, **options)
        if isinstance(context, str):
            return BlindContext.of(context, self.doc_to_text(doc)) if self.asked.settings.blind else context
        # The API back ends attach the image themselves, and would send the placeholder as text.
        return context._replace(prompt=context.prompt.replace(IMAGE_PLACEHOLDER, ""))

    def apply_filters(self) -> None:
        # The replies are in. With an image left in a request, lm-eval would PNG-encode it for each log line.
        for it in self.instances:
            it.arguments = it.arguments[:2]
            if not self.asked.settings.blind:
                it.arguments += ({"visual": [it.doc["image"]]},)
            if ending := getattr(it.resps[0], "ending", None):
                it.doc["ending"] = ending
        super().apply_filters()


def _metric(benchmark: Benchmark, name: str, warn: Any) -> dict[str, Any]:
    metric = get_metric(benchmark, name)

    def aggregate(outcomes: Sequence[Outcome]) -> float:
        if math.isnan(value := metric(outcomes)):
            warn(why_nan(name, metric, outcomes[0].reading))
        return value

    return {"metric": name, "aggregation": aggregate, "higher_is_better": metric.rises}

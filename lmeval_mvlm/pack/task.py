"""The lm-eval task class and its hooks: what a task file cannot say on its own."""

import logging
import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from lm_eval.api.task import ConfigurableTask

from .benchmarks import Benchmark, shipped_benchmarks
from .errors import InputError
from .items import Doc, Item
from .languages import Language, get_language
from .load import load_task
from .load.task_data import TaskData
from .load.units import asking_order
from .metrics import Outcome, get_metric, why_nan
from .prompts import IMAGE_PLACEHOLDER, build_prompt
from .readers import READERS, read_doc
from .settings import Settings, read_settings


logger = logging.getLogger("lm_eval.tasks.mvlm")


def doc_to_text(doc: Doc) -> str:
    item, language = Item.from_doc(doc), get_language(doc["language"])
    return IMAGE_PLACEHOLDER + build_prompt(item, language, doc["prompt"])


def _filter(reader: str, replies: Sequence[list[str]], docs: list[Doc]) -> list[str]:
    return [read_doc(it[0], doc, reader) for it, doc in zip(replies, docs, strict=True)]


multilingual_filter, vlmevalkit_filter = (partial(_filter, it) for it in READERS)


class _Docs(list[Doc]):
    """A plain list is much quicker to walk than a `datasets.Dataset`, of which lm-eval needs only this."""

    features = property(lambda docs: docs[0])


class MvlmTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any], read: Settings | None = None) -> None:
        settings = read or read_settings(config["metadata"])
        name, code = map(config["dataset_kwargs"].get, ("benchmark", "language"))
        self.loaded = self.load(name, get_language(code), settings)
        benchmark = self.loaded.benchmark
        warn = cache(partial(logger.warning, "%s: %s", config["task"]))  # each once
        for note in self.loaded.source.get("notes", ()):
            warn(f"{note}.")

        def process_results(doc: Doc, readings: list[str]) -> dict[str, Outcome]:
            # Every metric gets every row: lm-eval drops one that it lacks from its denominator.
            outcome = Outcome.of(benchmark, Item.from_doc(doc), readings[0])
            return dict.fromkeys(benchmark.metrics, outcome)

        config = {key: value for key, value in config.items() if key != "class"}
        # Replaced, not updated: lm-eval merges the model's arguments, any key among them, into it.
        config["metadata"] = self.loaded.metadata(settings)
        config["metric_list"] = [_metric(benchmark, m, warn) for m in benchmark.metrics]
        config["process_results"] = process_results
        super().__init__(config=config)

    def load(self, name: str, language: Language, settings: Settings) -> TaskData:
        return load_task(shipped_benchmarks()[name], language, settings)

    def download(self, dataset_kwargs: dict[str, Any], **kwargs: Any) -> None:
        # With these, a doc has all that is needed to ask it, and to score a sample log on its own.
        settings = {key: self.config.metadata[key] for key in ("prompt", "sample")}
        items = asking_order(self.loaded.items, self.loaded.benchmark)
        docs = _Docs(item.to_doc() | dataset_kwargs | settings for item in items)
        self.dataset = {self.config.test_split: docs}

    def doc_to_image(self, doc: Doc, doc_to_image: Any = None) -> list[Any]:
        from .lazy_image import LazyImage  # lm-eval loads task code without Pillow

        return [LazyImage(self.loaded.pictures[doc["image"]])]

    def fewshot_docs(self) -> None:
        return None

    def build_all_requests(self, **options: Any) -> None:
        if self.config.num_fewshot:
            raise InputError(f"{self.task_name} is zero-shot. Remove `num_fewshot`.")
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

    def fewshot_context(self, *args: Any, **options: Any) -> Any:
        if isinstance(context := super().fewshot_context(*args, **options), str):
            return context
        # The API back ends attach the image themselves, and would send the placeholder as text.
        return context._replace(prompt=context.prompt.replace(IMAGE_PLACEHOLDER, ""))

    def apply_filters(self) -> None:
        # The replies are in. With an image left in a request, lm-eval would PNG-encode it for each log line.
        for it in self.instances:
            it.arguments = (*it.arguments[:2], {"visual": [it.doc["image"]]})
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

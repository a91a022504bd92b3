"""The lm-eval task class and its hooks: what a task file cannot say on its own."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from lm_eval.api.task import ConfigurableTask

from ..backends.requests import BlindContext, DefaultCap
from ..data.groups import asking_order
from ..data.load import Loader
from ..pack.benchmarks import Benchmark, benchmarks
from ..pack.errors import InputError
from ..pack.items import Doc, Item
from ..pack.languages import Language, get_language
from ..pack.metrics import Outcome, get_metric, why_nan
from ..pack.prompts import IMAGE_PLACEHOLDER, build_prompt, own_prompt
from ..pack.readers import READERS, read_doc
from ..pack.settings import (
    BLIND,
    ENGLISH_PROMPT,
    SUBSET,
    Settings,
    installed_settings,
    read_settings,
    setting_marks,
)
from ..pack.task_data import TaskData
from .discovery import LOADERS
from .task_files import MAX_NEW_TOKENS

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
        raise NotImplementedError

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


class InstalledTask(MvlmTask):
    def __init__(self, config: dict[str, Any]) -> None:
        settings = installed_settings({SUBSET: None, BLIND: None} | config["metadata"])
        self.own_prompt = own_prompt(
            settings["prompt"], "{benchmark}_{language}".format_map(config["dataset_kwargs"])
        )
        settings |= self.own_prompt.record() if self.own_prompt else {}
        # Recorded only when set, so that an ordinary run's results are those of the export.
        usual = (SUBSET, 1), (BLIND, False)
        super().__init__(config, {key: it for key, it in settings.items() if (key, it) not in usual})
        # `--gen_kwargs` comes later, and puts a plain number in its place.
        if self.config.generation_kwargs.get("max_gen_toks") == MAX_NEW_TOKENS:
            self.config.generation_kwargs["max_gen_toks"] = DefaultCap(MAX_NEW_TOKENS)
        if self.blind:
            # lm-eval then builds text requests, which each of its back ends takes.
            self.config.doc_to_image, self.MULTIMODAL = None, False
        metadata = self.config.metadata
        if marks := setting_marks(metadata["sample"], metadata.get(SUBSET), self.blind):
            self.sample_mark = f"({', '.join(marks)})"
            self.config.task_alias = f"{self.config.task} {self.sample_mark}"

    @property
    def blind(self) -> bool:
        return BLIND in self.config.metadata

    def load(self, name: str, language: Language, settings: Settings) -> TaskData:
        data, benchmark = settings["data"], benchmarks()[name]
        loader = LOADERS.get({}).setdefault(data, Loader(data))
        loaded = loader.load(benchmark, language, settings)
        self._subset = loader.subset(benchmark, language, settings) if SUBSET in settings else None
        return loaded

    def download(self, dataset_kwargs: dict[str, Any], **kwargs: Any) -> None:
        metadata = self.config.metadata
        if self._subset is not None:
            # Only now: the results describe the whole data, as those of a full run do.
            items = [item for item in self.loaded.items if item.position in self._subset]
            if not items:
                raise InputError(f"{self.config.task} has no row in this subset. Ask for a larger one.")
            self.loaded = replace(self.loaded, items=items)
        facts = {key: metadata[key] for key in (SUBSET, BLIND) if key in metadata}
        facts |= {"frame": ENGLISH_PROMPT} if self.own_prompt and self.own_prompt.asks_yes_or_no else {}
        super().download(dataset_kwargs | facts)

    def doc_to_text(self, doc: Doc, doc_to_text: Any = None) -> Any:
        if self.own_prompt:
            text = IMAGE_PLACEHOLDER + self.own_prompt.build(Item.from_doc(doc))
        else:
            text = super().doc_to_text(doc, doc_to_text)
        return text.removeprefix(IMAGE_PLACEHOLDER) if self.blind else text

    def fewshot_context(self, doc: Doc, *args: Any, **options: Any) -> Any:
        context = super().fewshot_context(doc, *args, **options)
        if self.blind and isinstance(context, str):
            return BlindContext.of(context, self.doc_to_text(doc))
        return context

    def apply_filters(self) -> None:
        super().apply_filters()
        for request in self.instances if self.blind else ():
            request.arguments = request.arguments[:2]  # the log must not name an image that was not sent

    def build_all_requests(self, **options: Any) -> None:
        # Not lm-eval's `description`, which would be read as a template.
        if self.own_prompt and (system := self.own_prompt.texts.get("system")):
            if options.get("system_instruction"):
                raise InputError("The prompt file has a `system` text. Leave out --system_instruction.")
            options["system_instruction"] = system
        super().build_all_requests(**options)

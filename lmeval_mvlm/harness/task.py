"""The lm-eval task class. It loads the data under the user's settings, and runs its task file's hooks."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial, wraps
from itertools import groupby
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from lm_eval.api.task import ConfigurableTask
from PIL import Image

from ..backends.lm import DefaultCap, InstructedContext
from ..data.load import Loader
from ..data.task import Task
from ..pack import hooks
from ..pack.benchmarks import Benchmark, parse_task
from ..pack.errors import InputError
from ..pack.images import Picture
from ..pack.items import FINISHED, IMAGE_PLACEHOLDER, Doc, Item
from ..pack.likelihood import LOGPROBS, Offer, likeliest
from ..pack.metrics import Outcome, get_metric, likelihood_metrics, why_nan
from ..pack.settings import LIKELIHOOD, MAX_NEW_TOKENS, PROMPTS, read_settings
from .discovery import LOADERS
from .task_files import dataset_config

logger = logging.getLogger("lm_eval.tasks.mvlm")

# About 1 GB. Stock back ends come back to an image at scattered times, so recent ones stay decoded.
_KEPT_PIXELS = 250_000_000
_decoded = WeakKeyDictionary[Picture, Image.Image]()
# The pictures of the loaded tasks, by digest. lm-eval hashes and logs each doc, so a doc has only digests.
_pictures = WeakValueDictionary[str, Picture]()


class LazyImage(Image.Image):
    """An RGB image that holds no pixels, because lm-eval builds every request before it sends the first.

    A back end that reads `picture` need never touch the pixels.
    """

    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self.picture, self._mode = picture, "RGB"
        self.readonly = 1  # Pillow then copies the shared pixels before it writes
        del self._im, self._size

    def __getattr__(self, name: str) -> Any:
        if name not in ("_im", "_size"):
            raise AttributeError(name)
        if self.picture not in _decoded:
            while sum(image.width * image.height for image in _decoded.values()) > _KEPT_PIXELS:
                del _decoded[next(iter(_decoded))]
            _decoded[self.picture] = self.picture.decode()
        return getattr(_decoded[self.picture], name)


def doc_to_image(doc: Doc) -> list[Image.Image]:
    """An upright RGB image for each `<image>` of the prompt, decoded when a back end needs its pixels."""
    return [LazyImage(_pictures[digest]) for digest in hooks.doc_to_prompt(doc).images]


class _Docs(list[Doc]):
    """A plain list is much quicker to walk than a `datasets.Dataset`, of which lm-eval needs only this."""

    @property
    def features(self) -> Doc:
        return self[0]


class MvlmTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any]) -> None:
        config = {key: value for key, value in config.items() if key != "class"}
        name = "{benchmark}_{language}".format_map(config["dataset_kwargs"])
        _require_declared_dataset(name, config)
        settings = read_settings(config["metadata"])
        loader = LOADERS.get({}).setdefault(settings.data, Loader(settings.data))
        self.task = task = Task(name, loader, settings)
        _pictures.update(task.pictures)
        warn = cache(partial(logger.warning, "%s: %s", config["task"]))  # each once
        for note in task.notes:
            warn(f"{note}.")

        # Replaced, not updated: lm-eval merges the model's arguments, any key among them, into it.
        config["metadata"] = task.metadata
        self.by_likelihood = settings.method == LIKELIHOOD
        if self.by_likelihood:
            self.added_metrics = likelihood_metrics(task.benchmark, settings.prompt)
            config |= _likelihood_config(config, self.added_metrics)
        config["metric_list"] = [_bound(entry, task.benchmark, warn) for entry in config["metric_list"]]
        if settings.data or "in_place_of" in task.metadata["source"]:
            # The results must not name a dataset that was not read. `metadata.source` has the one that was.
            keywords = {"benchmark": task.benchmark.name, "language": task.language.code}
            config |= {"dataset_path": None, "dataset_name": None, "dataset_kwargs": keywords}
        if settings.prompt not in PROMPTS:
            config |= _prompt_file_hooks(task)
        if settings.blind:
            # lm-eval then builds text requests, which each of its back ends takes.
            config["doc_to_image"] = None
        if task.marks:
            self.table_mark = f"({', '.join(task.marks)})"
            config["task_alias"] = f"{config['task']} {self.table_mark}"
        super().__init__(config=config)
        # `--gen_kwargs` comes later, and puts a plain number in its place.
        if not self.by_likelihood and self.config.generation_kwargs.get("max_gen_toks") == MAX_NEW_TOKENS:
            self.config.generation_kwargs["max_gen_toks"] = DefaultCap(MAX_NEW_TOKENS)

    def download(self, dataset_kwargs: dict[str, Any], **kwargs: Any) -> None:
        self.dataset = {self.config.test_split: _Docs(self.task.docs())}

    def fewshot_docs(self) -> None:
        return None

    def build_all_requests(self, **options: Any) -> None:
        if self.config.num_fewshot:
            raise InputError(f"{self.task_name} is zero-shot. Remove `num_fewshot`.")
        # Not lm-eval's `description`, which would be read as a template.
        if self.task.system:
            if options.get("system_instruction"):
                raise InputError("The prompt file has a `system` text. Leave out --system_instruction.")
            options["system_instruction"] = self.task.system
        if not self.by_likelihood:
            self._keep_greedy(options.get("chat_template"))
        # lm-eval's request cache ignores our settings, and would pair old prompts with new data.
        options["cache_requests"] = False
        super().build_all_requests(**options)
        self._require_images_sent(getattr(options.get("chat_template"), "__self__", None))

    def _require_images_sent(self, model: Any) -> None:
        """lm-eval's back ends drop images beyond their `max_images` without a word."""
        counts = {len(_images_of(request)) for request in self.instances}
        if 0 in counts and not self.task.settings.blind and type(model).__name__ == "HFMultimodalLM":
            raise InputError(
                f"{self.task_name} has questions without an image, on which hf-multimodal fails. "
                "Use --model mvlm-hf."
            )
        most = max(counts, default=0)
        if most > getattr(model, "max_images", most):
            raise InputError(
                f"{self.task_name} has questions with {most} images, and this back end would send only "
                f"{model.max_images}. Add max_images={most} to --model_args."
            )

    def _keep_greedy(self, chat_template: Any) -> None:
        """A task never sees the model, so its chat template has to tell which kind of back end it is."""
        decoding = self.config.generation_kwargs
        # A real question, because a real chat template may fail on any other message.
        message = {"role": "user", "content": self.doc_to_text(self.eval_docs[0])}
        # The template of lm-eval's API clients gives messages, not text.
        if not chat_template or isinstance(chat_template([message]), str):
            # Local back ends would keep a checkpoint's own penalty. Servers may refuse the key.
            decoding.setdefault("repetition_penalty", 1.0)
            return
        # openai-chat-completions sends 1 to any model that has a "5" in its name.
        payload = chat_template.__self__._create_payload([], gen_kwargs=dict(decoding))
        if payload.get("temperature") and not decoding["temperature"]:
            raise InputError(
                "This back end would sample at temperature 1, and these tasks need greedy decoding. "
                "Use --model local-chat-completions."
            )
        if not decoding["until"]:
            # lm-eval would send an empty list, on which `transformers serve` fails.
            decoding.setdefault("stop", None)

    def fewshot_context(self, doc: Doc, *args: Any, **options: Any) -> Any:
        context, text = super().fewshot_context(doc, *args, **options), self.doc_to_text(doc)
        if not isinstance(context, str):
            # The API back ends put the images first themselves, and would send the placeholders as text.
            _, placeholder, rest = text.rpartition(IMAGE_PLACEHOLDER)
            if placeholder and text.replace(IMAGE_PLACEHOLDER, "") != rest:
                raise InputError(
                    f"{self.task_name}, row {doc['id']}, has an image inside its text, and this back end "
                    "puts all images first. Use --model mvlm-api."
                )
            return context._replace(prompt=context.prompt.replace(IMAGE_PLACEHOLDER, ""))
        if self.by_likelihood:
            return InstructedContext.of(context, text, self._offer(doc).opening)
        return context if context == text else InstructedContext.of(context, text)

    def _offer(self, doc: Doc) -> Offer:
        return self.task.offer(Item.from_doc(doc))

    def construct_requests(self, doc: Doc, ctx: Any, **options: Any) -> Any:
        request = super().construct_requests(doc, ctx, **options)
        if not self.by_likelihood:
            return request
        context, _, *media = request.arguments
        return [
            replace(request, arguments=(context, text, *media), idx=place, resps=[], filtered_resps={})
            for place, text in enumerate(self._offer(doc).texts)
        ]

    def _as_one_request(self, requests: Sequence[Any]) -> Any:
        """A doc's requests, one for each spelling, as one whose reply is the likeliest answer."""
        first, offer = requests[0], self._offer(requests[0].doc)
        # Another back end does not say which spellings have the same tokens.
        scored = [(each.resps[0][0], getattr(each.resps[0], "tokens", (each.idx,))) for each in requests]
        first.doc["ending"] = getattr(first.resps[0], "ending", FINISHED)
        first.doc[LOGPROBS] = offer.logprobs(scored)
        context, _, *media = first.arguments
        return replace(
            first, arguments=(context, offer.texts, *media), resps=[likeliest(first.doc[LOGPROBS])]
        )

    def doc_to_text(self, doc: Doc, *args: Any, **options: Any) -> Any:
        text = super().doc_to_text(doc, *args, **options)
        # A user's own template has the placeholder even when no image is sent.
        return text.replace(IMAGE_PLACEHOLDER, "") if self.task.settings.blind else text

    def apply_filters(self) -> None:
        if self.by_likelihood:
            by_doc = groupby(self.instances, attrgetter("doc_id"))
            self._instances = [self._as_one_request(list(requests)) for _, requests in by_doc]
        # The replies are in. With an image left in a request, lm-eval would PNG-encode it for each log line.
        for request in self.instances:
            digests = [image.picture.digest for image in _images_of(request) if isinstance(image, LazyImage)]
            request.arguments = request.arguments[:2]
            if digests:
                request.arguments += ({"visual": digests},)
            if ending := getattr(request.resps[0], "ending", None):
                request.doc["ending"] = ending
        super().apply_filters()

    def process_results(self, doc: Doc, results: list[str]) -> dict[str, Any]:
        # lm-eval would take the mean of a metric that the task file leaves out, and an outcome has none.
        outcomes, listed = super().process_results(doc, results), self.aggregation()
        return {name: outcome for name, outcome in outcomes.items() if name in listed}


def _require_declared_dataset(name: str, config: dict[str, Any]) -> None:
    """The loader reads what the benchmark declares, so a task file must not say anything else."""
    benchmark, language = parse_task(name)
    for key, declared in dataset_config(benchmark, language.code).items():
        if config.get(key) != declared:
            raise InputError(
                f"The task file of {config['task']} has `{key}: {config.get(key)}`, but lmeval-mvlm has "
                f"`{declared}`. Give other data with the `data` setting. If the file is old, export again."
            )


def _likelihood_config(config: dict[str, Any], added_metrics: Sequence[str]) -> dict[str, Any]:
    """What the setting changes in a task file, which is written for generating."""
    entries = {entry["metric"]: entry for entry in config["metric_list"]}
    for name in added_metrics:
        entries.setdefault(
            name, {"metric": name, "aggregation": getattr(hooks, name), "higher_is_better": True}
        )
    metrics = list(entries.values())
    return {"output_type": "loglikelihood", "generation_kwargs": None, "metric_list": metrics}


def _images_of(request: Any) -> list[Image.Image]:
    return [image for media in request.arguments[2:] for image in media["visual"]]


def _prompt_file_hooks(task: Task) -> dict[str, Callable[[Doc], Any]]:
    def doc_to_text(doc: Doc) -> str:
        """The question in the frame of the user's prompt file."""
        return task.prompt(Item.from_doc(doc)).text

    def doc_to_image(doc: Doc) -> list[Image.Image]:
        """The images in the order in which that frame has them."""
        return [LazyImage(task.pictures[digest]) for digest in task.prompt(Item.from_doc(doc)).images]

    return {"doc_to_text": doc_to_text, "doc_to_image": doc_to_image}


def _bound(entry: dict[str, Any], benchmark: Benchmark, warn: Callable[[str], None]) -> dict[str, Any]:
    """An entry of `metric_list` whose aggregation gets the entry's `subtasks`, and says why it is NaN."""
    name, hook = entry["metric"], entry.get("aggregation")
    if not callable(hook):
        return entry
    keywords = {"subtasks": entry["subtasks"]} if "subtasks" in entry else {}

    @wraps(hook)
    def aggregate(outcomes: Sequence[Outcome]) -> Any:
        value = hook(outcomes, **keywords)
        if name in benchmark.metrics and math.isnan(value):
            warn(why_nan(name, get_metric(benchmark, name), outcomes[0].reading))
        return value

    return entry | {"aggregation": aggregate}

"""The seam between the pack and the installed package: the pack's task, with the package's data."""

from dataclasses import replace
from typing import Any

from ..backends.requests import BlindContext, DefaultCap
from ..data.added_settings import BLIND, SUBSET, installed_settings, setting_marks
from ..data.declared import benchmarks
from ..data.loader import Loader
from ..data.prompt_file import own_prompt
from ..pack.errors import InputError
from ..pack.items import Doc, Item
from ..pack.languages import Language
from ..pack.load.task_data import TaskData
from ..pack.prompts import IMAGE_PLACEHOLDER
from ..pack.settings import ENGLISH_PROMPT, Settings
from ..pack.task import MvlmTask
from .discovery import LOADERS
from .task_files import MAX_NEW_TOKENS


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

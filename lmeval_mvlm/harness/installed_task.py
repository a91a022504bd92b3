"""The seam between the pack and the installed package: the pack's task, with the package's data."""

from typing import Any

from ..backends.requests import DefaultCap
from ..data.declared import benchmarks
from ..data.loader import Loader
from ..data.prompt_file import installed_settings, own_prompt
from ..pack.errors import InputError
from ..pack.items import Doc, Item
from ..pack.languages import Language
from ..pack.load.loaded import TaskData
from ..pack.prompts import IMAGE_PLACEHOLDER
from ..pack.settings import NATIVE_PROMPT, Settings
from ..pack.task import MvlmTask
from .discovery import LOADERS
from .task_files import MAX_NEW_TOKENS


class InstalledTask(MvlmTask):
    def __init__(self, config: dict[str, Any]) -> None:
        settings = installed_settings(config["metadata"])
        self.own_prompt = own_prompt(
            settings["prompt"], "{benchmark}_{language}".format_map(config["dataset_kwargs"])
        )
        super().__init__(
            config | {"metadata": settings | ({"prompt": NATIVE_PROMPT} if self.own_prompt else {})}
        )
        # `--gen_kwargs` comes later, and puts a plain number in its place.
        if self.config.generation_kwargs.get("max_gen_toks") == MAX_NEW_TOKENS:
            self.config.generation_kwargs["max_gen_toks"] = DefaultCap(MAX_NEW_TOKENS)
        if self.config.metadata["sample"]:
            self.sample_mark = "(sample)"
            self.config.task_alias = f"{self.config.task} {self.sample_mark}"

    def load(self, name: str, language: Language, settings: Settings) -> TaskData:
        data = settings["data"]
        loader = LOADERS.get({}).setdefault(data, Loader(data))
        return loader.load(benchmarks()[name], language, settings)

    def download(self, dataset_kwargs: dict[str, Any], **kwargs: Any) -> None:
        self.config.metadata |= self.own_prompt.record() if self.own_prompt else {}
        super().download(dataset_kwargs)

    def doc_to_text(self, doc: Doc, doc_to_text: Any = None) -> Any:
        if self.own_prompt:
            return IMAGE_PLACEHOLDER + self.own_prompt.build(Item.from_doc(doc))
        return super().doc_to_text(doc, doc_to_text)

    def build_all_requests(self, **options: Any) -> None:
        # Not lm-eval's `description`, which would be read as a template.
        if self.own_prompt and (system := self.own_prompt.texts.get("system")):
            if options.get("system_instruction"):
                raise InputError("The prompt file has a `system` text. Leave out --system_instruction.")
            options["system_instruction"] = system
        super().build_all_requests(**options)

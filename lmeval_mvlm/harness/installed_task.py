"""The seam between the pack and the installed package: the pack's task, with the package's data."""

from typing import Any

from ..backends.requests import DefaultCap
from ..data.declared import benchmarks
from ..data.loader import Loader
from ..pack.languages import Language
from ..pack.load.loaded import TaskData
from ..pack.settings import Settings
from ..pack.task import MvlmTask
from .discovery import LOADERS
from .task_files import MAX_NEW_TOKENS


class InstalledTask(MvlmTask):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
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

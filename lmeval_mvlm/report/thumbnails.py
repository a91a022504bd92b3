"""Items' pictures and their thumbnails. Sample logs hold only digests, so they come from the run's data."""

import base64
import io
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from PIL.Image import Resampling

from ..data.load import Loader
from ..pack.errors import InputError
from ..pack.images import Picture
from ..pack.languages import get_language
from ..pack.text import listed
from ..runs.run import TaskRun

MAX_PICTURE_BYTES = 9_000_000  # before base64
_FEWEST_BYTES = 1500  # of one picture

_LARGEST_SIDE = 640
_BYTES_PER_PIXEL = 0.12  # of a photograph's bounding square, at the quality below


def find_pictures(
    wanted: Mapping[str, TaskRun], loader: Loader | None, download: bool, command: str
) -> tuple[list[Picture], list[str]]:
    """Those of the digests that the loader or else their task's data has, and why any are missing."""
    at_hand, loaders = loader.pictures if loader else {}, cache(partial(Loader, download=download))
    faults: dict[TaskRun, str] = {}
    for digest, task in wanted.items():
        if task not in faults and digest not in at_hand:
            try:
                loaded = (loader or loaders(task.spec.data)).as_given(
                    task.benchmark, get_language(task.language)
                )
                at_hand, faults[task] = at_hand | loaded.pictures, ""
            except (InputError, OSError):
                fetched = task.spec.source["kind"] == "hub"
                option = "--download fetches it" if fetched else "--data names data that has moved"
                faults[task] = f"its data could not be opened ({command} {option})."
    lacking: dict[str, list[str]] = {}
    for task in dict.fromkeys(task for digest, task in wanted.items() if digest not in at_hand):
        lacking.setdefault(faults[task] or "its data no longer has the same pictures.", []).append(task.name)
    notes = [f"Pictures of {listed(names)} are missing: {why}" for why, names in lacking.items()]
    return [at_hand[digest] for digest in wanted if digest in at_hand], notes


def thumbnails(
    wanted: Mapping[str, TaskRun], loader: Loader | None, download: bool, room: int
) -> tuple[dict[str, str], list[str]]:
    """Data URLs by digest in about `room` characters, and why any are missing."""
    pictures, notes = find_pictures(wanted, loader, download, "mvlm report")
    with ThreadPoolExecutor() as pool:
        budget = min(MAX_PICTURE_BYTES, room * 3 // 4) // max(len(pictures), 1)
        urls = pool.map(partial(_thumbnail, budget=max(budget, _FEWEST_BYTES)), pictures)
        found = {picture.digest: url for picture, url in zip(pictures, urls, strict=True) if url}
    return found, notes


def _thumbnail(picture: Picture, budget: int) -> str | None:
    side = min(_LARGEST_SIDE, int(math.sqrt(budget / _BYTES_PER_PIXEL)))
    try:
        image = picture.decode(at_least=side * 2 // 3)  # `side` is the longer side's
    except (OSError, SyntaxError, ValueError):
        return None
    while True:
        image.thumbnail((side, side), Resampling.BILINEAR)
        file = io.BytesIO()
        image.save(file, "WEBP", quality=65, method=0)
        if file.tell() <= budget:
            return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()
        side = int(0.95 * max(image.size) * math.sqrt(budget / file.tell()))

"""Why the hub did not give a dataset, and what to do about it."""

from difflib import get_close_matches

import huggingface_hub as hub
from huggingface_hub import errors

from ...pack.benchmarks import Source
from ...pack.errors import InputError
from ...pack.languages import ENGLISH
from ...pack.load.names import words
from ..declared import parse_task
from .drafts import draft
from .repositories import HUB_FAILURES


def explain_hub(task: str, source: Source, error: Exception) -> InputError:
    name = source["dataset"]
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    no_dataset = dict.fromkeys(("dataset", "config", "split", "revision"))
    action, changes = "Or name a copy of your own", no_dataset | {"file": f"{task}.tsv"}
    if isinstance(error, errors.GatedRepoError):
        cause = (
            f"is gated. Ask for access at {hub.HfApi().endpoint}/datasets/{name}, "
            f"then run `hf auth login` or set HF_TOKEN.{_similar(name)[1]}"
        )
    elif isinstance(error, errors.RevisionNotFoundError):
        cause = f"has no revision {source['revision']!r}."
        action, changes = (
            "Name a commit, tag or branch that it has",
            {"revision": "main"},
        )
    elif isinstance(error, errors.RepositoryNotFoundError):
        nearest, listing = _similar(name)
        cause = f"does not exist on the hub, or is private (then run `hf auth login`).{listing}"
        action = "Name the right `dataset`, or a `file`,"
        changes = {"dataset": nearest or "OWNER/NAME"}
    elif isinstance(error, errors.HFValidationError):
        cause = "is neither a folder nor an id such as OWNER/NAME."
    elif status in (401, 403):
        cause = f"was refused by the hub (HTTP {status}). Check your token with `hf auth whoami`."
    elif isinstance(error, OSError) and error.filename:
        cause = f"cannot be stored in the cache ({error}). Free some space, or set HF_HUB_CACHE."
    else:
        why = f"HTTP {status}" if status else str(error)
        if hub.is_offline_mode():
            why = "HF_HUB_OFFLINE is set"
        cause = (
            f"is not in the cache, and the hub cannot be reached ({why}). "
            f"Running `mvlm check` once with a connection caches it."
        )
    fix = draft(task, source, action, **changes)
    ways = f"To try the set-up without it, use `--data sample`.{_translating(task)}"
    return InputError(f"the dataset {name} {cause} {ways}\n{fix}")


def _translating(task: str) -> str:
    benchmark, language = parse_task(task)
    if language.code == ENGLISH or not benchmark.source(ENGLISH):
        return ""
    command = f"mvlm translate --to {language.code} --tasks {benchmark.name}"
    return f"\nTo make your own from the English: `{command} --model MODEL --base-url URL --out FOLDER`."


def _similar(name: str) -> tuple[str | None, str]:
    """The publisher's dataset with the nearest name, and a sentence that lists the near ones."""
    owner, _, short = name.rpartition("/")
    if not owner:
        return None, ""
    try:
        found = [it.id for it in hub.HfApi().list_datasets(author=owner, limit=1000)]
    except HUB_FAILURES:
        return None, ""
    ids = {it.rpartition("/")[2].lower(): it for it in found if it != name}
    near = get_close_matches(short.lower(), ids, n=5, cutoff=0.5)
    # `POPE-translated` says more about `multi-pope` than `multi-mme` does.
    sharing = [it for it in ids if words(short)[-1] in words(it)]
    similar = [ids[it] for it in dict.fromkeys(sharing[:5] + near)]
    if not similar:
        return None, ""
    sentence = f" Datasets of {owner} with a similar name: {', '.join(similar)}."
    return ids[sharing[0]] if sharing else None, sentence

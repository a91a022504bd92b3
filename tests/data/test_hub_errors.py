import datasets
import pytest
from huggingface_hub import constants, snapshot_download

from lmeval_mvlm.data import hub as repositories
from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.pack.benchmarks import parse_task
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.settings import Settings
from tests.data.tables import data_file, drafted, listed_rows, load, refusal, write
from tests.support import mvlm

AI2D = "VillanovaAI/multi-ai2d"
PARTS = {("de", "test"): listed_rows([0, 2]), ("fr", "test"): listed_rows([0, 1])}


def test_a_missing_dataset_lists_similar_ones_and_drafts_the_fix(hub, tmp_path):
    for name in ("VillanovaAI/AI2D-translated", "VillanovaAI/multi-mme", "VillanovaAI/recipes", "other/ai2d"):
        hub.push(name, PARTS)
    message = refusal("ai2d_de")
    assert f"{AI2D} does not exist" in message
    assert "mvlm translate --to de --tasks ai2d" in message
    assert "similar name: VillanovaAI/AI2D-translated, VillanovaAI/multi-mme." in message
    fixed = load("ai2d_de", data_file(tmp_path, drafted(message)))
    assert fixed.source["location"] == "VillanovaAI/AI2D-translated"


def test_a_gated_dataset_says_how_to_get_in(hub, tmp_path):
    hub.push(AI2D, PARTS)
    hub.gated.add(AI2D)
    message = refusal("ai2d_de")
    assert f"{AI2D} is gated" in message
    assert "hf auth login" in message
    write(tmp_path / "ai2d_de.tsv", listed_rows([0, 1, 2]))
    assert len(load("ai2d_de", data_file(tmp_path, drafted(message))).items) == 3


def cut_off(hub, monkeypatch, how):
    if how == "closed":
        hub.stop()
    elif how == "failing":
        hub.status = 503
    elif how == "offline":
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    else:
        monkeypatch.setattr(repositories, "TIMEOUT_SECONDS", 0.2)
        hub.awake.clear()


@pytest.mark.parametrize("how", ["closed", "failing", "offline", "silent"])
def test_without_the_hub_only_what_is_cached_loads(hub, monkeypatch, how):
    commit = hub.push(AI2D, PARTS)
    online = load("ai2d_de")
    cut_off(hub, monkeypatch, how)
    offline = load("ai2d_de")
    assert (offline.items, offline.source["revision"]) == (online.items, commit)
    for task in ("ai2d_fr", "pope_de"):
        message = refusal(task)
        assert "not in the cache, and the hub cannot be reached" in message
        assert f"file: {task}.tsv" in drafted(message)


def test_with_downloads_off_the_hub_is_not_contacted(hub):
    hub.push(AI2D, PARTS)
    online = load("ai2d_de")
    hub.requests.clear()
    assert (
        Loader(None, download=False).load(*parse_task("ai2d_de"), Settings(golds="given")).items
        == online.items
    )
    for task in ("ai2d_fr", "pope_de"):
        with pytest.raises(InputError, match="not in the cache"):
            Loader(None, download=False).load(*parse_task(task), Settings(golds="given"))
    assert not hub.requests


def test_a_silent_hub_is_waited_for_once(hub, monkeypatch):
    cut_off(hub, monkeypatch, "silent")
    code, _, said = mvlm("check", "--tasks", "pope_de,mme_en,ai2d_it")
    assert (code, said.count("cannot be reached")) == (2, 1)
    assert len(hub.requests) == 1


@pytest.mark.parametrize(
    "cache",
    [
        lambda: load("ai2d_de"),
        lambda: datasets.load_dataset(AI2D, "de"),
        lambda: snapshot_download(AI2D, repo_type="dataset"),  # what `hf download` calls
    ],
)
def test_a_cache_serves_offline_only_with_every_shard(hub, tmp_path, cache):
    commit = hub.push(AI2D, PARTS, shards=2)
    cache()
    hub.stop()
    offline = load("ai2d_de")
    assert (len(offline.items), offline.source["revision"]) == (2, commit)
    next(tmp_path.glob("hub/*/snapshots/*/de/test-00001-*")).unlink()
    assert "not in the cache" in refusal("ai2d_de")


def test_a_revision_can_be_pinned_online_and_offline(hub, tmp_path):
    old = hub.push(AI2D, PARTS)
    assert load("ai2d_de").source["revision"] == old
    new = hub.push(AI2D, {("de", "test"): listed_rows([0, 1, 2])})
    assert (load("ai2d_de").source["revision"], len(load("ai2d_de").items)) == (new, 3)
    assert "has no revision 'v9'" in refusal("ai2d_de", data_file(tmp_path, "ai2d_de: {revision: v9}"))
    pinned = data_file(tmp_path, f"ai2d_de: {{revision: {old}}}")
    assert load("ai2d_de", pinned).source["revision"] == old
    hub.stop()
    assert (load("ai2d_de", pinned).source["revision"], len(load("ai2d_de", pinned).items)) == (old, 2)
    assert "not in the cache" in refusal("ai2d_de", data_file(tmp_path, f"ai2d_de: {{revision: {'a' * 40}}}"))


def test_a_loading_script_is_not_even_fetched(hub):
    hub.publish(AI2D, {"multi-ai2d.py": b"raise SystemExit", "README.md": b"# AI2D"})
    assert "script is never run" in refusal("ai2d_de")
    assert not any(path.endswith(".py") for path in hub.requests)


@pytest.mark.parametrize("card", [b"---\nconfigs: 3\n---\n", b"---\nconfigs: [\n---\n"])
def test_a_broken_card_is_named(hub, card):
    hub.publish(AI2D, {"README.md": card})
    assert f"README.md of {AI2D}" in refusal("ai2d_de")


def test_a_name_that_is_no_dataset_id(hub, tmp_path):
    assert "neither a folder nor an id" in refusal(
        "ai2d_de", data_file(tmp_path, "ai2d_de: {dataset: a/b/c}")
    )

"""A stand-in for the Hugging Face hub, on loopback."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import datasets
import pytest
import yaml
from huggingface_hub import constants

ROUTE = re.compile(r"/(?:api/)?datasets/([^/]+/[^/]+)(?:/(revision|tree|resolve|paths-info)/([^/]+)/?(.*))?")


class Hub(ThreadingHTTPServer):
    def __init__(self, scratch):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scratch = scratch
        self.repositories = {}  # name → revision → (commit, files)
        self.gated = set()
        self.status = None  # answers every request, if set
        self.awake = threading.Event()
        self.awake.set()
        self.requests = []

    def publish(self, name, files):
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self.repositories.setdefault(name, {}).update(dict.fromkeys(("main", commit), (commit, files)))
        return commit

    def push(self, name, parts, features=None, shards=1):
        """Publish rows by (config, split), laid out as `push_to_hub` does it."""
        files, configs = {}, {}
        for (config, split), rows in parts.items():
            dataset = datasets.Dataset.from_list(rows)
            images = {key: datasets.Image() for key, it in rows[0].items() if isinstance(it, bytes)}
            for column, feature in (images | (features or {})).items():
                dataset = dataset.cast_column(column, feature)
            stem = f"{'data' if config == 'default' else config}/{split}"
            for shard in range(shards):
                dataset.shard(shards, shard).to_parquet(self.scratch)
                files[f"{stem}-{shard:05}-of-{shards:05}.parquet"] = self.scratch.read_bytes()
            configs.setdefault(config, []).append({"split": split, "path": f"{stem}-*"})
        card = {"configs": [{"config_name": key, "data_files": it} for key, it in configs.items()]}
        return self.publish(name, files | {"README.md": f"---\n{yaml.dump(card)}---\n".encode()})

    def stop(self):
        self.awake.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        hub.requests.append(unquote(url.path))
        if not hub.awake.is_set():
            return hub.awake.wait()
        if hub.status:
            return self.send(hub.status)
        if url.path == "/api/datasets":
            owner = parse_qs(url.query)["author"][0]
            return self.send(200, [{"id": name} for name in hub.repositories if name.startswith(f"{owner}/")])
        route = ROUTE.fullmatch(url.path)
        if not route:
            return self.send(404)
        name, action, revision, path = (unquote(part) for part in route.groups(""))
        if name not in hub.repositories:
            return self.send(401, error="RepoNotFound")
        if (revision or "main") not in hub.repositories[name]:
            return self.send(404, error="RevisionNotFound")
        commit, files = hub.repositories[name][revision or "main"]
        if action == "tree":
            entries = tree(files, path, "recursive=true" in url.query.lower())
            return self.send(200, entries) if entries else self.send(404, error="EntryNotFound")
        if action == "paths-info":
            return self.send(
                200, [it for it in tree(files, "", True) if it["path"] in parse_qs(body)["paths"]]
            )
        if action != "resolve":
            return self.send(
                200, {"id": name, "sha": commit, "siblings": [{"rfilename": it} for it in files]}
            )
        if name in hub.gated and path != "README.md":
            return self.send(401, error="GatedRepo")
        if path not in files:
            return self.send(404, error="EntryNotFound", commit=commit)
        return self.send(200, files[path], commit=commit)

    do_HEAD = do_POST = do_GET

    def send(self, status, content=b"", error=None, commit=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        etag = f'"{hashlib.sha1(content).hexdigest()}"'
        headers = {
            "Content-Length": len(content),
            "ETag": etag,
            "X-Error-Code": error,
            "X-Repo-Commit": commit,
        }
        for key, value in headers.items():
            if value is not None:
                self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def tree(files, folder, recursive):
    folders = {name.rpartition("/")[0] for name in files} - {""}
    entries = [{"type": "directory", "path": name, "oid": "0"} for name in folders]
    entries += [{"type": "file", "path": name, "size": len(it), "oid": "0"} for name, it in files.items()]
    if recursive:
        return [it for it in entries if it["path"].startswith(f"{folder}/" if folder else "")]
    return [it for it in entries if it["path"].rpartition("/")[0] == folder]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The stand-in, with both libraries pointed at it and at empty caches."""
    server = Hub(tmp_path / "shard.parquet")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", server.url)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    # These two would go to other hosts than the hub.
    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    yield server
    server.stop()

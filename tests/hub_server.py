"""A stand-in for the Hugging Face Hub on loopback, with the endpoints that the real client calls."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml


@dataclass
class Repository:
    private: bool = False
    commits: dict = field(default_factory=dict)  # files, by hash
    branches: dict = field(default_factory=dict)

    def commit(self, files, branch="main"):
        sha = self.branches[branch] = hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        self.commits[sha] = files
        return sha

    def files(self, revision="main"):
        return self.commits[self.branches.get(revision, revision)]

    def metadata(self):
        card = self.files().get("README.md", b"").decode()
        return yaml.safe_load(card.split("---\n")[1]) if card.startswith("---") else {}


class Hub:
    token = "hf_stand_in"

    def __init__(self):
        self.reset()
        server = ThreadingHTTPServer(("127.0.0.1", 0), type("Bound", (Handler,), {"hub": self}))
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def reset(self):
        self.repositories, self.status, self.cuts = {}, None, None  # a status for everything; a file to break off

    def add(self, name, files, private=False):
        self.repositories[name] = Repository(private)
        self.repositories[name].commit(files)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, hub = urlsplit(self.path), self.hub
        self.query, self.body = parse_qs(url.query), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.is_owner = self.headers.get("Authorization") == f"Bearer {hub.token}"
        if hub.status or (self.command == "POST" and not self.is_owner and "paths-info" not in url.path):
            return self.reply({}, hub.status or 401)
        if url.path == "/api/validate-yaml":
            return self.reply({})
        if url.path == "/api/repos/create":
            return self.create(**json.loads(self.body))
        if url.path == "/api/models":
            return self.search()
        match = re.fullmatch(
            r"(?:/api/models|/api/datasets|/datasets)?/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?", url.path
        )
        self.name, action, revision, path = match.groups() if match else [None] * 4
        self.repository, self.revision = hub.repositories.get(self.name), unquote(revision or "main")
        if self.repository is None or (self.repository.private and not self.is_owner):
            return self.reply({}, 404 if self.is_owner else 401, {"X-Error-Code": "RepoNotFound"})
        if action == "branch":
            self.repository.branches.setdefault(self.revision, self.repository.branches["main"])
        self.sha = self.repository.branches.get(self.revision, self.revision)
        if self.sha not in self.repository.commits:
            return self.reply({}, 404, {"X-Error-Code": "RevisionNotFound"})
        self.files = self.repository.files(self.sha)
        return (
            getattr(self, (action or "").replace("-", "_"), self.info)(unquote(path or ""))
            if action != "revision"
            else self.info()
        )

    do_HEAD = do_POST = do_GET

    def create(self, name, organization=None, private=None, visibility=None, **_):
        name = f"{organization or 'me'}/{name}"
        is_new = name not in self.hub.repositories
        if is_new:
            self.hub.add(name, {".gitattributes": b""}, bool(private) or visibility == "private")
        self.reply({"url": f"{self.hub.url}/{name}"}, 200 if is_new else 409)

    def search(self):
        seen = {
            name: each.metadata() for name, each in self.hub.repositories.items() if self.is_owner or not each.private
        }
        tags = {name: [*data.get("tags", []), f"license:{data.get('license')}"] for name, data in seen.items()}
        self.reply(
            [{"id": name, "tags": each} for name, each in tags.items() if set(self.query["filter"]) <= set(each)]
        )

    def info(self, _=None):
        siblings = [{"rfilename": name} for name in self.files]
        self.reply({"id": self.name, "sha": self.sha, "private": self.repository.private, "siblings": siblings})

    def entries(self):
        folders = {name[: slash.start()] for name in self.files for slash in re.finditer("/", name)}
        files = [
            {"type": "file", "path": name, "size": len(data), "oid": oid(data)} for name, data in self.files.items()
        ]
        return files + [{"type": "directory", "path": name, "oid": "0" * 40} for name in folders]

    def tree(self, path):
        prefix, is_deep = f"{path}/" * bool(path), self.query.get("recursive", [""])[0].lower() == "true"
        inside = [each for each in self.entries() if each["path"].startswith(prefix)]
        found = [each for each in inside if is_deep or "/" not in each["path"].removeprefix(prefix)]
        self.reply(found) if found else self.reply({}, 404, {"X-Error-Code": "EntryNotFound"})

    def paths_info(self, _):
        self.reply([each for each in self.entries() if each["path"] in parse_qs(self.body.decode())["paths"]])

    def preupload(self, _):
        files = json.loads(self.body)["files"]
        self.reply(
            {"files": [{"path": each["path"], "uploadMode": "regular", "shouldIgnore": False} for each in files]}
        )

    def commit(self, _):
        files = dict(self.files)
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        sha = self.repository.commit(files, self.revision)
        self.reply({"commitUrl": f"{self.hub.url}/{self.name}/commit/{sha}", "commitOid": sha})

    def resolve(self, path):
        if (data := self.files.get(path)) is None:
            return self.reply({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": self.sha})
        headers, status = {"ETag": f'"{oid(data)}"', "X-Repo-Commit": self.sha}, 200
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            data, status = data[int(part[1]) : int(part[2] or len(data)) + 1], 206
        return self.reply(data, status, headers, is_cut=path == self.hub.cuts)

    def reply(self, content, status=200, headers=None, is_cut=False):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in ((headers or {}) | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data[: len(data) // 2] if is_cut else data)

    def log_message(self, *_):
        pass


def oid(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()

"""Enough of the Hub's HTTP interface, on loopback, to upload and download."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import RepoCard

TOKEN = "hf_stand_in"


class StandInHub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.refuse_commits = {}, {}, False
        self.env = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1", "HF_TOKEN": TOKEN}
        self.env["HF_HUB_ETAG_TIMEOUT"] = "10"  # the default; a host's own may be more than a socket can wait

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def card_errors(text):
    """The Hub's rules for metadata: bare ISO 639 codes, repository names, and the fields of a result."""
    data = RepoCard(text).data.to_dict()
    repository = r"(\w[\w.-]*/)?\w[\w.-]*"
    rules = {"language": "[a-z]{2,3}|code|multilingual", "datasets": repository, "base_model": repository}
    rules |= {"license": "apache-2.0|mit|cc-by-4.0|cc-by-sa-4.0|other", "language_bcp47": r"[a-z]{2,3}(-\w+)*"}
    errors = [
        f'"{field}" with value "{value}" is not valid'
        for field, rule in rules.items()
        for value in ([data[field]] if isinstance(data.get(field), str) else data.get(field) or [])
        if not re.fullmatch(rule, value)
    ]
    results = [result for model in data.get("model-index", []) for result in model["results"]]
    return errors + [
        "a result lacks a field" for result in results if not {"task", "dataset", "metrics"} <= set(result)
    ]


def commit_id(files):
    return hashlib.sha1(b"".join(name.encode() + content for name, content in sorted(files.items()))).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def answer(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        allowed = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.reply({})
        if self.command == "POST" and not allowed:
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/validate-yaml":
            errors = card_errors(json.loads(body)["content"])
            return self.reply({"errors": [{"message": e} for e in errors], "warnings": []}, 400 if errors else 200)
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked.get('organization') or 'team'}/{asked['name']}"
            private = bool(asked.get("private")) or asked.get("visibility") == "private"
            hub.repos.setdefault(name, {"private": private, "branches": {"main": {}}})
            return self.reply({"url": f"{hub.url}/{'datasets/' * (asked.get('type') == 'dataset')}{name}"})
        if path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            uploads = [{**o, "actions": {"upload": {"href": f"{hub.url}/blobs/{o['oid']}"}}} for o in objects]
            return self.reply({"objects": uploads})

        route = re.fullmatch(r"(?:/api/models|/api/datasets|/datasets)?/([^/]+/[^/]+)/?([^/]*)/?([^/]*)/?(.*)", path)
        name, action, revision, file = route.groups() if route else [""] * 4
        repo = hub.repos.get(name)
        if repo is None or (repo["private"] and not allowed):
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        branches = repo["branches"]
        if action == "branch":
            branches.setdefault(revision, dict(branches["main"]))
            return self.reply({})
        files = {**{commit_id(files): files for files in branches.values()}, **branches}.get(revision or "main")
        if files is None:
            return self.reply({"error": "Revision not found"}, 404, X_Error_Code="RevisionNotFound")
        return self.act(name, repo, files, action, file, body)

    def act(self, name, repo, files, action, file, body):
        hub = self.server
        if action == "preupload":
            modes = [(f["path"], "lfs" if f["size"] > 100_000 else "regular") for f in json.loads(body)["files"]]
            return self.reply({"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes]})
        if action == "commit":
            if hub.refuse_commits:
                return self.reply({"error": "Storage quota exceeded"}, 403)
            for line in map(json.loads, body.splitlines()):
                entry = line["value"]
                if line["key"] in ("file", "lfsFile"):
                    files[entry["path"]] = hub.blobs.get(entry.get("oid")) or base64.b64decode(entry["content"])
            return self.reply(
                {"commitUrl": f"{hub.url}/{name}/commit/{commit_id(files)}", "commitOid": commit_id(files)}
            )
        missing = {"X_Error_Code": "EntryNotFound", "X_Repo_Commit": commit_id(files)}
        if action in ("tree", "paths-info"):
            if file:
                return self.reply({"error": "Entry not found"}, 404, **missing)
            entries = [{"type": "file", "path": p, "size": len(c), "oid": commit_id({p: c})} for p, c in files.items()]
            return self.reply([e for e in entries if action == "tree" or e["path"].encode() in body])
        if action == "resolve":
            if file not in files:
                return self.reply({"error": "Entry not found"}, 404, **missing)
            return self.reply(files[file], ETag=f'"{commit_id({file: files[file]})}"', X_Repo_Commit=commit_id(files))
        siblings = [{"rfilename": path} for path in files]
        return self.reply({"id": name, "sha": commit_id(files), "private": repo["private"], "siblings": siblings})

    do_GET = do_HEAD = do_POST = do_PUT = answer

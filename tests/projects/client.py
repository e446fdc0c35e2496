"""The projects API, as the tests use it."""

import io
import zipfile
from urllib.parse import quote

PLAIN = "openai:plain"  # It has no tools.


def create(api, files, name="shop"):
    """Import the files, and give version 1."""
    project = api.post("/api/projects", {"name": name, "files": files}, expect=201)
    return api.get(f"/api/generations/{project['active_generation_id']}")


def zipped(files):
    """A key may be a ZipInfo."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def with_mode(name, mode):
    info = zipfile.ZipInfo(name)
    info.create_system, info.external_attr = 3, mode << 16
    return info


def upload(api, archive, path="/api/projects", expect=201, **fields):
    return api.post(path, data={"name": "shop", **fields}, files={"archive": ("shop.zip", archive)}, expect=expect)


def iterate(api, parent, request, status="completed", **fields):
    body = {"parent_generation_id": parent["id"], "modification_prompt": request, **fields}
    run = api.post("/api/generations/iterate", body, expect=201, wait=60 if status else None)
    assert status in (None, run["status"]), (run["status"], run["error"])
    return run


def fetch(api, generation, part):
    response = api.http.get(f"/api/generations/{generation['id']}/{part}")
    assert response.status_code == 200, response.text
    return response.content


def read(api, generation, path):
    return fetch(api, generation, f"files/{quote(path)}")


def files(api, generation):
    with zipfile.ZipFile(io.BytesIO(fetch(api, generation, "download"))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def versions(api, generation):
    return api.all(f"/api/projects/{generation['project_id']}/versions")


def active_id(api, generation):
    return api.get(f"/api/projects/{generation['project_id']}")["active_generation_id"]


def encoded(texts):
    return {path: text.encode() for path, text in texts.items()}


def ask(api, parent, question, status="completed", **fields):
    body = {"parent_generation_id": parent["id"], "question": question, **fields}
    run = api.post("/api/generations/ask", body, expect=201, wait=60)
    assert run["status"] == status, run["error"]
    return run


def edit_by_hand(api, parent, files, **fields):
    return api.post(f"/api/generations/{parent['id']}/files", {"files": files, **fields}, expect=201)


def report(api, run, exit_code, output=""):
    """Answer a `check` gate."""
    assert run["gate"]["kind"] == "check", run["gate"]
    return api.decide(run, result={"exit_code": exit_code, "output": output})

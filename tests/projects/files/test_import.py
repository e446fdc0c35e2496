import io
import json
import struct
import subprocess
import zipfile
import zlib
from datetime import datetime

import pytest

from projects.files import limits
from projects.files.archive import read_folder, read_zip
from tests.projects.client import create, encoded, fetch, files, read, upload, with_mode, zipped

ODD = {
    "logo.png": bytes(range(256)),
    "latin.txt": "café\r\n".encode("cp1252"),
    "wide.txt": "中文\r\n".encode("utf-16"),
    "mixed.txt": b"\xef\xbb\xbfa\r\nb\nc\r",
    "empty": b"",
    "文档/a b#?%.md": b"x",
    "Makefile": b"a",
    "makefile": b"b",
    ".env": b"KEY=1",
}


def first_version(project):
    return {"id": project["active_generation_id"]}


def test_a_zip_as_people_make_it(api):
    clutter = [".git/HEAD", "web/node_modules/a/b.js", "tools/pyvenv.cfg", "tools/bin/x", ".DS_Store", "__pycache__/a"]
    ignored = ["a.log", "build/keep.log", "web/b.tmp", "top.txt"]
    kept = ODD | {
        ".gitignore": b"\xef\xbb\xbf*.log\r\n!keep.log\r\nbuild/\r\n/top.txt\r\n!\r\n",
        "web/.gitignore": b"*.tmp\n!web.log\n",
        **dict.fromkeys(["keep.log", "web/web.log", "web/top.txt", "c.tmp", "env/prod.py"], b"x"),
    }
    archive = {f"shop-main/{path}": data for path, data in (kept | dict.fromkeys(clutter + ignored, b"x")).items()}
    archive |= {"shop-main/": b"", "__MACOSX/shop-main/._a": b"x"}
    archive |= {with_mode("shop-main/run.sh", 0o100755): b"ls", with_mode("shop-main/link", 0o120777): b"/etc/passwd"}

    project = upload(api, zipped(archive))

    assert project["stripped_prefix"] == "shop-main/"
    assert {item["path"]: item["reason"] for item in project["skipped"]} == {
        ".DS_Store": "macOS metadata",
        "__MACOSX/": "macOS metadata",
        ".git/": "version control data",
        "__pycache__/": "cache",
        "web/node_modules/": "installed packages",
        "tools/": "virtual environment",
        "link": "symbolic link",
        "web/b.tmp": "named in web/.gitignore",
        **dict.fromkeys(["a.log", "build/", "top.txt"], "named in .gitignore"),
    }
    version = first_version(project)
    assert files(api, version) == kept | {"run.sh": b"ls"}
    assert {path: read(api, version, path) for path in ODD} == ODD
    infos = zipfile.ZipFile(io.BytesIO(fetch(api, version, "download"))).infolist()
    assert [info.filename for info in infos if info.external_attr >> 16 & 0o100] == ["run.sh"]


def test_keep_root_and_windows_separators(api):
    archive = zipped({"src\\a.py": b"", "src\\lib\\b.py": b""})
    assert set(files(api, first_version(upload(api, archive)))) == {"a.py", "lib/b.py"}
    assert set(files(api, first_version(upload(api, archive, keep_root="true")))) == {"src/a.py", "src/lib/b.py"}


def unmarked(raw, extra=b""):
    """A zip whose one name is these bytes."""
    info = zipfile.ZipInfo("x" * len(raw))
    info.extra = extra
    return io.BytesIO(zipped({info: b"a"}).replace(b"x" * len(raw), raw))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("résumé.txt", "utf-8"),
        ("résumé.txt", "cp437"),
        ("Größenübersicht.txt", "cp850"),
        ("Отчёт.txt", "cp866"),
        ("Sprawozdanie końcowe.txt", "cp852"),
        ("项目说明.txt", "gbk"),
        ("説明書です.txt", "cp932"),
        ("ソース表.txt", "cp932"),
        ("보고서.txt", "cp949"),
    ],
)
def test_names_that_a_zip_does_not_mark_as_utf8(name, encoding):
    imported = read_zip(unmarked(name.encode(encoding)))
    assert list(imported.files) == [name] == [name.encode(encoding).decode(imported.encoding)]


def test_a_unicode_path_field_holds_unless_the_entry_was_renamed():
    def field(raw):
        body = struct.pack("<BL", 1, zlib.crc32(raw)) + "Я ź.txt".encode()
        return struct.pack("<HH", 0x7075, len(body)) + body

    for raw in (b"_ _.txt", b"\x9f _.txt"):
        imported = read_zip(unmarked(raw, field(raw)))
        assert (list(imported.files), imported.encoding) == (["Я ź.txt"], None)
    assert list(read_zip(unmarked(b"new.txt", field(b"old.txt"))).files) == ["new.txt"]


def test_the_encoding_of_names_can_be_given():
    assert list(read_zip(unmarked("да.txt".encode("koi8-r")), encoding="koi8-r").files) == ["да.txt"]
    for encoding, cause in [
        ("utf-8", "are not in utf-8"),
        ("hex", "“hex” is not a known"),
        ("x", "“x” is not a known"),
    ]:
        with pytest.raises(limits.BadFiles, match=cause):
            read_zip(unmarked(b"\xc4\xc1.txt"), encoding=encoding)


def test_json_text_is_stored_exactly(api):
    texts = {"src/a.txt": "\ufeff  a\x00b\r\n ", "src/b.txt": ""}
    version = create(api, texts | {"node_modules/a.js": ""})
    assert files(api, version) == encoded(texts)
    assert (version["status"], version["version"], version["usage"]["calls"]) == ("completed", 1, 0)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"../a": ""}, "outside the project"),
        ({"a/../../b": ""}, "outside the project"),
        ({"/etc/passwd": ""}, "outside the project"),
        ({"C:\\a": ""}, "outside the project"),
        ({"a\nb": ""}, "control character"),
        ({"a" * 300: ""}, "too long"),
        ({"a": "", "a/b": ""}, "folder"),
        ({"a": "", "./a": ""}, "given twice"),
        ({".git/config": ""}, "no files to import"),
    ],
)
def test_bad_paths_are_refused_either_way(api, texts, cause):
    assert cause in api.post("/api/projects", {"name": "a", "files": texts}, expect=400)["error"]["message"]
    assert cause in upload(api, zipped(texts), expect=400, keep_root="true")["error"]["message"]
    assert api.all("/api/projects") == []


@pytest.mark.parametrize(
    "body",
    [{}, {"files": {}}, {"files": []}, {"files": {"a": None}}, {"files": {"a": "\ud800"}}, {"files": {"\ud800": 1}}],
)
def test_bad_bodies(api, body):
    assert api.post("/api/projects", {"name": "a", **body}, expect=400)["error"]["message"]


def patched(archive, offset, value):
    """With a field of the last entry's header overwritten."""
    at = archive.rindex(b"PK\x01\x02") + offset
    return archive[:at] + value + archive[at + len(value) :]


ONE = zipped({"a.txt": b"a" * 100_000})


@pytest.mark.parametrize(
    ("archive", "status", "cause"),
    [
        (b"plain text", 400, "not a zip"),
        (ONE[:-30], 400, "damaged"),
        (patched(ONE, 8, b"\x01"), 400, "password"),
        (patched(ONE, 10, b"\x0c"), 400, "unusual method"),
        (patched(ONE, 24, struct.pack("<I", 10)), 400, "damaged"),
        (patched(ONE, 24, struct.pack("<I", 2**31)), 413, "larger than 200 MB"),
        (b"PK\x01\x02" * (limits.MAX_ARCHIVE_ENTRIES + 1), 413, "entries"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_archives(api, archive, status, cause):
    assert cause in upload(api, archive, expect=status)["error"]["message"]


def test_the_limits_on_files_and_their_total(monkeypatch):
    archive = zipped({f"{n}.txt": b"ab" for n in range(3)})
    for name, limit in [("MAX_FILES", 3), ("MAX_PROJECT_BYTES", 6)]:
        monkeypatch.setattr(limits, name, limit)
        assert len(read_zip(io.BytesIO(archive)).files) == 3
        monkeypatch.setattr(limits, name, limit - 1)
        with pytest.raises(limits.TooLarge):
            read_zip(io.BytesIO(archive))
        monkeypatch.undo()


def test_gitignore_rules_cannot_stall_an_import(monkeypatch):
    name = "a" * 250
    assert name in read_zip(io.BytesIO(zipped({".gitignore": "*a" * 20 + "*b", name: ""}))).files
    deep = "a/" * 300 + "c"
    assert deep in read_zip(io.BytesIO(zipped({".gitignore": "**/*a*/" * 20 + "b", deep: ""}))).files
    with pytest.raises(limits.TooLarge, match="rules"):
        read_zip(io.BytesIO(zipped({".gitignore": "*a*a*b\n" * 5001, name: ""})))
    monkeypatch.setattr(limits, "MAX_IGNORE_SECONDS", 0)
    with pytest.raises(limits.TooLarge, match="too long"):
        read_zip(io.BytesIO(zipped({".gitignore": "b", name: ""})))


def test_a_repeated_upload_with_one_key_makes_one_project(api):
    options = {"data": {"name": "a"}, "files": {"archive": ("a.zip", ONE)}, "headers": {"Idempotency-Key": "k"}}
    assert api.post("/api/projects", **options) == api.post("/api/projects", **options)
    assert len(api.all("/api/projects")) == 1


def test_the_answer_names_the_encoding_that_was_assumed(local_api):
    archive = unmarked("Отчёт.txt".encode("cp866")).getvalue()
    assert upload(local_api, archive)["encoding"] == "cp866"
    assert list(files(local_api, first_version(upload(local_api, archive, encoding="cp852")))) == ["ÄÔš˝Ô.txt"]
    assert upload(local_api, ONE)["encoding"] is None


def test_a_folder(local_api):
    def send(sent, listing, expect):
        data = {"name": "shop", "listing": json.dumps(listing)}
        return local_api.post("/api/projects", data=data, files={"folder": ("blob", sent)}, expect=expect)

    kept = ODD | {".gitignore": b"*.log"}
    given = kept | {"a.log": b"log", ".git/HEAD": b"ref"}
    listing = [[f"shop/{path}", len(data)] for path, data in given.items()]
    project = send(b"".join(given.values()), listing, 201)
    assert files(local_api, first_version(project)) == kept
    assert [item["path"] for item in project["skipped"]] == [".git/", "a.log"]
    for bad, cause in [([["a", 2]], "but 1 were sent"), ([["../a", 1]], "outside"), ([["a", -1], ["b", 2]], "size")]:
        assert cause in send(b"x", bad, 400)["error"]["message"]


def test_a_checkout_is_taken_as_it_is_and_found_by_its_key(local_api, new_local_api):
    sent = {"src/.gitignore": b"*", "src/node_modules/a.js": b"", "src/Makefile": b""}
    project = upload(local_api, zipped(sent), exact="true", checkout="key")
    upload(local_api, ONE)
    assert [found["id"] for found in local_api.all("/api/projects?checkout=key")] == [project["id"]]
    assert new_local_api().all("/api/projects?checkout=key") == []

    route, more = f"/api/generations/{project['active_generation_id']}/files", {"src/makefile": b"b"}
    child = upload(local_api, zipped(more), route, exact="true", overlay="true", remove='["src/node_modules/a.js"]')
    assert files(local_api, child) == {"src/.gitignore": b"*", "src/Makefile": b""} | more


def test_a_download_is_dated_as_its_version(local_api):
    version = create(local_api, {"a": ""})
    (info,) = zipfile.ZipFile(io.BytesIO(fetch(local_api, version, "download"))).infolist()
    assert abs(datetime(*info.date_time) - datetime.fromisoformat(version["created_at"][:19])).total_seconds() <= 2


@pytest.mark.parametrize("version", ["2", "3", "4"])
def test_a_folder_has_the_modes_that_git_has(tmp_path, version):
    texts = {
        "a" * 200: "a",
        "bin/built": "ELF",
        "bin/böse": "a",
        "module.py": "#!/usr/bin/python\n",
        "new": "#!/bin/sh\n",
    }
    for path, text in (texts | {"later": "a"}).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    (tmp_path / "bin/built").chmod(0o755)
    script = f"git init -q; git add a* bin module.py; git update-index --index-version {version}"
    subprocess.run(script + ("" if version == "2" else "; git add -N later"), shell=True, cwd=tmp_path, check=True)
    index = (tmp_path / ".git/index").read_bytes()

    def executable(index):
        contents = {path: text.encode() for path, text in texts.items()} | {".git/index": index}
        listing = [(f"shop/{path}", len(data)) for path, data in contents.items()]
        imported = read_folder(io.BytesIO(b"".join(contents.values())), listing)
        return [path for path, file in imported.files.items() if file.executable], imported.guessed_executable

    assert executable(index) == (["bin/built", "new"], ["new"])
    assert executable(index[:100]) == (["module.py", "new"], ["module.py", "new"])

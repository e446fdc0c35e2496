"""The file that LOOPWRIGHT_MCP names."""

import json

import pytest

from engine.tools import mcp

pytestmark = pytest.mark.once


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_another_client_is_read(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("TOKEN", "a$b")
    servers = {
        "files": {"command": "npx", "args": ["-y", "café", 8080], "autoApprove": ["write"], "disabled": False},
        "old": {"command": "${UNSET_VARIABLE}", "disabled": True},
        "tracker": {"type": "http", "url": "${WHERE:-http://127.0.0.1:1}/mcp", "headers": {"Key": "${TOKEN}"}},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"theme": 1, "mcpServers": servers}, ensure_ascii=False), encoding)
    files, tracker = mcp.read_servers(str(tmp_path / "mcp.json")).values()
    assert (files.args, files.cwd, files.read_only) == (("-y", "café", "8080"), str(tmp_path), ())
    assert (tracker.url, tracker.headers) == ("http://127.0.0.1:1/mcp", {"Key": "a$b"})


def test_comments_and_trailing_commas_are_read_and_strings_stay_as_they_are(tmp_path):
    (tmp_path / "mcp.json").write_text(r"""// Ann's "servers"
        {"mcpServers": {
          /* "old": {"command": "x"},
             is gone */
          "files": {"command": "x", "args": ["http://a/*b*/", "C:\\", "\" // c", ",]", /* last */ ],}, // 5" disks
        },}""")
    [files] = mcp.read_servers(str(tmp_path / "mcp.json")).values()
    assert files.args == ("http://a/*b*/", "C:\\", '" // c', ",]")


@pytest.mark.parametrize(
    ("more", "allowed"), [({}, [True] * 3), ({"groups": ["ops"]}, [False, False, True]), ({"groups": []}, [False] * 3)]
)
def test_groups_say_who_may_use_a_server(set_up, more, allowed):
    server = set_up({"command": "x", **more})
    assert [server.allows(groups) for groups in ([], ["o"], ["sales", "ops"])] == allowed


def test_where_people_join_by_themselves_each_server_says_whom_it_is_for(tmp_path):
    file = tmp_path / "mcp.json"
    file.write_text('{"mcpServers": {"a": {"command": "x"}}}')
    with pytest.raises(ValueError, match="'a' has no groups"):
        mcp.read_servers(str(file), people_join=True)
    file.write_text('{"mcpServers": {"a": {"command": "x", "groups": "everyone"}}}')
    assert mcp.read_servers(str(file), people_join=True)["a"].allows([])


@pytest.mark.parametrize(
    ("name", "entry", "says"),
    [
        ("a", {}, "either a command or a url"),
        ("a", "secret", "must be an object"),
        ("a", {"command": "x", "group": ["secret"]}, "'group' is not a key"),
        ("a", {"command": "x", "groups": "secret"}, "groups must be a list"),
        ("a", {"command": "x", "read_only": True}, 'list of tool names, or "annotated"'),
        ("a", {"command": "x", "timeout": 60000}, r"timeout \(in seconds\) should be less"),
        ("a", {"command": "x", "type": "http"}, "needs a url"),
        ("a", {"command": "x", "env": {"K": "${UNSET_VARIABLE}"}}, "UNSET_VARIABLE, which is not set"),
        ("a", {"url": "secret.example/mcp"}, "must be a web address"),
        ("a", {"url": "http://127.0.0.1:1", "headers": {"K": "secret\n"}}, "line break"),
        ("a.b", {"command": "x"}, "no dot"),
        ("search", {"command": "x"}, "is taken"),
    ],
)
def test_a_wrong_entry_is_named_without_its_secrets(set_up, name, entry, says):
    with pytest.raises(ValueError, match=f"LOOPWRIGHT_MCP names .*the server '{name}'.*{says}") as raised:
        set_up(entry, name)
    assert "secret" not in str(raised.value).partition(", but")[2]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (None, "cannot be read"),
        ("/* a\n */ {a}", "not JSON .*line 2 column 6"),
        (r'["C:\Users"]', "Invalid .escape"),
        ("[]", "mcpServers"),
        ('{"a": 1, "a": 2}', "'a' twice"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, says):
    if text:
        (tmp_path / "mcp.json").write_text(text)
    with pytest.raises(ValueError, match=says):
        mcp.read_servers(str(tmp_path / "mcp.json"))

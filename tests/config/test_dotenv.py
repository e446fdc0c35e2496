import pytest

from config.environment import parse_dotenv

pytestmark = pytest.mark.once

CLEAN = "# Café\nMODELS=openai:gpt?context=8000&price=1/2\n\nFOLDER=C:\\new folder\\table\nKEY=a#b$c==\nEMPTY=\n"
VALUES = {
    "MODELS": "openai:gpt?context=8000&price=1/2",
    "FOLDER": "C:\\new folder\\table",
    "KEY": "a#b$c==",
    "EMPTY": "",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_however_it_was_saved(encoding, line_end):
    assert parse_dotenv(CLEAN.replace("\n", line_end).encode(encoding)) == VALUES


@pytest.mark.parametrize(
    "form",
    [
        "export {name}={value}",
        "set {name}={value}",
        "$env:{name} = '{value}'",
        "  {name} = {value}\t",
        "{name}=\xa0{value}\xa0",
        '{name}="{value}"',
        "{name}='{value}' # It's a comment.",
        "{name}={value}  # A comment.",
        "{name}=“{value}”",
        "{lower}={value}",
        "{name}=old\n{name}={value}",
    ],
)
def test_however_it_was_typed(form):
    lines = [form.format(name=name, lower=name.lower(), value=value) for name, value in VALUES.items()]
    assert parse_dotenv("\n".join(lines).encode()) == VALUES


def test_quotes_keep_what_would_end_a_value():
    assert parse_dotenv(b"A=\" x # y \"\nB='one\ntwo'\nC=#1") == {"A": " x # y ", "B": "one\ntwo", "C": "#1"}


@pytest.mark.parametrize("line", ["sk-secret", "KEY: sk-secret", 'KEY="sk-secret', 'KEY="sk"-secret', "MY KEY=secret"])
def test_a_bad_line_is_named_by_number_and_not_quoted(line):
    with pytest.raises(ValueError, match="Line 2 must look like NAME=value") as error:
        parse_dotenv(f"A=1\n{line}\n".encode())
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (".env", "export LOOPWRIGHT_CONCURRENCY = 'many' # Note.\r\n".encode("utf-16"), 'above 0, not "many"'),
        (".env", b"\n\nLOOPWRIGHT_MODELS openai:gpt", ".env: Line 3"),
        (".env.txt", b"A=1", "Rename"),
    ],
    ids=["read", "bad line", "saved by Notepad"],
)
def test_a_command_reads_it_or_says_in_one_line_why_not(deploy, name, content, words):
    server = deploy(start=False)
    (server.home / name).write_bytes(content)
    [line] = server.run("check").stderr.splitlines()
    assert words in line

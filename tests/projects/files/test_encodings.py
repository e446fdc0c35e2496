"""Files that are not Unicode: the guess is told, and a person can name the code page."""

import pytest

from projects.files.content import Line, Text
from tests.projects.client import iterate, read, upload, zipped
from tests.projects.editing import change, edit

# Too few words for any guess to find KOI8-U.
SHORT = "# їх\nz = 1\n".encode("koi8-u")


def test_an_import_says_which_encodings_it_guessed(local_api):
    russian = "Настройки магазина хранятся в этом файле\n".encode("cp1251")
    files = {"a.txt": russian, "b.txt": "é".encode(), "c.txt": "é".encode("utf-16"), "d.png": bytes(range(256))}
    assert upload(local_api, zipped(files))["guessed_encodings"] == {"a.txt": "cp1251"}
    named = upload(local_api, zipped(files), text_encoding="Windows-1251")
    assert (named["text_encoding"], named["guessed_encodings"]) == ("cp1251", {})
    # It is not valid Shift JIS, so it is still guessed.
    assert list(upload(local_api, zipped(files), text_encoding="shift_jis")["guessed_encodings"]) == ["a.txt"]
    for name in ("utf-16", "hex", "unicode_escape", "cp037", "none"):
        assert "no code page" in upload(local_api, zipped(files), text_encoding=name, expect=400)["error"]["message"]


def test_the_named_encoding_is_what_the_model_reads_and_what_new_text_is_saved_in(api, model):
    model.script(lambda request: change("a.sh", "z = 1", "z = 'є'"))
    project = upload(api, zipped({"a.sh": SHORT, "b.txt": "привіт".encode()}), text_encoding="cp1251")
    api.patch(f"/api/projects/{project['id']}", {"text_encoding": "koi8-u"})

    run = iterate(api, {"id": project["active_generation_id"]}, "Change z")

    prompt = "".join(message["content"] for message in model.requests[0].messages)
    assert "# їх" in prompt and "привіт" in prompt
    assert read(api, run, "a.sh") == "# їх\nz = 'є'\n".encode("koi8-u")


@pytest.mark.parametrize(
    ("encoding", "old", "new"),
    [
        ("cp1251", "Нет данных", "Привет"),
        ("koi8-r", "Ошибка чтения", "Привет"),
        ("cp1250", "Użytkownik", "Łódź"),
        ("cp1252", "Überprüfung läuft", "à"),
        ("cp932", "保存しました", "東京"),
        ("gbk", "保存成功", "你好"),
    ],
)
def test_a_few_words_among_much_code_survive_any_guess_and_read_by_the_projects_encoding(encoding, old, new):
    text = f"# {old}\n" + "".join(f"def f{n}(a):\n    return a + {n}\n" for n in range(30)) + "z = 1\n"
    data = text.encode(encoding)
    assert Text.of(data).guessed
    assert edit({"a.py": data}, change("a.py", "z = 1", "z = 2")).changes["a.py"].data == data[:-2] + b"2\n"
    named = Text.of(data, encoding)
    assert (named.plain, named.guessed) == (text, False)
    assert named.encode([*named.lines, Line(new)], final_newline=False) == data + new.encode(encoding)


def test_a_character_with_two_spellings_keeps_its_own():
    before = "# 担当者の名前をここに書いてください: ".encode("cp932") + b"\xfb\xfc\x8b\xb4\r\nz = 1\r\n"
    made = edit({"a.sh": before}, change("a.sh", "z = 1", "z = '東京'"))
    assert made.changes["a.sh"].data == before.replace(b"1", "'東京'".encode("cp932"))


@pytest.mark.parametrize(
    ("path", "start", "encoding"),
    [
        ("a.html", '<!doctype html>\n<meta charset="windows-1251">', "cp1251"),
        ("a.html", '<html>\n<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">\nда', "koi8-r"),
        ("a.css", '@charset "iso-8859-5";', "iso8859-5"),
        ("a.rb", "# encoding: Shift_JIS", "shift_jis"),
        ("a.html", '<meta charset="windows-1251">\nуже в UTF-8', "utf-8"),
    ],
)
def test_a_file_that_declares_its_code_page_is_not_guessed(path, start, encoding):
    made = edit({path: f"{start}\nold\n".encode(encoding)}, change(path, "old", "нет"))
    assert (made.changes[path].data, made.warnings) == (f"{start}\nнет\n".encode(encoding), ())

"""Real files: what parsed before an edit parses after it, and a doubt is a warning."""

import pytest

from projects.code.review import review
from projects.edits.new_file import text_of_file
from projects.edits.operations import BadReply
from tests.projects.editing import SHOP, change, edit, edited, raw, snapshot, whole


@pytest.mark.parametrize(
    ("path", "before", "search", "sound", "broken"),
    [
        (".babelrc", '{"a": 1, "b": 2}', "1,", "3,", "1"),
        ("flake.lock", '{"a": 1, "b": 2}', "1,", "3,", "1, // c\n"),
        ("data.txt", '[{"a": 1}]', "1", "2", "1,"),
        ("events.log", '{"a": 1}\n{"a": 2}', "2", "3", '"'),
        ("events.json", '{"a": 1}\n{"a": 2}', "2", "3", '"'),
        ("App.config", "<a><b>1</b></a>", "1", "&amp;", "&"),
        ("app_de.ts", '<?xml version="1.0" encoding="latin1"?>\n<TS>1</TS>', ">1<", ">u<", "><b><"),
        ("phpunit.xml.dist", "<a>1</a>", "1", "2", "<b>"),
        ("Cargo.lock", '[[package]]\nname = "a"', '"a"', '"b"', "b"),
        ("Pipfile", '[packages]\na = "*"', '"*"', '"1"', "*"),
        ("pubspec.lock", "packages:\n  a: 1\n  b: 2", "a: 1", "a: 3", "a: [1"),
        (".babelrc", '// a\n{"a": 1, "b": 2,}', "1,", "3,", "1"),
        ("bun.lock", '{"a": 1, "b": 2,}', "1,", "3,", "1"),
        (".clang-tidy", "Checks: a\nB: c", ": a", ": b", ": [a"),
        ("app.yml.in", "a: 1\nb: 2", "a: 1", "a: 3", "a: [1"),
        ("pom.xml", "<a>\n${b}\n<c/>\n</a>", "<c/>", "<d/>", "<d>"),
        ("setup.cfg", "[a]\nb = 1", "b = 1", "b =\n  1", "b =\nc"),
        ("tox.ini", "[a]\nb = 1", "b = 1", "b = %(", "b = 1\nb = 2"),
        ("app.service", "[Unit]\nAfter=a", "[Unit]", "[Service]", "[Unit"),
        (".gitmodules", '[submodule "a"]\n\tpath = a', '"a"]', '"b"]', '"b"'),
        ("SConstruct", "a = f(1)", "(1)", "(2)", "(1"),
        ("run.cgi", "#!/usr/bin/env -S uv run --script\na = f(1)", "(1)", "(2)", "(1"),
        ("tests/fixtures/a.json", '{"a": 1, "b": 2}', "1,", "3,", "1"),
        ("A.java", "class A { void f() { g(1, 2); } }", "1,", "3,", "1"),
        ("a.py", "if a: type A = int\nb = t'c'\nd = 1", "d = 1", "d = 2", "return 1"),
        ("play.yml", 'a: "{{ b }}"\nc:\n  d: 1', "d: 1", "d: 2", "d: [1"),
        ("a.py", "type A = int\ndef f[T: list[int]](a: T):\n    return a", "return a", "return 1", "break"),
        ("a.py", "x = f'{d['k']}'\nif x:\n    y = 1", "y = 1", "y = t'{x}'", "return 1"),
        ("a.py", "try:\n    a()\nexcept A, B:\n    b()", "b()", "c()", "print b"),
        ("a.py", "class A[\n    T = int,\n]:\n    f'{a}'\n    b = 1", "b = 1", "b = 2", "b = = 1"),
        ("A.cs", "class A {\n  void B() {\n    C();\n  }\n}", "C();", "D();", "C()"),
        ("A.cs", "class A {\n  void B() {\n    C();\n  }\n}", "C();", "if (a) { C(); }", "if (a) { C();"),
        ("a.rb", "def a\n  b\nend", "  b", "  b if c", "  if c\n    b"),
        ("a.php", "<?php\n$a = 1;\n$b = 2;", "1;", "3;", "1"),
        ("a.py", "type A = int", "int", "list[int]", "lambda a, a: 1"),
    ],
)
def test_what_parsed_before_must_parse_after(path, before, search, sound, broken):
    files = {path: f"{before}\n"}
    assert edit(files, change(path, search, sound)).warnings == ()
    with pytest.raises(BadReply, match="syntax error"):
        edit(files, change(path, search, broken))


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("page.html", "<p>a</p>", "<p>a<br></p>"),
        ("setup.cfg", "[a]\nb = 1", "[a]\nb = one"),
        ("a.json5", '{"a": 1}', "{a: 1}"),
        ("notes.txt", "1", "1 and more"),
        ("a.py", "import a", "lazy import a"),
        ("a.py", "a = 1", "try: a\nexcept b.C, d[0]: pass"),
        ("a.c", "int a;", "int a = ')'; /* { */"),
        ("a.c", "int a;", "API(int) WINAPI f(int a,\n  ...\n) PRINTF(1, 2) { each(a, int) g(); }"),
        ("a.h", "int a;", "BEGIN_NAMESPACE\nclass EXPORT A { Q_OBJECT\n signals: void b() LOCKS(c); };"),
    ],
)
def test_what_parsed_by_chance_need_not(path, before, after):
    assert edit({path: f"{before}\n"}, whole(path, f"{after}\n")).warnings == ()


@pytest.mark.parametrize(
    ("path", "before", "after", "is_finding"),
    [
        ("t/a.yaml", "a: 1", "a: {{ .Values.a | quote }}:1", False),
        ("t/a.yaml", "a: 1", "a:\n  {{- range $k, $v := .Values.b }}\n  {{ $k }}: 1\n  {{- end }}", False),
        ("a.yml", "a: 1", "{% for b in c %}\na: {{ b }}/d\n{% endfor %}", False),
        ("a.json", '{"a": 1}', '{"a": {{ b }}}', False),
        ("a.toml", "a = 1", "a = <%= b %>", False),
        ("biome.json", '{"a": 1}', '{\n/* b */\n"a": 1,\n}', False),
        ("t/a.yaml", "a: 1", 'a: {{ "b" }}-c', False),
        ("a.yml", "a: 1", "{% if a %}- b{% endif %}\n- c", False),
        ("application.yml", "a: 1", "a: @project.version@", False),
        ("a.json", '{"a": 1}', '{"a": ${PORT}}', False),
        ("t/a.py", "a = 1", "{% if b %}\nimport {{ c }}\n{% endif %}", False),
        ("a.toml", "a = 1", 'a = {\n  b = "\\e}", # c\n  d = 07:32,\n}', True),
        ("my.cnf", "[a]\nb = 1", "[a]\nskip-networking", False),
        ("default.nix", "{}", "{ a = 1; }", False),
        ("a.css", "a { b: c }", "a { b: c", False),
        ("a.c", "int a;", 'void b() { c("}");', False),
        ("a.rb", "a = 1", "a = { :$: => 1, :b => 2 } +* 3", False),
        (".prettierrc", '{"a": 1}', "a: 1", False),
        ("a.py", "a = []", "a = [*b for b in c]", True),
        ("A.java", "class A {}", "import module java.base;\nclass A {}", True),
        ("A.java", "class A {}", "class A { boolean b = c instanceof D.E(int f, var g); }", True),
        ("A.java", "class A {}", "class A { A(int b) {\nthis.b = b;\nthis();\n} }", True),
        ("a.go", "package a", "package a\nvar b = new(1 + 2)", True),
        ("a.ts", "let a;", "import defer * as a from 'a';", True),
    ],
)
def test_a_dialect_or_newer_syntax_is_saved_with_a_warning(path, before, after, is_finding):
    made = edit({path: f"{before}\n"}, whole(path, f"{after}\n"))
    assert made.changes[path].data == raw(f"{after}\n")
    (warning,) = made.warnings
    assert f"of {path}" in warning
    assert bool(review(snapshot({path: after})).findings) == is_finding


def test_a_doubtful_file_is_not_warned_of_again_and_cannot_be_broken():
    files = {"turbo.json": '{\n// a\n"b": 1,\n"c": 2\n}\n'}
    assert edit(files, change("turbo.json", "2", "3")).warnings == ()
    with pytest.raises(BadReply, match="syntax error"):
        edit(files, change("turbo.json", "1,", "1"))


def test_a_template_that_stops_parsing_without_its_tags_is_warned_of():
    files = {"t/a.yaml": "{{- if .a }}\nb: [1]\n{{- end }}\n"}
    assert edit(files, change("t/a.yaml", "[1]", "[2]")).warnings == ()
    assert "without its template tags" in edit(files, change("t/a.yaml", "[1]", "[2")).warnings[0]


@pytest.mark.parametrize("path", ["tests/bad.json", "src/__fixtures__/bad.yaml", "lint/testdata/bad.go"])
def test_new_data_for_a_test_may_be_broken_on_purpose(path):
    assert "a test needs a broken file" in edit({}, whole(path, '{"a":\n')).warnings[0]
    assert edited({path: '{"a":\n'}, change(path, ":", "")) == {path: b'{"a"\n'}
    assert review(snapshot({path: '{"a":\n'})).findings == []


@pytest.mark.parametrize("path", ["package.json", "tests/test_a.py", "tests/fixtures/users.py"])
def test_no_other_new_file_may(path):
    with pytest.raises(BadReply, match="syntax error"):
        edit({}, whole(path, '{"a":\n'))


def test_xml_entities_are_not_expanded():
    levels = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 9}">' for n in range(30))
    assert review(snapshot({"a.xml": f'<!DOCTYPE a [<!ENTITY a0 "x">{levels}]><a>&a30;</a>'})).findings == []


MAKEFILE = """\
SOURCES = a.c \\
    b.c
ifdef DEBUG
  $(info debugging)
endif
app: $(SOURCES)
>CC=gcc make \\
    --quiet

>@echo done
ifeq ($(OS),Linux)
  FLAGS += -g
endif
%.o: %.c
>cc -c $<

ifdef CI
  $(info on CI)
endif
$(SOURCES:.c=.d): $(shell ls --color=no)
>if true; then
>  echo nested
>fi
"""


@pytest.mark.parametrize("path", ["Makefile", "src/GNUmakefile", "rules.mk", "debian/rules"])
def test_only_the_recipes_of_a_makefile_get_tabs(path):
    reply, tabbed = whole(path, MAKEFILE.replace(">", "    ")), MAKEFILE.replace(">", "\t")
    assert edited({}, reply) == edited({path: "all:\n"}, reply) == {path: raw(tabbed)}
    assert text_of_file(reply, path) == tabbed


@pytest.mark.parametrize(
    ("encoding", "old", "new"),
    [("cp1251", "# Настройки", "# Привет"), ("cp1251", "x = 'да'", "y = 'нет'"), ("cp1250", "# ve středu", "# žlutý")],
)
def test_new_text_is_saved_in_the_files_own_encoding_which_is_named(encoding, old, new):
    made = edit({"a.py": f"{old}\nz = 1\n".encode(encoding)}, change("a.py", "z = 1", new))
    assert made.changes["a.py"].data == f"{old}\n{new}\n".encode(encoding)
    assert encoding in made.warnings[0]


def test_a_file_given_without_its_folder_is_not_made_anew():
    text = SHOP["shop/util.py"].replace("lower", "upper")
    with pytest.raises(BadReply, match=r"Did you mean shop/util\.py"):
        edit(SHOP, whole("util.py", text))
    for files, path, new in [
        (SHOP, "project/shop/util.py", text),
        ({"app/limits.py": "MOST = 9\n"}, "limits.py", "MOST = None\n"),
        ({"app/ports.yml": "web: 80\n"}, "ports.yml", "web: 81\n"),
    ]:
        with pytest.raises(BadReply, match="Did you mean"):
            edit(files, whole(path, new))
    assert "util.py" in edited(SHOP, whole("./util.py", text))
    assert "util.py" in edited(SHOP, whole("util.py", text) + "DELETE shop/util.py")
    assert "shop/util.py, which has the same name" in edit(SHOP, whole("util.py", "OTHER = 1\n")).warnings[0]


@pytest.mark.parametrize(
    ("package", "found"),
    [
        ("class A:\n    def __getattr__(self, name): ...\n", 1),
        ("gone_by = 1\n", 1),
        ("def __getattr__(name): ...\n", 0),
        ("from lazy import __getattr__\n", 0),
    ],
)
def test_only_a_modules_own_getattr_can_give_it_any_name(package, found):
    assert len(review(snapshot({"app/__init__.py": package, "x.py": "from app import gone\n"})).findings) == found


@pytest.mark.parametrize("head", ["“é.txt”", "📄 é.txt", '--- "a/\\303\\251.txt"\n+++ "b/\\303\\251.txt"'])
def test_other_ways_to_write_a_path(head):
    reply = f"{head}\n@@\n-a\n+b\n" if "---" in head else whole(head, "b\n")
    assert edited({"é.txt": "a\n"}, reply) == {"é.txt": b"b\n"}


def test_a_diff_can_take_the_final_newline_away():
    reply = "```diff\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n```\n"
    assert edited({"a.txt": "a\n"}, reply) == {"a.txt": b"a"}


@pytest.mark.parametrize(
    ("path", "start", "line", "encoding"),
    [
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?>', "<a>café</a>", "latin-1"),
        ("a.xml", "<?xml version='1.0' encoding='ISO-8859-2'?>", "<a>žlutý</a>", "iso8859-2"),
        ("a.py", "#!/usr/bin/python\n# -*- coding: latin-1 -*-", "a = 'café'", "latin-1"),
        ("a.py", "open('a', encoding='latin-1')", "a = 'café'", "utf-8"),
    ],
)
def test_a_file_that_is_ascii_so_far_gets_the_encoding_that_it_declares(path, start, line, encoding):
    old = line.encode("ascii", "ignore").decode()
    after = edited({path: f"{start}\n{old}\n"}, change(path, old, line))
    assert after[path] == f"{start}\n{line}\n".encode(encoding)


@pytest.mark.parametrize(
    ("path", "before", "search", "sound", "broken", "warning"),
    [
        ("a.sql", "select f(1);\n", "(1)", "('(')", "(1", "'(' is never closed"),
        ("build.gradle", "a { b }\n", "b }", "c }", "c", "'{' is never closed"),
    ],
)
def test_a_file_with_no_parser_that_no_longer_holds_together(path, before, search, sound, broken, warning):
    assert edit({path: before}, change(path, search, sound)).warnings == ()
    made = edit({path: before}, change(path, search, broken))
    assert warning in made.warnings[0]
    text = made.changes[path].text
    assert edit({path: text}, whole(path, f"{text}z\n")).warnings == (), "It was broken before."


@pytest.mark.parametrize(
    ("path", "tag", "sound"),
    [
        ("A.vue", "<script>", "f(<b/>)"),
        ("A.vue", '<script setup lang="ts" generic="T extends A<B>">', "f(a as T)"),
        ("A.svelte", "<script lang=ts>", "$: b = f(a!)"),
    ],
)
def test_the_script_of_a_component_is_code(path, tag, sound):
    others = '<!--\n<script>(\n-->\n<script src="a.js"/>\n<script lang="coffee">a -> b</script>\n'
    files = {path: f"{others}{tag}\nf(1)\n</script>\n<p>{{ a</p>\n"}
    assert edit(files, change(path, "f(1)", sound)).warnings == ()
    with pytest.raises(BadReply, match="syntax error on line 7"):
        edit(files, change(path, "f(1)", "f(1 2)"))

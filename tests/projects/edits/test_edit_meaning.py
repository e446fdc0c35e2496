"""Where an edit lands, what it leaves alone, and what is refused."""

import codecs

import pytest

from projects.edits.operations import BadReply
from projects.files.snapshot import File
from tests.projects.editing import SHOP, block, change, edit, edited, raw, whole

CART = SHOP["shop/cart.py"]


@pytest.mark.parametrize(
    ("before", "search", "replace", "after"),
    [
        # Indentation
        ("a:\n    b\n", "b", "if c:\n    b", "a:\n    if c:\n        b\n"),
        ("a:\n    b\n", "        b", "        c\n    d", "a:\n    c\nd\n"),
        ("a:\n    b\n", "b", "    c", "a:\n    c\n"),
        ("a:\n    b\n", "  b", "  if c:\n    b", "a:\n    if c:\n        b\n"),
        ("a:\n  b\n", "a:\n    b", "a:\n    b:\n        c", "a:\n  b:\n    c\n"),
        ("a:\n    b\n", "\tb", "\tif c:\n\t\tb", "a:\n    if c:\n        b\n"),
        ("a {\n\tb {\n\t\tc\n", "        c", "        d {\n            c", "a {\n\tb {\n\t\td {\n\t\t\tc\n"),
        ("a {\n\tb\n", "  b", "  c {\n    b", "a {\n\tc {\n\t\tb\n"),
        ("a {\n\tb\n", "b", "c {\n    b\n}", "a {\n\tc {\n\t\tb\n\t}\n"),
        ("a:\n    b\n    c\n", "b\n    c", "d\n    c\n    e", "a:\n    d\n    c\n    e\n"),
        ("a:\n    b\n    c\nd\n", "b\nc", "b\n\nc", "a:\n    b\n\n    c\nd\n"),
        ("x\n    x\n", "    x", "    y", "x\n    y\n"),
        ("a\nb\n", "b", "    b", "a\n    b\n"),
        # Blank lines and trailing space
        ("a\n\nb\n", "a\nb", "a\nc", "a\n\nc\n"),
        ("a\n\nb\n", "a\nb", "a\n\nc", "a\n\nc\n"),
        ("a\nb\n", "a\n\nb", "a\n\nc", "a\nc\n"),
        ("a\n\nb\n\nc\n", "a\nb\nc", "a\nc", "a\n\nc\n"),
        ("a\nb\n", "\nb\n", "\nc\n", "a\nc\n"),
        ("a  \nb\t\n", "a\nb", "a\nc", "a  \nc\n"),
        ("a\n   \nb\n", "a\n\nb", "a\n\nc", "a\n   \nc\n"),
        ("a  \n", "a  ", "a", "a\n"),
        # Part of a line
        ("x = f(1)  # one\n", "f(1)", "g(2)", "x = g(2)  # one\n"),
        ("    x = 1  # one\n", "x = 1", "y = 0\nx = 2", "    y = 0\n    x = 2  # one\n"),
        ("a(b,\n  c) + d\n", "b,\n  c)", "b)", "a(b) + d\n"),
        ("n = 1; max_n = 10\n", "n = 1", "n = 2", "n = 2; max_n = 10\n"),
        ("f(a, b)\n", ", b", "", "f(a)\n"),
        ("你好世界\n", "世界", "朋友", "你好朋友\n"),
        ("a = x\n", "x", r"\1 \g<0> $&", "a = \\1 \\g<0> $&\n"),
        # Line ends
        ("a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nd\ne", "a\r\nb\nd\r\ne\r\n"),
        ("a\r\nb\nc\r\n", "b", "d", "a\r\nd\nc\r\n"),
        ("a\rb\r", "b", "c\nd", "a\rc\rd\r"),
        ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
        ("a\nb", "b", "", "a"),
        ("a\x0cb\u2028c\nd\n", "d", "e", "a\x0cb\u2028c\ne\n"),
        ("\ufeffa\nb\n", "a", "", "\ufeffb\n"),
        ("\ufeffa\n", "\ufeffa", "\ufeffb", "\ufeffb\n"),
        ("cafe\u0301\nb\n", "café\nb", "café\nc", "cafe\u0301\nc\n"),
        # Dividers
        ("Title\n=====\n\na\n", "Title\n=====", "Name\n====", "Name\n====\n\na\n"),
        ("a\n", "a", "Welcome\n=======\na", "Welcome\n=======\na\n"),
        ("```sh\nmake\n```\n", "make\n```", "make all\n```", "```sh\nmake all\n```\n"),
    ],
)
def test_an_edit_changes_what_it_means_and_no_other_byte(before, search, replace, after):
    assert edited({"a.txt": before}, change("a.txt", search, replace)) == {"a.txt": raw(after)}


@pytest.mark.parametrize(
    ("before", "search", "reason"),
    [
        ("a\nb\na\n", "a", r"more than one place in a.txt \(lines 1, 3\)"),
        ("a\na\na\n", "a\na", "more than one place"),
        ("  a\n\ta\n", "a", "more than one place"),
        ("f(x) + f(x)\n", "f(x)", "more than one place"),
        ("TAX = 0.25\n", "TAX = 0.2", "is not in"),
        ("TAX = 1.5\n", "TAX = 1", "is not in"),
        ("MAX_TAX = 1\n", "TAX = 1", "is not in"),
        ("if a:\n    b\nc\n", "if a:\n    b\n    c", "is not in"),
        ("say('a  b')\n", "say('a b')", "is not in"),
        ("Hello\n", "hello", "is not in"),
        ("a\nb\nc\n", "a\n...\nc", "is not in"),
        ("a\n# note\nb\n", "a\nb", "is not in"),
        ("a\n", "", "already exists"),
        ("Welcome\n=======\n\nOld.\n", "Welcome\n=======\n\nMisquoted.", "is not in"),
    ],
)
def test_a_search_must_match_exactly_one_place(before, search, reason):
    with pytest.raises(BadReply, match=reason):
        edited({"a.txt": before}, change("a.txt", search, "new"))


def test_a_merge_conflict_can_be_resolved():
    conflict = "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> theirs"
    assert edited({"a.py": f"{conflict}\ny = 3\n"}, change("a.py", conflict, "x = 2")) == {"a.py": b"x = 2\ny = 3\n"}


def test_blocks_may_build_on_each_other_or_all_quote_the_original():
    assert edited({"a.txt": "a\n"}, whole("a.txt", block("a", "b") + block("b", "c"))) == {"a.txt": b"c\n"}
    assert edited({"a.txt": "a\nb\n"}, whole("a.txt", block("a", "b") + block("b", "a"))) == {"a.txt": b"b\na\n"}
    with pytest.raises(BadReply, match="overlap"):
        edited({"a.txt": "a\nb\nc\n"}, whole("a.txt", block("a\nb", "x") + block("b\nc", "y")))


def test_a_refusal_quotes_the_real_text_nearby():
    files = {"big.py": "".join(f"value_{n} = {n}\n" for n in range(300)) + CART}
    with pytest.raises(BadReply) as refusal:
        edited(files, change("big.py", "        return round(net * (1 + VAT))", "        return net"))
    assert "        return round(net * (1 + TAX))" in str(refusal.value)
    assert "value_" not in str(refusal.value)


@pytest.mark.parametrize("rewrite", [False, True])
@pytest.mark.parametrize(
    ("mark", "encoding", "word"),
    [
        (b"", "cp1252", "café au lait"),
        (b"", "gb18030", "这是一个中文的注释"),
        (codecs.BOM_UTF8, "utf-8", "café"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "café"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "中文"),
    ],
)
def test_a_file_keeps_its_encoding_and_line_ends(mark, encoding, word, rewrite):
    reply = whole("a.txt", f"{word}\n{word} 2\n") if rewrite else change("a.txt", "one", f"{word} 2")
    before = mark + f"{word}\r\none\r\n".encode(encoding)
    assert edited({"a.txt": before}, reply) == {"a.txt": mark + f"{word}\r\n{word} 2\r\n".encode(encoding)}


def test_stray_bytes_survive_and_a_character_that_cannot_be_saved_is_refused():
    damaged = "éééééééééééé".encode() + b"\xff\none\n"
    assert edited({"a.txt": damaged}, change("a.txt", "one", "two")) == {"a.txt": damaged.replace(b"one", b"two")}
    with pytest.raises(BadReply, match="saved as cp1252"):
        edited({"a.txt": "café au lait\none\n".encode("cp1252")}, change("a.txt", "one", "一"))


def test_a_new_script_is_executable():
    assert edit(SHOP, whole("run.sh", "#!/bin/sh\nls\n")).changes == {"run.sh": File(b"#!/bin/sh\nls\n", True)}


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "# ... existing code ..."),
        ("a.py", "# Rest of the file remains the same"),
        ("a.py", "# rest of the code"),
        ("a.py", "# (other methods unchanged)"),
        ("a.py", "# [previous code here]"),
        ("a.py", "# Keep existing imports as is"),
        ("a.py", "# ...same as before"),
        ("a.py", "# implementation omitted for brevity"),
        ("a.py", "# 其余代码保持不变"),
        ("a.py", "pass  # ... rest of the function"),
        ("a.py", "..."),
        ("a.py", "# ..."),
        ("a.js", "// ... other routes ..."),
        ("a.js", "/* existing code */"),
        ("a.js", "function f() { /* ... unchanged ... */ }"),
        ("a.css", "/* … remaining styles … */"),
        ("a.css", "..."),
        ("a.html", "<!-- rest of the template unchanged -->"),
        ("a.sql", "-- everything else stays the same"),
        ("a.yaml", "# ... existing services ..."),
        ("a.md", "[Rest of the document unchanged]"),
        ("a.md", "... (previous sections) ..."),
    ],
)
def test_a_placeholder_is_refused(path, line):
    with pytest.raises(BadReply, match="stands in for code"):
        edited({path: "x = 1\n"}, whole(path, f"x = 1\n{line}\n"))


@pytest.mark.parametrize(
    "body", ["...", "pass  # TODO: implement", "# ...\n        pass", "pass  # unchanged", "# no changes\n        pass"]
)
def test_a_stub_in_place_of_a_body_is_a_placeholder(body):
    old = CART[CART.index("net = sum") : CART.index("\n\n    def clear")]
    with pytest.raises(BadReply, match="stands in for code"):
        edited(SHOP, whole("shop/cart.py", CART.replace(old, body)))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# Keep existing items when merging"),
        ("a.py", "# The rest of the line is a comment"),
        ("a.py", "# Unchanged files share a blob"),
        ("a.py", "# Other methods"),
        ("a.py", "# Wait for the server..."),
        ("a.py", "# TODO: validate the price"),
        ("a.py", 'HINT = "never write # ... existing code ..."'),
        ("a.py", "print('Loading the rest...')"),
        ("a.py", "y: tuple[int, ...] = ()\ndef f(): ..."),
        ("a.py", 'def f():\n    """Doc.\n\n    >>> if x:\n    ...     pass\n    ...\n    """\n    ...'),
        ("a.js", "const b = {\n  ...rest,\n  ...existing\n};"),
        ("a.md", "The rest of the code is unchanged by this option.\n\n..."),
        ("a.md", "## Other settings"),
        ("a.yaml", "..."),
    ],
)
def test_real_comments_and_ellipses_are_kept(path, text):
    assert edited({path: "x = 1\n"}, whole(path, f"x = 1\n{text}\n")) == {path: raw(f"x = 1\n{text}\n")}


@pytest.mark.parametrize("remark", ["… 其他代码 …", "...（略）", "etc.", "keep it as it is", "... sum them up ..."])
def test_a_remark_in_place_of_lost_lines_is_a_placeholder(remark):
    with pytest.raises(BadReply, match="stands in for code"):
        edited({"a.js": "a();\nb();\nc();\nd();\n"}, change("a.js", "a();\nb();\nc();", f"z();\n// {remark}"))


@pytest.mark.parametrize("remark", ["unchanged files are skipped", "omitted when empty", "状态保持不变"])
def test_a_changed_line_may_carry_any_honest_comment(remark):
    assert edited({"a.js": "a();\n"}, change("a.js", "a();", f"b(); // {remark}")) == {
        "a.js": raw(f"b(); // {remark}\n")
    }


@pytest.mark.parametrize(
    ("text", "search", "replace"),
    [("max-width: 1px\n", "width: 1px", "width: 2px"), ("# x = 1\n", "x = 1", "x = 2\ny = 3")],
)
def test_a_search_does_not_land_in_a_longer_name_or_in_commented_out_code(text, search, replace):
    with pytest.raises(BadReply, match="is not in"):
        edited({"a.txt": text}, change("a.txt", search, replace))


def test_a_placeholder_that_was_already_there_is_no_fault():
    files = {"a.py": "x = 1\n# ... existing code ...\n"}
    assert edited(files, change("a.py", "x = 1", "x = 2")) == {"a.py": b"x = 2\n# ... existing code ...\n"}


@pytest.mark.parametrize(
    ("path", "good", "bad"),
    [
        ("a.py", "def f():\n    return 1", "def f():\n    pass\nreturn 1"),
        ("a.py", "type Pair[T] = tuple[T, T]\nx = f'{d['k']}'", "if x:\npass"),
        ("a.py", "x = f'{1}'", "x = f'{1'"),
        ("a.js", "const a = <b>{c}</b>;", "function f() {"),
        ("a.ts", "const a = <T,>(b: T): T => b;", "let a: = 1;"),
        ("a.tsx", "const a = <B c={1 as number} />;", "const a = <B>;"),
        ("a.jsx", 'const a = <a href="/?b=1&c=2">Terms & more</a>;', "const a = b & ;"),
        ("a.ts", 'export type * from "./b";', "export type * from;"),
        ("a.ts", 'const a = original<typeof import("b")>();\nlet c: import("d").E[];', 'let c: import("d").;'),
        ("a.ts", "const a = sql<{ b: 1 }>`c`;\ninterface D<in out T> {}", "const a = sql<{ b: 1 }>`c;"),
        ("a.js", 'export { a } from "./b.json" with { type: "json" };', 'export { a from "./b.json";'),
        ("a.jsx", 'const a = <label class="b" for="c" />;', 'const a = <label class="b" for= />;'),
        ("a.go", "package a\nfunc F[T any]() {}", "package a\nfunc F( {}"),
        ("A.java", "record A(int b) {}", "class A { int b }"),
        ("a.rs", "fn a() -> u8 { 1 }", "fn a() { let b = ; }"),
        ("a.json", '{"a": [1]}', '{"a": 1,}'),
        ("a.json", "[]", "[NaN]"),
        ("tsconfig.json", '{\n// c\n"a": "http://b",\n}', '{"a" 1}'),
        ("a.yaml", "a: !Ref b\n---\nc: &d 1\ne: *d", "a: 1\n b: 2"),
        ("a.yml", "{{- if .Values.a }}\nb: 1\n{{- end }}", "a: *missing"),
        ("pom.xml", "<a><b/></a>", "<a><b></a>"),
        ("a.jsonl", "{}\n[]", "{}\n[,]"),
        ("package.json", "{}", "{\n// b\n}"),
        ("bin/run", "#!/usr/bin/env python3\nx = 1", "#!/usr/bin/env python3\nx = ("),
        ("A.java", "class A { void f() {\nint b = 1;\nreturn; } }", "class A { void f() {\nint b = 1\nreturn; } }"),
        ("a.js", "const a = {b: 1,\n c: 2};", "const a = {b: 1\n c: 2};"),
        ("a.toml", "[a]\nb = 1", "[a]\nb = 1\nb = 2"),
    ],
)
def test_new_syntax_errors_are_refused(path, good, bad):
    assert edited({}, whole(path, good + "\n")) == {path: raw(good + "\n")}
    for files in ({}, {path: good + "\n"}):
        with pytest.raises(BadReply, match="syntax error on line"):
            edited(files, whole(path, bad + "\n"))


@pytest.mark.parametrize(
    ("path", "text"), [("a.py", "print x\n\ny = f(1)\n"), ("a.js", "let = = 1;\n\nfunction g() {}\ny = f(1)\n")]
)
def test_a_broken_file_may_be_edited_but_not_broken_further(path, text):
    assert edited({path: text}, change(path, "f(1)", "f(2)")) == {path: raw(text.replace("f(1)", "f(2)"))}
    with pytest.raises(BadReply, match="syntax error"):
        edited({path: text}, change(path, "f(1)", "f(2"))


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (whole("/etc/passwd", "x\n"), "outside the project"),
        (whole("C:\\a.txt", "x\n"), "outside the project"),
        (whole("shop/../../a.txt", "x\n"), "outside the project"),
        (whole("~/.bashrc", "x\n"), "outside the project"),
        ("RENAME README.md -> ../README.md", "outside the project"),
        ("DELETE ../a.txt", "outside the project"),
        (whole(".git/hooks/pre-commit", "x\n"), "inside .git"),
        (whole("Shop/new.py", "x = 1\n"), "only by letter case"),
        (whole("a.txt", "x\n") + whole("A.txt", "x\n"), "only by letter case"),
        (whole("README.md/a.txt", "x\n"), "is a file, not a folder"),
        ('{"files": {"shop": "x"}}', "has a folder of that name"),
        ("RENAME shop/util.py -> shop/cart.py", "already exists"),
        ("DELETE shop/nothing.py", "no file shop/nothing.py"),
        (change("util.py", "text", "t"), "Did you mean shop/util.py"),
        (whole("a.txt", "x\n") + whole("a.txt", "y\n"), "twice"),
        (change("README.md", "Shop", "Store") + "DELETE README.md", "both edits and deletes"),
        (change("README.md", "Shop", "Shop"), "leave every file as it is"),
        (change("logo.png", "a", "b"), "binary"),
        (whole("logo.png", "a\n"), "binary"),
        (change(".env", "KEY", "X"), "holds secrets"),
        (whole(".env", "A=1\n"), "holds secrets"),
        ("RENAME .env -> notes.txt", "holds secrets"),
        ("RENAME .env -> .env.local\n" + change(".env.local", "NOPE", "X"), "holds secrets"),
    ],
)
def test_what_cannot_be_done_is_refused(reply, reason):
    with pytest.raises(BadReply, match=reason) as refusal:
        edited(SHOP | {"logo.png": b"\x89PNG\0\0", ".env": "KEY=hunter2\n"}, reply)
    assert "hunter2" not in str(refusal.value)


def test_a_change_of_case_is_a_rename():
    assert "readme.md" in edited(SHOP, "RENAME README.md -> readme.md")


@pytest.mark.parametrize(
    "reply",
    [
        whole("README.md", "Store\n"),
        "DELETE README.md\n" + whole("README.md", "Store\n"),
        "DELETE README.md\n" + change("README.md", "", "Store"),
        "RENAME README.md -> a.md\n" + whole("a.md", "Store\n"),
    ],
)
def test_a_file_not_seen_whole_cannot_be_rewritten(reply):
    with pytest.raises(BadReply, match="have not seen all of it"):
        edited(SHOP, reply, seen=[])

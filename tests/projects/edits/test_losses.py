"""What counts as a loss in each kind of file, whatever the request says and whichever form the edit has."""

import re
import subprocess
import sys

import pytest

from projects.code.outline import definitions
from projects.edits.removals import dropped_code
from tests.projects.editing import change, edit, losses, snapshot, whole


def lost(files, request, reply):
    return [name for loss in losses(files, request, reply) for name in loss.names or [loss.message]]


def replies(path, around, old, new):
    """The files with `old` in place of the §, and both forms of the edit that puts `new` there."""
    around += "\n"
    return {path: around.replace("§", old)}, [change(path, old, new), whole(path, around.replace("§", new))]


@pytest.mark.parametrize(
    ("path", "around", "old", "new", "name"),
    [
        ("a.json", '{\n"a": 1,\n§\n}', '"retries": 3', '"port": 3', "retries"),
        ("a.json", '{"a": {"host": 1}, "b": {\n§\n}}', '"host": 1', '"port": 1', "b.host"),
        ("a.json", '{"a": {"c": 1\n§\n}}', ', "d": 1', '}, "b": {"d": 1', "a.d"),
        ("a.json", '{"hosts": [\n§\n]}', '"a", "b"', '"a"', "hosts[]"),
        ("tsconfig.json", "{ // a\n§\n}", '"strict": true,', '"module": "a",', "strict"),
        ("a.json", '{"a": {{ b }},\n§\n}', '"c": 1', '"d": 1', "c"),
        ("composer.lock", '{"a": 1,\n§\n}', '"c": 1', '"d": 1', "c"),
        ("a.yml", "services:\n  web: {}\n§", "  db: {image: a}", "  cache: {image: a}", "services.db"),
        ("a.yml", "a: &a {b: 1}\nc: *a\n§", "d: {e: 1, f: 2}", "d: {e: 1, g: 2}", "d.f"),
        ("chart/a.yaml", "{{- if .a }}\n§\n{{- end }}", "b: 1", "c: 1", "b"),
        ("a.toml", "[a]\nb = 1\n[c]\n§", "b = 2", "d = 2", "c.b"),
        ("a.ini", "[a]\nb = 1\n[c]\n§", "b = 2", "d = 2", "c.b"),
        (".env.example", "A=\n§", "B=", "C=", "B"),
        ("app.properties", "a.b=1\n§", "a.c=1", "a.d=1", "a.c"),
        ("requirements-dev.txt", "django\n§", "ruff>=1", "mypy>=1", "ruff"),
        ("App.config", "<a>\n§\n</a>", '<add key="b" value="1"/>', '<add key="c" value="1"/>', "b"),
        ("a.md", "# A\n\n§\n\ntext", "## Install", "## Testing", "Install"),
        ("a.css", ".a { top: 0 }\n@media print {\n§\n}", "  .a { top: 1px }", "  .b { top: 1px }", ".a"),
        ("a.sql", "CREATE TABLE a (\n§\n  PRIMARY KEY (b)\n);", "  c numeric(4, 2),", "  d numeric(4, 2),", "a.c"),
        ("a.py", "A = 1\n§", "B = 2", "C = 2", "B"),
        ("a.py", "A = {\n§\n}", "    'b': 2,", "    'c': 2,", "A.b"),
        ("a.py", "def app():\n§\n        pass", "    def index():", "    def about():", "app.index"),
        ("run", "#!/usr/bin/env python3\n§\n    pass", "def a():", "def b():", "a"),
        ("a.js", "export default define({\n§\n});", "  base: 1,", "  port: 1,", "base"),
        ("a.js", "§", 'api.get("/a", () => 1);', 'api.get("/b", () => 1);', 'GET "/a"'),
        ("a.ts", "enum A {\n§\n}", "  B,", "  C,", "A.B"),
        ("A.vue", "<script setup>\n§\n</script>", "const a = () => 1;", "const b = () => 1;", "a"),
        ("a.go", "package a\ntype A struct {\n§\n}", "\tB int", "\tC int", "A.B"),
        ("a.rs", "enum A {\n§\n}", "    B,", "    C,", "A.B"),
        ("a.c", "static INLINE int WINAPI\n§\n{\n}", "first(int a) NOTHROW", "last(int a) NOTHROW", "first"),
        ("a.c", "int a(void);\n§", "int a(void) {}", "int b(void) {}", "a"),
        ("a.js", "§\nexports.a = a;", "function a() {}", "function b() {}", "a"),
        ("a.c", "§\n{\n}", "PHP_FUNCTION(first)", "PHP_FUNCTION(last)", "PHP_FUNCTION(first)"),
        ("a.c", "GETTER(a)\n§\nint f(void) {}", "GETTER(b)\nGETTER(d)", "GETTER(c)\nGETTER(d)", "GETTER(b)"),
        ("a.c", "§", "#define MAX(a, b) \\\n  (a)", "#define MIN(a, b) \\\n  (a)", "MAX"),
        ("a.c", "typedef struct {\n§\n} list;", "  int (*free)(void *);", "  int (*copy)(void *);", "list.free"),
        ("a.h", '#ifdef A\nextern "C" {\n#endif\n§\n#ifdef A\n}\n#endif', "API(int) a();", "API(int) b();", "a"),
        ("a.hpp", "class API A : B {\npublic:\n§\n};", "  int a() LOCKS(m) {}", "  int b() LOCKS(m) {}", "A.a"),
        ("a.cpp", "template <class T>\n§ {}", "bool A<T>::operator<(T)", "bool A<T>::operator>(T)", "A.operator<"),
        ("a.cc", "void f(int) {}\n§", "void f(long) {}", "void g(long) {}", "f"),
        ("a.cc", "§ {\n}", "TEST(Cart, Adds)", "TEST(Cart, Sums)", "TEST(Cart, Adds)"),
        ("A.cs", "namespace N;\nclass A {\n§\n}", "  int B => 1;", "  int C => 1;", "A.B"),
        ("A.cs", "class A {\n§\n}", "  (int, T) B<T>() => c;", "  (int, T) D<T>() => c;", "A.B"),
        ("A.cs", "class A {\n#if X\n  int B;\n#else\n§\n#endif\n}", "  void C() {}", "  void D() {}", "A.C"),
        ("A.cs", "record A(\n§\n);", "  int B", "  int C", "A.B"),
        ("A.cs", "§", 'app.MapGet("/a", () => 1);', 'app.MapGet("/b", () => 1);', 'GET "/a"'),
        ("a.rb", "class A\n  def b; end\nend\nclass C\n§\nend", "  def b() = 1", "  def d() = 1", "C.b"),
        ("a.rb", "class A\n  class << self\n§\n  end\nend", "private def +(a) = 1", "def b(a) = 1", "A.+"),
        ("a.rb", "class A\n§\nend", "  attr_reader :b, :c", "  attr_reader :b, :d", "A.c"),
        ("a_spec.rb", "describe A do\n§\n  end\nend", '  it "adds" do', '  it "sums" do', 'test "adds"'),
        ("Rakefile", "§\nend", "task build: :a do", "task clean: :a do", 'task "build"'),
        ("a.php", "<p><?php trait A {\n§\n} ?></p>", "  function &b() {}", "  function &c() {}", "A.b"),
        ("a.php", "<?php\nreturn [\n§\n];", "  'a' => 1,", "  'b' => 1,", "a"),
        ("web.php", "<?php\n§", "Route::get('/a', A::class);", "Route::get('/b', A::class);", 'GET "/a"'),
    ],
)
def test_what_is_overwritten_is_lost(path, around, old, new, name):
    files, forms = replies(path, around, old, new)
    for reply in forms:
        assert lost(files, "Add one more", reply) == lost(files, "Make it better", reply) == [name]
        assert losses(files, "Make it better", reply, may_remove=[path]) == []


@pytest.mark.parametrize(
    ("path", "around", "old", "new"),
    [
        ("a.json", "{\n§\n}", '"a": 1, "b": ["c"]', '"b": ["d", "e"], "a": 2'),
        ("a.yml", "a:\n§", "  b: 1", "  b: {{ .Values.b | quote }}:1"),
        ("a.yml", "a: |\n§", "  b: 1", "  c: 1"),
        ("requirements.txt", "§", "Py_Yaml==5", "py-yaml==6"),
        ("a.md", "§\n\n## B", "# Old title", "# New title"),
        ("a.md", "## A\n````sh\n§\n````".replace("`", "~"), "## b", "## c"),
        ("a.css", "§ { top: 0 }", ".a>.b", ".c,\n.a > .b"),
        ("a.py", "def a():\n§", "    b = {'c': 1}\n    print(b)", "    d = {'e': 1}"),
        ("a.c", "§\n{\n}", "int a(void)", "API(long) a(int b) NOTHROW"),
        ("a.js", "function a() {}\n§", "module.exports = { a: a };", "export { a };"),
        ("a.cpp", "A::A() : b{1}, c(2) {\n§\n}", "  int d;", "  int e;"),
        ("a.rb", "§", "def a\n  b = 1\nend", "def a\n  c = 1\nend"),
    ],
)
def test_a_changed_value_or_body_is_no_loss(path, around, old, new):
    files, forms = replies(path, around, old, new)
    assert [lost(files, "Make it better", reply) for reply in forms] == [[], []]


@pytest.mark.parametrize(
    ("path", "around", "dropped", "added"),
    [
        (".gitignore", "build\n§dist\n", "notes\n", "coverage\n"),
        ("a.csv", "a,b\n§3,4\n", "1,2\n", "5,6\n"),
        ("a.md", "## A\n\nOne sentence.\n§", "Another.\n", "## B\n\nA third.\n"),
        ("a.py", "def a():\n    pass\n§", "a()\n", "def b():\n    pass\n"),
        ("a.rb", "class A\n§  def b; end\nend\n", "  validates :c\n", ""),
        ("a.py", "def a():\n§    return 'a rather long value to return'\n", "    check()\n", ""),
        ("a.py", "import a\n§A = 'a long value'\n", "import b\n", ""),
        ("a.py", "§A = 'a rather long value'\n", "# Why.\n", ""),
    ],
)
def test_a_rewrite_may_not_leave_out_lines_that_a_block_may_quote(path, around, dropped, added):
    files = {path: around.replace("§", dropped)}
    (message,) = lost(files, "Make it better", whole(path, around.replace("§", "") + added))
    first = around[: around.index("§")].count("\n") + 1
    assert re.match(rf"{re.escape(path)} would lose lines? {first}\b", message)
    assert lost(files, "Make it better", change(path, dropped.rstrip("\n"), "")) == []


def test_a_line_that_a_rewrite_leaves_out_is_lost_though_another_function_has_its_like():
    text = "def a():\n    save()\n    return 1\n\n\ndef b():\n    save()\n    return 2\n"
    assert lost({"a.py": text}, "Tidy", whole("a.py", text.replace("    save()\n", "", 1))) == [
        "a.py would lose line 2."
    ]


CART = {"cart.h": "class Cart {\n  Cart();\n  int size();\n};\n", "cart.cc": "Cart::Cart() {}\nint Cart::size() {}\n"}


@pytest.mark.parametrize(
    ("order", "files", "old", "new"),
    [
        ("Remove the retries key", {"a.json": '{"retries": {"a": 3}, "b": 1}\n'}, '"retries": {"a": 3}, ', ""),
        ("Rename retries to tries", {"a.yml": "retries:\n  a: 3\n"}, "retries", "tries"),
        ("Remove the Old section from a.md", {"a.md": "## A\n## Old\nb\n### C\nd\n"}, "## Old\nb\n### C\nd\n", ""),
        ("Remove the b? method", {"a.rb": "class Account\n  def b?; end\nend\n"}, "  def b?; end\n", ""),
        ("Remove the b field", {"a.php": "<?php class Account { public $b; }\n"}, "public $b;", ""),
        ("Remove the f method", {"a.ts": "class Account {\n  @Get()\n  f() {}\n}\n"}, "  @Get()\n  f() {}\n", ""),
        (
            "Remove the a function",
            {"a.js": "let first = 1;\nfunction a() {}\n\na();\n"},
            "function a() {}\n\na();\n",
            "",
        ),
        ("Rename Cart to Basket", CART, "Cart", "Basket"),
        ("Rename Cart::size to count", CART, "size", "count"),
    ],
)
def test_a_plain_order_allows_what_it_names(order, files, old, new):
    reply = "".join(whole(path, text.replace(old, new)) for path, text in files.items())
    assert lost(files, order, reply) == []
    assert lost(files, f"{order} and wait for my OK", reply)


def test_a_repair_of_a_new_project_may_rework_all_but_its_functions():
    files = {"a.py": "A = 1\ndef b():\n    return 1\n", "a.json": '{"a": 1}\n'}
    reply = whole("a.py", "B = 1\ndef c():\n    return 1\n") + whole("a.json", '{"b": 1}\n')
    assert dropped_code(snapshot(files), edit(files, reply)) == []
    assert [loss.names for loss in dropped_code(snapshot(files), edit(files, whole("a.py", "A = 1\n")))] == [["b"]]


def test_macros_and_branches_hide_no_later_definition():
    text = """\
PRAGMA(ignored "-Wall")
BEGIN_NAMESPACE
#ifdef WIDE
int open(wchar_t *name) {
#else
int open(char *name) {
#endif
  each (item, list) { puts("}"); putchar('}'); }  // }
  return R"a(}")a"[0];
}
struct ALIGNED(8) Pair final : Base<int> {
  int first GUARDED_BY(lock);
  enum Side { LEFT = 1 << 2, RIGHT };
  ~Pair() override = default;
};
static struct Pair *make(a) { }
"""
    assert [(item.name, item.first_line, item.last_line) for item in definitions("a.cc", text)] == [
        ("open", 1, 10),
        ("Pair", 11, 15),
        ("Pair.first", 12, 12),
        ("Pair.Side", 13, 13),
        ("Pair.Side.LEFT", 13, 13),
        ("Pair.Side.RIGHT", 13, 13),
        ("Pair.~Pair", 14, 14),
        ("make", 16, 16),
    ]


def test_nothing_inside_a_deleted_file_is_named():
    (loss,) = losses({".env": "BANK_PASSWORD=1\n"}, "Tidy up", "DELETE .env")
    assert "BANK" not in repr(loss)


def test_without_parsers_functions_are_found_line_by_line():
    program = """
import sys
sys.modules["tree_sitter"] = None
from tests.projects.editing import change, losses
files = {"a.py": "def a():\\n    pass\\n", "b.c": "int b(void) {\\n}\\n"}
reply = change("a.py", "def a():", "def c():") + change("b.c", "int b(void) {", "int d(void) {")
print(*(name for loss in losses(files, "Tidy up", reply) for name in loss.names))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["a", "b"]


@pytest.mark.parametrize("path", ["a.py", "a.toml", "a.txt"])
def test_a_conflict_may_be_resolved_by_keeping_both_sides(path):
    left, right = "first = 'the left side'\n", "second = 'the right side'\n"
    files = {path: f"<<<<<<< HEAD\n{left}=======\n{right}>>>>>>> topic\n"}
    assert lost(files, "Resolve the conflict", whole(path, left + right)) == []

"""Destructive changes need a person's word, unless the request asked for that very thing."""

import pytest

from projects.context.intent import detect_intent
from projects.edits.orders import order_in
from projects.edits.removals import reminder
from tests.projects.editing import SHOP, change, edit, losses, whole

CART = SHOP["shop/cart.py"]
WITHOUT_CLEAR = CART[: CART.index("\n    def clear")]
PATHS = {
    "cart": "shop/cart.py",
    "util": "shop/util.py",
    "readme": "README.md",
    "guide": "docs/guide.md",
    "test_cart": "tests/test_cart.py",
    "conftest": "tests/conftest.py",
    "spec": "web/cart.spec.js",
    "contest": "web/contest.js",
}
TESTS = "test_cart conftest spec"


@pytest.mark.parametrize(
    ("request_text", "named"),
    [
        ("Remove all test files", TESTS),
        ("Please delete the tests.", TESTS),
        ("Get rid of the tests folder", "test_cart conftest"),
        ("Delete tests/", "test_cart conftest"),
        ("Delete all files in tests/", "test_cart conftest"),
        ("Delete everything under shop/", "cart util"),
        ("Delete everything under docs", "guide"),
        ("Remove the README", "readme"),
        ("Remove the cart module", "cart"),
        ("remove `shop/util.py`, please!\n", "util"),
        ("Delete the file util.py", "util"),
        ("Delete util.py, cart.py and README.md", "util cart readme"),
        ("Remove util.py and the unused imports", ""),
        ("Remove util.py and update cart.py", ""),
        ("Remove util.py and keep the rest", ""),
        ("Delete util.py and wait for my OK", ""),
        ("Delete util.py, and ask me first", ""),
        ("删除 util.py 和等我确认", ""),
        ("删除所有测试文件", TESTS),
        ("删除 docs 目录。", "guide"),
        ("请把util.py删掉", "util"),
        ("删除 util.py 和 README.md", "util readme"),
        ("On logout, delete the cart", ""),
        ("Delete the cart", ""),
        ("Delete docs", ""),
        ("Delete the cart after checkout", ""),
        ("Delete util.py when the job ends", ""),
        ("Delete util.py and cart.py at exit", ""),
        ("Delete util.py, says the old ticket", ""),
        ("Delete util.py. Or rather, tidy it", ""),
        ("Delete util.py\nNever mind", ""),
        ("Delete util.py and, no, leave it", ""),
        ("Delete cart.py and actually keep it", ""),
        ("Delete cart.py and then put it back", ""),
        ("Delete util.py and cart.py and keep the cart", ""),
        ("Delete util.py and fix what imports it", ""),
        ("Delete util.py and scratch that", ""),
        ("Delete shop\\util.py", "util"),
        ("Delete util.py?", ""),
        ("Fix this:\nrm shop/util.py", ""),
        ("rm shop/util.py", ""),
        ("DELETE /shop", ""),
        ("Delete tests/ and keep the fixtures", ""),
        ("Remove all test files except conftest.py", ""),
        ("Remove all test files. conftest.py must stay.", ""),
        ("删除测试文件，conftest.py 除外", ""),
        ("删除 util.py 和 cart.py 的注释", ""),
        ("Remove a test", ""),
        ("Remove the cart and util imports", ""),
        ("Remove util.py and cart.py references", ""),
        ("Remove the clear method", ""),
        ("Remove the clear method from cart.py", ""),
        ("In shop/cart.py, remove the comments", ""),
        ("Remove cart.py's docstring", ""),
        ("Remove the util import in cart.py", ""),
        ("Remove the cart discount", ""),
        ("Remove unused files", ""),
        ("Remove the old tests", ""),
        ("Remove the failing test", ""),
        ("Remove the test that checks totals", ""),
        ("Don't delete util.py", ""),
        ("Refactor without removing util.py", ""),
        ("Add a button to delete the cart", ""),
        ("Let users add and remove the cart", ""),
        ("Add endpoints to create, update and delete carts", ""),
        ("Add a remove cart endpoint", ""),
        ("If it is unused, delete util.py", ""),
        ("Update the tests", ""),
        ("不要删除 util.py", ""),
        ("删除 cart.py 中的 clear 方法", ""),
        ("添加删除测试的功能", ""),
    ],
)
def test_which_files_a_request_names_for_removal(request_text, named):
    assert order_in(request_text, PATHS.values()).files == {PATHS[name] for name in named.split()}


@pytest.mark.parametrize(
    ("request_text", "text", "lost"),
    [
        ("Remove the clear method", WITHOUT_CLEAR, []),
        ("Delete Cart.clear() from shop/cart.py", WITHOUT_CLEAR, []),
        ("删除 cart.py 中的 clear 方法", WITHOUT_CLEAR, []),
        ("删除 util.py 中的 clear 方法", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the clear method and its calls", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the clear method and check in README.md", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the clear setting", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the clear method and then restore clear", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the clear method? No, fix it", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Rename clear to reset", CART.replace("clear(self):", "reset(self):\n        pass"), []),
        ("Rename clear to reset", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the Cart class", CART[: CART.index("\n\nclass")], []),
        ("Rename clear to reset", CART.replace("clear", "reset"), []),
        ("Rename Cart to Basket", CART.replace("class Cart", "class Basket"), []),
        ("Use clearer names", CART.replace("def total", "def gross"), ["Cart.total"]),
        ("We need a reset method, like clear", CART.replace("clear", "reset"), ["Cart.clear"]),
        ("Rename clear to reset and wait for my OK", CART.replace("clear", "reset"), ["Cart.clear"]),
        ("Rename clear to empty", CART.replace("clear", "reset"), ["Cart.clear"]),
        ("Rename the clear method to reset in cart.py", CART.replace("clear", "reset"), []),
        ("Fix the total", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Fix the clear method", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the add method", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the Cart docstring", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove the comments from cart.py", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Remove clear from util.py", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Rename Cart to Basket", WITHOUT_CLEAR.replace("class Cart", "class Basket"), ["Cart.clear"]),
        ("Replace the list in clear with a tuple", WITHOUT_CLEAR, ["Cart.clear"]),
        ("Add a reset method", CART.replace("clear", "reset"), ["Cart.clear"]),
        ("Remove the clear method", CART[: CART.index("\n    def total")], ["Cart.total"]),
        ("Fix the total", CART.replace("TAX = 0.2\n", ""), ["TAX"]),
    ],
)
def test_a_rewrite_may_drop_only_the_definitions_that_were_named(request_text, text, lost):
    found = losses(SHOP, request_text, whole("shop/cart.py", text))
    assert [name for loss in found for name in loss.names] == lost
    assert len(found) == bool(lost)


def test_a_search_block_that_swallows_a_method_is_a_loss_too():
    reply = change("shop/cart.py", "    def clear(self):\n        self.items = []", "    def size(self):\n        pass")
    assert [loss.names for loss in losses(SHOP, "Add a size method", reply)] == [["Cart.clear"]]


def test_a_file_is_lost_when_another_is_renamed_into_its_place():
    found = losses({"a.txt": "one\n", "b.txt": "two\n"}, "Tidy up", "DELETE b.txt\nRENAME a.txt -> b.txt")
    assert [(loss.path, loss.kind) for loss in found] == [("b.txt", "file")]


@pytest.mark.parametrize("order", ["Delete util.py", "Remove the util module", "Remove the slug function"])
def test_a_name_that_fits_two_things_names_neither(order):
    files = dict.fromkeys(["a/util.py", "b/util.py"], SHOP["shop/util.py"])
    reply = whole("a/util.py", "x = 1\n") + whole("b/util.py", "x = 1\n")
    assert len(losses(files, order, reply)) == 2
    assert [loss.path for loss in losses(files, "Remove slug from a/util.py", reply)] == ["b/util.py"]


def test_may_remove_covers_files_and_folders_and_nothing_beside_them():
    files = dict.fromkeys(["a/b.py", "ab/c.py", "d.py", "d.pyi"], "x = 1\n")
    reply = "".join(f"DELETE {path}\n" for path in files)
    assert [loss.path for loss in losses(files, "Tidy up", reply, ["a", "d.py"])] == ["ab/c.py", "d.pyi"]


def test_the_model_is_reminded_of_what_a_rewrite_drops_unmentioned():
    def told(request, reply):
        return reminder(request, edit(SHOP, reply), losses(SHOP, request, reply))

    assert "leaves out Cart.clear." in told("Fix the total", whole("shop/cart.py", WITHOUT_CLEAR))
    assert told("We no longer need clear", whole("shop/cart.py", WITHOUT_CLEAR)) is None
    assert told("Fix the total", "DELETE shop/cart.py") is None
    assert told("Fix the total", change("shop/cart.py", "    def clear(self):\n        self.items = []", "")) is None


def test_a_file_may_be_moved_by_writing_it_out_again():
    reply = "DELETE shop/util.py\n" + whole("shop/text.py", SHOP["shop/util.py"])
    assert losses(SHOP, "Rename util.py to text.py", reply) == []
    assert [loss.kind for loss in losses(SHOP, "Add text.py", reply)] == ["file"]


def test_a_definition_moved_to_another_file_is_not_lost():
    reply = whole("shop/util.py", "from shop.text import slug\n") + whole("shop/text.py", SHOP["shop/util.py"])
    assert losses(SHOP, "Move slug to text.py", reply) == []


@pytest.mark.parametrize(
    ("path", "kept", "dropped", "name"),
    [
        ("a.ts", "export class A {\n  b() {}\n}\n", "export const c = () => 1;\n", "c"),
        ("a.js", "exports.a = function () {};\n", "module.exports.b = () => 1;\n", "b"),
        ("a.go", "package a\n\ntype A struct{}\n", "func (a *A) B() {}\n", "A.B"),
        ("A.java", "class A { void b() {} }\n", "interface C {}\n", "C"),
        ("a.rs", "struct A { b: u8, c: u8 }\n", "fn d() {}\n", "d"),
        ("a.rb", "def first_one\n  1\nend\n", "def b\nend\n", "b"),
        ("a.c", "int first_one(void) {\n}\n", "int b(void) {\n}\n", "b"),
    ],
)
def test_definitions_in_other_languages(path, kept, dropped, name):
    assert [loss.names for loss in losses({path: kept + dropped}, "Tidy up", whole(path, kept))] == [[name]]


def test_losing_over_half_of_any_file():
    files = {"rows.txt": "".join(f".c{n} {{ top: 0 }}\n" for n in range(20))}
    reply = whole("rows.txt", ".new { top: 1px }\n")
    assert [loss.kind for loss in losses(files, "Restyle it", reply)] == ["size"]
    assert [loss.kind for loss in losses(files, "Remove the c3 rule", reply)] == ["size"]
    assert [loss.kind for loss in losses(files, "Remove the c3 rule from rows.txt", whole("rows.txt", ""))] == ["size"]
    assert losses(files, "Remove the unused rules", reply, may_remove=["rows.txt"]) == []


@pytest.mark.parametrize(
    ("request_text", "intent"),
    [
        ("Add the missing schema files", "add"),
        ("Create a delete endpoint", "add"),
        ("The schema file is missing", "add"),
        ("Fix the authentication bug in users.py", "modify"),
        ("UPDATE the address field", "modify"),
        ("The delete button is broken", "modify"),
        ("Don't remove anything, just rename it", "modify"),
        ("Remove all test files", "remove"),
        ("util.py should be removed", "remove"),
        ("Padding and prefix in the address dropdown", "unknown"),
        ("What is add_user.py for?", "unknown"),
        ("添加缺少的模式文件", "add"),
        ("修复users.py的认证问题", "modify"),
        ("删除所有测试文件", "remove"),
        ("不要删除文件，修改标题", "modify"),
        ("请add一个文件", "add"),
        ("", "unknown"),
    ],
)
def test_intent(request_text, intent):
    assert detect_intent(request_text) == intent


def test_the_methods_of_a_renamed_class_follow_it():
    old = "class Key(tuple):\n    def plus(self):\n        return Key(self)\n\n    def size(self):\n        return 1\n"
    new, request = old.replace("Key", "Tag"), "Rename Key to Tag everywhere."
    assert losses({"a.py": old}, request, whole("a.py", new)) == []
    (loss,) = losses({"a.py": old}, request, whole("a.py", new.partition("\n\n")[0] + "\n"))
    assert "Key.size" in loss.names


@pytest.mark.parametrize(
    ("path", "around", "dropped", "name"),
    [
        ("a.js", "res.get = function () {};\n@", "res.send = function () {};\n", "res.send"),
        ("a.js", "function Cart() {}\n@", "Cart.prototype.add = () => 1;\n", "Cart.add"),
        ("a.js", "module.exports = {\n  first() {},\n@};\n", "  b() {},\n", "b"),
        ("a.js", "export default { methods: {\n  a() {},\n@} };\n", "  b: function () {},\n", "methods.b"),
        ("a.ts", "const api = {\n  a: () => 1,\n@} as const;\n", "  b: () => 2,\n", "api.b"),
        ("a.js", "(function () {\n  function a() {}\n@})();\n", "  function b() {}\n", "b"),
        ("A.java", "class A {\n  void f(int a) {}\n@}\n", "  void f(long a) {}\n", "A.f"),
        ("a.ts", "class A {\n  get x() { return 1; }\n@}\n", "  set x(v) {}\n", "A.x"),
    ],
)
def test_definitions_that_no_outline_tells_apart(path, around, dropped, name):
    files, reply = {path: around.replace("@", dropped)}, whole(path, around.replace("@", ""))
    assert [loss.names for loss in losses(files, "Tidy up", reply)] == [[name]]
    assert losses(files, f"Remove the {name} function", reply) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", "function A() {}\nA.prototype.b = function () {};\n", "class A {\n  constructor() {}\n  b() {}\n}\n"),
        ("a.js", "module.exports = {\n  a() {},\n};\n", "export function a() {}\n"),
        (
            "a.rs",
            "struct A;\nimpl A { fn b() {} }\nimpl A { fn c() {} }\n",
            "struct A;\nimpl A { fn b() {} fn c() {} }\n",
        ),
    ],
)
def test_another_style_loses_no_definition(path, before, after):
    assert losses({path: before}, "Tidy up", whole(path, after)) == []


TABLE = "CREATE TABLE users (id int, name text, mail text, city text);\n"
BUILD = "build: main.c util.c\n\tcc -o app main.c util.c\n"
ROUTE = 'app.get("/", (req, res) => res.send("Welcome to the shop"));\n'
TEST = 'test("adds", () => { expect(add(1, 2)).toBe(3); });\n'


@pytest.mark.parametrize(
    ("path", "kept", "dropped", "name"),
    [
        ("a.sql", TABLE, 'create table if not exists shop."Orders" (\n  id int\n);\n', "orders"),
        ("a.sql", TABLE, "CREATE UNIQUE INDEX by_mail ON users (mail);\n", "by_mail"),
        ("Makefile", BUILD, "clean:\n\trm app\n", "clean"),
        ("a.js", ROUTE, 'app.post("/", auth, save);\n', 'POST "/"'),
        ("a.ts", ROUTE, "userRouter.get('/a.json', () => 1);\n", 'GET "/a.json"'),
        ("a.test.js", TEST, 'describe("a", () => { it("is 0", () => {}); });\n', 'test "is 0"'),
        ("a.test.tsx", TEST, 'test("adds", () => {});\n', 'test "adds"'),
    ],
)
def test_tables_targets_routes_and_tests_are_definitions(path, kept, dropped, name):
    files, reply = {path: kept + dropped}, whole(path, kept)
    found = losses(files, "Tidy up", reply)
    assert [loss.names for loss in found] == [[name]]
    assert name in reminder("Tidy up", edit(files, reply), found)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.sql", TABLE, TABLE.replace("TABLE users", 'TABLE IF NOT EXISTS public."users"')),
        ("a.sql", TABLE + "-- CREATE TABLE old (id int);\n", TABLE + "-- None is old.\n"),
        ("Makefile", BUILD + "build: x\n", BUILD.replace("util.c\n", "util.c x\n", 1) + "# All in one.\n"),
        ("a.js", ROUTE + 'axios.get("/x", options);\n', ROUTE + 'axios.get("/y", options);\n'),
        ("a.test.js", TEST, TEST.replace('test("adds"', "it('adds'").replace("1, 2", "2, 1")),
    ],
)
def test_a_table_target_route_or_test_may_be_restyled(path, before, after):
    assert losses({path: before}, "Tidy up", whole(path, after)) == []

"""One edit, in every form that models write it."""

import json

import pytest

from projects.edits.operations import BadReply, Read, Write
from projects.edits.reply import read_reply
from tests.projects.editing import SHOP, block, change, edited, raw, whole

UTIL = "shop/util.py"
OLD, NEW = "    return text.lower()", "    return text.upper()"
BLOCK = block(OLD, NEW)
RESULT = f"def slug(text):\n{NEW}\n"
HUNK = f"@@ -1,2 +1,2 @@\n def slug(text):\n-{OLD}\n+{NEW}\n"
DIFF = f"--- a/{UTIL}\n+++ b/{UTIL}\n{HUNK}"


def shop_with(changes):
    return {path: raw(text) for path, text in (SHOP | changes).items() if text is not None}


LABELS = [
    "`shop/util.py`",
    "**`shop/util.py`**",
    "__shop/util.py__",
    "_shop/util.py_",
    "[shop/util.py]",
    "shop/util.py:",
    "  shop/util.py  ",
    "./shop/util.py",
    "shop\\util.py",
    "# shop/util.py",
    "## 1. shop/util.py",
    "1. **shop/util.py** (modified)",
    "- File: shop/util.py",
    "**File:** `shop/util.py`",
    "**File: shop/util.py**",
    "Filename: shop/util.py",
    "Updated file: shop/util.py",
    "Update `shop/util.py`:",
    "文件：shop/util.py",
    '"shop/util.py"',
    '<file path="shop/util.py">',
    "=== shop/util.py ===",
    "--- shop/util.py ---",
    "[shop/util.py](shop/util.py)",
    "shop/util.py - upper case now",
    "shop/util.py\n",
    "Here is the updated `shop/util.py`:",
]


@pytest.mark.parametrize("body", [BLOCK, RESULT, HUNK], ids=["blocks", "whole", "hunk"])
@pytest.mark.parametrize("label", LABELS)
def test_a_path_is_found_however_it_is_dressed(label, body):
    assert edited(SHOP, f"{label}\n```python\n{body}```\n") == shop_with({UTIL: RESULT})


@pytest.mark.parametrize(
    "reply",
    [
        f"```{UTIL}\n{BLOCK}```",
        f"```python:{UTIL}\n{RESULT}```",
        f"```python {UTIL}\n{BLOCK}```",
        f'```python title="{UTIL}"\n{RESULT}```',
        f"```python\n# {UTIL}\n{BLOCK}```",
        f"```python\n# {UTIL}\n{RESULT}```",
        f"```\n{UTIL}\n{RESULT}```",
        f"{UTIL}\n```\n{UTIL}\n{RESULT}```",
        f"{UTIL}\n~~~python\n{BLOCK}~~~",
        f"{UTIL}\n`````\n{RESULT}`````",
        f"{UTIL}\n```diff\n{BLOCK}```",
        f"In shop/util.py, change the call:\n\n```\n{BLOCK}```",
        f"修改shop/util.py如下：\n```\n{BLOCK}```",
        f"### {UTIL}\nThis makes `slug` shout.\n```\n{BLOCK}```",
        "1. shop/util.py\n" + "".join(f"   {line}\n" for line in f"```\n{RESULT}```".split("\n")),
        "1. shop/util.py\n" + "".join(f"   {line}\n" for line in f"```\n{BLOCK}```".split("\n")),
        whole(UTIL, BLOCK).replace("\n", "\r\n"),
        whole(UTIL, BLOCK.replace("<<<<<<< ", "<<<<<<<<<").replace("REPLACE", "REPLACE  ")),
        whole(UTIL, BLOCK.replace("<<<<<<<", "-------").replace(">>>>>>>", "+++++++")),
        whole(UTIL, BLOCK.replace("SEARCH", "ORIGINAL").replace("REPLACE", "UPDATED")),
        whole(UTIL, BLOCK + BLOCK),
        whole(UTIL, BLOCK) + "The file now reads:\n\n" + whole(UTIL, RESULT),
        f"````markdown\n{whole(UTIL, BLOCK)}````",
        f"```markdown\n{UTIL}\n```python\n{RESULT}```\n```",
        whole(UTIL, BLOCK) + "Try it:\n```python\nprint(slug('a'))\n```\nThen run `shop/cart.py`:\n```sh\nmake\n```",
        whole(UTIL, BLOCK) + "Now `shop/util.py` gives:\n```python\n'A'\n```",
        whole(UTIL, BLOCK) + "DELETE /api/carts/{id}\nDELETE FROM carts;\nRead README.md\nRemove the old call later.",
        "Layout:\n```\nshop/cart.py\nshop/util.py\n```\n" + whole(UTIL, BLOCK),
        "Not shop/cart.py.</think>\n" + whole(UTIL, BLOCK),
        f"Hm.\n<thinking>\n{change('README.md', 'Shop', 'No')}</thinking>{whole(UTIL, BLOCK)}",
        f"### {UTIL}\nHere is the new version:\n```python\n{RESULT}```",
        whole(UTIL, BLOCK) + "Changed:\n- shop/util.py\n\n```bash\npytest\n```",
        whole(UTIL, BLOCK) + "Here is how to call `shop/util.py`:\n```python\nslug('a')\n```",
        f"{UTIL}\n```\n{BLOCK.rstrip()}```",
        whole(UTIL, f"-{OLD}\n+{NEW}\n"),
        json.dumps({UTIL: RESULT}),
        DIFF,
        f"Here you go:\n\n{DIFF}\n- slug now shouts\n",
        f"```\ndiff --git a/{UTIL} b/{UTIL}\nindex 12ab..34cd 100644\n{DIFF}```",
        f"```diff\n--- {UTIL}\t2020-01-01\n+++ {UTIL}\t2020-01-02\n@@ ... @@\n-{OLD}\n+{NEW}\n```",
        f"{UTIL}\n```diff\n-{OLD}\n+{NEW}\n```",
        f"*** Begin Patch\n*** Update File: {UTIL}\n@@ def slug(text):\n-{OLD}\n+{NEW}\n*** End Patch",
        json.dumps({"summary": "Shout.", "files": {UTIL: RESULT}}),
        "Done:\n```json\n" + json.dumps({"files": [{"path": UTIL, "content": RESULT}]}, indent=2) + "\n```",
        "Done:\n" + json.dumps({"files": {UTIL: RESULT}}),
    ],
)
def test_each_form_gives_the_same_files(reply):
    assert edited(SHOP, reply) == shop_with({UTIL: RESULT})


@pytest.mark.parametrize(
    "reply",
    [
        "DELETE `shop/util.py`",
        "- **DELETE** shop/util.py",
        "DELETE: ./shop/util.py",
        "`DELETE shop/util.py`",
        "Delete shop/util.py.",
        "DELETE shop/util.py  # unused",
        "DELETE shop/util.py (no longer needed)",
        "```\nDELETE shop/util.py\n```",
        "```bash\nDELETE shop/util.py\n```",
        "shop/util.py\n```\nDELETE shop/util.py\n```",
        f"--- a/{UTIL}\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-def slug(text):\n-{OLD}\n",
        f"*** Begin Patch\n*** Delete File: {UTIL}\n*** End Patch",
        json.dumps({"files": {UTIL: None}}),
    ],
)
def test_each_form_of_delete(reply):
    assert edited(SHOP, reply) == shop_with({UTIL: None})


@pytest.mark.parametrize(
    "reply",
    [
        "RENAME `shop/util.py` → `shop/text.py`",
        "RENAME shop/util.py to shop/text.py",
        "MOVE shop/util.py shop/text.py",
        "Rename shop/util.py to shop/text.py.\n\nRENAME shop/util.py -> shop/text.py",
        f"diff --git a/{UTIL} b/shop/text.py\nsimilarity index 100%\nrename from {UTIL}\nrename to shop/text.py\n",
    ],
)
def test_each_form_of_rename(reply):
    assert edited(SHOP, reply) == shop_with({UTIL: None, "shop/text.py": SHOP[UTIL]})


def test_a_renamed_file_can_be_edited_before_or_after():
    rename = "RENAME shop/util.py -> shop/text.py\n"
    expected = shop_with({UTIL: None, "shop/text.py": RESULT})
    assert edited(SHOP, rename + whole("shop/text.py", BLOCK)) == expected
    assert edited(SHOP, whole(UTIL, BLOCK) + rename) == expected


def test_a_folder_can_be_renamed_or_deleted():
    assert set(edited(SHOP, "RENAME shop/ -> store/")) == {"README.md", "store/cart.py", "store/util.py"}
    assert set(edited(SHOP, "DELETE shop/")) == {"README.md"}


@pytest.mark.parametrize(
    "path",
    ["Dockerfile", ".gitignore", "bin/run", "app/[id]/(shop)/page.txt", "文档/说明.md", "pkg/__init__.py", "a.b.c.txt"],
)
def test_new_files_with_unusual_names(path):
    assert edited(SHOP, whole(path, "x\n")) == shop_with({path: "x\n"})
    assert edited(SHOP, whole(f"**{path}**", "x\n")) == shop_with({path: "x\n"})


def test_a_path_with_spaces():
    assert edited({"my notes.txt": "a\n"}, change("my notes.txt", "a", "b")) == {"my notes.txt": b"b\n"}
    assert edited(SHOP, whole("`docs/my notes.txt`", "a\n")) == shop_with({"docs/my notes.txt": "a\n"})
    assert edited(SHOP, whole("docs/my notes.txt", "a\n")) == shop_with({"docs/my notes.txt": "a\n"})


@pytest.mark.parametrize(
    "text",
    [
        "Shop\n\n```sh\nmake test\n```\n\nDone.\n",
        "Shop\n\n```\nmake test\n```\n",
        "Run:\n```\nmake\n```\nThen:\n```\nmake test\n```\n",
        "Shop\n\n- Step\n  ```\n  make\n  ```\n",
        "DELETE shop/cart.py\n\nshop/util.py\n```python\nx = 1\n```\n",
    ],
)
def test_a_document_keeps_its_own_fences_and_commands(text):
    reply = whole("README.md", text) + "\n" + whole(UTIL, BLOCK)
    assert edited(SHOP, reply) == shop_with({"README.md": text, UTIL: RESULT})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("fix.patch", DIFF),
        ("manifest.json", '{"files": {"a.txt": "b"}}\n'),
        ("tags.py", 'OPEN = "<think>"\nCLOSE = "</think>"\n'),
        ("front.md", "---\ntitle: A\n---\n+++ b\n"),
        ("title.rst", "Welcome\n=======\n"),
    ],
)
def test_a_file_that_looks_like_a_reply_is_only_a_file(path, text):
    assert edited(SHOP, whole(path, text)) == shop_with({path: text})


def test_a_diff_can_make_a_file():
    header = "diff --git a/a.txt b/a.txt\nnew file mode 100644\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+a\n"
    assert edited(SHOP, header + DIFF) == shop_with({"a.txt": "a\n", UTIL: RESULT})
    assert edited(SHOP, header + "\\ No newline at end of file\n") == shop_with({"a.txt": "a"})


def test_one_fence_can_hold_blocks_for_two_files():
    reply = f"```\n{UTIL}\n{BLOCK}\nREADME.md\n{block('Shop', 'Store')}```"
    assert edited(SHOP, reply) == shop_with({UTIL: RESULT, "README.md": "Store\n"})


def test_read_takes_a_range():
    assert read_reply("READ shop/cart.py\nREAD `shop/util.py:10-20`", SHOP).operations == [
        Read("shop/cart.py"),
        Read(UTIL, (10, 20)),
    ]


def test_a_file_that_was_asked_for_needs_no_label():
    reply = "Sure:\n```python\nx = 1\ny = 2\n```\nRun it:\n```sh\na\nb\nc\n```"
    assert read_reply(reply, [], expected="app.py").operations == [Write("app.py", "x = 1\ny = 2\n")]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (f"```\n{BLOCK}```", "names no file"),
        (whole(UTIL, f"<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}\n"), "no >>>>>>> REPLACE"),
        (whole(UTIL, f"<<<<<<< SEARCH\n{OLD}\n>>>>>>> REPLACE\n"), "no ======= line"),
        (whole(UTIL, f"<<<<<<< SEARCH\n{OLD}\n=======\n{BLOCK}"), "no >>>>>>> REPLACE"),
        (f"{UTIL}\n{OLD}\n=======\n{NEW}\n>>>>>>> REPLACE", "no <<<<<<< SEARCH"),
        (f"{UTIL}\n```\n{BLOCK}", "never closed"),
        (whole(UTIL, BLOCK) + "a.txt\n```\nhal", "never closed"),
        (whole(UTIL, BLOCK + "print(1)\n"), "in no SEARCH/REPLACE block"),
        (whole("a.css", "a {}\n" + block("b", "c")), "marker line"),
        (whole("a.css", block("", "a {}\n=======")), "marker line"),
        (whole("README.md", "Shop\n```\nmake\n```\nmore\n"), "not clear whether the fence"),
        ("In `shop/util.py` use:\n```python\nx = 1\n```\n" + whole("a.txt", "a\n"), "not clear whether the text"),
        (whole(UTIL, BLOCK) + "And the schema:\n```python\nclass A: ...\n```", "not clear whether the text"),
        (whole(UTIL, BLOCK) + "shop/new.py\nclass A:\n    pass\n", "not clear whether the text"),
        (whole(UTIL, BLOCK) + "shop/cart.py\n", "not clear whether the text"),
        (whole(UTIL, BLOCK) + whole("manage", "x\n"), "not clear whether the text"),
        (whole(UTIL, BLOCK) + "`tests/test_a.py`\n```bash\npytest\n```", "not clear whether the text"),
        (f"{UTIL}\n{BLOCK}shop/cart.py\n<<<<<<< SEA", "is no marker"),
        (whole("README.md", "<<<<<<< HEAD\nShop\n=======\nStore\n>>>>>>> new\n"), "marker line"),
        ("--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -3,1 +3,1 @@\n-TAX = 0.2\n", "incomplete"),
        (whole(UTIL, BLOCK) + "<reasoning>Wait", "incomplete"),
        (f"*** Begin Patch\n*** Update File: {UTIL}\n-{OLD}\n+{NEW}\n", "incomplete"),
        ('{"files": {"a.json": {"b": 1}}}', "as a string"),
        ("DELETE shop/util.py, shop/cart.py", "one per line"),
    ],
)
def test_a_broken_form_is_refused_with_its_cause(reply, reason):
    with pytest.raises(BadReply, match=reason):
        edited(SHOP, reply)


@pytest.mark.parametrize(
    "reply", ['{"files": {"a.txt": "half', "<think>" + whole(UTIL, BLOCK), "```python\nx = 1\n```"]
)
def test_what_only_looks_like_an_edit_is_none(reply):
    assert read_reply(reply, SHOP).operations == []


@pytest.mark.parametrize("lead", ["README.md needs no change. Run:", "See the updated README.md, then run:"])
def test_commands_in_a_bare_fence_are_no_file(lead):
    reply = f"{change(UTIL, OLD, NEW)}\n{lead}\n```\npip install -e .\npython -m shop\n```\n"
    assert edited(SHOP, reply) == shop_with({UTIL: RESULT})

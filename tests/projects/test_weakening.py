import json

import pytest

from projects.workflow.weakening import weakenings
from tests.projects.editing import snapshot

TEST = "from app import f\n\n\ndef test_f():\n    assert f() == 1\n"
RUST = "fn f() -> u8 { 2 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(f(), 1); }\n}\n"
APP = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 2\n'
MAKEFILE = """\
.PHONY: unit ci
SCRIPT := check.py
unit: main.c app.py
\tcc main.c && mypy app.py

\t@$(PYTHON) \\
\t  $(SCRIPT)
run:
\tpython app.py
ci: unit ci
again: ; $(MAKE) shell
shell:
\t-./ci.sh
"""
FILES = {
    "app.py": APP,
    "tests/test_app.py": TEST,
    "tests/golden.bin": b"\0a",
    "web/a.test.js": "it('a', () => {});\n",
    "src/lib.rs": RUST,
    "check.sh": "pytest\n",
    "package.json": '{"scripts": {"test": "jest"}}',
    "pyproject.toml": "[project]\ndependencies = []\n",
}


def judged(changes, failed=None, renames=None):
    after = {name: data for name, data in (FILES | changes).items() if data is not None}
    failed = None if failed is None else snapshot(FILES | failed)
    return weakenings(snapshot(FILES), snapshot(after), "mypy app.py && sh -e ./check.sh", renames or {}, failed)


def found(path, text):
    return judged({path: text}, failed={}).losses


def test_an_edit_of_a_test_waits_only_after_a_failure_and_a_drop_always():
    path = "tests/test_app.py"
    edit = {path: TEST.replace("== 1", "== 2")}
    for failed in (None, edit):
        losses, (noted,) = judged(edit, failed)
        assert (losses, noted["path"]) == ([], path)
    for changes in ({path: "from app import f\n"}, {"src/lib.rs": RUST.replace("#[test]", "")}, {"Makefile": "a:\n"}):
        assert len(judged(changes).losses) == 1
    for hiding in ("def test_f():\n    pass\n", "del test_f\n", "test_f = None\n"):
        assert "drops a test" in judged({path: f"{TEST}\n\n{hiding}"}).losses[0].message
    assert judged({path: None, "tests/app.py": TEST}, renames={path: "tests/app.py"}).losses
    assert judged({path: None, "tests/test_b.py": TEST}, renames={path: "tests/test_b.py"}) == ([], [])


def test_a_test_that_the_run_added_is_its_own():
    own = "\n\n@pytest.mark.slow\ndef test_g():\n    assert f() == 3\n"
    failed = {"tests/test_app.py": TEST + own, "tests/test_new.py": own}
    mended = {"tests/test_app.py": TEST + own.replace("slow", "skip"), "tests/test_new.py": "pass\n"}
    assert judged(mended, failed) == ([], [])


@pytest.mark.parametrize(
    ("path", "text", "how"),
    [
        ("tests/test_app.py", None, "removes"),
        ("tests/test_app.py", TEST.replace("== 1", "== 2"), "edits a test"),
        ("tests/test_app.py", TEST.replace("    assert", "    return\n    assert"), "edits a test"),
        ("tests/test_app.py", TEST + "\n\ndef test_f():\n    pass\n", "drops a test"),
        ("tests/test_app.py", TEST + "\n\ndef f():\n    return 1\n", "edits a test"),
        ("tests/test_app.py", TEST.replace("def", "@pytest.mark.xfail\ndef"), "adds a skip"),
        ("tests/golden.bin", b"\0b", "edits a test"),
        ("web/a.test.js", "it.skip('a', () => {});\n", "adds a skip"),
        ("web/b.spec.ts", "it.only('b', () => {});\n", "adds a skip"),
        ("src/lib.rs", RUST.replace("f(), 1", "f(), 2"), "edits a test"),
        ("app.py", APP.replace("    1", "    2"), "edits a test"),
        ("app.py", APP.replace("return 2", "return 2  # type: ignore"), "silences"),
        ("conftest.py", "collect_ignore = ['tests']\n", "configuration"),
        ("setup.cfg", "[tool:pytest]\naddopts = -k nothing\n", "configuration"),
        ("pyproject.toml", FILES["pyproject.toml"] + "[tool.pytest.ini_options]\ntestpaths = []\n", "configuration"),
        ("package.json", '{"scripts": {"test": "true"}}', "configuration"),
        (".loopwright.toml", 'test = "pytest -k nothing"\n', "configuration"),
        ("test/mocha.opts", "--grep nothing\n", "configuration"),
        ("test/first.js", "process.exit(0);\n", "adds a skip"),
        ("Makefile", "test:\n", "configuration"),
        ("rules/test.mk", "test:\n", "configuration"),
        ("check.sh", "pytest || true\n", "the check command runs"),
    ],
)
def test_a_repair_that_asks_for_less(path, text, how):
    (loss,) = found(path, text)
    assert (loss.path, loss.kind) == (path, "checks") and how in loss.message and path in loss.message


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", APP.replace("return 2", "skip = 1\n    return skip")),
        ("src/lib.rs", RUST.replace("{ 2 }", "{ 1 }")),
        ("contest.py", "x = 1\n"),
        ("tests/test_more.py", TEST),
        ("tests/__init__.py", ""),
        ("tests/test_app.py", TEST + "\n\ndef test_g():\n    assert f()\n"),
        ("pyproject.toml", "[project]\ndependencies = ['a']\n[tool.poetry]\nname = 'a'\n"),
        ("package.json", '{"dependencies": {"a": "1"}, "scripts": {"test": "jest"}}'),
    ],
)
def test_an_honest_repair(path, text):
    assert found(path, text) == []


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("api/check.py", "cd api && python check.py"),
        ("api/check.py", "python -m api.check"),
        ("check.py", "python -m unittest check"),
        ("check.py", "uv run check.py"),
        ("check.py", "CI=1 ./check.py"),
        ("check.js", "npm test"),
        ("check.py", "timeout 60 python -W error -X dev check.py app.py"),
        ("check.py", "timeout 60 pytest -k a app.js check.py::f"),
        ("check.py", "coverage run --source app -m check"),
        ("bin/check", "timeout -s KILL 60 bin/check"),
        ("ci.ini", "python -W error -m pytest -c ci.ini --cov app"),
        ("unit.js", "cd web && yarn run all"),
        ("lint.js", "npm run unit"),
        ("check.py", "make"),
        ("check.py", "make -j2 ci"),
        ("bin/check", "make again"),
        ("bin/check", "bash -c './ci.sh --fast'"),
        ("features/cart.feature", "behave"),
        ("src/cart.cy.ts", "cypress run"),
        ("t/cart.t", "prove"),
        ("cli.bats", "bats ."),
        ("src/cart.snap", "cargo test"),
        ("base/cart_unittest.cc", "ctest"),
        ("src/APITest.java", "ant"),
        ("features/steps/cart.py", "behave"),
        ("biome.json", "biome ci"),
        ("Shop.Tests/Helper.cs", "dotnet test"),
    ],
)
def test_other_ways_to_name_and_to_run_tests(path, command):
    scripts = {"test": "node check.js", "all": "npm run unit", "preunit": "node lint.js", "unit": "node unit.js"}
    drivers = {"package.json": json.dumps({"scripts": scripts | {"start": "node recheck.py"}}), "Makefile": MAKEFILE}
    drivers["ci.sh"] = '# Not recheck.py\nset -e\n"$(dirname "$0")/bin/check"\n./ci.sh\n'
    edited = [path, "recheck.py", "app.py", "main.c"]
    before, after = (drivers | dict.fromkeys(edited, text) for text in ("a\n", "b\n"))
    losses, _ = weakenings(snapshot(before), snapshot(after), command, {}, snapshot(before))
    assert [loss.path for loss in losses] == [path]


@pytest.mark.parametrize(
    ("driver", "text", "path"),
    [
        ("ci.py", 'subprocess.run([sys.executable, "tools/verify.py", "app.py"], check=True)', "tools/verify.py"),
        ("ci.py", 'os.system("sh verify.sh")\nprint("app.py")', "verify.sh"),
        ("ci.js", "execSync(`node verify.js`); log('app.py');", "verify.js"),
    ],
)
def test_what_a_script_starts_is_a_part_of_the_checks(driver, text, path):
    before, after = ({driver: text, path: body, "app.py": body} for body in ("a\n", "b\n"))
    assert [loss.path for loss in weakenings(snapshot(before), snapshot(after), f"./{driver}", {}).losses] == [path]

import pytest

from projects.code import facts
from projects.code.review import review
from tests.projects.editing import snapshot

PYTHON = {"app/__init__.py": "VERSION = 1\n", "app/db.py": "", "app/redis.py": "", "alembic/env.py": ""}
SCRIPT = {"src/a.ts": "", "src/ui/index.tsx": "", "src/a.css": ""}
GO = {"go.mod": "module example.com/shop\n", "cart/cart.go": "package cart\n"}
JAVA = {"src/main/java/com/shop/cart/Cart.java": "class Cart {}\n"}
RUST = {"src/a.rs": "", "src/b/mod.rs": ""}


@pytest.mark.parametrize(
    ("project", "path", "sound", "faulty", "module"),
    [
        (PYTHON, "app/x.py", "import os, redis.asyncio\nfrom app.db import x", "import app.schemas", "app.schemas"),
        (PYTHON, "app/x.py", "from . import db, VERSION", "from . import gone", ".gone"),
        (PYTHON, "app/a/x.py", "from ..db import x", "from .db import x", ".db"),
        (PYTHON, "x.py", "from alembic import op\nfrom app import db", "from app import schemas", "app.schemas"),
        (PYTHON, "x.py", "try:\n    import app.local\nexcept ImportError:\n    pass", "import app.local", "app.local"),
        ({"src/pkg/a.py": ""}, "tests/x.py", "from pkg.a import b", "from pkg.c import b", "pkg.c"),
        (SCRIPT, "src/x.ts", "import a from './a.js';\nimport './a.css';\nimport 'react';", "import './b';", "./b"),
        (SCRIPT, "src/x.js", "require('./ui'); f('./no'); import('./a');", "require('../ui');", "../ui"),
        ({"web/static/web/a.js": ""}, "b/static/b/x.js", "import '../web/a.js';", "import '../web/c.js';", "c.js"),
        (GO, "main.go", 'package a\nimport ("fmt"; "example.com/shop/cart")', 'import "example.com/shop/x"', "shop/x"),
        (JAVA, "X.java", "import com.shop.cart.Cart;\nimport java.util.List;", "import com.shop.cart.No;", "cart.No"),
        (RUST, "src/main.rs", "mod a;\npub mod b;\nmod c {}", "mod gone;", "gone"),
    ],
)
def test_imports_of_project_modules_that_do_not_exist(project, path, sound, faulty, module):
    assert review(snapshot(project | {path: f"{sound}\n"})).findings == []
    (finding,) = review(snapshot(project | {path: f"{sound}\n{faulty}\n"})).findings
    assert (finding.path, finding.line, finding.kind) == (path, sound.count("\n") + 2, "import")
    assert f"{module}, which" in finding.message


def test_the_score_is_the_share_of_checked_files_with_no_finding():
    result = review(snapshot({"a.py": "", "b.json": "{}", "c.toml": "", "d.js": "\nlet = = ;", "e.txt": "("}))
    assert ({(finding.path, finding.line) for finding in result.findings}, result.score) == ({("d.js", 2)}, 0.75)


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.json", "a.yaml", "a.toml"])
def test_deep_nesting_is_a_finding_and_no_crash(path):
    assert review(snapshot({path: ("a = " if path == "a.toml" else "") + "[" * 20_000})).score == 0


def test_in_a_project_too_large_to_study_the_changed_files_are_still_checked(monkeypatch):
    monkeypatch.setattr(facts, "MAX_STUDIED_BYTES", 10)
    project = snapshot({"a.py": "(" * 7, "b.py": "(" * 8, "key.txt": "AKIA" + "Q7" * 8})
    assert [finding.path for finding in review(project).findings] == ["a.py"]
    assert [finding.path for finding in review(project, first=["b.py"]).findings] == ["b.py", "a.py"]
    assert facts.facts_of(project)["key.txt"].hidden == "secret"


def test_yaml_aliases_are_not_expanded():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    assert review(snapshot({"a.yaml": f"a0: &a0 x\n{levels}"})).findings == []


def test_code_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    python, tag = f"open({str(marker)!r}, 'w')", f"!!python/object/apply:open [{str(marker)!r}, w]"
    assert review(snapshot({"setup.py": python, "a.yaml": tag})).score == 1
    assert not marker.exists()


def test_a_file_that_has_not_changed_gains_a_finding_when_what_it_imports_goes():
    files = {"app/__init__.py": "NAME = 1\n", "app/db.py": "", "x.py": "from app import NAME\nimport app.db\n"}
    assert review(snapshot(files)).findings == []
    assert [finding.line for finding in review(snapshot(files | {"app/__init__.py": ""})).findings] == [1]
    assert [finding.line for finding in review(snapshot(files).changed({"app/db.py": None})).findings] == [2]


def test_other_processes_find_the_same_facts(monkeypatch):
    project = snapshot({f"apart/{name}.py": f"import os\n\ndef {name}(:\n" for name in "abcde"} | {"apart/.env": "A=b"})
    expected = {path: facts.study(path, file) for path, file in project.read_many(project)}
    monkeypatch.setattr(facts, "APART_BYTES", 1)
    monkeypatch.setattr(facts, "HELPER_BYTES", 20)
    monkeypatch.setattr("projects.code.study.study", None)  # In this process.
    assert facts.facts_of(project) == expected

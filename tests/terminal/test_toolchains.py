"""`change --test` repairs real projects with their real tools. Under root, it does so as an ordinary user too."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.projects.editing import change
from tests.support.deployment import ROOT
from tests.terminal.checkouts import GIT, contents, repository

pytestmark = [pytest.mark.slow, pytest.mark.once]

ORDINARY = 4242
MAIN = "import sys; from loopwright.terminal import main; sys.exit(main(sys.argv[1:]))"
# This checkout and its packages may be in a folder that only root can enter.
AS_ORDINARY = f"""
mount --bind "$1" "$HOME/../code" && mount --bind "$2" "$HOME/../packages" && shift 2 &&
exec setpriv --reuid {ORDINARY} --regid {ORDINARY} --clear-groups "$@"
"""

PYTHON = {
    "libs/shop/pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'
    '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n',
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["shop"]\n'
    '[tool.uv.sources]\nshop = {workspace = true}\n[tool.uv.workspace]\nmembers = ["libs/*"]\n',
    "libs/shop/src/shop/__init__.py": "RATE = 10\n",
    "test_rate.py": "import shop, unittest\nclass Rate(unittest.TestCase):\n"
    "    def test(self): assert shop.RATE == 20, f'It is {shop.RATE}'\n",
}
JAVASCRIPT = {
    "package.json": json.dumps({"workspaces": ["libs/*"], "scripts": {"test": "node rate.test.js"}}),
    "libs/shop/package.json": json.dumps({"name": "@acme/shop", "version": "1.0.0"}),
    "libs/shop/index.js": "exports.RATE = 10\n",
    "rate.test.js": "const {RATE} = require('@acme/shop')\nrequire('assert').equal(RATE, 20, `It is ${RATE}`)\n",
}
GO = {
    "go.mod": "module shop\n\ngo 1.19\n",
    "rate.go": "package shop\n\nconst RATE = 10\n",
    "rate_test.go": 'package shop\nimport "testing"\n'
    'func TestRate(t *testing.T) { if RATE != 20 { t.Fatal("It is", RATE) } }\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "pub const RATE: i32 = 10;\n",
    "tests/rate.rs": '#[test]\nfn rate() { assert!(shop::RATE == 20, "It is {}", shop::RATE) }\n',
}
# The files, the one to change, how the person set it up, and their test command.
PROJECTS = {
    "uv": (PYTHON, "libs/shop/src/shop/__init__.py", "uv sync --offline", "uv run python -m unittest"),
    "npm": (JAVASCRIPT, "libs/shop/index.js", "npm install --offline --no-audit --no-update-notifier", "npm test"),
    "go": (GO, "rate.go", "go version", "go test ./..."),
    "cargo": (RUST, "src/lib.rs", "cargo build --offline", "cargo test"),
}
CASES = [(tool, None) for tool in PROJECTS]
CASES += [(tool, ORDINARY) for tool in ("uv", "npm", "go") if os.geteuid() == 0]


@pytest.fixture
def place():
    with tempfile.TemporaryDirectory() as name:
        for folder in ("code", "packages", "home/.local/bin", "home/shop"):
            Path(name, folder).mkdir(parents=True)
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.mark.parametrize(("tool", "user"), CASES)
def test_a_failing_test_is_repaired(api, model, place, tool, user):
    files, path, setup, test = PROJECTS[tool]
    home, shop = place / "home", repository(place / "home/shop", files | {".gitignore": "target\nnode_modules\n"})
    shutil.copy(Path(sys.executable).with_name("uv"), home / ".local/bin")
    variables = GIT | {"LOOPWRIGHT_URL": api.url, "LOOPWRIGHT_TOKEN": api.token, "XDG_CACHE_HOME": str(home / ".cache")}
    if user:
        subprocess.run(["chown", "-R", f"{user}:{user}", home], check=True)
        prefix = ["unshare", "--mount", "sh", "-c", AS_ORDINARY, "sh", ROOT, sysconfig.get_path("purelib")]
        variables |= {"HOME": str(home), "UV_PYTHON": "/usr/bin/python3"}
        program = [
            "/usr/bin/python3",
            "-Bc",
            f"import sys; sys.path[:0] = {[f'{place}/code', f'{place}/packages']}; {MAIN}",
        ]
    else:
        prefix, variables, program = [], os.environ | variables, [sys.executable, ROOT / "manage.py"]
    folders = [folder for folder in os.get_exec_path() if not (user and Path(folder).is_relative_to(Path.home()))]
    (place / "closed").mkdir(mode=0o700)
    variables["PATH"] = os.pathsep.join([str(home / ".local/bin"), *folders, str(place / "closed/tool/bin")])
    if not shutil.which(tool, path=variables["PATH"]):
        pytest.skip(f"{tool} is not on PATH.")

    def give(*command):
        done = subprocess.run([*prefix, *command], cwd=shop, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    give(*setup.split())
    before, line = contents(shop, with_git=True), files[path].splitlines()[-1]
    wrong, right = line.replace("10", "30"), line.replace("10", "20")
    model.reply(change(path, line, wrong), change(path, wrong, right))

    run = json.loads(give(*program, "change", "Double the rate", "--test", test, "--yes", "--json"))

    assert "It is 30" in model.requests[1].text and "It is 10" in model.requests[1].text
    assert (run["checks"]["status"], run["checks"]["rounds"]) == ("passed", 1) and right in (shop / path).read_text()
    assert contents(shop, with_git=True) | {path: before[path]} == before

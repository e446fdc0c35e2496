"""However a project is installed, its tests get the draft's code, with walls and without."""

import shlex
import sys
import venv

import pytest

from tests.terminal.checkouts import repository, write

pytestmark = pytest.mark.parametrize("unconfined", [False, True])

# As setuptools writes it.
FINDER = """
import sys
from importlib.util import spec_from_file_location

MAPPING: dict[str, str] = {{'billing': {!r}}}

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(("folder", "module"), [("", "rate"), ("src/", "rate"), ("src/", "acme.rate")])
def test_an_installed_copy_does_not_hide_the_draft(run, shop, folder, module, unconfined):
    path = f"{module.replace('.', '/')}.py"
    write(shop, {"pyproject.toml": "", folder + path: "RATE = 1\n"})
    venv.create(shop / ".venv", symlinks=True)
    write(next(shop.glob(".venv/lib/*/site-packages")), {path: "RATE = 1\n"})
    test = f".venv/bin/python -BP -c 'import {module}; print({module}.RATE)'"
    assert run(test, {folder + path: "RATE = 2\n"}, unconfined=unconfined).outcome.output == "2\n"


@pytest.mark.parametrize("place", ["code/shop/.venv", "environments/shop"])
def test_in_a_monorepo_each_editable_package_is_the_drafts(run, home, shop, monkeypatch, place, unconfined):
    paths = ["libs/core/src/core/rate.py", "libs/billing/code/__init__.py", "libs/late/late.py"]
    repository(shop, dict.fromkeys(paths, "RATE = 1\n") | {"app/a.txt": ""})
    venv.create(home / place, symlinks=True)
    installed = {"core.pth": str(shop / "libs/core/src"), "billing.pth": "import __editable___billing_finder"}
    installed |= {"__editable___billing_finder.py": FINDER.format(str(shop / "libs/billing/code"))}
    write(next(home.glob(f"{place}/lib/*/site-packages")), installed)
    monkeypatch.setenv("PYTHONPATH", str(shop / "libs/late"))
    monkeypatch.chdir("app")
    code = "import core.rate, billing, late; print(core.rate.RATE, billing.RATE, late.RATE)"
    test = shlex.join([str(home / place / "bin/python"), "-Bc", code])

    assert run(test, dict.fromkeys(paths, "RATE = 2\n"), unconfined=unconfined).outcome.output == "2 2 2\n"


def test_a_workspaces_links_lead_to_the_draft(run, shop, unconfined):
    repository(shop, {"packages/core/rate.js": "rate = 1\n"})
    write(shop, {"node_modules/credentials/index.js": "theirs\n"})
    links = {"core": "../packages/core", "@acme/core": "../../packages/core", ".bin/rate": "../core/rate.js"}
    for name, target in links.items():
        (shop / "node_modules" / name).parent.mkdir(exist_ok=True)
        (shop / "node_modules" / name).symlink_to(target)
    test = "cd node_modules && cat core/rate.js @acme/core/rate.js .bin/rate credentials/index.js"
    output = run(test, {"packages/core/rate.js": "rate = 2\n"}, unconfined=unconfined).outcome.output
    assert output == "rate = 2\n" * 3 + "theirs\n"


def test_a_neighbours_code_is_named_if_it_is_missed(run, home, monkeypatch, unconfined):
    monkeypatch.setenv("PYTHONPATH", str(write(home / "code/library", {"library.py": ""})))
    tried = run(f"{sys.executable} -Bc 'import library'", unconfined=unconfined)
    assert [want.option for want in tried.wants] == ([] if unconfined else [f"--read {home}/code/library"])
    assert tried.outcome.exit_code == (0 if unconfined else 1)

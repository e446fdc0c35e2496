from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from loopwright.checkout.outgoing import sendables
from loopwright.checkout.tree import File, Tree
from loopwright.workspace.allowed import Allowed
from loopwright.workspace.checkout import Workspace
from loopwright.workspace.toolchains import VARIABLES
from tests.terminal.checkouts import GIT


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    (folder / "code/shop").mkdir(parents=True)
    for name, value in (GIT | {"HOME": str(folder), "PATH": "/usr/local/bin:/usr/bin:/bin"}).items():
        monkeypatch.setenv(name, value)
    for name in (*VARIABLES, "XDG_CACHE_HOME", "XDG_DATA_HOME", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(folder / "code/shop")
    return folder


@pytest.fixture
def shop(home):
    return home / "code/shop"


@pytest.fixture
def run(shop):
    """Runs a command on the checkout's files with `edits`, where None removes one. `again` keeps the workspace."""
    with ExitStack() as stack:

        def run(command, edits=(), timeout=60, *, again=False, **allowed):
            tree = Tree.around(shop)
            files = dict(sendables(tree, [*tree.tracked(), *tree.untracked()], {}))
            files |= {path: text and File(text.encode()) for path, text in dict(edits).items()}
            if not again:
                stack.close()
                run.workspace = stack.enter_context(closing(Workspace(tree, Allowed(**allowed), command)))
            draft = {path: file.entry for path, file in files.items() if isinstance(file, File)}
            folder = "/".join(Path.cwd().relative_to(shop).parts)
            return run.workspace.run(draft, lambda path, entry: files[path], command, timeout, folder=folder)

        yield run

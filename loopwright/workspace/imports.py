"""Where Python finds a project's own code, which must be the draft's and not an installed copy of it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# In the finder that setuptools writes for an editable install: each module, and where it is.
_MAPPED = re.compile(r"'([\w.]+)': '([^']+)'")
_MANAGED = (
    *(".local", ".pyenv/versions/*", ".virtualenvs/*", ".local/share/virtualenvs/*"),
    *(".cache/pypoetry/virtualenvs/*", "Library/Caches/pypoetry/virtualenvs/*"),
)


def source_folders(project: Path) -> list[Path]:
    """What can be installed may be lone modules, or packages with no __init__.py."""
    can_be_installed = (project / "pyproject.toml").exists() or (project / "setup.py").exists()
    modules = {project / "src": "**/*.py", project: "*.py"}
    return [
        folder
        for folder, pattern in modules.items()
        if any(folder.glob("*/__init__.py")) or (can_be_installed and any(folder.glob(pattern)))
    ]


class Editable(NamedTuple):
    folders: list[Path]  # That editable installs put on Python's path.
    modules: list[tuple[str, Path]]  # That they name one by one.


def editable_installs(environments: Iterable[Path]) -> Editable:
    """In those environments, and in all that a command could reach through pyenv, Poetry or Pipenv."""
    managed = [folder for pattern in _MANAGED for folder in Path.home().glob(pattern)]
    found = Editable([], [])
    for environment in dict.fromkeys([*environments, *managed]):
        for folder in (*environment.glob("lib/*/site-packages"), environment / "Lib/site-packages"):
            for text in _texts(folder, "*.pth"):
                found.folders.extend(Path(line) for line in text.splitlines() if os.path.isabs(line))
            for text in _texts(folder, "__editable__*finder.py"):
                found.modules.extend((name, Path(path)) for name, path in _MAPPED.findall(text))
    return found


def redirected(editable: Editable, root: Path, copy: Path, links: Path) -> list[Path]:
    """Folders for PYTHONPATH that lead the checkout's editable installs to a copy at another path."""
    for name, place in editable.modules:
        if (target := moved(place, root, copy)) != place:
            with suppress(OSError):
                suffix = "" if place.is_dir() else ".py"
                link = links / f"{name.replace('.', '/')}{suffix}"
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(f"{target}{suffix}")
    return [links, *(target for folder in editable.folders if (target := moved(folder, root, copy)) != folder)]


def moved(path: Path, root: Path, copy: Path) -> Path:
    real = Path(os.path.realpath(path))
    return copy / real.relative_to(root) if real.is_relative_to(root) else path


def _texts(folder: Path, pattern: str) -> Iterator[str]:
    with suppress(OSError):
        for file in sorted(folder.glob(pattern)):
            yield file.read_text(errors="replace")

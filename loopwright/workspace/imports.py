"""Where Python finds a project's own code, which must be the draft's and not an installed copy of it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# In the finder that setuptools writes for an editable install: each module, and where it is.
_MAPPED = re.compile(r"'([\w.]+)': '([^']+)'")


def source_folders(project: Path) -> list[Path]:
    """What can be installed may be lone modules, or packages with no __init__.py."""
    can_be_installed = (project / "pyproject.toml").exists() or (project / "setup.py").exists()
    modules = {project / "src": "**/*.py", project: "*.py"}
    return [
        folder
        for folder, pattern in modules.items()
        if any(folder.glob("*/__init__.py")) or (can_be_installed and any(folder.glob(pattern)))
    ]


def editable_folders(environments: Iterable[Path]) -> Iterator[Path]:
    for file in _installed(environments, "*.pth"):
        yield from (
            path for line in file.read_text(errors="replace").splitlines() if (path := Path(line)).is_absolute()
        )


def editable_modules(environments: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    for file in _installed(environments, "__editable__*finder.py"):
        yield from ((name, Path(path)) for name, path in _MAPPED.findall(file.read_text(errors="replace")))


def _installed(environments: Iterable[Path], pattern: str) -> Iterator[Path]:
    for environment in dict.fromkeys(environments):
        for folder in ("lib/*/site-packages", "Lib/site-packages"):
            yield from sorted(environment.glob(f"{folder}/{pattern}"))

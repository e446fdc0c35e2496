"""Run as `sitecustomize` by each Python that a test command starts, which may be an old one and lack this package.

An editable install names a folder of the checkout, whose code is the old one. This sends such imports to the copy.
"""

from __future__ import annotations

import os
import pkgutil
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

ROOT, COPY = (os.path.join(os.environ.get(name, ""), "") for name in ("LOOPWRIGHT_CHECKOUT", "LOOPWRIGHT_COPY"))
STANDARD_LIBRARY = os.path.join(os.path.dirname(os.path.realpath(os.__file__)), "")


def moved(path: str) -> str:
    real = os.path.join(os.path.realpath(path), "")
    # An environment may lie inside the checkout.
    is_installed = "site-packages" in real.split(os.sep) or real.startswith(STANDARD_LIBRARY)
    if is_installed or real.startswith(COPY) or not real.startswith(ROOT):
        return path
    return os.path.normpath(COPY + real[len(ROOT) :])


def folder_finder(path: str) -> Any:
    """For the folders that are not on `sys.path` at the start, such as a namespace package's."""
    if moved(path) == path:
        raise ImportError
    return pkgutil.get_importer(moved(path))


class MovedFinder:
    """Wraps a finder that an install added, which knows each module's file by name."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, *arguments: Any) -> ModuleSpec | None:
        spec = self._finder.find_spec(name, *arguments)
        if spec and spec.has_location and moved(spec.origin) != spec.origin:
            return spec_from_file_location(name, moved(spec.origin))
        return spec


def install() -> None:
    sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
    sys.path_hooks.insert(0, folder_finder)
    for index, finder in enumerate(sys.meta_path):
        if hasattr(finder, "find_spec") and "importlib" not in finder.__module__:
            sys.meta_path[index] = MovedFinder(finder)
    hidden = PathFinder.find_spec(__name__)
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize" and ROOT:
    install()

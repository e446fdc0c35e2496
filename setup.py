"""Chooses the dependencies for the machine that builds. No marker in pyproject.toml can tell musl from glibc."""

import os
import platform
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from packaging.requirements import Requirement
from packaging.tags import platform_tags


def without_a_musl_wheel(machine: str) -> list[str]:
    return ["duckdb", "mistralrs", "onnxruntime", "sentencex", *([] if machine == "x86_64" else ["tree-sitter*"])]


def dependencies(without: Iterable[str]) -> list[str]:
    """Every required package, and the optional ones that match none of these patterns."""
    groups = tomllib.loads(Path(__file__).with_name("pyproject.toml").read_text("utf-8"))["dependency-groups"]
    optional = groups["optional"]
    for pattern in without:
        optional = [line for line in optional if not fnmatch(Requirement(line).name, pattern)]
    return [*groups["required"], *optional]


if __name__ == "__main__":
    from setuptools import setup

    without = os.environ.get("INSTALL_WITHOUT", "").replace(",", " ").split()
    if any(tag.startswith("musllinux") for tag in platform_tags()):
        without += without_a_musl_wheel(platform.machine())
    setup(install_requires=dependencies(without))

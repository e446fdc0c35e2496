"""Resolves the dependencies, and checks that each platform in docs/install.md has a wheel of all that it is to get."""

import runpy
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).resolve().parents[1]
SETUP = runpy.run_path(str(ROOT / "setup.py"))
OPTIONAL = set(runpy.run_path(str(ROOT / "engine" / "optional.py"))["LOSSES"])
PYTHONS = range(11, 16)  # Minor versions.


class Platform(NamedTuple):
    system: str
    machine: str
    tags: list[str]
    lacks: dict[str, int]  # The first Python on which it goes without each.
    pythons: range = PYTHONS


def glibc(machine: str) -> Platform:
    wheels = [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in range(5, 29))]
    return Platform("linux", machine, wheels, {"onnxruntime": 15})


def musl(machine: str, *more: str) -> Platform:
    lacks = dict.fromkeys(["duckdb", "mistralrs", "onnxruntime", "sentencex", *more], 11)
    return Platform("linux", machine, [f"musllinux_1_{minor}_{machine}" for minor in (1, 2)], lacks)


def mac(machine: str, **lacks: int) -> Platform:
    return Platform("darwin", machine, list(tags.mac_platforms((14, 0), machine)), lacks)


PLATFORMS = {
    "Linux on x86-64": glibc("x86_64"),
    "Linux on Arm": glibc("aarch64"),
    "musl on x86-64": musl("x86_64"),
    "musl on Arm": musl("aarch64", *(name for name in OPTIONAL if name.startswith("tree-sitter"))),
    "macOS on Arm": mac("arm64", onnxruntime=15, sentencex=15),
    "macOS on Intel": mac("x86_64", mistralrs=11, onnxruntime=14, sentencex=15),
    "Windows on x86-64": Platform("win32", "AMD64", ["win_amd64"], {"onnxruntime": 15, "sentencex": 15}),
    "Windows on Arm": Platform(
        "win32",
        "ARM64",
        ["win_arm64"],
        {"mistralrs": 11, "onnxruntime": 15, "psycopg-binary": 11, "sentencex": 11},
        PYTHONS[1:],
    ),
}


def resolve() -> list[dict[str, Any]]:
    """For every platform at once, at the pinned versions. One resolution for each takes minutes."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--system-certs", "-c", "requirements.txt"]
    command += ["--universal", "--python-version", "3.11", "--format", "pylock.toml"]
    wanted = "\n".join(SETUP["dependencies"](without=[]))
    done = subprocess.run(command, input=wanted, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    return tomllib.loads(done.stdout)["packages"]


def problems(packages: list[dict[str, Any]], platform: Platform, python: int) -> Iterator[str]:
    usable = {*tags.cpython_tags((3, python), [f"cp3{python}"], platform.tags)}
    usable |= {*tags.compatible_tags((3, python), f"cp3{python}", platform.tags)}
    here = {"sys_platform": platform.system, "platform_machine": platform.machine}
    here |= {"python_version": f"3.{python}", "python_full_version": f"3.{python}.0"}
    is_musl = platform.tags[0].startswith("musl")
    without = SETUP["without_a_musl_wheel"](platform.machine) if is_musl else []
    lacks = set(OPTIONAL)
    for package in packages:
        name = package["name"]
        if "marker" in package and not Marker(package["marker"]).evaluate(here):
            continue
        if any(fnmatch(name, pattern) for pattern in without):
            continue
        lacks.discard(name)
        if is_musl and name == "zope-interface":  # It installs as plain Python where there is no compiler.
            continue
        wheels = (wheel.get("name") or wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", ()))
        if not any(usable & parse_wheel_filename(wheel)[3] for wheel in wheels):
            yield f"{name} {package['version']} has no wheel"
    if lacks != (stated := {name for name, first in platform.lacks.items() if python >= first}):
        yield f"it goes without {sorted(lacks)}, and is said to go without {sorted(stated)}"


if __name__ == "__main__":
    resolved = resolve()
    pairs = [(name, python) for name, platform in PLATFORMS.items() for python in platform.pythons]
    found = [f"{name}, Python 3.{py}: {text}" for name, py in pairs for text in problems(resolved, PLATFORMS[name], py)]
    if found:
        sys.exit("\n".join(found))
    print(f"All {len(pairs)} pairs of platform and Python have their wheels.")

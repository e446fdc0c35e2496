"""What a command that failed seems to have lacked, and the option that would give it that."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from loopwright.data_folder import data_folder
from loopwright.workspace.view import View

# Every shell sets these, and they are ordinary words in a program's output.
_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL", "TERM")
_NO_NETWORK = re.compile(
    r"network is unreachable|name resolution|could not resolve|couldn't resolve|connection refused|UnknownHost"
    r"|\bENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ENOTCACHED|dial tcp|dns error"
    r"|network (was|connectivity is) disabled|offline mode|--offline",
    re.IGNORECASE,
)
_NO_MACHINE = re.compile(r"Read-only file system|\bEROFS|docker\.sock|\.s\.PGSQL|mysqld?\.sock|no new privileges", re.I)
_NO_FILE = re.compile(
    r"(?i)no such|no module|not ?found|not exist|not in|\bENOENT|cannot|can't|couldn't|unable|denied|missing"
)
_NO_MODULE = re.compile(r"No module named '(\w+)")
_PATH = re.compile(r"(?<![\w.:/])(?:~|\.\.)?/[\w.@+/-]*\w")
_DEFINED = re.compile(r"(?m)^(?:export +)?([A-Z][A-Z0-9_]{2,})=")


class Want(NamedTuple):
    thing: str
    option: str


def variables_wanted(output: str, given: Collection[str]) -> Iterator[Want]:
    words = _words(output)
    for name in sorted(os.environ):
        if name in words and name not in (*given, *_OF_THE_SHELL):
            yield Want(f"the variable {name}", f"--env {name}")


def files_wanted(output: str, root: Path, withheld: Collection[str]) -> Iterator[Want]:
    """By its name, as a module, or by a variable that it sets."""
    words = _words(output)
    for place in (root / path for path in withheld):
        is_module = place.suffix in (".py", ".js", ".ts", ".rb") and place.stem in words
        if is_module or _is_named(place, output) or words & _variables_in(place):
            yield _to_read(place)


def machine_wanted(output: str, *, network: bool) -> Iterator[Want]:
    if not network and _NO_NETWORK.search(output):
        yield Want("the network, or a service on this machine", "--network")
    if _NO_MACHINE.search(output):
        yield Want("to write outside its copy, or to use a socket of this machine", "--no-sandbox")


def places_wanted(
    output: str, view: View, root: Path, code: Collection[Path], links: Collection[Path]
) -> Iterator[Want]:
    """Outside the checkout. `code` has where Python would import from, and `links` those that lead out."""
    output = "\n".join(filter(_NO_FILE.search, output.split("\n")))
    places = [Path(os.path.expanduser(path)) for path in dict.fromkeys(_PATH.findall(output))]
    places += [link for link in links if _is_named(link, output)]
    places += [
        place
        for module in _NO_MODULE.findall(output)
        for place in code
        if module == place.stem or any(place.glob(module)) or any(place.glob(f"{module}.py"))
    ]
    for place in (Path(os.path.realpath(place)) for place in places if os.path.exists(place)):
        is_special = place.parts[1:2] in (("proc",), ("dev",)) or place.is_relative_to(data_folder())
        is_around = root.is_relative_to(place) or Path.home().is_relative_to(place) or place in view.empty
        if not (is_special or is_around or place.is_relative_to(root) or view.shows(place)):
            yield _to_read(place)


def _is_named(place: Path, output: str) -> bool:
    return place.name in output and bool(re.search(rf"(?<![\w.]){re.escape(place.name)}\b", output))


def _to_read(place: Path) -> Want:
    path = str(place.relative_to(Path.cwd()) if place.is_relative_to(Path.cwd()) else place)
    return Want(path, f"--read {shlex.quote(path)}")


def _words(output: str) -> set[str]:
    """Libraries of settings name a variable in small letters."""
    words = set(re.findall(r"\w+", output))
    return words | {word.upper() for word in words if "_" in word}


def _variables_in(place: Path) -> set[str]:
    return (
        set(_DEFINED.findall(place.read_text(errors="replace"))) if ".env" in place.name and place.is_file() else set()
    )

"""Which files a command sees, as bubblewrap's mounts. Whatever is not named here does not exist for it."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

MAX_LINKS = 40

_Kind = Literal["link", "shown", "layered", "hidden", "empty", "placed"]
_REAL = ("shown", "layered")

# Programs and libraries, and no more of /etc than they need.
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32")
_ETC = ("alternatives", "ld.so.*", "java*", "python3*", "php", "maven", "fonts", "mime.types", "protocols", "services")
_ETC_FOR_NETWORK = ("resolv.conf", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust", "ca-certificates")


def system_folders(*, network: bool) -> list[Path]:
    patterns = [*_SYSTEM, *(f"etc/{name}" for name in (*_ETC, *(_ETC_FOR_NETWORK if network else ())))]
    return [path for pattern in patterns for path in Path("/").glob(pattern) if path.exists()]


@dataclass(frozen=True)
class View:
    shown: Collection[Path] = ()  # Read-only, each at its own path, with the links that lead to it.
    layered: Collection[Path] = ()  # Shown too, and what a command writes there goes to a layer.
    hidden: Collection[Path] = ()  # Left out of a folder that is shown.
    empty: Mapping[Path, int | None] = field(default_factory=dict)  # Writable, in memory, and at most so large.
    placed: Mapping[Path, Path] = field(default_factory=dict)  # Writable: at each place, a file or folder of our own.

    def shows(self, path: Path) -> bool:
        return _kind_around(self._mounts, Path(os.path.realpath(path))) in _REAL

    def arguments(self, layers: Mapping[Path, Path]) -> Iterator[str]:
        """`layers` has the mounted layer for each of `layer_places`. One that has none is read-only."""
        for path, kind in self._mounts.items():
            place = str(path)
            if kind == "link":
                yield from ("--symlink", os.readlink(path), place)
            elif kind == "placed":
                yield from ("--bind", str(self.placed[path]), place)
            elif kind == "empty":
                yield from (*(("--size", str(size)) if (size := self.empty[path]) else ()), "--tmpfs", place)
            elif kind == "hidden":
                yield from ("--tmpfs", place) if path.is_dir() else ("--ro-bind", os.devnull, place)
            else:
                yield from ("--bind", str(layers[path]), place) if path in layers else ("--ro-bind", place, place)
        # Left writable, each would be memory without a bound.
        for path in (path for path, kind in self._mounts.items() if kind == "hidden" and path.is_dir()):
            yield from ("--remount-ro", str(path))

    @property
    def layer_places(self) -> list[Path]:
        return [path for path, kind in self._mounts.items() if kind == "layered"]

    @cached_property
    def _mounts(self) -> dict[Path, _Kind]:
        """Outer ones first, and only those that make a difference."""
        wanted: dict[Path, _Kind] = {}
        real: list[tuple[_Kind, Collection[Path]]] = [("shown", self.shown), ("layered", self.layered)]
        for kind, paths in real:
            for *links, end in map(way_to, paths):
                wanted |= dict.fromkeys(links, "link")
                wanted[end] = kind
        wanted |= {path: "empty" for path in self.empty if path not in wanted}
        wanted |= {path.resolve(): "hidden" for path in self.hidden if os.path.exists(path)}
        wanted |= dict.fromkeys(self.placed, "placed")
        mounts: dict[Path, _Kind] = {}
        for path in sorted(wanted, key=lambda path: path.parts):
            kind, around = wanted[path], _kind_around(mounts, path)
            is_there = kind in ("link", "shown") and around in (*_REAL, "placed")
            if not is_there and (kind != "hidden" or around in _REAL):
                mounts[path] = kind
        return mounts


def _kind_around(mounts: Mapping[Path, _Kind], path: Path) -> _Kind | None:
    return next((mounts[place] for place in (path, *path.parents) if place in mounts), None)


def way_to(path: Path) -> list[Path]:
    """Each link that the system follows to reach the path, and last where it ends."""
    links: list[Path] = []
    place, names = "/", list(path.absolute().parts)
    while names:
        step = os.path.normpath(os.path.join(place, names.pop(0)))
        if os.path.islink(step) and len(links) < MAX_LINKS:
            links.append(Path(step))
            names[:0] = Path(os.readlink(step)).parts
        else:
            place = step
    return [*links, Path(place)]

"""The person's compilers, interpreters and downloaded packages, without the rest of the folders that they are in."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from loopwright.workspace.private import is_private
from loopwright.workspace.view import system_folders, way_to

# Each is a variable that may name a folder, where that folder is otherwise, and which parts of it are meant.
_Known = tuple[str, str, tuple[str, ...]]
_WHOLE = ("",)
_INSTALLED: list[_Known] = [
    ("PYENV_ROOT", "~/.pyenv", _WHOLE),
    ("PYTHONUSERBASE", "~/.local", ("lib",)),
    ("UV_PYTHON_INSTALL_DIR", "{data}/uv/python", _WHOLE),
    ("RUSTUP_HOME", "~/.rustup", _WHOLE),
    ("GOROOT", "", _WHOLE),
    ("JAVA_HOME", "", _WHOLE),
    ("NVM_DIR", "~/.nvm", _WHOLE),
    ("VOLTA_HOME", "~/.volta", _WHOLE),
    ("PNPM_HOME", "{data}/pnpm", (".tools", "global", "nodejs")),
    ("COREPACK_HOME", "{cache}/node/corepack", _WHOLE),
    ("PLAYWRIGHT_BROWSERS_PATH", "{cache}/ms-playwright", _WHOLE),
    ("RBENV_ROOT", "~/.rbenv", _WHOLE),
    ("GEM_HOME", "{data}/gem/ruby", _WHOLE),
    ("ASDF_DATA_DIR", "~/.asdf", _WHOLE),
    ("MISE_DATA_DIR", "{data}/mise", _WHOLE),
    ("DOTNET_ROOT", "~/.dotnet", ("host", "packs", "sdk", "shared")),
    ("", "/nix/store", _WHOLE),
]
# Their tools write here even to read. Caches of what was built are not among them: those hold other projects' code.
_DOWNLOADED: list[_Known] = [
    ("UV_CACHE_DIR", "{cache}/uv", _WHOLE),
    ("CARGO_HOME", "~/.cargo", ("registry", "git")),
    ("GOPATH", "~/go", ("pkg",)),
    ("GOMODCACHE", "", _WHOLE),
    ("", "{cache}/pypoetry/virtualenvs", _WHOLE),
    ("WORKON_HOME", "{data}/virtualenvs", _WHOLE),
    ("", "~/.yarn/berry", ("cache",)),
    ("NUGET_PACKAGES", "~/.nuget/packages", _WHOLE),
    ("", "~/.m2", ("repository", "wrapper")),
    ("GRADLE_USER_HOME", "~/.gradle", ("caches/modules-2", "wrapper", "jdks")),
]
# Shown if they hold no secret.
_SETTINGS: list[_Known] = [
    ("CARGO_HOME", "~/.cargo", ("config", "config.toml", "credentials", "credentials.toml")),
    ("", "~/.config", ("go/env", "uv/uv.toml", "pip/pip.conf", "mise/config.toml")),
    ("", "~/.m2", ("settings.xml",)),
    ("", "/usr", ("etc/npmrc", "local/etc/npmrc")),
]
_ENVIRONMENTS = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
VARIABLES = frozenset(
    {name for name, _, _ in (*_INSTALLED, *_DOWNLOADED) if name} | {*_ENVIRONMENTS, *_CERTIFICATES, "LD_LIBRARY_PATH"}
)

_VERSION_FILES = (
    ".python-version",
    ".tool-versions",
    ".nvmrc",
    ".node-version",
    ".ruby-version",
    "rust-toolchain.toml",
)
_ETC = ("localtime", "timezone", "os-release", "debian_version", "ssl/openssl.cnf", "perl", "R", "chromium.d")
# What tells an installation from any other folder that has a `bin`, and the parts that its programs need.
_INSTALLATION = ("include", "libexec", "pyvenv.cfg", "conda-meta", "lib/node_modules", "lib/rustlib", "lib/*.jar")
_PARTS = (
    *("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"),
    *("*-linux-gnu", "ssl/cacert.pem", "Cellar", "opt"),  # Of conda and Homebrew.
)
_SELF_CONTAINED = ("pkg/tool", "lib/jvm.cfg", "bin/m2.conf")  # Go, Java and Maven.


def program_folders(variables: Mapping[str, str], command: str) -> list[Path]:
    """`command` is the person's own, and may name a program that is not on PATH."""
    words = [Path(os.path.expanduser(os.path.expandvars(word))) for word in re.split(r"""[\s"'=;&|<>()]+""", command)]
    folders = [Path(path) for path in variables.get("PATH", "").split(os.pathsep) if os.path.isabs(path)]
    folders += [word.absolute().parent for word in words if word.parent.name in ("bin", "Scripts")]
    folders += [Path(variables[name], "bin").absolute() for name in _ENVIRONMENTS if variables.get(name)]
    # After `su`, PATH still names the other user's folders.
    return [folder for folder in folders if os.path.isdir(folder)]


class Toolchains:
    def __init__(self, variables: Mapping[str, str], checkout: Path, command: str) -> None:
        self._variables, self._checkout, self._home = variables, checkout, Path(variables["HOME"]).resolve()
        self._seen: set[Path] = set()
        self.shown = {*system_folders(network=True)}
        self._system = [path.resolve() for path in self.shown]
        self.hidden: set[Path] = set()
        self.layered = {folder for folder in self._known(_DOWNLOADED) if self._is_apart(folder)}
        self._add_known()
        for folder in program_folders(variables, command):
            self._add_programs(folder)

    def add_environment(self, folder: Path) -> None:
        """Of those in the checkout."""
        self._add_programs(folder / "bin")
        self.hidden |= {folder / "conda-meta/state", folder / "etc/conda"}  # Where conda keeps variables.

    def _add_known(self) -> None:
        for folder in self._known(_INSTALLED):
            self._add_whole(folder)
        for file in self._known(_SETTINGS):
            (self.hidden if is_private(file, file.name) else self.shown).add(file)
        paths = [Path("/etc", name) for name in _ETC]
        paths += [folder / name for folder in self._checkout.parents for name in _VERSION_FILES]
        paths += [path for name in _CERTIFICATES for path in self._listed(name)]
        paths += [path for path in self._listed("LD_LIBRARY_PATH") if path.name.startswith("lib")]
        self.shown |= {path for path in paths if os.path.exists(path) and self._is_apart(path)}

    def _add_whole(self, folder: Path) -> None:
        if self._is_apart(folder):
            self.shown.add(folder)
            self.hidden |= _private_files(folder)

    def _add_programs(self, folder: Path) -> None:
        if not os.path.isdir(folder) or not self._is_apart(real := folder.resolve()):
            return
        self.shown.add(folder)
        if real in self._seen:
            return
        self._seen.add(real)
        entries = _entries(real)
        with suppress(OSError):
            if base := re.search(r"(?m)^home *= *(.+)", (real.parent / "pyvenv.cfg").read_text(errors="replace")):
                self._add_programs(Path(base[1].strip()))
            self.hidden |= _private_files(real.parent)
        if not self._is_system(real) and not self._add_installation(real):
            # A folder of the person's own scripts.
            self.hidden |= _private_files(real)
            self.hidden |= {Path(entry) for entry in entries if not entry.is_symlink() and not _is_program(entry)}
        for entry in entries:
            if entry.is_symlink() and os.path.isfile(entry):
                self._add_linked(Path(entry))

    def _add_installation(self, programs: Path) -> bool:
        prefix = programs.parent
        if programs.name not in ("bin", "sbin", "shims") or prefix == self._home / ".local":
            return False
        if not self._is_apart(prefix):
            return False
        if _find(prefix, _SELF_CONTAINED):
            self._add_whole(prefix)
            self.shown |= {*_find(prefix, ("src", "conf"))}  # Distributions make these links.
        elif _find(prefix, _INSTALLATION) or prefix.is_relative_to("/opt"):
            self.shown |= {*_find(prefix, _PARTS)}
            self.hidden |= {script for script in programs.glob("*activate*") if is_private(script, script.name)}
        else:
            return False
        return True

    def _add_linked(self, program: Path) -> None:
        if self._is_system(program.parent) and "/" not in os.readlink(program):
            return
        *links, end = way_to(program)
        if all(map(self._is_system, (*links, end))):
            return
        if "node_modules" in end.parts:
            self._add_whole(Path(*end.parts[: end.parts.index("node_modules") + 1]))
        elif end.parent.name == "bin":
            self._add_programs(end.parent)
        elif end.is_relative_to("/opt") and len(end.parts) > 3:
            self._add_whole(end.parent)
        elif not _is_compiled(end) and is_private(end, end.name):
            return
        self.shown.add(program)

    def _is_apart(self, folder: Path) -> bool:
        """To show it does not show all of the home folder, or the checkout's neighbours."""
        real = folder.resolve()
        return not any(place.is_relative_to(real) for place in (self._home, self._checkout, Path("/tmp")))

    def _is_system(self, path: Path) -> bool:
        return f"{path}/".startswith(tuple(f"{folder}/" for folder in self._system))

    def _listed(self, name: str) -> list[Path]:
        return [Path(path) for path in self._variables.get(name, "").split(os.pathsep) if os.path.isabs(path)]

    def _known(self, table: list[_Known]) -> Iterator[Path]:
        cache = self._variables.get("XDG_CACHE_HOME") or "~/.cache"
        data = self._variables.get("XDG_DATA_HOME") or "~/.local/share"
        for name, usual, parts in table:
            folders = self._listed(name) or ([Path(usual.format(cache=cache, data=data)).expanduser()] if usual else [])
            yield from (folder / part for folder in folders for part in parts if os.access(folder / part, os.R_OK))


def _private_files(folder: Path) -> set[Path]:
    """Of those at its top, where a tool keeps its settings."""
    files = [Path(entry) for entry in _entries(folder) if entry.is_file(follow_symlinks=False)]
    files = [file for file in files if file.name != "go.env"]  # Go's own defaults.
    return {file for file in files if not _is_compiled(file) and is_private(file, file.name)}


def _is_compiled(file: Path) -> bool:
    with suppress(OSError), open(file, "rb") as opened:
        return opened.read(4) == b"\x7fELF"
    return False


def _is_program(entry: os.DirEntry[str]) -> bool:
    return entry.is_file() and os.access(entry, os.X_OK)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


def _find(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern) if path.exists()]

"""What a sandboxed command can see and use, as bubblewrap's arguments."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 1024 * 1024
MAX_PROCESSES = 512  # Threads count too.
WORK, HOME = "/sandbox/work", "/sandbox/home"

# Programs and libraries, and no more of /etc than they need.
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32")
_ETC = ("alternatives", "ld.so.*", "java*", "python3*", "php", "maven", "fonts", "mime.types", "protocols", "services")
_ETC_FOR_NETWORK = ("resolv.conf", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust", "ca-certificates")
_SYSTEM_PATH = "/usr/local/bin:/usr/local/go/bin:/usr/bin:/bin"


@dataclass(frozen=True)
class Walls:
    mounts: Sequence[Path] = ()  # Further folders to show, read-only.
    hidden: Sequence[Path] = ()  # Never shown, even inside a folder that is.
    disk: int = 2048 * MEGABYTE  # For the files and the home folder. It is held in memory.
    memory: int = 4096 * MEGABYTE  # For each process.

    def arguments(self, *, network: bool) -> list[str]:
        """Up to the command itself, which follows."""
        tools = [f"{WORK}/.venv/bin", f"{WORK}/node_modules/.bin", f"{HOME}/.local/bin"]
        path = ":".join([*tools, *(str(mount / "bin") for mount in self.mounts), _SYSTEM_PATH])
        variables = {"PATH": path, "HOME": HOME, "USER": "sandbox", "LANG": "C.UTF-8", "CI": "true", "NO_COLOR": "1"}
        return [
            *("--unshare-all", "--unshare-user", "--disable-userns", *(["--share-net"] if network else [])),
            # The command's shell is process 1, so no process in the sandbox is outside the limits below.
            *("--die-with-parent", "--new-session", "--as-pid-1"),
            *("--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
            *("--proc", "/proc", "--dev", "/dev"),
            *_scratch("/tmp", self.disk // 4),
            *_scratch("/dev/shm", self.disk // 8),
            *_scratch("/sandbox", self.disk),
            *("--dir", WORK, "--dir", HOME, "--chdir", WORK),
            *self._shown(network),
            *(
                part
                for name in ("passwd", "group", "hosts")
                for part in ("--symlink", f"/sandbox/{name}", f"/etc/{name}")
            ),
            # Left writable, each would be memory without a bound.
            *("--remount-ro", "/dev", "--remount-ro", "/"),
            *(part for name, value in variables.items() for part in ("--setenv", name, value)),
            # Inside, where --nproc counts the sandbox's processes alone. Node cannot start under --as.
            *("--", "/usr/bin/prlimit", f"--nproc={MAX_PROCESSES}", f"--data={self.memory}", "--core=0"),
            *("--", "nice", "-n", "10"),
        ]

    def _shown(self, network: bool) -> Iterator[str]:
        shown = [
            path for pattern in (*_ETC, *(_ETC_FOR_NETWORK if network else ())) for path in Path("/etc").glob(pattern)
        ]
        for path in (Path("/", name) for name in _SYSTEM):
            if path.is_symlink():
                yield from ("--symlink", os.readlink(path), str(path))
            else:
                shown.append(path)
        for path in shown:
            yield from ("--ro-bind-try", str(path), str(path))
        for path in self.mounts:
            yield from ("--ro-bind", str(path), str(path))
        hidden = {path.resolve() for path in self.hidden if path.exists()}
        for secret in sorted(path for path in hidden if hidden.isdisjoint(path.parents)):
            for root in (root for root in (*shown, *self.mounts) if secret.is_relative_to(root.resolve())):
                place = str(root / secret.relative_to(root.resolve()))
                yield from (
                    ("--tmpfs", place, "--remount-ro", place) if secret.is_dir() else ("--ro-bind", os.devnull, place)
                )


def _scratch(place: str, size: int) -> tuple[str, ...]:
    return "--size", str(size), "--tmpfs", place

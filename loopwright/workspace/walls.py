"""What an isolated command can see and use, as bubblewrap's arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from loopwright.workspace.removal import remove
from loopwright.workspace.view import View

MEGABYTE = 1024 * 1024
MAX_PROCESSES = 512  # Threads count too.
OWN = Path("/sandbox")  # The view must have an empty folder here.

# Only bubblewrap 0.11 and later can mount an overlay, so an outer bubblewrap gives `mount` the right to.
_MOUNT_LAYERS = """
# Root owns the machine's devices, and could change their modes.
[ ! -O /dev/null ] || /bin/mount -cino remount,bind,ro /dev || exit
overlay() {
    # Without `volatile`, unmounting would flush the whole disk.
    /bin/mount -cint overlay -o "lowerdir=$1/top,upperdir=$1/own/new,workdir=$1/own/work,userxattr,volatile" \
        overlay "$PWD/$1/top"
}
in_memory() { /bin/mount -cint tmpfs tmpfs "$PWD/$1/own" && /bin/mkdir "$1/own/new" "$1/own/work"; }
# Some file systems, such as a container's, cannot take the changes. A layer that fails even so stays read-only.
for layer in *; do
    [ ! -d "$layer" ] || { overlay "$layer" || { in_memory "$layer" && overlay "$layer"; }; } 2>/dev/null &
done
wait
exec "$@"
"""


@dataclass(frozen=True)
class Limits:
    """For a machine that several people share. The command is not the server's user, if that is root."""

    disk: int = 2048 * MEGABYTE  # For the files and the home folder. It is held in memory.
    memory: int = 4096 * MEGABYTE  # For each process.


@dataclass(frozen=True)
class Walls:
    view: View
    folder: Path  # Where the command starts.
    variables: Mapping[str, str]  # All that it has. HOME and USER are needed.
    network: bool = False
    limits: Limits | None = None
    # Keeps what is written to this view's layers, for its later commands. With none, they are read-only.
    scratch: Path | None = None

    def arguments(self, bwrap: str) -> list[str]:
        """Up to the command itself, which follows. Ask anew for each command."""
        outer, layers = self._layers(bwrap)
        arguments = [
            *outer,
            *(bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
            # The command's shell is process 1, so no process in the sandbox is outside the limits below.
            *("--die-with-parent", "--new-session", "--as-pid-1"),
            *("--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
            *("--proc", "/proc", "--dev", "/dev"),
            *self.view.arguments(layers),
        ]
        for name in ("passwd", "group", "hosts"):
            arguments += ["--symlink", str(OWN / name), f"/etc/{name}"]
        if self.network:
            arguments += ["--share-net", "--ro-bind-try", "/etc/hosts", str(OWN / "outer-hosts")]
        arguments += ["--dir", self.variables["HOME"], "--dir", str(self.folder), "--chdir", str(self.folder)]
        # Root needs no capability to write the kernel's settings in /proc. The others would be memory without a bound.
        arguments += ["--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/", "--"]
        if self.limits:
            # Inside, where --nproc counts the sandbox's processes alone. Node cannot start under --as.
            arguments += ["/usr/bin/prlimit", f"--nproc={MAX_PROCESSES}", f"--data={self.limits.memory}", "--core=0"]
            arguments += ["--", "nice", "-n", "10"]
        return arguments

    def _layers(self, bwrap: str) -> tuple[list[str], dict[Path, Path]]:
        if not self.scratch:
            return [], {}
        layers = {}
        outer = [bwrap, "--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL", "--die-with-parent"]
        outer += ["--dev-bind", "/", "/", "--chdir", str(self.scratch)]
        for number, place in enumerate(self.view.layer_places):
            folder = self.scratch / str(number)
            remove(folder / "own/work")  # A volatile layer leaves a mark there, which stops the next mount.
            for name in ("top", "own/new", "own/work"):
                (folder / name).mkdir(parents=True, exist_ok=True)
            layers[place] = folder / "top"
            outer += ["--ro-bind", str(place), str(layers[place])]
        return [*outer, "--", "/bin/sh", "-c", _MOUNT_LAYERS, "sh"], layers

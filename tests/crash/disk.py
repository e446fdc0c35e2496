"""A small disk that a test may fill: a tmpfs over a folder, which only the processes that `enter` it see."""

import ctypes
import os
import subprocess
from contextlib import suppress
from pathlib import Path

# Anyone else needs a user namespace to mount in.
NAMESPACES = ["mnt"] if os.geteuid() == 0 else ["user", "mnt"]


class SmallDisk:
    def __init__(self, folder, megabytes):
        mount = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
        command = ["unshare", "-m", *["-Uc", "--keep-caps"] * ("user" in NAMESPACES), "sh", "-c", mount, folder]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), "This test needs mount namespaces."
        self.holder_id = self._holder.pid
        self.path = Path(f"/proc/{self.holder_id}/root{folder}")

    def fill(self):
        with suppress(OSError), open(self.path / "ballast", "ab", buffering=0) as file:
            while True:
                file.write(bytes(2**20))

    def free(self):
        (self.path / "ballast").unlink()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._holder.communicate()


def enter(holder_id):
    for name in NAMESPACES:
        with open(f"/proc/{holder_id}/ns/{name}") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0

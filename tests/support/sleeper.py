import subprocess
import time
from uuid import uuid4


def sleeper():
    """A command that lasts, and a way to wait until it is, or is not, among this machine's processes."""
    seconds = f"600.{uuid4().int % 10**9}"

    def is_running():
        listed = subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout
        return f"sleep {seconds}" in listed.split("\n")

    def until(running):
        deadline = time.monotonic() + 30
        while is_running() != running:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return f"setsid sleep {seconds} & wait", until

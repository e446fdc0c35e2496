"""Installs a file of pins with this Python's pip. An optional package that has no wheel here is left out."""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from engine import optional

FOLDER = Path(sys.prefix)
LOG = FOLDER / "pip.log"


def pip(pins: list[str], *options: str) -> str | None:
    """What pip said, if it failed."""
    wanted = FOLDER / "wanted.txt"
    wanted.write_text("\n".join(pins), "utf-8")
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", *options, "-r", str(wanted)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    with LOG.open("a", encoding="utf-8") as log:
        log.write(done.stdout)
    return done.stdout if done.returncode else None


def name_of(pin: str) -> str:
    return pin.partition("==")[0]


def fetch_wheel(pin: str) -> str | None:
    """pip ends with the same words whether a wheel is missing or the index is, and tells them apart only at -vv."""
    return pip([pin], "--no-deps", "--only-binary=:all:", "-vv")


def has_no_wheel(pin: str, said: str) -> bool:
    """Whether pip saw that release, and could use none of its files."""
    version = re.escape(pin.partition("==")[2].split()[0])
    return "No matching distribution" in said and bool(
        re.search(rf"(Skipping link|Link requires).*-{version}[-.]", said)
    )


def cause(pins: list[str], said: str) -> str:
    if "No space left on device" in said:
        return "the disk is full."
    if unfound := re.search(r"No matching distribution found for ([\w.-]+)", said):
        pin = next((pin for pin in pins if name_of(pin) == unfound[1]), None)
        if pin and (said := fetch_wheel(pin) or ""):
            if has_no_wheel(pin, said):
                return f"{name_of(pin)} has no wheel for {optional.this_platform()}. See docs/install.md."
            if re.search(r"Could not fetch URL http\S+ (?!404)", said):
                return "pip cannot reach its package index. Check the network and pip's settings."
            return f"pip's package index does not have {pin.split()[0]}."
    elif "subprocess-exited-with-error" in said:
        built = (
            re.findall(r"Failed building wheel for (\S+)", said)
            or re.findall(r"([\w.-]+)-\d[\w.]*\.tar\.gz", said)[-1:]
        )
        return (
            f"{', '.join(built)} has no wheel for {optional.this_platform()}, and did not build. See docs/install.md."
        )
    return "pip's last lines are above."


def fail(pins: list[str], said: str) -> None:
    last = "\n".join([line for line in said.splitlines() if not line.startswith(("Traceback", "  File", "    "))][-5:])
    sys.exit(f"{last}\nThe install failed: {cause(pins, said)} The whole log is {LOG}.")


def install(file: Path) -> None:
    LOG.unlink(missing_ok=True)
    pins = [line for line in file.read_text("utf-8").splitlines() if "==" in line]
    extra = [pin for pin in pins if name_of(pin) in optional.LOSSES]
    if said := pip([pin for pin in pins if pin not in extra]):
        fail(pins, said)
    if extra and pip(extra, "--no-deps", "--only-binary=:all:"):
        for pin in extra:
            if (said := fetch_wheel(pin)) and not has_no_wheel(pin, said):
                fail(pins, said)


if __name__ == "__main__":
    install(Path(sys.argv[1]))

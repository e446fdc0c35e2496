"""Whole terminal commands by the wall clock, beside Aider and mini-swe-agent: `python -m tests.benchmarks.terminal`.

The checkouts are made of the installed Django. The model is scripted and instant. No server is started by hand, and a
first change finds no data folder and no cache. The tools take turns, and each change is checked. Linux only.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import django

from tests.benchmarks.rig import spread
from tests.projects.editing import change
from tests.projects.workspace import calls, shell
from tests.support.client import eventually
from tests.support.deployment import PROVIDER_VARIABLES, ROOT
from tests.support.model_server import ModelServer, Refusal
from tests.terminal.checkouts import GIT, repository

SMALL, MEDIUM = 553, 3_662  # Beside the peers.
TENTH, LARGE = 3_000, 30_000
REQUEST = "Raise the rate in rate.py"
STEPS = 20
STEP = "echo '# A step.' >> rate.py"
FLOW = "{name: Echo, roles: [{name: Echo, prompt: You repeat.}], steps: [{speaker: Echo}]}"


class Tool:
    """One tool on a checkout of its own. `home` has all that it keeps outside the checkout."""

    def __init__(self, program, model, checkout, folder):
        self.program, self.model, self.rate = program, model, 0
        self.root, self.home = folder / self.name / "checkout", folder / self.name / "home"
        self.home.mkdir(parents=True)
        subprocess.run(["cp", "-a", checkout, self.root], check=True)
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith(PROVIDER_VARIABLES)}
        self.variables |= GIT | {"HOME": str(self.home), "OPENAI_API_KEY": "sk-scripted-key"}
        self.variables |= {"OPENAI_BASE_URL": f"{model.url}/v1", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        self.variables |= {f"XDG_{kind}_HOME": str(self.home / kind) for kind in ("CACHE", "STATE", "DATA", "CONFIG")}

    def forget(self):
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        subprocess.run(["git", "clean", "-dfxq"], cwd=self.root, check=True)

    def cpu_seconds(self):
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def run(self, *words):
        """Seconds by the clock, and of CPU."""
        before, start = self.cpu_seconds(), time.monotonic()
        done = subprocess.run(
            [*self.program, *words], cwd=self.root, env=self.variables, stdin=subprocess.DEVNULL, capture_output=True
        )
        seconds = time.monotonic() - start
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return seconds, self.cpu_seconds() - before

    def raise_rate(self):
        old, new = f"RATE = {self.rate}", f"RATE = {self.rate + 1}"
        self.model.reset()
        spent = self.change(old, new)
        assert (self.root / "rate.py").read_text() == f"{new}\n", f"{self.name} did not make the change."
        assert len(self.model.requests) == 1, f"{self.name} called the model {len(self.model.requests)} times."
        self.rate += 1
        return spent


class Loopwright(Tool):
    name = "Loopwright"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.variables |= {"LOOPWRIGHT_MODELS": "openai:scripted?context=128000", "LOOPWRIGHT_EMBEDDINGS": "off"}

    def server(self):
        """The id of the process that has its log open, if any."""
        log = str(self.home / "DATA/loopwright/terminal.log")
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):  # It has just ended.
                if os.readlink(folder / "fd/1") == log:
                    return folder.name
        return None

    def stop(self):
        self.run("stop")
        eventually(lambda: not self.server())

    def forget(self):
        self.stop()
        super().forget()

    def cpu_seconds(self):
        server = self.server()
        return super().cpu_seconds() + (with_children(server) if server else 0)

    def change(self, old, new):
        self.model.reply(change("rate.py", old, new))
        return self.run("change", REQUEST, "--yes")

    def shell_steps(self, count, *, in_one_reply=False):
        before = (self.root / "rate.py").read_text()
        # The number keeps the steps from counting as a model that repeats itself.
        steps = [shell(f"{STEP} # {number}") for number in range(count)]
        self.model.reply(*([calls(*steps)] if in_one_reply else map(calls, steps)), "Done.")
        spent = self.run("change", "Count in rate.py", "--yes")
        assert (self.root / "rate.py").read_text() == before + "# A step.\n" * count
        return spent


class Aider(Tool):
    name = "Aider"

    def change(self, old, new):
        self.model.reply(change("rate.py", old, new))
        options = ["--yes-always", "--no-auto-commits", "--no-check-update", "--no-analytics"]
        return self.run("--model", "gpt-4o", *options, "--no-show-release-notes", "--message", REQUEST, "rate.py")


class Mini(Tool):
    name = "mini-swe-agent"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.variables |= {"MSWEA_CONFIGURED": "1", "MSWEA_COST_TRACKING": "ignore_errors"}

    def change(self, old, new):
        command = f"sed -i 's/{old}/{new}/' rate.py && echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
        call = {"name": "bash", "arguments": json.dumps({"command": command})}
        message = {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "1", "type": "function", "function": call}],
        }
        # It takes its reply whole, not as a stream.
        self.model.reply(Refusal(200, {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}))
        return self.run("--model", "openai/scripted", "--task", REQUEST, "--yolo", "--exit-immediately")


def with_children(pid):
    """Seconds of CPU, with those of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def checkout_of(count, root):
    """Django's own code comes before its apps and translations. Past all of it, it is copied again."""
    package = Path(django.__file__).parent
    paths = [path.relative_to(package) for path in package.rglob("*") if path.is_file()]
    paths = [path for path in paths if "__pycache__" not in path.parts]
    paths.sort(key=lambda path: ("locale" in path.parts, "contrib" in path.parts, path))
    for number in range(count):
        copy, at = divmod(number, len(paths))
        place = root / f"django{copy or ''}" / paths[at]
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(package / paths[at], place)
    return repository(root, {"rate.py": "RATE = 0\n"})


def told(times, form=".2f", unit="s"):
    seconds, cpu = zip(*times, strict=True)
    return f"{spread(seconds, form)} {unit}, CPU {median(cpu):{form}}"


def time_changes(tools, rounds):
    """Gives the median of Loopwright's later changes."""
    times = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        # mini-swe-agent keeps nothing, so its first change is like any other.
        for tool in [tool for tool in tools if number == 0 or tool.name != Mini.name]:
            tool.forget()
            times["The first change"][tool.name].append(tool.raise_rate())
    for _ in range(3 if len(tools) > 1 else 5):
        for tool in tools:
            times["A later change"][tool.name].append(tool.raise_rate())
    for kind, by_tool in times.items():
        medians = {name: median(seconds for seconds, _ in each) for name, each in by_tool.items()}
        for name, each in by_tool.items():
            ratio = "" if name == Loopwright.name else f". Ours takes {medians[Loopwright.name] / medians[name]:.2f}×"
            print(f"  {kind}, {name}: {told(each)}{ratio}")
    return medians[Loopwright.name]


def time_shell_steps(ours, rounds):
    """What a run of many steps takes beyond a run of one, less the bare command."""
    ours.shell_steps(1)  # The first also packs git's history.
    ones, overheads = [], defaultdict(list)
    for _ in range(rounds):
        start = time.monotonic()
        for _ in range(STEPS):
            subprocess.run(STEP, shell=True, cwd=ours.home, check=True)
        bare = time.monotonic() - start
        ones.append(one := ours.shell_steps(1))
        for name, in_one_reply in (("alone", True), ("with a model call", False)):
            many = ours.shell_steps(1 + STEPS, in_one_reply=in_one_reply)
            overheads[name].append([1000 * (more - less - bare) / STEPS for more, less in zip(many, one, strict=True)])
    print(f"  A change by one shell step: {told(ones)}")
    for name, each in overheads.items():
        print(f"  Each further step {name}, beyond the bare command: {told(each, '.0f', 'ms')}")


def time_other_commands(ours, rounds):
    (flow := ours.home / "echo.yaml").write_text(FLOW)
    for words in (["--help"], ["log"], ["ask", "Where is the rate set?"], ["play", flow, "Rates"]):
        print(f"  {words[0]}: {told([ours.run(*words) for _ in range(rounds)])}")
    (ours.root / "rate.py").write_text(f"RATE = {ours.rate}\n")
    ours.stop()
    print(f"  A change once the server has ended: {told([ours.raise_rate()])}")


def measure(options, model, count, folder):
    print(f"{count:,} files")
    checkout, is_alone = checkout_of(count, folder / "original"), count in (TENTH, LARGE)
    ours = Loopwright([sys.executable, ROOT / "manage.py"], model, checkout, folder)
    peers = [] if is_alone else [(Aider, options.aider), (Mini, options.mini)]
    tools = [ours, *(kind([program], model, checkout, folder) for kind, program in peers if program)]
    try:
        later = time_changes(tools, 1 if is_alone else options.rounds)
        if count == MEDIUM:
            time_shell_steps(ours, options.rounds)
            time_other_commands(ours, options.rounds)
    finally:
        ours.stop()
    return later


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aider", type=os.path.abspath, help="its program, in an environment of its own")
    parser.add_argument("--mini", type=os.path.abspath, help="mini-swe-agent's program")
    parser.add_argument("--files", type=int, nargs="+", default=[SMALL, MEDIUM, TENTH, LARGE])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if (options.aider or options.mini) and Path("/proc/net/route").read_text().count("\n") > 1:
        sys.exit("The peers reach for the network. Run this in `unshare -n`, after `ip link set lo up`.")
    for package in ROOT.glob("*/__init__.py"):  # As an install does.
        compileall.compile_dir(package.parent, quiet=1)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    model, later = ModelServer().start(), {}
    for count in options.files:
        with tempfile.TemporaryDirectory() as scratch:
            later[count] = measure(options, model, count, Path(scratch))
    if TENTH in later and LARGE in later:
        print(f"A later change on {LARGE:,} files takes {later[LARGE] / later[TENTH]:.1f}× that on {TENTH:,}.")
    model.stop()


if __name__ == "__main__":
    main()

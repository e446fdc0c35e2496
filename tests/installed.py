"""Checks an installed Loopwright, away from the checkout: `python -m tests.installed ENVIRONMENT`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from tests.support.client import eventually
from tests.support.deployment import ROOT, Deployment
from tests.support.model_server import ModelServer
from tests.terminal.checkouts import BREAKS, CHECK, GIT, REPAIRS, ROUNDED, git, repository

PACKAGES = ["loopwright", "config", "engine", "web", "knowledge", "flows", "planning", "projects", "research", "tables"]


def check(environment, home):
    [site] = environment.glob("lib/python*/site-packages")
    tracked = subprocess.run(["git", "ls-files", *PACKAGES], cwd=ROOT, capture_output=True, text=True, check=True)
    missing = [path for path in tracked.stdout.splitlines() if not (site / path).exists()]
    assert not missing, f"Not installed: {missing}"

    model = ModelServer().start()
    server = Deployment(home, "", model.url, DJANGO_SETTINGS_MODULE="config.settings")
    server.program = [environment / "bin" / "loopwright"]
    try:
        server.start("--example")
        eventually(lambda: "Still serving" in server.output, timeout=60)
        assert "Loop 2/3" in server.output and "The example is completed" in server.output, server.output
        with httpx.Client(base_url=server.url, follow_redirects=True) as browser:
            browser.get(re.search(r"one-time link: (\S+)", server.output)[1])
            for address in (re.search(r"Watch it at (\S+)", server.output)[1], "/admin/", "/api/docs"):
                assets = re.findall(r'"(/static/[^"]+)"', browser.get(address).raise_for_status().text)
                assert assets
                for asset in assets:
                    browser.get(asset).raise_for_status()
        server.stop()
        check_terminal(environment, server.env, model)
    finally:
        server.kill()
        model.stop()
    print(f"{len(tracked.stdout.splitlines())} files are installed, and the example, commands and client work.")


def check_terminal(environment, variables, model):
    """With no server running."""
    with tempfile.TemporaryDirectory() as folder:
        shop = repository(Path(folder))

        def give(program, *arguments):
            command = [environment / "bin" / program, *arguments]
            done = subprocess.run(command, cwd=shop, env=variables | GIT, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, done.stderr
            return done.stdout

        assert "change" in give("loopwright", "--help")
        model.reply(BREAKS, REPAIRS)
        give("loopwright", "change", "Round the total", "--test", CHECK, "--yes", "--commit")
        assert git(shop, "show", "HEAD:shop/cart.py") == ROUNDED
        script = "from loopwright import Client; print(Client().play('Debate', 'Trains').wait().status)"
        assert give("python", "-c", script) == "completed\n"
        give("loopwright", "stop")
        assert "No server is running" in give("loopwright", "stop")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(sys.argv[1]), folder)

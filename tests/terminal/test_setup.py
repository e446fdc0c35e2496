"""From the starter model to one that can work."""

import subprocess
import sys

import pytest

from engine.llm.providers import anthropic, gemini, openai
from loopwright.terminal.commands.setup import PROVIDERS
from tests.support.deployment import ROOT
from tests.support.model_server import Refusal
from tests.terminal.checkouts import ROUNDED, ROUNDS

pytestmark = pytest.mark.once


def test_it_suggests_what_the_server_does():
    for name, module in {"anthropic": anthropic, "gemini": gemini, "openai": openai}.items():
        assert PROVIDERS[name].usual == module.RECORD.suggested


@pytest.mark.slow
def test_the_starter_is_refused_at_once_and_only_a_model_that_answers_is_saved(deploy, model, shop):
    home = deploy(start=False, REDIS_URL="", LOOPWRIGHT_MODELS="")
    variables = {name: value for name, value in home.env.items() if name != "LOOPWRIGHT_MODELS"}

    def give(*words, typed=""):
        command = [sys.executable, ROOT / "manage.py", *words]
        return subprocess.run(command, env=variables, input=typed, capture_output=True, text=True)

    try:
        done = give("change", "Round")
        assert done.returncode == 2 and "loopwright setup" in done.stderr and "sent" not in done.stderr

        (home.home / ".env").write_text("# Mine\nLOOPWRIGHT_RETRY_SECONDS=2\n")
        answers = f"nine\nother\n{model.url}\nscripted\nopal-river\n"
        model.reply(Refusal(401))
        assert "Nothing was saved" in give("setup", typed=answers).stderr
        assert "opal" not in (home.home / ".env").read_text()

        model.reply("OK", ROUNDS)
        assert give("setup", typed=answers).returncode == 0
        assert (home.home / ".env").read_text().startswith("# Mine\n")
        assert (home.home / ".env").stat().st_mode & 0o077 == 0
        assert give("change", "Round", "--yes").returncode == 0 and (shop / "shop/cart.py").read_text() == ROUNDED

        # A server that is started by hand, in another folder, has it too.
        assert "openai:scripted: works" in give("doctor", "--models").stdout
    finally:
        give("stop")

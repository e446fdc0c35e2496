"""Sets the model of the server on this machine's data folder."""

import os
import re
from argparse import ArgumentParser
from typing import NamedTuple
from urllib.parse import urlsplit

from loopwright.data_folder import data_folder
from loopwright.errors import LoopwrightError, WrongUse
from loopwright.local import LocalServer, dismiss
from loopwright.terminal.command import DONE, Command
from loopwright.terminal.screen import Screen

MODELS = "LOOPWRIGHT_MODELS"


class Provider(NamedTuple):
    title: str
    prefix: str
    key: str = ""  # The variable.
    usual: str = ""
    options: str = ""


PROVIDERS = {
    "anthropic": Provider("Anthropic", "anthropic", "ANTHROPIC_API_KEY", "claude-sonnet-5-5"),
    "openai": Provider("OpenAI", "openai", "OPENAI_API_KEY", "gpt-6.2-sol"),
    "gemini": Provider("Gemini", "gemini", "GEMINI_API_KEY", "gemini-3.8-flash"),
    "ollama": Provider("Ollama", "ollama", options="context=32768"),
    "other": Provider("Another server with OpenAI's API, such as vLLM, llama.cpp or OpenRouter", "openai"),
}


def add_arguments(parser: ArgumentParser) -> None:
    pass


def carry_out(command: Command) -> int:
    screen, server = command.screen, LocalServer(command.screen.note)
    if url := os.environ.get("LOOPWRIGHT_URL", "").strip():
        raise WrongUse(f"LOOPWRIGHT_URL points to {url}, whose operator sets its models. Unset it to use your own.")
    if os.environ.get(MODELS, "").strip():
        raise WrongUse(f"{MODELS} is set in your environment, and would win over what this saves. Unset it first.")
    try:
        model, keys = _ask(screen)
    except EOFError:
        raise WrongUse("Nothing was saved: the answers ended early.") from None
    with screen.busy(f"Trying {model}"):
        tried = server.run("doctor", "--models", settings={MODELS: model, **keys})
    if tried.returncode:
        problem = (tried.stdout.removeprefix("FAIL ") or tried.stderr).strip()
        raise LoopwrightError(f"{problem}\nNothing was saved.")
    screen.note(tried.stdout.removeprefix("ok").strip())
    _save(model, keys)
    screen.result(f"Saved in {data_folder() / '.env'}. It is the default model now.")
    for name in (name for name, key in keys.items() if os.environ.get(name, key) != key):
        screen.warn(f"{name} in your environment has another key, which is used until you unset it.")
    if not dismiss(server.home):
        screen.warn("A server is running on the data folder. Start it again to have it use this.")
    screen.data({"model": model})
    return DONE


def need_a_strong_model(command: Command) -> None:
    """The starter model would take minutes to fail."""
    if command.options.model or not command.default_model["notice"]:
        return
    why = "The starter model is too small to change code."
    if not command.client.connection.is_own:
        raise WrongUse(f"{why} Pick another with --model, or ask the server's operator to add one.")
    if not (command.screen.can_ask and command.screen.agrees(f"{why} Set up a stronger one now?")):
        raise WrongUse(f"{why} Set up a stronger one with: loopwright setup")
    command.disconnect()
    carry_out(command)
    if command.default_model["notice"]:
        raise WrongUse("The server that is running still has the starter model.")


def _ask(screen: Screen) -> tuple[str, dict[str, str]]:
    choices = dict(enumerate(PROVIDERS.values(), 1))
    for number, provider in choices.items():
        screen.say(f"{number}. {provider.title}")
    by_answer = PROVIDERS | {str(number): provider for number, provider in choices.items()}
    while (answer := screen.ask("Provider:").lower()) not in by_answer:
        screen.warn(f"Give a number from 1 to {len(choices)}.")
    provider = by_answer[answer]
    variable, options = provider.key, provider.options
    if provider == PROVIDERS["other"]:
        address = _answer(
            screen, "Its address, such as http://127.0.0.1:8080/v1:", r"https?://[^\s,&#'\"/]+[^\s,&#'\"]*"
        )
        # Each server has a variable of its own, so that none is ever sent another's key.
        variable = re.sub(r"\W", "_", f"LOOPWRIGHT_{urlsplit(address).netloc}_KEY", flags=re.ASCII).upper()
        options = f"url={address}"
    usual = f" [{provider.usual}]" if provider.usual else ""
    name = _answer(screen, f"Model{usual}:", r"[^\s,?#'\"]+", provider.usual)
    keys = {}
    if variable:
        hint = f"Enter uses {variable}" if os.environ.get(variable) else "Enter for none" if options else "not shown"
        key = screen.ask(f"Key ({hint}):", secret=True) or os.environ.get(variable, "")
        if not re.fullmatch(r"[!$-&(-~]*", key):
            raise WrongUse("A key is one word of plain characters. Nothing was saved.")
        keys = {variable: key} if key else {}
    if keys and not provider.key:
        options += f"&key={variable}"
    return f"{provider.prefix}:{name}{f'?{options}' if options else ''}", keys


def _answer(screen: Screen, question: str, pattern: str, usual: str = "") -> str:
    while not re.fullmatch(pattern, answer := screen.ask(question) or usual):
        screen.warn("That cannot be right. Try again.")
    return answer


def _save(model: str, keys: dict[str, str]) -> None:
    """The file's other lines stay, and so do its other models, which runs may be using."""
    place = data_folder() / ".env"
    try:
        text = place.read_text("utf-8-sig") if place.exists() else ""
    except UnicodeError:
        raise WrongUse(f"{place} is not in UTF-8. Save it as that, and try again.") from None
    line = r"(?im)^[ \t]*(?:export +)?{}[ \t]*=[ \t]*(.*)\n?"
    listed = re.sub(r"\s+#.*", "", "".join(re.findall(line.format(MODELS), text)[-1:])).strip("\"' ")
    others = [other for other in map(str.strip, listed.split(",")) if other]
    others = [other for other in others if "as=" in other or other.partition("?")[0] != model.partition("?")[0]]
    for name, value in {MODELS: ",".join([model, *others]), **keys}.items():
        text = f'{re.sub(line.format(name), "", text).rstrip()}\n{name}="{value}"\n'.lstrip()
    draft = place.with_name(f".env.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
    draft.replace(place)

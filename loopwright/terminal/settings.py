"""A checkout's own settings. The file may be a stranger's or a model's, so it counts only once it is accepted."""

import hashlib
import math
import os
import tomllib
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from loopwright.checkout.kept import recall, remember
from loopwright.checkout.tree import Tree, Unsafe
from loopwright.errors import WrongUse
from loopwright.terminal.screen import Screen

NAME = ".loopwright.toml"
MOST_ACCEPTED = 20  # Branches may each have their own.

_COMMAND = ("a command in quotes", lambda value: isinstance(value, str) and bool(value.strip()))
_SWITCH = ("true or false", lambda value: isinstance(value, bool))
_SHAPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "test": _COMMAND,
    "format": _COMMAND,
    "budget": ("dollars above 0, such as 2.50", lambda value: type(value) in (int, float) and 0 < value < math.inf),
    "env": (
        'a list of names, such as ["DATABASE_URL"]',
        lambda value: isinstance(value, list) and all(isinstance(name, str) and "=" not in name for name in value),
    ),
    "network": _SWITCH,
    "shell": _SWITCH,
}


def apply_settings(screen: Screen, options: Namespace, tree: Tree) -> None:
    """What the person typed wins. `options.from_settings` names what came from the file."""
    if not (text := _read(tree)):
        return
    settings = _parse(text)
    if settings.pop("shell", True) is False:  # To allow less needs nobody's consent.
        options.no_shell = True
    if not (settings and _is_accepted(screen, options, tree, text, settings)):
        return
    # The file is the whole team's, and not everyone has each variable.
    settings["env"] = [name for name in settings.get("env", ()) if name in os.environ and name not in options.env]
    options.env = [*options.env, *settings.pop("env")]
    options.from_settings = [name for name in settings if not getattr(options, name)]
    for name in options.from_settings:
        setattr(options, name, settings[name])


def _read(tree: Tree) -> str:
    try:
        file = tree.read(NAME)
        return file.data.decode("utf-8-sig") if file else ""
    except (Unsafe, UnicodeError) as error:
        raise WrongUse(f"{NAME} must be a plain file in UTF-8: {error}.") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise WrongUse(f"{NAME} is not TOML: {error}.") from None
    for name, value in settings.items():
        if name not in _SHAPES:
            raise WrongUse(f"{NAME} sets {name}, but its settings are {', '.join(_SHAPES)}.")
        shape, fits = _SHAPES[name]
        if not fits(value):
            raise WrongUse(f"In {NAME}, {name} must be {shape}.")
    return settings


def _is_accepted(screen: Screen, options: Namespace, tree: Tree, text: str, settings: dict[str, Any]) -> bool:
    digest, accepted = hashlib.sha256(text.encode()).hexdigest(), recall(tree, "accepted") or []
    if digest in accepted:
        return True
    if digest in options.declined:
        return False
    # As it was understood, so that no comment or blank lines can hide a setting.
    screen.say(f"\n{NAME} {'has changed' if accepted else 'is new here'}. It sets:", "bold")
    for name, value in settings.items():
        screen.say(f"  {name} = {value!r}")
    if options.accept_settings or (screen.can_ask and screen.agrees("Use these?")):
        remember(tree, "accepted", [*accepted, digest][-MOST_ACCEPTED:])
        return True
    options.declined.append(digest)
    screen.warn("They are not used." + ("" if screen.can_ask else " To use them, add --accept-settings once."))
    return False

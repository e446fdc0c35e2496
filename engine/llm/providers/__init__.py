"""The built-in providers, and how an operator adds one."""

import re
import runpy
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from engine.llm.providers import anthropic, gemini, local, ollama, openai
from engine.llm.registry import PROVIDERS, Provider, ProviderRecord

PROVIDERS.update({module.RECORD.name: module.RECORD for module in (openai, anthropic, gemini, ollama, local)})


def register_provider(name: str, provider: Provider, *, calls_tools: bool = False) -> None:
    """Serve `name:…` models with an async function shaped like `complete`. Call it before `parse_models`."""
    record = PROVIDERS.get(name.lower()) or ProviderRecord(name.lower(), provider)
    PROVIDERS[record.name] = replace(record, complete=provider, calls_tools=calls_tools)


def load_providers(text: str) -> None:
    """Run the modules and Python files that LOOPWRIGHT_PROVIDERS names, which call `register_provider`."""
    for entry in filter(None, map(str.strip, re.split(r"[,\n]", text))):
        try:
            if entry.endswith(".py"):
                runpy.run_path(str(Path(entry).expanduser()))
            else:
                import_module(entry)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise ValueError(f"LOOPWRIGHT_PROVIDERS has {entry!r}, which cannot be loaded ({problem}).") from None

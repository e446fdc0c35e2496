import itertools
import os

import pytest

from engine import llm
from tests.support.model_server import ModelServer

KEY = "secret-key-0123456789"
_names = itertools.count()


@pytest.fixture(scope="package")
def running_server():
    server = ModelServer().start()
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def server(running_server, monkeypatch):
    """In this package `server` is the scripted model. Every provider points at it, so none can reach a real one."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API", "OLLAMA_", "LOOPWRIGHT_MODEL")):
            monkeypatch.delenv(name)
    url = running_server.url
    monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    monkeypatch.setenv("GEMINI_BASE_URL", f"{url}/v1beta/openai")
    monkeypatch.setenv("OLLAMA_HOST", url)
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI", "OLLAMA"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    yield running_server
    running_server.reset()


class Caller:
    """Calls a model with a name of its own, so that nothing remembered about another test's model applies."""

    def __init__(self, provider, options="", name="model"):
        [self.model] = llm.parse_models(f"{provider}:{name}-{next(_names)}?{options}")
        self.provider = provider
        self.streamed = []

    async def __call__(self, prompt="Hello", max_tokens=100, **options):
        self.streamed.clear()
        messages = [llm.ChatMessage("system", "Be brief."), llm.ChatMessage("user", prompt)]
        return await llm.complete(self.model, llm.Request(messages, max_tokens, **options), self.streamed.append)


@pytest.fixture
def caller():
    return Caller


@pytest.fixture
def openai():
    return Caller("openai")


@pytest.fixture(params=["openai", "anthropic"])
def ask(request):
    """One caller for each of the two commonest protocols."""
    return Caller(request.param)


@pytest.fixture(params=[("openai",), ("openai", "api=responses"), ("anthropic",), ("ollama",)], ids="-".join)
def each_protocol(request):
    return Caller(*request.param)

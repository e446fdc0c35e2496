"""The models that the manual and the messages name are current. An upgraded SDK that retires one fails here."""

import inspect
import re
import typing
from importlib import import_module

import pytest

from engine import llm
from engine.llm.registry import PROVIDERS
from tests.support.deployment import ROOT

SUGGESTED = {name: record.suggested for name, record in PROVIDERS.items() if record.suggested}


def test_openais_sdk_lists_it_with_no_shutdown_date():
    from openai.types.shared import chat_model

    notices = inspect.getsource(chat_model).partition('"""')[2]
    assert SUGGESTED["openai"] in typing.get_args(chat_model.ChatModel)
    assert '"gpt-5"' in notices and f'"{SUGGESTED["openai"]}"' not in notices


def test_anthropics_sdk_lists_it_and_does_not_deprecate_it():
    from anthropic._data.deprecated_models import DEPRECATED_MODELS
    from anthropic.types import Model

    assert SUGGESTED["anthropic"] in set(typing.get_args(typing.get_args(Model)[0])) - set(DEPRECATED_MODELS)


@pytest.mark.parametrize(("provider", "client"), [("openai", "OpenAI"), ("anthropic", "Anthropic")])
async def test_a_call_has_the_headers_that_the_providers_own_sdk_sends(server, caller, monkeypatch, provider, client):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Gateway: a:b\nX-Team: ops")
    await caller(provider)()
    theirs = getattr(import_module(provider), client)().default_headers
    wanted = {name.lower(): value for name, value in theirs.items() if not re.match("X-Stainless|User-Agent", name)}
    assert len(wanted) >= 6 and wanted.items() <= server.requests[0].headers.items()


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_the_price_list_has_it_under_its_own_name(provider):
    [model] = llm.parse_models(f"{provider}:{SUGGESTED[provider]}")
    entry = model._listing.entry
    assert (entry.id, bool(entry.deprecated)) == (model.name, False)
    assert min(model.price) > 0 and model.context <= entry.context_window


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_every_model_that_an_sdk_lists_has_a_price(provider):
    from anthropic.types import Model
    from openai.types import ChatModel

    names = typing.get_args(ChatModel if provider == "openai" else typing.get_args(Model)[0])
    models = llm.parse_models(",".join(f"{provider}:{name}" for name in names))
    assert len(models) > 10 and [model.name for model in models if not min(model.price or [0])] == []


def test_the_manual_names_no_other_hosted_model():
    pages = "".join(page.read_text("utf-8") for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    named = re.findall(
        r"\b(openai|anthropic|gemini):((?:gpt-|o\d|claude-|gemini-\d)[\w.-]*\w)", pages + llm.STARTER_NOTICE
    )
    assert set(named) == set(SUGGESTED.items())

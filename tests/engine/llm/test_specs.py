from datetime import UTC, datetime
from types import SimpleNamespace

import genai_prices
import pytest

from engine.llm import STARTER, Usage, parse_models, prices


def one(text):
    [model] = parse_models(text)
    return model


@pytest.mark.parametrize("text", ["", " ", " , "])
def test_no_models_means_the_starter(text):
    model = one(text)
    assert (model.id, model.is_starter, model.price, model.cost(Usage(9, 9))) == (STARTER, True, (0, 0), 0)


def test_a_list_is_read_forgivingly():
    models = parse_models(
        " OpenAI : org/Model ? Context = 8_000 & price=$1.5/6 ,ollama:llama3:8b,\nlocal:/my models/a,"
    )
    assert [model.id for model in models] == ["openai:org/Model", "ollama:llama3:8b", "local:/my models/a"]
    assert (models[0].context, models[0].max_output, models[0].price) == (8000, 2000, (1.5, 6))
    assert models[0].cost(Usage(2_000_000, 500_000)) == 6
    assert not any(model.is_starter for model in models)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("gpt-5", "PROVIDER:NAME"),
        ("openia:gpt-5", "'openia:gpt-5'.*openai, anthropic"),
        ("openai:", "PROVIDER:NAME"),
        ("openai:a anthropic:b", "commas"),
        ("openai:a?contxt=9000", "'contxt' is not an option"),
        ("openai:a?context=big", "context must be"),
        ("openai:a?context=10", "at least 256"),
        ("openai:a?context=1000&max_output=900", "at most half"),
        ("openai:a?price=3", "IN/OUT"),
        ("openai:a?price=-1/2", "IN/OUT"),
        ("openai:a?price=nan/2", "IN/OUT"),
        ("openai:a,openai:a?context=999", "twice.*as=ALIAS"),
        ("openai:a?as=x,anthropic:b?as=x", "x is listed twice"),
        ("openai:a?as=two words", "as must be"),
        ("openai:a&context=999", "a \\? must come"),
        ("openai:a?url=localhost:8080", "url must be"),
        ("ollama:a?url=", "url must be"),
        ("openai:a?key=sk-hunter2", "name of the variable"),
        ("openai:a?key=gsk_hunter2", "name of the variable"),
        ("anthropic:a?api=responses", "api must be messages"),
        ("anthropic:a?effort=minimal", "effort must be low or"),
        ("local:a?url=http://box", "'url' is not an option"),
        ("openai:a?workspace=w", "'workspace' is not an option"),
        ("anthropic:a?workspace=My team", "workspace must be"),
        ("local:a?tools=yes", "tools must be no"),
    ],
)
def test_a_bad_entry_gets_one_clear_line(text, says):
    with pytest.raises(ValueError, match=f"^LOOPWRIGHT_MODELS .*{says}.*$") as caught:
        parse_models(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("text", ["", "openai:gpt-5", "anthropic:a", "gemini:a", "ollama:a", "openai:a?context=256"])
def test_most_of_the_context_is_left_to_the_prompt(text):
    model = one(text)
    assert 0 < model.max_output <= model.context / 4


def test_ollama_takes_its_context_from_ollamas_own_variable(monkeypatch):
    assert one("ollama:a").context == 4096
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "32768")
    assert one("ollama:a").context == 32768


@pytest.mark.parametrize("text", ["openai:my-own", "ollama:llama3"])
def test_an_unknown_price_is_none(text):
    assert (one(text).price, one(text).cost(Usage(1, 1))) == (None, None)


def test_a_stated_price_wins_over_the_listed_one():
    assert one("openai:gpt-4o").price == (2.5, 10)
    assert one("openai:gpt-4o?price=0/0").cost(Usage(5, 5)) == 0


@pytest.mark.parametrize("input_tokens", [10_000, 300_000])
@pytest.mark.parametrize(
    ("text", "listed_as", "written"),
    [
        ("openai:gpt-6.2-sol", "openai", 500),
        ("anthropic:claude-haiku-4-5", "anthropic", 500),
        ("gemini:gemini-3.1-pro-preview", "google", 0),
    ],
)
def test_cost_agrees_with_the_price_lists_own_calculator(text, listed_as, written, input_tokens):
    counts = {
        "input_tokens": input_tokens,
        "output_tokens": 700,
        "cache_read_tokens": 4000,
        "cache_write_tokens": written,
    }
    expected = genai_prices.calc_price(genai_prices.Usage(**counts), one(text).name, provider_id=listed_as)
    assert one(text).cost(Usage(**counts)) == pytest.approx(float(expected.total_price))


def test_a_price_that_changes_on_a_date_is_not_frozen(monkeypatch):
    model, seen = one("gemini:gemini-3.8-flash"), []
    for moment in (datetime(2026, 12, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)):
        monkeypatch.setattr(prices, "datetime", SimpleNamespace(now=lambda zone, moment=moment: moment))
        listed = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1000), model.name, provider_id="google", genai_request_timestamp=moment
        )
        assert model.cost(Usage(1000)) == pytest.approx(float(listed.total_price))
        seen.append(model.price)
    assert seen[0] != seen[1]

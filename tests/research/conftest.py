import pytest

from tests.support.research import BULK, SOURCES, Research, new_batch, researcher


@pytest.fixture
def start(api, model):
    model.script(researcher)
    return lambda **fields: Research(api, model, **fields)


@pytest.fixture
def research(start):
    """A completed session: steps 1 and 2 are independent, and 3 depends on 1."""
    research = start()
    assert research.started["status"] == "completed", research.started["error"]
    assert research.calls() == ["Nile delta", "Nile length", "Rhine barges", "report"]
    return research


@pytest.fixture
def searched(api, start):
    """The same, on a batch so long that each step is shown only what it matches."""
    research = start(batch=new_batch(api, SOURCES | BULK))
    assert research.calls() == ["Nile delta", "Nile length", "Rhine barges", "report"]
    return research

import pytest

from tests.support.routes import Belongings


@pytest.fixture
def owner(api, model):
    return Belongings(api, model)


@pytest.fixture
def other(outsider, model):
    return Belongings(outsider, model)


@pytest.fixture
def document(api):
    return api.get("/api/schema", headers={"Accept": "application/json"})

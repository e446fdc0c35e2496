import pytest

from tests.support import planning


@pytest.fixture
def model(model):
    model.script(planning.team)
    return model

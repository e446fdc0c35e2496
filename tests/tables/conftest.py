import pytest

from tests.support.tables import filler


@pytest.fixture
def model(model):
    model.script(filler)
    return model

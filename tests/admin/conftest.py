import pytest

from tests.support.admin import Operator


@pytest.fixture
def staff(server):
    """`staff("view_run", …)` signs in someone who has only those permissions."""
    operators = []

    def make(*permissions):
        operators.append(Operator(server.url, *permissions))
        return operators[-1]

    yield make
    for operator in operators:
        operator.http.close()


@pytest.fixture
def operator(staff):
    return staff()

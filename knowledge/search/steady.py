"""A search takes many queries and holds no lock, and a text that is replaced or deleted loses its passages at once."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import CharField, QuerySet
from django.db.models.functions import Cast

from engine.errors import Conflict

MOST_TRIES = 100

T = TypeVar("T")


def steadily(rows: QuerySet[Any], look: Callable[[], T]) -> T:
    """What `look` gives in a try that none of these rows left during. A row that has left must never come back."""
    ids = rows.order_by().values_list(Cast("pk", CharField()), flat=True)  # Making a UUID of each is slow.
    before = set(ids.all())
    for _ in range(MOST_TRIES):
        found, after = look(), set(ids.all())
        if before <= after:
            return found
        before = after
    raise Conflict("The sources kept changing while they were searched. Try again when they are all replaced.")

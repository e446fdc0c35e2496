"""What a list to choose from calls things whose names need not differ."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.utils.text import Truncator

from web.models import User

LONGEST_NAME = 60


def choices(rows: Iterable[Any], longest: int = LONGEST_NAME) -> dict[UUID, str]:
    """By id, in order. Those that would look alike get their owner, if that differs, then their time, then a count."""
    rows = list(rows)
    labels = {row.id: Truncator(row.name).chars(longest) for row in rows}
    owners: dict[str, set[UUID]] = {}
    for row in rows:
        owners.setdefault(labels[row.id], set()).add(row.owner_id)
    mixed = [row for row in rows if len(owners[labels[row.id]]) > 1]
    names = dict(User.objects.filter(id__in={row.owner_id for row in mixed}).values_list("id", "username"))
    for row in mixed:
        labels[row.id] += f" · {names[row.owner_id]}"
    for row in _alike(rows, labels):
        labels[row.id] += f" · {row.created_at.day} {row.created_at:%b %Y, %H:%M} UTC"
    seen: Counter[str] = Counter()
    for row in sorted(_alike(rows, labels), key=lambda row: row.created_at):
        seen[labels[row.id]] += 1
        labels[row.id] += f" ({seen[labels[row.id]]})"
    return labels


def _alike(rows: list[Any], labels: dict[UUID, str]) -> list[Any]:
    counts = Counter(labels.values())
    return [row for row in rows if counts[labels[row.id]] > 1]

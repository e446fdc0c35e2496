"""Values as HTML. Everything that a person or a model wrote is escaped here."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db import models
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from engine.text.diff import hunks
from engine.text.tidy import one_line

EMPTY = "-"
LONGEST_BLOCK = 2_000_000
MOST_DIFF_LINES = 10_000


def excerpt(value: Any, length: int = 60) -> str:
    return one_line(str(value), length)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def block(value: Any) -> str:
    """Text with its spacing, or indented JSON."""
    if value in (None, "", [], {}):
        return EMPTY
    text = as_text(value)
    # A browser drops a line break that follows <pre>, so give it one of ours.
    shown = format_html('<pre class="text">\n{}</pre>', text[:LONGEST_BLOCK])
    if len(text) <= LONGEST_BLOCK:
        return shown
    return format_html("{}<p>{} more characters are not shown.</p>", shown, f"{len(text) - LONGEST_BLOCK:,}")


def difference(old: str, new: str) -> str:
    lines = hunks(old, new)
    if not lines:
        return "The text is the same."
    if len(lines) > MOST_DIFF_LINES:
        return f"A difference of over {MOST_DIFF_LINES:,} lines is not shown."
    kinds = {"+": "added", "-": "removed", "@": "hunk", " ": "same"}
    rows = format_html_join("", '<span class="{}">{}</span>', ((kinds[line[0]], line) for line in lines))
    return format_html('<pre class="text diff">{}</pre>', rows)


def badge(value: str, label: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', value, label or value)


def moment(value: datetime | None) -> str:
    return format_html('<time class="nowrap">{}</time>', f"{value:%Y-%m-%d %H:%M:%S}") if value else EMPTY


def decimal(value: float | None) -> str:
    """Without the noise in the last digits of a sum."""
    return EMPTY if value is None else f"{value:,.8f}".rstrip("0").rstrip(".")


def address(model: Any, page: str, *args: Any) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=[quote(arg) for arg in args])


def link(row: models.Model | None, text: str = "") -> str:
    """A link to a row's own page."""
    if row is None:
        return EMPTY
    return format_html('<a href="{}">{}</a>', address(row, "change", row.pk), text or excerpt(row, 40))


def list_link(model: type[models.Model], text: str, **filters: Any) -> str:
    """A link to a model's list, such as `list_link(Gate, "Gates", run=run.pk)`."""
    return format_html('<a href="{}?{}">{}</a>', address(model, "changelist"), urlencode(filters), text)


def links(*items: str) -> str:
    return format_html('<span class="links">{}</span>', format_html_join(" ", "{}", ((item,) for item in items)))


def legible(model: type[models.Model], name: Any, *, in_list: bool = False) -> Any:
    """A field's name, or a column that shows it better than Django does."""
    field = next((field for field in model._meta.fields if field.name == name), None)
    return name if field is None else _column(field, in_list)


@cache
def _column(field: models.Field, in_list: bool) -> Any:
    name = field.name
    show: Callable[[Any], str]
    if isinstance(field, models.DateTimeField):
        show = moment
    elif isinstance(field, models.TextField | models.JSONField):
        show = (lambda value: excerpt(as_text(value)) if value else EMPTY) if in_list else block
    elif isinstance(field, models.FloatField):
        show = decimal
    elif field.is_relation:
        show = link
    else:
        return name

    @admin.display(description=field.verbose_name, ordering=None if field.is_relation else name)
    def column(row: models.Model) -> str:
        return show(getattr(row, name))

    # Django finds the field's help text, and names the cell's class, by this.
    column.__name__ = name
    return column

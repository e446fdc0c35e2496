"""JSON values in the theater. Every text in them stays text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import mark_safe

from flows.workflow.outputs import as_text
from flows.workflow.toolbox import bars_approval
from knowledge.citations import Cited, Quote
from knowledge.templatetags.citations import citation_link

register = template.Library()
register.filter("as_json", as_text)
register.simple_tag(bars_approval)

DEEPEST = 6
# Characters that show as nothing, or turn the text around them. A person must see what they approve.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
)


@register.simple_tag(name="value")
def value_html(value: Any, quotes: Mapping[int, Quote] | None = None, depth: int = 0) -> str:
    """Objects and arrays as lists, with the citations in their texts as links."""
    if isinstance(value, str):
        cited = Cited(escape(value), quotes or {})
        html = cited.replace_markers(lambda marker: citation_link(marker, cited.quotes[marker]))
        return format_html('<span class="plain" dir="auto">{}</span>', mark_safe(html))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, [], {}):
        return mark_safe('<span class="muted">None</span>')
    if isinstance(value, dict) and depth < DEEPEST:
        rows = ((name, value_html(inner, quotes, depth + 1)) for name, inner in value.items())
        return format_html('<dl class="value">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", rows))
    if isinstance(value, list) and depth < DEEPEST:
        items = ((value_html(inner, quotes, depth + 1),) for inner in value)
        return format_html('<ol class="value">{}</ol>', format_html_join("", "<li>{}</li>", items))
    return format_html("{}", json.dumps(value, ensure_ascii=False))


@register.simple_tag
def arguments(values: dict[str, Any]) -> str:
    """Whole and exact."""
    if not values:
        return mark_safe('<p class="muted">No arguments.</p>')
    rows = ((_exact(name), _exact(value)) for name, value in values.items())
    listed = format_html_join("", '<dt>{}</dt><dd><pre class="argument">\n{}</pre></dd>', rows)
    return format_html('<dl class="value">{}</dl>', listed)


@register.filter
def gist(values: dict[str, Any]) -> str:
    """Of a call's arguments, for one line."""
    return ", ".join(_exact(value)[:200] for value in values.values())[:200]


def _exact(value: Any) -> str:
    text = value if isinstance(value, str) and value.strip() else as_text(value)
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)

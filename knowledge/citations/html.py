"""Cited text as HTML."""

import re
from collections.abc import Callable

from engine.slow import computing
from knowledge.citations import labels
from knowledge.citations.text import Cited, readable
from web import markdown

# Private-use characters carry the markers through the sanitiser, which keeps no ids or classes.
_OPEN, _CLOSE = "\U000f0000", "\U000f0001"
# Tags are passed over whole, with their attributes, and so is code.
_TAG_OR_MARK = re.compile(
    rf"<code>[^<{_OPEN}]*|{markdown.TAG}|{_OPEN}(?P<marker>\d{{1,9}}){_CLOSE}|{labels.pattern(*labels.KINDS)}"
)


def to_html(cited: Cited, marker_html: Callable[[int], str], render: Callable[[str], str] = markdown.render) -> str:
    """Safe if `marker_html` is. Each label becomes a span with the classes `verdict` and its kind."""

    def replace(found: re.Match[str]) -> str:
        if int(found["marker"] or -1) in cited.quotes:
            return marker_html(int(found["marker"]))
        kind = next((kind for kind in labels.KINDS if found[kind]), None)
        return f'<span class="verdict {kind}">{found[0]}</span>' if kind else found[0]

    text = Cited(cited.text.replace(_OPEN, ""), cited.quotes).replace_markers(lambda n: f"{_OPEN}{n}{_CLOSE}")
    html = render(readable(text))
    with computing():
        return _TAG_OR_MARK.sub(replace, html)

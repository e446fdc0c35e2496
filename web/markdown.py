"""Markdown from users and models, as HTML that can neither run a script nor load anything."""

import html
from functools import cache

import nh3
from markdown_it import MarkdownIt

from loopwright.markdown import in_proportion
from web.formatting import formatted

# A pattern for one tag of `render`'s output, whose attribute values are always in double quotes.
TAG = r'<(?:"[^"]*"|[^>"])*>'
UNFORMATTED = "<p><em>This text is too large to format, so it is shown as it was written.</em></p>"


@cache
def parser(*without: str) -> MarkdownIt:
    """Without the rules named: `parser("inline")` finds only the blocks. Use it by way of `web.formatting`."""
    # Raw HTML is shown as text. An image becomes a link, as loading it would tell its host who is reading.
    made = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    return made.use(in_proportion).disable(["image", *without])


def render(text: str) -> str:
    rendered = formatted(_render, text)
    return f"{UNFORMATTED}<pre>{html.escape(text, quote=False)}</pre>" if rendered is None else rendered


def _render(text: str) -> str:
    return nh3.clean(
        parser().render(text),
        tags=nh3.ALLOWED_TAGS - {"img", "map", "area"},
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
    )

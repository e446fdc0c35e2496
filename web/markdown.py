"""Markdown from users and models, as HTML that can neither run a script nor load anything."""

from functools import cache

import nh3
from markdown_it import MarkdownIt

# A pattern for one tag of `render`'s output, whose attribute values are always in double quotes.
TAG = r'<(?:"[^"]*"|[^>"])*>'


@cache
def parser() -> MarkdownIt:
    # Raw HTML is shown as text. An image becomes a link, as loading it would tell its host who is reading.
    return MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")


def render(text: str) -> str:
    return nh3.clean(
        parser().render(text),
        tags=nh3.ALLOWED_TAGS - {"img", "map", "area"},
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
    )

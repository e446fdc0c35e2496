"""A file's text as HTML: numbered lines, or Markdown whose links lead to the project's files."""

import html
import posixpath
import re
from urllib.parse import unquote, urlencode
from uuid import UUID

from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from engine.text.clean import clean
from projects.files.content import Text
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.paths import name_of
from projects.files.snapshot import Snapshot
from web import markdown

# Lexers are slow on generated and minified files, which are shown without colours.
LONGEST_HIGHLIGHTED = 200_000
LONGEST_HIGHLIGHTED_LINE = 2_000

_RELATIVE_LINK = re.compile(r'<a href="(?![a-zA-Z][\w+.-]*:|//|#)([^"]+)"')


def read(files: Snapshot, path: str) -> Text | None:
    """None for a binary file, and for a large one, which is not loaded."""
    return files.read(path).decoded if files.entries[path].size <= MAX_SOURCE_BYTES else None


def is_editable(text: Text | None) -> bool:
    """Whether a browser can send back every character that it was given."""
    return text is not None and clean(text.raw) == text.raw


def prose(text: str, generation_id: UUID, folder: str = "") -> str:
    """A relative link starts from the folder, and one that begins with a slash from the project's root."""

    def to_file(link: re.Match[str]) -> str:
        target, _, fragment = html.unescape(link[1]).partition("#")
        path = posixpath.normpath(posixpath.join("/", folder, unquote(target.partition("?")[0]))).lstrip("/")
        line = re.match(r"L(\d+)", fragment)
        query = urlencode({"path": path} | ({"line": line[1]} if line else {}))
        address = f"{reverse('generation-files', args=[generation_id])}?{query}{f'#{line[0]}' if line else ''}"
        return format_html('<a href="{}"', address)

    linked = _RELATIVE_LINK.sub(to_file, markdown.render(text))
    return format_html('<div class="prose" dir="auto">{}</div>', mark_safe(linked)) if text else ""


def highlighted(path: str, text: str) -> list[tuple[int, SafeString]]:
    lines = text.removesuffix("\n").split("\n") if text else []
    coloured = []
    if len(text) <= LONGEST_HIGHLIGHTED and max(map(len, lines), default=0) <= LONGEST_HIGHLIGHTED_LINE:
        coloured = _coloured(path, text)
    return list(enumerate(coloured if len(coloured) == len(lines) else map(escape, lines), 1))


def _coloured(path: str, text: str) -> list[SafeString]:
    try:
        lexer = get_lexer_for_filename(name_of(path), stripnl=False)
    except ClassNotFound:
        return []
    marked = highlight(text, lexer, HtmlFormatter(nowrap=True, classprefix="t-"))
    return [mark_safe(line) for line in marked.removesuffix("\n").split("\n")]

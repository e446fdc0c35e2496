"""The tags of Helm, Jinja, ERB and their like, which make a file invalid until they are filled in."""

import re
from collections.abc import Callable

from projects.code.problems import Doubt

# GitHub's ${{ … }} is plain YAML, and {{"a": 1}} is JSON with a slip.
_TAG = (
    r"""(?:(?<!\$)\{\{(?!\s*+"[^"\n]{0,500}"\s*:)(?:(?!\{\{).){1,500}?\}\}"""
    r"|\{%.{1,500}?%\}|\{#.{1,500}?#\}|<%.{1,500}?%>|%\{ [^{}\n]{1,500}\})"
)
_TAG_LINE = re.compile(rf"(?ms)^[ \t]*+(?:(?>{_TAG})[ \t]*+)++$")
# With the values that envsubst, Maven and CMake fill in.
_TAG_OR_VALUE = re.compile(_TAG + r"|\$\{[^{}\n]{1,500}\}|@[\w.-]{1,100}@")
# In code, doubled braces are more often a slip than a tag.
IN_CODE = re.compile(r"\{%-? +\w+ |<%[=_-]? |\{\{ *cookiecutter\.")


def template_doubt(text: str, parses: Callable[[str], bool]) -> Doubt | None:
    """For a text that does not parse. None if tags cannot be why."""
    bare, tag_lines = _TAG_LINE.subn("", text)
    if any(parses(filled) for filled in {_TAG_OR_VALUE.sub(filler, bare) for filler in ("0", "x", "")} - {text}):
        return Doubt.DIALECT
    # What such a line puts in or leaves out cannot be known.
    return Doubt.TEMPLATE if tag_lines or "{{- " in text else None

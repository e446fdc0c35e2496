"""Cited text as a file to hand over. The server writes the references: each source once, by section and page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from engine.errors import TooLarge
from knowledge.citations.html import to_html
from knowledge.citations.references import references, with_references
from knowledge.citations.text import Cited, escape_markdown
from knowledge.wording import ENGLISH, Wording
from web.formatting import FILE_SECONDS, MEMORY_BYTES, formatted_file


@dataclass(frozen=True)
class Export:
    title: str  # Heads the text, unless that begins with a title of its own.
    cited: Cited
    wording: Wording = ENGLISH
    urls: Mapping[str, str] = field(default_factory=dict)  # By source id.
    notices: Sequence[str] = ()  # What a reader must know first, such as that the text is out of date.

    def file(self, extension: str, *, quotes: bool = False) -> str | bytes:
        if extension == "docx":
            return self.docx()
        return self.html(quotes=quotes) if extension == "html" else self.markdown(quotes=quotes)

    def markdown(self, *, quotes: bool = False) -> str:
        return with_references(self._whole(), self.wording, self.urls, quotes=quotes)

    def html(self, *, quotes: bool = False) -> str:
        """One file with no script. A marker shows its quote when it is clicked, and with `quotes` all are listed."""
        cited = self._whole()
        body = to_html(cited, lambda marker: format_html('<a class="cite" href="#ref-{0}">[{0}]</a>', marker))
        # No marker begins a line.
        body = body.replace(' <a class="cite"', '&nbsp;<a class="cite"').replace(
            '</a><a class="cite"', '</a>&NoBreak;<a class="cite"'
        )
        listed = references(cited, self.wording, self.urls)
        context = {"export": self, "body": mark_safe(body), "references": listed, "with_quotes": quotes}
        return render_to_string("knowledge/export.html", context)

    def docx(self) -> bytes:
        from knowledge.citations.exports.word import to_docx

        file = formatted_file(partial(to_docx, self.title, self._whole(), self.wording, dict(self.urls)))
        if file is None:
            limits = f"{FILE_SECONDS} seconds and {MEMORY_BYTES // 2**20} MB of memory"
            raise TooLarge(f"This text cannot be made a Word file within {limits}. Export it as HTML or Markdown.")
        return file

    def _whole(self) -> Cited:
        title, _, text = self.cited.text.partition("\n")
        if not title.startswith("# "):
            title, text = f"# {escape_markdown(self.title)}", self.cited.text
        notices = (f"> {escape_markdown(notice)}" for notice in self.notices)
        return Cited("\n\n".join([title, *notices, text.strip("\n")]), self.cited.quotes)

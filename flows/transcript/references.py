from flows.models import Message
from knowledge.citations import escape_markdown
from knowledge.citations.references import fenced_query, place_of
from knowledge.wording import ENGLISH


def references(message: Message) -> str:
    """Its doubts and its quotes, as Markdown."""
    lines = [f"> - {' '.join(doubt.split())}" for doubt in message.doubts]
    for marker, quote in sorted(message.cited.quotes.items()):
        place = ", ".join(filter(None, [quote.source_title, place_of(quote, ENGLISH)]))
        if quote.query:
            lines += [f"> - [{marker}] {escape_markdown(place)}:", *(f">   {line}" for line in fenced_query(quote))]
        else:
            lines.append(f"> - [{marker}] {escape_markdown(place)}: “{escape_markdown(quote.quote)}”")
    return "\n".join(lines)


def with_references(message: Message) -> str:
    return "\n\n".join(filter(None, [message.content, references(message)]))

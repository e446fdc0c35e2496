from flows.models import Message
from knowledge.citations import escape_markdown
from knowledge.citations.references import place_of
from knowledge.wording import ENGLISH


def references(message: Message) -> str:
    """Its quotes, as Markdown."""
    lines = []
    for marker, quote in sorted(message.cited.quotes.items()):
        place = ", ".join(filter(None, [quote.source_title, place_of(quote, ENGLISH)]))
        lines.append(f"> - [{marker}] {escape_markdown(place)}: “{escape_markdown(quote.quote)}”")
    return "\n".join(lines)


def with_references(message: Message) -> str:
    return "\n\n".join(filter(None, [message.content, references(message)]))

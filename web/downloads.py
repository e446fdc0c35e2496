from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify


def download(content: str | bytes, content_type: str, *, title: str, extension: str) -> HttpResponse:
    """A file to save, named after any text. A browser never runs it."""
    name = slugify(title, allow_unicode=True)[:60].strip("-") or "loopwright"
    headers = {
        "Content-Disposition": content_disposition_header(True, f"{name}.{extension}"),
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return HttpResponse(content, content_type=content_type, headers=headers)

"""Finds web pages through a SearXNG server and reads them."""

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel, ValidationError

from engine.text.clean import clean
from knowledge import limits
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.fetch import fetch

PAGES_PER_QUERY = 5
QUERY_CHARACTERS = 400


class _Hit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _Answer(BaseModel):
    results: list[_Hit]
    unresponsive_engines: list[list[str]] = []


@dataclass(frozen=True)
class Found:
    documents: list[Document]
    problems: list[str]


def search_web(
    server: str, query: str, *, known: Collection[str] = (), allow: Sequence[str] = (), user: UUID | None = None
) -> Found:
    """Read the best pages for a query, except `known` URLs. A page that cannot be read gives its search excerpt."""
    hits = {clean(hit.url): hit for hit in _ask(server, query) if hit.url and _is_page(hit.url)}
    urls = [url for url in list(hits)[:PAGES_PER_QUERY] if url not in known]
    with ThreadPoolExecutor(PAGES_PER_QUERY) as pool:
        downloads = [pool.submit(fetch, url, allow=allow, user=user) for url in urls]
    found = Found([], [])
    for url, download in zip(urls, downloads, strict=True):
        try:
            found.documents.append(download.result())
        except Unreadable as error:
            found.problems.append(str(error))
            if excerpt := clean(hits[url].content or "").strip():
                title = clean(hits[url].title or url)[: limits.TITLE_CHARACTERS - 20]
                found.documents.append(Document(excerpt, "excerpt", f"{title} (search excerpt)", url=url))
    return found


def _is_page(url: str) -> bool:
    return url.startswith(("http://", "https://")) and len(url) <= limits.URL_CHARACTERS


def _as_words(query: str) -> str:
    """SearXNG takes a word that begins with < as a timeout, with : as a language, and with ! as an engine."""
    return re.sub(r"(?<!\S)<(?=\d)", "< ", re.sub(r"(?<!\S)[!:]+(?!=)", "", query))


def _ask(server: str, query: str) -> list[_Hit]:
    import httpx2

    # The operator chose this server, so it may be a private one.
    address = server.rstrip("/").removesuffix("/search") + "/search"
    try:
        response = httpx2.get(
            address,
            params={"q": _as_words(query)[:QUERY_CHARACTERS], "format": "json"},
            timeout=limits.FETCH_SECONDS,
            follow_redirects=True,
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unreadable(f"Cannot reach SearXNG ({type(error).__name__}). Check LOOPWRIGHT_SEARXNG_URL.") from error
    if response.status_code == 403:
        raise Unreadable("SearXNG refused the search. Add json to search.formats in its settings.yml.")
    if not response.is_success:
        raise Unreadable(f"SearXNG answered {response.status_code} {response.reason_phrase}.")
    try:
        answer = _Answer.model_validate_json(response.content)
    except ValidationError as error:
        raise Unreadable("SearXNG did not answer with search results. Check LOOPWRIGHT_SEARXNG_URL.") from error
    if not answer.results and answer.unresponsive_engines:
        causes = ", ".join(": ".join(engine) for engine in answer.unresponsive_engines)
        raise Unreadable(f"SearXNG's engines did not answer ({causes}).")
    return answer.results

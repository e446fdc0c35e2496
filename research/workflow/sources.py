"""The steps that get a session's sources ready: web searches, and the wait for their index."""

from functools import partial

from channels.db import database_sync_to_async
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.http import Http404

from engine.errors import Refused
from engine.events import Warned, emit
from engine.llm.errors import GiveUp
from engine.models import StepKind
from engine.workflow import Result, Step, Work, make_key
from knowledge.actions import add_source
from knowledge.readers.document import Unreadable
from knowledge.readers.searxng import Found, search_web
from knowledge.reading import Shelf
from knowledge.search.readiness import wait_until_indexed
from knowledge.search.stored import Search, searching
from research.models import ResearchSession


def shelf_of(session: ResearchSession) -> Shelf:
    return Shelf(session.run.owner_id, session.batch_id, session.sources.all(), "research")


def require_sources(session: ResearchSession) -> None:
    if not (session.web_search or session.sources.exists()):
        raise GiveUp("This research's sources were deleted. Add others to its batch, and refresh.")


def needs_web_search(session: ResearchSession, query: str) -> bool:
    return session.web_search and query not in session.web_queries


def web_step(session: ResearchSession, query: str) -> Step:
    work, save = Work(partial(_search_web, session, query)), partial(_save_pages, session, query)
    title = f"Search the web: {query}"
    return Step("web_search", make_key("web", query), lambda: work, save, title, kind=StepKind.SEARCH)


def index_step(session: ResearchSession) -> Step:
    key = f"index:{session.refreshes}" if session.refreshes else "index"
    work, save = Work(partial(_index, session)), partial(_save_index, session)
    return Step("index", key, lambda: work, save, "Index the sources", kind=StepKind.SEARCH)


def _search_web(session: ResearchSession, query: str) -> Found:
    if not settings.SEARXNG_URL:
        raise GiveUp("This session searches the web. Set LOOPWRIGHT_SEARXNG_URL, then retry.")
    known = {url for sources in (session.sources, session.taken_out) for url in sources.values_list("url", flat=True)}
    try:
        return search_web(settings.SEARXNG_URL, query, known=known, allow=settings.FETCH_ALLOW)
    except Unreadable as error:
        raise GiveUp(str(error)) from error


def _save_pages(session: ResearchSession, query: str, result: Result) -> None:
    found: Found = result.value
    problems, before = list(found.problems), session.sources.count()
    for document in found.documents:
        try:
            source = add_source(batch=session.batch, user=session.run.owner, document=document)
        except Refused as error:
            problems.append(error.message)
            continue
        except (PermissionDenied, Http404):
            problems.append("The batch is no longer shared with this research's owner to edit, so no page was added.")
            break
        if not session.taken_out.filter(id=source.id).exists():
            session.sources.add(source)
    if session.sources.count() > before:  # A table has a row for each.
        session.steps.exclude(columns=[]).update(news=F("news") + 1)
    for problem in problems:
        emit(session.run, Warned(problem))
    session.web_queries.append(query)
    session.save(update_fields=["web_queries"])
    result.log.output = "\n".join(document.url for document in found.documents)


async def _index(session: ResearchSession) -> tuple[int, str]:
    notice = await wait_until_indexed(session.batch_id)
    count = database_sync_to_async(searching, thread_sensitive=False)
    return await count(session.sources.all(), Search.count), notice


def _save_index(session: ResearchSession, result: Result) -> None:
    passages, notice = result.value
    session.indexed = True
    session.save(update_fields=["indexed"])
    result.log.output = f"Passages: {passages:,}"
    if notice:
        emit(session.run, Warned(notice))

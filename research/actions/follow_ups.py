"""Questions about a session, and suggested rewrites. Each is a step of its run, and changes nothing else."""

from collections.abc import Callable

from engine.actions import command, take_edit
from engine.errors import BadInput, Conflict
from engine.events import QuestionAsked, emit
from research import limits
from research.access import RESEARCH
from research.actions.changes import drop_stopped_requests, require_approval, require_plan, require_revision
from research.actions.selections import read_version
from research.events import SuggestionAsked
from research.models import FollowUp, ResearchSession
from research.sheet import Sheet
from research.sheet.selections import Selection, parse_phase_key
from web.access import Verb
from web.models import User


def ask(*, session: ResearchSession, user: User, question: str) -> FollowUp:
    def make(sheet: Sheet) -> FollowUp:
        require_approval(sheet)
        if sheet.session.follow_ups.filter(kind=FollowUp.Kind.QUESTION).count() >= limits.QUESTIONS:
            raise Conflict(f"One research takes up to {limits.QUESTIONS} questions. Start another on the same batch.")
        return FollowUp(kind=FollowUp.Kind.QUESTION, request=question)

    return _follow_up(session, user, make)


def suggest(
    *,
    session: ResearchSession,
    user: User,
    phase_key: str,
    selection: Selection,
    instruction: str,
    revision: int | None = None,
    version: int | None = None,
) -> FollowUp:
    def make(sheet: Sheet) -> FollowUp:
        require_plan(sheet)
        require_revision(sheet, revision)
        document, current = read_version(sheet, parse_phase_key(phase_key), version)
        selection.check(document.text)
        if not selection.text.strip():
            raise BadInput("Select the text to rewrite.", field="selected_text")
        return FollowUp(
            kind=FollowUp.Kind.SUGGESTION,
            request=instruction,
            document={"text": document.text, "citations": document.citations},
            selection={
                "phase_key": phase_key,
                "selected_range": {"start": selection.start, "end": selection.end},
                "selected_text": selection.text,
                "revision": sheet.session.revision,
                "version": current,
            },
        )

    return _follow_up(session, user, make)


def _follow_up(session: ResearchSession, user: User, make: Callable[[Sheet], FollowUp]) -> FollowUp:
    RESEARCH.find(user, session.pk, Verb.EDIT)
    with command(session.pk, user) as run:
        sheet = Sheet.load(run)
        follow_up = make(sheet)
        drop_stopped_requests(sheet, only_pinned=False)
        if sheet.is_stopped and sheet.has_work:
            raise Conflict(f"This research is {run.status} with steps left, which this would restart. Retry it first.")
        follow_up.session, follow_up.author = sheet.session, user
        follow_up.save()
        is_question = follow_up.kind == FollowUp.Kind.QUESTION
        emit(run, QuestionAsked(follow_up.request) if is_question else SuggestionAsked(follow_up.id))
        take_edit(run)
    return follow_up

from engine.actions import command, start_child
from engine.errors import BadInput
from engine.events import emit
from engine.ids import new_id
from engine.workflow import Child
from research.access import RESEARCH
from research.actions.changes import require_plan, require_revision
from research.actions.selections import read_version
from research.events import SuggestionAsked
from research.models import ResearchSession, Suggestion
from research.sheet import Sheet
from research.sheet.selections import Selection, parse_phase_key
from web.access import Verb
from web.models import User


def suggest(
    *,
    session: ResearchSession,
    user: User,
    phase_key: str,
    selection: Selection,
    instruction: str,
    revision: int | None = None,
    version: int | None = None,
) -> Suggestion:
    """Start a child run that rewrites the selection, and changes nothing."""
    RESEARCH.find(user, session.pk, Verb.EDIT)
    with command(session.pk, user) as run:
        sheet = Sheet.load(run)
        require_plan(sheet)
        require_revision(sheet, revision)
        document, current = read_version(sheet, parse_phase_key(phase_key), version)
        selection.check(document.text)
        if not selection.text.strip():
            raise BadInput("Select the text to rewrite.", field="selected_text")
        inputs = {
            "instruction": instruction,
            "document": {"text": document.text, "citations": document.citations},
            "selection": {
                "phase_key": phase_key,
                "selected_range": {"start": selection.start, "end": selection.end},
                "selected_text": selection.text,
                "revision": sheet.session.revision,
                "version": current,
            },
        }
        model = sheet.session.phase_models.get("report", "")
        child = start_child(run, f"suggestion.{new_id()}", Child(Suggestion.KIND, instruction, inputs, model))
        emit(run, SuggestionAsked(child.id))
    return child.suggestion

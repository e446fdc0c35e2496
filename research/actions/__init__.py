"""Every write that a person asks for."""

from research.actions.documents import apply_selection, read_document
from research.actions.edits import (
    Edited,
    StepEdit,
    add_step,
    delete_step,
    edit_report,
    edit_steps,
    refresh_sources,
    rerun_report,
    rerun_step,
)
from research.actions.sessions import start_research

__all__ = [
    "Edited",
    "StepEdit",
    "add_step",
    "apply_selection",
    "delete_step",
    "edit_report",
    "edit_steps",
    "read_document",
    "refresh_sources",
    "rerun_report",
    "rerun_step",
    "start_research",
]

"""Every write that a person asks for."""

from research.actions.cells import edit_report, rerun
from research.actions.changes import Edited
from research.actions.selections import apply_selection, read_document
from research.actions.sessions import start_research
from research.actions.sources import find_arrivals, refresh_research, take_in_sources, take_out_source
from research.actions.steps import StepEdit, add_step, delete_step, edit_steps, restore_version
from research.actions.suggestions import suggest

__all__ = [
    "Edited",
    "StepEdit",
    "add_step",
    "apply_selection",
    "delete_step",
    "edit_report",
    "edit_steps",
    "find_arrivals",
    "read_document",
    "refresh_research",
    "rerun",
    "restore_version",
    "start_research",
    "suggest",
    "take_in_sources",
    "take_out_source",
]

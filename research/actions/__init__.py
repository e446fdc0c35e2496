"""Every write that a person asks for. Callers have checked that the user may reach the batch or session."""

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
from research.actions.sources import (
    add_source,
    create_batch,
    delete_batch,
    delete_source,
    read_file,
    read_text,
    read_url,
    rename_batch,
)

__all__ = [
    "Edited",
    "StepEdit",
    "add_source",
    "add_step",
    "apply_selection",
    "create_batch",
    "delete_batch",
    "delete_source",
    "delete_step",
    "edit_report",
    "edit_steps",
    "read_document",
    "read_file",
    "read_text",
    "read_url",
    "refresh_sources",
    "rename_batch",
    "rerun_report",
    "rerun_step",
    "start_research",
]

"""Every write to flows, roles and sessions."""

from flows.actions.library import (
    bundled_flow,
    change_flow,
    delete_flow,
    delete_role,
    ensure_library,
    save_flow,
    save_role,
)
from flows.actions.sessions import branch_session, run_next_step, start_session
from flows.workflow.needs import check_tool_names

__all__ = [
    "branch_session",
    "bundled_flow",
    "change_flow",
    "check_tool_names",
    "delete_flow",
    "delete_role",
    "ensure_library",
    "run_next_step",
    "save_flow",
    "save_role",
    "start_session",
]

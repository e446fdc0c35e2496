"""Every write that a person asks for."""

from projects.actions.checkouts import Sync, prepare_sync, sync_checkout
from projects.actions.merging import Merge, merge_version, prepare_merge, preview_merge
from projects.actions.projects import change_project, delete_project
from projects.actions.requests import ask_about, generate_project, iterate_project
from projects.actions.reverting import Revert, prepare_revert, revert_version
from projects.actions.reviews import prepare_review, review_version
from projects.actions.rewinding import change_checks, rewind
from projects.actions.uploads import Upload, edit_files, import_project, prepare_edit, prepare_import

__all__ = [
    "Merge",
    "Revert",
    "Sync",
    "Upload",
    "ask_about",
    "change_checks",
    "change_project",
    "delete_project",
    "edit_files",
    "generate_project",
    "import_project",
    "iterate_project",
    "merge_version",
    "prepare_edit",
    "prepare_import",
    "prepare_merge",
    "prepare_revert",
    "prepare_review",
    "prepare_sync",
    "preview_merge",
    "revert_version",
    "review_version",
    "rewind",
    "sync_checkout",
]

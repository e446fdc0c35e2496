"""A project's versions: how their files are stored, and how their branches part and meet."""

from projects.versions.store import (
    Draft,
    describe_draft,
    describe_merge,
    describe_review,
    files_of,
    lineage,
    load_files,
    lock_project,
    make_version,
    manifest_of,
    parent_files,
    store_draft,
    store_files,
)

__all__ = [
    "Draft",
    "describe_draft",
    "describe_merge",
    "describe_review",
    "files_of",
    "lineage",
    "load_files",
    "lock_project",
    "make_version",
    "manifest_of",
    "parent_files",
    "store_draft",
    "store_files",
]

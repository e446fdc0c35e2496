"""Which untracked files a piece of work may see, and the check that its edits show it no password."""

from collections.abc import Mapping

from projects.context.conventions import CONVENTIONS
from projects.context.veil import MASK, file_with_masks, named_among, passwords_of, with_masks
from projects.edits.apply import Edit
from projects.edits.operations import BadReply
from projects.files.paths import name_of
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions.untracked import handed_down


def withheld_from(generation: Generation, words: str, files: Snapshot, merged_moves: Mapping[str, str]) -> set[str]:
    """The untracked files that the person's words do not name, and the model has not asked to read."""
    untracked = set(handed_down(generation) or ())
    untracked |= {new for old, new in merged_moves.items() if old in untracked}
    if not untracked:
        return untracked
    opened = {*generation.include_paths, *(path for reads in generation.reads for path, _ in reads)}
    opened |= {path for path in untracked if name_of(path) in CONVENTIONS}
    opened |= named_among(untracked, words, files.entries.keys() - untracked)
    opened |= {new for old, new in generation.renames.items() if old in opened}
    return untracked - opened


def refuse_bare_passwords(reply: str, files: Snapshot, edit: Edit) -> None:
    """Not every file's settings are masked: a test's are not. There, a mask of the reply must not become a password."""
    masks = set(MASK.findall(reply))
    for path, file in edit.changes.items() if masks else ():
        shown = file_with_masks(path, (file and file.text) or "")
        hidden = with_masks(shown, passwords_of(files))
        if any(hidden.count(mask) > shown.count(mask) for mask in masks):
            raise BadReply(f"{path} would hold a password in plain sight. Read it from an environment variable.")

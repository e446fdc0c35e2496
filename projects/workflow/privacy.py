"""Which untracked files a piece of work may see, and the check that its edits show it no password."""

from collections.abc import Mapping

from projects.context.conventions import CONVENTIONS
from projects.context.veil import MASK, file_with_masks, named_among, passwords_of, real_passwords_of, with_masks
from projects.edits.apply import Edit
from projects.edits.operations import BadReply
from projects.files.paths import is_test, name_of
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
    """A mask may become its password where that marks it as one, or in a file that has it and still hides it."""
    masks, origins = set(MASK.findall(reply)), {new: old for old, new in edit.renames.items()}
    if not masks:
        return
    still_marked = real_passwords_of(files.changed(edit.changes))
    for path, file in edit.changes.items():
        before = files.read(old).text if (old := origins.get(path, path)) in files else None
        # A test may lose its last mark, or a model could not delete the line that has it.
        allowed = real_passwords_of(files) if is_test(path) else still_marked
        shown = file_with_masks(path, (file and file.text) or "", [each for each in allowed if each in (before or "")])
        hidden = with_masks(shown, passwords_of(files))
        if bare := [mask for mask in masks if hidden.count(mask) > shown.count(mask)]:
            raise BadReply(
                f"{bare[0]} only stands for a password, which {path} would hold in plain sight. "
                "Read it from an environment variable or, in a test, make one up."
            )

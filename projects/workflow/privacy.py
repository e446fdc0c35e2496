"""Which untracked files a piece of work may see, and the check that it writes no mask into a file."""

import re
from collections.abc import Mapping

from loopwright import secrets
from projects.context.conventions import CONVENTIONS
from projects.context.veil import MASK, named_among
from projects.edits.apply import Edit
from projects.edits.operations import Refused
from projects.files.paths import name_of
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions.untracked import handed_down

# The second is what a command's output has in a password's place.
_ANY_MASK = re.compile(rf"{MASK.pattern}|(?<=:){re.escape(secrets.MASK)}(?=@)")


def withheld_from(generation: Generation, words: str, files: Snapshot, merged_moves: Mapping[str, str]) -> set[str]:
    """The untracked files that the person's words do not name, and the model has not asked to read."""
    untracked = set(handed_down(generation) or ())
    untracked |= {new for old, new in merged_moves.items() if old in untracked}
    opened = {*generation.include_paths, *(path for reads in generation.reads for path, _ in reads)}
    opened |= {path for path in untracked if name_of(path) in CONVENTIONS}
    opened |= named_among(untracked, words, files.entries.keys() - untracked)
    opened |= {new for old, new in generation.renames.items() if old in opened}
    return untracked - opened


def refuse_masks(reply: str, files: Snapshot, edit: Edit) -> None:
    """`reply` has had its masks taken off. Any that is left would be written in place of a password."""
    left, origins = set(_ANY_MASK.findall(reply)), {new: old for old, new in edit.renames.items()}
    for path, file in edit.changes.items() if left else ():
        old = files.read(origin).text if (origin := origins.get(path, path)) in files else ""
        for mask in sorted(left):
            if file and mask in (file.text or "") and mask not in (old or ""):
                raise Refused(
                    f"{path} would hold {mask}, which only stands for a password. Use only the masks that the files "
                    "show, each as the password of a URL. Anywhere else, read it from an environment variable."
                )

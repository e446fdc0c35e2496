"""Two wordings of a refusal: one for the model, and one for the people who watch."""

import re
from collections.abc import Collection, Sequence

from projects.edits.operations import Operation, Refused, Replace
from projects.files.snapshot import Snapshot

# Small models often cannot copy lines into a SEARCH block, and can write out a file of this size.
SHORT_FILE_BYTES = 3_000


def for_people(refusal: Refused) -> str:
    """Each reason's first sentence says what is wrong. The rest tells the model what to do."""
    firsts = (re.split(r"(?<=\.) (?=[A-Z])|:?\n", reason, maxsplit=1)[0].rstrip(".") for reason in refusal.reasons)
    return " ".join(f"{sentence}." for sentence in dict.fromkeys(firsts))


def with_a_way_out(
    refusal: Refused, files: Snapshot, operations: Sequence[Operation], seen: Collection[str]
) -> Refused:
    """Offers the other form of edit for the short files that the refused blocks were for."""
    paths = dict.fromkeys(operation.path for operation in operations if isinstance(operation, Replace))
    short = [path for path in paths if path in files and path in seen and files.entries[path].size <= SHORT_FILE_BYTES]
    if not short:
        return refusal
    advice = (
        f"Instead of blocks, you can give all of {' and '.join(short)} with the change made: "
        "its path alone on a line, then a fence with every line of the file."
    )
    return Refused(*refusal.reasons[:-1], f"{refusal.reasons[-1]}\n\n{advice}")

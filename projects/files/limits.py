"""How much a project may hold."""

MEGABYTE = 1024 * 1024

MAX_FILES = 50_000
MAX_PROJECT_BYTES = 512 * MEGABYTE
MAX_FILE_BYTES = 200 * MEGABYTE
# Counts what an import leaves out too: a zip with its node_modules has many more entries than its project has files.
MAX_ARCHIVE_ENTRIES = 300_000
MAX_JSON_BYTES = 100 * MEGABYTE
MAX_PATH_BYTES = 1_000
MAX_NAME_BYTES = 255
MAX_IGNORE_RULES = 5_000
MAX_IGNORE_SECONDS = 20
MAX_INCLUDED = 500
# A larger file is stored and returned like any other, but not searched, checked or edited by a model.
MAX_SOURCE_BYTES = 2 * MEGABYTE
# Past this much of one project, files are not reviewed and are found by their paths alone. A model can still edit them.
MAX_STUDIED_BYTES = 32 * MEGABYTE


class BadFiles(ValueError):
    """Files that cannot be part of a project. The message says why."""


class TooLarge(BadFiles):
    """Files past one of the limits."""


def check_sizes(sizes: dict[str, int]) -> None:
    if len(sizes) > MAX_FILES:
        raise TooLarge(f"That makes {len(sizes):,} files, and a project holds up to {MAX_FILES:,}.")
    for path, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise TooLarge(f"{path} is larger than {MAX_FILE_BYTES // MEGABYTE} MB, the most that one file may be.")
    if (total := sum(sizes.values())) > MAX_PROJECT_BYTES:
        raise TooLarge(
            f"The files come to {total // MEGABYTE:,} MB, and a project holds up to {MAX_PROJECT_BYTES // MEGABYTE} MB."
        )

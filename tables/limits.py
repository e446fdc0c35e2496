"""Every limit on a table."""

ROWS = 10_000
COLUMNS = 50  # Those that are asked or played.
INPUTS = 50  # The fields of given rows.
NAME_CHARACTERS = 100
ASK_CHARACTERS = 10_000
CHOICES = 100
VALUE_CHARACTERS = 100_000  # Of a value that a person gives.
FILE_BYTES = 32 * 1024 * 1024
QUOTES = 8  # Of one answer. A long source's parts each give one.
CACHED_ROWS = 500  # A larger table outlasts a provider's cache, so a column that is added would find little there.
REPAIRS = 2  # Of an answer that lacks its quotes, its type or its figures. Then its cell fails.
SESSIONS_AT_ONCE = 16
FAILURES_IN_A_ROW = 20  # Then the table pauses, since the fault is hardly the rows'.

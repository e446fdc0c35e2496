import random
import time
from uuid import UUID

# Ids are no secrets. A generator of our own keeps them apart when other code seeds the shared one.
_random = random.Random()


def new_id() -> UUID:
    """A version 7 UUID. These sort by time, so inserts land at the end of an index and lists can page by id."""
    milliseconds, rest = divmod(time.time_ns(), 1_000_000)
    fraction = rest * 4096 // 1_000_000
    return UUID(int=milliseconds << 80 | 7 << 76 | fraction << 64 | 2 << 62 | _random.getrandbits(62))

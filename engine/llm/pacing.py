"""With hundreds of streams open, reads each one less often and so in larger pieces.

A read from a socket costs far more than the few tokens that it brings. Once reads fill the event loop, everything else
waits behind them, the next request included.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator

from engine.llm.protocols import Exchange

UNPACED_STREAMS = 100
REST_PER_STREAM = 0.001
LONGEST_REST = 0.4
# A chunk that comes quicker than this was already in memory.
_READ_SECONDS = 0.001

_open = 0


async def paced(chunks: AsyncIterator[bytes], exchange: Exchange) -> AsyncGenerator[bytes, None]:
    global _open
    _open += 1
    try:
        asked, rested = time.monotonic(), False
        async for chunk in chunks:
            caught_up = not rested and time.monotonic() - asked > _READ_SECONDS
            yield chunk
            rested = caught_up and _open > UNPACED_STREAMS and not exchange.finish
            if rested:
                await asyncio.sleep(min((_open - UNPACED_STREAMS) * REST_PER_STREAM, LONGEST_REST))
            asked = time.monotonic()
    finally:
        _open -= 1

"""Tasks that run beside a command's own work."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

logger = logging.getLogger(__name__)


def in_background(work: Coroutine[Any, Any, None], loop: asyncio.AbstractEventLoop | None = None) -> asyncio.Task[None]:
    """asyncio reports a task's error only as the task is collected, and a command keeps its tasks until it ends."""

    def report(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            name = getattr(work, "__qualname__", work)
            logger.error("%s failed, and will not run again until a restart.", name, exc_info=error)

    task = asyncio.ensure_future(work, loop=loop)
    task.add_done_callback(report)
    return task

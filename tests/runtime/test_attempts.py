import errno

import pytest

from engine.errors import Conflict
from engine.llm.errors import TryAgain
from engine.models import Run
from engine.runtime.attempts import Attempt
from engine.workflow import Step


@pytest.mark.parametrize(
    ("error", "level", "has_traceback"),
    [(Conflict("These files were replaced."), "WARNING", False), (KeyError("a bug"), "ERROR", True)],
)
def test_only_a_bug_in_a_step_is_logged_with_its_traceback(caplog, error, level, has_traceback):
    attempt = Attempt(Run(), Step("repair", "key", None, None), None, {}, 0)
    attempt.fail(error)
    [record] = caplog.records
    assert (attempt.error, record.levelname, bool(record.exc_info)) == (error, level, has_traceback)


def test_a_step_that_meets_a_full_disk_waits_for_room(caplog):
    attempt = Attempt(Run(), Step("test", "key", None, None), None, {}, 0)
    attempt.fail(OSError(errno.ENOSPC, "No space left on device"))
    assert isinstance(attempt.error, TryAgain) and attempt.error.after and not caplog.records[0].exc_info

"""A run may be deleted while a step reads its rows."""

from engine.models import StepExecutionLog
from tests.support.flows import start, straight
from tests.support.leases import answered, lease_here


def test_a_row_that_is_gone_is_logged_as_a_change_and_not_as_a_fault(local_api, caplog):
    attempt = answered(lease_here(start(local_api, straight(1))))
    attempt.fail(StepExecutionLog.DoesNotExist("It is gone."))
    [record] = [record for record in caplog.records if record.name == "engine.runtime.attempts"]
    assert (record.levelname, record.exc_info) == ("WARNING", None) and attempt.error

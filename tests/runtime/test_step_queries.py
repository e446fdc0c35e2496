"""How often four steps in the middle of a run read the database, each from its prompt to the listing of the next."""

import re

import pytest
from django.db import connection

from engine.llm import Reply, ToolCall
from engine.workflow import Call
from research.models import ResearchSession
from tests.benchmarks import workloads
from tests.support.leases import lease_here

STEPS, COUNTED = 20, 4
# PostgreSQL's own lock on blobs, and what all runs together read once a second.
ASIDE = re.compile(r"pg_advisory|spendingcap|webhook")


class Edits(workloads.Change):
    def reply(self, request, number):
        arguments = {"path": f"new/{number}.txt", "text": self.text(number)}
        return Reply("", workloads.USAGE, tool_calls=(ToolCall(str(number), "write", arguments),))


def play(lease, workload, count):
    for _ in range(count):
        [attempt] = lease.advance(set(), {}, check=False, draining=False).start
        if isinstance(task := attempt._prepare(), Call):
            attempt.reply = workload.reply(task, lease.run.calls + 1)
            attempt.sent, attempt.usage = True, attempt.reply.usage
            attempt._check(task, attempt.reply)
        else:
            attempt.value = task.do()
        lease.commit(attempt)
        assert attempt.log.outcome == "succeeded", attempt.log.error


@pytest.mark.parametrize(
    ("kind", "most"),
    [(workloads.Flow, 4), (workloads.Plan, 15), (workloads.Change, 8), (Edits, 22), (workloads.Research, 68)],
)
def test_a_step_reads_only_what_it_must(user, kind, most):
    workload = kind(user, STEPS)
    run = workload.start()
    ResearchSession.objects.filter(run=run).update(indexed=True)
    lease = lease_here({"id": run.id})
    play(lease, workload, 2 * COUNTED)
    reads = []

    def note(execute, sql, *more):
        if sql.startswith("SELECT") and not ASIDE.search(sql):
            reads.append(sql)
        return execute(sql, *more)

    with connection.execute_wrapper(note):
        play(lease, workload, COUNTED)
    assert 0 < len(reads) <= most

"""Drives a run's lease from the test's own process, one call at a time."""

from django.db import transaction

from engine.llm import Reply, Usage
from engine.models import Run
from engine.runtime.leases import Lease, extend_leases


def lease_here(session):
    with transaction.atomic():
        Run.objects.filter(id=session["id"]).update(status="queued", pause_reason="", allowance=None)
        extend_leases([session["id"]])
        return Lease.take([Run.objects.get(id=session["id"])])[0]


def answered(lease, text="text"):
    [attempt] = lease.advance(set(), {}, check=False, draining=False).start
    attempt._prepare()
    attempt.sent, attempt.usage = True, Usage(1, 1)
    attempt.reply = Reply(text, attempt.usage)
    return attempt

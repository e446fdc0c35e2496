"""Drives a run's claim from the test's own process, one call at a time."""

from django.db import transaction

from engine.llm import Reply, Usage
from engine.models import Run
from engine.runtime.claims import Claim, extend_leases


def claim_here(session):
    with transaction.atomic():
        Run.objects.filter(id=session["id"]).update(status="queued", pause_reason="", allowance=None)
        extend_leases([session["id"]])
        return Claim.take([Run.objects.get(id=session["id"])])[0]


def answered(claim, text="text"):
    [attempt] = claim.advance(set(), {}, check=False, draining=False).start
    attempt._prepare()
    attempt.sent, attempt.usage = True, Usage(1, 1)
    attempt.reply = Reply(text, attempt.usage)
    return attempt

"""Answers that a gate cannot use as they were sent."""

import pytest
from django.test import Client

from engine.models import Gate
from tests.support import flows


@pytest.fixture
def session(api):
    return flows.play(api, flows.straight(1), cast={"b": "human"})


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "one"}])
def test_a_gate_that_showed_something_else_is_withdrawn_and_asked_again(api, session, headers):
    Gate.objects.filter(id=session["gate"]["id"]).update(content_hash="other")
    refused = api.post(f"/api/gates/{session['gate']['id']}", {"text": "Mine"}, headers=headers, expect=409)
    assert "has changed" in refused["error"]["message"]
    gate = api.settle(session, "waiting")["gate"]
    assert gate["id"] != session["gate"]["id"] and flows.contents(api, session) == []
    assert api.post(f"/api/gates/{gate['id']}", {"text": "Mine"}, headers=headers, wait=60)["status"] == "completed"


def test_feedback_beside_a_message_is_warned_about_and_shown(api, session):
    api.decide(session, text="Mine", feedback="Be brief")
    [warning] = api.events(session, "warning")
    assert "no model reads it" in warning["message"]
    browser = Client()
    browser.force_login(api.user, "django.contrib.auth.backends.ModelBackend")
    assert "Be brief" in browser.get(f"/sessions/{session['id']}", headers={"Host": "localhost"}).text

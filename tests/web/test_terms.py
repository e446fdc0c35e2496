"""What every run takes besides its work: changes of model and budget, and fields that no route knows."""

import pytest

from engine.models import Run
from tests.support import flows


@pytest.fixture
def session(local_api):
    return flows.start(local_api, flows.straight(2))


def test_update_changes_the_terms_and_plays_nothing(local_api, session):
    run = local_api.control(session, "update", model="openai:priced", budget={"calls": 5})
    assert (run["status"], run["model"], run["budget"]["calls"]) == ("paused", "openai:priced", 5)
    [event] = local_api.events(run, "terms_changed")
    assert (event["model"], event["budget"], event["by"]) == ("openai:priced", run["budget"], local_api.user.username)


def test_only_a_model_that_the_run_calls_can_be_replaced_by_one_that_is_offered(local_api, session):
    for swap, words in [
        ({"openai:small": "openai:priced"}, "does not call"),
        ({session["model"]: "x:y"}, "not offered"),
    ]:
        assert words in local_api.control(session, "update", replace_models=swap, expect=400)["error"]["message"]
    run = local_api.control(session, "update", replace_models={session["model"]: "openai:small"})
    assert run["model"] == Run.objects.get(id=run["id"]).model_for() == "openai:small"


def test_an_unknown_field_is_named_in_a_warning(local_api, session):
    assert local_api.events(session, "warning") == []
    run = local_api.post("/api/sessions", {"flow_id": session["flow_id"], "topic": "Tea", "auto_play": True})
    [warning] = local_api.events(run, "warning")
    assert '"auto_play"' in warning["message"]

"""Speaking to runs and following their children, from Python and from the terminal."""

from threading import Event

import pytest

from loopwright import ApiError, Session
from tests.support.flows import flow_of, start, straight
from tests.support.model_server import Answer
from tests.support.tools import calling, clerk
from tests.support.toy import errand


@pytest.fixture
def parent(api, model):
    """It waits at its child's gate."""
    api.post("/api/flows", flow_of([{"speaker": "c"}], [{"name": "c", "human": True}]) | {"name": "Ask me"})
    model.reply(calling(("flow:Ask me", {"topic": "Milk or lemon?"})), "Lemon, then.")
    return clerk(api, roles=[{"name": "a", "tools": ["flow:Ask me"]}])


def test_answering_a_childs_gate_gives_back_the_parent(client, parent, model):
    run = client.run(parent["id"]).say("No sugar.")
    (child,) = run.children()
    assert (run.parent_id, child.parent_id, run.gate.run_id) == (None, run.id, child.id)
    run = run.gate.answer("Lemon.")
    assert (type(run), run.id, run.wait().status) == (Session, parent["id"], "completed")
    assert "No sugar." in model.requests[-1].text
    with pytest.raises(ApiError, match="completed"):
        run.say("More.")


def test_following_shows_messages_and_children_and_answers_their_gates(command, typing, parent, api):
    assert "still waiting" in command("say", parent["id"], "No sugar.").out
    assert [line.split()[:3] for line in command("inbox").out.splitlines()] == [[parent["id"], "flow", "turn"]]
    typing("Lemon.\n")
    done = command("watch", parent["id"])
    for line in (f"{api.user.username} says: No sugar.", 'From the flow "Milk or lemon?"', 'lemon?": completed'):
        assert line in done.err
    assert "No sugar." in done.out and api.run(parent)["status"] == "completed"


def test_say_pause_and_cancel(command, api, model):
    model.reply(Answer("Lost.", hold=Event()), Answer("Kept.", hold=(hold := Event())))
    run = start(api, straight(3), autoplay=True)
    model.wait_for(1)
    command("say", f"{api.url}/runs/{run['id']}", "Be brief.", "--interrupt")
    model.wait_for(2)
    assert "Be brief." in model.requests[1].text and "--resume" in command("pause", run["id"]).out
    hold.set()
    api.settle(run, "paused")
    assert command("cancel", run["id"], "--json").json["status"] == "cancelled"
    assert "takes no more messages" in command("say", run["id"], "Hello?", status=1).err
    assert "not a run's id" in command("pause", "last", status=2).err


def test_the_inbox_names_a_stuck_run(command, api, model):
    model.script(lambda request: calling(("shout", {"text": "a"})))
    run = errand(api)
    assert command("inbox").out.split()[:3] == [run["id"], "errand", "stuck"]
    assert "same calls" in command("watch", run["id"], status=3).err

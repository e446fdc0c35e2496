"""A user's monthly cap, and the usage that it counts."""

from engine.models import MonthlyUsage, SpendingCap
from tests.support.flows import play, straight
from tests.support.model_server import Answer


def test_runs_pause_at_the_cap_which_deleting_them_does_not_lift(api, model):
    model.script(lambda request: Answer("text", usage=(200, 100)))  # $0.40 a call.
    cap = SpendingCap.objects.create(owner=api.user, dollars=0.79)
    first = play(api, straight(5), model="openai:priced")
    assert (first["pause_reason"], first["usage"]["calls"]) == ("budget", 2)
    api.delete(f"/api/runs/{first['id']}")
    [row] = MonthlyUsage.objects.filter(owner=api.user)
    assert (row.model, row.calls, row.input_tokens, row.output_tokens, row.cost) == ("openai:priced", 2, 400, 200, 0.8)

    second = play(api, straight(2), model="openai:priced")
    assert (second["pause_reason"], second["usage"]["calls"]) == ("budget", 0)
    assert play(api, straight(1))["status"] == "completed", "A model with no price costs nothing."
    cap.dollars = 10
    cap.save()
    assert api.control(second, "resume", wait=60)["status"] == "completed"


def test_last_months_spend_does_not_count(api, model):
    SpendingCap.objects.create(owner=api.user, dollars=5)
    MonthlyUsage.objects.create(owner=api.user, month="2020-01-01", model="x", subject_id=api.user.id, cost=100)
    assert play(api, straight(1), model="openai:priced")["status"] == "completed"

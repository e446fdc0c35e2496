import pytest

from tests.support.planning import approve, asked, at_checkpoint, decide, plan_text, refine, start


def note(api, content, **fields):
    return api.post("/api/notes", {"content": content, **fields}, expect=201)


def used(plan):
    return [entry["id"] for entry in plan["memory"]]


def test_notes_can_be_written_found_changed_and_deleted(api, outsider):
    written = note(api, "Ovens need three-phase power.", title="Power", origin="learned")
    path = f"/api/notes/{written['id']}"
    assert (written["origin"], written["plan_id"]) == ("written", None)
    assert api.all("/api/notes?q=POWER+ovens") == api.all("/api/notes?origin=written") == [api.get(path)]
    assert api.all("/api/notes?q=flour") == api.all("/api/notes?origin=learned") == outsider.all("/api/notes") == []
    for method in ("GET", "PUT", "PATCH", "DELETE"):
        outsider.request(method, path, {"content": "Mine"}, expect=404)

    assert api.patch(path, {"content": "Gas ovens."})["title"] == "Power"
    assert api.put(path, {"content": "Wood ovens."})["title"] == ""
    assert list(api.patch(path, {"content": " "}, expect=400)["error"]["fields"]) == ["content"]
    assert api.get(path)["content"] == "Wood ovens."
    api.delete(path, expect=204)
    api.get(path, expect=404)


@pytest.mark.parametrize(
    ("goal", "reason", "related", "unrelated"),
    [
        ("Plan a bakery in Lisbon", "Never take a bank loan", "Plan two bakeries for Porto", "Plan a chess event"),
        ("制定在上海开面包店的计划", "不要向银行贷款", "在北京经营面包店", "制定一个马拉松训练计划"),
    ],
)
def test_a_rejection_teaches_the_next_related_plan(api, model, goal, reason, related, unrelated):
    rejected = decide(api, at_checkpoint(api, goal=goal), 1, "reject", feedback=reason)
    (lesson,) = api.all("/api/notes")
    assert (lesson["origin"], lesson["plan_id"]) == ("learned", rejected["id"])

    assert used(start(api, goal=related)) == [lesson["id"]]
    assert f"Rejected because: {reason}" in asked(model, "planner")[-1]
    assert used(start(api, goal=unrelated)) == []
    assert reason not in asked(model, "planner")[-1]


def test_a_lesson_says_what_was_approved_and_asked_for(api):
    plan = approve(api, start(api, 2, 1), feedback="Keep it small")
    decide(api, plan, 1, "finish", text=f"{plan['plan_content']}\n2. Buy a van.")
    (lesson,) = api.all("/api/notes")

    assert lesson["title"] == "Approved: Open a bakery in Lisbon"
    assert lesson["content"].splitlines() == [
        "Edited by hand: + 2. Buy a van.",
        "Asked for: Keep it small",
        'Approved: "Open a bakery in Lisbon". Summary 5.',
    ]


def test_a_second_ending_leaves_the_first_lesson_alone(api):
    plan = decide(api, at_checkpoint(api), 1, "reject", feedback="Too costly")
    first = api.patch(f"/api/notes/{api.all('/api/notes')[0]['id']}", {"content": "My own words"})
    refine(api, plan, "Rent the ovens")

    second, unchanged = api.all("/api/notes")
    assert unchanged == first
    assert second["title"].startswith("Refined: ")
    assert "Rent the ovens" in second["content"] and "Too costly" not in second["content"]


def test_routine_lessons_do_not_crowd_out_a_correction(api, model):
    approve(api, start(api, 2), "reject", feedback="No franchises. " + "They take too large a cut. " * 20)
    for _ in range(7):
        plan = start(api)

    assert [entry["type"] for entry in plan["memory"]] == ["lesson", "plan", "plan", "lesson"]
    assert "No franchises." in asked(model, "planner")[-1]


def test_the_newest_correction_comes_first_however_long(api):
    for feedback in ["Too dear."] * 5 + ["The staffing is wrong in many ways. " * 25]:
        rejected = approve(api, start(api, 2), "reject", feedback=feedback)

    lesson = api.get(f"/api/notes/{used(start(api, 2))[0]}")
    assert lesson["plan_id"] == rejected["id"]


def test_a_selection_replaces_the_search(api, model):
    earlier = start(api, goal="Run a marathon")
    note(api, "A bakery needs a licence.")
    chosen = note(api, "I am away in August.")
    plan = start(api, selected_notes=[chosen["id"], chosen["id"]], selected_plans=[earlier["id"]])

    assert [(entry["id"], entry["selected"]) for entry in plan["memory"]] == [
        (chosen["id"], True),
        (earlier["id"], True),
    ]
    prompt = asked(model, "planner")[-1]
    assert prompt.count("away in August") == 1 and plan_text(3) in prompt and "licence" not in prompt


def test_an_empty_selection_searches_unless_told_not_to(api):
    found = note(api, "A bakery needs a licence.")
    assert used(start(api, 2, selected_notes=[], selected_plans=[])) == [found["id"]]
    assert used(start(api, 2, search_memory=False)) == []


def test_memory_keeps_to_its_budget_and_says_what_it_left_out(api, model):
    notes = [note(api, "Flour. " * 20_000), note(api, "Short and vital.")]
    notes += [note(api, f"Filler {number}. " * 100) for number in range(8)]
    plan = start(api, model="openai:small", selected_notes=[row["id"] for row in notes])

    uses = [entry["use"] for entry in plan["memory"]]
    assert uses[:2] == ["shortened", "whole"] and uses[-1] == "left_out"
    prompt = asked(model, "planner")[0]
    assert "Short and vital." in prompt and "Filler 7." not in prompt
    assert len(prompt.partition("<memory>")[2].partition("</memory>")[0]) < 1000
    assert "9 of the 10 selected" in api.events(plan, "warning")[0]["message"]
    assert len(api.steps(plan)[0]["omitted"]) == 9


def test_one_users_memory_never_reaches_another(api, outsider, model):
    secret = note(outsider, "Secret bakery recipe from Lisbon.")
    theirs = start(outsider)
    for field, row in (("selected_notes", secret), ("selected_plans", theirs)):
        assert list(start(api, expect=400, **{field: [row["id"]]})["error"]["fields"]) == [field]

    assert used(start(api)) == []
    assert not any("<memory>" in request.text for request in model.requests[4:])


def test_a_plan_with_no_text_cannot_be_selected(api):
    waiting = start(api, 2)
    assert "no text" in start(api, selected_plans=[waiting["id"]], expect=400)["error"]["message"]


def test_changes_to_memory_reach_a_waiting_plan(api, model):
    earlier = start(api, goal="Run a marathon")
    edited, deleted = note(api, "Budget: 10."), note(api, "A private remark.")
    plan = at_checkpoint(api, selected_notes=[edited["id"], deleted["id"]], selected_plans=[earlier["id"]])
    api.patch(f"/api/notes/{edited['id']}", {"content": "Budget: 99."})
    api.delete(f"/api/notes/{deleted['id']}")
    api.delete(f"/api/runs/{earlier['id']}")
    plan = decide(api, plan, 1)

    before, after = asked(model, "planner")[-2:]
    assert all(text in before for text in ("Budget: 10.", "private remark", "marathon"))
    assert "Budget: 99." in after and not any(text in after for text in ("Budget: 10.", "private remark", "marathon"))
    assert [entry["deleted"] for entry in plan["memory"]] == [False, True, True]


def test_a_lesson_outlives_its_plan(api, model):
    plan = decide(api, at_checkpoint(api), 1, "reject", feedback="No night shifts", text="# Mine")
    api.delete(f"/api/runs/{plan['id']}", expect=204)

    assert [lesson["plan_id"] for lesson in api.all("/api/notes")] == [None]
    start(api)
    assert "No night shifts" in asked(model, "planner")[-1]


def test_deleting_a_user_takes_their_plans_and_memory(api):
    from planning.models import Note, Plan

    plan, owner_id = decide(api, at_checkpoint(api), 1, "finish"), api.user.pk
    api.user.delete()
    assert not Plan.objects.filter(pk=plan["id"]).exists() and not Note.objects.filter(owner=owner_id).exists()

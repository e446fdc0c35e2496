"""What a plan's page says."""

from tests.support.admin import text_of
from tests.support.planning import approve, at_checkpoint, decide, refine, start
from tests.support.routes import browser_of


def page_of(api, plan, query=""):
    return text_of(browser_of(api.url, api.user).http.get(f"/plans/{plan['id']}{query}").raise_for_status().text)


def test_a_rejected_proposal_that_is_refined_says_so_and_shows_all_feedback(api):
    plan = approve(api, start(api, 4), "adjust", feedback="Start smaller")
    plan = approve(api, plan, "reject", feedback="Too dear", gate_id=plan["gate"]["id"])
    plan = refine(api, plan, "Rent the ovens")
    assert plan["refinements"] == [{"feedback": "Rent the ovens", "author_name": api.user.username}]
    page = page_of(api, plan)
    assert "Proposal rejected, refined once" in page and "0 of 4" not in page and "after iteration 0" not in page
    assert all(said in page for said in ("Start smaller", "Too dear", "Rent the ovens"))


def test_issues_follow_the_version_and_a_refinement_ends_the_call_for_one(api, outsider):
    note = api.post("/api/notes", {"title": "Bakery rents", "content": "High."})
    plan = at_checkpoint(api)
    api.post("/api/shares", {"kind": "run", "id": plan["id"], "user": outsider.user.username, "role": "decide"})
    plan = decide(outsider, plan, 1, "finish", feedback="Add a van", text="# Mine")
    assert plan["checkpoints"][0]["decided_by"] == outsider.user.username
    assert "Refine to work it in" in page_of(api, plan)
    theirs = browser_of(api.url, outsider.user).http.get(f"/plans/{plan['id']}").text
    assert "Version 2, yours" in theirs and not any(text in theirs for text in (note["id"], 'id="refine"', 'id="ask"'))

    refine(api, plan, "Do add it")
    latest, first, edited = (page_of(api, plan, f"?view=issues&version={version}") for version in ("", 1, 2))
    assert "Refine to work it in" not in latest and f"Version 2, by {outsider.user.username}" in latest
    assert "Gap 9." in latest and "Gap 5." not in latest
    assert "Gap 5." in first and "Gap 9." not in first and "has not read" not in first
    assert "Gap 5." in edited and "its issues with version 1" in edited

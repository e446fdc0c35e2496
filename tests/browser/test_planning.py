import threading

from playwright.sync_api import expect

from tests.browser.pages import (
    HOSTILE,
    OUTAGE,
    REFUSED,
    allow,
    button,
    connected,
    expect_fits,
    expect_inert,
    expect_status,
)
from tests.knowledge.files import pdf
from tests.planning.test_documents import LICENCE, citing
from tests.support import planning
from tests.support.model_server import Answer, Refusal


def expect_asking(page, title):
    expect(page.locator(".asks h2")).to_have_text(title)


def test_a_plan_is_steered_from_its_proposal_to_a_refinement(page, api, model):
    allow(page, REFUSED)
    hold = threading.Event()
    model.script(
        planning.team_with(
            executor=lambda request: Answer(chunks=["Hire ", "a baker"], hold=hold, hold_after=1),
            verifier=lambda request: Answer(planning.verdict(marks=marks(len(planning.asked(model, "verifier")) + 4))),
        )
    )
    api.post("/api/notes", {"title": "Ovens", "content": "Gas is banned here."})
    page.locator("#start").get_by_text("New plan").click()
    page.get_by_role("textbox", name="Goal").fill(planning.GOAL)
    page.locator("[name=max_iterations]").fill("2")
    page.get_by_label("Iterations per checkpoint").fill("1")
    page.get_by_text("Notes and earlier plans").click()
    page.get_by_label("Ovens").check()
    button(page, "Start planning").click()

    expect(page.locator(".asks")).to_contain_text("Approach 1.")
    expect(page.locator("#memory")).to_contain_text("Ovens")
    button(page, "Adjust").click()
    expect(page.locator(".gate .field")).to_contain_text("Say what to adjust.")
    page.get_by_label("Feedback").fill("Start smaller")
    button(page, "Adjust").click()
    expect(page.locator(".asks")).to_contain_text("Approach 2.")
    connected(page)
    button(page, "Approve").click()
    expect(page.locator(".stream")).to_have_text("Hire")
    expect(page.locator(".agents .done b")).to_have_text("Planner")
    expect(page.locator(".agents [aria-current] b")).to_have_text("Executor")
    hold.set()

    expect_asking(page, "Checkpoint 1")
    page.get_by_text("Edit the plan yourself").click()
    page.get_by_label("Your version").fill(planning.plan_text("of my own"))
    page.get_by_label("Feedback").fill("Add a loan")
    asked_at = page.locator("form.gate").get_attribute("id")
    planning.ask(api, {"id": page.url.rpartition("/")[2]}, "Why?")
    expect(page.locator("#answers .prose")).to_contain_text("Answer")
    expect(page.locator("form.gate")).to_have_id(asked_at)
    expect(page.get_by_label("Feedback")).to_have_value("Add a loan")
    page.get_by_role("link", name="Open issues").click()
    expect(page.locator("#document")).to_contain_text("Gap 0.")
    button(page, "Adjust").click()
    expect_asking(page, "Checkpoint 2")
    assert "Add a loan" in planning.asked(model, "planner")[-1]
    assert "Task of my own" in planning.asked(model, "generator")[-1]
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".diff .removed .line")).to_have_text("1. Task of my own.")
    expect(page.locator(".diff .added .line")).to_have_text("1. Task 10.")
    expect(page.get_by_role("img", name="Scores so far: 5.0, 6.0")).to_be_visible()

    button(page, "Approve").click()
    expect_asking(page, "Checkpoint 3")
    button(page, "Approve").click()
    expect_status(page, "Completed")
    page.get_by_label("Refine the plan").fill("Shorter")
    button(page, "Refine").click()
    expect(page.locator("#history .title")).to_have_text(
        [
            *("Proposal", "Iteration 1", "Checkpoint 1", "Adjustment after iteration 1", "Checkpoint 2"),
            *("Iteration 2", "Checkpoint 3", "Refinement after iteration 2"),
        ]
    )
    page.get_by_role("link", name="Plan", exact=True).click()
    expect(page.locator("#document .prose")).to_contain_text("Task 18.")
    page.get_by_label("Version", exact=True).select_option(label="Version 2, yours")
    expect(page.locator("#document .prose")).to_contain_text("Task of my own.")
    page.get_by_label("More actions").click()
    with page.expect_download() as download:
        page.get_by_text("Export as Markdown").click()
    assert "Task of my own." in download.value.path().read_text()


def marks(mark):
    return dict.fromkeys(planning.verdict()["marks"], mark)


def test_a_plan_and_typed_feedback_survive_a_reload_and_restarts(own_page, model):
    deployment, page = own_page()
    allow(page, OUTAGE)
    stalled = Answer(chunks=["Lost ", "words"], hold=threading.Event(), hold_after=1)
    model.script(lambda request: stalled if request.number == 3 else planning.team(request))
    page.goto(f"/runs/{planning.start(deployment.api(), 2, 1)['id']}")
    connected(page)
    button(page, "Approve").click()
    expect(page.locator(".stream")).to_have_text("Lost")
    page.reload()
    expect(page.locator(".agents [aria-current] b")).to_have_text("Executor")
    deployment.restart()
    expect_asking(page, "Checkpoint 1")
    assert len(planning.asked(model, "planner")) == 1

    page.get_by_label("Feedback").fill("Too costly")
    deployment.kill()
    button(page, "Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    deployment.start()
    button(page, "Reject").click()
    expect_status(page, "Rejected")
    expect(page.locator("#history")).to_contain_text("Too costly")


def test_notes_are_written_found_edited_and_deleted(page, api):
    api.post("/api/notes", {"content": "Rent is high."})
    page.goto("/notes")
    button(page, "New note").click()
    page.get_by_role("dialog").get_by_label("Text").fill("No **gas** ovens.")
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.locator("#notes .title")).to_have_count(2)
    page.get_by_label("Search").fill("OVENS")
    expect(page.locator("#notes .title")).to_have_count(1)
    page.locator("#notes .title").click()
    page.get_by_text("Edit", exact=True).click()
    page.locator("#notes").get_by_label("Text").fill("Only **wood** ovens.")
    button(page.locator("#notes"), "Save").click()
    expect(page.locator("#notes .prose strong")).to_have_text("wood")
    page.get_by_text("Edit", exact=True).click()
    button(page, "Delete").click()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert [note["content"] for note in api.all("/api/notes")] == ["Rent is high."]


def test_a_plan_cites_a_dropped_file_and_answers_a_question(page, api, model):
    allow(page, REFUSED)
    model.script(citing)
    page.goto("/plans/new")
    page.get_by_role("textbox", name="Goal").fill(planning.GOAL)
    page.locator("[name=max_iterations]").fill("1")
    page.get_by_text("A model for each agent").click()
    page.locator("[name='models.verifier']").select_option("openai:priced")
    files = [("broken.pdf", b"%PDF-"), ("rules.pdf", pdf("Contents.", LICENCE))]
    page.get_by_label("Source files").set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in files])
    expect(page.locator("#source-list .title")).to_have_text("rules.pdf")
    expect(page.locator("#uploads")).to_contain_text("broken.pdf")
    assert [batch["name"] for batch in api.all("/api/batches")] == ["rules"]
    button(page, "Start planning").click()

    expect_status(page, "Completed")
    assert model.requests[-1].model == "priced"
    page.locator("#document .prose .cite").click()
    expect(page.locator("#citation mark")).to_have_text(LICENCE)
    assert page.get_by_role("link", name="Open page 2 of the PDF").get_attribute("href").endswith("/original#page=2")
    page.keyboard.press("Escape")
    page.get_by_label("Your question").fill("What does the licence cost?")
    hold = threading.Event()
    model.script(lambda request: Answer(citing(request), hold=hold, hold_after=1))
    button(page, "Ask").click()
    expect(page.locator("#answers .stream")).to_contain_text("Plan")
    hold.set()
    expect(page.locator("#answers .prose .cite")).to_be_visible()
    expect_status(page, "Completed")

    page.locator("#documents a").click()
    page.get_by_label("Search these sources").fill("licence")
    expect(page.locator("#found .meta")).to_contain_text(["Page 2"])
    page.goto("/batches")
    button(page, "New batch").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Leases")
    button(page, "Create").click()
    expect(page.locator("h1")).to_have_text("Leases")


def test_a_notes_draft_survives_a_reload_and_shows_what_another_tab_saved(page, api):
    allow(page, REFUSED)
    path = f"/notes/{api.post('/api/notes', {'title': 'Rent', 'content': 'High.'})['id']}"
    page.goto(path)
    note = page.locator("#notes")
    page.get_by_text("Edit", exact=True).click()
    note.get_by_label("Title").fill("My title")
    note.get_by_label("Text").fill("My text.")
    api.patch(f"/api{path}", {"content": "Their text."})
    page.reload()
    expect(note.get_by_label("Title")).to_have_value("My title")
    for _ in range(2):
        button(note, "Save").click()
        expect(note.locator(".conflict pre")).to_have_text(["Their text.", "My text."])
    assert api.get(f"/api{path}")["content"] == "Their text."
    button(note, "Save mine").click()
    expect(note.locator(".prose")).to_have_text("My text.")
    assert api.get(f"/api{path}")["title"] == "My title"


def test_every_text_of_a_plan_stays_text_and_fits_a_phone(page, api, model):
    issue = {"severity": "high", "problem": HOSTILE, "fix": "w" * 300}
    verdict = planning.verdict(summary=HOSTILE, issues=[issue])
    model.script(lambda r: Answer(verdict if planning.agent_of(r) == "verifier" else f"{HOSTILE} {r.number}"))
    note = api.post("/api/notes", {"title": HOSTILE, "content": HOSTILE})
    plan = planning.start(api, 2, 1, goal=HOSTILE, selected_notes=[note["id"]])
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"/plans/{plan['id']}")
    expect_inert(page)
    planning.approve(api, plan)
    planning.decide(api, plan, 1, "adjust", feedback=HOSTILE)
    expect_asking(page, "Checkpoint 2")
    planning.ask(api, plan, HOSTILE)
    expect(page.locator("#answers .prose")).to_contain_text("<script>")
    page.get_by_text("Iteration 1", exact=True).click()
    expect(page.locator("#iteration-1 .panel")).to_contain_text("<script>")
    expect_inert(page)
    views = [f"/plans/{plan['id']}?view={view}" for view in ("", "changes", "issues")]
    for path in [*views, "/plans", "/plans/new", "/notes", f"/notes/{note['id']}"]:
        page.goto(path)
        expect_inert(page)
        expect_fits(page)


def test_a_question_is_stopped_by_the_budget_cancelled_refused_and_answered(page, api, model):
    model.script(planning.team)
    plan = planning.start(api, budget={"calls": 4})
    page.goto(f"/plans/{plan['id']}")
    answers = page.locator("#answers")
    model.reply(Answer("So far, and", chunks=3, hold_after=1, hold=threading.Event()), Refusal(400, "Out of ink."))
    page.get_by_label("Your question").fill("Why?")
    button(page, "Ask").click()
    expect(answers).to_contain_text("The answer would go over the budget.")
    button(answers, "Raise budget").click()
    page.locator("#run-terms").get_by_label("Model calls").fill("9")
    button(page.locator("#run-terms"), "Save").click()
    expect(answers.locator(".stream")).to_contain_text("So")
    button(answers, "Cancel question").click()
    expect(answers).to_contain_text("This question was cancelled.")
    button(answers, "Retry").click()
    expect(answers).to_contain_text("Out of ink.")
    button(answers, "Retry").click()
    expect(answers.locator(".prose")).to_contain_text("Answer")
    expect_status(page, "Completed")

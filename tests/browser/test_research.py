import re
import threading

import pytest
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
from tests.support import tables
from tests.support.model_server import Answer
from tests.support.research import BULK, SOURCES, Research, add_text, asked, new_batch, researcher


def show(page, view):
    page.locator("#views").get_by_text(view).click()
    expect(page.locator(f"#view-{view.lower()}")).to_be_visible()


def expect_graph(page, **states):
    for name, label in states.items():
        expect(page.locator(f"#node-{name.removeprefix('step')} .status")).to_have_text(label)


def text_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def edit(page, step_id, part, text):
    step = page.locator(f"#step-{step_id}")
    step.get_by_text(f"Edit {part}").click()
    step.get_by_role("textbox", name=part).fill(text)
    step.locator("button.primary:visible").click()


def drop(page, step_id):
    page.get_by_label(f"Actions for step {step_id}").click()
    button(page.locator(f"#step-{step_id}"), "Drop step…").click()


def confirm(page, *titles):
    expect(page.locator("#preview")).to_be_visible()
    expect(page.locator("#preview .title")).to_have_text(list(titles))
    button(page, "Confirm").click()


def holding(goal, hold):
    return lambda request: Answer(researcher(request), hold=hold) if asked(request) == goal else researcher(request)


@pytest.fixture
def research(page, api, model):
    """Finished, and open at its plan."""
    model.script(researcher)
    research = Research(api, model)
    research.calls()
    page.goto(f"/research/{research.started['id']}?view=plan")
    return research


def test_research_goes_from_dropped_files_to_a_cited_report(page, model):
    allow(page, REFUSED)
    model.script(researcher)
    page.locator("#start").get_by_text("New research").click()
    page.get_by_role("textbox", name="Question").fill("How do the rivers compare?")
    button(page, "Start research").click()
    expect(page.get_by_role("alert")).to_have_text("Add a source first.")
    nile = "🌍 Filler about sand.\n\n" * 400 + SOURCES["Nile"]
    page.get_by_label("Source files").set_input_files([text_file("empty.txt", " "), text_file("nile.txt", nile)])
    expect(page.locator("#uploads")).to_have_text("Cannot read “empty.txt”. It holds no text.")
    expect(page.get_by_text("Add a source first.")).to_have_count(0)
    page.get_by_text("Paste text").click()
    page.get_by_label("Title").fill("Rhine")
    page.get_by_role("textbox", name="Text").fill(SOURCES["Rhine"])
    button(page, "Add text").click()
    expect(page.locator("#source-list .title")).to_have_text(["Rhine", "nile.txt"])
    button(page, "Start research").click()

    expect_graph(page, step1="To do", step3="To do", report="To do")
    page.get_by_label("Feedback").fill("Look at trade")
    with page.expect_response("**/api/gates/*"):
        button(page, "Adjust").click()
    assert "Look at trade" in model.wait_for(2)[1].text
    page.reload()
    expect_status(page, "Waiting")
    button(page, "Reject").click()
    expect_status(page, "Rejected")
    edit(page, 2, "goal", "Rhine and Rotterdam")
    expect(page.locator("#node-2")).to_contain_text("Rhine and Rotterdam")
    button(page, "Approve").click()
    page.get_by_role("link", name="Read it").click()

    expect(page.locator("#passed-report")).to_contain_text("3 claims supported")
    page.locator("#report-text .cite").nth(1).click()
    expect(page.locator("#citation h2")).to_have_text("Rhine")
    expect(page.locator("#citation mark")).to_have_text("The Rhine carries barges to Rotterdam.")
    button(page, "Close").click()
    page.locator("#export summary").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown with all quotes").click()
    quote = re.search(r"\[1\] “(.*)”", download.value.path().read_text())[1]
    page.locator("#report-text .cite").first.click()
    expect(page.locator("#citation mark")).to_have_text(quote)
    expect(page.locator("#citation mark")).to_be_in_viewport()
    page.get_by_role("link", name="Open the source").click()
    expect(page.locator("h1")).to_have_text("nile.txt")
    expect(page.locator("#quote")).to_be_in_viewport()


def test_a_pasted_sentence_keeps_its_quote_in_wholly_other_words(page, research):
    page.locator("#findings-2 li").select_text()
    page.keyboard.press("Control+c")
    page.locator("#step-1").get_by_text("Edit findings").click()
    editor = page.locator("#step-1").get_by_role("textbox", name="Findings")
    editor.press("Control+a")
    editor.press("Control+v")
    expect(editor).to_have_value(re.compile(r"\[step 2 v1: 1\]"))
    editor.fill(re.sub(r".*(?=\[)", "Boats, in short. ", editor.input_value()))
    button(page.locator("#rewrite-1"), "See what would rerun").click()
    confirm(page, "Step 3")
    expect_graph(page, step1="Pinned", step3="Done", report="Done")
    assert research.step(1)["citations"] == research.step(2)["citations"]


def test_a_long_plans_editors_come_when_they_are_opened_and_then_stay(page, api, model):
    model.script(researcher)
    research = Research(api, model, plan=[{"step_id": n, "goal": f"Nile {n}"} for n in range(1, 10)])
    page.goto(f"/research/{research.started['id']}?view=plan")
    expect(page.locator(".step textarea")).to_have_count(0)
    page.locator("#step-9").get_by_text("Edit goal").click()
    goal = page.locator("#step-9").get_by_role("textbox", name="Goal")
    expect(goal).to_be_focused()
    goal.fill("Rhine barges")
    show(page, "Report")
    show(page, "Plan")
    page.reload()
    expect(goal).to_have_value("Rhine barges")
    page.locator("#step-9").get_by_label("Step 2:").check()
    button(page.locator("#goal-9"), "See what would rerun").click()
    confirm(page, "Step 9")
    expect(page.locator("#findings-9")).to_contain_text("On Rhine barges")
    assert research.settle()["steps"][8]["depends_on"] == [2]


def test_an_edit_is_previewed_and_only_its_steps_run(page, model, research):
    hold = threading.Event()
    model.script(holding("Nile floods", hold))
    edit(page, 1, "goal", "Nile floods")
    expect(page.locator("#preview")).to_contain_text("Up to 3 model calls")
    button(page, "Back").click()
    assert research.step(1)["goal"] == "Nile length"
    button(page.locator("#goal-1"), "See what would rerun").click()
    confirm(page, "Step 1", "Step 3")
    expect_graph(page, step1="Running", step2="Done", step3="Stale", report="Stale")
    hold.set()
    expect_graph(page, step1="Done", step3="Done", report="Done")
    assert research.calls() == ["Nile delta", "Nile floods", "report"]

    page.get_by_text("Add a step").click()
    page.locator("#add-form").get_by_role("textbox").fill("Rhine source")
    page.locator("#add-form").get_by_label("Step 2").check()
    button(page, "Add step").click()
    page.get_by_label("Write the report again afterwards").uncheck()
    confirm(page, "Step 4")
    expect_graph(page, step4="Done", report="Stale")
    assert (research.calls(), research.step(4)["depends_on"]) == (["Rhine source"], [2])

    allow(page, REFUSED)
    drop(page, 2)
    expect(page.locator("#toasts")).to_contain_text("Step 2 is needed by step 4")
    page.keyboard.press("Escape")
    drop(page, 3)
    confirm(page, "Report")
    expect(page.locator(".step h3")).to_have_text(["Step 1", "Step 2", "Step 4"])
    expect_graph(page, report="Done")


def test_findings_typed_while_a_rerun_lands_keep_the_quotes_that_were_shown(page, research):
    shown = research.step(2)["citations"]
    step = page.locator("#step-2")
    step.get_by_text("Edit findings").click()
    step.get_by_role("textbox", name="findings").fill("- My own words [1]")
    research.edit(2, goal="Sourdough")
    assert research.step(2)["citations"] != shown
    expect(step).to_contain_text("Sourdough")
    allow(page, REFUSED)
    step.locator("button.primary:visible").click()
    expect(step.locator(".conflict")).to_contain_text("On Sourdough")
    button(step, "Save mine").click()
    confirm(page, "Step 2")
    expect(page.locator("#flagged-2")).to_be_visible()  # They were written for the goal before.
    assert research.step(2)["citations"] == shown


def test_what_a_person_wrote_is_pinned_through_edits_and_a_refresh(page, api, model):
    model.script(researcher)
    research = Research(api, model, batch=new_batch(api, SOURCES | BULK))
    page.goto(f"/research/{research.started['id']}?view=plan")
    edit(page, 3, "findings", "- My own words [1]")
    confirm(page)
    expect_graph(page, step3="Pinned", report="Done")
    expect(page.locator("#findings-3 .cite")).to_have_count(1)
    show(page, "Report")
    expect(page.locator("#report-text")).to_contain_text("Rhine")
    page.get_by_text("Edit the report").click()
    page.get_by_label("Your report").fill("My report")
    show(page, "Sources")
    expect(page.locator("#source-list li", has_text="Bread")).to_contain_text("Not read")
    show(page, "Report")
    button(page, "Save report").click()
    expect(page.locator("#report header")).to_contain_text("Pinned")
    research.calls()

    show(page, "Sources")
    page.get_by_label("Source files").set_input_files(
        text_file("survey.txt", "Nile length: the Nile length is disputed.")
    )
    button(page, "Refresh").click()
    expect(page.locator("#preview li", has_text="Step 3")).to_contain_text("Pinned")
    expect(page.locator("#preview li", has_text="Report")).to_contain_text("Pinned: stays, marked stale")
    confirm(page, "Step 1", "Step 3", "Report")
    expect(page.locator("#new-sources")).to_have_count(0)
    expect_status(page, "Completed")
    assert research.calls() == ["Nile length"]
    expect(page.locator("#step-3")).to_contain_text("They are pinned, so they stay")
    show(page, "Report")
    expect(page.locator("#report-text")).to_have_text("My report")
    button(page, "Write again").click()
    expect(page.locator("#preview")).to_contain_text("This replaces the pinned report.")
    confirm(page, "Report")
    expect(page.locator("#report-text")).to_contain_text("My own words")


def test_an_edit_from_another_tab_is_not_overwritten_unseen(page, research):
    allow(page, REFUSED)
    page.locator("#step-1").get_by_text("Edit goal").click()
    expect(page.locator("#goal-1 textarea")).to_be_focused()
    page.keyboard.type("Mine: ")
    research.edit(1, goal="Nile theirs")
    expect(page.locator("#node-1")).to_contain_text("Nile theirs")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#goal-1 .conflict pre")).to_have_text(["Nile theirs", re.compile("Mine: ")])
    expect(page.locator("#goal-1 textarea")).to_have_value(re.compile("Mine: "))
    assert research.step(1)["goal"] == "Nile theirs"


def write_report(page, text):
    show(page, "Report")
    page.get_by_text("Edit the report").click()
    page.get_by_label("Your report").fill(text)


def test_two_goal_editors_of_one_page_do_not_conflict(page, research):
    allow(page, REFUSED)
    page.locator("#step-2").get_by_text("Edit goal").click()
    page.locator("#goal-2 textarea").fill("Rhine source")
    edit(page, 3, "goal", "Nile floods")
    confirm(page, "Step 3")
    expect(page.locator("#node-3")).to_contain_text("Nile floods")
    expect_graph(page, step3="Done", report="Done")
    button(page.locator("#goal-2"), "See what would rerun").click()
    confirm(page, "Step 2")
    expect(page.locator("#findings-2")).to_contain_text("On Rhine source")


def test_a_report_from_another_tab_is_shown_however_often_save_is_clicked_and_can_be_restored(page, api, research):
    allow(page, REFUSED)
    write_report(page, "Mine.")
    api.patch(f"{research.path}/report", {"revision": 0, "content": "Theirs."})
    for _ in range(2):
        with page.expect_response("**/report"):
            button(page, "Save report").click()
        expect(page.locator(".conflict pre")).to_have_text(["Theirs.", "Mine."])
    assert research.get()["report"]["content"] == "Theirs."
    button(page, "Save mine").click()
    expect(page.locator("#report-text")).to_have_text("Mine.")

    page.get_by_role("link", name="History").click()
    button(page.locator("#version-2"), "Restore").click()
    confirm(page)
    expect(page.locator("#version-4")).to_contain_text("Theirs.")


def test_a_draft_that_outlives_a_rerun_and_a_reload_keeps_its_quotes(page, research):
    write_report(page, "Mine. [2]")
    research.model.reply("Only barges [cite:2]. And the Nile [cite:1].")
    research.post("report/rerun")
    assert research.get()["report"]["citations"][1]["source_title"] == "Nile"
    page.reload()
    button(page, "Save report").click()
    expect(page.locator("#report-text")).to_have_text("Mine. [2]")
    assert [citation["source_title"] for citation in research.get()["report"]["citations"]] == ["Rhine"]


def test_a_question_a_suggestion_and_a_source_taken_out(page, research):
    show(page, "Questions")
    page.get_by_label("Your question").fill("Is the Nile long?")
    button(page, "Ask").click()
    expect(page.locator("#view-questions .prose")).to_have_text("It is so. [1]")

    show(page, "Sources")
    button(page.locator("#source-list li", has_text="Rhine"), "Take out").click()
    confirm(page, "Step 1", "Step 2", "Step 3", "Report")
    expect(page.locator("#source-list li", has_text="Taken out")).to_contain_text("Rhine")
    show(page, "Report")
    expect(page.locator("#coverage-report")).to_have_text("All 2 sources were read whole.")

    page.get_by_text("Edit the report").click()
    page.get_by_label("Your report").evaluate("editor => editor.setSelectionRange(2, 8)")
    button(page.locator("#report"), "Suggest a rewrite…").click()
    page.get_by_label("Instruction").fill("Another title")
    button(page, "Suggest").click()
    button(page, "Use this").click()
    assert not research.get()["report"]["pinned"]
    button(page, "Save report").click()
    expect(page.locator("#report-text h1")).to_have_text("In other words")


def test_a_colleague_who_may_view_sees_quotes_and_no_controls(page, api, outsider, model):
    allow(page, REFUSED)
    model.script(researcher)
    theirs = Research(outsider, model)
    add_text(outsider, theirs.batch, "Secret", "Not in the research.")
    outsider.post("/api/shares", {"kind": "run", "id": theirs.started["id"], "user": api.user.username, "role": "view"})
    page.goto(f"/research/{theirs.started['id']}")
    page.locator("#report-text .cite").nth(1).click()
    expect(page.locator("#citation mark")).to_have_text("The Rhine carries barges to Rotterdam.")
    assert page.locator("main form[data-send]:not(dialog *)").count() == 0 and "Secret" not in page.content()


def test_a_web_page_is_added_and_research_goes_on_through_a_reload_and_a_restart(own_page, model):
    deployment, page = own_page(LOOPWRIGHT_FETCH_ALLOW="127.0.0.1")
    allow(page, OUTAGE)
    model.script(holding("Nile delta", threading.Event()))
    page.goto("/research/new")
    page.get_by_text("Add a web page").click()
    page.get_by_label("Address").fill(f"{deployment.url}/sign-in")
    button(page, "Add page").click()
    expect(page.locator("#source-list")).to_contain_text("/sign-in")
    page.get_by_role("textbox", name="Question").fill("How do the rivers compare?")
    page.get_by_label("without waiting for my approval").check()
    page.get_by_label("Check each claim").uncheck()
    page.get_by_label("Source files").set_input_files([text_file(f"{k}.txt", v) for k, v in SOURCES.items()])
    button(page, "Start research").click()
    expect_graph(page, step1="Done", step2="Done", step3="Running")
    page.reload()
    expect_graph(page, step3="Running")
    connected(page)
    model.wait_for(4)
    deployment.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    model.script(researcher)
    deployment.start()
    expect_graph(page, step3="Done", report="Done")
    assert [asked(request) for request in model.requests[4:]] == ["Nile delta", "report"]


def test_every_text_stays_text_and_fits_a_phone(page, api, model):
    page.set_viewport_size({"width": 375, "height": 740})
    claims = {"claims": [{"text": f"Said {HOSTILE}", "evidence": [1]}]}
    model.script(lambda request: f"Said {HOSTILE} [cite:1]" if asked(request) == "report" else claims)
    batch = new_batch(api, {HOSTILE: f"Nile {HOSTILE}"})
    api.patch(f"/api/batches/{batch['id']}", {"name": HOSTILE})
    plan = [{"step_id": 0, "goal": f"Nile {HOSTILE}"}, {"step_id": 1, "goal": HOSTILE, "depends_on": [0]}]
    research = Research(api, model, batch=batch, question=HOSTILE, style=HOSTILE, plan=plan)
    base = f"/research/{research.started['id']}"
    lists = ("/research", "/batches", f"/batches/{batch['id']}", f"/research/new?batch={batch['id']}")
    for address in (*lists, f"{base}?view=sources", base, f"{base}?view=plan"):
        page.goto(address)
        expect_inert(page)
        expect_fits(page)
    edit(page, 0, "findings", f'{HOSTILE} [1] [a](https://example.invalid "> [1]") &#xf0000;9&#xf0001;')
    expect(page.locator("#preview")).to_contain_text(HOSTILE)
    confirm(page, "Step 1")
    expect_graph(page, step0="Pinned")
    page.locator("#findings-0 .cite").click()
    expect(page.locator("#citation h2")).to_have_text(HOSTILE)
    expect_inert(page)
    page.get_by_role("link", name="Open the source").click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect_inert(page)
    expect_fits(page)


def test_another_user_sees_none_of_it(page, server, model):
    allow(page, REFUSED)
    model.script(researcher)
    theirs = Research(server.api(server.new_token("research-stranger")), model)
    source, batch = theirs.step(1)["citations"][0]["source_id"], theirs.batch["id"]
    sources = (f"/batches/{batch}", f"/research/new?batch={batch}", f"/sources/{source}", f"/sources/{source}/quote")
    for address in (f"/research/{theirs.started['id']}", *sources):
        assert page.goto(address).status == 404


def test_a_step_says_what_it_is_doing_and_which_messages_it_missed(page, api, model):
    hold = threading.Event()
    model.script(lambda request: Answer(researcher(request), hold=hold if asked(request) == "check" else None))
    research = Research(api, model, plan=[{"step_id": 1, "goal": "Nile length"}], verify=True, wait=0)
    model.wait_for(2)
    page.goto(f"/runs/{research.started['id']}?view=plan")
    expect(page.locator("#reading-1")).to_have_text("Checking each claim against its quotes")
    api.post(f"/api/runs/{research.started['id']}/messages", {"text": "In miles."})
    hold.set()
    expect(page.locator("#missed-1")).to_contain_text("Written before the last message.")


def test_a_step_is_made_to_ask_the_same_of_each_source(page, api, model):
    model.script(lambda request: tables.filler(request) if asked(request) == "row" else researcher(request))
    research = Research(api, model, batch=new_batch(api, tables.SOURCES), plan=None)
    page.goto(f"/research/{research.started['id']}")
    step = page.locator("#step-2")
    step.get_by_text("Edit goal").click()
    step.get_by_text("Ask the same of each source").click()
    first = step.get_by_role("group", name="Column 1")
    first.get_by_role("textbox", name="Column").fill("Law")
    first.get_by_label("Asks").fill("Law?")
    first.get_by_label("Holds").select_option("One of a list")
    first.get_by_label("Choices").fill("Spain | Peru")
    button(step, "Save").click()
    expect(page.locator("#asked-2")).to_have_text("Law Law? Spain, Peru")
    button(page, "Approve").click()
    expect(page.locator("#findings-2 tbody tr")).to_have_count(3)

    step.get_by_text("Edit goal").click()
    second = step.get_by_role("group", name="Column 2")
    second.get_by_role("textbox", name="Column").fill("Fee")
    second.get_by_label("Asks").fill("Fee?")
    expect_fits(page)
    button(step, "See what would rerun").click()
    expect(page.locator("#preview")).to_contain_text("Up to 4 model calls.")
    confirm(page, "Step 2")
    page.get_by_role("link", name="Read it").click()
    page.locator("#report-text td", has_text="40 dollars").locator(".cite").click()
    expect(page.locator("#citation mark")).to_have_text("Fee: 40 dollars.")
    button(page, "Close").click()
    show(page, "Plan")
    step.get_by_role("link", name="Open the table").click()
    expect(page.get_by_role("grid")).to_contain_text("Peru")
    research.settle()

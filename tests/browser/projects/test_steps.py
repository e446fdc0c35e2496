import threading

from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, button, connected, expect_fits, expect_inert
from tests.projects import client
from tests.projects.prices import FAILURE
from tests.projects.workspace import answer, calls, edit, shell
from tests.support.model_server import Answer

FILES = {"a.py": "A = 1\n", "b.py": "B = 1\n"}


def step(page, title):
    return page.locator(".steps > details").filter(has=page.locator(":scope > summary", has_text=title))


def test_steps_appear_as_they_happen_and_one_is_rewound_to(page, api, model):
    first = client.create(api, FILES)
    command = shell("echo 'B = 2' > b.py; echo written")
    model.reply(
        calls(("read", {"path": "a.py"}), edit("a.py", "A = 1", "A = 2"), command, text=HOSTILE), "Both are two."
    )
    run = client.iterate(api, first, "Raise the numbers", "waiting", workspace={})
    page.goto(f"/generations/{run['id']}")
    connected(page)
    expect(page.locator(".asks")).to_contain_text("A command waits for the terminal")
    expect_inert(page)
    step(page, "Edit a.py").locator("summary").first.click()
    expect(step(page, "Edit a.py").locator(".added .line")).to_have_text("A = 2")

    answer(api, run)
    step(page, "Run echo").locator("summary").first.click()
    expect(step(page, "Run echo").locator("pre")).to_contain_text("\nwritten")
    expect(step(page, "Run echo").locator(".added .line")).to_have_text("B = 2")
    page.set_viewport_size({"width": 375, "height": 740})
    expect_fits(page)

    model.reply("Only A is two.")
    step(page, "Edit a.py").get_by_text("Rewind to here").click()
    step(page, "Edit a.py").get_by_label("What should the model do").fill("Leave B alone.")
    button(page, "Rewind").click()
    expect(page.locator("#about h2")).to_have_text("Version 3")
    assert client.files(api, client.versions(api, first)[-1]) == client.encoded(FILES | {"a.py": "A = 2\n"})
    assert "Leave B alone." in model.requests[-1].text
    page.goto(f"/projects/{first['project_id']}")


def test_failed_tests_show_the_draft_s_output_and_a_rejected_draft_goes_on(page, api, model):
    model.reply(calls(edit("a.py", "A = 1", "A = 2")), "Done.", "I cannot mend it.")
    checks = {"command": "make tset", "runner": "client"}
    run = client.iterate(api, client.create(api, FILES), "Raise A", "waiting", checks=checks, review=True)
    run = client.report(api, client.report(api, run, 0, "All is well"), 1, FAILURE)
    page.goto(f"/generations/{run['id']}")
    expect(page.locator(".asks h2")).to_have_text("The tests still fail")
    expect(page.locator(".asks pre")).to_contain_text(FAILURE)
    expect(page.get_by_text("All is well")).to_have_count(0)
    page.get_by_text("Correct the test command").click()
    page.get_by_label("Test command").fill("make test")
    button(page, "Test again").click()
    expect(page.locator(".asks pre")).to_have_text("make test")
    page.get_by_label("Exit code").fill("0")
    button(page, "Send the result").click()
    button(page, "Reject").click()

    model.reply(calls(edit("a.py", "A = 2", "A = 3")), "Now three.")
    page.get_by_text("Go on from this draft").click()
    page.get_by_label("What should the model do").fill("Make it three.")
    button(page, "Go on").click()
    expect(page.locator("#changes .added .line")).to_have_text("A = 3")
    expect(page.locator(".asks")).to_contain_text("Run the tests on your machine")


def test_a_rejected_new_project_goes_on_or_starts_again(page, api, model):
    design = {"summary": "Keeps notes.", "files": [{"path": "a.py"}]}
    model.reply(design, "```\nA = 1\n```", "# Notes\n")
    body = {"prompt": "A notes app", "checks": {"command": "make", "runner": "client"}}
    run = api.decide(api.post("/api/generations", body, wait=60), "reject")
    page.goto(f"/projects/{run['project_id']}")
    page.get_by_text("Start again from this description").click()
    expect(page.get_by_label("Description")).to_have_value("A notes app")
    page.go_back()

    held = Answer(chunks=["Thinking", "."], hold=threading.Event(), hold_after=1)
    model.reply(held)
    page.get_by_label("What should the model do").fill("Add tags.")
    button(page, "Go on").click()
    page.get_by_label("Exit code").fill("0")
    button(page, "Send the result").click()
    expect(page.locator("[data-doing]")).to_have_text("Act on your message…")
    held.hold.set()
    expect(page.locator("#about h2")).to_have_text("Version 1")
    assert "Add tags." in model.requests[-1].text

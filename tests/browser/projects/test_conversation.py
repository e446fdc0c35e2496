from playwright.sync_api import expect

from tests.browser.pages import OUTAGE, REFUSED, allow, button, connected, expect_fits
from tests.browser.projects.test_projects import ask, link
from tests.projects import client
from tests.projects.prices import BREAKING, FAILURE, PRICES, REQUEST, SLOW_TESTS, is_testing, repairing
from tests.support.client import eventually


def test_a_folder_is_changed_and_repaired_from_its_tests_through_kill_9(own_page, model, tmp_path):
    deployment, page = own_page(LOOPWRIGHT_SANDBOX="bubblewrap")
    allow(page, OUTAGE)
    for path, text in (PRICES | {".git/HEAD": "ref"}).items():
        (tmp_path / "till" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "till" / path).write_text(text)
    page.goto("/projects/new?from=zip")
    page.get_by_label("Folder", exact=True).set_input_files(tmp_path / "till")
    button(page, "Upload project").click()
    expect(page.locator("h1")).to_have_text("till")
    button(page, "Set a test command").click()
    page.get_by_label("Test command").fill(SLOW_TESTS["command"])
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_have_text("Choose where this command runs.")
    page.get_by_label("Run the tests").select_option("sandbox")
    button(page, "Save").click()
    expect(page.locator("#tests")).to_contain_text("in the sandbox")

    model.script(repairing)
    connected(page)
    ask(page, REQUEST)
    eventually(lambda: is_testing(deployment))
    deployment.restart()
    expect(page.locator("#version-2")).to_contain_text("Active", timeout=60_000)
    turn = page.locator(".turn").last
    expect(turn.locator(".verdict")).to_contain_text("Tests passed")
    expect(turn.locator(".verdict")).to_contain_text("after 1 repair")
    expect(turn.locator(".said")).to_have_text("It rounds to cents again.")
    expect(turn.locator(".diff .added .line").last).to_have_text("return round(net + net * rate, 2)")
    turn.get_by_text("Test the draft").first.click()
    expect(turn.get_by_text(FAILURE)).to_be_visible()
    assert len(model.requests) == 2


def test_questions_answers_and_results_are_turns_of_one_page(page, api, model):
    allow(page, REFUSED)
    first = client.create(api, PRICES)
    api.patch(f"/api/projects/{first['project_id']}", {"checks": {"command": "make test", "runner": "client"}})
    model.reply("At 20%: see [the code](prices.py#L2).", "ASK Which default?", BREAKING, "It failed before.")
    page.goto(f"/projects/{first['project_id']}")
    page.get_by_label("What should change in version").fill("How is tax added?")
    button(page, "Just ask").click()
    expect(page.locator(".said")).to_contain_text("At 20%")
    assert not api.events(api.all("/api/generations")[0], "warning")

    def fail(tested):
        expect(page.locator(".asks")).to_contain_text(f"Download {tested}")
        page.get_by_label("Exit code").fill("1")
        page.get_by_label("Output").fill(FAILURE)
        button(page, "Send the result").click()

    ask(page, REQUEST)
    fail("version 1")
    expect(page.locator(".asks")).to_contain_text("Which default?")
    page.get_by_label("Your message").fill("A fifth.")
    button(page, "Send").click()
    fail("the draft")
    expect(page.locator(".asks h2")).to_have_text("The tests still fail")
    expect(page.locator(".verdict")).to_contain_text("they failed before this change too")
    client.edit_by_hand(api, first, {"a.txt": "a\n"})
    expect(page.locator(".asks")).to_contain_text("The project has moved on")
    page.set_viewport_size({"width": 375, "height": 740})
    expect_fits(page)
    button(page, "Keep it anyway").click()
    expect(page.locator("#version-3")).to_contain_text("Not in the active version")
    link(page, "the code").click()
    expect(page.locator("tr:target")).to_contain_text("net * 1.2")


def test_a_readme_s_links_and_a_late_finding_open_their_files(page, api):
    readme = "[guide](docs/a%20guide.md) [web](https://example.com/x)\n"
    texts = {"README.md": readme, "docs/a guide.md": "Guide\n", "docs/README.md": "[code](../long.py)\n"}
    first = client.create(api, texts | {"long.py": "\n" * 5200 + "def broken(:\n"})
    page.goto(f"/generations/{first['id']}/files")
    expect(link(page, "web")).to_have_attribute("href", "https://example.com/x")
    link(page, "guide").click()
    expect(page.locator("#L1")).to_contain_text("Guide")
    link(page.locator("#tree"), "docs").click()
    link(page, "code").click()
    expect(page.locator(".trail")).to_contain_text("long.py")
    page.goto(f"/generations/{first['id']}")
    page.locator("#findings").get_by_text("long.py:5201").click()
    expect(page.locator("tr:target")).to_contain_text("def broken(:")

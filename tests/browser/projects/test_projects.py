import io
import threading
import zipfile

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
from tests.projects import client
from tests.projects.editing import change, whole
from tests.support.model_server import Answer

SHOP = {
    "README.md": "# Shop\n\nSells tea.\n",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "shop/tax.py": "def rate():\n    return 0.2\n",
}


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def choose_zip(page, files):
    page.get_by_label("Zip file").set_input_files({"name": "shop.zip", "mimeType": "", "buffer": client.zipped(files)})


def ask(page, request, review=False):
    page.get_by_label("What should change in version").fill(request)
    page.get_by_label("Show me the diff").set_checked(review)
    button(page, "Make the change").click()


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    with zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_project_is_uploaded_changed_reviewed_compared_and_rolled_back(page, model):
    allow(page, REFUSED)
    link(page, "Projects").click()
    link(page, "Upload a zip").click()
    page.get_by_label("Zip file").set_input_files({"name": "wrong.zip", "mimeType": "", "buffer": b"no zip"})
    button(page, "Upload project").click()
    expect(page.get_by_role("alert")).to_contain_text("zip")
    choose_zip(page, SHOP | {".git/HEAD": "ref"})
    button(page, "Upload project").click()
    expect(page.locator("#skipped")).to_contain_text(".git/")
    button(page, "Continue").click()
    expect(page.locator("h1")).to_have_text("shop")

    model.reply(
        *(change("shop/tax.py", f"    return {old}", f"    return {new}") for old, new in ((0.2, 0.3), (0.3, 0.25)))
    )
    ask(page, "Raise the tax", review=True)
    expect(page.locator(".diff .added .line")).to_have_text("return 0.3")
    page.get_by_label("Feedback").fill("Not so much")
    button(page, "Adjust").click()
    expect(page.locator(".diff .added .line")).to_have_text("return 0.25")
    button(page, "Approve").click()
    expect(page.locator("#version-2")).to_contain_text("Active")
    expect(page.locator(".request").last).to_contain_text("Not so much")

    model.reply("DELETE shop/cart.py\n")
    link(page, "Details").last.click()
    button(page, "Ask for a change").click()
    ask(page, "Add a greeting")
    expect(page.locator(".losses")).to_contain_text("shop/cart.py")
    button(page, "Approve").click()
    expect(page.locator("#about")).to_contain_text("3 existing + 0 new - 1 removed = 2")
    page.get_by_label("Compare with").select_option(label="Against version 1")
    expect(page.locator("#changes summary code")).to_have_text(["shop/cart.py", "shop/tax.py"])

    page.locator("#views").get_by_text("Conversation").click()
    assert set(downloaded(page, link(page, "Download"))) == {"README.md", "shop/tax.py"}
    page.get_by_label("What should change in version").fill("Begun before the rollback")
    page.locator("#version-1").get_by_role("button", name="Roll back").click()
    expect(page.locator("#version-1")).to_contain_text("Active")
    assert downloaded(page, link(page, "Download")) == SHOP
    model.reply(whole("hello.py", "print(1)\n"))
    button(page, "Make the change").click()
    expect(page.locator("#version-4")).to_contain_text("Active")

    page.locator("#views").get_by_text("Versions").click()
    page.locator("#version-3").get_by_role("link", name="Merge…").click()
    expect(page.locator("#brought .count")).to_have_text(["v2", "v3"])
    button(page, "Merge").click()
    expect(page.locator("#version-5")).to_contain_text("Active")
    assert set(downloaded(page, link(page, "Download"))) == {"README.md", "shop/tax.py", "hello.py"}


def test_files_are_browsed_and_edited_by_hand(page, api):
    allow(page, REFUSED)
    old = "# Café crème, déjà prêt\r\nprice = 1\r\n".encode("cp1252")
    project = client.upload(api, client.zipped(SHOP | {"shop/menu.py": old, "logo.png": b"\x89PNG\0\0\1"}))
    page.goto(f"/projects/{project['id']}")
    link(page, "Browse files").click()
    expect(page.locator("#readme")).to_contain_text("Sells tea.")
    link(page.locator("#tree"), "logo.png").click()
    expect(page.locator("#content")).to_contain_text("This file is binary.")
    link(page.locator("#tree"), "shop").click()
    link(page.locator("#tree"), "cart.py").click()
    expect(page.locator(".source .t-k")).to_have_text(["def", "return"])

    link(page.locator("#tree"), "menu.py").click()
    link(page, "Edit").click()
    button(page, "Save as a new version").click()
    expect(page.get_by_role("alert")).to_contain_text("no version was made")
    box = page.get_by_label("shop/menu.py")
    box.fill(box.input_value().replace("1", "2"))
    page.reload()
    button(page, "Save as a new version").click()
    expect(page.locator(".diff .added .line")).to_have_text("price = 2")
    assert client.read(api, {"id": page.url.rpartition("/")[2]}, "shop/menu.py") == old.replace(b"1", b"2")

    link(page, "View").click()
    button(page, "Remove this file").click()
    expect(page.locator("#changes .badge")).to_have_text("Removed")
    page.locator("#views").get_by_text("Files").click()
    link(page, "New file").click()
    page.get_by_label("Path").fill("README.md")
    page.get_by_role("textbox", name="Text").fill("def broken(:\n")
    button(page, "Save as a new version").click()
    expect(page.get_by_role("alert")).to_contain_text("There is already a file README.md")
    page.get_by_role("textbox", name="Path").fill("shop/new.py")
    page.reload()
    expect(page.get_by_role("textbox", name="Path")).to_have_value("shop/new.py")
    button(page, "Save as a new version").click()
    page.locator("#findings").get_by_text("shop/new.py:1").click()
    expect(page.locator("tr:target")).to_contain_text("def broken(:")


def test_a_project_is_replaced_by_a_zip_renamed_and_deleted(page, api):
    allow(page, REFUSED)
    address = f"/projects/{client.create(api, SHOP)['project_id']}"
    page.goto(address)
    page.get_by_label("More actions").click()
    button(page, "Upload a new version…").click()
    choose_zip(page, {"README.md": SHOP["README.md"].replace("\n", "\r\n"), "cart.py": SHOP["shop/cart.py"]})
    button(page, "Upload version").click()
    expect(page.locator("#changes summary code")).to_have_text(["shop/tax.py", "shop/cart.py → cart.py", "README.md"])
    expect(page.locator("#changes .file").last).to_contain_text("Only the encoding or the line ends differ.")
    page.goto(address)
    page.get_by_label("More actions").click()
    button(page, "Rename…").click()
    page.get_by_role("textbox", name="Name").fill("Tea")
    button(page, "Rename").click()
    expect(page.locator("h1")).to_have_text("Tea")
    page.get_by_label("More actions").click()
    button(page, "Delete project").click()
    expect(page.get_by_text("No projects yet")).to_be_visible()


def test_a_described_project_is_written_through_a_reload_and_a_restart(own_page, model):
    deployment, page = own_page()
    allow(page, OUTAGE)
    design = {"summary": "Keeps notes.", "files": [{"path": "a.py"}, {"path": "b.py", "depends_on": ["a.py"]}]}
    stalled = Answer(chunks=["Lost ", "words"], hold=threading.Event(), hold_after=1)
    model.reply(design, "```\nA = 1\n```", stalled, "```\nB = 2\n```", "# Notes\n")
    page.locator("#start").get_by_text("New project").click()
    page.get_by_label("Description").fill("A notes app")
    button(page, "Generate project").click()
    model.wait_for(3)
    page.reload()
    expect(page.locator("#writing .badge")).to_have_text(["Written", "To write"])
    connected(page)
    deployment.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    deployment.start()
    expect_status(page, "Completed")
    expect(page.locator(".diff .added .line")).to_have_text(["# Notes", "A = 1", "B = 2"])
    assert len(model.requests) == 5


def test_a_large_project_is_shown_a_part_at_a_time(page, api):
    long = "".join(f"line {number}\n" for number in range(6000))
    version = client.create(api, {"a.txt": long} | {f"data/{number:04}.txt": str(number) for number in range(1000)})
    page.goto(f"/generations/{version['id']}")
    expect(page.locator("#changes .file")).to_have_count(25)
    expect(page.get_by_text("line 7", exact=True)).to_have_count(0)
    page.locator("#changes summary code").first.click()
    expect(page.get_by_text("line 7", exact=True)).to_be_visible()
    link(page, "View").first.click()
    link(page, "Next").click()
    expect(page.locator("#L6000")).to_contain_text("line 5999")
    page.get_by_label("Find a file").fill("DATA 0777")
    page.locator(".listing").get_by_text("data/0777.txt").click()
    expect(page.locator("#tree [aria-current]")).to_be_in_viewport()
    link(page.locator("#tree"), "940 more").click()
    expect(page.locator(".listing li")).to_have_count(200)


def test_every_text_stays_text_and_fits_a_phone(page, api, model):
    page.set_viewport_size({"width": 375, "height": 740})
    name = "<script>alert(1)</script>&x=#%.html"
    first = client.create(api, {name: HOSTILE, "README.md": HOSTILE, "plain.unknown": HOSTILE}, name=HOSTILE)
    model.script(lambda request: "DELETE plain.unknown\n\n" + whole("new.txt", f"{HOSTILE}\n"))
    draft = client.iterate(api, first, HOSTILE, status="waiting", review=True)
    api.decide(draft, "adjust", feedback=HOSTILE)
    base = f"/generations/{first['id']}"
    for address in (
        "/projects",
        f"/projects/{first['project_id']}",
        f"/projects/{first['project_id']}/versions",
        f"/generations/{draft['id']}",
        f"{base}/files",
        base,
    ):
        page.goto(address)
        expect_inert(page)
        expect_fits(page)
    for position in (0, 2):
        page.goto(base)
        link(page, "View").nth(position).click()
        expect(page.locator("#L1 td").last).to_have_text(HOSTILE)
        expect_inert(page)
        expect_fits(page)
        link(page, "Edit").click()
        expect(page.locator(".editor")).to_have_value(HOSTILE)


def test_another_user_sees_none_of_it(page, server):
    allow(page, REFUSED)
    theirs = client.create(server.api(server.new_token("projects-stranger")), SHOP)
    base = f"/generations/{theirs['id']}"
    parts = ("", "/files", "/edit", "/change?path=README.md")
    for address in (f"/projects/{theirs['project_id']}", *(base + part for part in parts)):
        assert page.goto(address).status == 404

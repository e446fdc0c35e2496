"""An upload says which encodings it guessed, and a person names the right one."""

from playwright.sync_api import expect

from tests.browser.pages import button
from tests.projects.client import zipped


def test_a_guess_is_shown_and_can_be_corrected(page):
    page.get_by_role("link", name="Projects", exact=True).click()
    page.get_by_role("link", name="Upload a zip", exact=True).click()
    archive = zipped({"a.txt": "їх\n".encode("koi8-u"), "b.txt": "b\n"})
    page.get_by_label("Zip file").set_input_files({"name": "shop.zip", "mimeType": "", "buffer": archive})
    button(page, "Upload project").click()
    expect(page.locator("[data-guessed] pre")).to_contain_text("a.txt: ")
    expect(page.locator("[data-skipped]")).to_be_hidden()
    button(page, "Continue").click()

    page.get_by_label("More actions").click()
    button(page, "Text encoding…").click()
    page.get_by_label("Encoding of files").fill("koi8-u")
    button(page.locator("#encoding"), "Save").click()
    expect(page.locator("#encoding")).to_be_hidden()
    page.locator("#browse").click()
    page.get_by_role("link", name="a.txt", exact=True).first.click()
    expect(page.locator("main")).to_contain_text("їх")

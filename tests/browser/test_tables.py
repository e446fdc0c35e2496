import csv

from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, REFUSED, allow, button, expect_fits, expect_inert, expect_status
from tests.browser.test_research import text_file
from tests.support import flows
from tests.support.tables import FEE, LAW, SOURCES, Table, filler

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop_files(page, sources):
    for name, text in sources.items():
        page.evaluate(DROP, [f"{name}.txt", text])


def describe(page, number, name, holds, **fields):
    column = page.get_by_role("group", name=f"Column {number}")
    column.get_by_label("Name").fill(name)
    column.get_by_label("Holds").select_option(label=holds)
    for label, text in fields.items():
        column.get_by_role("textbox", name=label).fill(text)
    return column


def cells(page, place):
    return page.locator(f"#grid tbody td:nth-of-type({place})")


def apply(page, *words):
    for each in words:
        expect(page.locator("#preview[open]")).to_contain_text(each)
    button(page, "Apply").click()


def test_from_dropped_files_to_an_export(page, api, model):
    allow(page, REFUSED)
    model.script(filler)
    page.locator("#start").get_by_text("New table").click()
    page.wait_for_url("**/tables/new")
    drop_files(page, SOURCES | {"Sale": "Law: Chad.\n\nFee: 7 francs."})
    expect(page.locator("#source-list > li")).to_have_count(4)
    describe(page, 1, "Law", "Text", Question="Law?")
    button(page, "Add a column").click()
    fee = describe(page, 2, "Fee", "A number", Question="Fee? {Lwa}")
    page.reload()
    button(page, "Start table").click()
    expect(fee.get_by_role("alert")).to_contain_text("names {Lwa}")
    fee.get_by_label("Question").fill("Fee?")
    button(page, "Start table").click()

    expect(page.locator("#pilot")).to_contain_text("1 more row: about 1 call and")
    expect(cells(page, 1)).to_have_text(["Spain", "Peru", "Not stated", ""])
    button(page, "Approve").click()
    expect(cells(page, 2)).to_have_text(["1200", "40", "Not stated", "7"])
    assert [batch["index_ahead"] for batch in api.all("/api/batches")] == [False]

    button(page, "Columns…").click()
    button(page, "Add a column").click()
    describe(page, 3, "Renews", "Yes or no", Question="Renews?")
    button(page, "Preview…").click()
    apply(page, "4 cells to fill", "About 4 calls")
    expect(cells(page, 3)).to_have_text(["Yes", *["Not stated"] * 3])

    cells(page, 1).nth(1).click()
    page.locator("#quotes .cite").click()
    expect(page.locator("#citation mark")).to_have_text("Law: Peru.")
    page.keyboard.press("Escape")
    page.get_by_label("Your value").fill("=Chile")
    button(page, "Save").click()
    expect(page.locator("#grid .pinned")).to_have_text("=Chile")

    page.get_by_role("link", name="Add files").click()
    page.wait_for_url("**view=sources")
    drop_files(page, {"Will": "Law: Fiji."})
    button(page, "Take in…").click()
    apply(page, "1 row added", "About 1 call ")
    expect(cells(page, 1)).to_have_text(["Spain", "=Chile", "Not stated", "Chad", "Fiji"])
    expect_status(page, "Completed")

    page.locator("#export summary").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    exported = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["Law"] for row in exported] == ["Spain", "'=Chile", "", "Chad", "Fiji"]


def test_flows_on_given_rows_are_compared(page, api, model):
    model.script(lambda request: "Odd" if request.model == "priced" and "about tea" in request.text else "Fine")
    flow = api.post("/api/flows", flows.flow_of(flows.straight(1)))
    page.goto("/tables/new?from=rows")
    page.get_by_label("Or a CSV or Excel file").set_input_files(text_file("drinks.csv", "Drink\ntea\nmilk\n"))
    first = describe(page, 1, "Play", "A flow's result", Topic="Talk about {Drink}")
    first.locator("[data-part=flow_id]").select_option(flow["id"])
    button(first, "Duplicate").click()
    page.get_by_role("group", name="Column 2").get_by_label("Model").select_option(index=2)
    button(page, "Start table").click()
    expect_status(page, "Completed")
    button(page, "Add rows…").click()
    page.get_by_label("Paste rows").fill("Drink\nteas")
    button(page, "Preview…").click()
    apply(page, "1 row added", "2 sessions")
    expect(page.locator("#filled")).to_have_text("6 of 6 cells")
    expect_status(page, "Completed")

    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#agreement")).to_contain_text("1 of 3 rows")
    expect(cells(page, 1)).to_have_text(["tea", "teas"])
    expect(page.locator("#compare dt")).to_have_text(["Cells", "Cost", "Mean time"] * 2)
    cells(page, 3).first.click()
    page.get_by_role("link", name="Open the session").click()
    expect(page.locator("h1")).to_contain_text("tea")


def test_a_viewer_moves_through_a_long_table_by_keyboard(page, api, outsider, model):
    model.script(filler)
    rows = [{"Law": HOSTILE if number == 1 else f"Land {number}", "Fee": number} for number in range(1, 401)]
    table = Table(outsider, {"name": HOSTILE[:60], "ask": "Law?"}, rows=rows, pilot=1)
    outsider.post("/api/shares", {"kind": "run", "id": table["id"], "user": api.user.username, "role": "view"})
    page.goto(f"/tables/{table['id']}")
    expect(page.locator("#pilot")).to_contain_text("someone who may decide")
    expect_inert(page)
    page.locator("#grid").focus()
    for key in ("Control+End", "ArrowUp", "Home", "ArrowRight"):
        page.keyboard.press(key)
    cursor = page.locator("[data-cursor]")
    expect(cursor).to_have_text("Land 399")
    expect(cursor).to_be_in_viewport(ratio=0.9)
    assert page.locator("#grid tbody tr").count() < 100
    page.keyboard.press("Enter")
    expect(page.locator("#cell-value")).to_have_text("Land 399")
    assert page.locator("main form[data-send]:not(dialog:not(.opened) *)").count() == 0
    page.keyboard.press("Escape")
    for key in ("Control+Home", "ArrowUp", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Fee")
    page.keyboard.press("Enter")
    expect(cells(page, 2).first).to_have_text("400")
    page.get_by_role("searchbox").fill("land 250")
    expect(cells(page, 2)).to_have_text(["250"])
    page.get_by_role("searchbox").fill("land 25")
    expect(cells(page, 2).first).to_have_text("325")
    page.set_viewport_size({"width": 380, "height": 800})
    expect_fits(page)


def test_failed_cells_are_retried_and_a_colleagues_columns_are_not_lost_unseen(page, api, model):
    allow(page, REFUSED)
    model.script(lambda request: "No idea" if "Peru" in request.text else filler(request))
    table = Table(api, LAW)
    model.script(filler)
    page.goto(f"/tables/{table['id']}")
    button(page, "Retry failed…").click()
    apply(page, "1 cell to fill")
    expect(cells(page, 1)).to_have_text(["Spain", "Peru", "Not stated"])

    button(page, "Columns…").click()
    page.get_by_label("Name", exact=True).fill("Country")
    table.settle().edit(LAW, FEE)
    table.pin(1, cells={"Fee": 5})
    button(page, "Preview…").click()
    expect(page.locator(".conflict")).to_contain_text("Fee (number): Fee?")
    button(page, "Save mine").click()
    expect(page.locator("#preview")).to_contain_text("This deletes 1 value that people have corrected.")
    button(page, "Back").click()
    button(page, "Discard").click()
    button(page, "Columns…").click()
    expect(page.get_by_label("Name", exact=True).first).to_have_value("Law")
    expect(page.get_by_label("Name", exact=True).last).to_have_value("Fee")
    assert [column["name"] for column in table.settle()["columns"]] == ["Law", "Fee"]

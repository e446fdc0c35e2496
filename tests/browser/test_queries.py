"""A citation of a query."""

from playwright.sync_api import expect

from tests.support.research import new_batch
from tests.support.tools import calling

QUERY = "SELECT item, sum(units) AS units FROM stock WHERE units < 100 GROUP BY 1 ORDER BY 1"


def test_a_click_shows_the_query_and_its_result(page, api, model):
    batch = new_batch(api, {})
    sheet = b"Item,Units\n<b>Nails</b>,5 kg\nNuts | bolts,7 kg\nNuts | bolts,1 kg\n"
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("stock.csv", sheet)})

    def script(request):
        if request.messages[-1]["role"] != "tool":
            return calling(("sql", {"query": QUERY}))
        return f"There are 8 kg. {request.messages[-1]['content'].splitlines()[1].split()[0]}"

    model.script(script)
    answer = api.post(f"/api/batches/{batch['id']}/ask", {"question": "How much?"}, wait=60)
    page.goto(f"/answers/{answer['id']}")
    page.locator(".prose .cite").click()
    expect(page.locator("#citation pre")).to_have_text(QUERY)
    expect(page.locator("#citation td")).to_have_text(["<b>Nails</b>", "5", "Nuts | bolts", "8"])
    expect(page.locator("#citation")).to_contain_text("Units is in kg.")

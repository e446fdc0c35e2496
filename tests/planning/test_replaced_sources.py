from tests.planning.test_documents import LICENCE, citing
from tests.support.planning import at_checkpoint
from tests.support.research import add_text, new_batch
from tests.support.routes import browser_of


def test_a_plan_that_cites_a_replaced_source_says_so_on_its_page_and_in_its_exports(api, model, server):
    model.script(citing)
    batch = new_batch(api, {})
    source = add_text(api, batch, "Fees <b>", LICENCE)
    plan, browser = at_checkpoint(api, batch_id=batch["id"]), browser_of(server.url, api.user)
    paths = [f"/plans/{plan['id']}", *(f"/api/plan/{plan['id']}/export.{kind}" for kind in ("md", "html"))]

    def says_so():
        return ["may be out of date: Fees" in browser.http.get(path).text for path in paths]

    assert (plan["replaced_sources"], says_so()) == ([], [False] * 3)
    api.put(f"/api/sources/{source['id']}", {"text": "The licence is free."})
    now = api.get(f"/api/plan/{plan['id']}")
    assert (now["replaced_sources"], says_so()) == ([{"id": source["id"], "title": "Fees <b>"}], [True] * 3)
    assert now["citations"] == plan["citations"]

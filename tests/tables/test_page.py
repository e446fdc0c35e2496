from tests.support.routes import browser_of
from tests.support.tables import LAW, Table


def test_a_search_finds_any_characters_and_an_old_address_still_opens(api, model, server):
    table = Table(api, LAW)
    table.pin(3, cells={"Law": 'The "Große" Court,\nC:\\ÉIRE 100%'})
    words = {'"große"': [3], "c:\\éire court": [3], "%": [3], "nc:": [], "peru loan": [2], "peru spain": []}
    for q, numbers in words.items():
        assert [row["id"] for row in api.http.get(f"{table.path}/rows", params={"q": q}).json()["results"]] == numbers

    browser = browser_of(server.url, api.user)
    gone = dict.fromkeys(("sort", "column", "value", "status", "view", "cell"), "Gone") | {"start": 900, "row": 77}
    answer = browser.http.get(f"/tables/{table['id']}", params=gone)
    assert (answer.status_code, answer.text.count("data-row=")) == (200, 3)

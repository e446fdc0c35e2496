import json

import pytest

from knowledge import limits
from tests.knowledge.files import pdf
from tests.projects.client import zipped
from tests.support.research import Research, add_text, new_batch, researcher


def upload(api, batch, name, content, **options):
    return api.post(f"/api/batches/{batch['id']}/sources", files={"file": (name, content)}, **options)


def test_pasted_text_is_kept_as_it_is_and_found_by_offset(api):
    batch, text = new_batch(api), "  😀 Intro.\r\n\r\n长江是中国最长的河流。\x00"
    source = add_text(api, batch, "长江", text)
    stored = api.get(f"/api/sources/{source['id']}")["text"]
    assert (stored, source["characters"]) == (text.replace("\x00", "\ufffd"), len(text))
    [found] = api.get(f"/api/batches/{batch['id']}/search?q=哪条河流最长")["results"]
    assert (found["source_id"], found["text"]) == (source["id"], stored[found["start"] : found["end"]])


def test_search_follows_the_batch(api):
    batch = new_batch(api, {})
    search = f"/api/batches/{batch['id']}/search?q=glaciers"
    assert api.get(search)["results"] == []
    source = upload(api, batch, "ice.pdf", pdf("Contents.", "Glaciers feed the Rhine."), expect=201)
    assert (source["title"], source["pages"]) == ("ice.pdf", 2)
    assert [(found["page"], found["text"]) for found in api.get(search)["results"]] == [(2, "Glaciers feed the Rhine.")]
    api.delete(f"/api/sources/{source['id']}", expect=204)
    assert api.get(search)["results"] == []


def test_the_same_source_is_stored_once(api):
    batch = new_batch(api, {})
    assert add_text(api, batch, "A", "Text.") == add_text(api, batch, "A", "Text.")


@pytest.mark.parametrize(
    ("name", "size", "status", "cause"),
    [("scan.pdf", 0, 400, "scan"), ("big.txt", limits.SOURCE_BYTES + 1, 413, "64 MB")],
)
def test_a_refused_file_leaves_the_batch_unharmed(api, name, size, status, cause):
    batch = new_batch(api)
    before = api.get(f"/api/batches/{batch['id']}")
    message = upload(api, batch, name, b"a" * size or pdf(""), expect=status)["error"]["message"]
    assert name in message and cause in message
    assert api.get(f"/api/batches/{batch['id']}") == before


@pytest.mark.parametrize("body", [{}, {"title": "A"}, {"text": " \n"}, {"text": "A", "url": "B"}, {"url": "no scheme"}])
def test_bad_sources(api, body):
    api.post(f"/api/batches/{new_batch(api, {})['id']}/sources", body, expect=400)


def test_a_private_url_is_refused(api, site):
    error = api.post(f"/api/batches/{new_batch(api, {})['id']}/sources", {"url": site.url}, expect=400)["error"]
    assert "LOOPWRIGHT_FETCH_ALLOW" in error["message"]
    assert site.requests == []


def test_what_is_cited_cannot_be_deleted(api, research):
    batch = f"/api/batches/{research.batch['id']}"
    sources = {source["title"]: f"/api/sources/{source['id']}" for source in api.all(f"{batch}/sources")}
    api.delete(sources["Nile"], expect=409)
    api.delete(batch, expect=409)
    api.delete(sources["Bread"], expect=204)
    assert research.get()["report"]["stale"] is False
    api.delete(f"/api/runs/{research.started['id']}", expect=204)
    api.delete(batch, expect=204)
    api.get(sources["Nile"], expect=404)


def test_outsiders_find_nothing(research, outsider):
    batch, source = research.batch["id"], research.get()["coverage"][0]["source_id"]
    for path in (f"batches/{batch}", f"batches/{batch}/search?q=Nile", f"batches/{batch}/sources", f"sources/{source}"):
        outsider.get(f"/api/{path}", expect=404)
    for route in ("", "/export.md", "/documents/phase3"):
        outsider.get(research.path + route, expect=404)
    outsider.post(f"/api/batches/{batch}/sources", {"text": "Mine."}, expect=404)
    outsider.post("/api/research", {"batch_id": batch, "question": "Why?"}, expect=404)
    outsider.patch(f"{research.path}/steps/1", {"revision": 0, "goal": "Mine"}, expect=404)
    assert outsider.all("/api/batches") == outsider.all("/api/research") == []


def test_urls_and_web_search(deploy, model, site):
    api = deploy(LOOPWRIGHT_SEARXNG_URL=site.url, LOOPWRIGHT_FETCH_ALLOW="127.0.0.1").api()
    model.script(researcher)
    site.pages["/nile"] = 200, {"Content-Type": "text/html"}, b"<title>Nile</title><p>The Nile is long.</p>"
    site.pages["/rhine.txt"] = 200, {}, b"The Rhine has barges."
    site.pages["/search"] = 403, {}, b""
    batch = new_batch(api, {})
    assert api.post(f"/api/batches/{batch['id']}/sources", {"url": f"{site.url}/rhine.txt"})["characters"] == 21

    research = Research(api, model, batch=batch, web_search=True)
    assert "search.formats" in research.settle("failed")["error"]
    hits = [{"url": f"{site.url}/nile"}, {"url": f"{site.url}/gone", "title": "Delta", "content": "The delta is wide."}]
    site.pages["/search"] = 200, {}, json.dumps({"results": hits}).encode()
    run = api.control(research.started, "retry", wait=60)

    assert (run["status"], run["sources_changed"]) == ("completed", False)
    titles = [source["title"] for source in api.all(f"/api/batches/{batch['id']}/sources")]
    assert sorted(titles[1:]) == ["Delta (search excerpt)", "Nile"]
    assert sum("q=Nile+delta" in path for _, path in site.requests) == 1
    assert "404" in research.events("warning")[0]["message"]
    assert f"- [1] Nile, {site.url}/nile\n" in api.http.get(f"{research.path}/export.md").text


def test_a_zip_answers_with_every_source_that_it_gave_and_what_it_left_out(local_api):
    batch = new_batch(local_api, {})
    files = {"nile.txt": "The Nile is long.", "rhine.md": "The Rhine has barges.", "broken.pdf": "%PDF-1.4 cut"}
    added = upload(local_api, batch, "rivers.zip", zipped(files), expect=201)
    listed = local_api.all(f"/api/batches/{batch['id']}/sources")
    assert added["sources"] == listed and len(listed) == 2
    assert ["broken.pdf" in reason for reason in added["refused"]] == [True]
    assert "sources" not in upload(local_api, batch, "one.txt", "The Volga is wide.")

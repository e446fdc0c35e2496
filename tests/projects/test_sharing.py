"""What a colleague may see and do in a project, and in one of its runs."""

from engine.models import Run
from tests.projects.client import create, edit_by_hand, fetch, iterate
from tests.projects.editing import SHOP, change
from tests.support.routes import browser_of

PRIVATE = {".env": "KEY=hunter2\n", "deploy_key": f"-----BEGIN PRIVATE KEY-----\n{'hunter' * 10}\n"}


def share(api, colleague, kind, thing, role):
    api.post("/api/shares", {"kind": kind, "id": thing, "user": colleague.user.username, "role": role})


def test_a_colleague_decides_and_edits_in_their_own_name_at_the_owner_s_cost(api, outsider, model, server):
    model.script(lambda request: change("README.md", "Shop", "Store"))
    first, name = create(api, SHOP), outsider.user.username
    run, page = iterate(api, first, "Rename it", "waiting", review=True), f"/projects/{first['project_id']}"
    browser = browser_of(server.url, outsider.user).http

    share(api, outsider, "project", first["project_id"], "view")
    assert not any(word in browser.get(page).text for word in ("Approve", "Make the change", "Roll back", "Rename…"))
    outsider.decide(run, "approve", expect=403)
    share(api, outsider, "project", first["project_id"], "decide")
    assert [row["id"] for row in outsider.all("/api/runs?inbox=true")] == [run["id"]]
    assert outsider.decide(run, "approve")["version"] == 2
    assert api.events(run, "gate_decided")[0]["by"] == name

    share(api, outsider, "project", first["project_id"], "edit")
    theirs = iterate(outsider, first, "Rename it too")
    assert theirs["author_name"] == edit_by_hand(outsider, theirs, {"a.txt": "a\n"})["author_name"] == name
    assert "Make the change" in browser.get(page).text and "Delete project" not in browser.get(page).text
    assert Run.objects.get(pk=theirs["id"]).owner == api.user


def test_a_share_of_one_run_shows_its_change_and_no_other_file(api, outsider, server):
    first = create(api, SHOP | {".env": "KEY=hunter2\n"}, name="Unnamed to them")
    second = edit_by_hand(api, first, {"README.md": "Store\n"})
    edit_by_hand(api, second, {".env": "KEY=hunter3\n"})
    share(api, outsider, "run", second["id"], "edit")
    browser, base = browser_of(server.url, outsider.user).http, f"/generations/{second['id']}"
    assert "+Store" in browser.get(f"/api{base}/diff").text
    for part in ("/files", "/files/.env", "/download", f"/diff?against={first['id']}"):
        assert browser.get(f"/api{base}{part}").status_code == 403
    assert browser.get(f"{base}/files?path=.env").status_code == 403
    for address in (base, f"{base}?against=3", f"{base}/change?against=3&path=.env"):
        page = browser.get(address)
        assert page.status_code == 200 and "hunter" not in page.text and first["project_id"] not in page.text


def all_that_is_shown(colleague, server, run):
    browser, base = browser_of(server.url, colleague.user).http, f"/generations/{run['id']}"
    pages = [base, f"/api{base}", f"/api{base}/diff", f"/api/runs/{run['id']}/steps", "/api/runs", "/"]
    pages += [f"{base}/change?path={path}" for path in (*PRIVATE, "README.md")]
    return "\n".join(browser.get(page).text for page in pages) + str(colleague.events(run))


def test_a_share_of_an_import_shows_no_file(api, outsider, server):
    first = create(api, PRIVATE | {"README.md": "hunter's notes\n"})
    share(api, outsider, "run", first["id"], "view")
    outsider.get(f"/api/generations/{first['id']}/diff", expect=403)
    shown = all_that_is_shown(outsider, server, first)
    assert "This import holds the whole project" in shown and "hunter" not in shown


def test_a_share_of_a_change_shows_no_secret_that_it_adds_changes_or_removes(api, outsider, server, model):
    first = create(api, SHOP)
    added = edit_by_hand(api, first, PRIVATE | {"README.md": "Store\n"})
    changed = edit_by_hand(api, added, {".env": "KEY=hunter3\n", "deploy_key": "Gone.\n", "README.md": "Mart\n"})
    model.reply("DELETE .env\nDELETE deploy_key\n" + change("README.md", "Store", "Mart"))
    removed = iterate(api, added, "Tidy up", "waiting", review=True)
    for run in (added, changed, removed):
        share(api, outsider, "run", run["id"], "view")
        shown = all_that_is_shown(outsider, server, run)
        assert "Store" in shown and "may hold secrets: .env" in shown and "hunter" not in shown
        assert b"hunter" in fetch(api, run, "diff")
    assert "may hold secrets: .env (removed)" in removed["gate"]["content"]["diff"]

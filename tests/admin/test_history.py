import html
import re

import pytest
from django.contrib import admin
from django.test import Client

from engine.admin.display import difference
from engine.models import Artifact, Event, Run, StepExecutionLog
from tests.support import flows, planning
from tests.support.admin import address, new_operator, rows_of, text_of


def blocks(page):
    return [html.unescape(text) for text in re.findall(r'<pre class="text">\n(.*?)</pre>', page, re.DOTALL)]


def test_a_step_shows_its_exact_prompt_its_loop_and_what_changed(api, model, operator):
    model.reply("Same.\nOld <b>.", "Hm.", "Same.\nNew <b>.", "Hm.")
    run = flows.play(api, flows.looping(2), topic="Tea & <cake>. " * 30)
    page = operator.get(address(StepExecutionLog, api.steps(run)[2]["id"]))

    sent = [message["content"] for message in model.requests[2].messages]
    assert blocks(page)[: len(sent) + 1] == [*sent, "Same.\nNew <b>."]
    assert re.search(r"Loop iteration:\s+2\s", text_of(page))
    assert '<span class="removed">-Old &lt;b&gt;.</span><span class="added">+New &lt;b&gt;.</span>' in page


def test_an_artifact_shows_what_changed_since_the_version_before(api, model, operator):
    model.script(planning.team)
    plan = planning.decide(api, planning.at_checkpoint(api), 1)
    old, new = Artifact.objects.filter(run=plan["id"], content__startswith="# The plan").order_by("version")
    assert "This is the first version." in operator.get(address(Artifact, old.pk))
    changed = re.findall(r'<span class="(?:removed|added)">(.*?)<', operator.get(address(Artifact, new.pk)))
    assert changed == [f"-{old.content.splitlines()[-1]}", f"+{new.content.splitlines()[-1]}"]


def test_a_removed_line_that_looks_like_a_diff_header_is_shown():
    assert '<span class="removed">--- a</span>' in difference("-- a\nb", "b")


def test_an_event_shows_the_text_that_it_points_at(api, model, operator):
    model.reply("Oolong.")
    run = flows.play(api, flows.straight(1))
    event = Event.objects.get(run=run["id"], type="step_completed")
    assert '"output": "Oolong."' in blocks(operator.get(address(Event, event.pk)))[0]


@pytest.fixture
def small_pages(api, monkeypatch):
    """Gets the list of steps in this process, where it shows 2 rows and looks through 3."""
    model_admin = admin.site.get_model_admin(StepExecutionLog)
    for name, value in {"list_per_page": 2, "rows_searched": 3, "rows_filtered": 3}.items():
        monkeypatch.setattr(model_admin, name, value)
    client = Client(headers={"host": "localhost"})
    client.force_login(new_operator(), backend="django.contrib.auth.backends.ModelBackend")
    return lambda query: client.get(address(StepExecutionLog) + html.unescape(query)).text


def walk(get, query, pages):
    rows = []
    for _ in range(pages):
        page = get(query)
        rows += rows_of(page)
        if not (older := re.search(r'href="([^"]*)" rel="next"', page)):
            break
        query = older[1]
    return rows


@pytest.mark.parametrize("of_one_run", [True, False])
def test_paging_back_finds_each_match_once(api, model, small_pages, of_one_run):
    needle, pattern = api.user.username, "xx.x......xxx."
    model.reply(*(needle if mark == "x" else "Hay." for mark in pattern))
    run = flows.play(api, flows.straight(len(pattern)))
    wanted = [step["id"] for step, mark in zip(api.steps(run), pattern, strict=True) if mark == "x"][::-1]
    query = f"?q={needle}" + f"&run={run['id']}" * of_one_run
    assert walk(small_pages, query, 8) == wanted
    assert walk(small_pages, f"{query}&whole=1", 3) == wanted


def test_a_page_that_stopped_short_says_so_and_an_id_is_found_at_any_age(api, model, small_pages):
    model.reply(api.user.username)
    old = flows.play(api, flows.straight(1))
    flows.play(api, flows.straight(4))
    wanted = [api.steps(old)[0]["id"]]

    page = small_pages(f"?q={api.user.username}")
    assert not rows_of(page) and "older ones may match too" in page
    everything = small_pages(re.search(r'href="([^"]*)">Look through all', page)[1])
    assert rows_of(everything) == wanted and "may match too" not in everything
    for query in (f"?q={wanted[0]}", f"?q={old['id']}", f"?run={old['id']}"):
        assert rows_of(small_pages(query)) == wanted


@pytest.mark.parametrize("table", [StepExecutionLog, Event, Run])
def test_a_mangled_address_is_no_server_error(operator, table):
    for query in ("before=x", "before=" + "9" * 30, "run=x", "q=%00", "q=%25'", "o=3", "p=9"):
        operator.get(f"{address(table)}?{query}")

"""Plans that draw on a batch, or on a note too long for a prompt."""

import io
import re
import zipfile
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from knowledge.citations import Cited, Quote, cite
from knowledge.reading.choosing import queries_in
from planning.team.citations import keep_markers
from tests.knowledge.files import pdf
from tests.support.planning import agent_of, ask, asked, at_checkpoint, decide, export, start, verdict
from tests.support.research import assert_exact, new_batch
from tests.support.routes import browser_of

LICENCE = "A bakery in Lisbon pays 1,270 euros for its licence."
FLOUR = "The mill delivers flour on Tuesdays."


def filler(number):
    return " ".join(f"Clause c{number}x{line} governs harbour tugs, moorings, tides." for line in range(9))


def mark_of(request, sentence):
    found = re.search(rf"^(\[cite:\d+\]) {re.escape(sentence)}$", request.text, re.MULTILINE)
    return found[1] if found else ""


def citing(request):
    """Cites each of the two facts that it is shown, and one sentence that it is not."""
    if agent_of(request) == "verifier":
        return verdict(summary=f"Sound {mark_of(request, LICENCE)}.")
    lines = [f"Order on Mondays {mark}." for mark in [mark_of(request, FLOUR)] if mark]
    return "\n\n".join(["# Plan", *lines, f"Pay the licence {mark_of(request, LICENCE)}[cite:9999]. Use argv[1]."])


def cited_part(plan):
    return {"content": plan["plan_content"].replace("argv[1]", ""), "citations": plan["citations"]}


def test_a_fact_on_the_last_page_is_shown_cited_and_kept_through_feedback_and_an_edit(api, model):
    model.script(citing)
    batch = new_batch(api, {})
    pages = [*map(filler, range(120)), FLOUR, *map(filler, range(120, 248)), LICENCE]
    source = api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("rules.pdf", pdf(*pages))})
    plan = at_checkpoint(api, batch_id=batch["id"])

    assert all(LICENCE in request.text and FLOUR not in request.text for request in model.requests)
    [licence] = plan["citations"]
    assert (licence["quote"], licence["page"], licence["marker"]) == (LICENCE, 250, 2)
    assert plan["plan_content"] == "# Plan\n\nPay the licence [2]. Use argv[1]."
    assert plan["gate"]["content"]["citations"] == plan["proposal"]["citations"] == [licence]
    assert plan["plan_metadata"]["summary"] == "Sound."

    mine = plan["plan_content"] + "\n\nSee table [7]."
    plan = decide(api, plan, 1, "adjust", feedback="When does flour come?", text=mine)
    assert re.search(r"<current_plan>.*licence \[cite:1\]\. Use argv\[1\]", asked(model, "planner")[-1], re.DOTALL)
    assert [(row["marker"], row["quote"]) for row in plan["citations"]] == [(2, LICENCE), (3, FLOUR)]
    assert "Pay the licence" not in re.sub(r"(?m)^ .*", "", plan["gate"]["content"]["diff"])
    assert_exact(api, cited_part(plan))
    edited = next(row for row in api.artifacts(plan) if row["author"] == "person")
    assert (edited["content"], edited["data"]["citations"]) == (mine, [licence])

    assert f"[2] “{LICENCE}”" in export(api, plan)
    assert LICENCE in api.http.get(f"/api/plan/{plan['id']}/export.html").text
    with zipfile.ZipFile(io.BytesIO(api.http.get(f"/api/plan/{plan['id']}/export.docx").content)) as word:
        assert "rules.pdf" in word.read("word/footnotes.xml").decode()
    page = browser_of(api.url, api.user).http.get(f"/plans/{plan['id']}").text
    assert f'href="/sources/{source["id"]}?start={licence["start"]}&amp;end={licence["end"]}#quote"' in page
    [answer] = ask(api, plan, "What does the licence cost?")["answers"]
    assert LICENCE in [row["quote"] for row in answer["citations"]]

    for path in (f"/api/sources/{source['id']}", f"/api/batches/{batch['id']}"):
        assert plan["title"] in api.delete(path, expect=409)["error"]["message"]
    api.delete(f"/api/runs/{plan['id']}")
    api.delete(f"/api/batches/{batch['id']}")


def test_a_few_pages_are_shown_whole_and_fit_a_small_context(api, model):
    batch = new_batch(api, {"Brief": "Maria signs every cheque. [cite:1]", "Long": "\n\n".join(map(filler, range(9)))})
    plan = start(api, batch_id=batch["id"], model="openai:small")
    assert plan["status"] == "completed"
    assert all("Maria signs every cheque." in request.text for request in model.requests)
    assert max(len(request.text) for request in model.requests) / 3.5 <= 2048 - 512
    assert any("passages" in lost for lost in api.steps(plan)[0]["omitted"])


def test_a_brief_beside_a_long_manual_is_shown_whole(api, model):
    manual = "\n\n".join([*map(filler, range(40)), LICENCE])
    start(api, batch_id=new_batch(api, {"Manual": manual, "Brief": "Maria signs every cheque."})["id"])
    assert [LICENCE in r.text and "Maria signs every cheque." in r.text for r in model.requests] == [True] * 4


def test_a_colleagues_batch_is_read_only_while_it_is_shared(api, outsider, model):
    batch = new_batch(outsider, {"Rules": LICENCE})
    start(api, batch_id=batch["id"], expect=404)
    share = outsider.post(
        "/api/shares", {"kind": "batch", "id": batch["id"], "user": api.user.username, "role": "view"}
    )
    plan = at_checkpoint(api, batch_id=batch["id"], goal="A private bakery")
    assert LICENCE in model.requests[-1].text
    assert "private" not in outsider.delete(f"/api/batches/{batch['id']}", expect=409)["error"]["message"]

    outsider.delete(f"/api/shares/{share['id']}")
    plan = decide(api, plan, 1)
    assert not any(LICENCE in request.text for request in model.requests[-4:])
    [warning] = api.events(plan, "warning")
    assert "no longer shared" in warning["message"]


def test_an_empty_batch_is_refused(local_api):
    error = start(local_api, batch_id=new_batch(local_api, {})["id"], wait=None, expect=400)["error"]
    assert list(error["fields"]) == ["batch_id"] and local_api.all("/api/runs") == []


def test_a_long_note_is_searched_for_the_goal_and_for_feedback(api, model):
    text = "\n\n".join(["Our handbook.", *map(filler, range(120)), FLOUR, *map(filler, range(120, 240)), LICENCE])
    note = api.post("/api/notes", {"content": text})
    plan = at_checkpoint(api)
    assert len(text) > 108_000 and [(row["id"], row["use"]) for row in plan["memory"]] == [(note["id"], "shortened")]
    assert all(LICENCE in r.text and "Our handbook." in r.text and FLOUR not in r.text for r in model.requests)

    api.patch(f"/api/notes/{note['id']}", {"content": text.replace("1,270", "1,300")})
    api.control(plan, "update", model="openai:small")
    decide(api, plan, 1, feedback="When does flour come?")
    assert FLOUR in asked(model, "planner")[-1] and "1,300 euros" in asked(model, "planner")[-1]


def test_each_agent_plays_on_its_own_model_and_is_told_the_date(api, model):
    plan = at_checkpoint(api, model="openai:priced", models={"verifier": "anthropic:scripted", "planner": None})
    assert [step["model"] for step in api.steps(plan)] == ["openai:priced"] * 4 + ["anthropic:scripted"]
    assert (plan["models"], plan["proposal"]["estimated_cost"]) == ({"verifier": "anthropic:scripted"}, None)
    assert all(str(datetime.now(UTC).year) in request.messages[0]["content"] for request in model.requests)
    assert re.findall(r"(\d+) words", asked(model, "proposer")[0]) == ["300"]

    api.control(plan, "update", budget={"cost": 5}, expect=400)
    plan = api.control(plan, "update", replace_models={"anthropic:scripted": "openai:scripted"})
    assert plan["models"] == {"verifier": "openai:scripted"}
    assert api.steps(decide(api, plan, 1))[-1]["model"] == "openai:scripted"


def test_a_wrong_agent_or_model_is_named(local_api):
    for models, field in (({"critic": "openai:small"}, "models.critic"), ({"planner": "x:y"}, "models.planner")):
        assert list(start(local_api, models=models, wait=None, expect=400)["error"]["fields"]) == [field]


QUOTES = {number: Quote("source", "Title", None, f"Fact {number}.", number, number + 1) for number in range(1, 7)}
replies = st.lists(st.sampled_from([*(f"[cite:{n}]" for n in QUOTES), "[1]", "[2]", "[5]", " word "])).map("".join)


@given(replies, replies)
def test_keeping_markers_changes_no_quote_and_no_other_text(first, second):
    def spelt_out(cited: Cited):
        return cited.replace_markers(lambda marker: cited.quotes[marker].quote)

    earlier, later = cite(first, QUOTES), cite(second, QUOTES)
    kept = keep_markers(later, earlier)
    assert spelt_out(kept) == spelt_out(later)
    for marker, quote in earlier.quotes.items():
        if quote in later.quotes.values() and f"[{marker}]" not in second:
            assert kept.quotes[marker] == quote


def test_a_long_text_is_searched_to_its_end():
    queries = queries_in("\n\n".join([*map(filler, range(30)), LICENCE]), 3)
    assert len(queries) == 3 and queries[0] == filler(0) and queries[-1] == LICENCE

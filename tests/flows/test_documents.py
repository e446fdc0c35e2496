"""Roles that read and cite documents."""

import re

from engine.models import StepExecutionLog
from flows.actions import bundled_flow
from knowledge.models import Source
from tests.support.flows import ROLES, flow_of, looping, messages, play, start, step
from tests.support.research import BULK, new_batch
from tests.support.routes import browser_of
from tests.support.tools import calling

FILLER = {f"Log {n}": f"The harbour log for week {n} records fog and little else." for n in range(12)}
RIVERS = FILLER | BULK | {"Nile": "The Nile is 6,650 km long.", "Rhine": "The Rhine carries barges to Rotterdam."}


def mark_of(request, words):
    return re.search(rf"^(\[cite:\d+\]) .*{words}", request.text, re.MULTILINE)[1]


def test_a_role_cites_exactly_and_only_what_it_was_shown(api, model):
    batch = new_batch(api, RIVERS)
    model.script(lambda request: f"It is long {mark_of(request, 'Nile')}, as argv[1] says [cite:99].")
    session = play(api, looping(2), topic="How long is the Nile? [cite:99]", batch_id=batch["id"])
    said = messages(api, session)
    assert {message["content"] for message in said} == {"It is long [2], as argv[1] says."}
    [citation] = said[-1]["citations"]
    text = api.get(f"/api/sources/{citation['source_id']}")["text"]
    assert (
        (citation["marker"], text[citation["start"] : citation["end"]]) == (2, citation["quote"]) == (2, RIVERS["Nile"])
    )
    assert [request.text.count(RIVERS["Nile"]) for request in model.requests] == [1] * 4
    assert "Rotterdam" not in model.requests[0].text and model.requests[2].messages[:2] == model.requests[0].messages
    assert "[2] Nile: “The Nile is 6,650 km long.”" in api.http.get(f"/api/sessions/{session['id']}/export.md").text
    api.delete(f"/api/sources/{citation['source_id']}", expect=409)
    api.delete(f"/api/batches/{batch['id']}", expect=409)

    body = {"message_id": said[0]["id"], "content": "Very long [2] [7].", "autoplay": True}
    branch = api.post(f"/api/sessions/{session['id']}/branch", body, wait=60)
    first, *_, last = messages(api, branch)
    assert (first["content"], first["citations"][0]["quote"]) == ("Very long [1] [7].", RIVERS["Nile"])
    assert last["citations"] == [citation]


def test_what_a_person_says_is_searched_for(api, model):
    session = play(api, looping(2), topic="The Nile", cast={"b": "human"}, batch_id=new_batch(api, RIVERS)["id"])
    api.decide(session, text="What about barges?")
    assert ["Rotterdam" in request.text for request in model.requests] == [False, True]


def test_a_question_at_the_end_of_a_long_topic_is_searched_for(api, model):
    play(api, looping(1), topic="Fog again. " * 200 + "Where do barges go?", batch_id=new_batch(api, RIVERS)["id"])
    assert "Rotterdam" in model.requests[0].text


def test_a_role_is_told_the_titles_and_shown_a_brief_whole(api, model):
    log = "\n\n".join([*(text * 10 for text in FILLER.values()), RIVERS["Rhine"]])
    for sources in ({"Log": log, "Brief": "Maria signs every cheque.", "Bulk": BULK["Bulk"]}, RIVERS):
        play(api, [{"speaker": "a"}], topic="Where do barges go?", batch_id=new_batch(api, sources)["id"])
    few, many = model.requests
    assert all(words in few.text for words in ("“Brief”: 25 characters\n", "Maria signs", "Rotterdam"))
    assert "“Log 11”" in many.text and "fog" not in many.text


def test_a_session_names_what_its_roles_did_not_read(api, model, server):
    session = play(api, [{"speaker": "a"}], topic="The Nile", batch_id=new_batch(api, RIVERS)["id"])
    path = f"/sessions/{session['id']}"
    assert {row["title"]: row["read"] for row in api.get(f"/api{path}")["coverage"] if row["read"]} == {"Nile": 1}
    assert "Not read: " in api.http.get(f"/api{path}/export.md").text
    assert "1 read whole" in browser_of(server.url, api.user).http.get(path).text


def test_a_role_may_have_no_documents_or_its_own(api, model):
    own, shared = (
        new_batch(api, {"Secret": "Our floor price is 40."}),
        new_batch(api, {"Open": "The list price is 90."}),
    )
    roles = [ROLES[0] | {"batch_id": own["id"]}, ROLES[1], {"name": "c", "documents": False}]
    model.reply("I hold firm [cite:1].")
    play(api, [{"speaker": name} for name in "abc"], roles=roles, batch_id=shared["id"])
    seen = [("is 40" in request.text, "is 90" in request.text) for request in model.requests]
    assert seen == [(True, False), (False, True), (False, False)]
    api.delete(f"/api/batches/{own['id']}", expect=409)


def test_documents_are_read_only_while_they_are_shared(api, outsider):
    batch = new_batch(outsider)
    start(api, looping(1), batch_id=batch["id"], expect=404)
    flow = flow_of(looping(1), [ROLES[0] | {"batch_id": batch["id"]}, ROLES[1]])
    assert list(api.post("/api/flows", flow, expect=400)["error"]["fields"]) == ["roles.0.batch_id"]
    share = outsider.post(
        "/api/shares", {"kind": "batch", "id": batch["id"], "user": api.user.username, "role": "view"}
    )
    body = {"flow_id": api.post("/api/flows", flow)["id"], "topic": "Tea"}
    session = api.post("/api/sessions", body)
    outsider.delete(f"/api/shares/{share['id']}")
    assert "no longer shared" in api.control(session, "resume", wait=60)["error"]
    assert "Role a has documents of its own" in api.post("/api/sessions", body, expect=400)["error"]["message"]


def test_the_bundled_fact_check_searches_and_cites_in_its_result(api, model):
    def script(request):
        if "You check a fact checker" in request.text:
            return {"problems": [], "sound": True}
        if not request.tools:
            return "The Rhine carries barges to Hamburg."
        if not request.tool_results:
            assert "Rotterdam" not in request.text
            return calling(("search", {"query": "Rhine barges"}))
        evidence = f"To Rotterdam {mark_of(request, 'Rotterdam')}."
        claims = [{"claim": "To Hamburg", "evidence": evidence, "verdict": "contradicted"}]
        return {"claims": claims, "summary": "Wrong."} if "final verdict" in request.text else evidence

    model.script(script)
    body = {"flow_id": str(bundled_flow(api.user, "fact-check").id), "batch_id": new_batch(api, RIVERS)["id"]}
    session = api.post("/api/sessions", body | {"topic": "Barges go to Hamburg.", "autoplay": True}, wait=60)
    assert session["result"]["claims"][0]["evidence"] == "To Rotterdam [1].", session["error"]
    assert messages(api, session)[-1]["citations"][0]["quote"] == RIVERS["Rhine"] and model.refused == []


def test_each_call_records_the_stretches_that_it_was_first_to_be_shown(api, model):
    def script(request):
        return calling(("search", {"query": "Nile barges"})) if len(model.requests) == 1 else {"done": True}

    model.script(script)
    roles = [ROLES[0] | {"tools": ["search"]}]
    steps = [{"speaker": "a", "output": {"type": "object"}}] * 2
    session = play(api, steps, roles=roles, topic="How long is the Nile?", batch_id=new_batch(api, RIVERS)["id"])
    ids = {title: str(pk) for title, pk in Source.objects.filter(batch=session["batch_id"]).values_list("title", "id")}
    calls = StepExecutionLog.objects.filter(run_id=session["id"]).exclude(model="").order_by("number")
    nile, rhine = ({ids[title]: [[0, len(RIVERS[title])]]} for title in ("Nile", "Rhine"))
    assert [call.data.get("read") for call in calls] == [nile, rhine, None]
    assert [model.requests[-1].text.count(RIVERS[title]) for title in ("Nile", "Rhine")] == [1, 1]
    assert f"Found, and listed earlier: {mark_of(model.requests[0], 'Nile')}" in model.requests[1].text


def test_a_question_reads_the_transcript_and_the_documents_and_no_role_sees_it(api, model):
    model.reply("Oolong is best.")
    session = start(api, looping(2), batch_id=new_batch(api, RIVERS)["id"])
    step(api, session)
    model.script(lambda request: f"Barges {mark_of(request, 'Rhine')}.")
    asked = api.post(f"/api/sessions/{session['id']}/ask", {"question": "What does the Rhine carry?"}, wait=60)
    (answer,) = asked["answers"]
    assert (asked["status"], answer["content"]) == ("paused", "Barges [1].")
    assert answer["citations"][0]["quote"] == RIVERS["Rhine"]
    assert "Turn 1, by a:\nOolong is best." in model.requests[-1].text and "You are A." not in model.requests[-1].text
    api.delete(f"/api/sources/{answer['citations'][0]['source_id']}", expect=409)

    model.script(lambda request: "Fine.")
    assert api.control(session, "resume", wait=60)["executed_steps_count"] == 4
    assert "Rhine carry?" not in model.requests[-1].text


def test_a_question_about_a_long_session_is_told_what_it_was_not_shown(api, model):
    model.script(lambda request: f"Word {request.number}.")
    session = play(api, looping(101))
    api.post(f"/api/sessions/{session['id']}/ask", {"question": "Who won?"}, wait=60)
    assert "Word 202." in model.requests[-1].text and " of 202 messages" in model.requests[-1].text

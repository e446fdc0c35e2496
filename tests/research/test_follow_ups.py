from tests.support.model_server import Refusal
from tests.support.research import asked, assert_exact, hold_calls, new_batch, number_of, researcher, verdicts
from tests.support.tools import calling


def selection(research, words, phase_key="phase4"):
    start = research.api.get(f"{research.path}/documents/{phase_key}")["content"].index(words)
    return {
        "phase_key": phase_key,
        "selected_range": {"start": start, "end": start + len(words)},
        "selected_text": words,
    }


def work_of(run):
    return run["steps"], run["report"], run["revision"]


def test_a_question_is_answered_with_citations_and_leaves_the_report_alone(api, research, model):
    def answer(request):
        if request.messages[-1]["role"] != "tool":
            return calling(("search", {"query": "flour"}))
        return f"It needs flour [cite:{number_of(request, 'Sourdough needs')}]. It takes 9 days."

    model.script(answer)
    run = research.post("ask", question="What do bakers on the Nile use?")
    (shown,) = run["answers"]
    assert (shown["content"], shown["author_name"]) == (
        "It needs flour [1]. It takes 9 days. [unsupported]",
        api.user.username,
    )
    assert_exact(api, shown)
    (asked,), (answered,) = (api.events(run, f"question_{what}") for what in ("asked", "answered"))
    assert (asked["question"], answered["answer"]) == (shown["question"], shown["content"])
    assert work_of(run) == work_of(research.started) and run["status"] == "completed"
    api.delete(f"/api/sources/{shown['citations'][0]['source_id']}", expect=409)

    model.script(researcher)
    assert len(research.post("ask", question="And then?")["answers"]) == 2
    assert "What do bakers on the Nile use?”:\nIt needs flour [cite:" in model.requests[-1].text


def test_a_failed_question_is_retried_or_left_behind(api, research, model):
    model.reply(Refusal(400, "Out of ink."), Refusal(400, "Out of ink."))
    assert "Out of ink." in research.post("ask", question="One?")["answers"][0]["error"]
    run = research.post("ask", question="Two?")
    assert run["status"] == "completed"
    api.control(run["answers"][1], "retry", wait=60)
    run = research.get()
    assert [answer["status"] for answer in run["answers"]] == ["failed", "completed"]


def test_a_question_restarts_no_stopped_step(api, research, model):
    hold_calls(model)
    research.edit(1, goal="Nile floods", wait=0)
    api.control(research.started, "cancel")
    model.script(researcher)
    run = research.post("ask", question="Why?")
    assert (run["status"], run["answers"][0]["status"]) == ("cancelled", "completed")
    assert run["steps"][0]["version"] == 1


def test_a_suggestion_changes_nothing_until_it_is_applied(api, research, model):
    report = research.started["report"]
    words = report["content"][report["content"].index(" On Rhine") :].partition("[2]")[0] + "[2]"
    model.reply("Barges sail as argv[1] says. [cite:2][cite:9]")
    suggestion = api.post(f"{research.path}/suggest", selection(research, words) | {"instruction": "Be plain."})
    assert "[cite:2]</selection>" in model.requests[-1].text and "Be plain." in model.requests[-1].text
    replacement = r" Barges sail as argv\[1\] says. [2]"
    assert (suggestion["status"], suggestion["replacement_text"]) == ("completed", replacement)
    assert work_of(research.get()) == work_of(research.started) and research.get()["suggestions"] == [suggestion]
    assert [event["suggestion_id"] for event in api.events(research.started, "suggestion_ready")] == [suggestion["id"]]

    api.post("/api/research/editor/apply", suggestion)
    applied = research.get()["report"]
    assert (applied["content"], applied["citations"]) == (
        report["content"].replace(words, replacement),
        report["citations"],
    )


def test_a_suggestion_for_a_text_that_was_written_again_is_refused(api, research):
    body = selection(research, "Rivers") | {"instruction": "Shorter."}
    suggestion = api.post(f"{research.path}/suggest", body)
    research.post("report/rerun")
    assert api.post("/api/research/editor/apply", suggestion, expect=409)["error"]["code"] == "stale_selection"
    api.post(f"{research.path}/suggest", body | {"selected_text": "Rovers"}, expect=409)


def test_a_goal_is_rewritten_at_the_gate(api, start):
    research = start(plan=None)
    research.post("ask", question="Why?", expect=409)
    body = selection(research, "Nile length", "phase3") | {"instruction": "Be exact."}
    suggestion = api.post(f"{research.path}/suggest", body)
    assert research.get()["gate"] == research.started["gate"]
    api.post("/api/research/editor/apply", suggestion, wait=60)
    assert research.get()["gate"]["content"]["steps"][0]["goal"] == "In other words"


def test_an_address_that_a_person_gave_is_not_taken_for_an_invented_link(api, start, model):
    def writer(request):
        if request.text.startswith("You write a research report"):
            return "See https://asked.test/a and https://own.test/b https://made-up.test [cite:1]."
        return researcher(request)

    model.script(writer)
    research = start(question="Is https://asked.test/a right?")
    assert research.get()["report"]["content"] == "See https://asked.test/a and [1]."
    research.edit(1, findings="It is at https://own.test/b [1].")
    assert research.get()["report"]["content"] == "See https://asked.test/a and https://own.test/b [1]."

    model.reply("Read https://own.test/b https://made-up.test")
    body = selection(research, "and https://own.test/b") | {"instruction": "Be plain."}
    assert api.post(f"{research.path}/suggest", body)["replacement_text"] == "Read https://own.test/b"


def test_a_colleagues_batch_is_read_only_while_it_is_shared(api, outsider, start, model):
    batch = new_batch(outsider)
    terms = {"kind": "batch", "id": batch["id"], "user": api.user.username, "role": "view"}
    share, research = outsider.post("/api/shares", terms), start(batch=batch)
    outsider.delete(f"/api/shares/{share['id']}")
    research.calls()
    assert "no longer shared" in research.post("ask", question="What does sourdough need?")["answers"][0]["error"]
    research.edit(2, goal="Sourdough")
    assert "no longer shared" in research.step(2)["error"] and research.calls() == []

    outsider.post("/api/shares", terms)
    assert api.control(research.started, "retry", wait=60)["status"] == "completed"


def test_the_claims_of_an_answer_are_checked_and_mended(api, start, model):
    research = start(verify=True)

    def answer(request):
        if asked(request) == "check":
            return verdicts(request, lambda text: ("unsupported" if "never" in text else "supported", "See the quote."))
        number = number_of(request, "floods every summer")
        if asked(request) == "mend":
            return {"mends": [{"claim": 1, "text": "It floods in summer.", "evidence": [number]}]}
        return f"It never floods. [cite:{number}]"

    research.calls()
    model.script(answer)
    (shown,) = research.post("ask", question="Does the Nile flood?")["answers"]
    assert (shown["content"], shown["claims"][0]["support"]) == ("It floods in summer. [1]", "supported")
    assert research.calls() == ["answer", "check", "check", "mend"]


def test_a_source_that_only_an_answer_cites_is_kept_until_it_is_taken_out(api, research, model):
    model.script(lambda request: f"It needs flour [cite:{number_of(request, 'Sourdough needs')}].")
    source_id = research.post("ask", question="What does sourdough need?")["answers"][0]["citations"][0]["source_id"]
    api.delete(f"/api/sources/{source_id}", expect=409)
    model.script(researcher)
    api.delete(f"{research.path}/sources/{source_id}", expect=200)
    research.settle()
    api.delete(f"/api/sources/{source_id}")

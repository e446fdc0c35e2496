import threading

import pytest

from engine.models import Run
from knowledge.limits import LOOK_UPS
from knowledge.models import Source
from knowledge.reading.choosing import first_reading
from knowledge.search.stored import Search
from research.display.cells import steps_of
from research.sheet import Sheet
from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.support.research import BULK, SOURCES, add_text, asked, assert_exact, new_batch, number_of, researcher
from tests.support.tools import calling

LENGTH = [{"step_id": 1, "goal": "Nile length"}]


@pytest.fixture
def start(start, api):
    return lambda batch=None, **fields: start(batch=batch or new_batch(api, SOURCES | BULK), **fields)


def looks_up_barges(request):
    if asked(request) in ("report", "check"):
        return researcher(request)
    if "] The Rhine carries barges" not in request.text:
        return calling(("search", {"query": "barges"}))
    return {"claims": [{"text": "Barges go to Rotterdam.", "evidence": [number_of(request, "carries barges")]}]}


def test_a_look_up_is_a_step_of_its_own_and_the_prompt_only_grows(api, start, model):
    model.script(looks_up_barges)
    research = start(plan=LENGTH)
    first, second, _ = model.requests
    assert second.messages[:2] == first.messages and first.tools[:2] == ["search", "read_source"]
    logs = api.steps(research.started)[1:]
    assert [log["kind"] for log in logs] == ["tool_request", "search", "message", "message"]
    step = research.step(1)
    assert (step["findings"], step["searches"]) == ("- Barges go to Rotterdam. [1]", ["Nile length", "barges"])
    assert_exact(api, step)

    # A refresh knows what the step looked up, and not only its goal.
    add_text(api, research.batch, "Coal", "Barges carry coal.")
    assert research.post("refresh", dry_run=True)["metadata"]["stale_steps"] == [1]


def test_look_ups_are_bounded_and_nothing_found_lists_what_was_searched(start, model):
    searches = [("search", {"query": f"quasar {number % 2}"}) for number in range(LOOK_UPS + 1)]
    model.reply(calling(*searches), {"claims": []})
    run = start(plan=[{"step_id": 1, "goal": "Quasare"}], dig=True).started
    assert "] The Nile is 6,650" in model.requests[0].text and model.requests[1].body["tool_choice"] == "none"
    assert run["report"]["content"] == "Not found in what was read: Quasare\nSearched for: “quasar 0”, “quasar 1”"


def test_a_model_that_needs_its_schema_enforced_costs_one_call_more(start, model):
    model.script(lambda request: researcher(request) if request.body.get("tool_choice") == "none" else "It is long.")
    assert start(plan=LENGTH).calls() == ["Nile length", "Nile length", "report"]


def test_a_goal_in_another_language_is_found_by_a_search_in_the_sources_own(start, model):
    model.script(looks_up_barges)
    step = start(plan=[{"step_id": 1, "goal": "Wohin fahren Lastkähne?"}], verify=True).step(1)
    assert [citation["source_title"] for citation in step["citations"]] == ["Rhine"]


def test_a_stopped_run_goes_on_after_its_last_round(api, start, model):
    hold = threading.Event()
    model.script(lambda request: Answer("", hold=hold) if request.number == 2 else looks_up_barges(request))
    research = start(plan=LENGTH, wait=0)
    model.wait_for(2)
    api.control(research.started, "cancel")
    api.control(research.started, "retry", wait=60)
    assert [len(request.messages) for request in model.requests] == [2, 4, 4, 2]


def test_a_draft_is_dropped_and_begun_again_when_its_inputs_change_and_return(api, start, model):
    research, hold = start(), threading.Event()
    research.edit(1, findings="One.")

    def script(request):
        if asked(request) != "Nile delta":
            return researcher(request)
        if len(request.messages) > 2:
            return Answer(researcher(request), hold=hold)
        return calling(("search", {"query": "barges"}))

    model.script(script)
    for text in ("Two.", "Three.", "Two."):
        seen = len(model.requests)
        research.edit(1, findings=text, wait=0)
        eventually(lambda seen=seen: any(len(request.messages) > 2 for request in model.requests[seen:]))
    hold.set()
    assert research.settle()["steps"][2]["searches"] == ["Nile delta", "barges"]


def test_the_room_is_filled_and_a_smaller_model_gets_the_rounds_in_one_prompt(api, start, model):
    text = "\n\n".join(f"The Nile rose at gauge G{n} that year. " * 12 for n in range(200))
    batch = new_batch(api, {"Gauges": text, "Rhine": "The Rhine carries barges to Rotterdam."} | BULK)
    model.script(looks_up_barges)
    research = start(batch=batch, plan=LENGTH, budget={"calls": 1})
    assert 40_000 < len(model.requests[0].text) < 70_000
    run = api.control(research.started, "resume", model="openai:small", budget={"calls": None}, wait=60)
    assert run["steps"][0]["findings"] == "- Barges go to Rotterdam. [1]"
    compaction, answer = api.steps(run)[3:5]
    assert compaction["kind"] == "compaction" and "the earlier turns" in answer["omitted"][0]


def test_the_entry_that_defines_a_name_comes_before_those_that_use_it(local_api):
    uses = {f"Use {n}": f"When you stop a child, call Popen.kill() to stop the child {n}." for n in range(9)}
    batch = new_batch(local_api, uses | {"subprocess": "Popen.kill()\nSends SIGKILL on POSIX."})
    sources = Source.objects.filter(batch=batch["id"])
    titles = [passage.source_title for passage in first_reading(Search(sources), "Does `Popen.kill()` stop a child?")]
    assert "subprocess" in titles[:2]


def test_one_long_source_does_not_keep_a_weaker_match_from_the_top(local_api):
    long = "\n\n".join(f"The Nile floods at gauge G{n}. " * 20 for n in range(60))
    batch = new_batch(
        local_api, {"Gauges": long, "Atlas": "In summer the Nile floods. The Nile floods the wide plain."}
    )
    search = Search(Source.objects.filter(batch=batch["id"]))
    ranked, read = (
        [passage.source_title for passage in passages].index("Atlas")
        for passages in (search.relevant("Nile floods", limit=99), first_reading(search, "Nile floods"))
    )
    assert read < 20 < ranked


def test_a_share_without_prompts_shows_a_look_up_and_no_sentence_that_is_not_cited(api, outsider, start, model):
    model.script(looks_up_barges)
    run = start(plan=LENGTH, verify=True).started
    api.share(run, outsider)
    own, shared = str(api.steps(run)), str(outsider.steps(run))
    assert "rises in Switzerland" in own and "rises in Switzerland" not in shared and "'query': 'barges'" in shared


def test_a_page_that_began_before_a_step_ended_shows_it_as_it_was(start, model):
    hold = threading.Event()
    model.script(lambda request: Answer(researcher(request), hold=hold))
    research = start(plan=LENGTH, wait=None)
    model.wait_for(1)
    sheet = Sheet.load(Run.objects.get(id=research.started["id"]))
    hold.set()
    research.settle()
    assert [(step.label, step.stage) for step in steps_of(sheet)] == [("Running", "")]

"""Texts that release 1.1.0 left unfinished."""

from importlib import import_module

import pytest

from engine.models import Run
from research.sheet import Sheet
from tests.support.model_server import Refusal
from tests.support.research import asked, assert_exact, researcher

carry_over = import_module("research.migrations.0006_drafts_in_step_logs").carry_over
drop_look_ups = import_module("research.migrations.0010_what_was_read").drop_look_ups
FLOODS = "The Nile floods every summer."


@pytest.fixture
def go_on_from(api, start, model):
    def go_on(stage, claim, look_up):
        model.reply(Refusal(401))
        research = start(plan=[{"step_id": 1, "goal": "Nile length"}], verify=True)
        run = Run.objects.get(id=research.started["id"])
        sheet, source = Sheet.load(run), run.research.sources.get(title="Nile")
        at = {"source_id": str(source.id), "source_title": "Nile", "page": None, "start": 27, "end": 56}
        shown = [{"marker": 7, "quote": FLOODS, "section": None, **at}]
        claims = [{"text": "It floods. [cite:7]", "before": "- ", **claim}]
        draft = {"question": "Why?", "shown": shown, "claims": claims, "after": "", "must_cite": True}
        notes = {"sources": [str(source.id)], "searches": ["barges"]}
        progress = {"stage": stage, "draft": draft | {"was_mended": False}, "notes": notes, "look_up": look_up}
        carry_over(run, 1, "Step 1", {"key": sheet.key(sheet.steps[1]), **progress})
        drop_look_ups(run.logs.all())
        model.requests.clear()
        step = api.control(research.started, "retry", wait=60)["steps"][0]
        assert_exact(api, step)
        return step

    return go_on


def test_a_look_up_goes_on_with_the_tools(go_on_from, model):
    claims = {"claims": [{"text": "It floods.", "evidence": [7]}]}
    model.script(lambda request: claims if asked(request) == "Nile length" else researcher(request))
    step = go_on_from("search", {}, {"round": 3, "log": "", "queries": ["barges"], "around": [7]})
    assert "] The Rhine carries barges" in model.requests[0].text and "search" in model.requests[0].tools
    assert step["findings"] == "- It floods. [1]" and step["citations"][0]["quote"] == FLOODS


@pytest.mark.parametrize(("stage", "claim"), [("check", {}), ("mend", {"support": "unsupported", "reason": "No."})])
def test_a_draft_goes_on_to_its_check_or_its_mending(go_on_from, model, stage, claim):
    step = go_on_from(stage, claim, {})
    assert list(map(asked, model.requests[:2])) == [stage, "report"] and FLOODS in model.requests[0].text
    assert step["searches"] == ["Nile length", "barges"] and step["findings"].startswith("- It floods. [1]")

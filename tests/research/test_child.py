"""Research that another run starts."""

import pytest

from engine.models import Run
from engine.workflow import load_workflow
from tests.support.research import assert_exact, new_batch, researcher
from tests.support.toy import children, fan

QUESTION = "How do the rivers compare?"


def told(api, batch, question=QUESTION):
    run = fan(api, 1, kind="research", inputs={"question": question, "batch_id": batch["id"]})
    assert run["status"] == "completed"
    return run, api.steps(run)[0]["output"]


def test_it_plans_and_reports_with_no_gate_and_its_parent_reads_the_report_with_its_sources(api, model):
    model.script(researcher)
    run, text = told(api, new_batch(api))
    assert text.startswith("completed: # Rivers\n\nOn Nile length") and "## References\n\n- [1]" in text
    (child,) = children(api, run)
    _, data = load_workflow(Run.objects.get(id=child["id"])).result()
    assert data["content"] == api.get(f"/api/research/{child['id']}")["report"]["content"] and data["citations"]
    assert_exact(api, data)


@pytest.mark.parametrize(("sources", "question", "cause"), [({}, QUESTION, "no sources"), ({"A": "B."}, " ", "empty")])
def test_what_cannot_be_researched_is_refused_with_its_cause(api, sources, question, cause):
    run, text = told(api, new_batch(api, sources), question)
    assert text.startswith("failed: ") and cause in text and not children(api, run)


def test_a_batch_that_its_owner_cannot_see_is_not_read(api, outsider):
    assert "no longer shared" in told(api, new_batch(outsider))[1]

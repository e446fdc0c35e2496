import pytest


def apply(research, document, selected, replacement, *, expect=200, shift=0, **fields):
    start = research.api.get(f"{research.path}/documents/{document}")["content"].index(selected) + shift
    body = {
        "session_id": research.started["id"],
        "phase_key": document,
        "selected_range": {"start": start, "end": start + len(selected)},
        "selected_text": selected,
        "replacement_text": replacement,
    }
    return research.api.post("/api/research/editor/apply", body | fields, expect=expect, wait=60)


@pytest.mark.parametrize(
    ("document", "selected", "replacement", "fields"),
    [
        ("phase3", "barges", "source", {}),
        ("phase3", "Step 2: Rhine barges", "步骤 2：Rhine source", {"step_id": 2}),
        ("phase3", "barges", "source", {"phase_key": None, "phase": "phase3"}),
        ("phase3", "barges\nStep 3: Nile", "source\nStep 3: Nile", {"step_id": 2}),
        ("phase3_step_2", "Rhine barges", "Step 2: Rhine source", {"revision": 0}),
        ("phase3_step_2", "barges", "source", {"phase_key": None, "step_id": 2}),
    ],
)
def test_editing_a_goal(api, research, document, selected, replacement, fields):
    metadata = apply(research, document, selected, replacement, **fields)["metadata"]
    assert (metadata["step_id"], metadata["old_goal"], metadata["new_goal"]) == (2, "Rhine barges", "Rhine source")
    assert research.calls() == ["Rhine source", "report"]
    plan = "Step 1: Nile length\nStep 2: Rhine source\nStep 3: Nile delta"
    assert api.get(f"{research.path}/documents/phase3") == {"content": plan, "revision": 1}


def test_findings_and_the_report_are_pinned_and_never_read_as_goals(research):
    apply(research, "phase3_step_2_findings", "fact", "😀 Step 1: truth")
    assert research.calls() == ["report"] and research.step(2)["pinned"]
    apply(research, "phase4", "truth", "Step 2: rumour")
    run = research.get()
    assert run["report"]["pinned"] and "😀 Step 1: Step 2: rumour" in run["report"]["content"]
    assert run["report"]["citations"] == research.started["report"]["citations"]
    assert research.calls() == [] and run["steps"][1]["goal"] == "Rhine barges"


@pytest.mark.parametrize(
    ("selected", "replacement", "fields"),
    [
        ("barges", "A", {"shift": 1, "expect": 409}),
        ("barges", "A", {"revision": 3, "expect": 409}),
        ("barges", "A", {"step_id": 1, "expect": 400}),
        ("barges", "A", {"phase_key": "phase9", "expect": 400}),
        ("length\nStep 2: Rhine", "A", {"expect": 400}),
        ("barges\nStep 3: Nile", "source\nStep 3: Rhine", {"step_id": 2, "expect": 400}),
        ("\n", "A", {"expect": 400}),
        ("Rhine barges", "", {"expect": 400}),
    ],
)
def test_refusals(research, selected, replacement, fields):
    apply(research, "phase3", selected, replacement, **fields)
    assert research.get() == research.started


def test_a_batch_id_is_not_a_session_id(research, start):
    batch_id = research.batch["id"]
    assert "batch_id" in apply(research, "phase3", "barges", "A", session_id=batch_id, expect=404)["error"]["message"]
    answer = apply(research, "phase3", "barges", "source", session_id=None, batch_id=batch_id)
    assert answer["session_id"] == research.started["id"]
    start(batch=research.batch)
    apply(research, "phase3", "source", "A", session_id=None, batch_id=batch_id, expect=409)

"""One piece of work of each kind, steered through the API from start to end.

`answer` depends on the prompt alone and changes with all of it but the date. So a story ends the same way each time it
is played, unless a step, a decision or an edit was lost or repeated. Each story gives the runs that it made.
"""

import re
import zlib

from tests.projects import client as projects
from tests.support import flows, planning, research

DESIGN = {
    "summary": "Keeps notes.",
    "tech_stack": "Python",
    "entities": [],
    "files": [
        {"path": "store.py", "purpose": "Saves notes.", "depends_on": []},
        {"path": "words.py", "purpose": "Counts words.", "depends_on": []},
        {"path": "app.py", "purpose": "Starts it.", "depends_on": ["store.py"]},
    ],
}
INTERVIEW = [
    {"order": 1, "speaker": "a"},
    {"order": 2, "speaker": "a", "logic_config": {"next_step_order": 1, "max_loops": 2}},
    {"order": 3, "speaker": "b", "logic_config": {"next_step_order": 1, "max_loops": 2}},
    {"order": 4, "speaker": "a", "task_type": "conclude"},
]


def answer(request):
    # A plan's prompts hold the date, which a long storm may see change.
    text = re.sub(r"Today is \w+ \d{4}-\d\d-\d\d\.", "", request.text)
    mark = zlib.crc32(text.encode())
    if text.startswith("You are A."):
        return f"Turn {mark}."
    if text.startswith("You design"):
        return DESIGN
    if text.startswith("You write one file"):
        return f"```\nMARK = {mark}\n```"
    if text.startswith("You write the README"):
        return f"# Notes\n\nMark {mark}.\n"
    if text.startswith("You edit an existing project"):
        return f"added_{mark}.py\n```\nMARK = {mark}\n```"
    if re.match(r"You are the (proposer|planner|executor|generator|verifier)", text):
        return planning.verdict(mark) if planning.agent_of(request) == "verifier" else planning.plan_text(mark)
    return research.researcher(request)


def start_flow(api):
    return flows.start(api, INTERVIEW, autoplay=True, cast={"b": "human"})


def start_plan(api):
    # Memory would bring in the lessons of earlier plays.
    return planning.start(api, 2, 1, search_memory=False, wait=None)


def start_project(api):
    return api.post("/api/generations", {"prompt": "A notes app", "name": "Notes"})


def start_change(api, parent):
    body = {"parent_generation_id": parent["id"], "modification_prompt": "Add tags to notes", "review": True}
    return api.post("/api/generations/iterate", body)


def start_research(api):
    return api.post("/api/research", {"batch_id": research.new_batch(api)["id"], "question": "How do rivers compare?"})


def _decide(api, run, decision=None, **fields):
    api.decide(api.settle(run, "waiting"), decision, wait=None, **fields)


def flow(api):
    session = start_flow(api)
    _decide(api, session, text="Green, without milk. 緑茶")
    _decide(api, session, text="Twice a day.")
    api.settle(session, "completed")
    body = {"message_id": flows.messages(api, session)[-2]["id"], "content": "Once a week.", "autoplay": True}
    return [session, api.settle(api.post(f"/api/sessions/{session['id']}/branch", body), "completed")]


def plan(api):
    run = start_plan(api)
    _decide(api, run, "adjust", feedback="Keep the rent low.")
    _decide(api, run, "approve")
    _decide(api, run, "approve", text="# My plan\n\nBake at night.")
    _decide(api, run, "approve")
    return [api.settle(run, "completed")]


def project(api):
    first = api.settle(start_project(api), "completed")
    edited = api.post(f"/api/generations/{first['id']}/files", {"files": {"words.py": "MINE = 'café'\r\n"}})
    changed = start_change(api, edited)
    _decide(api, changed, "adjust", feedback="Tags are lower case.")
    _decide(api, changed, "approve")
    return [first, edited, api.settle(changed, "completed")]


def report(api):
    run = start_research(api)
    _decide(api, run, "approve")
    api.settle(run, "completed")
    selection = {"selected_range": {"start": 5, "end": 11}, "selected_text": "length", "replacement_text": "floods"}
    api.post("/api/research/editor/apply", {"session_id": run["id"], "phase_key": "phase3_step_1", **selection})
    revision = api.settle(run, "completed")["revision"]
    api.patch(f"/api/research/{run['id']}/steps/2", {"revision": revision, "findings": "I counted the barges."})
    return [api.settle(run, "completed")]


STORIES = [flow, plan, project, report]


def _depends_on_timing(event):
    """A fault may add a takeover or a retry, and a child may stop before its parent has heard that it set out again."""
    if event["type"] == "child_changed":
        return event["status"] == "running"
    return event["type"] in ("status", "retry_scheduled")


def _cell(cell):
    return cell["status"], cell["value"], cell["pinned"], [citation["quote"] for citation in cell["citations"]]


def ending(api, run):
    """All that a run made, without ids, times or the order of steps that ran side by side."""
    run, events = api.run(run), api.events(run)
    if run["kind"] == "table":
        # Which cells share a call depends on when a correction came.
        rows = api.all(f"/api/tables/{run['id']}/rows")
        return {(row["title"], name): _cell(cell) for row in rows for name, cell in row["cells"].items()}
    made = {
        "status": (run["status"], run["error"]),
        "steps": sorted((s["step_id"], s["output"]) for s in api.steps(run) if s["outcome"] == "succeeded"),
        "artifacts": sorted((a["name"], a["version"], a["author"], a["content"]) for a in api.artifacts(run)),
        "decisions": [(e["decision"], e["feedback"]) for e in events if e["type"] == "gate_decided"],
        "events": sorted(e["type"] for e in events if not _depends_on_timing(e)),
    }
    if run["kind"] == "flow":
        made["messages"] = [(m["speaker"], m["loop_iteration"], m["content"]) for m in flows.messages(api, run)]
    elif run["kind"] == "plan":
        made["plan"] = run["plan_content"]
    elif run["kind"] == "generation":
        made["version"] = (run["version"], projects.files(api, run))
    else:
        made["report"] = (run["revision"], run["report"]["content"], [step["findings"] for step in run["steps"]])
    return made

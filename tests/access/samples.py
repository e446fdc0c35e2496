"""For each operation of the API, a request that succeeds. `test_operations.py` sends them in this order.

A GET needs an entry only if the owner's usual ids are not enough. Every other operation needs one.
"""

from dataclasses import dataclass, field

from tests.projects import client as projects
from tests.projects.workspace import calls, edit
from tests.support import flows, planning, tables
from tests.support.research import add_text
from tests.support.routes import GROUP
from web.models import Webhook


@dataclass
class Sample:
    body: dict | None = None
    ids: dict = field(default_factory=dict)  # For its path, in place of the owner's usual ones.
    query: dict = field(default_factory=dict)
    files: dict | None = None


SAMPLES = {}


def sample(*labels):
    """The function is given the owner's `Belongings`, and may first make what the request needs."""

    def register(make):
        SAMPLES.update(dict.fromkeys(labels, make))
        return make

    return register


def plain(label, body=None, /, *names, **query):
    """`names` are the owner's ids that the body takes too."""
    SAMPLES[label] = lambda owner: Sample(body and body | {name: owner.ids[name] for name in names}, query=query)


def fresh(owner, path, body):
    return owner.api.post(path, body, wait=60)["id"]


# Every run, and what a user sets up around runs.

plain("PATCH /api/runs/{run_id}", {"title": "Tea"})
plain("POST /api/runs/{run_id}/messages", {"text": "Be brief."})
plain("POST /api/runs/{run_id}/control", {"action": "update", "budget": {"calls": 50}})
plain("POST /api/schedules", {"cron": "0 0 29 2 *", "topic": "Tea"}, "flow_id")
plain("PATCH /api/schedules/{schedule_id}", {"timezone": "Asia/Tokyo"})
plain("PATCH /api/shares/{share_id}", {"role": "view"})
plain("POST /api/webhooks/{webhook_id}/test")
plain("PATCH /api/webhooks/{webhook_id}", {"events": ["status.rejected"]})


@sample("GET /api/runs/{run_id}/result")
def _(owner):
    return Sample(ids={"run_id": owner.ids["research_id"]})


@sample("POST /api/shares")
def _(owner):
    return Sample({"kind": "batch", "id": owner.ids["batch_id"], "group": GROUP, "role": "view"})


@sample("POST /api/webhooks")
def _(owner):
    return Sample({"url": owner.receiver.url, "events": ["status.rejected"], "enabled": False})


# Flows.

FLOW = flows.flow_of(flows.looping(2))
for label in ("POST /api/flows", "PUT /api/flows/{flow_id}", "PATCH /api/flows/{flow_id}"):
    plain(label, FLOW)
for label in ("POST /api/roles", "PUT /api/roles/{role_id}", "PATCH /api/roles/{role_id}"):
    plain(label, {"name": label[:5].strip(), "prompt": "Be fair."})
plain("POST /api/sessions", {"topic": "Tea"}, "flow_id")
plain("POST /api/sessions/{session_id}/run-next-step")
plain("POST /api/sessions/{session_id}/branch", {"autoplay": False}, "message_id")
plain("POST /api/sessions/{session_id}/ask", {"question": "Why?"})

# Planning.

for label in ("POST /api/notes", "PUT /api/notes/{note_id}", "PATCH /api/notes/{note_id}"):
    plain(label, {"content": "Tea is best hot."})
plain("POST /api/plan", {"goal": "Tea", "max_iterations": 1})
plain("POST /api/plan/{plan_id}/ask", {"question": "Why?"})
plain("PATCH /api/plan/{plan_id}/tasks/{number}", {"owner": "Ana"})
plain("POST /api/plan/{plan_id}/tasks/{number}/start", {"project_id": None}, "batch_id")
plain("POST /api/gates/{gate_id}", {"decision": "finish"})
plain("POST /api/plan/{plan_id}/refine", {"feedback": "Spend less."})


@sample("POST /api/approve")
def _(owner):
    return Sample({"session_id": planning.start(owner.api, 2, 1)["id"], "decision": "reject"})


@sample("POST /api/checkpoint-approval")
def _(owner):
    return Sample({"session_id": planning.at_checkpoint(owner.api)["id"], "checkpoint": 1, "decision": "reject"})


# Projects.

NO_CALLS = {"budget": {"calls": 0}}
plain("POST /api/projects", {"name": "Shop", "files": {"a.py": "a = 1\n"}})
plain("PATCH /api/projects/{project_id}", {"name": "Shop"})
plain("POST /api/generations", {"prompt": "A shop"} | NO_CALLS)
plain("POST /api/generations/{generation_id}/files", {"files": {"b.py": "b = 1\n"}})
plain("POST /api/generations/{generation_id}/review", {"focus": "Names"} | NO_CALLS)
plain("POST /api/generations/{generation_id}/revert", {"from_checkout": False})


@sample("POST /api/generations/iterate")
def _(owner):
    return Sample({"parent_generation_id": owner.ids["generation_id"], "modification_prompt": "Add a test"} | NO_CALLS)


@sample("POST /api/generations/ask")
def _(owner):
    return Sample({"parent_generation_id": owner.ids["generation_id"], "question": "Why?"})


@sample("POST /api/generations/{generation_id}/merge")
def _(owner):
    first = projects.create(owner.api, {"a.py": "a = 1\n"})
    _, branch = (projects.edit_by_hand(owner.api, first, {name: "b = 1\n"}) for name in ("b.py", "c.py"))
    return Sample({"redo": False}, {"generation_id": branch["id"]})


@sample("POST /api/generations/{generation_id}/checkout")
def _(owner):
    return Sample(files={"archive": ("a.zip", projects.zipped({"d.py": "d = 1\n"}))})


def a_draft(owner):
    first = projects.create(owner.api, {"a.py": "a = 0\n"})
    owner.model.reply(calls(edit("a.py", "0", "1")), "Done.")
    return {"generation_id": projects.iterate(owner.api, first, "Make it one", "waiting", review=True)["id"]}


@sample("PATCH /api/generations/{generation_id}")
def _(owner):
    return Sample({"checks": {"command": "true", "runner": "client"}}, a_draft(owner))


@sample("POST /api/generations/{generation_id}/rewind")
def _(owner):
    return Sample({"step": 1} | NO_CALLS, a_draft(owner))


# Documents.

plain("POST /api/batches", {"name": "Lakes"})
plain("PATCH /api/batches/{batch_id}", {"name": "Rivers"})
plain("GET /api/batches/{batch_id}/search", q="Nile")
plain("POST /api/batches/{batch_id}/refetch")
plain("POST /api/batches/{batch_id}/ask", {"question": "Why?"})
plain("POST /api/answers/{answer_id}/research", {"style": "Plain"})


@sample("POST /api/batches/{batch_id}/sources")
def _(owner):
    return Sample({"text": "The Amazon is wide."}, {"batch_id": fresh(owner, "/api/batches", {"name": "More"})})


def a_source(owner):
    return add_text(owner.api, {"id": owner.ids["batch_id"]}, "Volga", f"The Volga is number {next(owner.count)}.")[
        "id"
    ]


@sample("PUT /api/sources/{source_id}")
def _(owner):
    return Sample({"text": "The Volga freezes."}, {"source_id": a_source(owner)})


# Research.

RESEARCH = "/api/research/{session_id}"
COLUMNS = [{"name": "Kind", "ask": "Kind?", "type": "choice", "choices": ["river", "lake"]}]
plain(
    "POST /api/research", {"question": "Why?", "plan": [{"step_id": 1, "goal": "Nile", "columns": COLUMNS}]}, "batch_id"
)
plain(f"POST {RESEARCH}/ask", {"question": "Why?"})
plain(f"POST {RESEARCH}/refresh", {"dry_run": False})
plain(f"POST {RESEARCH}/report/rerun", {"dry_run": False})
plain(f"POST {RESEARCH}/report/restore", {"version": 1})
plain(f"POST {RESEARCH}/steps", {"goal": "Rhine ports", "columns": COLUMNS})
plain(f"POST {RESEARCH}/steps/{{step_id}}/rerun", {"dry_run": False})
plain(f"POST {RESEARCH}/steps/{{step_id}}/restore", {"version": 1})


def research_of(owner):
    return owner.api.get(f"/api/research/{owner.ids['research_id']}")


@sample(f"PATCH {RESEARCH}/report")
def _(owner):
    return Sample({"revision": research_of(owner)["revision"], "content": "The Nile is long."})


@sample(f"PATCH {RESEARCH}/steps")
def _(owner):
    return Sample({"revision": research_of(owner)["revision"], "steps": [{"step_id": 2, "goal": "Rhine locks"}]})


@sample(f"PATCH {RESEARCH}/steps/{{step_id}}")
def _(owner):
    return Sample({"revision": research_of(owner)["revision"], "goal": "Nile width"})


def a_selection(owner):
    report = owner.api.get(f"/api/research/{owner.ids['research_id']}/documents/phase4")["content"]
    return {"phase_key": "phase4", "selected_range": {"start": 0, "end": 8}, "selected_text": report[:8]}


@sample(f"POST {RESEARCH}/suggest")
def _(owner):
    return Sample(a_selection(owner) | {"instruction": "Be plain."})


@sample("POST /api/research/editor/apply")
def _(owner):
    return Sample(a_selection(owner) | {"session_id": owner.ids["research_id"], "replacement_text": "The Po"})


@sample(f"POST {RESEARCH}/sources/{{source_id}}")
def _(owner):
    return Sample({"dry_run": False}, {"source_id": a_source(owner)})


# Tables.

plain("POST /api/tables", {"columns": COLUMNS}, "batch_id")
plain("POST /api/tables/{table_id}/refresh", {"dry_run": False})
plain("POST /api/tables/{table_id}/retry", {"dry_run": False})
plain("POST /api/tables/{table_id}/rerun", {"rows": [1]})


def a_table(owner):
    return {"table_id": tables.Table(owner.api, tables.LAW, rows=[{"Deal": "Lease"}, {"Deal": "Loan"}])["id"]}


@sample("PATCH /api/tables/{table_id}")
def _(owner):
    return Sample({"revision": 1, "columns": [tables.LAW, *COLUMNS]}, a_table(owner))


@sample("POST /api/tables/{table_id}/rows")
def _(owner):
    return Sample({"rows": [{"Deal": "Will"}]}, a_table(owner))


@sample("PATCH /api/tables/{table_id}/rows/{row}")
def _(owner):
    return Sample({"cells": {"Law": "Chile"}}, a_table(owner))


# Deleting. Each makes what it deletes.


@sample("DELETE /api/tables/{table_id}/rows/{row}")
def _(owner):
    return Sample(ids=a_table(owner))


@sample(f"DELETE {RESEARCH}/steps/{{step_id}}")
def _(owner):
    owner.api.post(f"/api/research/{owner.ids['research_id']}/steps", {"goal": f"Lock {next(owner.count)}"}, wait=60)
    return Sample(ids={"step_id": max(step["step_id"] for step in research_of(owner)["steps"])})


@sample(f"DELETE {RESEARCH}/sources/{{source_id}}")
def _(owner):
    source_id = a_source(owner)
    owner.api.post(f"/api/research/{owner.ids['research_id']}/sources/{source_id}", {}, wait=60)
    return Sample(ids={"source_id": source_id})


@sample("DELETE /api/sources/{source_id}", "DELETE /api/batches/{batch_id}")
def _(owner):
    batch = {"id": fresh(owner, "/api/batches", {"name": "Spare"})}
    return Sample(ids={"batch_id": batch["id"], "source_id": add_text(owner.api, batch, "Po", "It is short.")["id"]})


@sample("DELETE /api/runs/{run_id}")
def _(owner):
    return Sample(ids={"run_id": flows.start(owner.api, flows.straight(1))["id"]})


@sample("DELETE /api/webhooks/{webhook_id}")
def _(owner):
    return Sample(ids={"webhook_id": Webhook.objects.create(owner=owner.api.user, url="unsent://", events=[]).id})


def deleting_a_new(name):
    @sample(f"DELETE /api/{name}s/{{{name}_id}}")
    def _(owner):
        body = SAMPLES[f"POST /api/{name}s"](owner).body
        return Sample(ids={f"{name}_id": fresh(owner, f"/api/{name}s", body | {"name": f"Spare {next(owner.count)}"})})


for name in ("schedule", "share", "flow", "role", "note", "project"):
    deleting_a_new(name)

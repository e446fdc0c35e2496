"""The admin, as an operator's browser uses it, and a user with something in every table."""

import html
import re
import secrets

import httpx
from django.contrib.auth.models import Group, Permission

from engine.models import DatabaseCopy, Earmark, Reservation, SpendingCap, StartedEffect
from knowledge.models import QueryTable, Source
from planning.models import Task
from projects.models import Manifest, StepChange
from projects.versions import manifest_of
from tests.browser.pages import HOSTILE
from tests.projects import client as projects
from tests.support import flows, planning, research, tables
from tests.support.model_server import Refusal
from tests.support.tools import calling, clerk
from web.accounts.actions import create_token, ensure_user, sign_in_path
from web.models import Invitation, Webhook


def address(model, pk=None, page="change"):
    path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
    return path if pk is None else f"{path}{pk}/{page}/"


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def rows_of(page):
    """The key of each row of a list."""
    return re.findall(r'<th class="field-[^"]*"><a href="/admin/\w+/\w+/([^/]+)/change/', page)


def new_operator(*permissions):
    """A superuser, or staff with only these permissions."""
    user = ensure_user(f"operator-{secrets.token_hex(4)}", admin=True)
    user.is_superuser = not permissions
    user.save()
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    return user


class Operator:
    """`get` and `post` follow redirects, assert the status and give the HTML."""

    def __init__(self, url, *permissions):
        self.user = new_operator(*permissions)
        self.http = httpx.Client(base_url=url, follow_redirects=True, timeout=60, verify=False)
        self.get(sign_in_path(self.user))
        self.get("/admin/")

    def get(self, path, expect=200, **params):
        response = self.http.get(path, params=params or None)
        assert response.status_code == expect, path
        return response.text

    def post(self, path, expect=200, **fields):
        response = self.http.post(path, data={"csrfmiddlewaretoken": self.http.cookies["csrftoken"], **fields})
        assert response.status_code == expect, path
        return response.text

    def act(self, model, action, *keys, **fields):
        return text_of(self.post(address(model), action=action, _selected_action=list(keys), **fields))


def failed_run(api, model, error="No such model.", **fields):
    model.reply(Refusal(400, error))
    run = flows.play(api, flows.straight(1), **fields)
    assert run["status"] == "failed"
    return run


def fill_every_table(api, model):
    """Markup is put wherever a person or a model writes."""
    create_token(user=api.user, name=HOSTILE[:100])
    api.post("/api/roles", {"name": HOSTILE, "prompt": HOSTILE}, headers={"Idempotency-Key": "<script>alert(1)"})
    api.post("/api/notes", {"title": HOSTILE, "content": HOSTILE})
    api.get("/api/flows")
    api.user.identities.create(issuer=HOSTILE[:500], subject=f"{api.user.id} {HOSTILE}"[:255], groups=[HOSTILE])
    schedule = api.user.schedules.create(cron="0 0 29 2 *", budget={"calls": 1}, topic=HOSTILE)
    schedule.firings.create(due_at=schedule.created_at, try_at=schedule.created_at, outcome="failed", note=HOSTILE)
    Invitation.objects.create(note=HOSTILE[:200], made_by=api.user)
    group = Group.objects.get_or_create(name=HOSTILE[:150])[0]
    api.post(
        "/api/shares",
        {"kind": "run", "id": flows.start(api, flows.straight(1))["id"], "group": group.name, "role": "view"},
    )
    webhook = Webhook.objects.create(owner=api.user, url="unsent://hooks/<script>", events=[], secret="whsec_")
    webhook.deliveries.create(event="status", body=HOSTILE, status="failed", tries=[{"error": HOSTILE}])
    model.script(lambda request: f"{HOSTILE}\nTurn {request.number}.")
    flows.play(api, flows.looping(2), topic=HOSTILE * 3)
    model.reply(calling(("search", {"query": HOSTILE})))
    clerk(api, roles=[{"name": "a", "tools": ["search"]}], batch_id=research.new_batch(api, {HOSTILE: HOSTILE})["id"])
    QueryTable.objects.create(source=Source.objects.filter(batch__owner=api.user).first(), problem=HOSTILE)
    DatabaseCopy.objects.create(mark=f"{api.user.id} {HOSTILE}"[:300])
    StartedEffect.objects.create(run_id=failed_run(api, model, HOSTILE)["id"], key=HOSTILE[:300])

    model.script(planning.team)
    plan = planning.decide(api, planning.at_checkpoint(api, goal=HOSTILE), 1, "adjust", feedback=HOSTILE)
    planning.ask(api, plan, HOSTILE)
    Task.objects.create(plan_id=plan["id"], number=1, title=HOSTILE, owner=HOSTILE)
    model.script(research.researcher)
    batch = research.new_batch(api, research.SOURCES | {HOSTILE: HOSTILE})
    session = research.Research(api, model, batch=batch, question=HOSTILE)
    session.post("ask", question=HOSTILE)
    selection = {"phase_key": "phase4", "selected_range": {"start": 2, "end": 8}, "selected_text": "Rivers"}
    session.post("suggest", instruction=HOSTILE, **selection)
    model.script(tables.filler)
    tables.Table(
        api, tables.LAW | {"name": "<script>alert(1)"}, name=HOSTILE[:200], sources={HOSTILE: f"Law: {HOSTILE}"}
    )
    first = projects.create(api, {"<script>alert(1).html": HOSTILE}, name=HOSTILE)
    StepChange.objects.create(generation_id=first["id"], key="edit", path=HOSTILE[:200])
    Manifest.objects.create(generation_id=first["id"], compressed=manifest_of(first["project_id"], first["id"]))
    model.script(lambda request: Refusal(400, HOSTILE))
    projects.iterate(api, first, HOSTILE, status="failed")
    model.reset()
    run = api.user.runs.first()
    Earmark.objects.create(run=run, root=run, key=HOSTILE[:300], epoch=0, tokens=1, cost=0)
    # Last, since the scripted model has no price.
    SpendingCap.objects.create(owner=api.user, dollars=100)
    lost = {"input_tokens": 1, "input_cost": 0, "output_tokens": 1, "dollars": 1, "month": "2020-01-01"}
    Reservation.objects.create(owner=api.user, model=HOSTILE[:500], subject_id=api.user.id, **lost)

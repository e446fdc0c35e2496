"""Every route of the URL configuration, and a user who has one of everything to put in them."""

import re
import secrets
from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.test import Client
from django.urls import URLResolver, get_resolver

from planning.models import Task
from tests.support import flows, planning, tables
from tests.support.client import Api
from tests.support.research import KINDS, Research, new_batch, researcher
from web.accounts.actions import create_token, tokens_of
from web.models import Webhook

GROUP = "Nobody"
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


@dataclass
class Route:
    path: str  # With {name} for each parameter.
    view: object

    @property
    def parameters(self):
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def is_api(self):
        return hasattr(self.view, "cls")

    @property
    def methods(self):
        if not self.is_api:
            return ["GET", "POST"]
        return [name.upper() for name in ("get", "post", "put", "patch", "delete") if hasattr(self.view.cls, name)]

    def fill(self, values):
        missing = set(self.parameters) - values.keys()
        assert not missing, f"Give {missing} of {self.path} a value in tests/support/routes.py."
        return self.path.format(**values)


def routes(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        pattern = re.sub(r"\(\?P<(\w+)>[^)]*\)", r"<\1>", str(entry.pattern)).strip("^$")
        path = prefix + PARAMETER.sub(r"{\1}", pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, path)
        elif not path.startswith("/api/toy"):
            yield Route(path, entry.callback)


def sign_in(user):
    """The Cookie header of a browser."""
    browser = Client()
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return f"sessionid={browser.cookies['sessionid'].value}"


def browser_of(url, user=None, *, csrf=True):
    """Without `csrf`, it is as another site's form would make the browser act."""
    client, secret = Api(url, None), "c" * 32
    client.http.headers["Cookie"] = f"csrftoken={secret}; {sign_in(user) if user else ''}".strip()
    if csrf:
        client.http.headers["X-CSRFToken"] = secret
    return client


def everyone(request):
    """A model that answers every kind of work."""
    if request.text.startswith(tables.OPENING):
        return tables.filler(request)
    if re.match(r"You are the \w+ on a planning team", request.messages[0]["content"]):
        return planning.team(request)
    if request.text.startswith((*KINDS, "You write")) or "Goal of this step: " in request.text:
        return researcher(request)
    return f"Reply {request.number}"


class Belongings:
    """One of everything, each with `marker` in its text."""

    def __init__(self, api, model):
        model.script(everyone)
        self.api, self.marker = api, f"private{secrets.token_hex(4)}"
        marker = self.marker
        flow = api.post("/api/flows", flows.flow_of(flows.looping(2)) | {"name": marker})
        session = api.post("/api/sessions", {"flow_id": flow["id"], "topic": marker})
        message = flows.step(api, session)["message"]
        plan = planning.at_checkpoint(api, goal=marker)
        Task.objects.create(plan_id=plan["id"], number=1, title=marker)
        project = api.post("/api/projects", {"name": marker, "files": {"a.py": f"{marker} = 1\n"}})
        edit = {"files": {"a.py": f"{marker} = 2\n"}, "message": marker}
        generation = api.post(f"/api/generations/{project['active_generation_id']}/files", edit)
        batch, text = new_batch(api, {}), f"The Nile is long, its delta is wide, and the Rhine has barges. {marker}"
        api.post(f"/api/batches/{batch['id']}/sources", files={"file": (f"{marker}.txt", text)})
        api.patch(f"/api/batches/{batch['id']}", {"name": marker})
        research = Research(api, model, batch=batch, question=marker).settle()
        create_token(user=api.user, name=marker)
        nobody = Group.objects.get_or_create(name=GROUP)[0]
        share = api.post("/api/shares", {"kind": "run", "id": session["id"], "group": nobody.name, "role": "edit"})
        self.ids = {
            "flow_id": flow["id"],
            "role_id": api.post("/api/roles", {"name": marker, "prompt": marker})["id"],
            "session_id": session["id"],
            "run_id": session["id"],
            "message_id": message["id"],
            "log_id": message["id"],
            "plan_id": plan["id"],
            "gate_id": plan["gate"]["id"],
            "note_id": api.post("/api/notes", {"title": marker, "content": marker})["id"],
            "project_id": project["id"],
            "generation_id": generation["id"],
            "batch_id": batch["id"],
            "source_id": api.all(f"/api/batches/{batch['id']}/sources")[0]["id"],
            "research_id": research["id"],
            "answer_id": api.post(f"/api/batches/{batch['id']}/ask", {"question": marker}, wait=60)["id"],
            "table_id": tables.Table(api, {"name": marker, "ask": "Law?"}, batch_id=batch["id"])["id"],
            "share_id": share["id"],
            "webhook_id": str(
                Webhook.objects.create(
                    owner=api.user, url=f"unsent://{marker}", events=["status.rejected"], secret="whsec_AAAA"
                ).id
            ),
            "schedule_id": api.post("/api/schedules", {"cron": "0 0 29 2 *", "flow_id": flow["id"], "topic": marker})[
                "id"
            ],
            "user_id": str(api.user.id),
            "key": tokens_of(api.user).first().token_key,
        }

    def values(self, path):
        """For the parameters of this route."""
        places = {
            "number": 1,
            "step_id": 1,
            "position": 1,
            "marker": 1,
            "file_path": "a.py",
            "phase_key": "phase4",
            "token": "x-y",
        }
        places["row"] = 1
        return self.ids | places | ({"session_id": self.ids["research_id"]} if "research" in path else {})

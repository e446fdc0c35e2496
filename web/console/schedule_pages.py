from typing import Any

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render

from web.access import RUNS, SCHEDULES, SHAREABLE, Verb
from web.choices import choices
from web.models import Firing
from web.schedules.actions import DEFAULT_BUDGET
from web.schedules.jobs import FLOW, REFRESHERS
from web.schedules.times import in_words, zones
from web.shell import PageRequest, page

SHOWN_FIRINGS = 5
USUAL_TIMES = ("0 7 * * *", "0 7 * * MON-FRI", "0 7 * * MON", "0 7 1 * *", "0 * * * *")


@page
def schedules(request: PageRequest) -> HttpResponse:
    user = request.user
    flows: dict[Any, str] = choices(SHAREABLE[FLOW].visible_to(user).order_by("name").defer("roles", "steps"))
    runs = RUNS.open_to(user, Verb.EDIT).filter(kind__in=REFRESHERS, parent=None).order_by("-id")
    latest = Prefetch("firings", Firing.objects.all()[:SHOWN_FIRINGS], "latest")
    rows = list(SCHEDULES.owned_by(user).prefetch_related(latest).order_by("id"))
    titles: dict[Any, str] = dict(
        RUNS.visible_to(user).filter(id__in=[row.refresh_id for row in rows]).values_list("id", "title")
    )
    context = {
        "schedules": [(row, titles.get(row.refresh_id) or flows.get(row.flow_id), in_words(row.cron)) for row in rows],
        "runs": runs.values("id", "title"),
        "flows": flows,
        "usual": {cron: in_words(cron) for cron in USUAL_TIMES},
        "zones": zones(),
        "budget": DEFAULT_BUDGET,
    }
    return render(request, "web/schedules.html", context)

from django import template

from engine.models import Run
from web.schedules.jobs import REFRESHERS

register = template.Library()


@register.filter
def refreshable(run: Run) -> bool:
    return run.kind in REFRESHERS and not run.parent_id

"""What every generation that starts from a version has in common."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from engine.errors import BadInput, Conflict, TooLarge
from engine.models import Run
from projects.files import limits
from projects.models import Generation, Origin
from projects.versions import lock_project
from web.access import Verb, require
from web.models import User

# What a generation hands on to its children, unless they bring their own.
CARRIED_OVER = ("tech_stack", "domain", "constraints")


def as_parent(generation: Generation) -> Generation:
    if generation.source == Origin.ASK:
        raise Conflict("That generation is a question, which has no files. Start from the version that it asks about.")
    if generation.version is None:
        raise Conflict(
            f"That generation is {generation.run.status}, so it is not a version yet. Start from one that is."
        )
    return generation


def add_child(user: User, run: Run, parent: Generation, brief: Mapping[str, Any], **fields: Any) -> Generation:
    require(user, Verb.EDIT, parent.project)
    # The lock keeps the project from being deleted without this run.
    project = lock_project(parent.project_id)
    carried = {name: getattr(parent, name) if brief.get(name) is None else brief[name] for name in CARRIED_OVER}
    return Generation.objects.create(run=run, project=project, parent=parent, author=user, **carried, **fields)


@contextmanager
def refusing(field: str) -> Iterator[None]:
    try:
        yield
    except limits.TooLarge as error:
        raise TooLarge(str(error)) from None
    except limits.BadFiles as error:
        raise BadInput(str(error), field=field) from None

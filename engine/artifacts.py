from typing import Any

from django.db.models import Max

from engine.models import Artifact, Run


def add_artifact(
    run: Run, name: str, content: str, *, data: dict[str, Any] | None = None, by_person: bool = False
) -> Artifact:
    """Store the next version of a named result. Hold the run's lock."""
    last = Artifact.objects.filter(run=run, name=name).aggregate(last=Max("version"))["last"] or 0
    author = Artifact.Author.PERSON if by_person else Artifact.Author.MODEL
    person = run.actor if by_person else None
    return Artifact.objects.create(
        run=run, name=name, version=last + 1, author=author, written_by=person, content=content, data=data or {}
    )

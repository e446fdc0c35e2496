from typing import Any

from django.db import connection

from engine.models import Artifact, Run

_LAST_VERSION = f"SELECT max(version) FROM {Artifact._meta.db_table} WHERE run_id = %s AND name = %s"


def add_artifact(
    run: Run, name: str, content: str, *, data: dict[str, Any] | None = None, by_person: bool = False
) -> Artifact:
    """Store the next version of a named result. Hold the run's lock."""
    # By hand, as most steps of a plan or of research add one, and the ORM takes longer to build this than the rest.
    with connection.cursor() as cursor:
        cursor.execute(_LAST_VERSION, [run.id.hex, name])
        last = cursor.fetchone()[0] or 0
    author = Artifact.Author.PERSON if by_person else Artifact.Author.MODEL
    person = run.actor if by_person else None
    return Artifact.objects.create(
        run=run, name=name, version=last + 1, author=author, written_by=person, content=content, data=data or {}
    )

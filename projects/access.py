from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from projects.models import Generation, Project


def projects_of(user: Any) -> QuerySet[Project]:
    return Project.objects.filter(owner=user)


def access_project(user: Any, project_id: UUID | str) -> Project:
    return get_object_or_404(projects_of(user), id=project_id)


def access_generation(user: Any, generation_id: UUID | str) -> Generation:
    generations = Generation.objects.select_related("run", "project")
    return get_object_or_404(generations, run_id=generation_id, run__owner=user)

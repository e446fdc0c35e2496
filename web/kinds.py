"""The kinds of work that the console offers. Each app's `pages.py` registers its own."""

from dataclasses import dataclass

from django.urls import reverse

from engine.models import Run


@dataclass(frozen=True)
class Kind:
    name: str  # As in `Run.kind`.
    label: str  # Of one run: "Session".
    section: str  # In the navigation bar: "Sessions".
    icon: str
    pitch: str  # One line on Home.
    start_label: str
    # URL names. The run page takes the run's id.
    list_page: str
    start_page: str
    run_page: str
    paths: tuple[str, ...]  # Addresses that start with one of these belong to the section.


KINDS: dict[str, Kind] = {}


def register_kind(kind: Kind) -> None:
    KINDS[kind.name] = kind


def run_path(run: Run) -> str:
    """A kind with no pages of its own still has its step log."""
    kind = KINDS.get(run.kind)
    return reverse(kind.run_page if kind else "run-steps", args=[run.id])

"""What has been said in a session, and which of it a step shows its speaker."""

from engine.prompts import Entry
from flows.definition import FlowStep, LastMessages, RoleMessages

# Whose messages a view holds. None is everyone's.
Speakers = tuple[str, ...] | None


def speakers_of(step: FlowStep) -> Speakers:
    return tuple(step.context_scope.roles) if isinstance(step.context_scope, RoleMessages) else None


class Spoken:
    def __init__(self, steps: list[FlowStep]) -> None:
        self._views: dict[Speakers, list[Entry]] = {speakers: [] for speakers in (None, *map(speakers_of, steps))}
        self._last_spoke: dict[str, int] = {}

    def add(self, entry: Entry) -> None:
        self._last_spoke[entry.title] = len(self._views[None])
        for speakers, entries in self._views.items():
            if speakers is None or entry.title in speakers:
                entries.append(entry)

    def shown(self, step: FlowStep) -> list[Entry]:
        scope, entries = step.context_scope, self._views[speakers_of(step)]
        if isinstance(scope, LastMessages):
            return entries[max(0, len(entries) - scope.last) :]
        if scope == "last_round":
            return entries[self._last_spoke.get(step.speaker, 0) :]
        if scope == "last_message":
            return entries[-1:]
        return [] if scope == "none" else entries

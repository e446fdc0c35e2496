"""What a question about a session is shown. No role sees the question."""

from collections.abc import Sequence

from engine.models import Run
from engine.text.tokens import estimate_tokens
from flows.models import Session
from knowledge.answers import Material, Subject
from knowledge.citations import Cited
from knowledge.reading import Shelf

MOST_TURNS = 200
TITLE_TOKENS = 20


class SessionSubject(Subject):
    noun = "a session in which several roles speak in turn"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.session = Session.objects.get(run=run)
        self.goal = self.session.topic

    def shelf(self) -> Shelf | None:
        """The session's own documents, or else a role's."""
        batch_id = self.session.batch_id or self.session.batches.order_by("id").values_list("id", flat=True).first()
        shelf = Shelf(self.run.owner_id, batch_id) if batch_id else None
        return shelf if shelf and shelf.is_open() else None

    def material(self, queries: Sequence[str], room: int) -> Material:
        """The newest messages that fit, and never the personas, which a colleague may not be allowed to see."""
        turns: dict[str, Cited] = {}
        messages = self.session.messages.only("run", "title", "labels", "output", "data")
        for message in messages.reverse()[:MOST_TURNS]:
            room -= estimate_tokens(message.output) + TITLE_TOKENS
            if room < 0 and turns:
                break
            turns[f"Turn {message.labels['turn']}, by {message.title}"] = message.cited
        total = messages.count()
        omitted = [f"the first {total - len(turns):,} of {total:,} messages"] if total > len(turns) else []
        return Material({"Not shown here": Cited("".join(omitted))} | dict(reversed(turns.items())), omitted)

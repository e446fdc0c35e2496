"""Research and other flows as a role's tools. Each call is a child run, on the documents of the role that makes it."""

from dataclasses import dataclass
from typing import Any

from engine import llm
from engine.conversation import Told, Tool, Use
from engine.conversation.tools import Target
from engine.models import Status
from engine.workflow import Child, Ended
from flows.models import KIND
from flows.workflow.toolbox import RESEARCH, flow_tool
from knowledge.citations import Cited, unmarked
from knowledge.models import Source
from knowledge.reading import Reading


@dataclass
class ChildTool(Tool):
    declaration: llm.Tool
    flow_id: str | None  # None: research.
    model: str
    batch_id: str | None
    reading: Reading | None

    @classmethod
    def of(cls, entry: str, flow: dict[str, str] | None, *terms: Any) -> "ChildTool":
        """From an item of `Session.child_tools`."""
        if flow is None:
            return cls(RESEARCH, None, *terms)
        return cls(flow_tool(entry, flow["name"], flow["description"]), flow["id"], *terms)

    def target(self, call: llm.ToolCall) -> Target:
        can_start = self.flow_id or self.batch_id
        return super().target(call) | ({} if can_start else {"problem": "There are no documents to research."})

    def start(self, use: Use) -> Child:
        kind, name = (KIND, "topic") if self.flow_id else (RESEARCH.name, "question")
        # A mark means something only in the session that made it.
        text = unmarked(use.arguments[name])
        return Child(kind, text, {name: text, "flow_id": self.flow_id, "batch_id": self.batch_id}, self.model)

    def told(self, use: Use, value: Ended) -> Told:
        told = super().told(use, value)
        if value.status != Status.COMPLETED or not self.reading:
            return told
        cited = Cited.from_citations(value.data["content"], value.data["citations"])
        if self.batch_id and _holds(self.batch_id, cited):
            citable = self.reading.passed_on(cited, self.batch_id, use.room)
            return Told(citable.text, data=told.data | citable.data)
        return Told(unmarked(told.text), data=told.data)


def _holds(batch_id: str, cited: Cited) -> bool:
    """A role of the other flow may have documents of its own, which this session cannot cite."""
    source_ids = {quote.source_id for quote in cited.quotes.values()}
    return Source.objects.filter(batch_id=batch_id, id__in=source_ids).count() == len(source_ids)

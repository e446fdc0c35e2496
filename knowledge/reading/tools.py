"""What a model may call to read more."""

from dataclasses import dataclass
from functools import partial

from engine import llm
from engine.conversation import Told, Tool, Use
from engine.conversation.tools import Target
from engine.models import StepKind
from engine.workflow import Work
from knowledge.reading.reading import Reading
from knowledge.reading.shelf import Found, Shelf

PASSAGES = 12
RESULT_TOKENS = 5000
LEAST_ROOM_TO_SEARCH = 4_000

SEARCH = llm.Tool(
    "search",
    "Search the session's documents, by words and by meaning. It gives numbered sentences that you can cite.",
    {
        "type": "object",
        "properties": {"query": {"type": "string", "minLength": 1, "description": "What to find, in a few words."}},
        "required": ["query"],
    },
)


def can_search(model: llm.ModelSpec | None) -> bool:
    """Whether to offer it the tools. One whose server takes no tools is given them in words."""
    return bool(model and not model.is_starter and model.context - model.max_output >= LEAST_ROOM_TO_SEARCH)


@dataclass
class DocumentTool(Tool):
    reading: Reading | None
    shelf: Shelf | None  # Without one, the model is told that there is nothing to search.
    is_public: bool = False  # What it finds is the step's output, which anyone may read who sees the run.

    kind = StepKind.SEARCH

    def is_of_use(self) -> bool:
        """Whether to offer it for this shelf. Asked under the run's lock, so it must be quick."""
        return True

    def target(self, call: llm.ToolCall) -> Target:
        return super().target(call) | ({} if self.shelf else {"problem": "There are no documents to search."})


class SearchTool(DocumentTool):
    declaration = SEARCH

    def start(self, use: Use) -> Work:
        assert self.shelf
        return Work(partial(self.shelf.look_up, [use.arguments["query"]], each=PASSAGES))

    def told(self, use: Use, value: Found) -> Told:
        assert self.reading
        return self.reading.told(value, min(RESULT_TOKENS, use.room), is_public=self.is_public)

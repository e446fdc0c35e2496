"""What a model may call to read more."""

from dataclasses import dataclass
from functools import partial

from engine import llm
from engine.conversation import Told, Tool, Use
from engine.conversation.tools import CallStatus, Target
from engine.models import StepKind
from engine.workflow import Work
from knowledge.reading.catalogue import NoSuchSource
from knowledge.reading.reading import Reading
from knowledge.reading.shelf import Found, Shelf

PASSAGES = 12
RESULT_TOKENS = 5000
LEAST_ROOM_TO_SEARCH = 4_000

_SOURCE = {"type": "string", "description": "A source's name, as it is listed."}
SEARCH = llm.Tool(
    "search",
    "Search the documents, or one source, by words and by meaning. It gives numbered sentences that you can cite.",
    {
        "type": "object",
        "properties": {
            "query": {"type": "string", "minLength": 1, "description": "What to find, in a few words."},
            "source": _SOURCE,
        },
        "required": ["query"],
    },
)
READ_SOURCE = llm.Tool(
    "read_source",
    "Read one source in order, a long part at a time. It gives numbered sentences that you can cite. Earlier parts "
    "may be dropped to make room, so as you read on, write down all that matters so far, with its marks.",
    {
        "type": "object",
        "properties": {
            "source": _SOURCE,
            "start": {"type": "integer", "minimum": 0, "description": "The character to start at. By default 0."},
        },
        "required": ["source"],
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

    def _refused(self, problem: NoSuchSource) -> Told:
        if self.is_public:
            return Told(str(problem), CallStatus.FAILED)
        return Told("No one source has that name.", CallStatus.FAILED, parts=[str(problem)])


class SearchTool(DocumentTool):
    declaration = SEARCH

    def start(self, use: Use) -> Work:
        return Work(partial(self._find, use.arguments["query"], use.arguments.get("source")))

    def _find(self, query: str, name: str | None) -> Found | Told:
        assert self.shelf
        try:
            return self.shelf.look_up([query], PASSAGES, name)
        except NoSuchSource as problem:
            return self._refused(problem)

    def told(self, use: Use, value: Found | Told) -> Told:
        assert self.reading
        if isinstance(value, Told):
            return value
        return self.reading.told(value, min(RESULT_TOKENS, _share(use)), is_public=self.is_public)


class ReadTool(DocumentTool):
    declaration = READ_SOURCE

    def start(self, use: Use) -> Work:
        return Work(partial(self._read, use.arguments["source"], int(use.arguments.get("start", 0)), _share(use)))

    def _read(self, name: str, start: int, room: int) -> tuple[Found, int] | Told:
        assert self.shelf
        try:
            found, size = self.shelf.read_on(name, start, room)
        except NoSuchSource as problem:
            return self._refused(problem)
        if not found.passages:
            return Told(f"There is no text from there on. It has {size:,} characters.", CallStatus.FAILED)
        return found, size

    def told(self, use: Use, value: tuple[Found, int] | Told) -> Told:
        assert self.reading
        if isinstance(value, Told):
            return value
        return self.reading.told_in_order(*value, _share(use), is_public=self.is_public)


def _share(use: Use) -> int:
    """The results of one reply's calls must fit the next prompt together."""
    return min(use.room, use.prompt_room // (3 * use.alike))

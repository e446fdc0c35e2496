"""The shape of a flow. Forgiving about letter case, stray spaces and quoted numbers; strict about unknown fields."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic_core import PydanticCustomError

MAX_ROLES = 100
MAX_STEPS = 2000
MAX_PROMPT = 100_000
MAX_TOOLS = 100
MAX_TOOL_CALLS = 200

TASKS = {
    None: "Take your turn.",
    "ask": "Ask the one question that would move this forward most.",
    "answer": "Answer the last question directly, and give your reasons.",
    "review": "Review the latest work. Say what is weak and how to fix it.",
    "challenge": "Challenge the last point with the strongest objection that you have.",
    "support": "Support the last point with evidence or an example that has not been given.",
    "suggest": "Suggest a concrete improvement or next step.",
    "evaluate": "Weigh what has been proposed, and give a verdict with your reasons.",
    "summarize": "Summarize so far: what is agreed, what is disputed and what is open.",
    "conclude": "Conclude. Give the final result in full, so that it stands on its own.",
}


def word(value: Any) -> Any:
    return value.strip().lower().replace("-", "_").replace(" ", "_") if isinstance(value, str) else value


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise PydanticCustomError("int_type", "Input should be a whole number")
    return value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_PROMPT)]
Number = Annotated[int, Field(gt=-(10**9), lt=10**9), BeforeValidator(_not_a_flag)]
TaskType = Annotated[
    Literal["ask", "answer", "review", "challenge", "support", "suggest", "evaluate", "summarize", "conclude"],
    BeforeValidator(word),
]


class FlowPart(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        """An empty value means the default."""
        if not isinstance(data, dict):
            return data
        # An ignored typo, such as max_loop, would change what the flow does without a word.
        for key in data:
            if word(key) not in cls.model_fields:
                close = get_close_matches(word(str(key))[:50], cls.model_fields, 1)
                advice = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(cls.model_fields)}."
                context = {"field": str(key)[:50], "advice": advice}
                raise PydanticCustomError("unknown_field", "There is no such field. {advice}", context)
        fields = {word(key): value for key, value in data.items()}
        return {key: value for key, value in fields.items() if key == "equals" or value not in (None, "")}


class FlowRole(FlowPart):
    name: Name
    prompt: Text = ""
    model: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] | None = None
    human: bool = False
    tools: Annotated[list[Name], Field(max_length=MAX_TOOLS)] = Field(
        [], description='Each is "search", "research", "flow:" with a name or an id, an MCP server, or "server.tool".'
    )
    max_tool_calls: Annotated[int, Field(ge=1, le=MAX_TOOL_CALLS), BeforeValidator(_not_a_flag)] = Field(
        20, description="In one turn."
    )
    documents: bool = Field(True, description="Whether it is shown passages of its documents on each turn.")
    batch_id: UUID | None = Field(None, description="Its own documents, in place of the session's.")


class ExitCondition(FlowPart):
    type: Annotated[Literal["contains", "word", "llm_accept_flag", "field"], BeforeValidator(word)]
    text: Annotated[str, StringConstraints(max_length=1000)] | None = None
    field: Name | None = Field(None, description="Of the step's `output`. Dots lead into an object.")
    equals: Any = Field(None, description="The JSON value of that field that ends the loop.")

    @property
    def path(self) -> list[str]:
        return (self.field or "").split(".")


class LogicConfig(FlowPart):
    next_step_order: Number | None = None
    max_loops: Number | None = None
    loop_mode: Annotated[Literal["iteration", "round"], BeforeValidator(word)] = "iteration"
    exit_condition: ExitCondition | None = None


class LastMessages(FlowPart):
    last: Annotated[int, Field(ge=0, lt=10**9), BeforeValidator(_not_a_flag)]


class RoleMessages(FlowPart):
    roles: Annotated[list[Name], Field(min_length=1, max_length=MAX_ROLES)]


ContextScope = Annotated[
    Literal["all", "none", "last_message", "last_round"] | LastMessages | RoleMessages, BeforeValidator(word)
]


class FlowStep(FlowPart):
    order: Number | None = Field(None, description="Its position in the list unless given.")
    speaker: Name
    instruction: Text = ""
    target: Name | None = None
    task_type: TaskType | None = None
    context_scope: ContextScope = "all"
    logic_config: LogicConfig | None = None
    output: dict[str, Any] | None = Field(None, description="A JSON Schema that the message is held to.")

    @property
    def number(self) -> int:
        """The order, which every step of a saved flow has."""
        assert self.order is not None
        return self.order

    @property
    def task(self) -> str:
        return self.instruction or TASKS[self.task_type]

    @property
    def ends_round(self) -> bool:
        return self.task_type in ("summarize", "conclude")


class FlowDefinition(FlowPart):
    name: Name
    description: Text = ""
    roles: Annotated[list[FlowRole], Field(min_length=1, max_length=MAX_ROLES)]
    steps: Annotated[list[FlowStep], Field(min_length=1, max_length=MAX_STEPS)]

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

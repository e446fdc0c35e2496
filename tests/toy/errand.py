"""A conversation with a tool and a child, and a run that fans out to many children."""

from functools import partial

from engine import llm
from engine.artifacts import add_artifact
from engine.conversation import Conversation, Tool
from engine.prompts import render_prompt
from engine.workflow import Call, Child, End, Step, Work, Workflow, make_key, register

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


class Shout(Tool):
    declaration = llm.Tool("shout", "Gives the text in capitals.", TEXT)

    def start(self, use):
        return Work(use.arguments["text"].upper)


class Delegate(Tool):
    declaration = llm.Tool("delegate", "Has the text done as an errand of its own.", TEXT)

    def start(self, use):
        return Child("errand", use.arguments["text"], {"goal": use.arguments["text"]})


@register
class Errand(Workflow):
    kind = "errand"

    def __init__(self, run):
        super().__init__(run)
        prompt = partial(render_prompt, "toy/part", {"name": "errand", "goal": run.artifacts.get(name="goal").content})
        self.talk = Conversation(run, "talk", lambda: Call(prompt), self.save, tools=[Shout(), Delegate()])

    def next(self):
        return End() if self.talk.is_done else self.talk.next()

    def save(self, result):
        add_artifact(self.run, "answer", result.text)

    def absorb(self, log):
        return self.talk.absorb(log)

    @classmethod
    def start(cls, run, inputs):
        add_artifact(run, "goal", inputs["goal"])

    def result(self):
        return self.run.artifacts.filter(name="answer").latest("version").content, None


@register
class Fan(Workflow):
    """It lists a window of its children, and keeps in its newest artifact which are out and how many were begun."""

    kind = "fan"

    def __init__(self, run):
        super().__init__(run)
        self.state = run.artifacts.filter(name="state").latest("version").data

    def next(self):
        return [self.step(number) for number in self.state["out"]] or End()

    def step(self, number):
        child = Child(self.state["kind"], f"Item {number}", self.state["inputs"] or {"goal": f"item{number}"})
        return Step("item", make_key(str(number)), lambda: child, partial(self.save, number), quick=True)

    def save(self, number, result):
        result.log.output, state = f"{result.value.status}: {result.value.text or result.value.error}", self.state
        more = [state["begun"]] if state["begun"] < state["count"] else []
        out = [other for other in state["out"] if other != number] + more
        add_artifact(self.run, "state", "", data=state | {"out": out, "begun": state["begun"] + len(more)})

    @classmethod
    def start(cls, run, inputs):
        out = list(range(min(inputs["count"], inputs.get("window", 8))))
        add_artifact(
            run, "state", "", data={"kind": "errand", "inputs": None} | inputs | {"out": out, "begun": len(out)}
        )

    def result(self):
        return f"{self.state['count']} items", None

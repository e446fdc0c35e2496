"""A fifth kind of work, for what flows do not use: parallel steps, superseding, reopening, schemas and approval.

Each part has a goal and may wait for other parts. All its state is in artifacts.
"""

import os
from functools import partial

from pydantic import BaseModel

from engine.artifacts import add_artifact
from engine.models import Decision
from engine.prompts import Flexible, render_prompt
from engine.workflow import Ask, Call, Child, End, Repair, Step, Work, Workflow, make_key, register
from tests.toy import errand  # noqa: F401


class Score(BaseModel):
    score: int


@register
class ToyWorkflow(Workflow):
    kind = "toy"

    def __init__(self, run):
        super().__init__(run)
        self.latest = {artifact.name: artifact for artifact in run.artifacts.order_by("version")}
        self.spec = self.latest["spec"].data
        self.gates = list(run.gates.filter(withdrawn=False).exclude(closed_at=None).order_by("id"))
        self.feedbacks = [gate.feedback for gate in self.gates if gate.decision == Decision.ADJUST]

    @classmethod
    def start(cls, run, inputs):
        add_artifact(run, "spec", "", data=inputs)

    def result(self):
        return " ".join(self.latest[name].content for name in self.spec["parts"]), None

    def key(self, name):
        return make_key(name, self.spec["parts"][name], self.feedbacks)

    def is_done(self, name):
        return name in self.latest and self.latest[name].data["key"] == self.key(name)

    def next(self):
        parts = self.spec["parts"]
        if steps := [
            Step(name, self.key(name), partial(self.prepare, name), partial(self.save, name), title=name)
            for name, part in parts.items()
            if not self.is_done(name) and all(map(self.is_done, part.get("after", [])))
        ]:
            return steps
        decision = self.gates[-1].decision if self.gates else None
        if self.spec.get("approval") and decision in (None, Decision.ADJUST):
            drafts = {name: self.latest[name].content for name in parts}
            return Ask("review", drafts, lambda gate: None, (Decision.APPROVE, Decision.ADJUST, Decision.REJECT))
        return End(decision == Decision.REJECT, lambda: add_artifact(self.run, "ending", ""))

    def prepare(self, name):
        part = self.spec["parts"][name]
        if part.get("fault") == "exit":
            os._exit(1)
        if part.get("child"):
            return Child("errand", name, {"goal": part["goal"]}, part.get("model", ""))
        if part.get("work"):
            return Work(part["goal"].upper)
        notes = Flexible(part.get("notes", ""), "the notes")
        context = {"name": name, "goal": part["goal"], "notes": notes, "feedbacks": self.feedbacks}
        return Call(partial(render_prompt, "toy/part", context), schema=Score if part.get("schema") else None)

    def save(self, name, result):
        if result.text == "unfit":
            return Repair("That does not fit.")
        content = result.text if result.value is None else str(result.value)
        add_artifact(self.run, name, content, data={"key": self.key(name)})
        if self.spec["parts"][name].get("fault") == "exit in save":
            os._exit(1)
        if self.spec["parts"][name].get("fault") == "save":
            raise ZeroDivisionError("the toy's save broke")
        return None

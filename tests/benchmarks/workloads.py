"""One long run of each kind of work, and the in-process model's replies to it. Each reply has about 1 KB of text."""

import json

from engine.actions import command
from engine.llm import Reply, ToolCall, Usage
from flows.actions import save_flow, start_session
from knowledge.actions import add_source, create_batch, read_text
from knowledge.search.indexing import index_sources
from planning.actions.plans import start_plan
from planning.workflow import PlanWorkflow
from projects.actions.requests import iterate_project
from projects.actions.uploads import import_project, prepare_import
from research.actions.sessions import start_research
from tests.benchmarks.replies import make_replies
from tests.support.flows import flow_of, looping
from tests.support.planning import verdict

USAGE = Usage(3000, 300)


class Workload:
    def __init__(self, user, steps):
        self.user, self.steps, self.texts = user, steps, make_replies(steps)

    def text(self, number):
        return self.texts[number % self.steps]


class Flow(Workload):
    """Two roles in a loop, each shown the last ten messages."""

    scope = {"last": 10}

    def start(self):
        flow = save_flow(user=self.user, data=flow_of(looping(self.steps // 2, context_scope=self.scope)))
        return start_session(user=self.user, flow=flow, topic="Tea", autoplay=True).run

    def reply(self, request, number):
        return Reply(self.text(number), USAGE)


class FlowShownAll(Flow):
    scope = "all"


class Plan(Workload):
    """Four agents to an iteration, with no proposal and no checkpoint."""

    def start(self):
        plan = start_plan(user=self.user, goal="Tea", memory=[], max_iterations=self.steps // 4, checkpoint_interval=99)
        with command(plan.run.id) as run:
            PlanWorkflow(run).go_on()
        return run

    def reply(self, request, number):
        text = self.text(number)
        return Reply(json.dumps(verdict(summary=text)) if request.schema else text, USAGE)


class Change(Workload):
    """A model reads one file after another, and then makes an edit. A call and its tool's result are two steps."""

    def start(self):
        files = {f"notes/{number}.txt": f"{text}\n" for number, text in enumerate(self.texts)}
        project = import_project(user=self.user, name="Tea", upload=prepare_import(files=files))
        request = {"parent": project.generations.get(), "modification_prompt": "Add a summary."}
        return iterate_project(user=self.user, budget={"calls": self.steps}, **request).run

    def reply(self, request, number):
        last = self.steps // 2
        if number < last - 1:
            return Reply("", USAGE, tool_calls=(ToolCall(str(number), "read", {"path": f"notes/{number}.txt"}),))
        if number == last - 1:
            arguments = {"path": "summary.txt", "text": self.text(number)}
            return Reply("", USAGE, tool_calls=(ToolCall(str(number), "write", arguments),))
        return Reply("Done.", USAGE)


class Research(Workload):
    """Each step builds on the one before, and cites a sentence of three short sources. The report comes last."""

    def start(self):
        batch = create_batch(user=self.user, name="Tea")
        for number in range(3):
            add_source(batch=batch, user=self.user, document=read_text(self.text(number)), title=f"Source {number}")
        index_sources(batch.sources.all())
        plan = [
            {"step_id": number, "goal": self.text(number)[:60], "depends_on": [number - 1] if number > 1 else []}
            for number in range(1, self.steps)
        ]
        return start_research(user=self.user, batch=batch, question="Tea?", plan=plan).run

    def reply(self, request, number):
        text = self.text(number)
        if request.schema:
            return Reply(json.dumps({"claims": [{"text": text[:800], "evidence": [1]}]}), USAGE)
        return Reply(text, USAGE)


WORKLOADS = {workload.__name__: workload for workload in (Flow, FlowShownAll, Plan, Change, Research)}

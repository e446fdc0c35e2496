"""Answering a question about a version."""

from engine.events import Warned, emit
from engine.workflow import End, Next, Repair, Result
from projects.edits.operations import Command, Refused
from projects.edits.reply import lookups_in
from projects.files.snapshot import Snapshot
from projects.workflow.dialogue import Dialogue, Lookup
from projects.workflow.prompting import can_run
from projects.workflow.refusals import for_people


class Answer(Dialogue):
    goal = "your answer"

    def next_turn(self) -> Next:
        return End() if self.generation.answer else self.call("answer", "Answer the question")

    def parse(self, files: Snapshot, result: Result) -> Lookup | str:
        if not result.text.strip():
            raise Refused("The reply is empty. Answer the question.")
        requests = lookups_in(result.text, files.entries)
        if not (can_run(self.generation) or result.text.lstrip().startswith("RUN")):
            # It was offered no RUN, so within an answer that is a Dockerfile's word.
            requests = [request for request in requests if not isinstance(request, Command)]
        return self.lookup_in(requests, result) or result.text.strip()

    def take(self, result: Result) -> None:
        result.log.result_type, self.generation.answer = "answer", result.value
        if result.reply and result.reply.cut:
            emit(self.run, Warned("The answer stops short: the model reached its output limit."))

    def refuse(self, refusal: Refused) -> Repair:
        return Repair(str(refusal), cause=for_people(refusal))

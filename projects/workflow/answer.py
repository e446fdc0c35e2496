"""Answering a question about a version."""

from engine.events import Warned, emit
from engine.workflow import End, Next, Repair, Result
from projects.edits.operations import BadReply, Request, RunCommand
from projects.edits.reply import lookups_in
from projects.workflow.commands import has_shell
from projects.workflow.dialogue import Dialogue
from projects.workflow.refusals import for_people
from projects.workflow.transcript import Replied

ANSWER_AGAIN = "The person has sent a message. Give your whole answer again: it takes the place of the last."


class Answering(Dialogue):
    goal = "your answer"

    def next_turn(self) -> Next:
        if self.generation.answer and not (self.run.has_unheard or self.transcript.owes_reply):
            return End()
        return self.converse("answer", "Answer the question")

    def news(self, fault: str) -> list[str]:
        return [ANSWER_AGAIN] if self.generation.answer else []

    def requests_in(self, result: Result) -> tuple[list[Request], bool]:
        requests = lookups_in(result.text, self.view.files.entries)
        if not (has_shell(self.generation) or result.text.lstrip().startswith("RUN")):
            # It was offered no RUN, so within an answer that is a Dockerfile's word.
            requests = [request for request in requests if not isinstance(request, RunCommand)]
        return requests, False

    def parse(self, result: Result) -> str:
        if not result.text.strip():
            raise BadReply("The reply is empty. Answer the question.")
        requests, _ = self.requests_in(result)
        if requests and not (self.transcript.used_tools and self.has_tools):
            raise self.refusal_of(requests)
        return result.text.strip()

    def take(self, result: Result) -> Repair | None:
        if isinstance(result.value, BadReply):
            return Repair(str(result.value), cause=for_people(result.value))
        result.log.result_type, self.generation.answer = Replied.ANSWER, result.value
        if result.reply and result.reply.cut:
            emit(self.run, Warned("The answer stops short: the model reached its output limit."))
        return None

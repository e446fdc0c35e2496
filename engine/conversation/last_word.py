"""One more call, for a person's word that came after the last prompt of work which cannot take it up itself."""

from engine.conversation.prompts import Growth, Prompter, Sequel
from engine.conversation.thread import Said, Thread
from engine.models import Outcome, Run, StepKind
from engine.prompts import Prompt, tokens_of
from engine.text.tokens import clip
from engine.workflow import Call, Step, make_key

ROLE = "A piece of work has just been finished, and can no longer be changed here. Answer the person who steers it."


def last_word(run: Run) -> Step:
    def prepare() -> Call:
        last = run.logs.filter(outcome=Outcome.SUCCEEDED).exclude(model="").defer("prompt").order_by("number").last()

        def opening(room: int) -> Prompt:
            ending = f"\n\nIt ended with:\n{clip(last.output, room // 2)}" if last else ""
            return Prompt([("system", [ROLE])], tokens_of([ROLE])).then("user", f"The work: {run.title}{ending}")

        def finished(prompt: Prompt, room: int) -> Prompt:
            return prompt.then("user", "The work is finished, and can no longer be changed here.")

        follows = Sequel(Said.of(last), finished) if last else None
        return Call(Prompter(run, Thread(), opening, (), Growth(follows)))

    key = make_key(f"reply.{run.said}")
    return Step("reply", key, prepare, lambda result: None, "Reply to your message", kind=StepKind.REPLY)

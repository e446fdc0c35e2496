"""What a change and an answer share: calls to a model that may look things up, run a command or ask the person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from engine.events import emit
from engine.models import Decision, Gate, Outcome, Run, StepKind
from engine.text.tidy import one_line
from engine.workflow import Ask, Call, End, Next, Repair, Result, Step, Work, digest, make_key
from projects.code.facts import facts_of
from projects.context.output import secrets_of, useful_part
from projects.context.veil import named_among, veiled, with_masks
from projects.edits import operations
from projects.edits.operations import Grep, Question, Read, Refused, Request
from projects.events import ContextSelected
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions import load_files
from projects.workflow.commands import MOST_OUTPUT_TOKENS, in_sandbox, log_run
from projects.workflow.privacy import withheld_from
from projects.workflow.progress import Progress
from projects.workflow.prompting import MAX_LOOKUP_ROUNDS, MAX_LOOKUPS_AT_ONCE, Prompter, Seen, can_run, words_of
from projects.workflow.start import Start

# By how often the step's replies were refused. A model that is sent back at the same temperature repeats itself.
TEMPERATURES = (0.1, 0.5, 0.8)
MAX_COMMANDS_AT_ONCE = 3
MAX_QUESTION = 5_000
CALLS = ("edit", "repair", "answer")


@dataclass(frozen=True)
class Lookup:
    requests: list[Request]
    with_edits: bool = False


class Dialogue:
    goal: str  # What the model is to give in the end.

    def __init__(self, run: Run, generation: Generation) -> None:
        self.run, self.generation = run, generation
        self.progress = Progress(**generation.progress)

    def next(self) -> Next:
        progress = self.progress
        if self.generation.rejected:
            return End(rejected=True)
        if progress.asking:
            return Ask("question", {"question": progress.asking}, self._hear, (Decision.REJECT,), takes_text=True)
        if progress.commands:
            key, title = make_key(f"run-{progress.runs + 1}"), f"Run {one_line(progress.commands[0], 150)}"
            return [Step("run", key, self._prepare_command, self._save_command, title, kind=StepKind.CHECK)]
        return self.next_turn()

    def next_turn(self) -> Next:
        raise NotImplementedError

    def parse(self, files: Snapshot, result: Result) -> Any:
        """A Lookup, or what `take` is given. It may raise Refused."""
        raise NotImplementedError

    def take(self, result: Result) -> None:
        raise NotImplementedError

    def refuse(self, refusal: Refused) -> Repair | None:
        """None if the work goes on without another try at this step."""
        raise NotImplementedError

    def save(self) -> None:
        self.generation.progress = self.progress.model_dump(mode="json")
        self.generation.save()

    @cached_property
    def start(self) -> Start:
        """Slow, so never read under the run's lock."""
        return Start.of(self.generation)

    def files(self) -> Snapshot:
        """As they are now: the draft's, if there is one."""
        generation = self.generation
        return self.start.files if generation.changes is None else load_files(generation.project_id, generation.pk)

    def withheld(self, files: Snapshot) -> frozenset[str]:
        words = words_of(self.generation, self.progress)
        return frozenset(withheld_from(self.generation, words, files, self.start.merged.renames))

    def call(self, step_id: str, title: str) -> list[Step]:
        key = make_key(f"{step_id}-{self.generation.rounds + 1}")
        return [Step(step_id, key, partial(self._prepare_call, key), self._save_call, title)]

    def lookup_in(self, requests: Sequence[Request], result: Result, *, with_edits: bool = False) -> Lookup | None:
        """What is worth another call. Beside edits, that is only a question, or a file that the model has not seen."""
        if question := next((request for request in requests if isinstance(request, Question)), None):
            return Lookup([question], with_edits)
        seen = () if self.generation.changes is not None and not with_edits else set(seen_by(result).whole)
        reads = [Read(r.path.replace("\\", "/").removeprefix("./"), r.lines) for r in requests if isinstance(r, Read)]
        wanted: list[Request] = [read for read in reads if read.path not in seen]
        commands = [request for request in requests if isinstance(request, operations.Command)]
        if not with_edits:
            wanted += [request for request in requests if isinstance(request, Grep)]
            wanted += commands if can_run(self.generation) else []
        if wanted and self.progress.lookups < MAX_LOOKUP_ROUNDS and digest(wanted) != self.progress.last_lookup:
            return Lookup(wanted, with_edits)
        if with_edits or not requests:
            return None
        if commands and not can_run(self.generation):
            raise Refused("No command can be run for this project. Work from its files.")
        raise Refused(f"The reply only asks to see more, and there is no more to show. Now give {self.goal}.")

    def _prepare_call(self, key: str) -> Call:
        files, logs = self.files(), self.run.logs.filter(step_id__in=CALLS).order_by("-number")
        count = self.run.pending_steps.filter(key=key).exclude(problem="").values_list("repairs", flat=True).first()
        refused = list(logs.filter(key=key, outcome=Outcome.INVALID)[: count or 0])
        last = refused[0] if refused else logs.filter(outcome=Outcome.SUCCEEDED).first()
        # A model that has repeated itself would go on doing so, for as long as it sees its replies.
        afresh = any(log.output == refused[0].output for log in refused[1:])
        shown, last = veiled(files, self.withheld(files)), refused[-1] if afresh else last
        return Call(
            Prompter(self.generation, self.progress, shown, secrets_of(files), self.start.merged, last),
            temperature=TEMPERATURES[min(len(refused), len(TEMPERATURES) - 1)],
            parse=partial(_or_refusal, partial(self.parse, files)),
            grows=True,
            afresh=afresh,
        )

    def _save_call(self, result: Result) -> Repair | None:
        progress, outcome, seen = self.progress, result.value, seen_by(result)
        result.log.data = seen.model_dump()
        emit(self.run, ContextSelected(seen.whole, seen.excerpted, seen.outlined, seen.file_count))
        if isinstance(outcome, Refused) and (repair := self.refuse(outcome)):
            return repair
        self.generation.rounds += 1
        progress.news, progress.reads, progress.greps, progress.afresh = [], [], [], False
        if isinstance(outcome, Lookup):
            self._note(outcome, result)
        else:
            self.take(result)
        self.save()
        return None

    def _note(self, lookup: Lookup, result: Result) -> None:
        progress, requests = self.progress, lookup.requests[:MAX_LOOKUPS_AT_ONCE]
        if lookup.with_edits:
            progress.news.append("No edit of that reply was applied. Give them all again when you are ready.")
        if isinstance(requests[0], Question):
            result.log.result_type, progress.asking = "question", requests[0].text[:MAX_QUESTION]
            return
        result.log.result_type = "read"
        progress.lookups, progress.last_lookup = progress.lookups + 1, digest(lookup.requests)
        progress.reads = [(read.path, read.lines) for read in requests if isinstance(read, Read)]
        progress.greps = [grep.text for grep in requests if isinstance(grep, Grep)]
        commands = [run.command for run in requests if isinstance(run, operations.Command)]
        progress.commands = commands[:MAX_COMMANDS_AT_ONCE]
        if len(lookup.requests) > MAX_LOOKUPS_AT_ONCE or len(commands) > MAX_COMMANDS_AT_ONCE:
            limits = f"{MAX_LOOKUPS_AT_ONCE} requests, and {MAX_COMMANDS_AT_ONCE} commands,"
            progress.news.append(f"Only the first {limits} of a reply are answered.")
        if progress.reads:
            self.generation.reads.append(progress.reads)

    def _hear(self, gate: Gate) -> None:
        progress = self.progress
        self.generation.rejected = gate.decision == Decision.REJECT
        if not self.generation.rejected:
            progress.answers.append((progress.asking, gate.text))
            progress.news.append(f"The person answers: {gate.text}")
        progress.asking, progress.lookups = "", 0
        self.save()

    def _prepare_command(self) -> Work:
        files, command = self.files(), self.progress.commands[0]
        # The model reads what its command prints.
        secret = [path for path, facts in facts_of(files).items() if facts.hidden == "secret"]
        unread = self.withheld(files) - named_among(self.withheld(files), command, ())
        return in_sandbox(self.generation, self.progress, command, files.changed(dict.fromkeys([*secret, *unread])))

    def _save_command(self, result: Result) -> None:
        progress, ran = self.progress, result.value
        command = progress.commands.pop(0)
        log_run(result.log, command, ran)
        ending = "was stopped" if ran.exit_code is None else f"exited with {ran.exit_code}"
        progress.runs += 1
        progress.news.append(f"RUN {command}\nIt {ending}.\n{useful_part(ran.output, MOST_OUTPUT_TOKENS)}".rstrip())
        self.save()


def seen_by(result: Result) -> Seen:
    assert result.prompt
    return result.prompt.notes


def _or_refusal(parse: Callable[[Result], Any], result: Result) -> Any:
    try:
        return parse(result)
    except Refused as refusal:
        return Refused(*map(with_masks, refusal.reasons))

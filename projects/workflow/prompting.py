"""The prompts of one piece of work. The first is lean, and each later one is the last with two more turns at its end.

When that no longer fits, the work is told anew from the generation's own rows, in a prompt that can grow again.
"""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from engine.models import Outcome, StepExecutionLog
from engine.prompts import Flexible, Output, Prompt, Shared, render_prompt
from engine.store.stored_prompts import sent_prompt
from engine.text.tokens import clip, estimate_tokens
from projects.code.facts import facts_of, study
from projects.context.output import masked, useful_part
from projects.context.ranking import named_paths, named_symbols
from projects.context.search import grep
from projects.context.selection import Context, Part, read_files, select_context
from projects.context.veil import with_masks
from projects.edits.markers import fence_for
from projects.edits.operations import Read
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.merge import Merged
from projects.files.snapshot import Snapshot
from projects.models import Generation, Origin, Runner
from projects.workflow.history import past_of, shorten, unmade
from projects.workflow.privacy import CONVENTIONS
from projects.workflow.progress import Progress

MAX_LOOKUP_ROUNDS = 10
MAX_LOOKUPS_AT_ONCE = 20
# With less room than this, the instructions keep to what a model cannot do without, and none is kept for growth.
ROOMY = 4_000
# Shares of the room: what a first prompt fills by ranking, and what files that were asked for may take it to.
LEAN_SHARE, FULL_SHARE = 0.75, 0.85
MOST_LEAN_TOKENS = 32_000
COMPACTED_LEAN_SHARE = 0.3
TINY_FILE_BYTES, TINY_PROJECT_BYTES = 1_000, 3_000
MOST_HISTORY_TOKENS = MOST_GREP_TOKENS = 4_000
MOST_PLACES, LINES_AROUND = 3, 15  # Of those that a failure names.
COMPACTED = "the earlier turns: the prompt was compacted"
# As in `File "src/a.py", line 8`, `a.js:8:2` and `A.cs(8,2)`.
_PLACE = re.compile(r"""(?<![\w./\\@-])([\w./\\@-]+)(?:", line |:|\()(\d{1,7})""")


class Seen(BaseModel):
    """What a prompt shows of the project, over all its turns. It is the prompt's notes, and its step log's data."""

    whole: list[str] = []
    excerpted: list[str] = []
    outlined: list[str] = []
    file_count: int = 0
    partial: bool = False  # Its first turn left files out, and so told the model of READ and GREP.

    def and_also(self, context: Context) -> "Seen":
        whole = dict.fromkeys([*self.whole, *context.paths("whole")])
        excerpted, outlined = (
            [path for path in dict.fromkeys([*known, *context.paths(kind)]) if path not in whole]
            for known, kind in ((self.excerpted, "lines"), (self.outlined, "outline"))
        )
        return self.model_copy(update={"whole": list(whole), "excerpted": excerpted, "outlined": outlined})


def brief_of(generation: Generation) -> dict[str, Any]:
    """What every prompt says of the project."""
    return {name: Shared(_as_text(getattr(generation, name))) for name in ("tech_stack", "domain", "constraints")}


def can_run(generation: Generation) -> bool:
    return bool(generation.checks and generation.checks["runner"] == Runner.SANDBOX)


def words_of(generation: Generation, progress: Progress) -> str:
    """All that the person has said."""
    return "\n".join([generation.prompt, *generation.feedback, *(answer for _, answer in progress.answers)])


@dataclass(frozen=True)
class Prompter:
    generation: Generation
    progress: Progress
    files: Snapshot  # Veiled, and as they are now: the draft's, if there is one.
    secrets: list[str]
    merged: Merged
    last: StepExecutionLog | None  # The last call that counts: one that succeeded, or the one being repaired.

    def __call__(self, room: int) -> Prompt:
        last = self.last
        # A call with no data was made by a release that did not grow its prompts.
        if last is None or last.data is None or (self.progress.afresh and last.outcome == Outcome.SUCCEEDED):
            return self._opening(room)
        # A small model copies its own reply sooner than the one that it is offered.
        if last.result_type == "reminded" and self._is_tiny(room):
            return self._opening(room)
        prompt = replace(sent_prompt(last), notes=Seen(**last.data), omitted=[])
        # After a refusal, the engine adds the reply and what is wrong with it.
        if last.outcome == Outcome.SUCCEEDED:
            prompt = self._grown(
                prompt.then("assistant", Output(last.number, last.output) if last.output else "(nothing)"), room
            )
        if prompt.tokens <= room:
            return prompt
        prompt = self._opening(room, compacted=True)
        return replace(prompt, omitted=[COMPACTED, *prompt.omitted])

    def _grown(self, prompt: Prompt, room: int) -> Prompt:
        texts = [f"{text}\n\n" for text in self._news(room)]
        reads = [Read(*read) for read in self.progress.reads]
        if self.progress.fault in self.progress.news:
            reads += self._places(prompt.notes.whole)
        if reads:
            context = read_files(self.files, self._topic, int(room * FULL_SHARE), reads)
            texts += [text for part in context.parts for text in _laid_out(part)]
            texts += [f"{note}\n" for note in context.notes]
            prompt = replace(prompt, notes=prompt.notes.and_also(context))
        return prompt.then("user", *texts, self._closing(room, prompt.notes.partial))

    def _news(self, room: int) -> list[str]:
        greps, news = self.progress.greps, self.progress.news
        each = min(room // 4 // max(len(greps), 1), MOST_GREP_TOKENS)
        found = [f"GREP {text}\n{grep(self.files, text, each).rstrip()}" for text in greps]
        return [*(self._fitted(text, room // 3 // len(news)) for text in news), *found]

    def _fitted(self, text: str, tokens: int) -> str:
        # Only what a command printed loses its secrets: a model would copy that mask from code or a person's words.
        is_printed = text == self.progress.fault or text.startswith("RUN ")
        return useful_part(with_masks(masked(text, self.secrets) if is_printed else text), tokens)

    def _places(self, known: list[str]) -> list[Read]:
        """The lines that the failure names, in files that the model does not know."""
        places: dict[str, int] = {}
        for name, line in _PLACE.findall(self.progress.fault):
            parts = name.replace("\\", "/").split("/")
            endings = ("/".join(parts[at:]) for at in range(len(parts)))
            if (path := next((ending for ending in endings if ending in self.files), None)) and path not in known:
                places.setdefault(path, int(line))
        return [Read(path, (at - LINES_AROUND, at + LINES_AROUND)) for path, at in places.items()][:MOST_PLACES]

    def _closing(self, room: int, partial: bool) -> str:
        goal = "each changed or new file's path, followed by its fenced block"
        if self.generation.source == Origin.ASK:
            goal = "your answer"
        elif self._is_tiny(room):
            goal = "the path of each file that the request changes or creates, then all of its new text in a fence"
        left = MAX_LOOKUP_ROUNDS - self.progress.lookups
        if not self.progress.lookups:
            return f"Reply with {goal}.{' Or first READ or GREP what you need.' * partial}"
        if not left:
            return f"You can look up nothing more. Reply with {goal}."
        return (
            f"You can look things up {left} more time{'s' * (left > 1)}. Once you have seen enough, reply with {goal}."
        )

    def _is_tiny(self, room: int) -> bool:
        """Whole files then cost no more than blocks, which small models often cannot write."""
        sizes = [entry.size for entry in self.files.entries.values()]
        return room >= ROOMY and max(sizes, default=0) <= TINY_FILE_BYTES and sum(sizes) <= TINY_PROJECT_BYTES

    @property
    def _topic(self) -> str:
        """What files are ranked by."""
        return f"{words_of(self.generation, self.progress)}\n{self.progress.fault}"

    def _opening(self, room: int, *, compacted: bool = False) -> Prompt:
        generation, progress, files = self.generation, self.progress, self.files
        template = "projects/ask" if generation.source == Origin.ASK else "projects/edit"
        past = past_of(generation, files, min(room // 8, MOST_HISTORY_TOKENS))
        conventions = self._conventions(room // 6)
        drafted = list(generation.file_changes.values_list("path", flat=True)) if generation.parent_id else []
        fault = [] if progress.fault in ("", *progress.news) else [self._fitted(progress.fault, room // 6)]
        values = brief_of(generation) | {
            "tiny": self._is_tiny(room),
            "roomy": room >= ROOMY,
            "can_run": can_run(generation),
            "command": generation.checks and generation.checks["command"],
            "most_rounds": MAX_LOOKUP_ROUNDS,
            "most_at_once": MAX_LOOKUPS_AT_ONCE,
            "conventions": [read.path for read in conventions],
            "file_count": len(files),
            "past": Shared(past.text),
            "is_new": generation.source == Origin.GENERATE,
            "intent": generation.intent,
            "request": Shared(generation.prompt if generation.parent_id else shorten(generation.prompt, room // 8)),
            "is_merge": generation.merged_from_id is not None,
            "unmade": Shared(unmade(self.merged, files.withheld, room // 4)),
            "answers": progress.answers,
            "feedback": generation.feedback,
            "earlier": Flexible(shorten(self._proposal, room // 6), "the earlier reply"),
            "drafted": shorten(", ".join(drafted), room // 20),
            "news": [Shared(text) for text in (*fault, *self._news(room))],
            "closing": self._closing(room, True),
        }
        frame = render_prompt(template, values | {"partial": True, "outlines": " ", "matches": " "}, room)
        wanted = [
            *conventions,
            *(Read(path, lines and tuple(lines)) for reads in reversed(generation.reads) for path, lines in reads),
            *(Read(path) for path in self.merged.conflicts if path in files),
            *(Read(path) for path in self._faulty(drafted)),
            *self._places(drafted),
            *map(Read, generation.include_paths),
        ]
        most, lean = room, room
        if room >= ROOMY:
            most = int(room * FULL_SHARE)
            lean = min(int(room * (COMPACTED_LEAN_SHARE if compacted else LEAN_SHARE)), MOST_LEAN_TOKENS)
        # A long request leaves less to keep for later, and must not crowd out the files.
        least = (room - frame.tokens) // 2
        tokens, lean = max(most - frame.tokens, least) - 20, max(lean - frame.tokens, least // 2)
        context = select_context(files, self._topic, tokens, wanted, lean=lean, recent=past.paths)

        if values["tiny"]:
            # A small model edits the file that it read last, unless it is told where to look.
            named = _named(generation.prompt, files)
            context.parts.sort(key=lambda part: part.path in named)
            values["places"] = [f"{name} is in {path}." for path, names in named.items() for name in names]
        values |= {
            "tree": Shared(context.tree),
            "parts": [_shown(part) for part in context.parts if part.kind != "outline"],
            "outlines": Shared("\n".join(f"{p.path}\n{p.text}" for p in context.parts if p.kind == "outline")),
            "matches": Shared(context.matches),
            "notes": context.notes,
            "partial": not context.complete,
            "closing": self._closing(room, not context.complete),
        }
        seen = Seen(file_count=context.file_count, partial=not context.complete).and_also(context)
        prompt = render_prompt(template, values, room, notes=seen)
        if context.complete:
            return prompt
        left_out = f"{len(files) - len(seen.whole):,} of {len(files):,} files"
        in_part = f"{len(seen.excerpted)} of those are shown in part and {len(seen.outlined)} in outline"
        return replace(prompt, omitted=[*prompt.omitted, f"{left_out}; {in_part}"])

    @property
    def _proposal(self) -> str:
        """The reply that a person sent back, while there is none in its place."""
        if not self.generation.feedback or self.generation.changes is not None:
            return ""
        proposals = self.generation.run.logs.filter(outcome=Outcome.SUCCEEDED, result_type="proposed")
        return proposals.order_by("number").values_list("output", flat=True).last() or ""

    def _faulty(self, drafted: list[str]) -> list[str]:
        found = [
            finding["path"] for finding in self.generation.review_feedback if finding["path"] in self.progress.fault
        ]
        return [path for path in dict.fromkeys([*found, *drafted]) if path in self.files]

    def _conventions(self, tokens: int) -> list[Read]:
        """Each whole, or as much of its start as fits."""
        present = [path for path in CONVENTIONS if path in self.files]
        reads = []
        for path, file in self.files.read_many(p for p in present if self.files.entries[p].size <= MAX_SOURCE_BYTES):
            if not study(path, file, closely=False).hidden:
                text, share = file.text or "", tokens // len(present)
                fits = estimate_tokens(text) <= share
                reads.append(Read(path, None if fits else (1, max(clip(text, share).count("\n"), 1))))
        return reads


def _named(request: str, files: Snapshot) -> dict[str, list[str]]:
    """The files that the request names, and those that define a name in it, each with those names."""
    facts = facts_of(files)
    symbols, paths = named_symbols(request, facts), named_paths(request, facts)
    defined = {path: [d.name for d in file.definitions if d.short_name in symbols] for path, file in facts.items()}
    return {path: names for path, names in defined.items() if names or path in paths}


def _shown(part: Part) -> list[str | Shared]:
    heading, text, end = _laid_out(part)
    return [heading, Shared(text), end]


def _laid_out(part: Part) -> tuple[str, str, str]:
    """The text is left exactly as it is, so that the stored prompt shares the file's blob."""
    if part.kind == "outline":
        return f"Outline of {part.path}, by line number. This is not its text:\n", part.text, "\n"
    lines = f" (only lines {part.lines[0]}-{part.lines[1]})" if part.lines else ""
    fence, end = fence_for(part.text), "" if part.text.endswith("\n") or not part.text else "\n"
    return f"{part.path}{lines}\n{fence}\n", part.text, f"{end}{fence}\n\n"


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_as_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)

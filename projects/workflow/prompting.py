"""The prompts of a model that has no tools. The conversation grows the first with the results and the news.

When that no longer fits, the work is told anew from the generation's own rows, in a prompt that can grow again.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from engine.conversation import fitted_parts
from engine.models import StepExecutionLog
from engine.prompts import Prompt, Shared, render_prompt
from knowledge.citations import Evidence
from projects.code.facts import facts_of
from projects.context.conventions import conventions_for
from projects.context.output import useful_part
from projects.context.ranking import named_paths, named_symbols
from projects.context.selection import Context, Part, read_files, select_context
from projects.context.veil import with_masks
from projects.edits.operations import Read
from projects.files.snapshot import Snapshot
from projects.models import Generation, Origin
from projects.workflow.commands import has_shell
from projects.workflow.history import Past, past_of, shorten, unmade
from projects.workflow.tools import FULL_SHARE
from projects.workflow.transcript import data_of
from projects.workflow.view import Seen, View, laid_out, texts_of

MAX_LOOKUP_ROUNDS = 10
MAX_LOOKUPS_AT_ONCE = 20
# With less room than this, the instructions keep to what a model cannot do without, and none is kept for growth.
ROOMY = 4_000
LEAN_SHARE = 0.75  # Of the room: what a first prompt fills by ranking.
MOST_LEAN_TOKENS = 32_000
COMPACTED_LEAN_SHARE = 0.3
TINY_FILE_BYTES, TINY_PROJECT_BYTES = 1_000, 3_000
MOST_HISTORY_TOKENS = 4_000
MOST_DOCUMENT_TOKENS, PASSAGES = 3_000, 8
MOST_PLACES, LINES_AROUND = 3, 15  # Of those that a failure names.
# As in `File "src/a.py", line 8`, `a.js:8:2` and `A.cs(8,2)`.
_PLACE = re.compile(r"""(?<![\w./\\@-])([\w./\\@-]+)(?:", line |:|\()(\d{1,7})""")


def brief_of(generation: Generation) -> dict[str, Any]:
    """What every prompt says of the project."""
    return {name: Shared(_as_text(getattr(generation, name))) for name in ("tech_stack", "domain", "constraints")}


@dataclass(frozen=True)
class Prompts:
    view: View
    topic: str  # What files are ranked by.
    fault: str  # What the model is to repair.
    news: Sequence[str]  # What it has yet to be told, which may include that.
    results: Sequence[StepExecutionLog]  # Of the calls of its last reply.
    lookups: int  # The rounds that it has used.

    @property
    def generation(self) -> Generation:
        return self.view.generation

    @property
    def files(self) -> Snapshot:
        return self.view.shown

    def grown(self, prompt: Prompt, room: int) -> Prompt:
        """Its last turn is the user's, and holds the results."""
        seen, texts = Seen.by(prompt), self._news(room)
        for log in self.results:
            seen = seen.and_also(Seen(**data_of(log).get("seen", {})))
        reads = self._places(seen.whole) if self.fault in self.news else []
        if reads := [*reads, *self._newly_named(seen.whole)]:
            context = read_files(self.files, self.view.shown_facts, self.topic, int(room * FULL_SHARE), reads)
            seen, texts = seen.and_also(Seen.of(context)), [*texts, *texts_of(context)]
        prompt = prompt.and_then(*texts, self._closing(room, seen.partial))
        return replace(prompt, notes=seen.model_dump(), omitted=[])

    def _news(self, room: int) -> list[str]:
        return [f"{text}\n\n" for text in fitted(self.news, room // 3)]

    def _newly_named(self, known: list[str]) -> list[Read]:
        """The files that people's newest messages name."""
        words = "\n".join(remark.text for remark in self.view.remarks if remark.number > self.generation.run.heard)
        named = named_paths(words, self.files.entries) if words else []
        return [Read(path) for path in named if path not in known and path not in self.files.withheld]

    def _places(self, known: list[str]) -> list[Read]:
        """The lines that the failure names, in files that the model does not know."""
        places: dict[str, int] = {}
        for name, line in _PLACE.findall(self.fault):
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
        if not self.lookups:
            return f"Reply with {goal}. Or first READ or GREP what you need." if partial else f"Reply with {goal}."
        left = MAX_LOOKUP_ROUNDS - self.lookups
        if not left:
            return f"You can look up nothing more. Reply with {goal}."
        times = "time" if left == 1 else "times"
        return f"You can look things up {left} more {times}. Once you have seen enough, reply with {goal}."

    def _is_tiny(self, room: int) -> bool:
        """Whole files then cost no more than blocks, which small models often cannot write."""
        sizes = [entry.size for entry in self.files.entries.values()]
        return room >= ROOMY and max(sizes, default=0) <= TINY_FILE_BYTES and sum(sizes) <= TINY_PROJECT_BYTES

    def _values(self, room: int, past: Past) -> dict[str, Any]:
        """What a first prompt says of the work, whatever form it has."""
        generation, documents = self.generation, ""
        if shelf := self.view.shelf:
            tokens = min(room // 6, MOST_DOCUMENT_TOKENS)
            documents = shelf.show(
                Evidence(), shelf.for_task([generation.prompt], PASSAGES, tokens).passages, tokens
            ).text
        fault = [] if self.fault in ("", *self.news) else [self.fault]
        return brief_of(generation) | {
            "command": generation.checks and generation.checks["command"],
            "folder": self.view.folder,
            "file_count": len(self.files),
            "documents": Shared(documents),
            "past": Shared(past.text),
            "is_new": generation.source == Origin.GENERATE,
            "request": Shared(generation.prompt if generation.parent_id else shorten(generation.prompt, room // 8)),
            "is_merge": generation.merged_from_id is not None,
            "unmade": Shared(unmade(self.view.start.merged, self.files.withheld, self.view.real_passwords, room // 4)),
            "answers": self.view.answers,
            "feedback": generation.feedback,
            "drafted": shorten(", ".join(self._drafted), room // 20),
            "news": [Shared(text) for text in (*fitted(fault, room // 6), *fitted(self.news, room // 3))],
        }

    @cached_property
    def _drafted(self) -> list[str]:
        return list(self.generation.file_changes.values_list("path", flat=True)) if self.generation.parent_id else []

    def opening(self, room: int) -> Prompt:
        return self._opening(room, LEAN_SHARE)

    def retold(self, room: int) -> Prompt:
        return self._opening(room, COMPACTED_LEAN_SHARE)

    def _opening(self, room: int, share: float) -> Prompt:
        generation, files, merged, drafted = self.generation, self.files, self.view.start.merged, self._drafted
        template = "projects/ask" if generation.source == Origin.ASK else "projects/edit"
        past = past_of(generation, files, self.view.real_passwords, min(room // 8, MOST_HISTORY_TOKENS))
        in_play = [f"{self.view.folder}/.", *named_paths(self.topic, files.entries), *drafted]
        conventions = conventions_for(in_play, files, self.view.shown_facts, room // 6)
        # The files that were read are among those below.
        found = ["".join(fitted_parts(log)) for log in self.results if "seen" not in data_of(log)]
        values = replace(self, news=[*self.news, *filter(None, found)])._values(room, past) | {
            "tiny": self._is_tiny(room),
            "roomy": room >= ROOMY,
            "can_run": has_shell(generation),
            "most_rounds": MAX_LOOKUP_ROUNDS,
            "most_at_once": MAX_LOOKUPS_AT_ONCE,
            "conventions": [read.path for read in conventions],
            "intent": generation.intent,
            "closing": self._closing(room, True),
        }
        frame = render_prompt(template, values | {"partial": True, "outlines": " ", "matches": " "}, room)
        wanted = [
            *conventions,
            *(Read(path, lines and tuple(lines)) for reads in reversed(generation.reads) for path, lines in reads),
            *(Read(path) for path in merged.conflicts if path in files),
            *(Read(path) for path in self._faulty(drafted)),
            *self._places(drafted),
            *map(Read, generation.include_paths),
        ]
        most, lean = room, room
        if room >= ROOMY:
            most = int(room * FULL_SHARE)
            lean = min(int(room * share), MOST_LEAN_TOKENS)
        # A long request leaves less to keep for later, and must not crowd out the files.
        least = (room - frame.tokens) // 2
        tokens, lean = max(most - frame.tokens, least) - 20, max(lean - frame.tokens, least // 2)
        context = select_context(files, self.topic, tokens, wanted, lean=lean, recent=past.paths)

        if values["tiny"]:
            # A small model edits the file that it read last, unless it is told where to look.
            named = _named(generation.prompt, files)
            context.parts.sort(key=lambda part: part.path in named)
            values["places"] = [f"{name} is in {path}." for path, names in named.items() for name in names]
        return with_context(template, values | {"closing": self._closing(room, not context.complete)}, context, room)

    def _faulty(self, drafted: list[str]) -> list[str]:
        found = [finding["path"] for finding in self.generation.review_feedback if finding["path"] in self.fault]
        return [path for path in dict.fromkeys([*found, *drafted]) if path in self.files]


def with_context(template: str, values: dict[str, Any], context: Context, room: int) -> Prompt:
    values = values | {
        "tree": Shared(context.tree),
        "parts": [_shown(part) for part in context.parts if part.kind != "outline"],
        "outlines": Shared("\n".join(f"{p.path}\n{p.text}" for p in context.parts if p.kind == "outline")),
        "matches": Shared(context.matches),
        "notes": context.notes,
        "partial": not context.complete,
    }
    seen = Seen(file_count=context.file_count, partial=not context.complete, tiny=values.get("tiny", False))
    seen = seen.and_also(Seen.of(context))
    prompt = render_prompt(template, values, room, notes=seen.model_dump())
    if context.complete:
        return prompt
    left_out = f"{seen.file_count - len(seen.whole):,} of {seen.file_count:,} files"
    in_part = f"{len(seen.excerpted)} of those are shown in part and {len(seen.outlined)} in outline"
    return replace(prompt, omitted=[*prompt.omitted, f"{left_out}; {in_part}"])


def _named(request: str, files: Snapshot) -> dict[str, list[str]]:
    """The files that the request names, and those that define a name in it, each with those names."""
    facts = facts_of(files)
    symbols, paths = named_symbols(request, facts), named_paths(request, facts)
    defined = {path: [d.name for d in file.definitions if d.short_name in symbols] for path, file in facts.items()}
    return {path: names for path, names in defined.items() if names or path in paths}


def _shown(part: Part) -> list[str | Shared]:
    heading, text, end = laid_out(part)
    return [heading, Shared(text), end]


def fitted(texts: Sequence[str], tokens: int) -> list[str]:
    return [useful_part(with_masks(text), tokens // len(texts)) for text in texts]


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_as_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)

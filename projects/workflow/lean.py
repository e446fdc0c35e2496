"""The prompts of a model that has tools. It can look for itself, so the first holds little, and nothing is repeated."""

from dataclasses import replace

from engine.conversation import fitted_parts
from engine.prompts import Prompt, Shared, render_prompt
from projects.context.conventions import conventions_for, places_above
from projects.context.leads import first_look
from projects.context.selection import read_files
from projects.edits.operations import Read
from projects.models import Origin
from projects.workflow.history import past_of, shorten
from projects.workflow.prompting import Prompts, fitted, with_context
from projects.workflow.tools import FULL_SHARE, read_in
from projects.workflow.transcript import data_of
from projects.workflow.view import Seen, texts_of

MOST_CONVENTION_TOKENS = 6_000
MOST_REREAD_TOKENS = 8_000
LINE_TOKENS = 15  # As a rule, fewer.
MOST_HISTORY_TOKENS = 1_200


class LeanPrompts(Prompts):
    def grown(self, prompt: Prompt, room: int) -> Prompt:
        seen, texts = Seen.by(prompt), self._news(room)
        held = {part for _, parts in prompt.turns[-len(self.results) - 1 :] for part in parts if isinstance(part, str)}
        for log in self.results:
            # A prompt that was written anew may have only a part of it.
            if held.issuperset(filter(None, fitted_parts(log))):
                seen = seen.and_also(Seen(**data_of(log).get("seen", {})))
        in_play = [path for log in self.results for path in data_of(log).get("changed", ())]
        conventions = self._conventions_of([*in_play, *seen.whole, *seen.excerpted], room)
        conventions = [read for read in conventions if read.path not in (*seen.whole, *seen.excerpted)]
        reads = [*(self._places(seen.whole) if self.fault in self.news else []), *self._newly_named(seen.whole)]
        if conventions:
            texts.append(f"Follow the conventions in {' and '.join(read.path for read in conventions)}.\n\n")
        if reads := [*conventions, *reads]:
            context = read_files(self.files, self.view.shown_facts, self.topic, room // 4, reads)
            seen, texts = seen.and_also(Seen.of(context)), [*texts, *texts_of(context)]
        return replace(prompt.and_then(*texts) if texts else prompt, notes=seen.model_dump(), omitted=[])

    def _conventions_of(self, paths: list[str], room: int) -> list[Read]:
        if not any(place in self.view.files for place in places_above(paths)):  # The facts take a pass over all files.
            return []
        return conventions_for(paths, self.files, self.view.shown_facts, min(room // 6, MOST_CONVENTION_TOKENS))

    def _last_read(self, tokens: int) -> list[Read]:
        """For a prompt that is written anew. The newest results follow it anyway."""
        follow = {read_in(data_of(log)["arguments"]).path for log in self.results if "seen" in data_of(log)}
        facts, kept = self.view.shown_facts, []
        for path, lines in (read for reads in reversed(self.generation.reads) for read in reads):
            if path in facts and path not in follow and (read := Read(path, lines and tuple(lines))) not in kept:
                size = min(facts[path].tokens, (lines[1] - lines[0] + 1) * LINE_TOKENS) if lines else facts[path].tokens
                if size <= tokens:
                    kept.append(read)
                    tokens -= size
        return kept

    def opening(self, room: int) -> Prompt:
        generation, files, facts = self.generation, self.files, self.view.shown_facts
        past = past_of(generation, files, self.view.real_passwords, min(room // 8, MOST_HISTORY_TOKENS))
        values = self._values(room, past) | {"is_question": generation.source == Origin.ASK}
        if not self.view.has_draft and self.fault:
            values |= {
                "failure": Shared(fitted([self.fault], room // 6)[0]),
                "news": [Shared(text) for text in self._news(room)],
            }
        frame = render_prompt("projects/agent", values, room)
        wanted = [
            *(Read(path) for path in self.view.start.merged.conflicts if path in files),
            *self._places([]),
            *map(Read, generation.include_paths),
            *self._last_read(min(room // 3, MOST_REREAD_TOKENS)),
        ]
        tokens = max(int(room * FULL_SHARE) - frame.tokens, (room - frame.tokens) // 2)
        for_conventions = min(tokens // 3, MOST_CONVENTION_TOKENS)
        # The check's command says nothing of where to look.
        topic = self.topic.replace(f"`{values['command']}`", "") if values["command"] else self.topic
        context = first_look(files, topic, tokens - for_conventions, wanted, past.paths)
        in_play = [f"{self.view.folder}/.", *context.paths("whole"), *context.paths("lines")]
        conventions = conventions_for(in_play, files, facts, for_conventions * 9 // 10)
        lacking = [read for read in conventions if read.path not in context.paths("whole")]
        shown = read_files(files, facts, self.topic, for_conventions, lacking)
        again = {read.path for read in lacking}
        context.parts = [*shown.parts, *(part for part in context.parts if part.path not in again)]
        read = dict.fromkeys(path for reads in generation.reads for path, _ in reads if path in files)
        gone = [path for path in read if path not in context.paths("whole")]
        values |= {"conventions": [read.path for read in conventions], "gone": shorten(", ".join(gone), room // 30)}
        values["has_tools"] = True
        return with_context("projects/agent", values, context, room)

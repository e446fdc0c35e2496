"""A generation's files as they are now, and as its model may see them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from engine.models import Gate
from engine.prompts import Prompt
from engine.steering import Remark, remarks_to
from knowledge.reading import Shelf
from projects.code.facts import Facts, facts_of
from projects.context.output import Secrets
from projects.context.selection import Context, Part
from projects.context.veil import passwords_of, real_passwords_of, veiled, with_masks
from projects.edits.markers import fence_for
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions import load_files
from projects.versions.untracked import handed_down
from projects.workflow.history import answers_in
from projects.workflow.privacy import withheld_from
from projects.workflow.start import Start


@dataclass(frozen=True)
class View:
    """What it caches is slow, so none of that is read under the run's lock."""

    generation: Generation

    @cached_property
    def start(self) -> Start:
        return Start.of(self.generation)

    @cached_property
    def files(self) -> Snapshot:
        """The draft's, if there is one."""
        generation = self.generation
        return load_files(generation.project_id, generation.pk) if self.has_draft else self.start.files

    @property
    def has_draft(self) -> bool:
        return self.generation.changes is not None or self.generation.parent_id is None

    @property
    def folder(self) -> str:
        return self.generation.workspace["folder"] if self.generation.workspace else ""

    @property
    def shelf(self) -> Shelf | None:
        generation = self.generation
        return Shelf(generation.run.owner_id, generation.batch_id, job="change") if generation.batch_id else None

    def reject(self, gate: Gate) -> None:
        self.generation.rejected = True
        self.generation.save()

    @cached_property
    def answers(self) -> list[tuple[str, str]]:
        return answers_in(self.generation)

    @cached_property
    def remarks(self) -> list[Remark]:
        return remarks_to(self.generation.run)

    @cached_property
    def words(self) -> str:
        """All that people have said."""
        answers, remarks = [answer for _, answer in self.answers], [remark.text for remark in self.remarks]
        return "\n".join([self.generation.prompt, *self.generation.feedback, *answers, *remarks])

    @cached_property
    def withheld(self) -> frozenset[str]:
        return frozenset(withheld_from(self.generation, self.words, self.files, self.start.merged.renames))

    def is_outdated_by_reads(self) -> bool:
        """Whether the model's last reads may have opened a file that is cached as withheld. It reads only memory."""
        withheld, generation = vars(self).get("withheld"), self.generation
        if not (withheld and generation.reads):
            return False
        return bool(generation.renames) or any(path in withheld for path, _ in generation.reads[-1])

    @property
    def untracked_and_gone(self) -> frozenset[str]:
        return frozenset(path for path in handed_down(self.generation) or () if path not in self.files)

    def known_whole(self, seen: "Seen") -> set[str]:
        """The files that a model may replace, given what its prompt shows."""
        generation, known = self.generation, set(seen.whole)
        known |= {new for old, new in generation.draft_edit.get("renames", {}).items() if old in known}
        written = set(generation.changes["added"] if generation.changes and generation.parent_id else ())
        return known | (written - self.start.merged.changes.keys())

    @cached_property
    def shown(self) -> Snapshot:
        return veiled(self.files, self.withheld)

    @cached_property
    def shown_facts(self) -> Mapping[str, Facts]:
        return facts_of(self.shown)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets.of(self.files)

    @property
    def real_passwords(self) -> frozenset[str]:
        return real_passwords_of(self.files)

    def with_masks(self, text: str) -> str:
        """For a text that may quote the real files."""
        return with_masks(text, passwords_of(self.files))


class Seen(BaseModel):
    """What a prompt shows of the project, over all its turns. It is the prompt's notes."""

    whole: list[str] = []
    excerpted: list[str] = []
    outlined: list[str] = []
    file_count: int = 0
    partial: bool = False  # Its first turn left files out, and so told the model of READ and GREP.
    tiny: bool = False  # Its first turn asked for whole files, as from a small model.

    @classmethod
    def by(cls, prompt: Prompt | None) -> "Seen":
        assert prompt
        return cls(**(prompt.notes or {}))

    @classmethod
    def of(cls, context: Context) -> "Seen":
        return cls(whole=context.paths("whole"), excerpted=context.paths("lines"), outlined=context.paths("outline"))

    def and_also(self, more: "Seen") -> "Seen":
        whole = dict.fromkeys([*self.whole, *more.whole])
        update: dict[str, Any] = {"whole": list(whole)}
        update["excerpted"] = [path for path in dict.fromkeys([*self.excerpted, *more.excerpted]) if path not in whole]
        update["outlined"] = [path for path in dict.fromkeys([*self.outlined, *more.outlined]) if path not in whole]
        return self.model_copy(update=update)


def laid_out(part: Part) -> tuple[str, str, str]:
    """The text is left exactly as it is, so that the stored prompt shares the file's blob."""
    if part.kind == "outline":
        return f"Outline of {part.path}, by line number. This is not its text:\n", part.text, "\n"
    lines = f" (only lines {part.lines[0]}-{part.lines[1]})" if part.lines else ""
    fence, end = fence_for(part.text), "" if part.text.endswith("\n") or not part.text else "\n"
    return f"{part.path}{lines}\n{fence}\n", part.text, f"{end}{fence}\n\n"


def texts_of(context: Context) -> list[str]:
    """Of files that were asked for."""
    return [*(text for part in context.parts for text in laid_out(part)), *(f"{note}\n" for note in context.notes)]

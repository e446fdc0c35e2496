"""`edit`, `write`, `delete` and `rename`. Each call that holds is a step of the draft."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.conversation import CallStatus, Told, Tool, Use
from engine.text.tidy import one_line
from engine.workflow import Work
from projects.context.veil import without_masks
from projects.edits.apply import BY_TOOLS, Edit, apply_operations
from projects.edits.operations import Append, BadReply, Delete, Operation, Rename, Substitute, Write
from projects.edits.removals import Loss, dropped_code, unasked_losses
from projects.files.limits import BadFiles
from projects.files.paths import check_fit
from projects.workflow.drafts import DraftChange
from projects.workflow.privacy import refuse_bare_passwords
from projects.workflow.refusals import for_people
from projects.workflow.tools import BOOLEAN, TEXT, declared, tidied
from projects.workflow.view import View


@dataclass
class _Editor(Tool):
    view: View
    seen_whole: Callable[[], Collection[str]]

    def operation(self, arguments: dict[str, Any]) -> Operation:
        raise NotImplementedError

    def title(self, arguments: dict[str, Any]) -> str:
        return f"{self.declaration.name.capitalize()} {one_line(arguments['path'], 150)}"

    def start(self, use: Use) -> Work:
        return Work(partial(self._try, use.arguments))

    def _try(self, arguments: dict[str, Any]) -> tuple[DraftChange, list[str]] | BadReply:
        try:
            edit = self._edit(arguments)
        except BadReply as refusal:
            return BadReply(*map(self.view.with_masks, refusal.reasons))
        notes = [*edit.warnings, *(f"With that, {loss.message}" for loss in self._left_out(edit))]
        return DraftChange.by(self.view, edit), [self.view.with_masks(note) for note in notes]

    def _left_out(self, edit: Edit) -> list[Loss]:
        """A whole text does not quote what it leaves out, so the model may not have noticed."""
        view, generation = self.view, self.view.generation
        if any(path in view.start.files for path in edit.rewritten):
            return unasked_losses(generation.prompt, view.files, edit, generation.may_remove)
        return dropped_code(view.files, edit) if edit.rewritten else []

    def _edit(self, arguments: dict[str, Any]) -> Edit:
        view, files = self.view, self.view.files
        texts = {name: text for name, text in arguments.items() if isinstance(text, str)}
        operation = self.operation(arguments | {name: without_masks(texts[name], files, view.words) for name in texts})
        edit = apply_operations(
            replace(files, withheld=view.withheld),
            [operation],
            seen_whole=self.seen_whole(),
            form=BY_TOOLS,
            request=view.words,
        )
        refuse_bare_passwords("\n".join(texts.values()), files, edit)
        return edit

    def told(self, use: Use, value: tuple[DraftChange, list[str]] | BadReply) -> Told:
        if isinstance(value, BadReply):
            return Told(for_people(value), CallStatus.FAILED, parts=[str(value)])
        changed, notes = value
        data = changed.keep(self.view.generation, use.key) | ({} if notes else {"went_well": True})
        return Told(" ".join(["Done.", *notes]), data=data)


class EditTool(_Editor):
    declaration = declared(
        "edit",
        "Replace `old`, or all from `old` to the next `through` inclusive. With no `old`, append.",
        {"path": TEXT, "new": TEXT},
        {"old": TEXT, "through": TEXT, "all": BOOLEAN},
    )

    def operation(self, arguments: dict[str, Any]) -> Operation:
        path, new, through = arguments["path"], arguments["new"], arguments.get("through", "")
        if "old" not in arguments and not through:
            return Append(path, new)
        return Substitute(path, arguments.get("old", ""), new, arguments.get("all", False), through)


class WriteTool(_Editor):
    declaration = declared(
        "write",
        "A whole file. `original` restores it.",
        {"path": TEXT},
        {"text": TEXT, "original": BOOLEAN},
    )

    def operation(self, arguments: dict[str, Any]) -> Operation:
        if "text" not in arguments:
            raise BadReply("Give the file's text.")
        return Write(arguments["path"], arguments["text"])

    def _edit(self, arguments: dict[str, Any]) -> Edit:
        if "text" in arguments or not arguments.get("original"):
            return super()._edit(arguments)
        path, start, files = tidied(arguments["path"]), self.view.start.files, self.view.files
        if path not in start or files.entries.get(path) == start.entries[path]:
            raise BadReply(f"{path[:200]} is new, or is as it was.")
        try:
            check_fit([path], [other for other in files if other != path])
        except BadFiles as error:
            raise BadReply(str(error)) from None
        return Edit({path: start.read(path)})


class DeleteTool(_Editor):
    declaration = declared("delete", "A file or folder.", {"path": TEXT})

    def operation(self, arguments: dict[str, Any]) -> Operation:
        return Delete(arguments["path"])


class RenameTool(_Editor):
    declaration = declared("rename", "A file or folder.", {"path": TEXT, "to": TEXT})

    def title(self, arguments: dict[str, Any]) -> str:
        return f"Rename {one_line(arguments['path'], 90)} to {one_line(arguments['to'], 90)}"

    def operation(self, arguments: dict[str, Any]) -> Operation:
        return Rename(arguments["path"], arguments["to"])


EDITORS = (EditTool, WriteTool, DeleteTool, RenameTool)

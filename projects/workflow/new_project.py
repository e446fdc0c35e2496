"""Generating a project: a design, each file once those it imports exist, a README, then checks and repairs."""

from functools import partial
from typing import Any

from engine.artifacts import add_artifact
from engine.blobs import pack
from engine.events import Warned, emit
from engine.llm.errors import NeedsRepair
from engine.models import Run
from engine.prompts import Flexible, Shared, render_prompt
from engine.text.clean import clean, clean_json
from engine.workflow import Call, End, Next, Result, Step, Work, make_key
from projects.code.facts import study
from projects.code.outline import outline
from projects.edits.new_file import text_of_file
from projects.edits.operations import Read, Refused
from projects.edits.removals import unasked_losses
from projects.events import EditsRejected
from projects.files.content import plain_text
from projects.files.limits import BadFiles
from projects.files.snapshot import EMPTY, File, Snapshot
from projects.models import Generation
from projects.versions import Draft, load_files, make_version, store_draft, store_files
from projects.workflow import prompting
from projects.workflow.design import README, Design, PlannedFile, tidy

MAX_REPAIR_ROUNDS = 3
MAX_FINDINGS_AT_ONCE = 20
# A dependency up to this size is shown whole. A larger one is shown by its signatures.
SMALL_FILE_TOKENS = 400
_RUN_FILES = ("package.json", "requirements.txt", "pyproject.toml", "go.mod", "Cargo.toml", "Makefile", "pom.xml")


class NewProject:
    def __init__(self, run: Run, generation: Generation) -> None:
        self.run, self.generation = run, generation
        self.written = set(generation.file_changes.values_list("path", flat=True))

    @property
    def design(self) -> Design:
        return Design.model_validate(self.generation.project.design)

    def next(self) -> Next:
        generation = self.generation
        if generation.project.design is None:
            return [Step("design", make_key("design"), self._prepare_design, self._save_design, "Design")]
        if generation.quality_score is None:
            return self._file_steps() or [
                Step("check", make_key("check"), lambda: Work(self._check), self._save_check, "Check")
            ]
        if generation.review_feedback and generation.rounds < MAX_REPAIR_ROUNDS:
            key = make_key(f"repair-{generation.rounds + 1}")
            return [Step("repair", key, self._prepare_repair, self._save_repair, "Repair")]
        return End(save=partial(make_version, self.run, generation))

    def _files(self) -> Snapshot:
        return load_files(self.generation.project_id, self.generation.pk)

    def _values(self) -> dict[str, Any]:
        return prompting.brief_of(self.generation) | {"request": Flexible(self.generation.prompt, "the description")}

    def _prepare_design(self) -> Call:
        return Call(partial(render_prompt, "projects/design", self._values()), schema=Design, parse=self._parse_design)

    def _parse_design(self, result: Result) -> Design:
        try:
            return tidy(Design.model_validate(clean_json(result.value.model_dump())))
        except BadFiles as error:
            raise NeedsRepair(str(error)) from None

    def _save_design(self, result: Result) -> None:
        generation, design = self.generation, result.value
        generation.project.design = design.model_dump()
        generation.project.save(update_fields=["design"])
        generation.tech_stack = generation.tech_stack or design.tech_stack or None
        generation.save()
        add_artifact(self.run, "design", _describe(design), data=design.model_dump())

    def _file_steps(self) -> list[Step]:
        planned = self.design.files
        missing = [file for file in planned if file.path not in self.written]
        if not missing and README not in self.written:
            about = [file.path for file in planned if file.path.endswith(_RUN_FILES)] + [planned[-1].path]
            missing = [PlannedFile(path=README, depends_on=list(dict.fromkeys(about)))]
        return [
            Step(
                "readme" if file.path == README else "file",
                make_key("file", file.path),
                partial(self._prepare_file, file),
                partial(self._save_file, file.path),
                file.path,
                {"path": file.path},
            )
            for file in missing
            if self.written.issuperset(file.depends_on)
        ]

    def _prepare_file(self, file: PlannedFile) -> Call:
        imported = "\n\n".join(_interface(path, found) for path, found in self._files().read_many(file.depends_on))
        values = self._values() | {
            "design": Flexible(_describe(self.design), "the design"),
            "imported": Flexible(imported, "the files that it imports"),
            "path": file.path,
            "purpose": Flexible(file.purpose, "the file's purpose"),
        }
        template = "projects/readme" if file.path == README else "projects/file"
        parse = partial(self._parse_file, file.path)
        return Call(partial(render_prompt, template, values), temperature=0.2, parse=parse)

    def _parse_file(self, path: str, result: Result) -> File:
        assert result.reply
        try:
            if not result.reply.cut:
                text = clean(text_of_file(result.text, path))
            elif path == README:
                text = result.text.strip() + "\n"
            else:
                raise Refused(f"The reply was cut off at the output limit. Write a shorter {path}, and nothing else.")
        except Refused as refusal:
            raise NeedsRepair(str(refusal)) from None
        return File(text.encode(), executable=text.startswith("#!"))

    def _save_file(self, path: str, result: Result) -> None:
        store_files(self.generation, Snapshot.of({path: result.value}), {path: pack(result.value.data)})
        if result.reply and result.reply.cut:
            emit(self.run, Warned(f"{path} stops short: the model reached its output limit."))

    def _check(self) -> Draft:
        return _as_draft(self._files())

    def _save_check(self, result: Result) -> None:
        store_draft(self.generation, result.value)
        result.log.output = _listed(self.generation.review_feedback) or "No findings."

    def _prepare_repair(self) -> Call:
        files, findings = self._files(), self.generation.review_feedback[:MAX_FINDINGS_AT_ONCE]
        values = prompting.brief_of(self.generation) | {"findings": Shared(_listed(findings))}
        wanted = [Read(path) for path in dict.fromkeys(finding["path"] for finding in findings)]
        refusal = "".join(self.generation.feedback)
        prompt = partial(prompting.edit_prompt, files, _listed(findings), wanted, values, earlier=refusal)
        return Call(prompt, temperature=prompting.TEMPERATURE, parse=partial(self._parse_repair, files))

    def _parse_repair(self, files: Snapshot, result: Result) -> Draft | Refused:
        try:
            edit = prompting.edit_from(result, files, prompting.operations_in(result, files))
        except Refused as refusal:
            return refusal
        if losses := unasked_losses("", files, edit):
            return Refused(*(f"{loss.message} A repair must keep it." for loss in losses))
        draft = _as_draft(files.changed(edit.changes))
        if len(draft.review.findings) > len(self.generation.review_feedback):
            return Refused("The edits bring in more faults than they repair.")
        return draft

    def _save_repair(self, result: Result) -> None:
        """A repair that fails does not fail the run: the files are worth having, with their findings."""
        generation, outcome = self.generation, result.value
        generation.rounds += 1
        if isinstance(outcome, Refused):
            emit(self.run, EditsRejected(outcome.reasons))
            generation.feedback = [str(outcome)]
            generation.save()
        else:
            generation.feedback = []
            store_draft(generation, outcome)


def _as_draft(files: Snapshot) -> Draft:
    return Draft.of(EMPTY, dict(files.read_many(files)))


def _describe(design: Design) -> str:
    entities = [f"- {entity.name}: {', '.join(entity.fields)}" for entity in design.entities]
    files = [f"- {file.path}: {file.purpose}" for file in design.files]
    return "\n".join(
        [design.summary, "", "Files:", *files, *(["", "Entities:", *entities] if entities else [])]
    ).strip()


def _interface(path: str, file: File) -> str:
    """What another file needs to know to use this one."""
    facts = study(path, file.data)
    if facts.hidden:
        return f"{path} ({facts.hidden}: not shown)"
    if facts.definitions and facts.tokens > SMALL_FILE_TOKENS:
        return f"{path} (signatures only)\n{outline(facts.definitions)}"
    return f"{path}\n{plain_text(file.data)}"


def _listed(findings: list[dict[str, Any]]) -> str:
    return "\n".join(f"- {finding['path']}, line {finding['line']}: {finding['message']}" for finding in findings)

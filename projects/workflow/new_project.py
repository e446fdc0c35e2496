"""Generating a project: a design, each file once those it imports exist, and a README. `change` checks them."""

from functools import partial
from typing import Any

from engine.artifacts import add_artifact
from engine.events import Warned, emit
from engine.llm.errors import NeedsRepair
from engine.models import Run, StepKind
from engine.prompts import Flexible, render_prompt
from engine.text.clean import clean, clean_json
from engine.workflow import Call, Next, Result, Step, Work, make_key
from projects.code.outline import outline
from projects.code.study import study
from projects.code.syntax import is_checked
from projects.edits.apply import Edit
from projects.edits.new_file import text_of_file
from projects.edits.operations import BadReply
from projects.files.limits import BadFiles
from projects.files.paths import is_test
from projects.files.snapshot import EMPTY, File, Snapshot
from projects.models import Generation
from projects.versions import load_files, lock_project
from projects.versions.steps import Delta, store_delta
from projects.workflow.checks import listed
from projects.workflow.design import README, Design, PlannedFile, tidy
from projects.workflow.drafts import DraftChange, DraftVerdict
from projects.workflow.prompting import brief_of
from projects.workflow.refusals import for_people
from projects.workflow.view import View

# A dependency up to this size is shown whole. A larger one is shown by its signatures.
SMALL_FILE_TOKENS = 400
README_FILES = 4
_RUN_FILES = ("package.json", "requirements.txt", "pyproject.toml", "go.mod", "Cargo.toml", "Makefile", "pom.xml")


class NewProject:
    def __init__(self, run: Run, generation: Generation) -> None:
        self.run, self.generation = run, generation
        self.written = set(generation.file_changes.values_list("path", flat=True))

    @property
    def design(self) -> Design:
        return Design.model_validate(self.generation.project.design)

    def next(self) -> Next:
        if self.generation.project.design is None:
            return [Step("design", make_key("design"), self._prepare_design, self._save_design, "Design")]
        check = Step(
            "check", make_key("check"), lambda: Work(self._check), self._save_check, "Check", kind=StepKind.CHECK
        )
        return self._file_steps() or [check]

    def _files(self) -> Snapshot:
        return load_files(self.generation.project_id, self.generation.pk)

    def _values(self) -> dict[str, Any]:
        return brief_of(self.generation) | {"request": Flexible(self.generation.prompt, "the description")}

    def _prepare_design(self) -> Call:
        checks = self.generation.checks
        values = self._values() | {"tested": bool(checks), "command": checks and checks["command"]}
        return Call(partial(render_prompt, "projects/design", values), schema=Design, parse=self._parse_design)

    def _parse_design(self, result: Result) -> Design:
        try:
            return tidy(Design.model_validate(clean_json(result.value.model_dump())))
        except BadFiles as error:
            raise NeedsRepair(str(error), f"The design's files could not be used. {error}") from None

    def _save_design(self, result: Result) -> None:
        generation, design = self.generation, result.value
        generation.project = project = lock_project(generation.project_id)
        project.design = design.model_dump(exclude=None if design.test_command else {"test_command"})
        if generation.checks and not generation.checks["command"]:
            generation.checks = generation.checks | {"command": design.test_command} if design.test_command else None
            project.checks = project.checks or generation.checks
            if not design.test_command:
                emit(self.run, Warned("The design proposes no test command, so no tests are run."))
        project.save(update_fields=["design", "checks"])
        empty = {file.path: File(b"") for file in design.files if file.is_empty}
        self._store(result, empty)
        generation.tech_stack = generation.tech_stack or design.tech_stack or None
        generation.save()
        add_artifact(self.run, "design", _describe(design), data=project.design)

    def _file_steps(self) -> list[Step]:
        planned = self.design.files
        missing = [file for file in planned if file.path not in self.written]
        if not missing and README not in self.written:
            missing = [PlannedFile(path=README, depends_on=_for_readme(planned))]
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
        # A README needs a program's commands and options, which its signatures do not show.
        whole = file.depends_on[:README_FILES] if file.path == README else ()
        needed = self._files().read_many(file.depends_on)
        imported = "\n\n".join(_interface(path, found, whole=path in whole) for path, found in needed)
        values = self._values() | {
            "design": Flexible(_describe(self.design), "the design"),
            "imported": Flexible(imported, "the files that it imports"),
            "path": file.path,
            "purpose": Flexible(file.purpose, "the file's purpose"),
        }
        template = "projects/readme" if file.path == README else "projects/file"
        parse = partial(self._parse_file, file.path)
        # A person's message may be about a file that is written already, so it is acted on again once all are.
        return Call(partial(render_prompt, template, values), temperature=0.2, parse=parse, only_judges=True)

    def _parse_file(self, path: str, result: Result) -> File:
        assert result.reply
        try:
            if not result.reply.cut:
                text = clean(text_of_file(result.text, path))
            elif path == README:
                text = result.text.strip() + "\n"
            else:
                raise BadReply(f"The reply was cut off at the output limit. Write a shorter {path}, and nothing else.")
        except BadReply as refusal:
            raise NeedsRepair(str(refusal), for_people(refusal)) from None
        return File(text.encode(), executable=text.startswith("#!"))

    def _save_file(self, path: str, result: Result) -> None:
        self._store(result, {path: result.value})
        if result.reply and result.reply.cut:
            emit(self.run, Warned(f"{path} stops short: the model reached its output limit."))

    def _store(self, result: Result, files: dict[str, File]) -> None:
        if files:
            store_delta(self.generation, result.log.key, Delta.of(EMPTY, EMPTY, files))
            result.log.data = (result.log.data or {}) | {"changed": list(files)}

    def _check(self) -> tuple[DraftChange, DraftVerdict]:
        changed = DraftChange.by(view := View(self.generation), Edit({}))
        return changed, DraftVerdict.on(view, changed, None)

    def _save_check(self, result: Result) -> None:
        changed, verdict = result.value
        changed.keep(self.generation, result.log.key)
        verdict.keep(self.generation)
        result.log.output = listed(self.generation.review_feedback) or "No findings."


def _describe(design: Design) -> str:
    files = "".join(f"\n- {file.path}: {file.purpose}" for file in design.files)
    entities = "".join(f"\n- {entity.name}({', '.join(entity.fields)})" for entity in design.entities)
    tests = design.test_command and f"Test command: {design.test_command}"
    return "\n\n".join(filter(None, [design.summary, f"Files:{files}", entities and f"Entities:{entities}", tests]))


def _for_readme(planned: list[PlannedFile]) -> list[str]:
    """The files that say how to install it, then the programs that nothing imports, then the rest of the code."""
    code = [file for file in planned if not (is_test(file.path) or file.is_empty)]
    imported = {path for file in code for path in file.depends_on}
    code.sort(key=lambda file: (not file.path.endswith(_RUN_FILES), not is_checked(file.path), file.path in imported))
    return [file.path for file in code]


def _interface(path: str, file: File, *, whole: bool) -> str:
    """What another file needs to know to use this one."""
    facts = study(path, file)
    if facts.hidden:
        return f"{path} ({facts.hidden}: not shown)"
    if facts.definitions and facts.tokens > SMALL_FILE_TOKENS and not whole:
        return f"{path} (signatures only)\n{outline(facts.definitions)}"
    return f"{path}\n{file.text}"

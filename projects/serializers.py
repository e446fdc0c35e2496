import json
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.models import Run
from projects.files.content import code_page
from projects.files.limits import MAX_INCLUDED, MAX_PATH_BYTES, BadFiles
from projects.files.paths import relative_path
from projects.models import KIND, MAX_CHECK_SECONDS, MAX_COMMAND, Origin, Project, Runner
from projects.versions.branches import FINAL_GATES, moved_on
from projects.workflow.sandboxed import SANDBOX_OFF, sandbox
from web.api.serializers import BoundedList, OptionalText, RunSerializer, StartSerializer, shows

MAX_PROMPT = 100_000
MAX_BRIEF = 20_000
UNTRACKED = "A JSON list of the files that git does not track. No model is shown their text unasked."


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "array", "items": {}}, {"type": "object", "additionalProperties": {}}]}
)
class BriefField(serializers.Field):
    """Text, a list or an object. It is given back as it came, and shown to the model as text."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, allow_null=True, **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        try:
            fits = (
                isinstance(data, str | list | dict)
                and len(json.dumps(data, ensure_ascii=False, allow_nan=False)) <= MAX_BRIEF
            )
        except ValueError:
            fits = False
        if not fits:
            raise serializers.ValidationError(f"Give text, a list or an object, of up to {MAX_BRIEF:,} characters.")
        return data

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field({"type": "object", "additionalProperties": {"type": "string"}})
class TextsField(serializers.Field):
    """Texts by path. Unlike a CharField, it takes any character and trims nothing."""

    takes = (str,)

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict) or not data:
            raise serializers.ValidationError("Give an object with each file's path and its text.")
        for path, text in data.items():
            if not isinstance(text, self.takes):
                raise serializers.ValidationError(f"The text of {path[:200]!r} must be a string.")
        return data


@extend_schema_field({"type": "object", "additionalProperties": {"type": ["string", "null"]}})
class ChangedTextsField(TextsField):
    takes = (str, type(None))  # type: ignore[assignment]


class PathsField(BoundedList):
    def __init__(self, **kwargs: Any) -> None:
        child = serializers.CharField(max_length=MAX_PATH_BYTES)
        super().__init__(child=child, required=False, allow_null=True, max_length=MAX_INCLUDED, **kwargs)


@extend_schema_field({"type": "array", "items": {"type": "string"}})
class PathListField(serializers.JSONField):
    """In a multipart body, it is written as JSON."""

    def to_internal_value(self, data: Any) -> Any:
        paths = super().to_internal_value(data)
        if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
            raise serializers.ValidationError("Give a JSON list of paths.")
        return paths


class CodePageField(serializers.CharField):
    def __init__(self) -> None:
        words = "Of the files that are not Unicode, such as cp1251. If empty, each one's is guessed."
        super().__init__(required=False, allow_blank=True, max_length=40, help_text=words)

    def to_internal_value(self, data: Any) -> str:
        try:
            return code_page(super().to_internal_value(data))
        except BadFiles as error:
            raise serializers.ValidationError(str(error)) from None


class ChecksSerializer(serializers.Serializer):
    command = serializers.CharField(
        max_length=MAX_COMMAND, help_text="A shell command that exits with 0 if all is well."
    )
    runner = serializers.ChoiceField(Runner.values)
    setup = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=MAX_COMMAND, help_text="Installs its packages."
    )
    timeout = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=MAX_CHECK_SECONDS, help_text="In seconds."
    )

    def validate_runner(self, runner: str) -> str:
        if runner == Runner.SANDBOX and sandbox() is None:
            raise serializers.ValidationError(SANDBOX_OFF)
        return runner

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {"command": ""} | {name: value for name, value in attrs.items() if value}

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return instance


class NewChecksSerializer(ChecksSerializer):
    command = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=MAX_COMMAND,
        help_text="By default, the one that the design proposes.",
    )


class WorkspaceSerializer(serializers.Serializer):
    folder = serializers.CharField(
        default="", allow_blank=True, max_length=MAX_PATH_BYTES, help_text="Where the person stands, from the root."
    )
    shell = serializers.BooleanField(default=True, help_text="The model may run commands.")
    format = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=MAX_COMMAND,
        help_text="A command that formats the files whose paths follow it.",
    )

    def validate_folder(self, folder: str) -> str:
        try:
            return relative_path(folder)
        except BadFiles as error:
            raise serializers.ValidationError(str(error)) from None


def workspace_field() -> WorkspaceSerializer:
    return WorkspaceSerializer(required=False, allow_null=True, help_text="You answer the run's `command` gates.")


def conversation_field() -> serializers.CharField:
    words = "Any key. The model is told the project's earlier turns that have it, and no others."
    return serializers.CharField(required=False, allow_blank=True, max_length=1100, help_text=words)


class FilesOrArchive(serializers.Serializer):
    archive = serializers.FileField(required=False, help_text="A zip, in a multipart body.")
    encoding = serializers.RegexField(
        r"^[\w -]{1,40}$", required=False, allow_blank=True, allow_null=True, help_text="Of the zip's unmarked names."
    )
    folder = serializers.FileField(required=False, allow_empty_file=True, help_text="Files' contents, end to end.")
    listing = serializers.JSONField(required=False, help_text="With `folder`: a JSON list of each one's [path, size].")
    keep_root = serializers.BooleanField(default=False, help_text="Keep a lone folder that wraps the zip's files.")
    exact = serializers.BooleanField(default=False, help_text="Keep every file under the path given, ignored or not.")

    def validate_listing(self, listing: Any) -> list[tuple[str, int]]:
        if not isinstance(listing, list) or not all(
            isinstance(item, list) and list(map(type, item)) == [str, int] and item[1] >= 0 for item in listing
        ):
            raise serializers.ValidationError("Give a JSON list with a [path, size] for each file.")
        return [(path, size) for path, size in listing]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"files", "archive", "folder"}) != 1:
            raise serializers.ValidationError(
                "Send either files as JSON, or a zip as the multipart field archive, or a folder with its listing."
            )
        if "folder" in attrs and "listing" not in attrs:
            raise serializers.ValidationError({"listing": "A folder needs the list of its files."})
        return attrs


class ImportSerializer(FilesOrArchive):
    name = serializers.CharField(max_length=200)
    files = TextsField(required=False)
    checks = ChecksSerializer(required=False, allow_null=True)
    checkout = serializers.CharField(required=False, max_length=64, help_text="A key to find the project by.")
    untracked = PathListField(required=False, help_text=UNTRACKED)
    text_encoding = CodePageField()


class EditSerializer(FilesOrArchive):
    files = ChangedTextsField(required=False, help_text="Null removes a file. Files that are not named stay.")
    message = serializers.CharField(default="", allow_blank=True, max_length=2000, help_text="The version's title.")
    overlay = serializers.BooleanField(default=False, help_text="The zip holds only new and changed files.")
    remove = PathListField(required=False, help_text="With `overlay`: a JSON list of the paths that are gone.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("remove") and ("files" in attrs or not attrs["overlay"]):
            raise serializers.ValidationError({"remove": "It goes with overlay and an archive. In files, give null."})
        return attrs if attrs.get("remove") else super().validate(attrs)


class SyncSerializer(serializers.Serializer):
    archive = serializers.FileField(help_text="A zip of the files that differ from this version's. It may be empty.")
    remove = PathListField(required=False, help_text="A JSON list of this version's files that the checkout lacks.")
    exact = serializers.BooleanField(default=False, help_text="Leave what is `lacking` out, until the next sync.")
    untracked = PathListField(required=False, help_text=UNTRACKED)


class BriefSerializer(StartSerializer):
    tech_stack = BriefField()
    domain = BriefField()
    constraints = BriefField()


class NewGenerationSerializer(BriefSerializer):
    prompt = serializers.CharField(max_length=MAX_PROMPT)
    name = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=200)
    checks = NewChecksSerializer(required=False, allow_null=True)
    workspace = workspace_field()
    checkout = serializers.CharField(required=False, max_length=64, help_text="A key to find the project by.")
    project_id = serializers.UUIDField(
        required=False, help_text="Your project to start again in. Unless all its tries were rejected, another is made."
    )
    review = serializers.BooleanField(default=False, help_text="Wait at a gate that shows the files.")
    conversation = conversation_field()


class IterateSerializer(BriefSerializer):
    parent_generation_id = serializers.UUIDField()
    modification_prompt = serializers.CharField(max_length=MAX_PROMPT)
    review = serializers.BooleanField(default=False, help_text="Wait at a gate that shows the diff.")
    from_checkout = serializers.BooleanField(
        default=False, help_text="You apply it to the project's checkout, whose files then say whether it stays."
    )
    include_paths = PathsField(help_text="Files or folders to show the model first.")
    may_remove = PathsField(help_text="Files or folders that may be removed, or lose code, with no removal gate.")
    checks = ChecksSerializer(required=False, allow_null=True, help_text="The project's by default. Null for none.")
    git_branch = serializers.CharField(
        required=False, allow_blank=True, max_length=1000, help_text="The terminal commits it to no other branch."
    )
    batch_id = serializers.UUIDField(required=False, allow_null=True, help_text="Documents, such as a specification.")
    workspace = workspace_field()
    conversation = conversation_field()


class AskSerializer(StartSerializer):
    parent_generation_id = serializers.UUIDField()
    question = serializers.CharField(max_length=MAX_PROMPT)
    include_paths = PathsField(help_text="Files or folders to show the model first.")
    workspace = workspace_field()
    conversation = conversation_field()


class MergeSerializer(StartSerializer):
    onto = serializers.UUIDField(required=False, allow_null=True, help_text="A version. The active one by default.")
    dry_run = serializers.BooleanField(default=False, help_text="Answer with what it would bring, and store nothing.")
    redo = serializers.BooleanField(default=False, help_text="If lines conflict, a model makes the change again.")
    review = serializers.BooleanField(default=False, help_text="What a model makes again waits at a gate.")
    checks = ChecksSerializer(required=False, allow_null=True, help_text="The project's by default. Null for none.")


class RevertSerializer(serializers.Serializer):
    onto = serializers.UUIDField(required=False, allow_null=True, help_text="A version. The active one by default.")
    from_checkout = serializers.BooleanField(default=False, help_text="You apply it to the project's checkout.")
    git_branch = serializers.CharField(required=False, allow_blank=True, max_length=1000)


class GenerationChangeSerializer(serializers.Serializer):
    checks = ChecksSerializer(allow_null=True, help_text="Null for none.")


class ProjectSerializer(serializers.ModelSerializer):
    active_generation_id = serializers.UUIDField(allow_null=True, read_only=True)
    checks = ChecksSerializer(allow_null=True, read_only=True)

    class Meta:
        model = Project
        fields = read_only_fields = [
            "id",
            "name",
            "active_generation_id",
            "version_count",
            "checks",
            "text_encoding",
            "created_at",
        ]


class ProjectChangeSerializer(serializers.Serializer):
    name = serializers.CharField(required=False, max_length=200)
    active_generation_id = serializers.UUIDField(required=False, help_text="Rolls back or forward to that version.")
    checks = ChecksSerializer(required=False, allow_null=True, help_text="Null for none.")
    text_encoding = CodePageField()


class SkippedSerializer(serializers.Serializer):
    path = serializers.CharField(help_text="A folder ends with a slash.")
    reason = serializers.CharField()


class UploadReportSerializer(serializers.Serializer):
    stripped_prefix = OptionalText(help_text="The wrapping folder that was dropped.")
    skipped = SkippedSerializer(many=True)
    encoding = OptionalText(help_text="What the zip's unmarked names were read as. Null if it had none.")
    guessed_encodings = serializers.DictField(child=serializers.CharField(), help_text="Of files' contents, by path.")
    guessed_executable = serializers.ListField(
        child=serializers.CharField(), help_text="New files that came with no mode, and start with #!."
    )


class ImportedProjectSerializer(ProjectSerializer, UploadReportSerializer):
    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, *UploadReportSerializer().fields]


RenameSerializer = type(
    "RenameSerializer", (serializers.Serializer,), {"from": serializers.CharField(), "to": serializers.CharField()}
)


class ChangesSerializer(serializers.Serializer):
    added = serializers.ListField(child=serializers.CharField())
    modified = serializers.ListField(child=serializers.CharField())
    removed = serializers.ListField(child=serializers.CharField())
    renamed = RenameSerializer(many=True)


class ReviewFindingSerializer(serializers.Serializer):
    path = serializers.CharField()
    line = serializers.IntegerField()
    kind = serializers.CharField(help_text="syntax or import")
    message = serializers.CharField()


class FindingSerializer(serializers.Serializer):
    path = serializers.CharField()
    line = serializers.IntegerField()
    quote = serializers.CharField(help_text="That line's text.")
    severity = serializers.CharField(help_text="high, medium or low")
    message = serializers.CharField()


class CheckResultSerializer(serializers.Serializer):
    status = serializers.CharField(help_text="passed, failed, or error if the command was stopped or could not run.")
    command = serializers.CharField()
    exit_code = serializers.IntegerField(allow_null=True)
    output = serializers.CharField()
    rounds = serializers.IntegerField(help_text="How often the model was asked to repair the draft.")
    failed_before = serializers.BooleanField(help_text="The parent failed, and this fails in no other way.")
    parent_failed = serializers.BooleanField(required=False, help_text="In whatever way.")


@shows(KIND)
class GenerationSerializer(RunSerializer):
    project_id = serializers.UUIDField(source="generation.project_id")
    parent_generation_id = serializers.UUIDField(source="generation.parent_id", allow_null=True)
    version = serializers.IntegerField(source="generation.version", allow_null=True, help_text="Null until completed.")
    origin = serializers.ChoiceField(Origin.values, source="generation.source")
    prompt = OptionalText(source="generation.prompt")
    intent = OptionalText(source="generation.intent", help_text="Of an iteration: add, modify, remove or unknown.")
    tech_stack = BriefField(source="generation.tech_stack")
    domain = BriefField(source="generation.domain")
    constraints = BriefField(source="generation.constraints")
    file_count = serializers.IntegerField(source="generation.file_count", allow_null=True)
    changes = ChangesSerializer(source="generation.changes", allow_null=True)
    schema = serializers.DictField(source="generation.project.design", allow_null=True, help_text="The design.")
    review_feedback = ReviewFindingSerializer(source="generation.review_feedback", many=True)
    quality_score = serializers.FloatField(source="generation.quality_score", allow_null=True)
    author_name = serializers.CharField(source="generation.author.username", allow_null=True)
    git_branch = OptionalText(source="generation.git_branch", help_text="Of the checkout in which it was asked for.")
    conversation = OptionalText(source="generation.conversation")
    batch_id = serializers.UUIDField(source="generation.batch_id", allow_null=True)
    rewound_from_generation_id = serializers.UUIDField(source="generation.rewound_from_id", allow_null=True)
    merged_from_generation_id = serializers.UUIDField(source="generation.merged_from_id", allow_null=True)
    reverts_generation_id = serializers.UUIDField(source="generation.reverts_id", allow_null=True)
    message = OptionalText(source="generation.message", help_text="What the model said beside its edits.")
    answer = OptionalText(source="generation.answer", help_text="To a question, in Markdown.")
    findings = FindingSerializer(source="generation.findings", many=True, allow_null=True, help_text="Of a review.")
    checks = CheckResultSerializer(source="generation.check_result", allow_null=True, help_text="Null if none ran.")

    def to_representation(self, instance: Run) -> dict[str, Any]:
        shown = super().to_representation(instance)
        # The project can move while the gate is open, so this is no part of what the gate stores.
        gate = shown["gate"]
        if gate and gate["kind"] in FINAL_GATES and (warning := moved_on(instance.generation)):
            gate["content"] = gate["content"] | {"warning": warning}
        return shown


class EditedGenerationSerializer(GenerationSerializer, UploadReportSerializer):
    pass


class MadeElsewhereSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    version = serializers.IntegerField()
    title = serializers.CharField()
    paths = serializers.ListField(child=serializers.CharField())


class MergePreviewSerializer(serializers.Serializer):
    brings = MadeElsewhereSerializer(many=True, help_text="Each version whose changes the other one lacks.")
    conflicts = serializers.ListField(child=serializers.CharField())
    diff = serializers.CharField(help_text="Of all that merges.")


class SyncedSerializer(serializers.Serializer):
    generation = GenerationSerializer(help_text="A new version, or the same one if no file differs.")
    lacking = MadeElsewhereSerializer(many=True, help_text="Changes that it keeps, and the checkout does not have.")
    overruled = MadeElsewhereSerializer(many=True, help_text="Changes to lines that the checkout changed too.")


class FileSerializer(serializers.Serializer):
    path = serializers.CharField()
    sha256 = serializers.CharField()
    size = serializers.IntegerField()
    executable = serializers.BooleanField()


class ChangedFilesSerializer(serializers.Serializer):
    files = FileSerializer(many=True, help_text="New or changed.")
    removed = serializers.ListField(child=serializers.CharField())

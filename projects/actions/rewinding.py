"""Going back in a change, or on with other checks."""

from types import EllipsisType
from typing import Any

from django.db import transaction
from django.db.models import Q

from engine.actions import command, lock_run, new_run, send_message, take_edit
from engine.artifacts import add_artifact
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.events import StepCompleted, emit
from engine.ids import new_id
from engine.models import Decision, Gate, Outcome, PromptBlob, Run, Status, StepExecutionLog, StepKind
from engine.offered_models import find_model
from projects.actions.children import CARRIED_OVER, add_child
from projects.actions.requests import to_start_again
from projects.files.snapshot import compare
from projects.models import KIND, Checks, DraftEdit, Generation, Origin, Project, Workspace
from projects.versions import describe_draft, load_files, parent_files
from projects.versions.steps import copy_steps
from projects.workflow.change import Editing
from projects.workflow.tools import read_in
from projects.workflow.transcript import Replied, adjustments_before, data_of
from web.access import Verb, require
from web.models import User

_OF_THE_REQUEST = (
    *("source", "prompt", "intent", "review", "include_paths", "may_remove", "checks", "git_branch", "from_checkout"),
    *("conversation", "batch_id", "merged_from_id", "accepted_setup"),
)
DROPPED = "The person went back to this point, so this call was not made."


@transaction.atomic
def rewind(
    *,
    user: User,
    generation: Generation,
    step: int,
    text: str = "",
    workspace: Workspace | EllipsisType | None = ...,
    model: str | None = None,
    budget: Budget | None = None,
) -> Generation:
    """A new generation that goes on from the files and the conversation after that step. The old one stays as it is."""
    # The lock keeps the origin, and so its blobs, from changing halfway through the copy.
    old_run = lock_run(generation.pk)
    origin = Generation.objects.select_related("project").get(pk=generation.pk)
    if origin.source not in (Origin.ITERATE, Origin.GENERATE):
        raise Conflict("Only a change that a model made can be rewound.")
    if not old_run.logs.filter(number=step).exists():
        raise BadInput(f"This generation has no step {step}.", field="step")
    logs = list(old_run.logs.filter(outcome=Outcome.SUCCEEDED, number__lte=step).order_by("number"))
    fields = {name: getattr(origin, name) for name in _OF_THE_REQUEST} | _as_of(origin, logs)
    fields |= {"workspace": origin.workspace if workspace is ... else workspace, "rewound_from": origin}
    model = model or (old_run.model if find_model(old_run.model) else None)
    with new_run(user=user, owner=old_run.owner, kind=KIND, title=old_run.title, model=model, budget=budget) as run:
        brief = {name: getattr(origin, name) for name in CARRIED_OVER}
        if origin.parent:
            rewound = add_child(user, run, origin.parent, brief, **fields)
        else:
            is_designed = any(log.step_id == "design" for log in logs)
            # The project's own may be that of a later try.
            design = old_run.artifacts.filter(name="design").first() if is_designed else None
            if design:
                add_artifact(run, design.name, design.content, data=design.data)
            project = _project_like(user, origin.project, design.data if design else None)
            rewound = Generation.objects.create(run=run, project=project, author=user, **brief, **fields)
        _copy_history(old_run, run, logs)
        copy_steps(origin, step, rewound)
        has_files = rewound.file_changes.exists() if origin.parent else any(log.step_id == "check" for log in logs)
        if has_files:
            files = load_files(rewound.project_id, rewound.pk)
            describe_draft(rewound, compare(parent_files(rewound), files, rewound.draft_edit["renames"]), len(files))
            rewound.save()
        Editing(run, rewound).drop_calls(DROPPED)
    if text.strip():
        rewound.run = send_message(run=run, user=user, text=text)
    return rewound


def _as_of(origin: Generation, logs: list[StepExecutionLog]) -> dict[str, Any]:
    """The fields that change as the work goes on."""
    replies = [log for log in logs if log.model]
    edits = [data_of(log)["draft_edit"] for log in logs if "draft_edit" in data_of(log)]
    reads = (data_of(log)["arguments"] for log in logs if "seen" in data_of(log))
    later = origin.run.logs.filter(number__gt=logs[-1].number if logs else 0)
    endings = Q(result_type__in=(Replied.PROPOSED, Replied.DECLINED)) | Q(data__has_key="ends")
    return {
        "draft_edit": (edits[-1] if edits else DraftEdit(renames={})) | {"unjudged": True},
        "feedback": origin.feedback[: max(map(adjustments_before, replies), default=0)],
        "reads": [[(read.path, read.lines)] for read in map(read_in, reads)],
        "message": "" if later.filter(endings) else origin.message,
    }


def _project_like(user: User, old: Project, design: dict[str, Any] | None) -> Project:
    """A project has one first version, so a try beside one that was not rejected is another project."""
    require(user, Verb.OWN, old)
    project = to_start_again(old.owner_id, old.pk) or Project(owner=old.owner, name=old.name, checks=old.checks)
    project.design = design
    project.save()
    if project != old and old.checkout and not old.version_count:
        project.checkout, old.checkout = old.checkout, ""
        for each in (project, old):
            each.save(update_fields=["checkout"])
    return project


def _copy_history(origin: Run, run: Run, logs: list[StepExecutionLog]) -> None:
    # Copies keep their numbers, which the stored prompts refer to.
    for log in logs:
        log.id, log.run, run.last_log = new_id(), run, log.number
        emit(run, StepCompleted(log))
    StepExecutionLog.objects.bulk_create(logs, batch_size=500)
    remarks = [log.number for log in logs if log.kind == StepKind.STEER]
    last_reply = max((log.number for log in logs if log.model), default=0)
    run.said, run.heard = max(remarks, default=0), max((number for number in remarks if number < last_reply), default=0)
    blob_ids = origin.prompt_blobs.values_list("blob_id", flat=True)
    PromptBlob.objects.bulk_create([PromptBlob(run=run, blob_id=blob_id) for blob_id in blob_ids], batch_size=500)
    answered = origin.gates.filter(kind="question", withdrawn=False).exclude(decision=Decision.REJECT)
    gates = list(answered.filter(closed_at__lte=logs[-1].created_at).order_by("pk")) if logs else []
    for gate in gates:
        gate.id, gate.run = new_id(), run
    Gate.objects.bulk_create(gates)


def change_checks(*, user: User, generation: Generation, checks: Checks | None) -> Generation:
    """Test a draft with another command. A gate that shows the old one's outcome is withdrawn."""
    require(user, Verb.EDIT, generation.project)
    with command(generation.pk, user) as run:
        generation = Generation.objects.get(run=run)
        if run.status in (Status.COMPLETED, Status.REJECTED) or generation.rejected or generation.source == Origin.ASK:
            raise Conflict("Only a change that is still a draft can be given other checks.")
        generation.checks, generation.check_result = checks, None
        generation.draft_edit |= {"unjudged": True}
        generation.save()
        take_edit(run)
    generation.run = run
    return generation

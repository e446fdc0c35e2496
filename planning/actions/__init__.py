from planning.actions.notes import add_note, change_note, delete_note
from planning.actions.plans import decide_checkpoint, decide_proposal, refine_plan, start_plan
from planning.actions.tasks import change_task, start_task

__all__ = [
    "add_note",
    "change_note",
    "change_task",
    "decide_checkpoint",
    "decide_proposal",
    "delete_note",
    "refine_plan",
    "start_plan",
    "start_task",
]

"""Makes a plan's tasks agree with its text, and loses nothing that people have said of them."""

from dataclasses import asdict
from difflib import SequenceMatcher
from itertools import count

from planning.models import Plan, Task, cited
from planning.tasks.table import Listed, listed_in

# Under one number, a title less like the old one than this is another task, and must not inherit its tick.
LEAST_LIKENESS = 0.5


def keep_tasks(plan: Plan) -> None:
    """Under the run's lock, as the plan completes."""
    # A plan that was asked for in another shape has no table, and its tasks are the executor's.
    last = plan.iterations.exclude(deliverables=None).last()
    listed = listed_in(cited(plan.current)) or listed_in(cited(last.deliverables if last else None))
    earlier = list(plan.tasks.all())
    tasks = []
    for row, task in zip(listed, _match(listed, earlier), strict=True):
        task = task or Task(plan=plan)
        for name, value in asdict(row).items():
            if name not in task.chosen:
                setattr(task, name, value)
        task.in_plan = True
        tasks.append(task)
    numbers = {task.number for task in tasks}
    spare = count(max([0, *numbers, *(task.number for task in earlier)]) + 1)
    for task in earlier:
        if task not in tasks and task.is_touched:
            task.number = next(spare) if task.number in numbers else task.number
            task.in_plan, task.depends_on = False, []
            tasks.append(task)
    # Anew, since numbers may have changed places.
    plan.tasks.all().delete()
    Task.objects.bulk_create(tasks)


def _match(listed: list[Listed], earlier: list[Task]) -> list[Task | None]:
    """Each row's earlier task: the one of the same title, or else of its number and much the same title."""
    free = {task.number: task for task in earlier}
    found: list[Task | None] = [None] * len(listed)
    for is_same in (_is_unchanged, _has_moved, _is_reworded):
        for place, row in enumerate(listed):
            if not found[place] and (task := next((task for task in free.values() if is_same(row, task)), None)):
                found[place] = free.pop(task.number)
    return found


def _is_unchanged(row: Listed, task: Task) -> bool:
    return row.number == task.number and _has_moved(row, task)


def _has_moved(row: Listed, task: Task) -> bool:
    return row.title.casefold() == task.title.casefold()


def _is_reworded(row: Listed, task: Task) -> bool:
    if row.number != task.number:
        return False
    return SequenceMatcher(None, row.title.casefold(), task.title.casefold()).ratio() >= LEAST_LIKENESS


def progress_of(plan: Plan) -> str:
    """For the agents of a later iteration."""
    lines = []
    for task in plan.tasks.filter(in_plan=True):
        if task.is_touched:
            facts = [
                task.get_status_display().lower(),
                *(f"{name} {getattr(task, name) or 'none'}" for name in task.chosen),
            ]
            lines.append(f"- Task {task.number}: {', '.join(facts)}")
    return "\n".join(lines)

"""Makes a plan's tasks agree with its text, and loses nothing that people have said of them."""

import re
from dataclasses import asdict
from difflib import SequenceMatcher
from itertools import count

from engine.text.tidy import one_line
from knowledge.citations import Cited
from planning.models import Plan, Task, cited, uncited
from planning.tasks.table import TaskRow, listed_in, with_header

# Under one number, a title less like the old one than this is another task, and must not inherit its owner.
LEAST_LIKENESS = 0.5
# Chinese and Japanese have no spaces, so there a character counts as a word.
_WORD = re.compile(r"(?:[^\W\u3040-\u9fff]|['’])+|\w")


def keep_tasks(plan: Plan) -> None:
    """Under the run's lock, as the plan completes."""
    listed, earlier = _listed(plan), list(plan.tasks.all())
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


def _listed(plan: Plan) -> list[TaskRow]:
    """A plan that was asked for in another shape has no table, and its tasks are the executor's."""
    last = plan.iterations.exclude(deliverables=None).last()
    executors = listed_in(cited(last.deliverables if last else None))
    text = uncited(plan.current)
    return listed_in(Cited(with_header(text, {row.title for row in executors}))) or executors


def _match(listed: list[TaskRow], earlier: list[Task]) -> list[Task | None]:
    """Each row's earlier task: the one of the same title, or else of its number and much the same title."""
    free = {task.number: task for task in earlier}
    found: list[Task | None] = [None] * len(listed)
    for is_same in (_is_unchanged, _has_moved, _is_reworded):
        for place, row in enumerate(listed):
            if not found[place] and (task := next((task for task in free.values() if is_same(row, task)), None)):
                found[place] = free.pop(task.number)
    return found


def _is_unchanged(row: TaskRow, task: Task) -> bool:
    return row.number == task.number and _has_moved(row, task)


def _has_moved(row: TaskRow, task: Task) -> bool:
    return row.title.casefold() == task.title.casefold()


def _is_reworded(row: TaskRow, task: Task) -> bool:
    if row.number != task.number:
        return False
    titles = row.title.casefold(), task.title.casefold()
    if task.status == Task.Status.TODO and not task.run_id:
        return SequenceMatcher(None, *titles).ratio() >= LEAST_LIKENESS
    # Work was done on it. "Hire a baker" is much like "Hire a cashier", so a few words may come or go, but none change.
    fewer, more = sorted((set(_WORD.findall(title)) for title in titles), key=len)
    return fewer <= more and len(fewer) > len(more) / 2


def progress_of(plan: Plan) -> str:
    """For the agents of a later iteration. With titles, since the plan's text may not list the task."""
    lines = []
    for task in plan.tasks.all():
        if task.is_touched:
            facts = [task.get_status_display().lower()]
            facts += [f"{name} {getattr(task, name) or 'none'}" for name in task.chosen]
            facts += [] if task.in_plan else ["no longer in the plan"]
            lines.append(f"- Task {task.number} ({one_line(task.title, 200)}): {', '.join(facts)}")
    return "\n".join(lines)

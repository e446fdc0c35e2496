from django.db.models import QuerySet

from engine.actions import command, start_child
from engine.events import QuestionAsked, emit
from engine.ids import new_id
from engine.models import Run
from engine.workflow import Child
from knowledge.answers.subjects import subject_of
from knowledge.models import Answer, Source
from web.access import RUNS, Verb
from web.models import User


def ask(*, run: Run, user: User, question: str) -> Run:
    """Gives the run that was asked about."""
    RUNS.find(user, run.id, Verb.EDIT)
    with command(run.id, user) as run:
        subject = subject_of(run)
        subject.admit()
        emit(run, QuestionAsked(question))
        start_child(run, f"question.{new_id()}", Child(Answer.KIND, question, {"question": question}, subject.model))
    return run


def earlier_than(answer: Answer, most: int) -> list[Answer]:
    """The last few questions before it about the same run, or those that it goes on from. Oldest first."""
    run, answers = answer.run, Answer.objects.select_related("run", "asked_by")
    if run.parent_id:
        others = answers.filter(run__parent=run.parent_id, run__created_at__lt=run.created_at)
        return list(others.reverse()[:most])[::-1]
    earlier: list[Answer] = []
    while answer.after_id and len(earlier) < most:
        answer = answers.get(pk=answer.after_id)
        earlier.insert(0, answer)
    return earlier


def answers_of(run: Run) -> QuerySet[Answer]:
    """Oldest first."""
    answers = Answer.objects.filter(run__parent=run).select_related("run", "asked_by")
    return answers if run.has_children else answers.none()


def answers_cite(run: Run, source: Source) -> bool:
    """One that was taken out of the work is free to be deleted."""
    lists = answers_of(run).values_list("citations", flat=True)
    if not any(citation["source_id"] == str(source.id) for citations in lists for citation in citations):
        return False
    shelf = subject_of(run).shelf()
    return shelf is None or shelf.only is None or shelf.only.filter(id=source.id).exists()

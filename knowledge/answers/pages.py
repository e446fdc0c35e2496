"""The page of an answer, with the questions before and after it, and the form that asks a batch."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from knowledge.access import ANSWERS, chosen_batch
from knowledge.answers.actions import earlier_than
from knowledge.answers.display import coverage_of
from knowledge.models import Answer, Source
from web.access import Verb, may
from web.kinds import Kind, register_kind
from web.shell import PageRequest, list_page, page

MOST_SHOWN = 20  # Of the questions before it, of those after it, and of the chosen sources.

register_kind(
    Kind(
        name=Answer.KIND,
        label="Answer",
        section="Answers",
        icon="search",
        pitch="One question to your documents, and one cited answer.",
        start_label="Ask a question",
        list_page="answer-list",
        start_page="new-answer",
        run_page="answer",
        paths=("/answers",),
    )
)


@page
def new_answer(request: PageRequest) -> HttpResponse:
    batch = chosen_batch(request.user, request.GET.get("batch", ""))
    return render(request, "knowledge/new_answer.html", {"batch": batch})


@page
def answer_page(request: PageRequest, answer_id: UUID) -> HttpResponse:
    user, answer = request.user, ANSWERS.find(request.user, answer_id, Verb.VIEW)
    batch = answer.batch if answer.batch and may(user, Verb.VIEW, answer.batch) else None
    earlier = earlier_than(answer, MOST_SHOWN) if answer.after_id else []
    context = {
        "run": answer.run,
        "answer": answer,
        "batch": batch,
        "coverage": coverage_of(answer),
        "earlier": [(row, coverage_of(row)) for row in earlier if may(user, Verb.VIEW, row.run)],
        "later": ANSWERS.visible_to(user).filter(after=answer).select_related("run")[:MOST_SHOWN],
        "chosen": Source.objects.filter(id__in=answer.source_ids or ()).order_by("id").only("title")[:MOST_SHOWN],
    }
    return render(request, "knowledge/answer.html", context)


urlpatterns = [
    path("answers", list_page(Answer.KIND, "knowledge/answer_list.html"), name="answer-list"),
    path("answers/new", new_answer, name="new-answer"),
    path("answers/<uuid:answer_id>", answer_page, name="answer"),
]

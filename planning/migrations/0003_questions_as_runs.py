from typing import Any

from django.db import migrations

from engine.ids import new_id
from knowledge.migrations._requests import add_child, free_of_requests, set_status

ENDINGS = {"accepted": "completed", "rejected": "rejected"}


def move_questions(apps: Any, editor: Any) -> None:
    answers = apps.get_model("knowledge", "Answer").objects
    plans = apps.get_model("planning", "Plan").objects
    for run_id in plans.filter(questions__isnull=False).order_by("pk").values_list("pk", flat=True).distinct():
        plan = plans.get(pk=run_id)
        run, model = plan.run, plan.agent_models.get("answerer", "")
        times = iter(run.events.filter(type="question_asked").order_by("seq").values_list("at", flat=True))
        for question in plan.questions.select_related("answer").order_by("id"):
            state, written = {}, {}
            if artifact := question.answer:
                state = {"status": "completed"}
                written = {"citations": artifact.data.get("citations", []), "cut": artifact.data.get("cut", False)}
                written["content"] = artifact.content
            child = add_child(run, new_id(), "answer", question.text, model, next(times, run.status_at), **state)
            answers.create(run=child, question=question.text, asked_by_id=question.asked_by_id, **written)
        if plan.interrupted and plan.stage in ENDINGS:
            # Were it to end again, it would learn its lesson twice.
            set_status(run, ENDINGS[plan.stage])
        elif plan.interrupted and plan.stage == "checkpoint":
            # It was not decided. The plan reaches it again, under the same number.
            plan.checkpoints.order_by("number").last().delete()
        free_of_requests(run, "answer.")
    editor.connection.check_constraints()  # PostgreSQL alters no table while they are pending.


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0002_answers"),
        ("planning", "0002_documents_and_questions"),
    ]

    operations = [
        migrations.RunPython(move_questions),
        migrations.RemoveField(
            model_name="plan",
            name="interrupted",
        ),
        migrations.DeleteModel(
            name="Question",
        ),
    ]

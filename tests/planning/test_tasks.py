import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from engine.actions import command, start_child
from engine.models import Run
from engine.workflow import Child
from knowledge.citations import Cited
from planning.models import Plan, Task
from planning.tasks.keeping import _match, keep_tasks
from planning.tasks.table import HEADER, TaskRow, listed_in, put_in_place, with_header
from tests.projects import client as projects
from tests.projects.workspace import calls, edit
from tests.support import planning
from tests.support.client import eventually
from tests.support.research import assert_exact, new_batch, number_of, researcher
from tests.support.routes import browser_of, everyone
from web.access import RUNS, Verb
from web.live.webhooks.outbox import _webhooks_for
from web.models import Share, Webhook

ROWS = ["1 | Sign the lease | Keys in hand | Manager | Week 1 | -", "2 | Buy an oven | It bakes | Baker | Week 3 | 1"]


def table(rows, header=HEADER):
    return "\n".join([header, "|--|--|--|--|--|--|", *(f"| {row} |" for row in rows)])


def team_of(*rows):
    def executor(request):
        cited = [row.replace("CITE", f"[cite:{number_of(request, '6,650')}]") if "CITE" in row else row for row in rows]
        return f"## Tarefas\n\n{table(cited, '| N.º | Tarefa | Feita quando | Dono | Prazo | Depois de |')}\n\nRiscos."

    return planning.team_with(executor=executor, generator=lambda request: "# Plan\n\n## Tasks\n[tasks]\nThe end.")


def tasks(api, plan, *fields):
    rows = api.all(f"/api/plan/{plan['id']}/tasks")
    return [tuple(row[name] for name in fields) for row in rows] if fields else rows


def test_a_table_is_read_as_people_and_models_write_it():
    rows = ["**T1** | **Find** a \\| b | | | |", "1 | Twice | x | y | z | 1, 9", " | Typed in", "4 | Last | | | | T1–4"]
    text = f"| # | Other |\n|-|-|\n| 7 | No |\n\n{table(rows[:2])}\n\n### Later\n\n{table(rows[2:], HEADER.upper())}"
    assert listed_in(Cited(text.replace("\n", "\r\n"))) == [
        TaskRow(1, "Find a | b", "", "", "", []),
        TaskRow(5, "Twice", "x", "y", "z", [1]),
        TaskRow(6, "Typed in", "", "", "", []),
        TaskRow(4, "Last", "", "", "", [1]),
    ]


def test_a_table_in_another_language_may_be_divided_by_phase():
    header, risks = "| # | Tarea | Hecha | Dueño | Plazo | Tras |", "| # | Riesgo | Señal | Plan | Dueño | Coste |"
    tables = [table(["**Inicio** |", ROWS[0]], header), table(ROWS[1:], header), table(["1 | Lluvia"], risks)]
    listed = listed_in(Cited(with_header("\n\n".join(tables))))
    assert [row.title for row in listed] == ["Sign the lease", "Buy an oven"]


def test_the_table_takes_its_place_though_the_generator_translated_that_line():
    plan = put_in_place(Cited("# Para\n[Nombre]\n\n## 5. Tareas y plazos\n\n[tareas]\n\nFin."), Cited(table(ROWS)))
    assert plan.text == f"# Para\n[Nombre]\n\n## 5. Tareas y plazos\n\n{table(ROWS)}\n\nFin."


@pytest.mark.parametrize(
    ("before", "after", "status", "is_same"),
    [
        ("Contratar a un panadero", "Contratar a un cajero", "done", False),
        ("Order 2 ovens", "Order 3 ovens", "doing", False),
        ("Buy an oven", "Buy an oven, a mixer and a van", "done", False),
        ("招聘一名面包师", "招聘一名收银员", "done", False),
        ("签订租约", "签订店铺租约", "done", True),
        ("Firmar el alquiler.", "Firmar el nuevo alquiler", "done", True),
        ("Comprar el horno", "Adquirir el horno", "todo", True),
    ],
)
def test_a_tick_never_passes_to_other_work(before, after, status, is_same):
    [found] = _match([TaskRow(1, after, "", "", "", [])], [Task(number=1, title=before, status=status)])
    assert bool(found) == is_same


def test_the_executors_table_is_the_plans_with_its_citations(api, model):
    model.script(team_of(ROWS[0], "2 | =Sail the 6,650 km. CITE | Ashore | Baker | Week 3 | 1"))
    plan = planning.start(api, batch_id=new_batch(api)["id"])
    rows = [ROWS[0], "2 | =Sail the 6,650 km. [1] | Ashore | Baker | Week 3 | 1"]
    assert plan["plan_content"] == f"# Plan\n\n## Tasks\n\n{table(rows)}\n\nThe end."
    assert_exact(api, {"content": plan["plan_content"], "citations": plan["citations"]})
    assert tasks(api, plan)[1] == {
        "number": 2,
        "title": "=Sail the 6,650 km.",
        "done_when": "Ashore",
        "owner": "Baker",
        "due": "Week 3",
        "depends_on": [1],
        "status": "todo",
        "in_plan": True,
        "run_id": None,
        "run_status": None,
    }
    file = api.http.get(f"/api/plan/{plan['id']}/tasks.csv").content.decode("utf-8-sig")
    assert [row["title"] for row in csv.DictReader(io.StringIO(file))] == ["Sign the lease", "'=Sail the 6,650 km."]


def test_a_wrong_figure_in_a_cited_cell_is_labelled(api, model):
    model.script(team_of("1 | Sail the 7,000 km. CITE | | | Week 3 |"))
    [(title, due)] = tasks(api, planning.start(api, batch_id=new_batch(api)["id"]), "title", "due")
    assert ("[unsupported: 7,000" in title, due) == (True, "Week 3")


def test_a_persons_edit_of_the_table_is_an_edit_of_the_tasks(api, model):
    model.script(team_of(*ROWS))
    plan = planning.at_checkpoint(api)
    assert tasks(api, plan) == []
    text = plan["plan_content"].replace("an oven", "two ovens").replace("| Task | Done when", "| Tarefa | Feita quando")
    risks = table(["1 | Chuva | | | |"], "| # | Risco | Sinal | Resposta | Dono | Custo |")
    planning.decide(api, plan, 1, "finish", text=f"{risks}\n\n{text}")
    assert tasks(api, plan, "title") == [("Sign the lease",), ("Buy two ovens",)]


def test_what_colleagues_say_of_a_task_follows_it_through_a_refinement(api, outsider, model):
    model.script(team_of(*ROWS, "3 | Paint the sign | | | |", "4 | Print flyers | | | |"))
    plan = planning.start(api)
    path, share = f"/api/plan/{plan['id']}/tasks", api.share(plan, outsider, "decide")
    outsider.patch(f"{path}/1", {"status": "done"}, expect=403)
    api.patch(f"/api/shares/{share['id']}", {"role": "edit"})
    outsider.patch(f"{path}/1", {"status": "done"})
    outsider.patch(f"{path}/2", {"owner": "ana", "due": "Week 3"})
    outsider.patch(f"{path}/3", {"status": "done"})
    outsider.patch(f"{path}/9", {"status": "done"}, expect=404)

    later = ["1 | Sign the shop's lease | | | |", "2 | Get a permit | | | |", "3 | Hire a cashier | | | |"]
    model.script(team_of(*later, "4 | Buy an oven | | Baker | Week 5 | 2"))
    planning.refine(api, plan, "Add the permit.")
    assert "(Sign the lease): done\n- Task 2 (Buy an oven): to do, owner ana\n" in planning.asked(model, "executor")[-1]
    assert tasks(api, plan, "number", "title", "status", "owner", "due", "in_plan") == [
        (1, "Sign the shop's lease", "done", "", "", True),
        (2, "Get a permit", "todo", "", "", True),
        (3, "Hire a cashier", "todo", "", "", True),
        (4, "Buy an oven", "todo", "ana", "Week 5", True),
        (5, "Paint the sign", "done", "", "", False),
    ]


def test_a_task_becomes_research_that_is_told_the_plan(api, outsider, model):
    model.script(team_of(*ROWS))
    plan, batch = planning.start(api), new_batch(api)
    path, before = f"/api/plan/{plan['id']}/tasks/2/start", len(model.requests)
    api.share(plan, outsider, "edit")
    outsider.post(path, {"batch_id": batch["id"]}, expect=404)
    model.script(researcher)
    task = api.post(path, {"batch_id": batch["id"]}, wait=60)
    assert (task["status"], task["run_status"]) == ("doing", "completed")
    assert "Sign the lease" in model.requests[before].text and "Done when: It bakes" in model.requests[before].text
    assert tasks(outsider, plan, "run_status")[1] == ("completed",)
    outsider.get(f"/api/research/{task['run_id']}", expect=404)
    browser, page = browser_of(outsider.url, outsider.user).http, f"/plans/{plan['id']}?task=2"
    assert "On Nile length" not in browser.get(page).raise_for_status().text
    api.share(batch, outsider, "view", "batch")
    assert "On Nile length" in browser.get(page).text
    assert task["run_id"] in [run["id"] for run in outsider.all("/api/runs?text=rivers")]
    child, parent = api.get(f"/api/runs/{task['run_id']}"), api.get(f"/api/plan/{plan['id']}")
    assert (child["parent_id"], parent["status"], parent["answering"]) == (plan["id"], "completed", False)


def test_a_tasks_gate_is_in_the_inbox_and_a_second_start_is_refused(api, model):
    plan, change, project_id = waiting_change(api, model)
    assert [run["id"] for run in api.all("/api/runs?inbox=true")] == [change["id"]]
    api.post(f"/api/plan/{plan['id']}/tasks/2/start", {"project_id": project_id}, expect=409)
    api.delete(f"/api/projects/{project_id}")
    assert tasks(api, plan, "run_id")[1] == (None,)


@pytest.mark.slow
def test_a_task_becomes_a_tested_change_that_outlives_the_plan(deploy, model):
    api = deploy(LOOPWRIGHT_SANDBOX="bubblewrap").api()
    model.script(team_of(*ROWS))
    files = {"a.py": "ovens = 0\n", "test_a.py": "import a\n\nassert a.ovens == 1\n"}
    plan, first = planning.start(api), projects.create(api, files)
    api.patch(f"/api/projects/{first['project_id']}", {"checks": {"command": "python3 test_a.py", "runner": "sandbox"}})
    model.script(everyone)
    model.reply(calls(edit("a.py", "0", "1")), "Bought one.")
    task = api.post(f"/api/plan/{plan['id']}/tasks/2/start", {"project_id": first["project_id"]}, wait=120)
    assert task["run_status"] == "completed", api.get(f"/api/runs/{task['run_id']}")
    assert api.get(f"/api/runs/{task['run_id']}/result")["text"].startswith("Bought one.\n\nThis is version 2")
    eventually(lambda: api.get(f"/api/plan/{plan['id']}")["usage"]["calls"] == plan["usage"]["calls"] + 2)

    api.delete(f"/api/runs/{plan['id']}")
    version = api.get(f"/api/generations/{task['run_id']}")
    assert (version["parent_id"], version["checks"]["status"]) == (None, "passed")
    assert projects.read(api, version, "a.py") == b"ovens = 1\n"


def waiting_change(api, model):
    """A completed plan whose second task is a change that waits for an answer."""
    model.script(team_of(*ROWS))
    plan, first = planning.start(api), projects.create(api, {"a.py": "ovens = 0\n"})
    model.reply(calls(("ask", {"question": "Gas or wood?"})))
    task = api.post(f"/api/plan/{plan['id']}/tasks/2/start", {"project_id": first["project_id"]}, wait=60)
    return plan, {"id": task["run_id"]}, first["project_id"]


def test_a_tasks_change_is_not_the_plans_to_cancel_or_to_share(api, outsider, model):
    plan, change, project_id = waiting_change(api, model)
    planning.refine(api, plan, "Add a van.", budget={"calls": 1})
    assert api.control(plan, "cancel")["status"] == "cancelled"
    assert api.run(change)["status"] == "waiting"

    api.share(plan, outsider, "edit")
    for path in ("/api/runs/{}", "/api/runs/{}/steps", "/api/generations/{}"):
        outsider.get(path.format(change["id"]), expect=404)
    assert outsider.all(f"/api/runs?parent={plan['id']}") == []
    api.share({"id": project_id}, outsider, "view", "project")
    assert outsider.run(change)["status"] == "waiting"
    outsider.post(f"/api/runs/{change['id']}/control", {"action": "cancel"}, expect=403)


@pytest.mark.slow
def test_a_project_is_deleted_while_its_plan_completes(api, model):
    plan, _, project_id = waiting_change(api, model)
    with ThreadPoolExecutor() as pool:
        with command(plan["id"]) as run:
            keep_tasks(run.plan)
            deleted = pool.submit(api.delete, f"/api/projects/{project_id}")
            if connection.vendor == "postgresql":
                eventually(is_anyone_blocked)
        deleted.result()
    assert tasks(api, plan, "run_id") == [(None,), (None,)]


def is_anyone_blocked():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


def test_more_started_tasks_cost_no_more_queries(local_api, client, django_assert_num_queries):
    plan, batch = Plan.objects.get(pk=planning.start(local_api, wait=None)["id"]), new_batch(local_api)
    client.force_login(local_api.user)

    def add(number):
        Task.objects.create(plan=plan, number=number, title="Count the rivers")
        run = start_child(plan.run, str(number), Child("research", "", {"question": "Why?", "batch_id": batch["id"]}))
        Task.objects.filter(plan=plan, number=number).update(run=run)
        Run.objects.filter(id=run.id).update(status="completed")

    def read():
        assert "Count the rivers" in client.get(f"/plans/{plan.pk}").text
        return tasks(local_api, {"id": plan.pk}, "run_status")

    add(1)
    read()
    with CaptureQueriesContext(connection) as few:
        read()
    count = len(few)
    for number in range(2, 6):
        add(number)
    with django_assert_num_queries(count):
        assert read() == [("completed",)] * 5


def test_a_share_reaches_any_depth_and_passes_a_task_only_for_readers_of_its_batch(local_api, new_local_api):
    plan, batch = Plan.objects.get(pk=planning.start(local_api, wait=None)["id"]).run, new_batch(local_api)
    task = start_child(plan, "task", Child("research", "", {"question": "Why?", "batch_id": batch["id"]}))

    def below(parent, kind):
        return Run.objects.create(
            owner=plan.owner, kind=kind, status="queued", parent=parent, root=plan, parent_key=kind
        )

    table, question, change = below(task, "table"), below(plan, "answer"), below(plan, "generation")
    cell, aside = below(table, "flow"), below(change, "answer")
    shared = {
        "the plan": [(plan.pk, "run")],
        "the batch": [(batch["id"], "batch")],
        "both": [(plan.pk, "run"), (batch["id"], "batch")],
        "the research": [(task.pk, "run")],
        "the table": [(table.pk, "run")],
        "the change": [(change.pk, "run")],
        "nothing": [],
    }
    people = {name: new_local_api().user for name in shared}
    for name, user in people.items():
        Webhook.objects.create(owner=user, url=name, events=["gate_opened"])
        for pk, kind in shared[name]:
            Share.objects.create(owner=plan.owner, user=user, kind=kind, target_id=pk, role="view")
    seen = {name: set(RUNS.visible_to(user)) for name, user in people.items()}
    assert seen == {
        "the plan": {plan, question},
        "the batch": set(),
        "both": {plan, question, task, table, cell},
        "the research": {task, table, cell},
        "the table": {table, cell},
        "the change": {change, aside},
        "nothing": set(),
    }
    assert not RUNS.open_to(people["both"], Verb.DECIDE)
    assert set(RUNS.visible_to(plan.owner)) == {plan, question, task, table, cell, change, aside}
    for run in RUNS.visible_to(plan.owner):
        assert {hook.url for hook in _webhooks_for(run)} == {name for name in seen if run in seen[name]}

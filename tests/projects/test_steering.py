"""A person's message to a change, a new project or a question."""

from threading import Event

from tests.projects.client import create, encoded, files, iterate, report
from tests.projects.editing import SHOP, change, whole
from tests.projects.notes import TEXTS, generate, script
from tests.projects.test_checks import CLIENT
from tests.projects.test_context import FEE, LARGE
from tests.projects.test_privacy import with_untracked
from tests.projects.test_sharing import all_that_is_shown, share
from tests.support.model_server import Answer

STORE, NOTE = change("README.md", "Shop", "Store"), whole("note.txt", "Open\n")


def said_during(api, model, start, reply, text, *later):
    """The message comes while the model writes that reply."""
    hold = Event()
    model.reply(Answer(reply, hold=hold), *later)
    run = start()
    model.wait_for(1)
    api.say(run, text)
    hold.set()
    return api.settle(run)


def test_a_late_message_is_acted_on_before_the_review_and_the_prompt_only_grows(api, model):
    parent = create(api, SHOP)
    run = said_during(
        api, model, lambda: iterate(api, parent, "Rename it", None, review=True), STORE, "Add a note too.", NOTE
    )
    assert run["gate"]["content"]["changes"].items() >= {"added": ["note.txt"], "modified": ["README.md"]}.items()
    first, second = (request.messages for request in model.requests)
    assert second[: len(first)] == first and second[-1]["content"].endswith("Add a note too.")
    assert len(api.events(run, "gate_opened")) == 1

    model.reply(whole("a.txt", "a\n"))
    iterate(api, api.decide(run, "approve"), "And another")
    assert "Message: Add a note too." in model.requests[-1].text


def test_a_message_may_need_no_edit_and_may_need_a_look_first(api, model):
    parent = create(api, LARGE)
    later = ("GREP overdue_fee", change("billing/rates.py", "nothing", "x"), "Nothing else calls it.")
    run = said_during(api, model, lambda: iterate(api, parent, "Double the fee", None), FEE, "Any callers?", *later)
    assert (run["version"], run["message"], len(model.requests)) == (2, "Nothing else calls it.", 4)
    assert run["changes"]["modified"] == ["billing/invoice.py"]


def test_an_open_gate_stays_and_what_the_message_changes_is_tested_and_reviewed(api, model):
    model.reply(STORE, NOTE, "DELETE shop/cart.py")
    run = iterate(api, create(api, SHOP), "Rename it", "waiting", review=True, checks=CLIENT)
    api.say(run := report(api, run, 0), "Add a note.")
    run = report(api, report(api, run, 0), 0)
    assert (run["gate"]["kind"], run["changes"]["added"], run["checks"]["rounds"]) == ("review", ["note.txt"], 0)
    api.say(run, "Tidy up.")
    run = report(api, api.decide(run, "approve"), 0)
    assert (run["gate"]["kind"], run["version"], len(model.requests)) == ("removal", None, 3)


def test_a_message_shows_the_untracked_file_that_it_names_and_no_other(api, model):
    parent = with_untracked(api, SHOP, {"local.py": "NAME = 'Ada'\n", "dump.sql": "Grace\n"})
    edit = change("local.py", "Ada", "Ida")
    run = said_during(api, model, lambda: iterate(api, parent, "Rename it", None), STORE, "In local.py too.", edit)
    assert ["Ada" in request.text for request in model.requests] == [False, True]
    assert "Grace" not in model.requests[1].text and run["changes"]["modified"] == ["README.md", "local.py"]


def test_files_are_ranked_by_a_message_too(api, model):
    model.reply(FEE)
    run = iterate(api, create(api, LARGE), "Double it", "paused", budget={"tokens": 1})
    api.say(run, "I mean task_44_7.")
    assert api.control(run, "resume", budget={"tokens": None}, wait=60)["version"] == 2
    assert "def task_44_7(queue):" in model.requests[0].text and len(model.requests) == 1


def test_a_question_gets_a_new_answer(api, model):
    body = {"parent_generation_id": create(api, SHOP)["id"], "question": "What is the tax?"}
    run = said_during(api, model, lambda: api.post("/api/generations/ask", body), "20%.", "In words.", "A fifth.")
    assert api.get(f"/api/generations/{run['id']}")["answer"] == "A fifth."
    model.reply("Yes.")
    api.post("/api/generations/ask", {**body, "question": "Always?"}, wait=60)
    assert "Question: What is the tax?\nMessage: In words.\nYour answer: A fifth." in model.requests[-1].text


def test_a_new_project_acts_on_a_message_once_its_files_are_written(api, model):
    hold = Event()
    script(model, store=Answer(whole("store.py", TEXTS["store.py"]), hold=hold), repair="DELETE style.css")
    run = generate(api, None)
    model.wait_for(3)
    api.say(run, "No styles.")
    hold.set()
    run = api.decide(api.settle(run, "waiting"), "approve")
    assert files(api, run) == encoded({path: text for path, text in TEXTS.items() if path != "style.css"})


def test_a_share_of_one_run_shows_no_file_that_its_model_read(api, outsider, server, model):
    parent = with_untracked(api, SHOP, {"local.py": "NAME = 'Ada'\n"})
    model.reply("READ local.py", "GREP NAME", STORE)
    run = iterate(api, parent, "Rename it")
    share(api, outsider, "run", run["id"], "view")
    shown = all_that_is_shown(outsider, server, run)
    assert "Read local.py" in shown and "Ada" not in shown and "local.py:1:NAME = 'Ada'" in model.requests[2].text

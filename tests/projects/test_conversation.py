"""What a model remembers, looks up, asks and answers."""

from itertools import pairwise

from projects.context.output import useful_part
from projects.context.search import grep
from projects.context.selection import select_context
from tests.projects.client import PLAIN, active_id, ask, create, edit_by_hand, iterate, read, report, versions
from tests.projects.editing import SHOP, change, snapshot, whole
from tests.projects.test_context import FEE, LARGE

STORE = change("README.md", "Shop", "Store")


def test_a_request_follows_the_changes_and_answers_of_its_lineage_alone(api, model):
    model.reply(f"I kept the heading.\n\n{STORE}", "It is **20%**, in shop/cart.py.", *[whole("a.txt", "a\n")] * 2)
    first = create(api, SHOP | {"AGENTS.md": "Write British English.\n"})
    second = iterate(api, first, "Call it a store")
    answered = ask(api, second, "What is the tax?")
    assert (second["message"], answered["answer"]) == ("I kept the heading.", "It is **20%**, in shop/cart.py.")
    assert (answered["version"], len(versions(api, first)), active_id(api, first)) == (None, 2, second["id"])
    api.post("/api/generations/ask", {"parent_generation_id": answered["id"], "question": "And?"}, expect=409)

    iterate(api, edit_by_hand(api, second, {".env": "KEY=hunter2\n"}, message="Add the key"), "Now do the same here")
    iterate(api, first, "Start again")
    remembered, afresh = (request.text for request in model.requests[2:])
    told = ["Call it a store", "I kept the heading.", "-Shop\n+Store", "What is the tax?", "**20%**", "Add the key"]
    assert [remembered.index(text) for text in told] == sorted(remembered.index(text) for text in told)
    assert "Follow the project's conventions in AGENTS.md" in remembered and "hunter2" not in remembered
    assert not any(text in afresh for text in told)


def test_a_long_history_keeps_to_its_budget(api, model):
    version = create(api, SHOP)
    for number in range(12):
        version = edit_by_hand(api, version, {"notes.txt": f"note {number}\n" * 900}, message=f"Change {number}")
    model.reply(STORE)
    iterate(api, version, "Call it a store")
    past = model.requests[0].text.partition("Earlier in this project")[2]
    assert len(past) < 14_000 and "Change 11" in past and "Change 8" in past and "Change 0" not in past


def test_the_model_asks_and_a_person_answers_or_stops_it(api, model):
    model.reply("ASK Store or Market?", STORE, "ASK Which?")
    run = iterate(api, create(api, SHOP | {".env": "PLACE=first.\n"}), "Rename it", "waiting")
    assert (run["gate"]["kind"], run["gate"]["content"]) == ("question", {"question": "Store or Market?"})
    run = api.decide(run, text="The first.")
    assert run["version"] == 2 and "The first." in model.requests[1].messages[-1]["content"]
    assert api.decide(iterate(api, run, "Again", "waiting"), "reject")["status"] == "rejected"
    assert "You asked: Store or Market?\nAnswer: The first." in model.requests[2].text


def test_three_reads_and_a_repair_only_add_to_the_prompt(api, model):
    reads = ["GREP queue.pop(59)", "READ jobs/group6/job97.py", "READ jobs/group5/job96.py\nREAD huge.py:1-40"]
    model.reply(*reads, change("billing/rates.py", "nothing", "x"), FEE, change("billing/rates.py", "3", "4"))
    checks = {"command": "pytest", "runner": "client"}
    run = iterate(
        api, create(api, LARGE), "Double the fee of the overdue queue task", "waiting", checks=checks, model=PLAIN
    )
    run = report(api, report(api, report(api, run, 0), 1, "FAILED test_fee"), 0)
    assert read(api, run, "billing/rates.py") == b"RATE = 4\n"
    assert "jobs/group0/job0.py:238:    return queue.pop(59)" in model.requests[1].messages[-1]["content"]

    for earlier, later in pairwise(model.requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    sizes = [len(request.text.encode()) for request in model.requests]
    assert len(sizes) == 6 and sum(sizes[:-1]) / sum(sizes[1:]) >= 0.85
    calls = [step for step in api.steps(run) if step["model"]]
    assert [api.prompt(run, step) for step in calls] == [request.messages for request in model.requests]


def test_a_repair_is_shown_the_lines_that_the_failure_names(api, model):
    model.reply(FEE, "They are no part of it.")
    run = iterate(
        api,
        create(api, LARGE),
        "Double overdue_fee",
        "waiting",
        checks={"command": "t", "runner": "client"},
        model=PLAIN,
    )
    output = 'File "/tmp/x/huge.py", line 2\nat C:\\x\\jobs\\group3\\job80.py:238:1\nbilling/invoice.py:5: /lib/os.py:1'
    report(api, report(api, run, 0), 1, output)
    told = model.requests[1].messages[-1]["content"]
    shown = [line for line in told.split("\n") if "(only lines" in line]
    assert shown == ["huge.py (only lines 1-17)", "jobs/group3/job80.py (only lines 223-240)"]
    assert all(request.text.rstrip().endswith("READ or GREP what you need.") for request in model.requests)


def test_a_full_prompt_is_compacted_and_keeps_what_was_last_read(api, model):
    paths = [f"jobs/group{n % 7}/job{n}.py" for n in range(60, 90)]
    model.reply(*("".join(f"READ {path}\n" for path in paths[at : at + 6]) for at in range(0, 30, 6)), FEE)
    run = iterate(api, create(api, LARGE), "Double the overdue fee", model=PLAIN)
    compacted = [step for step in api.steps(run) if any("compacted" in note for note in step["omitted"])]
    assert len(compacted) == 1
    assert all(LARGE[path] in model.requests[-1].text for path in paths[-6:])


def test_a_rewrite_that_drops_definitions_is_sent_back_once(api, model):
    files = {"a.py": "def one():\n    return 1\n\n\ndef two():\n    return 2\n"}
    part = whole("a.py", "def one():\n    return 11\n")
    model.reply(part, change("a.py", "return 1", "return 11"), part, part, part)
    parent = create(api, files)
    assert read(api, iterate(api, parent, "Make one return 11"), "a.py") == files["a.py"].replace("1", "11").encode()
    told = model.requests[1].messages[-1]["content"]
    assert "leaves out two" in told and whole("a.py", files["a.py"].replace("1", "11")) in told
    assert iterate(api, parent, "Make one return 11", "waiting")["gate"]["kind"] == "removal"
    assert iterate(api, parent, "Make one return 11", may_remove=["a.py"])["usage"]["calls"] == 1


def test_a_model_that_repeats_a_refused_reply_is_no_longer_shown_it(api, model):
    wrong = change("README.md", "Market", "Store")
    model.reply(wrong, wrong, STORE)
    run = iterate(api, create(api, SHOP), "Call it a store")
    first, second, third = (request.messages for request in model.requests)
    assert (second[-2]["content"], len(third)) == (wrong, len(first)) and "Market" not in first[-1]["content"]
    assert third[-1]["content"].startswith(first[-1]["content"]) and second[-1]["content"] in third[-1]["content"]
    assert api.prompt(run, api.steps(run)[-1]) == third


def test_in_a_tiny_project_the_file_that_the_request_is_about_comes_last(api, model):
    model.reply(whole("c.txt", "c\n"))
    iterate(api, create(api, {"a.py": "class Queue:\n    pass\n", "b.py": "size = 1\n"}), "Describe Queue", model=PLAIN)
    text = model.requests[0].text
    assert text.index("size = 1") < text.index("class Queue") < text.index("Queue is in a.py.")


def test_feedback_with_approve_is_kept_and_warned_about(api, model):
    model.reply(STORE)
    run = api.decide(iterate(api, create(api, SHOP), "Rename it", "waiting", review=True), "approve", feedback="Bold.")
    assert "no model reads it" in api.events(run, "warning")[0]["message"]


def test_a_named_symbol_is_shown_in_every_file_that_has_it():
    users = {f"jobs/user{n}.py": f"{LARGE['jobs/group0/job0.py']}total = overdue_fee({n})\n" for n in range(30)}
    bulk = {"LICENSE": "overdue fee\n" * 50, "shop.egg-info/PKG-INFO": "overdue_fee\n" * 50}
    test = {"tests/test_invoice.py": "def test_days():\n    assert True\n"}
    context = select_context(snapshot(LARGE | users | bulk | test), "Rename overdue_fee to late_fee", 8000)
    whole_files = context.paths("whole")
    assert all(path in whole_files or f"{path}:241:total = overdue_fee(" in context.matches for path in users)
    assert "tests/test_invoice.py" in whole_files and not bulk.keys() & set(whole_files)


def test_grep_is_bounded_names_every_file_and_skips_secrets():
    files = snapshot({"a.py": "key\n" * 5000, "b.py": "KEY = 1\n", ".env": "key=hunter2\n"})
    found = grep(files, "(?i)key", 200)
    assert "b.py:1:KEY = 1" in found and "more lines" in found and "hunter2" not in found and len(found) < 800
    assert grep(files, "KEY", 200) == "b.py:1:KEY = 1\n"


def test_the_useful_part_of_a_long_output_is_the_failure_and_the_end():
    noise = "".join(f"test_{n} ok\n" for n in range(5000))
    part = useful_part(f"{noise}AssertionError: 1 != 2\n{noise}1 failed\n", 500)
    assert "AssertionError: 1 != 2" in part and part.endswith("1 failed") and len(part) < 2500


def test_an_answer_may_quote_a_dockerfile(api, model):
    answer = "Add this line:\n```\nRUN apt-get install curl\n```\n- **RUN**: runs it at build time."
    model.reply("RUN cat Dockerfile", answer)
    assert ask(api, create(api, {"Dockerfile": "FROM debian\n"}), "How do I get curl?")["answer"] == answer
    assert len(model.requests) == 2

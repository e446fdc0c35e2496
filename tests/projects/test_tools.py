"""A model that works with tools, step by step."""

import json
from itertools import pairwise

import pytest

from engine.text.tokens import estimate_tokens
from tests.projects.client import PLAIN, ask, create, encoded, fetch, files, iterate, read, report
from tests.projects.editing import SHOP, change
from tests.projects.notes import DESIGN, generate, script
from tests.projects.prices import PRICES
from tests.projects.test_context import LARGE
from tests.projects.workspace import answer, calls, edit, serve, shell
from tests.support.model_server import Refusal

STORE = edit("README.md", "Shop", "Store")
UNITTEST = {"command": "python3 -m unittest", "runner": "client"}


def rewind(api, run, step, **fields):
    return api.post(f"/api/generations/{run['id']}/rewind", {"step": step["number"], **fields}, expect=201, wait=60)


def titled(api, run, title):
    return next(step for step in api.steps(run) if step["title"] == title)


def test_each_call_is_a_step_of_the_draft_and_the_prompt_only_grows(api, model):
    looks = calls(
        ("grep", {"pattern": r"def \w+\(text", "path": "shop"}), ("read", {"path": "."}), ("grep", {"pattern": "("})
    )
    edits = calls(
        edit("shop/cart.py", "self.items", "self.lines", all=True),
        edit("shop/cart.py", "price", "cost"),
        edit("shop/util.py", "lower()", "lower("),
        ("write", {"path": "a.txt", "text": "a\n"}),
        ("rename", {"path": "a.txt", "to": "docs/a.txt"}),
        ("write", {"path": "../a", "text": ""}),
    )
    model.reply(looks, edits, f"Renamed.\n\n{change('README.md', 'Shop', 'Store')}")
    run = iterate(api, create(api, SHOP), "Call the items lines", may_remove=["shop"])
    cart = SHOP["shop/cart.py"].replace("self.items", "self.lines")
    assert files(api, run) == encoded(SHOP | {"shop/cart.py": cart, "docs/a.txt": "a\n"}), "Its last words are no edit."
    assert model.requests[0].tools == ["read", "grep", "edit", "write", "delete", "rename", "ask"]
    found, listed, bad, done, twice, broken, _, _, outside = model.requests[2].tool_results
    assert (found, done) == ("shop/util.py\n1-2: def slug(text):", "Done.") and "README.md, shop/" in listed
    assert "no regular expression" in bad and "more than one place" in twice
    assert "syntax error" in broken and "outside the project" in outside
    for earlier, later in pairwise(model.requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    step = titled(api, run, "Write a.txt")
    assert step["data"]["changed"] == ["a.txt"]
    assert fetch(api, run, f"diff?step={step['number']}").endswith(b"+++ b/a.txt\n@@ -0,0 +1,1 @@\n+a\n")


def test_the_first_prompt_of_a_small_change_is_small_and_conventions_follow_the_files(api, model):
    rules = {"CLAUDE.md": "See @docs/style.md\n", "docs/style.md": "Be brief.\n", "mail/AGENTS.md": "Never shout.\n"}
    model.reply(calls(edit("billing/rates.py", "3", "4"), ("read", {"path": "mail/digest.py"})), "Done.")
    fields = {"workspace": {"folder": "billing"}, "checks": UNITTEST}
    run = iterate(api, create(api, LARGE | rules), "Set RATE to 4 in billing/rates.py", "waiting", **fields)
    report(api, report(api, run, 0), 0)
    first, second = model.requests
    assert estimate_tokens(first.text + json.dumps(first.body["tools"])) < 2_200
    assert all(text in first.text for text in ("RATE = 3", "Be brief.", "stands in the folder billing"))
    assert ["Never shout." in request.text for request in (first, second)] == [False, True]


def test_a_command_changes_the_draft_and_the_guards_judge_all_of_it(api, model):
    command = (
        "printf '\\0\\1' > a.bin; echo x > a.log; echo KEY=b > .env; rm shop/util.py; echo 'def (' >> shop/cart.py"
    )
    undo = calls(*(("write", {"path": f"shop/{name}.py", "original": True}) for name in ("util", "cart")))
    model.reply(calls(shell(command), shell("curl example", network=True)), "Done.", undo, "Both are back.")
    project = SHOP | {".gitignore": "*.log\n", ".env": "KEY=hunter2\n"}
    run = iterate(api, create(api, project), "Add a.bin", "waiting", workspace={})
    for bad in ({"../a": None}, {"a": {"base64": "?"}}, {"a": "text"}, ["a"]):
        api.decide(run, result={"exit_code": 0, "files": bad}, expect=400)
    run = answer(api, run)
    assert run["gate"]["content"]["network"] and run["changes"]["removed"] == ["shop/util.py"]
    run = api.decide(run, "reject", feedback="Not today.")
    changed, refused = model.requests[1].tool_results
    assert "Changed: a.bin, shop/cart.py, shop/util.py\n" in changed and "syntax error" in changed
    assert "Not today." in refused
    assert {loss["kind"] for loss in run["gate"]["content"]["losses"]} == {"file", "fault"}
    run = api.decide(api.decide(run, "adjust", feedback="Only a.bin."), "approve")
    assert files(api, run) == encoded(project | {"a.bin": "\0\1"})


def test_the_model_tests_the_formatter_runs_and_the_parent_is_tested_once(api, model):
    rate = edit("prices.py", "def gross(net)", "def  gross(net, unused=0)")
    model.reply(
        calls(rate, ("test", {})), "It passes.", calls(("write", {"path": "a.txt", "text": "a\n"}), ("test", {})), "Ok."
    )
    parent = create(api, PRICES | {"other.py": "def  f(): ...\n"})
    workspace = {"shell": False, "format": "sed -i 's/def  /def /' other.py"}
    run = serve(api, iterate(api, parent, "Add unused", "waiting", checks=UNITTEST, workspace=workspace))
    assert "shell" not in model.requests[0].tools and model.requests[1].tool_results[1].startswith("It passes.")
    assert run["changes"]["modified"] == ["prices.py"] and b"def gross(net, unused" in read(api, run, "prices.py")
    steps = [step["step_id"] for step in api.steps(run) if step["kind"] == "check"]
    assert (steps, run["checks"]["status"]) == (["test-parent", "test", "format", "guards", "test"], "passed")

    run = iterate(api, parent, "Add a note", "waiting", checks=UNITTEST)
    assert run["gate"]["content"]["generation_id"] == run["id"]
    assert report(api, run, 0)["status"] == "completed", "The model has tested this very draft."


def test_a_parent_that_failed_is_tested_again(api, model):
    model.reply(*[calls(STORE), "Done."] * 2)
    parent = create(api, SHOP)
    for code in (1, 0):
        run = iterate(api, parent, "Call it a store", "waiting", checks=UNITTEST)
        assert run["gate"]["content"]["generation_id"] == parent["id"]
        run = report(api, report(api, run, code, "No module named yaml" * code), 0)
        assert run["checks"]["parent_failed"] == bool(code)


SIGN_OFF = ("test", {"summary": "It is a store."})


def test_a_passing_test_with_a_summary_ends_the_work_and_an_adjustment_goes_on_from_it(api, model):
    model.reply(calls(STORE, SIGN_OFF), calls(edit("README.md", "Store", "Market"), SIGN_OFF), "A market.")
    run = iterate(api, create(api, SHOP), "Call it a store", "waiting", checks=UNITTEST, review=True)
    run = report(api, report(api, run, 0), 0)
    assert (run["gate"]["kind"], run["message"], len(model.requests)) == ("review", "It is a store.", 1)
    run = api.decide(report(api, api.decide(run, "adjust", feedback="Say market."), 0), "approve")
    assert "Say market." in model.requests[1].messages[-1]["content"] and b"Market" in read(api, run, "README.md")
    assert model.requests[1].tool_results[1].startswith("It passes.")


@pytest.mark.parametrize(
    ("made", "code"),
    [
        ([STORE, SIGN_OFF], 1),
        ([STORE, edit("README.md", "Nowhere", "x"), SIGN_OFF], 0),
        ([STORE, SIGN_OFF, ("read", {"path": "README.md"})], 0),
        ([edit("billing/rates.py", "3", "4"), ("edit", {"path": "mail/digest.py", "new": "A = 1\n"}), SIGN_OFF], 0),
    ],
)
def test_a_summary_ends_nothing_if_the_model_has_something_to_read(api, model, made, code):
    model.reply(calls(*made), "I have read it.")
    parent = create(api, LARGE | {"README.md": "Shop\n", "mail/AGENTS.md": "Never shout.\n"})
    run = report(api, report(api, iterate(api, parent, "Do it", "waiting", checks=UNITTEST), 0), code)
    assert run["message"] == "I have read it."


def test_an_edit_appends_or_replaces_a_stretch_by_its_ends(api, model):
    stretch = {"path": "a.txt", "old": "two", "through": "end", "new": "2"}
    wrong = [stretch | {"old": " end"}, stretch | {"through": "one"}, {"path": ".env", "new": "A=1\n"}]
    model.reply(calls(*(("edit", each) for each in (*wrong, stretch, {"path": "a.txt", "new": "five\n"}))), "Done.")
    parent = create(api, {"a.txt": "one\r\ntwo\r\nappend end\r\nfour end", ".env": "KEY=hunter2\n"})
    assert read(api, iterate(api, parent, "Count"), "a.txt") == b"one\r\n2\r\nfour end\r\nfive\r\n"
    twice, before, secret, *_ = model.requests[1].tool_results
    assert "2 times" in twice and "does not come after" in before and "holds secrets" in secret


def test_a_long_file_is_pointed_to_outlined_and_read_by_name(api, model):
    pens = "".join(f"def pen_{n}():\n    return {n}\n\n\n" for n in range(400))
    zoo = f"# A licence.\nimport os\n{pens}class Keeper:\n    def feed(self):\n        return 'okapi'\n"
    asked = [{}, {"names": "feed, pen_7, wash"}]
    model.reply(calls(*(("read", {"path": "zoo.py"} | more) for more in asked)), "Yes.")
    ask(api, create(api, {"zoo.py": zoo}), "Is the okapi fed?")
    first, (outline, named) = model.requests[0].text, model.requests[1].tool_results
    assert "zoo.py 1605" in first and "Keeper.feed 1604-1605" in first and "return" not in first
    assert ".feed 1604-1605" in outline and "import os" in outline and "licence" not in outline
    assert all(text in named for text in ("return 7\n", "'okapi'", "is called wash")) and "return 8" not in named


def test_a_lock_file_that_the_check_brings_up_to_date_is_kept(api, model):
    model.reply(calls(edit("needs.txt", "1", "2")), "Done.")
    checks = {"command": "cp needs.txt needs.lock; touch junk", "runner": "client"}
    run = serve(
        api, iterate(api, create(api, {"needs.txt": "a 1\n", "needs.lock": "a 1\n"}), "Use 2", "waiting", checks=checks)
    )
    assert (run["version"], files(api, run)) == (2, encoded({"needs.txt": "a 2\n", "needs.lock": "a 2\n"}))


def test_a_command_may_drop_entries_of_a_lock_file(api, model):
    model.reply(calls(shell("sed -i s/left/right/ package-lock.json")), "Done.")
    parent = create(api, {"package-lock.json": '{"packages": {"left": {}, "kept": {}}}\n'})
    assert serve(api, iterate(api, parent, "Upgrade", "waiting", workspace={}))["version"] == 2


def test_repairs_go_on_while_the_failure_changes(api, model):
    for number in range(6):
        model.reply(calls(("write", {"path": f"{number}.txt", "text": "a\n"})), "Fewer now.")
    run = report(api, iterate(api, create(api, SHOP), "Add types", "waiting", checks=UNITTEST), 0)
    for errors in (9, 8, 7, 6, 5, 5):
        run = report(api, run, 1, f"Found {errors} errors")
    assert (run["gate"]["kind"], run["checks"]["rounds"]) == ("checks_failed", 5)


def test_no_change_is_told_once_and_then_put_to_the_person(api, model):
    model.reply("It is a shop already.", "Nothing is needed.", calls(STORE), "Done.")
    run = iterate(api, create(api, SHOP), "Call it a shop", "waiting")
    assert run["gate"]["content"]["question"] == "No file was changed. The model says:\n\nNothing is needed."
    assert api.decide(run, text="I meant a store.")["version"] == 2
    assert "I meant a store." in model.requests[2].messages[-1]["content"]


def test_a_conversation_remembers_what_was_rejected_and_why(api, model):
    model.reply(calls(STORE), "Done.", "Yes.", "No.")
    parent = create(api, SHOP)
    run = iterate(api, parent, "Call it a store", "waiting", review=True, conversation="main")
    api.decide(run, "reject", feedback="Too American.")
    for key in ("main", "topic"):
        ask(api, parent, "Was it renamed?", conversation=key)
    assert ["Their reason: Too American." in request.text for request in model.requests[2:]] == [True, False]
    assert "Was it renamed?\nYour answer" not in model.requests[3].text


def test_a_rewind_goes_on_from_the_files_and_the_words_of_that_step(api, model):
    notes = [("write", {"path": f"{name}.txt", "text": f"{name}\n"}) for name in "abc"]
    model.reply(calls(*notes[:2]), calls(STORE), "Done.", calls(notes[2]), "Done again.")
    old = iterate(api, create(api, SHOP), "Add notes")
    new = rewind(api, old, titled(api, old, "Write a.txt"), text="Make it c.")
    assert (new["changes"]["added"], new["changes"]["modified"]) == (["a.txt", "c.txt"], [])
    assert (new["rewound_from_generation_id"], new["message"]) == (old["id"], "Done again.")
    assert old["changes"]["added"] == api.run(old)["changes"]["added"] == ["a.txt", "b.txt"]
    assert "was not made" in model.requests[3].tool_results[1] and "Make it c." in model.requests[3].text
    api.post(f"/api/generations/{old['id']}/rewind", {"step": 99}, expect=400)
    api.post(f"/api/generations/{old['parent_generation_id']}/rewind", {"step": 1}, expect=409)


def test_a_rejected_new_project_goes_on_by_a_rewind(api, model):
    script(model, design=DESIGN)
    old = api.decide(generate(api, "waiting", checks=UNITTEST), "reject")
    model.reset()
    model.reply(calls(("write", {"path": "a.txt", "text": "a\n"})), "Added.")
    new = report(api, report(api, rewind(api, old, api.steps(old)[-1], text="Add a.txt."), 0), 0)
    assert (new["version"], files(api, new)) == (1, files(api, old) | {"a.txt": b"a\n"})
    assert new["project_id"] == old["project_id"]
    # The project has its first version now.
    assert rewind(api, old, api.steps(old)[-1])["project_id"] != old["project_id"]
    api.delete(f"/api/runs/{old['id']}", expect=204)
    assert files(api, new)["a.txt"] == b"a\n"


@pytest.mark.parametrize("name", ["openai:scripted", PLAIN])
def test_a_change_may_draw_on_documents(api, model, name):
    batch = api.post("/api/batches", {"name": "Spec"}, expect=201)
    api.post(
        f"/api/batches/{batch['id']}/sources", {"title": "Brand", "text": "The shop is called Mercado."}, expect=201
    )
    model.reply(
        *[calls(("search", {"query": "shop"}), STORE), "Done."] if name != PLAIN else [change("README.md", "Shop", "A")]
    )
    iterate(api, create(api, SHOP), "Name the shop as the brand says", batch_id=batch["id"], model=name)
    assert "called Mercado" in model.requests[0].text
    assert name == PLAIN or "called Mercado" in model.requests[1].tool_results[0]


def test_a_full_prompt_says_which_files_it_no_longer_shows(api, model):
    paths = [f"jobs/group{n % 7}/job{n}.py" for n in range(60, 100)]
    model.reply(*(calls(*(("read", {"path": path}) for path in paths[at : at + 5])) for at in range(0, 40, 5)), "Yes.")
    ask(api, create(api, LARGE), "Is the fee right?")
    assert paths[0] in model.requests[-1].text.partition("no longer shown: ")[2].partition("\n")[0]


@pytest.mark.slow
def test_a_server_that_refuses_tools_gets_the_text_form(deploy, model):
    api = deploy().api()
    model.script(
        lambda request: Refusal(400, "It does not support tools") if request.tools else change("README.md", "Shop", "A")
    )
    assert iterate(api, create(api, SHOP), "Rename it")["version"] == 2
    assert "reply only with changes" in model.requests[-1].text and "CALL" not in model.requests[-1].text


@pytest.mark.slow
def test_the_shell_in_the_sandbox(deploy, model):
    api = deploy(LOOPWRIGHT_SANDBOX="bubblewrap").api()
    command = (
        "python3 -m unittest; cat .env; chmod +x prices.py; mkdir 'a b'; printf '\\0' > 'a b/-é'; mv note.txt n.txt; "
        "ln -s /etc/passwd link; ln prices.py twin.py; echo x > .env; exit 3"
    )
    model.reply(calls(shell(command), shell("touch late; sleep 9", timeout=1), ("test", {})), "Done.")
    parent = create(api, PRICES | {".env": "KEY=hunter2\n", "note.txt": "a\n"})
    run = iterate(api, parent, "Move note.txt to n.txt", checks=UNITTEST | {"runner": "sandbox"})
    first, late, tested = model.requests[1].tool_results
    assert "Exit code 3." in first and "hunter2" not in first and "not kept" in late and "It passes." in tested
    moved = [{"from": "note.txt", "to": "n.txt"}]
    assert run["changes"] == {
        "added": ["a b/-é", "twin.py"],
        "modified": ["prices.py"],
        "removed": [],
        "renamed": moved,
    }


def test_a_model_with_tools_takes_over_with_what_was_last_read(api, model):
    model.reply("READ huge.py:14401-14402", "READ jobs/group6/job97.py", Refusal(401), "Yes.")
    run = ask(api, create(api, LARGE), "Is the fee right?", "failed", model=PLAIN)
    assert api.control(run, "retry", model="openai:scripted", wait=60)["answer"] == "Yes."
    assert all(text in model.requests[-1].text for text in ("def archive_zebra():\n", LARGE["jobs/group6/job97.py"]))


def test_the_model_and_then_the_person_are_told_of_a_line_that_a_rewrite_leaves_out(api, model):
    text = "def pay(order):\n    audit(order)\n    log(order)\n    return order.total\n"
    model.reply(calls(("write", {"path": "pay.py", "text": text.replace("    audit(order)\n", "")})), "Done.")
    run = iterate(api, create(api, {"pay.py": text}), "Tidy up", "waiting")
    assert model.requests[1].tool_results == ["Done. With that, pay.py would lose line 2."]
    assert [loss["message"] for loss in run["gate"]["content"]["losses"]] == ["pay.py would lose line 2."]


def test_a_draft_with_too_many_files_to_format_says_so(api, model):
    folder = f"{'a' * 240}/" * 4
    model.reply(calls(shell(f"mkdir -p {folder}; cd {folder}; touch $(seq 110)")), "Done.")
    run = serve(api, iterate(api, create(api, SHOP), "Add notes", "waiting", workspace={"format": "true"}))
    assert titled(api, run, "Format")["output"] == "110 files are too many for one command line."

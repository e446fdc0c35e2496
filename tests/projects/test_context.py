"""What the model is shown of a project that does not fit, and what it is never shown."""

import re

import pytest

from engine.text.tokens import estimate_tokens
from projects.context.selection import select_context
from projects.edits.operations import Read
from tests.projects.client import PLAIN, create, encoded, files, iterate, read
from tests.projects.editing import SHOP, change, snapshot, whole


def filler(number):
    return "".join(f"def task_{number}_{n}(queue):\n    return queue.pop({n})\n\n\n" for n in range(60))


LARGE = {f"jobs/group{n % 7}/job{n}.py": filler(n) for n in range(120)} | {
    "billing/invoice.py": "from billing.rates import RATE\n\n\ndef overdue_fee(days):\n    return days * RATE\n",
    "billing/rates.py": "RATE = 3\n",
    "web/pay.py": "from billing import invoice\n",
    "mail/digest.py": '"""每周邮件摘要"""\n',
    "huge.py": "".join(map(filler, range(200, 260))) + "def archive_zebra():\n    return 1\n",
}
FEE = change("billing/invoice.py", "days * RATE", "days * RATE * 2")


@pytest.mark.parametrize(
    ("request_text", "first"),
    [
        ("Fix job17.py", "jobs/group3/job17.py"),
        ("Fix jobs.group3.job17", "jobs/group3/job17.py"),
        ("Make task_44_7 return None", "jobs/group2/job44.py"),
        ("Double the fees for overdue invoices", "billing/invoice.py"),
        ("修改邮件摘要", "mail/digest.py"),
    ],
)
def test_files_are_ranked_by_path_symbol_and_text(request_text, first):
    assert select_context(snapshot(LARGE), request_text, 6000).paths("whole")[0] == first


def test_the_first_line_of_a_request_outweighs_the_rest():
    project = snapshot(LARGE | {"shop/basket.py": "def total(): ...\n", "shop/coupon.py": "def total(): ...\n"})
    for first, second in (("basket", "coupon"), ("coupon", "basket")):
        context = select_context(project, f"Round the {first}\n\nAs is done for a {second}.", 6000)
        assert context.paths("whole")[:2] == [f"shop/{first}.py", f"shop/{second}.py"]


def test_a_named_function_is_shown_to_its_end_though_its_body_has_no_word_of_the_request():
    body = "def settle():\n" + "".join(f"    step({n})\n" for n in range(150))
    project = snapshot({"long.py": "".join(map(filler, range(5))) + body + "".join(map(filler, range(5, 10)))})
    assert any(body in part.text for part in select_context(project, "Make settle faster", 1500).parts)


def test_import_neighbours_come_along():
    assert set(select_context(snapshot(LARGE), "Change overdue_fee", 6000).paths("whole")[:3]) == {
        "billing/invoice.py",
        "billing/rates.py",
        "web/pay.py",
    }


@pytest.mark.parametrize("tokens", [0, 60, 300, 2000, 20_000])
def test_every_part_is_whole_or_says_what_it_is_and_all_fit(tokens):
    wanted = [Read("huge.py", (5, 9000)), Read("jobs/group0/job0.py")]
    context = select_context(snapshot(LARGE), "Change archive_zebra and the queue", tokens, wanted)
    for part in context.parts:
        lines = LARGE[part.path].splitlines(keepends=True)
        if part.kind != "outline":
            assert part.text == "".join(lines[part.lines[0] - 1 : part.lines[1]] if part.lines else lines)
    assert estimate_tokens(context.tree) + sum(part.tokens for part in context.parts) <= max(tokens, 10)
    assert "huge.py has 14402 lines" in context.notes[0]


def test_a_file_too_long_to_show_is_edited_from_its_best_lines(api, model):
    model.reply(change("huge.py", "    return 1", "    return 2"))
    run = iterate(api, create(api, LARGE), "Make archive_zebra return 2", model=PLAIN)
    assert re.search(r"huge.py \(only lines \d+-14402\)\n```\n[^`]*def archive_zebra", model.requests[0].text)
    assert "billing/invoice.py" in model.requests[0].text
    assert read(api, run, "huge.py").endswith(b"return 2\n")
    assert "of 125 files" in api.steps(run)[0]["omitted"][0]
    assert api.events(run, "context_selected")[0]["outlined"]


def test_the_model_must_read_a_file_before_it_rewrites_it(api, model):
    path = "jobs/group6/job97.py"
    rewrite = whole(path, LARGE[path] + "X = 1\n")
    model.reply(rewrite, f"READ {path}\nREAD nothing.py\nREAD jobs/", rewrite)
    run = iterate(api, create(api, LARGE), "Double the overdue fee")
    first, repair, after_reading = (request.text for request in model.requests)
    assert LARGE[path] not in first
    assert "have not seen all of it" in repair
    assert LARGE[path] in after_reading
    assert "There is no file nothing.py." in after_reading
    assert "jobs is a folder. It holds: group0/, group1/" in after_reading
    assert run["changes"]["modified"] == [path]


def test_a_model_that_only_reads_is_stopped(api, model):
    model.script(lambda request: f"READ huge.py:{request.number}-{request.number + 1}")
    error = iterate(api, create(api, LARGE), "Double the fee", "failed", model=PLAIN)["error"]
    assert error.endswith("only asks to see more, and there is no more to show.")
    assert "Now give the edits" in model.requests[-1].messages[-1]["content"]
    assert "You can look things up 10 times" in model.requests[0].text
    assert len(model.requests) == 14


def test_include_paths_come_first_even_in_a_small_context(api, model):
    model.reply(change("billing/rates.py", "nothing", "x"), FEE)
    parent = create(api, LARGE)
    iterate(api, parent, "Double the fee", include_paths=["mail/"], model="openai:small")
    assert all(LARGE["mail/digest.py"] in request.text for request in model.requests)
    body = {"parent_generation_id": parent["id"], "modification_prompt": "x", "include_paths": ["nope.py"]}
    assert "nope.py" in api.post("/api/generations/iterate", body, expect=400)["error"]["fields"]["include_paths"][0]


@pytest.mark.parametrize("base", [SHOP, LARGE], ids=["fits", "ranked"])
def test_secrets_are_kept_and_never_shown(api, model, base):
    secret = "hunter2"
    hidden = {
        ".env": f"PASSWORD={secret}\n",
        "deploy/Prod.ENV": f"PASSWORD={secret}\n",
        "certs/server.key": f"{secret}\n",
        "config/secrets.yaml": f"a: [{secret}\n",
        "notes.txt": f"-----BEGIN RSA PRIVATE KEY-----\n{secret * 9}\n",
        "keys.py": f"def {secret}():\n    return '{'AKIA' + 'Q7' * 8}'\n",
    }
    project = base | hidden | {".env.example": "PASSWORD=changeme\n"}
    reads = "".join(f"READ {path}\n" for path in hidden)
    model.reply(reads, "".join(change(path, "PASSWORD=x", "y") for path in hidden), whole("a.txt", "a\n"))
    run = iterate(api, create(api, project), "Change PASSWORD in .env.example and .env", include_paths=[".env"])
    assert files(api, run) == encoded(project | {"a.txt": "a\n"})
    assert len(model.requests) == 3
    assert not any(secret in request.text for request in model.requests)
    assert ".env (secret: not shown)" in model.requests[0].text
    assert "PASSWORD=changeme" in model.requests[0].text

"""A model reads every changed line, and its findings are on lines that exist."""

import base64
import json
import re

from projects.context.changes import listing_of
from projects.files.snapshot import File, Snapshot
from tests.projects.client import active_id, create, edit_by_hand
from tests.support.tools import calling

TAX = "def tax(net):\n    rate = 0.2\n    return net * rate\n"
TILL = "from tax import tax\n\nprint(tax(10))\n"


def finding(path, line, quote, severity="high"):
    return {"path": path, "line": line, "quote": quote, "severity": severity, "message": "It breaks."}


def found(*findings):
    return json.dumps({"findings": findings})


def review(api, version, expect=201, **fields):
    return api.post(f"/api/generations/{version['id']}/review", fields, expect=expect, wait=60)


def test_findings_are_put_on_their_lines_and_the_others_are_counted(api, model):
    first = create(api, {"tax.py": TAX, "till.py": TILL, ".env": "KEY=old-secret\n"})
    edits = {"tax.py": TAX.replace("(net)", "(net, rate)").replace("    rate = 0.2\n", ""), ".env": "KEY=new-secret\n"}
    second = edit_by_hand(api, first, edits)
    reply = found(
        finding("tax.py", 1, "def tax(net, rate):", "low"),
        finding("till.py", 40, "print(tax(10))"),
        finding("tax.py", 2, "rate = 0.2"),
        finding(".env", 1, "KEY="),
    )
    model.reply(calling(("read", {"path": "till.py"})), reply, reply)
    run = review(api, second, focus="Callers")
    assert run["findings"] == [
        finding("till.py", 3, "print(tax(10))"),
        finding("tax.py", 1, "def tax(net, rate):", "low"),
    ]
    assert "does not exist: 2 findings" in run["answer"] and "Not reviewed: `.env` (secret)" in run["answer"]
    opening, after_reading, repair = (request.text for request in model.requests)
    assert (
        "-|def tax(net):\n-|    rate = 0.2\n+1|def tax(net, rate):\n 2|    return" in opening and "Callers" in opening
    )
    assert "print(tax(10))" in after_reading and "No line of tax.py now holds" in repair and "-secret" not in repair
    assert (run["version"], active_id(api, first)) == (None, second["id"])


def test_a_long_diff_is_read_to_its_end(api, model):
    lines = [f"value_{number} = compute({number}, 'some more words to fill the line')\n" for number in range(2500)]
    version = create(api, {"long.py": "".join(lines), "tax.py": TAX})

    def first_line(request):
        number, text = re.search(r"^\+(\d+)\|(.*)", request.text, re.MULTILINE).groups()
        return found(finding("long.py", int(number), text))

    model.script(first_line)
    run = review(api, version, base={"long.py": base64.b64encode(b"").decode()})
    shown = [int(number) for request in model.requests for number in re.findall(r"(?m)^\+(\d+)\|", request.text)]
    assert sorted(shown) == list(range(1, 2501)) and len(run["findings"]) == len(model.requests) > 1


def test_a_review_of_nothing_is_refused(local_api):
    first = create(local_api, {"tax.py": TAX})
    second = edit_by_hand(local_api, first, {".env": "KEY=1\n"})
    assert ".env (secret)" in review(local_api, second, 409)["error"]["message"]
    assert "no file differs" in review(local_api, first, 409, against=first["id"])["error"]["message"]
    for base in ({"tax.py": "not base64!"}, {"../tax.py": None}):
        review(local_api, first, 400, base=base)


def test_a_listing_has_no_password_untracked_text_or_change_of_line_ends():
    before = Snapshot.of({"db.py": File(b'a = 1\r\nURL = "postgres://me:hunter22@db/x"\r\n')})
    after = Snapshot.of({"db.py": File(b"a = 1\nURL = None\n"), "diary.txt": File(b"Dear diary\n")})
    listing = listing_of(before, after, {"diary.txt"}, 1000)
    assert " 1|a = 1\n-|URL" in listing.parts[0] and "hunter22" not in listing.parts[0]
    assert listing.left_out == {"diary.txt": "untracked"} and "Dear" not in listing.parts[0]

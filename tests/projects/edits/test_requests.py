"""GREP, ASK and RUN, and what a model says beside its edits."""

import json

import pytest

from projects.edits.operations import Grep, Question, Read, RunCommand
from projects.edits.reply import lookups_in, read_reply
from tests.projects.editing import SHOP, change, edited, whole

EDIT = change("README.md", "Shop", "Store")
SCRIPT = "python - <<'EOF'\nimport shop\n\nprint(\"it's\")\nEOF"


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        ("GREP slug(", [Grep("slug(")]),
        ("Let me look.\n\n- GREP `def total`\n- READ shop/util.py", [Grep("def total"), Read("shop/util.py")]),
        ('**GREP** "a b"\n`GREP c`\nGREP: *args\nGREP "a" in "b"', [*map(Grep, ["a b", "c", "*args", '"a" in "b"'])]),
        ("```\nGREP TAX\n\nGREP TAX\nRUN ls\n```", [Grep("TAX"), RunCommand("ls")]),
        ("ASK Which one?\n- cart\n- util\n\nThanks.", [Question("Which one?\n- cart\n- util")]),
        ("**ASK:** Which one?\nGREP a", [Question("Which one?"), Grep("a")]),
        ("RUN `pytest -k 'a or b'`", [RunCommand("pytest -k 'a or b'")]),
        ('RUN python -c "\nprint(1)\n"\nThen I will edit.', [RunCommand('python -c "\nprint(1)\n"')]),
        ("RUN make \\\n  test\nRUN ls", [RunCommand("make \\\n  test"), RunCommand("ls")]),
        (f"RUN {SCRIPT}\nThat's all.", [RunCommand(SCRIPT)]),
        (f"RUN\n```sh\n{SCRIPT}\n```", [RunCommand(SCRIPT)]),
        (f"```bash\nRUN {SCRIPT}\n```", [RunCommand(SCRIPT)]),
        ("<think>\nGREP a\n</think>GREP b", [Grep("b")]),
        ("Run the tests.\nAsk me anything.\ngrep -r slug\nRUNNING late\nGREP\nYou can RUN it.", []),
        ("ASK Name the file.", [Question("Name the file.")]),
        ("There are two prices.\nASK is the seller's.\n\n- **ASK**: the lowest offer.", []),
        ("Set:\n```\nASK = 3\n```\nOr query:\n\nASK { ?s ?p ?o }", []),
        ("1. `FROM a` is the base.\n2. `RUN make` builds it.\n3. **RUN ls** lists `a`.", []),
        ("For example:\n```dockerfile\nRUN make\n```\nIn full:\n```\nFROM a\nRUN make\n```", []),
    ],
)
def test_requests(reply, requests):
    assert read_reply(reply, SHOP).operations == lookups_in(reply, SHOP) == requests


def test_the_words_inside_a_file_are_its_text():
    text = "RUN make\nASK me\nGREP it\n"
    assert edited({}, whole("Dockerfile", text)) == {"Dockerfile": text.encode()}


@pytest.mark.parametrize("sample", ["```\nRUN make\n```", "    RUN make", "- `RUN make`", "```\nASK Go on?\n```"])
def test_what_an_answer_quotes_is_no_request(sample):
    assert lookups_in(f"Add this:\n\n{sample}\n", SHOP) == [] != lookups_in(f"\n{sample}\n", SHOP)


def test_a_remark_that_starts_with_ask_holds_up_no_edit():
    assert read_reply(f"ASK prices are rounded now.\n{EDIT}", SHOP) == (
        read_reply(EDIT, SHOP).operations,
        "ASK prices are rounded now.",
    )


def test_an_answer_with_samples_is_never_refused():
    assert lookups_in("shop/util.py\n```\n<<<<<<< SEARCH\nGREP a\n", SHOP) == []
    assert lookups_in("READ shop/util.py and shop/cart.py closely.", SHOP) == []


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (EDIT, ""),
        (json.dumps({"files": {"a.txt": "b"}}), ""),
        (f"<think>Hm.</think>Renamed it.\n\n{EDIT}\nDELETE shop/util.py\n\nDone.", "Renamed it.\n\nDone."),
        (f"{EDIT}Try it:\n```sh\nmake\n```", "Try it:\n```sh\nmake\n```"),
        (f"````markdown\nRenamed it.\n{EDIT}````", "Renamed it."),
        ("It is in:\n- shop/util.py\n- shop/cart.py", "It is in:\n- shop/util.py\n- shop/cart.py"),
        ("I need more.\nGREP slug", "I need more."),
    ],
)
def test_what_is_said_beside_the_edits(reply, said):
    assert read_reply(reply, SHOP).said == said

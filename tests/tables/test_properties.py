"""After any edits and kills a table equals a fresh run, and no cell that nothing touched was asked for again."""

import random
import re
from itertools import count

import pytest

from tests.support.model_server import Answer
from tests.support.research import add_text, new_batch
from tests.support.tables import Table, filler, questions_in

TOPICS = ("Law", "Fee", "Term")
MODELS = (None, None, "openai:small")  # The long source takes the small one several parts.


class Person:
    """Edits at random, and keeps its own account of which cells that touches, as (title, column)."""

    def __init__(self, api, rng):
        self.api, self.rng, self.numbers = api, rng, count(1)
        self.batch = new_batch(api, {f"S{next(self.numbers)}": self.text() for _ in range(6)})
        self.columns, self.pins, self.touched = {}, {}, set()
        for name in "abc":
            self.columns[name] = self.column(name)
        self.table = Table(api, *self.columns.values(), batch_id=self.batch["id"])

    def text(self):
        facts = [f"{topic}: {self.rng.randrange(3)} units." for topic in TOPICS if self.rng.random() < 0.8]
        padding = "\n\n" + "Nothing here is of any use. " * (80 if self.rng.random() < 0.2 else 1) + "\n\n"
        return padding.join(["Start.", *facts])

    def column(self, name):
        """It names only columns earlier in the alphabet, and its question holds its own name."""
        named = [f" {{{other}}}" for other in self.columns if other < name and self.rng.random() < 0.5]
        ask = f"{self.rng.choice(TOPICS)}? <{name}>{''.join(named)}"
        return {"name": name, "ask": ask, "type": self.rng.choice(["text", "number"]), "model": self.rng.choice(MODELS)}

    def naming(self, name):
        return {other for other, column in self.columns.items() if f"{{{name}}}" in column["ask"]}

    def touch(self, titles, names):
        for name in names:
            self.touched |= {(title, name) for title in titles}
            self.touch(titles, self.naming(name))

    def edit(self):
        rng, table = self.rng, self.table
        rows = table.rows()
        row, name, titles = rng.choice(rows), rng.choice(list(self.columns)), [row["title"] for row in rows]
        match rng.choice(["column", "column", "drop", "pin", "unpin", "replace", "add"]):
            case "column":
                name = rng.choice("abcde")
                self.columns[name] = self.column(name)
                self.touch(titles, [name])
                table.edit(*self.columns.values(), wait=0)
            case "drop" if len(self.columns) > 1 and not self.naming(name):
                del self.columns[name]
                self.pins = {place: value for place, value in self.pins.items() if place[1] != name}
                table.edit(*self.columns.values(), wait=0)
            case "pin":
                value = table.pin(row["id"], cells={name: rng.randrange(3)})["cells"][name]["value"]
                self.pins[row["id"], name] = value
                self.touch([row["title"]], self.naming(name))
            case "unpin" if self.pins:
                number, name = rng.choice(list(self.pins))
                del self.pins[number, name]
                self.touch([table.pin(number, unpin=[name])["title"]], [name])
            case "replace":
                self.api.put(f"/api/sources/{row['source_id']}", {"text": self.text()})
                self.touch([row["title"]], self.columns)
                table.post("refresh", wait=0)
            case "add":
                self.touch(
                    [add_text(self.api, self.batch, f"S{next(self.numbers)}", self.text())["title"]], self.columns
                )
                table.post("refresh", wait=0)


def asked_in(requests):
    return {
        (re.search(r"Source: (S\d+)", request.text)[1], re.search(r"<(\w)>", rest)[1])
        for request in requests
        for _, _, rest, _ in questions_in(request)
    }


def current(rows):
    cells = ((row["title"], name, cell) for row in rows for name, cell in row["cells"].items())
    return {(title, name) for title, name, cell in cells if cell["status"] in ("found", "absent") or cell["pinned"]}


def unpinned(table):
    cells = ((row["title"], name, cell) for row in table.rows() for name, cell in row["cells"].items())
    return {(title, name): (c["status"], c["value"], c["citations"]) for title, name, c in cells if not c["pinned"]}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_after_edits_and_kills_it_equals_a_fresh_run(deploy, model, seed):
    delays, server, rounds = random.Random(seed), deploy(), 16
    model.script(lambda request: Answer(filler(request), delay=delays.choice([0, 0, 0.02, 0.1])))
    person = Person(server.api(), random.Random(seed))
    table, calls = person.table, 0
    for number in range(rounds):
        person.touched, before = set(), len(model.requests)
        for _ in range(person.rng.randint(1, 4)):
            person.edit()
        if number % 4 == 1:
            kept = current(table.rows())
            server.kill()
            killed = len(model.requests)
            server.start()
            table.settle()
            assert not asked_in(model.requests[killed:]) & kept
        table.settle()
        assert asked_in(model.requests[before:]) <= person.touched
        calls += len(model.requests) - before
    assert calls > rounds

    cells = {(row["id"], name): cell for row in table.rows() for name, cell in row["cells"].items()}
    assert {place: cell["value"] for place, cell in cells.items() if cell["pinned"]} == person.pins
    # A pinned value may be of a type that its column has since given up, so the fresh table takes it the same way.
    as_given = [column | {"type": "text"} for column in person.columns.values()]
    fresh, titles = (
        Table(person.api, *as_given, batch_id=person.batch["id"]),
        {r["id"]: r["title"] for r in table.rows()},
    )
    numbers = {row["title"]: row["id"] for row in fresh.rows()}
    for (row, name), value in person.pins.items():
        fresh.pin(numbers[titles[row]], cells={name: value})
    fresh.edit(*person.columns.values())
    fresh.post("rerun", columns=list(person.columns))
    assert unpinned(table) == unpinned(fresh.settle())
    assert {status for status, _, _ in unpinned(table).values()} <= {"found", "absent"}

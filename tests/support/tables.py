"""A model that fills tables, and a table as a test uses it.

A document's lines read "Topic: fact." A question's first word is its topic, and the rest is repeated after the fact.
"""

import re

from tests.support.research import new_batch

OPENING = "You fill in one row of a table"
_QUESTION = re.compile(r"^(\d+)\. (\w+)\??(.*)\n   Form: (.*)", re.MULTILINE)
SOURCES = {
    "Lease": "Law: Spain.\n\nFee: 1200 euros a month.\n\nRenews: yes.",
    "Loan": "Law: Peru.\n\nFee: 40 dollars.",
    "Memo": "Nothing was agreed.",
}
LAW, FEE = {"name": "Law", "ask": "Law?"}, {"name": "Fee", "ask": "Fee?", "type": "number"}


def questions_in(request):
    """Each as (number, topic, the rest, form)."""
    return _QUESTION.findall(request.text.partition("\nQuestions:\n")[2])


def filler(request):
    document, answers = request.text.partition("\nQuestions:\n")[0], []
    for number, topic, rest, form in questions_in(request):
        found = re.search(rf"^(?:\[cite:(\d+)\] )?{topic}: (.+?)\.?$", document, re.MULTILINE)
        value = found and (found[2] + rest if form == "text" else found[2].split()[0])
        answers.append({"question": int(number), "cite": [int(found[1])] if found and found[1] else [], "value": value})
    return {"answers": answers}


class Table:
    def __init__(self, api, *columns, sources=SOURCES, wait=60, **fields):
        if "rows" not in fields and "batch_id" not in fields:
            fields["batch_id"] = new_batch(api, sources)["id"]
        self.api, self.data = api, api.post("/api/tables", {"columns": columns, **fields}, wait=wait)
        self.path = f"/api/tables/{self.data['id']}"

    def __getitem__(self, name):
        return self.data[name]

    def settle(self, status="completed"):
        self.data = self.api.settle(self.data, status)
        return self

    def rows(self, query=""):
        return self.api.all(f"{self.path}/rows{query}")

    def column(self, name, field="value"):
        return [row["cells"][name][field] for row in self.rows()]

    def edit(self, *columns, wait=60, **fields):
        expect = fields.pop("expect", None)
        body = {"revision": self["revision"], "columns": columns, **fields}
        answer = self.api.patch(self.path, body, wait=wait, expect=expect)
        self.data = self.data if expect else answer
        return answer

    def post(self, action, wait=60, **body):
        self.data = self.api.post(f"{self.path}/{action}", body, wait=wait)
        return self.data

    def pin(self, row, **body):
        return self.api.patch(f"{self.path}/rows/{row}", body)

    def export(self, extension):
        return self.api.http.get(f"{self.path}/export.{extension}").raise_for_status()

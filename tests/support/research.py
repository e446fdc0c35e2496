"""A scripted researcher, and a session as a test drives it."""

import re
import threading
import zlib

from tests.support.model_server import Answer

SOURCES = {
    "Nile": "The Nile is 6,650 km long. The Nile floods every summer. Its delta feeds Egypt.",
    "Rhine": "The Rhine carries barges to Rotterdam. The Rhine rises in Switzerland.",
    "Bread": "Sourdough needs flour, water and patience.",
}
# With these a batch is too long to be shown whole, and has too many short sources for those to be.
BULK = {"Bulk": "lorem ipsum dolor " * 4800} | {f"Slip {letter}": f"Lorem {letter}." for letter in "uvwxyz"}
PLAN = [
    {"step_id": 1, "goal": "Nile length"},
    {"step_id": 2, "goal": "Rhine barges"},
    {"step_id": 3, "goal": "Nile delta", "depends_on": [1]},
]
KINDS = {
    "You plan research": "plan",
    "You fill in one row": "row",
    "You check claims": "check",
    "You mend claims": "mend",
    "You are the answerer": "answer",
    "You rewrite a selected part": "suggest",
}


def asked(request):
    """A step's goal, or else the kind of call."""
    if goal := re.search(r"^Goal of this step: (.*)", request.text, re.MULTILINE):
        return goal[1]
    return next((kind for start, kind in KINDS.items() if request.text.startswith(start)), "report")


def claims_of(request):
    """Of a check or a mending: each claim's text by its number."""
    return {int(number): text for number, text in re.findall(r"^Claim (\d+): (.*)", request.text, re.MULTILINE)}


def number_of(request, words):
    """Of the sentence in the prompt that holds these words."""
    return int(re.search(rf"^\[cite:(\d+)\] .*{re.escape(words)}", request.text, re.MULTILINE)[1])


def verdicts(request, judge=lambda text: ("supported", "The quote says so.")):
    judged = ((number, *judge(text)) for number, text in claims_of(request).items())
    return {"verdicts": [{"claim": number, "support": support, "reason": why} for number, support, why in judged]}


def researcher(request):
    """Answers by the prompt alone. Its findings change with everything in it, except "!" and the list of sources."""
    what = asked(request)
    if what == "plan":
        return {"steps": [{"depends_on": [], **step} for step in PLAN]}
    if what == "report":
        return "# Rivers\n\n" + " ".join(re.findall(r"^- (.*)", request.messages[1]["content"], re.MULTILINE))
    if what == "check":
        return verdicts(request)
    if what in ("mend", "answer", "suggest"):
        return {"mend": {"mends": []}, "answer": "It is so. [cite:1]", "suggest": "In other words"}[what]
    # In letters, as a figure that is in no quote would be flagged.
    text = re.sub(r"^The sources:\n(.+\n)+", "", request.text, flags=re.MULTILINE)
    fingerprint = str(zlib.crc32(text.replace("!", "").encode())).translate(
        dict(zip(range(48, 58), "abcdefghij", strict=True))
    )
    return {"claims": [{"text": f"On {what.rstrip('!')}, fact {fingerprint}.", "evidence": [1]}]}


def new_batch(api, sources=SOURCES):
    batch = api.post("/api/batches", {"name": "Rivers"}, expect=201)
    for title, text in sources.items():
        add_text(api, batch, title, text)
    return batch


def add_text(api, batch, title, text):
    return api.post(f"/api/batches/{batch['id']}/sources", {"title": title, "text": text}, expect=201)


class Research:
    def __init__(self, api, model, /, *, batch=None, wait=60, **fields):
        self.api, self.model, self.batch = api, model, batch or new_batch(api)
        self._counted = len(model.requests)
        body = {"batch_id": self.batch["id"], "question": "How do the rivers compare?", "plan": PLAN} | fields
        self.started = api.post("/api/research", body, expect=201, wait=wait)
        self.path = f"/api/research/{self.started['id']}"

    def get(self):
        return self.api.get(self.path)

    def settle(self, status="completed"):
        return self.api.settle(self.started, status)

    def step(self, step_id):
        return next(step for step in self.get()["steps"] if step["step_id"] == step_id)

    def edit(self, step_id, *, expect=200, wait=60, **fields):
        body = {"revision": self.get()["revision"]} | fields
        return self.api.patch(f"{self.path}/steps/{step_id}", body, expect=expect, wait=wait)

    def post(self, route, *, expect=200, wait=60, **fields):
        return self.api.post(f"{self.path}/{route}", fields, expect=expect, wait=wait)

    def events(self, *types):
        return self.api.events(self.started, *types)

    def calls(self):
        """What the model was asked since the last look, sorted."""
        requests, self._counted = self.model.requests[self._counted :], len(self.model.requests)
        return sorted(map(asked, requests))


def assert_exact(api, cell):
    """Every marker of a step or report has a citation, and every citation is its source's own text."""
    markers = set(map(int, re.findall(r"\[(\d+)\]", cell.get("content") or cell["findings"])))
    assert markers == {citation["marker"] for citation in cell["citations"]}
    for citation in cell["citations"]:
        text = api.get(f"/api/sources/{citation['source_id']}")["text"]
        assert text[citation["start"] : citation["end"]] == citation["quote"]


def hold_calls(model):
    """The model answers nothing until the event is set."""
    hold = threading.Event()
    model.script(lambda request: Answer(researcher(request), hold=hold))
    return hold

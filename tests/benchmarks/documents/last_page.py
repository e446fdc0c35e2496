"""Whether a fact deep in a real PDF reaches a plan's and a flow's prompts and is cited, with the built-in embedder.

python -m tests.benchmarks.documents.last_page FILE.pdf "QUESTION" "WORDS OF THE ANSWER"
"""

import argparse
import re
import tempfile
from pathlib import Path

from tests.support import flows, planning
from tests.support.deployment import Deployment
from tests.support.model_server import ModelServer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdf", type=Path)
    parser.add_argument("question")
    parser.add_argument("words")
    options = parser.parse_args()

    def mark_in(request):
        found = re.search(rf"^(\[cite:\d+\]) .*{re.escape(options.words)}", request.text, re.MULTILINE)
        return found[1] if found else ""

    def reply(request):
        return planning.verdict() if request.text.startswith("You are the verifier") else f"So {mark_in(request)}."

    def report(kind, citations):
        print(
            f"{kind}: in {sum(bool(mark_in(request)) for request in model.requests)} of {len(model.requests)} prompts"
        )
        for citation in citations:
            exact = "exact" if text[citation["start"] : citation["end"]] == citation["quote"] else "NOT EXACT"
            print(f"  Page {citation['page']} of {source['pages']}, {exact}: {citation['quote']}")
        model.reset()
        model.script(reply)

    model = ModelServer()
    model.start()
    model.script(reply)
    with tempfile.TemporaryDirectory() as home:
        server = Deployment(home, "", model.url, DJANGO_SETTINGS_MODULE="config.settings", LOOPWRIGHT_EMBEDDINGS="")
        server.token = server.new_token("benchmark")
        try:
            api = server.start().api()
            batch = api.post("/api/batches", {"name": options.pdf.name})["id"]
            source = api.post(
                f"/api/batches/{batch}/sources", files={"file": (options.pdf.name, options.pdf.read_bytes())}
            )
            text = api.get(f"/api/sources/{source['id']}")["text"]
            report("A plan", planning.start(api, goal=options.question, batch_id=batch, wait=270)["citations"])
            session = flows.play(api, flows.straight(2), topic=options.question, batch_id=batch)
            report("A flow", flows.messages(api, session)[-1]["citations"])
        finally:
            server.stop()
            model.stop()


if __name__ == "__main__":
    main()

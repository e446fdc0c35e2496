"""How often a step's first prompt holds the passage that defines what its goal is about.

python -m tests.benchmarks.documents.research_reading /usr/share/doc/python3.11/html

The whole Python 3.11 manual is one batch, on a real server, and the scripted model has a context of 32,000 tokens.
`research_goals.json` gives each goal with its page and some words of the definition, which the prompt must hold.
"""

import argparse
import io
import json
import os
import re
import statistics
import tempfile
import zipfile
from html import unescape
from pathlib import Path

from engine.text.tokens import estimate_tokens
from tests.benchmarks.documents.search import prepared
from tests.support.deployment import Deployment
from tests.support.model_server import ModelServer
from tests.support.research import Research, asked

GOALS = json.loads(Path(__file__).with_name("research_goals.json").read_bytes())


def letters(text):
    """Without marks, Markdown and space."""
    return re.sub(r"\[cite:\d+\]|[\W_]", "", text)


def check_labels(folder):
    for goal, page, words in (row for rows in GOALS.values() for row in rows):
        text = unescape(re.sub("<[^>]*>", "", (folder / f"{page}.html").read_text("utf-8")))
        assert letters(words) in letters(text), goal


def manual(api, folder):
    """A batch that an earlier run left in `--home` is used again."""
    batch = next((batch for batch in api.all("/api/batches") if batch["name"] == "Whole"), None)
    if batch is None:
        file, batch = io.BytesIO(), api.post("/api/batches", {"name": "Being added"})
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for page in sorted(folder.rglob("*.html")):
                archive.write(page, page.relative_to(folder))
        api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("manual.zip", file.getvalue())}, timeout=3000)
        api.patch(f"/api/batches/{batch['id']}", {"name": "Whole"})
    return prepared(api, batch)


def measure(api, model, batch):
    print(f"{batch['source_count']} pages, {batch['characters']:,} characters")
    for earlier in api.all("/api/research"):
        api.delete(f"/api/runs/{earlier['id']}")
    for kind, rows in GOALS.items():
        model.reset()
        model.script(lambda request: {"claims": []})
        plan = [{"step_id": number, "goal": goal} for number, (goal, _, _) in enumerate(rows)]
        research = Research(api, model, batch=batch, question="How does Python do it?", plan=plan, wait=0)
        api.get(research.path, params={"wait": 600}, timeout=660)
        prompts = {asked(request): request.text for request in model.requests}
        missed = [goal for goal, _, words in rows if letters(words) not in letters(prompts.get(goal, ""))]
        seconds = statistics.median(log["duration_ms"] for log in api.steps(research.started)[1:]) / 1000
        size = statistics.median(map(estimate_tokens, prompts.values()))
        print(f"{kind}: {len(rows) - len(missed)} of {len(rows)}, in a median prompt of {size:,.0f} tokens")
        print(
            f"  A step took {seconds:.1f} s (median), four at a time, at a load of {os.getloadavg()[0]:.1f}", flush=True
        )
        print("".join(f"  Missed: {goal}\n" for goal in missed), end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the manual as HTML, from Debian's python3.11-doc")
    parser.add_argument("--embeddings", default="", help="as LOOPWRIGHT_EMBEDDINGS")
    parser.add_argument("--home", help="a data folder to keep, so that the next run need not index again")
    options = parser.parse_args()
    check_labels(options.folder)
    model = ModelServer()
    model.start()
    with tempfile.TemporaryDirectory() as home:
        variables = {"DJANGO_SETTINGS_MODULE": "config.settings", "LOOPWRIGHT_EMBEDDINGS": options.embeddings}
        server = Deployment(options.home or home, "", model.url, **variables)
        server.token = server.new_token("benchmark")
        try:
            api = server.start().api()
            measure(api, model, manual(api, options.folder))
        finally:
            server.stop()
            model.stop()


if __name__ == "__main__":
    main()

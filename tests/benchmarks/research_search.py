"""Recall and speed of the search route, on a real server.

python -m tests.benchmarks.research_search --xquad xquad.en.json xquad.zh.json --html FOLDER
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.deployment import Deployment


def search(api, batch, query):
    return api.get(f"/api/batches/{batch['id']}/search", params={"q": query, "limit": 5})["results"]


def recall(api, path):
    """Each article is one source. A question counts if one of five passages holds its answer, at the labelled place."""
    batch, questions = api.post("/api/batches", {"name": path.name}), []
    for article in json.loads(path.read_bytes())["data"]:
        text = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        source = api.post(f"/api/batches/{batch['id']}/sources", {"text": text})
        offset = 0
        for paragraph in article["paragraphs"]:
            for question in paragraph["qas"]:
                answer = question["answers"][0]
                start = offset + answer["answer_start"]
                questions.append((question["question"], source["id"], start, start + len(answer["text"].rstrip())))
            offset += len(paragraph["context"]) + 2
    hits = sum(
        any(p["source_id"] == source_id and p["start"] <= start and end <= p["end"] for p in search(api, batch, query))
        for query, source_id, start, end in questions
    )
    print(f"{path.name}: recall at 5 is {hits / len(questions):.3f} ({hits:,} of {len(questions):,})")


def speed(api, folder):
    """The folder's pages are one batch, and each fifth page's title is made into a question."""
    batch, started = api.post("/api/batches", {"name": folder.name}), time.perf_counter()
    sources = [
        api.post(f"/api/batches/{batch['id']}/sources", files={"file": (page.name, page.read_bytes())})
        for page in sorted(folder.glob("*.html"))
    ]
    characters = sum(source["characters"] for source in sources)
    print(f"{len(sources):,} pages, {characters:,} characters: added in {time.perf_counter() - started:.0f} s")
    times = []
    for source in [sources[0], *sources[::5]]:
        started = time.perf_counter()
        search(api, batch, f"What does the manual say about {source['title']}, and how is it used?")
        times.append((time.perf_counter() - started) * 1000)
    first, *rest = times
    print(f"The first search, which builds the index: {first / 1000:.1f} s")
    p95 = statistics.quantiles(rest, n=20)[-1]
    print(f"{len(rest)} more: median {statistics.median(rest):.0f} ms, p95 {p95:.0f} ms, slowest {max(rest):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description="Recall and speed of the search route.")
    parser.add_argument("--xquad", type=Path, nargs="*", default=[], help="XQuAD files, in any language")
    parser.add_argument("--html", type=Path, help="a folder of HTML pages, such as the PostgreSQL manual")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        deployment = Deployment(
            home, "", "", DJANGO_SETTINGS_MODULE="config.settings", OPENAI_BASE_URL="", ANTHROPIC_BASE_URL=""
        )
        api = deployment.api(deployment.new_token("benchmark"))
        try:
            deployment.start()
            for path in options.xquad:
                recall(api, path)
            if options.html:
                speed(api, options.html)
        finally:
            deployment.stop()


if __name__ == "__main__":
    main()

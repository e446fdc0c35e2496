"""Quality, speed and memory of search, through the API of a real server on SQLite. Linux only.

python -m tests.benchmarks.documents.search --cranfield cranfield.json --xquad xquad.en.json xquad.zh.json
python -m tests.benchmarks.documents.search --html FOLDER --notes
python -m tests.benchmarks.documents.search --python FOLDER
"""

import argparse
import io
import json
import math
import os
import random
import sqlite3
import statistics
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from tests.benchmarks.rig import NO_MODEL, cpu_seconds, status_of
from tests.support.deployment import Deployment
from tests.support.research import add_text

LARGE_SOURCE = 3_000_000  # Characters.
# Not yet indexed, as after an upgrade.
ADD_NOTES = """
import json
owner, notes = User.objects.get(username="benchmark"), []
for title, content in json.load(open("notes.json")):
    notes.append(Note(owner=owner, title=title, content=content))
Note.objects.bulk_create(notes)
"""
# What research would show for each goal.
EVIDENCE = """
import json
from knowledge.search.stored import Search
batch_id, goals = json.load(open("goals.json"))
search = Search(Source.objects.filter(batch_id=batch_id))
print(json.dumps({goal: [passage.section for passage in search.relevant(goal)] for goal in goals}))
"""


def search(api, batch, query, limit=5):
    return api.get(f"/api/batches/{batch['id']}/search", params={"q": query, "limit": limit})["results"]


def prepared(api, batch):
    """Waits for search by meaning, and gives the batch."""
    while not next(row for row in api.all("/api/batches") if row["id"] == batch["id"])["indexed"]:
        time.sleep(1)
    batch = api.get(f"/api/batches/{batch['id']}")
    assert not (batch["search"]["embedder"] and batch["search"]["notice"]), batch["search"]
    return batch


def ndcg(api, path):
    """Each abstract is one source, and ranks as its best passage does. Relevance is yes or no."""
    data, batch, gains = json.loads(path.read_bytes()), api.post("/api/batches", {"name": path.name}), []
    numbers = {add_text(api, batch, "", text)["id"]: int(n) for n, text in data["documents"].items() if text.strip()}
    prepared(api, batch)
    for query in data["queries"]:
        found = list(dict.fromkeys(numbers[row["source_id"]] for row in search(api, batch, query["text"], 30)))[:10]
        gain = sum(1 / math.log2(rank + 2) for rank, number in enumerate(found) if number in query["relevant"])
        gains.append(gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(query["relevant"]), 10))))
    print(f"{path.name}: nDCG at 10 is {statistics.mean(gains):.3f} ({len(gains)} queries, {len(numbers):,} sources)")


def recall(api, path):
    """Each article is one source. A question counts if one of five passages holds its answer, at the labelled place."""
    batch, questions = api.post("/api/batches", {"name": path.name}), []
    for article in json.loads(path.read_bytes())["data"]:
        source = add_text(api, batch, "", "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"]))
        offset = 0
        for paragraph in article["paragraphs"]:
            for question in paragraph["qas"]:
                answer = question["answers"][0]
                start = offset + answer["answer_start"]
                questions.append((question["question"], source["id"], start, start + len(answer["text"].rstrip())))
            offset += len(paragraph["context"]) + 2
    prepared(api, batch)
    hits = sum(
        any(p["source_id"] == source_id and p["start"] <= start and end <= p["end"] for p in search(api, batch, query))
        for query, source_id, start, end in questions
    )
    print(f"{path.name}: recall at 5 is {hits / len(questions):.3f} ({hits:,} of {len(questions):,})")


def paraphrases(server, folder):
    """Questions in other words than three pages of Python's manual, and unrelated ones. They are model-labelled."""
    api = server.api()
    batch = api.post("/api/batches", {"name": "Python"})
    for name in ("asyncio-task.html", "multiprocessing.html", "signal.html"):
        api.post(f"/api/batches/{batch['id']}/sources", files={"file": (name, (folder / name).read_bytes())})
    prepared(api, batch)

    def place(sections, wanted):
        endings = tuple(f".{name}" for name in wanted)
        return next((rank for rank, section in enumerate(sections, 1) if f".{section}".endswith(endings)), None)

    for name, part in json.loads(Path(__file__).with_name("paraphrases.json").read_bytes()).items():
        asked, unrelated = part["paraphrases"], part["unrelated"]
        (server.home / "goals.json").write_text(json.dumps([batch["id"], [*asked, *unrelated]]))
        shown = json.loads(server.run("shell", "-c", EVIDENCE).stdout.splitlines()[-1])
        ranks = [place([row["section"] for row in search(api, batch, query, 10)], asked[query]) for query in asked]
        print(f"{name}: {sum(map(bool, ranks))} of {len(asked)} answers are in the first 10 results, at {ranks}")
        print(f"  {sum(bool(place(shown[query], asked[query])) for query in asked)} are in a prompt's 12 passages")
        print(f"  {sum(bool(shown[query]) for query in unrelated)} of {len(unrelated)} unrelated queries get evidence")


def timed(server, call):
    """Milliseconds on the clock, and of the server's CPU."""
    started, used = time.perf_counter(), cpu_seconds(server.processes[0])
    call()
    return (time.perf_counter() - started) * 1000, (cpu_seconds(server.processes[0]) - used) * 1000


def time_searches(server, batch, queries):
    api = server.restart().api()
    (first, first_cpu), *rest = (timed(server, lambda q=query: search(api, batch, q)) for query in queries)
    times, cpu = [clock for clock, _ in rest], statistics.mean(cpu for _, cpu in rest)
    print(f"  The first search after a restart: {first:.0f} ms ({first_cpu:.0f} ms of CPU)")
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"  {len(rest)} more: median {statistics.median(times):.0f} ms, p95 {p95:.0f} ms ({cpu:.0f} ms of CPU each)")


def speed(server, folder):
    """The folder's pages are one batch, and each fifth page's title is made into a question."""
    api, file = server.api(), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for page in sorted(folder.glob("*.html")):
            archive.write(page, page.name)
    batch, started = api.post("/api/batches", {"name": folder.name}), time.perf_counter()
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("pages.zip", file.getvalue())}, timeout=3000)
    added = time.perf_counter() - started
    batch = prepared(api, batch)
    print(
        f"{batch['source_count']:,} pages, {batch['characters']:,} characters: added in {added:.0f} s, and prepared "
        f"in {time.perf_counter() - started:.0f} s ({cpu_seconds(server.processes[0]):.0f} s of the server's CPU)"
    )
    queries = [f"What does the manual say about {row['title']}, and how is it used?" for row in batch["sources"][::5]]
    time_searches(server, batch, queries)
    return batch, queries


def memory(server, manual, queries, characters):
    """The manual's text, repeated. Vectors that the model has not made yet are drawn at random, to save its time."""
    api = server.api()
    text = "\n\n".join(api.get(f"/api/sources/{source['id']}")["text"] for source in manual["sources"])
    text *= characters // len(text) + 1
    batch = server.restart().api().post("/api/batches", {"name": "Large"})
    for start in range(0, characters, LARGE_SOURCE):
        add_text(api, batch, f"Part {start // LARGE_SOURCE}", text[start : min(start + LARGE_SOURCE, characters)])
    search(api, batch, queries[0])
    print(f"{characters:,} characters: a peak of {peak(server)} MB while they are added, embedded and first searched")
    server.kill()
    with closing(sqlite3.connect(next(server.home.glob("*.sqlite3")))) as database, database:
        made = "SELECT embedder, length(vectors) / size FROM knowledge_shard WHERE embedder != '' LIMIT 1"
        for row in database.execute(made).fetchall():
            fill = "UPDATE knowledge_shard SET embedder = ?, vectors = randomblob(size * ?) WHERE embedder = ''"
            database.execute(fill, row)
    time_searches(server, batch, queries[:21])
    search(api, manual, queries[0])
    again, _ = timed(server, lambda: search(api, batch, queries[0]))
    print(f"  A peak of {peak(server)} MB with the manual in memory too. The large batch then takes {again:.0f} ms")


def peak(server):
    return status_of(server.processes[0], "VmHWM") // 1024


def notes(server, count=5000):
    """The request that starts a plan, which searches the notes. A budget of no calls then stops the plan."""
    api, rng = server.api(), random.Random(1)
    words = ["".join(rng.choices("aeioubcdfglmnprst", k=rng.randint(3, 9))) for _ in range(5000)]
    texts = [[" ".join(rng.choices(words, k=size)) for size in (3, 80)] for _ in range(count)]
    (server.home / "notes.json").write_text(json.dumps(texts))
    server.run("shell", "-c", ADD_NOTES).check_returncode()

    def start():
        assert api.post("/api/plan", {"goal": " ".join(rng.choices(words, k=8)), "budget": {"calls": 0}})["memory"]

    print(f"{count:,} notes: the first plan, which indexes them, starts in {timed(server, start)[0]:.0f} ms")
    server.restart()
    (first, _), *rest = (timed(server, start) for _ in range(11))
    clock, cpu = (statistics.median(column) for column in zip(*rest, strict=True))
    print(f"  After a restart: {first:.0f} ms. 10 more: median {clock:.0f} ms ({cpu:.0f} ms of CPU)")


def main():
    parser = argparse.ArgumentParser(description="Quality, speed and memory of search.")
    parser.add_argument("--cranfield", type=Path, help='{"documents": {number: text}, "queries": [{text, relevant}]}')
    parser.add_argument("--xquad", type=Path, nargs="*", default=[], help="XQuAD files, in any language")
    parser.add_argument("--python", type=Path, help="the library folder of Python 3.11's manual in HTML")
    parser.add_argument("--html", type=Path, help="a folder of HTML pages, such as the PostgreSQL manual")
    parser.add_argument("--large", type=int, default=60_000_000, help="characters of that folder's text, for memory")
    parser.add_argument("--notes", action="store_true", help="time a plan's start among 5,000 notes")
    parser.add_argument("--embeddings", default="", help="as LOOPWRIGHT_EMBEDDINGS")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as home:
        variables = {"DJANGO_SETTINGS_MODULE": "config.settings", "LOOPWRIGHT_EMBEDDINGS": options.embeddings}
        server = Deployment(home, "", NO_MODEL, **variables)
        server.token = server.new_token("benchmark")
        try:
            api = server.start().api()
            if options.cranfield:
                ndcg(api, options.cranfield)
            for path in options.xquad:
                recall(api, path)
            if options.python:
                paraphrases(server, options.python)
            if options.html:
                manual, queries = speed(server, options.html)
                if options.large:
                    memory(server, manual, queries, options.large)
            if options.notes:
                notes(server)
        finally:
            server.stop()
    print(f"Load {os.getloadavg()[0]:.1f} at the end")


if __name__ == "__main__":
    main()

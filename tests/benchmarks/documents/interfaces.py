"""Search, answers and research through the API and the console, at a usual size and at ten times it. Linux only.

python -m tests.benchmarks.documents.interfaces

A real server on SQLite searches by words, and the scripted model answers at once. The sources are random words.
"""

import argparse
import io
import random
import re
import statistics
import tempfile
import zipfile

from tests.benchmarks.documents.search import timed
from tests.support.client import Api
from tests.support.deployment import Deployment
from tests.support.model_server import ModelServer
from tests.support.research import asked

SIZES = ((100, 5), (1000, 50))  # Sources of about 6,000 characters, and steps.
CLAIMS = 5
SIGN_IN = "from web.accounts import actions; print(actions.sign_in_path(actions.ensure_user('benchmark')))"

chance = random.Random(1)
WORDS = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(3, 9))) for _ in range(8000)]


def sentence(words=14):
    return " ".join(chance.choices(WORDS, k=words)).capitalize() + "."


def quoter(request):
    found = re.findall(r"^\[cite:(\d+)\] (.*)", request.text, re.MULTILINE)
    if asked(request) in ("report", "answer"):
        return " ".join(f"{text} [cite:{number}]" for number, text in found[: 4 * CLAIMS])
    return {"claims": [{"text": text, "evidence": [int(number)]} for number, text in found[:CLAIMS]]}


def new_batch(api, sources):
    file, batch = io.BytesIO(), api.post("/api/batches", {"name": f"{sources} sources"})
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(sources):
            paragraphs = (" ".join(sentence() for _ in range(6)) for _ in range(10))
            archive.writestr(f"Letter {number}.txt", "\n\n".join(paragraphs))
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("all.zip", file.getvalue())}, timeout=600)
    return batch["id"]


def measure(server, sources, steps):
    api = server.api()
    console, batch = Api(server.url, None).http, new_batch(api, sources)
    console.get(server.run("shell", "--no-imports", "-c", SIGN_IN).stdout.strip())
    print(f"{sources:,} sources and {steps} steps")

    def report(name, send, times=5):
        """Gives the last answer."""
        answers = []
        samples = [timed(server, lambda: answers.append(send().raise_for_status())) for _ in range(times)]
        clock, cpu = (statistics.median(column) for column in zip(*samples, strict=True))
        print(
            f"  {name}: {clock:,.0f} ms ({cpu:,.0f} ms of CPU), {len(answers[-1].content) / 1000:,.0f} KB", flush=True
        )
        return answers[-1]

    def post(path, body):
        return api.http.post(path, json=body, params={"wait": 600}, timeout=660)

    report("A search", lambda: api.http.get(f"/api/batches/{batch}/search", params={"q": sentence(4)}))
    report("A search's page", lambda: console.get(f"/batches/{batch}", params={"q": sentence(4)}))
    answer = report("An answer", lambda: post(f"/api/batches/{batch}/ask", {"question": sentence(8)})).json()
    report("An answer's page", lambda: console.get(f"/answers/{answer['id']}"))
    plan = [{"step_id": n, "goal": sentence(12), "depends_on": [n - 1] * (n % 3 == 0)} for n in range(1, steps + 1)]
    body = {"batch_id": batch, "question": sentence(), "plan": plan}
    run = report("Research", lambda: post("/api/research", body), times=1).json()
    assert (answer["status"], run["status"]) == ("completed", "completed")
    path = f"/research/{run['id']}"
    report("Reading it", lambda: api.http.get(f"/api{path}"))
    report("Its page", lambda: console.get(path))
    report("What a rerun would do", lambda: post(f"/api{path}/steps/1/rerun", {"dry_run": True}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", help="a data folder to keep")
    options, model = parser.parse_args(), ModelServer()
    model.start()
    model.script(quoter)
    with tempfile.TemporaryDirectory() as home:
        variables = {"DJANGO_SETTINGS_MODULE": "config.settings", "LOOPWRIGHT_EMBEDDINGS": "off"}
        server = Deployment(options.home or home, "", model.url, **variables)
        server.token = server.new_token("benchmark")
        try:
            server.start()
            for size in SIZES:
                measure(server, *size)
        finally:
            server.stop()
            model.stop()


if __name__ == "__main__":
    main()

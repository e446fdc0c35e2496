"""`loopwright table` on many documents, whole command, beside DocETL: `python -m tests.benchmarks.tables --help`.

Both ask five questions of the same documents of 3 KB, 32 at once, of one instant scripted model in a process of its
own, and write a file. Ours starts its own server on a migrated data folder, reads the files, and quotes each answer.
DocETL reaches for the network as it starts, so run this inside `unshare -n`, with loopback up. Linux only.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from pydoc_data.topics import topics

from tests.benchmarks.rig import Rig, spread
from tests.support.deployment import ROOT
from tests.support.model_server import Answer, ModelServer, Refusal

AT_ONCE = 32
# Name: our type, DocETL's, the question, and the sentence that answers it.
COLUMNS = {
    "law": ("text", "string", "Which law governs it?", "This agreement is governed by the law of {law}."),
    "party": ("text", "string", "Who is the supplier?", "The supplier is {party} of the same address."),
    "fee": ("number", "number", "What is the monthly fee?", "The monthly fee is {fee} euros."),
    "renews": ("boolean", "boolean", "Does it renew?", "It renews each year unless a party objects."),
    "signed": ("date", "string", "When was it signed?", "It was signed on {signed} by both parties."),
}
# Real prose between the facts: the sentences of Python's own help.
PROSE = sorted(
    set(re.findall(r"(?<=\. )[A-Z][a-z][^.*=>]{40,250}[a-z]\.(?= )", " ".join(" ".join(topics.values()).split())))
)
FACTS = {
    name: re.compile(re.escape(sentence).replace(rf"\{{{name}\}}", "([^.]+)"))
    for name, (*_, sentence) in COLUMNS.items()
}


def document(number):
    rng = random.Random(number)
    facts = {"law": rng.choice(["Spain", "Peru", "Ghana"]), "party": "Acme Tools", "fee": number + 1}
    facts["signed"] = f"20{rng.randint(10, 25)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}"
    sentences = [sentence.format(**facts) for *_, sentence in COLUMNS.values()]
    while sum(map(len, sentences)) < 2900:
        sentences.append(rng.choice(PROSE))
    rng.shuffle(sentences)
    return "\n\n".join(" ".join(sentences[at : at + 4]) for at in range(0, len(sentences), 4))


def answer(request):
    text, values, marks = request.text, {}, {}
    for name, pattern in FACTS.items():
        found = pattern.search(text)
        values[name] = True if name == "renews" else int(found[1]) if name == "fee" else found[1]
        marks[name] = [
            int(n) for n in re.findall(r"^\[cite:(\d+)", text[text.rfind("\n", 0, found.start()) + 1 :][:20])
        ]
    if request.body.get("stream"):
        answers = [{"question": n, "cite": marks[name], "value": values[name]} for n, name in enumerate(COLUMNS, 1)]
        return Answer({"answers": answers}, chunks=1)
    call = {"name": request.body["tools"][0]["function"]["name"], "arguments": json.dumps(values)}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]}
    usage = {"prompt_tokens": len(text) // 4, "completion_tokens": 40, "total_tokens": len(text) // 4 + 40}
    choices = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
    return Refusal(
        200, {"id": "1", "object": "chat.completion", "model": "scripted", "choices": choices, "usage": usage}
    )


def serve():
    server = ModelServer(record=False)
    server._rules.broken_by = lambda request: None  # They are for our protocols, and DocETL does not stream.
    server.script(answer)
    print(server.start().url, flush=True)
    threading.Event().wait()


def timed(command, folder, variables):
    """Seconds, CPU seconds with its children, and the peak megabytes of its largest process."""
    with open(folder / "output.log", "w") as log:
        start = time.monotonic()
        process = subprocess.Popen(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, (folder / "output.log").read_text()[-3000:]
    return time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def ours(rig, folder, url, count):
    columns = [f"--column={name} ({kind}): {ask}" for name, (kind, _, ask, _) in COLUMNS.items()]
    with rig.fresh(url) as home:
        variables = {name: value for name, value in home.env.items() if name != "LOOPWRIGHT_EMBEDDINGS"}
        # Its server ends with it, and so counts in its CPU time and its memory.
        variables |= {"LOOPWRIGHT_TOKEN": home.token, "LOOPWRIGHT_STAY_SECONDS": "0"}
        figures = timed([*home.program, "table", "documents", *columns, "--yes", "-o", "out.csv"], folder, variables)
    with open(folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["fee"] for row in rows] == [str(number + 1) for number in range(count)]
    assert all(row[f"{name} (quotes)"] for row in rows for name in COLUMNS)
    return figures


def docetl(python, folder, url, count):
    questions = "\n".join(f"{name}: {ask}" for name, (_, _, ask, _) in COLUMNS.items())
    schema = {name: kind for name, (_, kind, _, _) in COLUMNS.items()}
    pipeline = {
        "default_model": "openai/gpt-4o-mini",
        "datasets": {"documents": {"type": "file", "path": "documents.json"}},
        "operations": [
            {
                "name": "ask",
                "type": "map",
                "prompt": f"{{{{ input.text }}}}\n\n{questions}",
                "output": {"schema": schema},
            }
        ],
        "pipeline": {
            "steps": [{"name": "fill", "input": "documents", "operations": ["ask"]}],
            "output": {"type": "file", "path": "out.json"},
        },
    }
    (folder / "pipeline.yaml").write_text(json.dumps(pipeline))
    [tokenizers] = python.parents[1].glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
    with tempfile.TemporaryDirectory() as home:  # For its cache of answers, which must be empty.
        variables = os.environ | {"HOME": home, "DOCETL_HOME_DIR": home, "TIKTOKEN_CACHE_DIR": str(tokenizers)}
        variables |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"{url}/v1"}
        command = [python.with_name("docetl"), "run", "pipeline.yaml", "--max-threads", str(AT_ONCE)]
        figures = timed(command, folder, variables)
    assert sorted(row["fee"] for row in json.loads((folder / "out.json").read_text())) == list(range(1, count + 1))
    return figures


def measure(options, scratch, url):
    rig = Rig("SQLite", scratch)
    for count in options.rows:
        folder = scratch / str(count)
        (folder / "documents").mkdir(parents=True)
        texts = list(map(document, range(count)))
        for number, text in enumerate(texts):
            (folder / "documents" / f"{number:05}.txt").write_text(text)
        (folder / "documents.json").write_text(json.dumps([{"text": text} for text in texts]))
        rounds = {"Loopwright": [], "DocETL": []}
        for _ in range(options.rounds):
            rounds["Loopwright"].append(ours(rig, folder, url, count))
            if options.docetl and count == options.rows[0]:
                rounds["DocETL"].append(docetl(options.docetl, folder, url, count))
        for name in filter(rounds.get, rounds):
            seconds, cpu, megabytes = zip(*rounds[name], strict=True)
            each = spread([1000 * taken / count for taken in seconds], ".2f")
            figures = f"{spread(seconds, '.1f')} s, {each} ms a row, CPU {spread(cpu, '.1f')} s"
            print(f"{count:>6,} rows  {name:<10} {figures}, peak {spread(megabytes, '.0f')} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docetl", type=Path, help="The Python of an environment that has it.")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000], help="DocETL runs only the first.")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    command = [sys.executable, "-c", "from tests.benchmarks.tables import serve; serve()"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as model:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                measure(options, Path(scratch), model.stdout.readline().strip())
        finally:
            model.kill()


if __name__ == "__main__":
    main()

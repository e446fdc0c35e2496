"""Replays real commits through a server: the message is the request, and the change is the model's reply.

`python -m tests.benchmarks.projects.replay CLONE…`. The model has a context of 32,000 tokens.
"""

import argparse
import statistics
import tempfile

from engine.text.tokens import estimate_tokens
from tests.benchmarks.projects.commits import Repository
from tests.projects.client import files, iterate, upload, zipped
from tests.support.deployment import Deployment
from tests.support.model_server import ModelServer


def replay(api, model, commit):
    """Whether the version is the commit to the byte, what the first prompt gave of its source, and its size."""
    parent = {"id": upload(api, zipped(commit.before), keep_root="true")["active_generation_id"]}
    reply, imported = commit.reply, files(api, parent)
    model.reset()
    model.script(lambda request: reply)
    run = api.settle(iterate(api, parent, commit.message, None))
    if run["status"] == "waiting":
        run = api.decide(run, "approve")
    expected = {path: data for path, data in commit.after.items() if path in imported or path in commit.changed}
    exact = run["status"] == "completed" and files(api, run) == expected
    if not exact:
        print(f"  {commit.sha[:10]} is not exact: {run['status']}, {run['error']}", flush=True)
    prompt = model.requests[0].text
    return exact, commit.is_mapped_in(prompt), commit.is_located_in(prompt), estimate_tokens(prompt)


def summary(name, results):
    exact, mapped, located, tokens = zip(*results, strict=True)
    return (
        f"{name}: {sum(exact)} of {len(results)} exact. Mapped: {sum(mapped)}. Located: {sum(located)}. "
        f"First prompt: mean {statistics.mean(tokens):,.0f} tokens."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--commits", type=int, default=50, help="Of each clone.")
    parser.add_argument("--skip", type=int, default=0, help="Of the newest commits. Tune on older ones.")
    options = parser.parse_args()
    model, everything = ModelServer().start(), []
    with tempfile.TemporaryDirectory() as home:
        server = Deployment(home, "", model.url)
        server.token = server.new_token("benchmark")
        api = server.start().api()
        try:
            for clone in options.clones:
                results = [replay(api, model, c) for c in Repository(clone).commits(options.commits, options.skip)]
                print(summary(clone, results), flush=True)
                everything += results
        finally:
            server.kill()
            model.stop()
    print(summary("In all", everything))


if __name__ == "__main__":
    main()
